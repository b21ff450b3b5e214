"""A table as the fitters see it: encoded columns and missing values."""
