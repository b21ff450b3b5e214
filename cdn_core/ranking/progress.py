"""Sharing one progress callback among the stages of a long job."""

import time

from cdn_core.types import Progress

_PAUSE = 0.05


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0, prefix: str = "") -> Progress:
    """A callback whose shares 0 to 1 reach ``progress`` as ``start`` to ``end``."""

    def report(share: float, doing: str) -> None:
        if progress is not None:
            progress(start + share * (end - start), prefix + doing)

    return report


def paced(progress: Progress | None) -> Progress:
    """A callback for tight loops: it passes on its first call, and then at most twenty a second."""
    due = 0.0

    def report(share: float, doing: str) -> None:
        nonlocal due
        if progress is not None and time.monotonic() >= due:
            progress(share, doing)
            due = time.monotonic() + _PAUSE

    return report
