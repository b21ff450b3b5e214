"""Moved to `cdn_core.interruption`."""

from cdn_core.interruption import checkpoint, watched_by

__all__ = ["checkpoint", "watched_by"]
