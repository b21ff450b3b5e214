"""A question on screen: the controls that answer it, and its marking with the engine's evidence.

Practice uses the same answer buttons and marking.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.names import Phrase
from cdn_core.models.approximate import rounded_up
from explorer.lessons import questions
from explorer.lessons.expressions import MAX_EXPRESSION, Evaluation, typed_number
from explorer.lessons.prose import formula, paragraphs, prose
from explorer.lessons.quantities import Finding
from explorer.lessons.questions import AboutClaim, DistrictQuestion, Number, Question, Solution, Task
from explorer.lessons.step_work import StepWork
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.views.wording import phrase, statement

_SHORT_LABEL = 14


def choice_buttons(
    form: Form, choices: Mapping[str, str], chosen: object, right: object, choose: Callable[[str], None]
) -> Node:
    """A button for each answer. Once one is chosen they stay, so that the keyboard's focus does too."""

    def button(key: str, label: str) -> Node:
        return form.button(
            f"answer:{key}",
            prose(label),
            partial(choose, key),
            aria_pressed=str(key == chosen).lower(),
            aria_disabled=right is not None and "true",
            data_right=key == right,
        )

    short = all(len(label) <= _SHORT_LABEL for label in choices.values())
    return h.div(class_=["choices", {"short": short}], role="group", aria_label="Answers")[
        [button(key, label) for key, label in choices.items()]
    ]


def other_verdict(document: Document, asked: Document) -> Node:
    """A caution, while the page gives its verdict on another claim than that of the ``asked`` document."""
    # Each claim is read in its own model, since the student may have changed a variable's levels.
    shown, wanted = (questions.claim_structure(each.claim, each.model) for each in (document, asked))
    other = bool(document.claim.a and document.claim.b) and shown != wanted
    return other and h.p(".muted.small", data_row="other")["The page’s verdict is on another claim."]


def marking(right: bool, headline: Node, *reasons: Node) -> Node:
    """Right or wrong, and why. It scrolls into sight when it appears."""
    return h.div(
        ".marking.stack", data_marked=str(right).lower(), data_row="marking", data_keep_in_view=True
    )[h.p(".headline")[_tick_or_cross(right), h.span[headline]], reasons]


def _tick_or_cross(right: bool) -> Node:
    label, sign = ("right", "✓") if right else ("wrong", "✕")
    return h.span(".tick", role="img", aria_label=label, data_tick=label)[sign]


def _evidence(findings: Iterable[Finding], roles: Mapping[str, str], *, reasons: bool = True) -> Node:
    """What the engine found: each quantity with its value, and each sentence."""

    def line(finding: Finding) -> Node:
        if finding.words:
            return h.p[phrase(Phrase(finding.words, " ", finding.reason if reasons else ""), roles)]
        error = finding.error > 0 and [" ± ", typeset.number(rounded_up(finding.error), 1)]
        return h.p[formula(finding.call), typeset.math(" = ", typeset.number(finding.value), error)]

    return [line(finding) for finding in findings]


class QuestionView:
    """A question is answered once. A task can be checked again after every edit."""

    def __init__(self, work: StepWork, question: Question) -> None:
        self._work, self._step, self._question = work, work.step, question
        self._fault = ""

    def inputs(self) -> object:
        """All that `render` shows."""
        work = self._work
        return work.entered, work.solution, work.error, self._fault, self._which_model(), work.document.claim

    def render(self, form: Form) -> Node:
        """The question, the means to answer it, and the marking."""
        work, question, claim = self._work, self._question, self._step.answered.claim
        fault = self._fault or work.error
        return h.section(".question.stack", aria_label="Question")[
            h.h3["Task" if isinstance(question, Task) else "Question"],
            paragraphs(question.ask),
            isinstance(question, AboutClaim)
            and [h.p(".claim")[statement(claim)], other_verdict(work.document, self._step.answered)],
            self._controls(form),
            h.div(role="status", data_row="result")[
                self._marking(work.solution) if work.solution else h.p(".muted.small")[self._which_model()],
                fault and h.p(".fault", data_keep_in_view=True, data_row="fault")[fault],
            ],
        ]

    def _which_model(self) -> str:
        step = self._step
        if self._work.unmarked:
            return "Checking…"
        if isinstance(self._question, Task):
            return "Checked on the model now on screen."
        about = "About the step’s own model"
        if step.answered.model != step.document.model:
            about = "About the model described here, which appears when you answer"
        if self._work.document.model == step.document.model:
            return f"{about}."
        if step.answered == step.document:
            return f"{about}, not your edited one. Reset brings it back."
        return f"{about}. Answering replaces your edited one, which Undo brings back."

    def _controls(self, form: Form) -> Node:
        work, question = self._work, self._question
        entered, solution = work.entered, work.solution
        if question.choices:
            right = solution and solution.answer
            return choice_buttons(
                form, question.choices, work.answer, right, lambda key: self._submit(text=key)
            )
        if isinstance(question, Number):
            return self._number_field(form, question, entered.done)
        check = partial(form.button, "check", "Check", class_="primary")
        if isinstance(question, DistrictQuestion):
            boxes = [
                form.checkbox(
                    f"member:{v}", typeset.math(typeset.name(v)), v in entered.ticked, partial(self._tick, v)
                )
                for v in self._step.answered.model.variables
                if v != question.variable
            ]
            return [
                h.fieldset(".row.wrap.members", disabled=entered.done, aria_label="Members")[boxes],
                h.div(".row")[check(self._submit, aria_disabled=entered.done and "true")],
            ]
        reveal = form.button("solution", "Show a solution", partial(work.submit, helped=True), class_="link")
        return h.div(".row.apart")[check(work.check), bool(question.model) and not entered.done and reveal]

    def _number_field(self, form: Form, question: Number, done: bool) -> Node:
        whole = question.value.startswith("count(") and question.tolerance < 1
        hint = "a whole number" if whole else f"to within {question.tolerance:g}"
        # With this method the browser sends the form nowhere, and Enter only presses its button.
        return h.form(".row", method="dialog")[
            form.text(
                "number",
                None,
                self._work.entered.text,
                self._type,
                class_="grow",
                data_live=True,
                readonly=done,
                placeholder=hint,
                aria_label=f"Your answer, {hint}",
                maxlength=MAX_EXPRESSION,
            ),
            h.button(".primary", form.on("check", self._submit_number), aria_disabled=done and "true")[
                "Check"
            ],
        ]

    def _marking(self, solution: Solution) -> Node:
        question, roles = self._question, self._step.answered.claim.roles
        right, explained = question.accepts(solution, self._work.answer), paragraphs(question.explain)
        if isinstance(question, Task):
            goals = [_goal(goal) for goal in solution.goals]
            done = "Done, but with the solution shown." if self._work.entered.helped else "Done."
            return marking(right, done if right else "Not yet.", h.ul(".goals")[goals], right and explained)
        answer: Node = None
        if isinstance(question, Number):
            answer = [" The answer is ", typeset.number(solution.answer), "."]
        elif question.choices and not right:
            answer = [" The answer is: ", prose(question.choices[solution.answer]), "."]
        found = h.div(".found.stack")[_evidence(solution.findings, roles)]
        return marking(right, ["Right." if right else "Not quite.", answer], explained, found)

    def _type(self, text: str) -> None:
        self._fault = ""
        if not self._work.entered.done:
            self._work.enter(text=text[:MAX_EXPRESSION])

    def _tick(self, name: str, ticked: bool) -> None:
        before = self._work.entered
        if not before.done:
            self._work.enter(ticked=[each for each in before.ticked if each != name] + [name] * ticked)

    def _submit_number(self, _: object) -> None:
        try:
            typed_number(self._work.entered.text)
        except QueryError as error:
            self._fault = str(error)
        else:
            self._submit()

    def _submit(self, **entered: str) -> None:
        if not self._work.entered.done:
            self._work.submit(**entered)


def _goal(goal: Evaluation) -> Node:
    # A verdict's sentence speaks for itself, but a number needs its target beside it.
    unmet = not goal.value and any(finding.call for finding in goal.findings)
    wanted = unmet and h.p(".muted")["Wanted: ", formula(goal.text)]
    return h.li[
        _tick_or_cross(bool(goal.value)), h.div[_evidence(goal.findings, {}, reasons=not goal.value), wanted]
    ]
