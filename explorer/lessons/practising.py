"""Practice: one question after another from `cdn_core.graphs.practice`, with a running score."""

from dataclasses import dataclass, replace
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.formats.document import Document, document_of
from cdn_core.graphs.practice import LEVELS, Question, question
from cdn_core.graphs.worksheet import worksheet
from explorer.edits.asking import with_claim
from explorer.edits.levels import make_ordinal
from explorer.lessons.feedback import choice_buttons, marking
from explorer.lessons.questions import Implied
from explorer.shell.form import Form
from explorer.shell.work import run_aside
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.tabs.independence.settings import TAB, Independence
from explorer.views.wording import phrase, statement

Prepared = tuple[Question, Document]

SHEET_SIZES = (6, 12, 24, 48)
"""Whole runs of six, which have as many of one answer as of the other."""


@dataclass(frozen=True)
class Score:
    """``scored`` is the number of the last question that counted, so that none counts twice."""

    right: int = 0
    asked: int = 0
    scored: int = 0


def prepare(level: int, number: int, seed: int) -> Prepared:
    """A question, and a model on its graph with no claim, whose verdict the page would show.

    It can take a tenth of a second, so it is run aside.
    """
    asked = question(level, number, seed)
    # Only an ordinal variable has a minimum to be at.
    document = make_ordinal(document_of(asked.graph), asked.claim.at_min, 3)
    document = Independence.changed(Showing.changed(document, tab=TAB), view="reason")
    return asked, replace(document, title=f"Practice, level {asked.level}, question {asked.number}")


class Practising:
    """The questions of one ``seed``, which are the same for everyone who has its link."""

    title = "Practice"

    def __init__(self, workspace: Workspace, seed: int, first: Prepared, score: Score) -> None:
        self._workspace, self._seed, self._score = workspace, seed, score
        self._sheet_size = SHEET_SIZES[1]
        self._pose(first)

    @property
    def link(self) -> dict[str, str]:
        """The address of this question, for anyone."""
        asked = self._question
        return {"practice": str(asked.level), "seed": str(self._seed), "question": str(asked.number)}

    @property
    def progress(self) -> dict[str, str]:
        """What else a reload needs."""
        return {key: str(count) for key, count in vars(self._score).items() if count}

    def inputs(self) -> object:
        """All that `header`, `body` and `footer` show."""
        return self._question, self._answer, self._score, self._sheet_size, self._edited

    def settle(self) -> None:
        """Nothing is marked in the background: a verdict on so small a graph is instant."""

    def header(self, form: Form) -> Node:
        """The choice of level."""
        levels = {level: f"Level {level}" for level in LEVELS}
        return form.segmented("level", "Level", levels, self._question.level, self._change_level)

    def body(self, form: Form) -> Node:
        """The question, its marking, and the worksheet."""
        asked = self._question
        right = self._answer and self._right_answer
        about = "the graph as it was set, not your edited one" if self._edited else "the graph at the right"
        return [
            h.h2(".step", data_question=asked.number)[f"Question {asked.number}"],
            h.p(".muted")[LEVELS[asked.level], "."],
            h.section(".question.stack", aria_label="Question")[
                h.p[f"Does {about} imply this claim?"],
                h.p(".claim")[statement(asked.claim)],
                choice_buttons(form, Implied.labels, self._answer, right, self._give),
                h.div(role="status", data_row="result")[self._marking() if self._answer else self._key()],
            ],
            self._export(form),
        ]

    def footer(self, form: Form) -> Node:
        """The score, and the next question."""
        asked, score, answered = self._question, self._score, self._answer is not None
        onward = partial(self._go, asked.level, asked.number + 1)
        return [
            h.span(".grow", data_score=True)[f"{score.right} of {score.asked} right" if score.asked else ""],
            form.button("next", "Next ›" if answered else "Skip ›", onward, class_={"primary": answered}),
        ]

    @property
    def _edited(self) -> bool:
        return self._workspace.document.model.graph != self._document.model.graph

    @property
    def _right_answer(self) -> str:
        return "yes" if self._question.verdict else "no"

    def _key(self) -> Node:
        claim = self._question.claim
        meanings = [
            (claim.given, "A bare name after the bar is observed at a value."),
            (claim.at_most, "A variable with ≤ is only bounded."),
            (claim.at_min, "One with “= min” is at its lowest level."),
            (claim.at_most + claim.at_min, "The distribution is a CDN on the graph, mixed if it has arrows."),
        ]
        return h.p(".muted.small")[" ".join(text for names, text in meanings if names)]

    def _marking(self) -> Node:
        verdict, right = self._question.verdict, self._answer == self._right_answer
        sentences = [h.p[phrase(text, verdict.claim.roles)] for text in (verdict.sentence, verdict.reason)]
        return marking(right, "Right." if right else "Not quite.", sentences)

    def _export(self, form: Form) -> Node:
        sizes = {size: f"{size} questions" for size in SHEET_SIZES}
        return h.div(".worksheet.stack")[
            h.h3["Worksheet"],
            h.p(".muted.small")["The first questions of this level and link, with solutions on later pages."],
            h.div(".row")[
                form.select(
                    "sheet-size", None, sizes, self._sheet_size, self._resize, aria_label="Questions"
                ),
                form.button("worksheet", "Save as LaTeX", self._save),
            ],
        ]

    def _go(self, level: int, number: int) -> None:
        work = self._workspace.work

        def arrive(prepared: Prepared) -> None:
            if self._workspace.work == work:  # else the student has moved on meanwhile
                self._score = self._score if level == self._question.level else Score()
                self._pose(prepared)

        run_aside(self._workspace, partial(prepare, level, number, self._seed), arrive)

    def _pose(self, prepared: Prepared) -> None:
        self._question, self._document = prepared
        self._answer: str | None = None
        self._workspace.lend(self._document, self._question.claim.roles)

    def _change_level(self, level: int) -> None:
        if level != self._question.level:
            self._go(level, 1)

    def _give(self, answer: str) -> None:
        if self._answer is not None:
            return
        self._answer, asked, score = answer, self._question, self._score
        if asked.number > score.scored:
            self._score = Score(score.right + (answer == self._right_answer), score.asked + 1, asked.number)
        workspace = self._workspace
        workspace.edit(lambda now: with_claim(self._document if self._edited else now, asked.claim))

    def _resize(self, size: int) -> None:
        self._sheet_size = size

    def _save(self) -> None:
        level, seed, numbers = self._question.level, self._seed, range(1, self._sheet_size + 1)
        title = f"Independence in graphs: level {level}, set {seed}"
        run_aside(
            self._workspace,
            lambda: worksheet([question(level, number, seed) for number in numbers], title),
            partial(self._workspace.download, f"practice-level-{level}-set-{seed}.tex"),
        )
