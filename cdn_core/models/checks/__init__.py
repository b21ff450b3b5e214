"""Numeric checks of independence claims, for a model's current parameters."""
