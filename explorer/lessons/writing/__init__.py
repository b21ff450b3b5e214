"""Writing a lesson in the page."""
