"""One student's go at one step's question: what they have entered, the engine's marking, and its look."""

from collections.abc import Callable
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.errors import QueryError
from explorer.lessons.expressions import MAX_EXPRESSION, Worked, typed_number
from explorer.lessons.feedback import choice_buttons, evidence, marking, tick
from explorer.lessons.lesson import Step
from explorer.lessons.notation import formula, paragraphs, prose
from explorer.lessons.questions import AboutClaim, District, Number, Question, Solution, Task
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.work import Latest
from explorer.state.workspace import Workspace
from explorer.views.wording import statement


class Attempt:
    """A question is answered once. A task can be checked again after every edit.

    ``on_marked`` is told whether the answer was right.
    """

    def __init__(
        self, workspace: Workspace, step: Step, question: Question, on_marked: Callable[[bool], None]
    ) -> None:
        self._workspace, self._step, self._question, self._on_marked = workspace, step, question, on_marked
        self._engine: Latest[Solution] = Latest(workspace)
        self._answer: Any = None
        self._checked = step.document.model
        """The model that a task was last checked on."""
        self._typed = self._fault = ""
        self._ticked = frozenset[str]()
        self._reported = 0
        self._helped = False

    @property
    def solution(self) -> Solution | None:
        """The engine's, once there is an answer. A task's goes when the model is edited."""
        stale = isinstance(self._question, Task) and self._checked != self._workspace.document.model
        return None if self._engine.busy or stale else self._engine.result

    def inputs(self) -> object:
        """All that `render` shows."""
        entered = self._answer, self._typed, self._fault, self._ticked
        return entered, self._engine.busy, self._engine.finished, self.solution is None, self._edited

    def settle(self) -> None:
        """If the engine has just finished, report the mark and show what the answer is about."""
        solution, step, question = self.solution, self._step, self._question
        if solution is None or self._reported == self._engine.finished:
            return
        self._reported = self._engine.finished
        self._on_marked(question.accepts(solution, self._answer) and not self._helped)
        if step.answered != step.document and not isinstance(question, Task):
            self._show_answered()

    def render(self, form: Form) -> Node:
        """The question, the means to answer it, and the marking."""
        question, solution = self._question, self.solution
        fault = self._fault or (not self._engine.busy and self._engine.error)
        return h.section(".question.stack", aria_label="Question")[
            h.h3["Task" if isinstance(question, Task) else "Question"],
            paragraphs(question.ask),
            isinstance(question, AboutClaim) and h.p(".claim")[statement(self._step.answered.claim)],
            self._controls(form),
            h.div(role="status", data_row="result")[
                self._marking(solution) if solution else h.p(".muted.small")[self._about()],
                fault and h.p(".fault", data_keep_in_view=True, data_row="fault")[fault],
            ],
        ]

    @property
    def _edited(self) -> bool:
        return self._workspace.document.model != self._step.document.model

    def _about(self) -> str:
        if isinstance(self._question, Task):
            return "Checked on the model now on screen."
        if self._step.answered.model != self._step.document.model:
            return "About the model described here, which appears when you answer."
        edits = ", not your edited one. Reset brings it back." if self._edited else "."
        return f"About the step’s own model{edits}"

    def _controls(self, form: Form) -> Node:
        question, solution = self._question, self.solution
        if question.choices:
            return choice_buttons(
                form, question.choices, self._answer, solution and solution.answer, self._give
            )
        done = solution is not None and not isinstance(question, Task)
        check = partial(form.button, "check", "Check", class_="primary", aria_disabled=done and "true")
        if isinstance(question, Number):
            return self._number_field(form, question, done)
        if isinstance(question, District):
            boxes = [
                form.checkbox(
                    f"member:{v}", typeset.math(typeset.name(v)), v in self._ticked, self._ticker(v)
                )
                for v in self._step.answered.model.variables
                if v != question.variable
            ]
            return [
                h.fieldset(".row.wrap.members", disabled=done, aria_label="Members")[boxes],
                h.div(".row")[check(lambda: self._give(self._ticked))],
            ]
        helper = question.model and form.button("solution", "Show a solution", self._help, class_="link")
        return h.div(".row.apart")[check(self._check_task), helper]

    def _number_field(self, form: Form, question: Number, done: bool) -> Node:
        whole = question.value.startswith("count(") and question.tolerance < 1
        hint = "a whole number" if whole else f"to within {question.tolerance:g}"
        # With this method the browser sends the form nowhere, and Enter only presses its button.
        return h.form(".row", method="dialog")[
            form.text(
                "number",
                None,
                self._typed,
                self._type,
                class_="grow",
                data_live=True,
                readonly=done,
                placeholder=hint,
                aria_label=f"Your answer, {hint}",
                maxlength=MAX_EXPRESSION,
            ),
            h.button(".primary", form.on("check", self._give_number), aria_disabled=done and "true")["Check"],
        ]

    def _marking(self, solution: Solution) -> Node:
        question, roles = self._question, self._step.answered.claim.roles
        right, explained = question.accepts(solution, self._answer), paragraphs(question.explain)
        if isinstance(question, Task):
            goals = [_goal(goal) for goal in solution.goals]
            return marking(
                right, "Done." if right else "Not yet.", h.ul(".goals")[goals], right and explained
            )
        answer: Node = None
        if isinstance(question, Number):
            answer = [" The answer is ", typeset.number(solution.answer), "."]
        elif question.choices and not right:
            answer = [" The answer is: ", prose(question.choices[solution.answer]), "."]
        found = h.div(".found.stack")[evidence(solution.findings, roles)]
        return marking(right, ["Right." if right else "Not quite.", answer], explained, found)

    def _type(self, text: str) -> None:
        self._typed, self._fault = text, ""

    def _ticker(self, name: str) -> Callable[[bool], None]:
        def change(ticked: bool) -> None:
            self._ticked = self._ticked | {name} if ticked else self._ticked - {name}

        return change

    def _give_number(self, _: object) -> None:
        try:
            self._give(typed_number(self._typed))
        except QueryError as error:
            self._fault = str(error)

    def _give(self, answer: Any) -> None:
        if self.solution is None and not self._engine.busy:
            self._answer = answer
            self._engine.request(partial(self._question.solve, self._step.answered))

    def _check_task(self) -> None:
        document = self._workspace.document
        self._answer, self._checked = True, document.model
        self._engine.request(partial(self._question.solve, document))

    def _help(self) -> None:
        self._helped = True
        self._show_answered()
        self._check_task()

    def _show_answered(self) -> None:
        # As an edit, so that Undo brings back whatever the student had made.
        self._workspace.edit(lambda _: self._step.answered)


def _goal(goal: Worked) -> Node:
    # A verdict's sentence speaks for itself, but a number needs its target beside it.
    unmet = not goal.value and any(finding.call for finding in goal.findings)
    wanted = unmet and h.p(".muted")["Wanted: ", formula(goal.text)]
    return h.li[tick(bool(goal.value)), h.div[evidence(goal.findings, {}), wanted]]
