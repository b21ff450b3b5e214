"""Lessons and practice questions, which run in a pane beside the page, on a temporary document."""
