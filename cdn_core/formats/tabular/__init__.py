"""The steps from a file to a table: its cells, where the table lies among them, and each column's values."""
