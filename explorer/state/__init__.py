"""One visitor's document, its history, and how it is kept in the browser."""
