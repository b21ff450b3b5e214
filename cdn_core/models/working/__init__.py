"""The engine's work at one point: its messages, their worked equations, and slow cross-checks."""
