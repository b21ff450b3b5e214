"""Heavy work, kept off the event loop so that one visitor cannot stall the others."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, TypeVar

from cdn_core.errors import TooWideError
from cdn_core.models.interruption import watched_by
from cdn_core.models.measure import work_limit
from cdn_core.types import Progress
from explorer.shell.visit import Visit, describe

Result = TypeVar("Result")

# A visitor runs at most one task per view, so with a thread for each of a class nobody waits in line.
_VIEWS = ThreadPoolExecutor(max_workers=64, thread_name_prefix="view")
# Long jobs hold the interpreter for seconds on end; more of them at once would slow every slider.
_JOBS = ThreadPoolExecutor(max_workers=2, thread_name_prefix="job")

PROGRESS_SECONDS = 0.2
MAX_QUERY_WORK = 3e9
"""Multiplications in one query of a view: about three seconds. The engine refuses more at once."""
MAX_VIEW_SECONDS = 15.0
"""Processor time after which a view's numerical integration is given up."""
OVERTAKEN_SECONDS = 1.0
"""The same, once a newer request is waiting."""


class _Cancelled(Exception):
    """Raised inside work that nobody wants any more, to stop it."""


def _submit(
    visit: Visit,
    pool: ThreadPoolExecutor,
    compute: Callable[[], Result],
    finish: Callable[[Future[Result]], object],
) -> None:
    future = pool.submit(compute)
    if not visit.served:
        future.exception()  # a test has no event loop to come back to, so it waits
    future.add_done_callback(lambda done: visit.later(lambda: finish(done)))


def run_aside(visit: Visit, compute: Callable[[], Result], on_done: Callable[[Result], object]) -> None:
    """Run ``compute`` once on another thread, then ``on_done`` on the page's. An error becomes a notice."""
    _submit(visit, _VIEWS, compute, lambda future: on_done(future.result()))


class Latest(Generic[Result]):
    """A computation that follows its inputs. Requests made while it runs collapse into the last one.

    ``result`` is the newest finished value, or None if that computation failed, with the reason in
    ``error``. Views watch these like any other state.
    """

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._waiting: Callable[[], Result] | None = None
        self.busy = False
        self.result: Result | None = None
        self.error = ""
        self.finished = 0
        """How many computations have ended: the thing to watch when results are arrays."""

    def request(self, compute: Callable[[], Result]) -> None:
        """Ask for ``compute()``, which runs on another thread and so must use only frozen values."""
        if self.busy:
            self._waiting = compute
            return
        self.busy = True
        _submit(self._visit, _VIEWS, partial(self._within_limits, compute), self._finish)

    def _within_limits(self, compute: Callable[[], Result]) -> Result:
        start = time.thread_time()

        def watch() -> None:
            spent = time.thread_time() - start
            if self._visit.ended or (self._waiting is not None and spent > OVERTAKEN_SECONDS):
                raise _Cancelled
            if spent > MAX_VIEW_SECONDS:
                raise TooWideError(
                    f"Integrating out the unobserved variables takes more than {MAX_VIEW_SECONDS:g} seconds. "
                    "Choose variables with fewer ancestors, or use the Python library, which has no limit."
                )

        with work_limit(MAX_QUERY_WORK), watched_by(watch):
            return compute()

    def _finish(self, future: Future[Result]) -> None:
        try:
            self.result, self.error = future.result(), ""
            self.finished += 1
        except _Cancelled:
            pass  # the request that overtook it comes next
        except Exception as error:
            self.result, self.error = None, describe(error)
            self.finished += 1
        self.busy = False
        waiting, self._waiting = self._waiting, None
        if waiting is not None:
            self.request(waiting)


class Job:
    """Long work with progress and Cancel. ``status`` is (share done, what it is doing), or None at rest."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._run: object | None = None
        self.status: tuple[float, str] | None = None
        self.error = ""

    def start(self, compute: Callable[[Progress], Result], on_done: Callable[[Result], None]) -> None:
        """Run ``compute(progress)`` on another thread, in place of any earlier run."""
        run = self._run = object()
        self.status, self.error = (0.0, "Waiting for its turn"), ""
        shown_at = 0.0

        def show(status: tuple[float, str]) -> None:
            if self._run is run:
                self.status = status

        def progress(share: float, doing: str) -> None:
            nonlocal shown_at
            if self._run is not run or self._visit.ended:
                raise _Cancelled
            if self._visit.served and time.monotonic() - shown_at > PROGRESS_SECONDS:
                shown_at = time.monotonic()
                self._visit.later(lambda: show((share, doing)))

        def work() -> Result:
            progress(0.0, "Starting")
            return compute(progress)

        def finish(future: Future[Any]) -> None:
            if self._run is not run:
                return
            self.cancel()
            try:
                on_done(future.result())
            except Exception as error:
                self.error = describe(error)

        _submit(self._visit, _JOBS, work, finish)

    def cancel(self) -> None:
        """Forget the run; its thread stops at its next report of progress."""
        self._run = self.status = None
