"""Has the engine mark a lesson's steps, one at a time and off the event loop."""

from collections.abc import Iterable
from functools import partial

from cdn_core.models.model import Model
from explorer.lessons.questions import Solution
from explorer.lessons.step_work import StepWork
from explorer.shell.visit import Visit
from explorer.shell.work import Latest


class Marker:
    """Call `settle` whenever ``engine.finished`` or the work changes."""

    def __init__(self, visit: Visit) -> None:
        self._job: tuple[StepWork, Model] | None = None
        self.engine: Latest[Solution] = Latest(visit, shown=lambda: self._job is not None)

    def settle(self, steps: Iterable[StepWork]) -> None:
        """Hand over a result that has come in, and start on the first of ``steps`` that needs one."""
        if self._job and not self.engine.busy:
            work, model = self._job
            work.take(model, self.engine.result, self.engine.error)
            self._job = None
        for work in steps:
            if (document := work.unmarked) and work.step.question:
                if self._job != (work, document.model):
                    self._job = work, document.model
                    self.engine.request(partial(work.step.question.solve, document))
                return
        self._job = None
