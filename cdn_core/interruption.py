"""Stopping a computation part way.

Every loop that may run for long calls `checkpoint` between chunks of work, several times a second.
Whoever started the work stops it by raising from a watcher. With none, a checkpoint costs one look-up.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
