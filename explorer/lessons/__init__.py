"""Lessons and practice questions, which run beside the page on a model that they lend it."""
