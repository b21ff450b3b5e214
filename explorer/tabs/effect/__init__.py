"""The Effect tab."""
