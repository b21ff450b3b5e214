"""Stopping a query part way. Numerical integration cannot tell its cost in advance, as a plan can.

Long loops call `checkpoint` between chunks of work. It costs one look-up when nobody is watching.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_watcher: ContextVar[Callable[[], None]] = ContextVar("watcher", default=lambda: None)


@contextmanager
def watched_by(watcher: Callable[[], None]) -> Iterator[None]:
    """Within this block, in this thread, queries call ``watcher`` now and then. It stops one by raising."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    """Give the watcher, if there is one, its chance to stop the query."""
    _watcher.get()()
