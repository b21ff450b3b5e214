"""Sharing the interpreter: slow work uses the gaps that other visitors' quick work leaves.

Python's threads have no priorities. A busy one takes the interpreter for 5 ms each time that another lets
go of it, which NumPy and sockets do hundreds of times for one plot. So slow work stops of its own accord.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

QUICK_SECONDS = 0.1
"""Work that takes longer is slow."""
COMPANY_SECONDS = 10.0
"""For how long after their last event somebody counts as present."""

_SLICE_SECONDS = 0.002
_LONGEST_WAIT = 0.04  # so slow work always gets a twentieth of the time

_running: dict[object, tuple[int, float]] = {}
_last_seen: dict[int, float] = {}


@contextmanager
def quick_work(visitor: int) -> Iterator[None]:
    """Have the right of way within this block, unless it turns out to be slow."""
    key, now = object(), time.monotonic()
    _running[key], _last_seen[visitor] = (visitor, now), now
    try:
        yield
    finally:
        del _running[key]
        _last_seen[visitor] = time.monotonic()


def forget(visitor: int) -> None:
    """Note that a visitor has left."""
    _last_seen.pop(visitor, None)


def has_company(visitor: int, seconds: float = COMPANY_SECONDS) -> bool:
    """Whether anyone else's quick work began or ended in the last ``seconds``."""
    since = time.monotonic() - seconds
    return any(other != visitor and seen > since for other, seen in _last_seen.copy().items())


def give_way(visitor: int) -> None:
    """Wait for a gap in the others' quick work, but not for long."""
    start = time.monotonic()
    while (now := time.monotonic()) - start < _LONGEST_WAIT:
        starts = (began for other, began in _running.copy().values() if other != visitor)
        if not (has_company(visitor, _SLICE_SECONDS) or max(starts, default=0) > now - QUICK_SECONDS):
            return
        time.sleep(_SLICE_SECONDS)


@contextmanager
def slow_work(visitor: int) -> Iterator[None]:
    """Within this block, this thread gives way every few milliseconds. Alone, it runs at full speed."""
    resumed, before = time.monotonic(), sys.getprofile()

    def on_call(*_: object) -> None:
        nonlocal resumed
        if time.monotonic() - resumed > _SLICE_SECONDS:
            time.sleep(0)  # lets the server's loop read its sockets
            give_way(visitor)
            resumed = time.monotonic()

    if has_company(visitor):
        sys.setprofile(on_call)  # the one hook that reaches into any library's loops
    try:
        yield
    finally:
        sys.setprofile(before)
