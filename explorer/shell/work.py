"""Heavy work, kept off the event loop so that one visitor cannot stall the others."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Thread
from typing import Any, Generic, TypeVar

from cdn_core.errors import TooWideError
from cdn_core.interruption import watched_by
from cdn_core.models.measure import work_limit
from cdn_core.types import Progress
from explorer.shell.courtesy import QUICK_SECONDS, give_way, quick_work, slow_work
from explorer.shell.faults import Cancelled, describe
from explorer.shell.visit import Visit
from explorer.shell.workers import run_apart

Result = TypeVar("Result")

MAX_QUERY_WORK = 3e9
"""Multiplications in one query of a view: about three seconds. The engine refuses more at once."""
MAX_VIEW_SECONDS = 15.0
"""Processor time after which a view's numerical integration is given up."""
OVERTAKEN_SECONDS = 1.0
"""The same, once a newer request is waiting."""
AT_ONCE_SECONDS = 0.02
"""Processor time under which a view follows a slider on the page's own thread."""


def _outcome(compute: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()
    try:
        future.set_result(compute())
    except Exception as error:
        future.set_exception(error)
    return future


def _submit(
    visit: Visit, compute: Callable[[], Result], finish: Callable[[Future[Result]], object], *, slow: bool
) -> None:
    def run() -> None:
        with (slow_work if slow else quick_work)(visit.turns.visitor):
            future = _outcome(compute)
        visit.expects_slow |= slow
        visit.later(lambda: finish(future))

    if visit.served:
        # Not a pool: nobody waits in line, and the server can exit in the middle of a computation.
        Thread(target=run, name="work", daemon=True).start()
    else:
        run()  # a test has no event loop to come back to


def run_aside(visit: Visit, compute: Callable[[], Result], on_done: Callable[[Result], object]) -> None:
    """Run ``compute`` once on another thread, then ``on_done`` on the page's. An error becomes a notice."""
    _submit(visit, compute, lambda future: on_done(future.result()), slow=True)


class Latest(Generic[Result]):
    """A computation that follows its inputs. Requests made while it runs collapse into the last one.

    ``result`` is the newest finished value, or None if that computation failed, with the reason in
    ``error``. Views watch these like any other state.
    """

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._waiting: Callable[[], Result] | None = None
        self._spent = 0.0
        self._slider: str | None = None
        self.busy = False
        self.result: Result | None = None
        self.error = ""
        self.finished = 0
        """How many computations have ended: the thing to watch when results are arrays."""

    def request(self, compute: Callable[[], Result]) -> None:
        """Ask for ``compute()``, which may run on another thread and so must use only frozen values."""
        if self.busy:
            self._waiting = compute
            return
        slider = self._visit.slider
        again, self._slider = slider is not None and slider == self._slider, slider
        self.busy = True
        # What a slider has just asked for and got quickly is cheaper done here: no thread, and one message.
        if again and self._spent < AT_ONCE_SECONDS:
            future = _outcome(partial(self._within_limits, compute, QUICK_SECONDS))
            if not isinstance(future.exception(), Cancelled):
                self._finish(future)
                return
        slow = self._visit.large or self._spent > QUICK_SECONDS
        _submit(self._visit, partial(self._within_limits, compute), self._finish, slow=slow)

    def _within_limits(self, compute: Callable[[], Result], patience: float = math.inf) -> Result:
        start = time.thread_time()

        def watch() -> None:
            spent = time.thread_time() - start
            if (
                self._visit.ended
                or spent > patience
                or (self._waiting is not None and spent > OVERTAKEN_SECONDS)
            ):
                raise Cancelled
            if spent > QUICK_SECONDS:
                give_way(self._visit.turns.visitor)
            if spent > MAX_VIEW_SECONDS:
                raise TooWideError(
                    f"Integrating out the unobserved variables takes more than {MAX_VIEW_SECONDS:g} seconds. "
                    "Choose variables with fewer ancestors, or use the Python library, which has no limit."
                )

        try:
            with work_limit(MAX_QUERY_WORK), watched_by(watch):
                return compute()
        finally:
            self._spent = time.thread_time() - start

    def _finish(self, future: Future[Result]) -> None:
        try:
            self.result, self.error = future.result(), ""
            self.finished += 1
        except Cancelled:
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
        """Run ``compute(progress)`` in a worker process, in place of any earlier run.

        It is copied there, so it may refer only to frozen values, and only its result comes back.
        """
        run = self._run = object()
        self.status, self.error = (0.0, "Starting"), ""

        def show(status: tuple[float, str]) -> None:
            if self._run is run:
                self.status = status

        def progress(share: float, doing: str) -> None:
            if self._run is not run or self._visit.ended:
                raise Cancelled
            if self._visit.served:
                self._visit.later(lambda: show((share, doing)))

        def work() -> Result:
            return run_apart(compute, progress) if self._visit.served else compute(progress)

        def finish(future: Future[Any]) -> None:
            if self._run is not run:
                return
            self.cancel()
            try:
                on_done(future.result())
            except Exception as error:
                self.error = describe(error)

        _submit(self._visit, work, finish, slow=True)

    def cancel(self) -> None:
        """Forget the run; it stops at its next report of progress."""
        self._run = self.status = None
