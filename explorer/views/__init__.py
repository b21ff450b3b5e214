"""The parts of the explorer that are always on screen."""
