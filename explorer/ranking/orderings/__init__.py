"""The Orderings tab."""
