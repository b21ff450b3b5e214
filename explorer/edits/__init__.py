"""Edits: each is a function from a document to a document."""
