"""Stopping a computation part way, and reporting its progress.

There is one way to stop work. Every loop that may run for long calls `checkpoint` between chunks of work,
several times a second, and whoever started the work raises from a watcher. With no watcher, a checkpoint
costs one look-up. A function that takes ``progress=`` makes that callback a watcher too, by `reporting`, so
only the code that announces a step needs to be given it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cdn_core.types import Progress

_PAUSE = 0.05  # seconds between two reports...
_STEP = 0.01  # ...unless this much more of the work is done

_watcher: ContextVar[Callable[[], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Callable[[], None] | None) -> Iterator[None]:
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


@contextmanager
def reporting(progress: Progress | None) -> Iterator[Progress]:
    """A callback that notes the share done and a message. It is cheap enough for a tight loop.

    Within the block, checkpoints pass the latest note on to ``progress``, which may raise to stop the work.
    The share never moves backwards.
    """
    outer = _watcher.get()
    done, message, passed_on, due = 0.0, "Starting", 0.0, 0.0

    def watch() -> None:
        nonlocal passed_on, due
        if outer:
            outer()
        if progress and (done >= passed_on + _STEP or time.monotonic() >= due):
            with watched_by(outer):  # the callback may reach checkpoints of its own
                progress(done, message)
            passed_on, due = done, time.monotonic() + _PAUSE

    def report(share: float, doing: str) -> None:
        nonlocal done, message
        done, message = max(done, min(share, 1.0)), doing
        watch()

    with watched_by(watch if progress else outer):
        yield report


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0, prefix: str = "") -> Progress:
    """A callback whose shares 0 to 1 reach ``progress`` as ``start`` to ``end``."""

    def report(share: float, doing: str) -> None:
        checkpoint()
        if progress is not None:
            progress(start + share * (end - start), prefix + doing)

    return report
