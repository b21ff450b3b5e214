"""A lesson being followed: the step on screen, the marks so far, and the way on."""

from collections.abc import Callable, Mapping
from functools import partial

import htpy as h
from htpy import Node

from explorer.lessons.attempt import Attempt
from explorer.lessons.lesson import Lesson
from explorer.lessons.notation import paragraphs, prose
from explorer.lessons.questions import AboutClaim, Task
from explorer.shell.form import Form
from explorer.state.workspace import Workspace

_MARKS = {"-": "", "r": "right", "w": "wrong"}


class Following:
    """``name`` is the part of an address that names the lesson. ``onward`` opens the next one, if any."""

    def __init__(
        self,
        workspace: Workspace,
        lesson: Lesson,
        name: Mapping[str, str],
        onward: Callable[[], None] | None = None,
    ) -> None:
        self._workspace, self._lesson, self._name, self._onward = workspace, lesson, name, onward
        self.title = lesson.title
        self._number = 1
        self._marks = "-" * len(lesson.steps)
        self._attempt: Attempt | None = None

    @property
    def link(self) -> dict[str, str]:
        """The address of this step, for anyone."""
        return {**self._name, "step": str(self._number)}

    @property
    def progress(self) -> dict[str, str]:
        """What else a reload needs."""
        return {"marks": self._marks} if self._marks.strip("-") else {}

    def start(self, number: int, marks: str = "") -> None:
        """Open at a step, with the marks of an earlier visit."""
        if len(marks) == len(self._marks) and set(marks) <= _MARKS.keys():
            self._marks = marks
        self._go(min(max(number, 1), len(self._marks)))

    def inputs(self) -> object:
        """All that `body` and `footer` show."""
        return self._number, self._marks, self._attempt, self._attempt and self._attempt.inputs()

    def settle(self) -> None:
        """Act on a marking that has just come in."""
        if self._attempt:
            self._attempt.settle()

    def body(self, form: Form) -> Node:
        """The step."""
        lesson, step = self._lesson, self._lesson.steps[self._number - 1]
        last = self._number == len(lesson.steps)
        return [
            h.h2(".step", data_step=self._number)[step.title],
            paragraphs(step.text),
            step.try_this and h.div(".try.stack")[h.h3["Try"], paragraphs(step.try_this)],
            self._attempt.render(form) if self._attempt else None,
            last and self._score(),
            last and lesson.source and h.p(".muted.small")["Read on: ", prose(lesson.source)],
        ]

    def header(self, form: Form) -> Node:
        """A button for each step, which also shows its mark."""

        def button(number: int, mark: str) -> Node:
            label = ", ".join(filter(None, [f"Step {number}: {self._lesson.steps[number - 1].title}", mark]))
            return form.button(
                f"step:{number}",
                [number, {"right": " ✓", "wrong": " ✕"}.get(mark)],
                partial(self._go, number),
                aria_label=label,
                title=label,
                aria_pressed=str(number == self._number).lower(),
                data_mark=mark,
            )

        buttons = [button(number, _MARKS[mark]) for number, mark in enumerate(self._marks, 1)]
        return h.div(".steps.row.wrap", role="group", aria_label="Steps")[buttons]

    def footer(self, form: Form) -> Node:
        """Back, reset and next."""
        number, last = self._number, self._number == len(self._marks)
        done = self._attempt is None or self._marks[number - 1] != "-"
        onward = self._onward if last else partial(self._go, number + 1)
        hint = "Set this step up again"
        return [
            form.button("back", "‹ Back", partial(self._go, number - 1), disabled=number == 1),
            form.button("reset", "Reset", partial(self._go, number), class_="quiet", title=hint),
            h.span(".grow"),
            onward
            and form.button("next", "Next lesson ›" if last else "Next ›", onward, class_={"primary": done}),
        ]

    def _score(self) -> Node:
        asked = [mark for mark, step in zip(self._marks, self._lesson.steps, strict=True) if step.question]
        finished = bool(asked) and "-" not in asked
        return (
            finished
            and h.p(data_score=True)[
                h.strong["Lesson complete: "], f"{asked.count('r')} of {len(asked)} right."
            ]
        )

    def _go(self, number: int) -> None:
        if not 1 <= number <= len(self._marks):
            return  # a second click, sent before the button was disabled
        step, workspace = self._lesson.steps[number - 1], self._workspace
        on_screen = isinstance(step.question, AboutClaim) and not step.question.model
        workspace.lend(step.document, step.answered.claim.roles if on_screen else {})
        workspace.select(step.selection)
        self._number = number
        self._attempt = Attempt(workspace, step, step.question, self._record) if step.question else None

    def _record(self, right: bool) -> None:
        at = self._number - 1
        # A question keeps its first mark. A task may take several tries, and only success marks it.
        is_task = isinstance(self._lesson.steps[at].question, Task)
        solution = self._attempt and self._attempt.solution
        if self._marks[at] == "-" and (not is_task or (solution and solution.answer)):
            self._marks = self._marks[:at] + ("r" if right else "w") + self._marks[at + 1 :]
