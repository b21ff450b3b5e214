"""The Messages tab."""
