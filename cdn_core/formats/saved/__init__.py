"""The model file in parts: its JSON text, its schema, and the ways between schema and document."""
