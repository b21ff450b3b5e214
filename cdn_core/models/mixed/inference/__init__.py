"""Queries of a mixed CDN: summing and integrating out the ancestors that are not given."""
