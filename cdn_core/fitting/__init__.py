"""Learning parameters and graphs from data."""
