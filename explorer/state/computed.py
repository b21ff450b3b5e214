"""A result that is computed off the event loop and kept in step with the document.

A view names the result's inputs, and gets the newest result that it may show. While only numbers change, the
last result stays on screen until the next is ready. One of another model or subject goes at once.
A result that is simulated comes rough and quickly, and is then refined for as long as it is on screen.
"""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from cdn_core.errors import CDNError
from cdn_core.models.refinement import Refinement
from explorer.shell.faults import describe
from explorer.shell.work import Latest, run_in_spare_time
from explorer.state.workspace import Workspace

Inputs = TypeVar("Inputs")
Result = TypeVar("Result")


def while_shown(shown: Callable[[], bool], inputs: Callable[[], object]) -> Callable[[], object]:
    """Wrap ``inputs`` so that it is not called, and its value does not change, while ``shown()`` is false."""
    value: object = None

    def latest() -> object:
        nonlocal value
        if shown():
            value = (inputs(),)
        return value

    return latest


def watch_while_shown(
    workspace: Workspace, shown: Callable[[], bool], inputs: Callable[[], object], update: Callable[[], None]
) -> None:
    """Run ``update`` when a view is first shown, and after that when ``inputs()`` has changed."""
    workspace.watch(while_shown(shown, inputs), lambda: update() if shown() else None)


@dataclass(frozen=True, eq=False)
class _Outcome(Generic[Result]):
    work: str
    subject: object
    result: Result | None
    error: str = ""
    again: "Callable[[], _Outcome[Result]] | None" = None
    """The next round of its refinement, if it needs one."""


class Computed(Generic[Inputs, Result]):
    """Runs ``compute(inputs(), earlier)`` whenever the inputs change while ``shown()`` is true.

    Parameters
    ----------
    inputs
        Gives frozen values, or None while there is nothing to compute.
    compute
        May run on another thread. ``earlier`` is the last result in the same work, if any, for it to reuse.
        It is run again, in the rounds of a `Refinement`, while its simulations are rough; that is not `busy`.
    subject
        What two inputs must share for the result of one to be shown while that of the other is computed.
    """

    def __init__(
        self,
        workspace: Workspace,
        shown: Callable[[], bool],
        inputs: Callable[[], Inputs | None],
        compute: Callable[[Inputs, Result | None], Result],
        subject: Callable[[Inputs], object] = lambda inputs: inputs,
    ) -> None:
        self._workspace, self._inputs, self._compute, self._subject = workspace, inputs, compute, subject
        self._wanted: tuple[str, object] | None = None
        self._latest: Latest[_Outcome[Result]] = Latest(workspace, lambda: shown() and bool(self._wanted))
        self._shown, self._refining = shown, False
        self._rounds = 0
        self._wanted_round: _Outcome[Result] | None = None
        watch_while_shown(workspace, shown, lambda: (workspace.work, inputs()), self._request)
        workspace.watch(lambda: (self._rough, self._refining), self._refine)

    @property
    def result(self) -> Result | None:
        """The newest result, unless it is of another work or subject, or its computation failed."""
        return outcome.result if (outcome := self._outcome) else None

    @property
    def error(self) -> str:
        """Why there is no result."""
        if outcome := self._outcome:
            return outcome.error
        return self._latest.error if self._wanted and not self.busy else ""

    @property
    def busy(self) -> bool:
        """Whether a newer result is being computed."""
        return bool(self._wanted) and self._latest.busy

    @property
    def finished(self) -> int:
        """How many computations have ended."""
        return self._latest.finished + self._rounds

    @property
    def state(self) -> object:
        """Changes whenever `result`, `error` or `busy` does, and so is the thing to watch."""
        return self._outcome, self.finished, self.busy

    @property
    def _outcome(self) -> _Outcome[Result] | None:
        newest = self._latest.result
        return newest if newest and (newest.work, newest.subject) == self._wanted else None

    @property
    def _rough(self) -> _Outcome[Result] | None:
        """The outcome, if it is on screen, is of the present inputs and can be refined."""
        outcome = self._outcome
        return outcome if outcome and outcome.again and not self.busy and self._shown() else None

    def _refine(self) -> None:
        self._wanted_round = rough = self._rough
        if self._refining or not rough or not rough.again:
            return

        def finish(future: Future[_Outcome[Result]]) -> None:
            self._refining = False
            if not future.cancelled() and self._latest.result is rough:
                self._latest.result, self._rounds = replace(rough, again=None), self._rounds + 1
                if not (better := future.result()).error:
                    self._latest.result = better

        self._refining = True
        run_in_spare_time(self._workspace, rough.again, lambda: self._wanted_round is rough, finish)

    def _request(self) -> None:
        inputs, work, last = self._inputs(), self._workspace.work, self._latest.result
        if inputs is None:
            self._wanted = None
            return
        subject, earlier = self._subject(inputs), last.result if last and last.work == work else None

        def run(refinement: Refinement | None) -> _Outcome[Result]:
            try:
                with refinement.round() if refinement else nullcontext():
                    result = self._compute(inputs, earlier)
            except CDNError as error:
                return _Outcome(work, subject, None, describe(error))
            again = partial(run, refinement) if refinement and refinement.unfinished else None
            return _Outcome(work, subject, result, again=again)

        self._wanted = work, subject
        # A test has no spare time, so its simulations get their usual effort at once.
        self._latest.request(lambda: run(Refinement() if self._workspace.events.served else None))
