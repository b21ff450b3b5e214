"""Functions from document to document."""
