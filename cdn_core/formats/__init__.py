"""Reading and writing graphs, models and tables."""
