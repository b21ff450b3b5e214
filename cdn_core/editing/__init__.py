"""Edits and conversions of models. Each returns a new model that keeps what still applies."""
