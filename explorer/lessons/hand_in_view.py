"""The student's side of homework: what counts, what is still unanswered, and saving the file."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.formats.link import to_link
from explorer.lessons.homework_file import MAX_STUDENT_NAME, HandedStep, Homework, homework_text, printable
from explorer.lessons.step_work import StepWork
from explorer.lessons.task import Task
from explorer.shell.form import Form
from explorer.state.workspace import Workspace


def what_counts(work: StepWork) -> Node:
    """The rule for a step's question, from before it is answered."""
    question = work.step.question
    if question is None:
        return None
    if not isinstance(question, Task):
        rule = "Your first answer is what counts."
        if work.earlier:
            rule = "You have answered this before. Hand in holds that first answer, not this one."
    elif work.first:
        rule = "A solution has been shown, so this task earns no mark when you hand in."
    else:
        rule = "Check as often as you like: your last drawing counts."
        if question.model:
            rule += " “Show a solution” gives up this task’s mark for good."
    return h.p(".muted.small", data_counts=True, data_row="counts")[rule]


def handed(work: StepWork) -> HandedStep:
    """What the file holds of a step. A drawing is handed in whether or not it has been checked."""
    step, first = work.step, work.first
    if isinstance(step.question, Task):
        drawn = work.document.model != step.document.model or work.entered.done
        drawing = to_link(work.document) if drawn else None
        return HandedStep(key=step.key, drawing=drawing, solution_shown=first is not None)
    if first is None:
        return HandedStep(key=step.key)
    ticked = tuple(sorted(first.ticked)) if first.ticked or not first.text else None
    return HandedStep(key=step.key, answer=first.text or None, ticked=ticked)


class HandInView:
    """``go`` opens a step by its number. The name is not stored, since the computer may be a shared one."""

    def __init__(
        self, workspace: Workspace, title: str, steps: Sequence[StepWork], go: Callable[[int], None]
    ) -> None:
        self._workspace, self._title, self._go = workspace, title, go
        self._asking = {number: work for number, work in enumerate(steps, 1) if work.step.question}
        self._name = self._fault = ""
        self._saved: Homework | None = None

    def inputs(self) -> object:
        """All that `render` shows."""
        works = [(work.first, work.entered, work.document) for work in self._asking.values()]
        return self._name, self._fault, self._saved, works

    def render(self, form: Form) -> Node:
        """What is answered and what is not, and the field for a name."""
        steps = {number: handed(work) for number, work in self._asking.items()}
        shown = [number for number, step in steps.items() if step.solution_shown]
        missing = [number for number, step in steps.items() if not (step.answered or step.solution_shown)]
        saved = self._saved if self._saved and self._saved.steps == tuple(steps.values()) else None
        field = form.text(
            "student",
            None,
            self._name,
            self._type,
            class_="grow",
            data_live=True,
            dir="auto",
            placeholder="Your name",
            aria_label="Your name",
            maxlength=MAX_STUDENT_NAME,
        )
        return [
            h.h2(".step")["Hand in"],
            h.p[
                "This saves a small file with your name, your first answer to each question and your last "
                "drawing for each task. It holds no marks, and it is sent to no one."
            ],
            self._listed(form, "Not answered yet", missing),
            self._listed(form, "No mark, since a solution was shown", shown),
            not missing and h.p["Nothing is left unanswered."],
            h.form(".row", method="dialog", data_row="student")[
                field, h.button(".primary", form.on("save-homework", self._save))["Save the file"]
            ],
            h.div(role="status", data_row="saved")[
                self._fault and h.p(".fault")[self._fault],
                saved
                and h.p(data_keep_in_view=True)[
                    "Saved ", h.bdi[saved.file_name], ". ", h.strong["Now give that file to your lecturer."]
                ],
            ],
        ]

    def _listed(self, form: Form, heading: str, numbers: Sequence[int]) -> Node:
        def entry(number: int) -> Node:
            work = self._asking[number]
            unchecked = not work.first and bool(work.entered.text or work.entered.ticked)
            label = f"Step {number}: {work.step.title}"
            return h.li[
                form.button(f"unanswered:{number}", label, partial(self._go, number), class_="link"),
                unchecked and " (press Check to give your answer)",
            ]

        return bool(numbers) and h.div(data_row=heading)[h.h3[heading], h.ul[map(entry, numbers)]]

    def _type(self, text: str) -> None:
        self._name, self._fault = text[:MAX_STUDENT_NAME], ""

    def _save(self, _: object) -> None:
        if not printable(self._name):
            self._fault = "Type your name, as your lecturer knows it."
            return
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        steps = tuple(handed(work) for work in self._asking.values())
        homework = Homework(name=self._name, lesson=self._title, saved=now, steps=steps)
        self._workspace.download(homework.file_name, homework_text(homework))
        self._saved = homework
