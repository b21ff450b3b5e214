"""The Density tab."""
