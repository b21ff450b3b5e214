"""Throttling: slow work uses the gaps that other visitors' quick work leaves.

Python's threads have no priorities. A busy one takes the interpreter for 5 ms each time that another lets
go of it, which NumPy and sockets do hundreds of times for one plot. So slow work waits at its checkpoints.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import takewhile

from cdn_core.progress import watched_by

QUICK_SECONDS = 0.1
"""Work that takes longer is slow."""
ACTIVE_SECONDS = 10.0
"""For how long after their last event somebody counts as active."""

_SLICE_SECONDS = 0.002
_MAX_WAIT_SECONDS = 0.04  # so slow work always gets a twentieth of the time or more
_LOAD_SECONDS = 0.5

_recent: deque[tuple[int, float, float]] = deque(maxlen=256)
"""The visitor, start and end of the latest pieces of quick work."""
_running: dict[object, tuple[int, float]] = {}
_last_seen: dict[int, float] = {}


@contextmanager
def quick_work(visitor: int) -> Iterator[None]:
    """Have priority within this block, unless it turns out to be slow."""
    key, now = object(), time.monotonic()
    _running[key], _last_seen[visitor] = (visitor, now), now
    try:
        yield
    finally:
        del _running[key]
        _last_seen[visitor] = end = time.monotonic()
        _recent.append((visitor, now, end))


def forget(visitor: int) -> None:
    """Note that a visitor has left."""
    _last_seen.pop(visitor, None)


def others_active(visitor: int, seconds: float = ACTIVE_SECONDS) -> bool:
    """Whether anyone else's quick work began or ended in the last ``seconds``."""
    since = time.monotonic() - seconds
    return any(other != visitor and seen > since for other, seen in _last_seen.copy().items())


def others_load(visitor: int) -> float:
    """The share of the time that the others' quick work has lately taken."""
    since = time.monotonic() - _LOAD_SECONDS
    lately = takewhile(lambda work: work[2] > since, reversed(_recent.copy()))
    spent = [end - start for other, start, end in lately if start > since and other != visitor]
    return sum(spent) / _LOAD_SECONDS


def _wait_for_gap(visitor: int) -> None:
    """Wait for a gap in the others' quick work, but not for long."""
    start = time.monotonic()
    while (now := time.monotonic()) - start < _MAX_WAIT_SECONDS:
        starts = (began for other, began in _running.copy().values() if other != visitor)
        if not (others_active(visitor, _SLICE_SECONDS) or max(starts, default=0) > now - QUICK_SECONDS):
            return
        time.sleep(_SLICE_SECONDS)


@contextmanager
def background_work(visitor: int, check: Callable[[], None], *, slow: bool) -> Iterator[None]:
    """Watch the checkpoints within this block: every few milliseconds, one calls ``check``, which may raise.

    They also wait for the others if the work is expected to be ``slow``, or once it has turned out to be.
    """
    start, due = time.thread_time(), 0.0

    def watch() -> None:
        nonlocal due
        if time.monotonic() >= due:
            check()
            if slow or time.thread_time() - start > QUICK_SECONDS:
                _wait_for_gap(visitor)
            due = time.monotonic() + _SLICE_SECONDS

    with watched_by(watch), nullcontext() if slow else quick_work(visitor):
        yield
