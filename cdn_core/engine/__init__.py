"""Derivative-sum-product by variable elimination. It sees only scopes and arrays."""
