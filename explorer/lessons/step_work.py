"""A student's work on one step (their document and answer), and its marking by the engine.

The browser's storage keeps the work. `Grader` has the steps marked one at a time, off the event loop.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.formats.link import to_link
from cdn_core.models.model import Model
from explorer.lessons.lesson import LessonStep
from explorer.lessons.marker import answer_in, is_right
from explorer.lessons.questions import Solution
from explorer.lessons.student_record import Entered
from explorer.lessons.task import Task
from explorer.shell.visit import Visit
from explorer.shell.work import Latest
from explorer.state.opening import open_link
from explorer.state.workspace import Workspace


class StepWork:
    """Storage is the one record, so a change by another tab is taken up like one made here.

    The mark is not stored. It is the engine's verdict on what is: the answer or, for a task, the document.
    A task that has been checked or met is therefore checked again after every edit.
    """

    def __init__(self, workspace: Workspace, lesson: str, step: LessonStep) -> None:
        self._workspace, self.step = workspace, step
        self._name = f"lesson:{lesson}:{step.key}"
        self._task = isinstance(step.question, Task)
        self._checking = False
        self._marked: tuple[Model, Solution | None, str] | None = None
        """The model that the engine last worked on, with its solution or else its error."""
        self._last_read: object = None
        self.document = step.document
        self.update()

    @property
    def entered(self) -> Entered:
        """What has been entered for the question."""
        return Entered.read(self._workspace.stored, f"{self._name}:answer") or Entered()

    @property
    def answer(self) -> Any:
        """The answer that has been given, if it is one that the question could have got."""
        question, entered = self.step.question, self.entered
        return answer_in(question, entered) if question and (self._task or entered.done) else None

    @property
    def earlier(self) -> Entered | None:
        """The first answer, or the showing of a solution, if the lesson has been started afresh since."""
        earlier = Entered.read(self._workspace.stored, f"{self._name}:first")
        return earlier if earlier and (earlier.helped or not self._task) else None

    @property
    def first(self) -> Entered | None:
        """What counts in homework: the first answer to a question, or that a task's solution was shown."""
        entered = self.entered
        if self._task:
            return self.earlier or (Entered(helped=True) if entered.helped else None)
        return self.earlier or (None if self.answer is None else entered)

    @property
    def unmarked(self) -> Document | None:
        """The document that the engine has yet to work on, if any."""
        return None if self._outcome else self._subject

    @property
    def solution(self) -> Solution | None:
        """The engine's, once there is an answer. A task's is for the model as it is now."""
        return self._outcome and self._outcome[1]

    @property
    def error(self) -> str:
        """Why the engine has no solution."""
        return self._outcome[2] if self._outcome else ""

    @property
    def mark(self) -> str:
        """Either "right" or "wrong", or else empty. Only success marks a task, and not as right if helped."""
        question, solution = self.step.question, self.solution
        if not (question and solution) or (self._task and not solution.answer):
            return ""
        return "right" if is_right(question, solution, self.answer, helped=self.entered.helped) else "wrong"

    def enter(self, **changes: Any) -> None:
        """Change what has been entered."""
        self.entered.model_copy(update=changes).write(self._workspace.stored, f"{self._name}:answer")

    def submit(self, **changes: Any) -> None:
        """Answer the question, which brings on screen what it is about."""
        self.enter(**changes, done=True)
        if self.step.answered != self.step.document:
            self.keep(self.step.answered)

    def check(self) -> None:
        """Have a task checked, now and after each edit."""
        self._checking, self._marked = True, None

    def reset(self) -> None:
        """Drop the edits, and with them a task's mark. The answer to a question stands."""
        self.keep(self._start)
        if self._task:
            self._checking = False
            self.enter(done=False)

    def keep(self, document: Document) -> None:
        """Make this the step's document."""
        stored, name = self._workspace.stored, f"{self._name}:model"
        if document == self._start:
            stored.pop(name, None)
        else:
            stored[name] = to_link(document)
        self.document, self._last_read = document, (stored.get(name), self._start)

    def record_outcome(self, model: Model, solution: Solution | None, error: str) -> None:
        """Record what the engine made of `unmarked`, which had this model."""
        self._marked = model, solution, error

    def update(self) -> None:
        """Take up a change in storage, and note there whether the step is done."""
        link = self._workspace.stored.get(f"{self._name}:model")
        if (link, self._start) != self._last_read:
            self._last_read, self.document = (link, self._start), self._start
            if link is not None:
                self._open(str(link))
        done = self.answer is not None
        if self._task:
            done = bool(self.solution and self.solution.answer) if self._outcome else self.entered.done
            self._checking |= done and bool(self._outcome)
        if done != self.entered.done:
            self.enter(done=done)

    @property
    def _start(self) -> Document:
        return self.step.document if self._task or self.answer is None else self.step.answered

    @property
    def _subject(self) -> Document | None:
        if self._task:
            return self.document if self._checking or self.entered.done else None
        return None if self.answer is None else self.step.answered

    @property
    def _outcome(self) -> tuple[Model, Solution | None, str] | None:
        subject = self._subject
        return self._marked if subject and self._marked and self._marked[0] == subject.model else None

    def _open(self, link: str) -> None:
        try:
            self.document = open_link(link)
        except CDNError:
            self.keep(self._start)
            self._workspace.notify(
                f"The stored edits to “{self.step.title}” were damaged, so that step is reset.",
                "warning",
            )


class Grader:
    """Call `update` whenever ``engine.finished`` or the work changes."""

    def __init__(self, visit: Visit) -> None:
        self._job: tuple[StepWork, Model] | None = None
        self.engine: Latest[Solution] = Latest(visit, shown=lambda: self._job is not None)

    def update(self, steps: Iterable[StepWork]) -> None:
        """Hand over a result that has come in, and start on the first of ``steps`` that needs one."""
        if self._job and not self.engine.busy:
            work, model = self._job
            work.record_outcome(model, self.engine.result, self.engine.error)
            self._job = None
        for work in steps:
            if (document := work.unmarked) and work.step.question:
                if self._job != (work, document.model):
                    self._job = work, document.model
                    self.engine.request(partial(work.step.question.solve, document))
                return
        self._job = None
