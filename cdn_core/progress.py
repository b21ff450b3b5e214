"""One progress callback, shared among the stages of a long job. Every report is also a checkpoint.

Stopping a computation part way.

Every loop that may run for long calls `checkpoint` between chunks of work, several times a second.
Whoever started the work stops it by raising from a watcher. With none, a checkpoint costs one look-up.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cdn_core.types import Progress

_watcher: ContextVar[Callable[[], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Callable[[], None]) -> Iterator[None]:
    """Within this block, in this thread, every `checkpoint` calls ``watcher``, which may raise."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    """Give the watcher, if there is one, its chance to stop the computation."""
    if watcher := _watcher.get():
        watcher()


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
