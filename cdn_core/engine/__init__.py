"""Derivative-sum-product, and sum-product on a junction tree. Both see only scopes and arrays."""
