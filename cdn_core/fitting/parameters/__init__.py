"""Maximum likelihood for the factors and copulas of a given graph."""
