"""The ranking lab."""
