"""The engine's trace written out as worked equations, one step at a time."""
