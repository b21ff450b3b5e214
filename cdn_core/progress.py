"""One progress callback, shared among the stages of a long job. Every report is also a checkpoint."""

import time

from cdn_core.interruption import checkpoint
from cdn_core.types import Progress

_PAUSE = 0.05


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0, prefix: str = "") -> Progress:
    """A callback whose shares 0 to 1 reach ``progress`` as ``start`` to ``end``."""

    def report(share: float, doing: str) -> None:
        checkpoint()
        if progress is not None:
            progress(start + share * (end - start), prefix + doing)

    return report


def paced(progress: Progress | None) -> Progress:
    """A callback for tight loops: it passes on its first call, and then at most twenty a second."""
    due = 0.0

    def report(share: float, doing: str) -> None:
        nonlocal due
        checkpoint()
        if progress is not None and time.monotonic() >= due:
            progress(share, doing)
            due = time.monotonic() + _PAUSE

    return report


class Ticker:
    """Remembers the latest share and message, so that inner loops can report by calling it with nothing."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress, self._report = progress, paced(progress)
        self._share, self._message = 0.0, "Starting"

    def __call__(self) -> None:
        self._report(self._share, self._message)

    def at(self, share: float, message: str) -> None:
        """Report a new step at once. The share never moves backwards."""
        self._share, self._message = max(self._share, min(share, 1.0)), message
        self._report = paced(self._progress)
        self()

    def part(self, start: float, end: float, prefix: str = "") -> "Ticker":
        """A ticker whose whole range is this part of ours."""
        return self if self._progress is None else Ticker(stage(self.at, start, end, prefix))
