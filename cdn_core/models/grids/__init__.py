"""What density plots show: where a model has its mass, and its values on grids there."""
