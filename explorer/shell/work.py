"""Background work: computations kept off the event loop, so that one visitor cannot stall the others.

There is one way to run it, `_submit`, which starts a thread. There is one way to stop it: each
`cdn_core.progress.checkpoint` asks whether it is still wanted and its page still there, and raises
`Cancelled` if not. Four interfaces stand on that:

- `run_in_background` runs it once, as for an export. It gets a Stop button if it keeps the visitor waiting.
- `Latest` runs it for a view, whenever its inputs change. It stops when it is overtaken or hidden.
- `run_in_spare_time` runs what nobody waits for. It gives way to all other work, its own visitor's too.
- `Job` has a progress bar and Cancel. Its thread waits for a worker process, and kills that to stop.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Event, Lock, Thread
from typing import Generic, TypeVar

from cdn_core.errors import TooWideError
from cdn_core.models.measure import work_limit
from cdn_core.progress import checkpoint, reporting, watched_by
from cdn_core.types import Progress
from explorer.shell.faults import Cancelled, describe
from explorer.shell.throttling import QUICK_SECONDS, background_work
from explorer.shell.visit import Visit
from explorer.shell.workers import run_in_worker

Result = TypeVar("Result")

MAX_QUERY_WORK = 3e9
"""Multiplications in one query of a view: about three seconds. The engine refuses more at once."""
MAX_VIEW_SECONDS = 15.0
"""Processor time after which a view's computation is given up."""
OVERTAKEN_SECONDS = 0.5
"""The same, once a newer request is waiting. Quicker ones finish, so that a drag is seen as it goes."""
AT_ONCE_SECONDS = 0.02
"""Processor time under which a view follows a slider on the page's own thread."""
OFFER_STOP_SECONDS = 1.0
"""The wait after which work that has no view and no progress bar gets a Stop button."""

_NOBODY = -1
_TURN_SECONDS = 0.05
_spare_turn = Lock()  # one at a time, or a class's worth of such work would leave no gaps


def _outcome(compute: Callable[[], Result]) -> Future[Result]:
    """The result or the error of ``compute()``; a cancelled future if it was stopped."""
    future: Future[Result] = Future()
    try:
        future.set_result(compute())
    except Cancelled:
        future.cancel()
    except Exception as error:
        future.set_exception(error)
    return future


def _require(wanted: Callable[[], bool]) -> None:
    if not wanted():
        raise Cancelled


def _submit(
    visit: Visit,
    compute: Callable[[], Result],
    wanted: Callable[[], bool],
    finish: Callable[[Future[Result]], object],
    *,
    slow: bool = True,
    spare: bool = False,
) -> None:
    """Run ``compute`` on a thread for as long as it is ``wanted()``, then ``finish`` on the page's thread."""

    def check() -> None:
        if time.thread_time() > OVERTAKEN_SECONDS:  # the thread is new, so this is all its time
            visit.events.wait_for_page()
        _require(lambda: not visit.events.ended and wanted())

    def run() -> None:
        with background_work(_NOBODY if spare else visit.events.visitor, check, slow=slow):
            future = _outcome(compute)
        visit.expects_slow |= slow
        visit.later(lambda: finish(future))

    if visit.events.served:
        # Not a pool: nobody waits in line, and the server can exit in the middle of a computation.
        Thread(target=run, name="work", daemon=True).start()
    else:
        run()  # a test has no event loop to come back to


def run_in_background(
    visit: Visit,
    compute: Callable[[], Result],
    on_done: Callable[[Result], object],
    wanted: Callable[[], bool] = lambda: True,
) -> None:
    """Run ``compute`` once on another thread, then ``on_done`` on the page's. An error becomes a notice.

    Once ``wanted()`` is false, the work stops and its outcome is dropped. Both threads call it.
    The visitor too can stop it, once it has kept them waiting.
    """
    stop, offer_at = Event(), time.monotonic() + OFFER_STOP_SECONDS

    def offer_stop() -> None:
        visit.stoppable |= {stop}

    def still_wanted() -> bool:
        nonlocal offer_at
        if time.monotonic() > offer_at:
            offer_at = math.inf
            visit.later(offer_stop)
        return wanted() and not stop.is_set()

    def finish(future: Future[Result]) -> None:
        visit.stoppable -= {stop}
        if wanted() and not future.cancelled():
            on_done(future.result())

    _submit(visit, compute, still_wanted, finish)


def run_in_spare_time(
    visit: Visit,
    compute: Callable[[], Result],
    wanted: Callable[[], bool],
    finish: Callable[[Future[Result]], object],
) -> None:
    """Run ``compute`` in its turn while it is ``wanted()``, then ``finish`` on the page's thread."""

    def in_turn() -> Result:
        while not _spare_turn.acquire(timeout=_TURN_SECONDS):
            checkpoint()
        try:
            with work_limit(MAX_QUERY_WORK):
                return compute()
        finally:
            _spare_turn.release()

    _submit(visit, in_turn, wanted, finish, spare=True)


class Latest(Generic[Result]):
    """A computation that follows its inputs. Requests made while it runs collapse into the last one.

    ``result`` is the newest finished value, or None if that computation failed, with the reason in
    ``error``. Views watch these like any other state. While ``shown()`` is false nothing is computed:
    the last request waits, and starts afresh when its view is back.
    """

    def __init__(self, visit: Visit, shown: Callable[[], bool] = lambda: True) -> None:
        self._visit, self._shown = visit, shown
        self._running: Callable[[], Result] | None = None
        self._waiting: Callable[[], Result] | None = None
        self._hidden = False
        self._began = self._spent = 0.0
        self._slider: str | None = None
        self.result: Result | None = None
        self.error = ""
        self.finished = 0
        """How many computations have ended: the thing to watch when results are arrays."""
        visit.watch(lambda: shown() if self.busy else None, self._follow_view)

    @property
    def busy(self) -> bool:
        """Whether a request has yet to be answered."""
        return self._running is not None or self._waiting is not None

    def request(self, compute: Callable[[], Result]) -> None:
        """Ask for ``compute()``, which may run on another thread and so must use only frozen values."""
        self._waiting = compute
        self._start()

    def _follow_view(self) -> None:
        self._hidden = self.busy and not self._shown()
        if self._waiting and not self._running and not self._hidden:
            self._visit.later(self._start)  # not now: the view that is back may be about to ask for more

    def _start(self) -> None:
        if self._running or not self._waiting or not self._shown():
            return
        self._running, self._waiting, self._hidden = self._waiting, None, False
        compute, slider = partial(self._measured, self._running), self._visit.slider
        again, self._slider = slider is not None and slider == self._slider, slider
        # What a slider has just asked for and got quickly is cheaper done here: no thread, and one message.
        if again and self._spent < AT_ONCE_SECONDS:
            with watched_by(lambda: _require(partial(self._wanted, QUICK_SECONDS))):
                future = _outcome(compute)
            self._finish(future)
        else:
            slow = self._visit.large or self._spent > QUICK_SECONDS
            _submit(self._visit, compute, self._wanted, self._finish, slow=slow)

    def _measured(self, compute: Callable[[], Result]) -> Result:
        self._began = time.thread_time()
        try:
            with work_limit(MAX_QUERY_WORK):
                return compute()
        finally:
            self._spent = time.thread_time() - self._began

    def _wanted(self, max_seconds: float = math.inf) -> bool:
        spent = time.thread_time() - self._began
        if self._hidden or spent > max_seconds or (self._waiting and spent > OVERTAKEN_SECONDS):
            return False
        if spent > MAX_VIEW_SECONDS:
            raise TooWideError(
                f"This takes more than {MAX_VIEW_SECONDS:g} seconds, which is the page's limit. "
                "Try fewer variables, or use the Python library, which has no limit."
            )
        return True

    def _finish(self, future: Future[Result]) -> None:
        ran, self._running = self._running, None
        if future.cancelled():
            self._waiting = self._waiting or ran
        else:
            try:
                self.result, self.error = future.result(), ""
            except Exception as error:
                self.result, self.error = None, describe(error)
            self.finished += 1
        self._start()


class Job:
    """Long work with progress and Cancel. ``status`` is (share done, what it is doing), or None at rest."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._run: object | None = None
        self.status: tuple[float, str] | None = None
        self.error = ""

    def start(
        self,
        compute: Callable[[Progress], Result],
        on_done: Callable[[Result], None],
        *,
        in_worker: bool = True,
    ) -> None:
        """Run ``compute(progress)`` in a worker process, in place of any earlier run.

        It is copied there, so it may refer only to frozen values, and only its result comes back.
        Without ``in_worker``, short work stays on a thread, and waits for no worker.
        """
        run = self._run = object()
        self.status, self.error = (0.0, "Starting"), ""

        def show(status: tuple[float, str]) -> None:
            if self._run is run:
                self.status = status

        def report(share: float, doing: str) -> None:
            if self._visit.events.served:
                self._visit.later(lambda: show((share, doing)))

        def work() -> Result:
            if in_worker and self._visit.events.served:
                return run_in_worker(compute, report)
            with reporting(report) as progress:
                return compute(progress)

        def finish(future: Future[Result]) -> None:
            if self._run is not run:
                return
            self.cancel()
            try:
                on_done(future.result())
            except Exception as error:
                self.error = describe(error)

        _submit(self._visit, work, lambda: self._run is run, finish)

    def cancel(self) -> None:
        """Stop the run, and forget it."""
        self._run = self.status = None
