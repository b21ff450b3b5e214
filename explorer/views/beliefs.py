"""Beliefs on the editor's canvas: computing them for the evidence, and spreading the drawing for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cdn_core.drawing.card_faces import BeliefHistory, Faces, condition_text, value_text
from cdn_core.drawing.cards import Card, best_stretch, cards_of, shortened, with_cards
from cdn_core.drawing.cut_edges import with_cut_edges
from cdn_core.drawing.diagram import Diagram, Marks, Point
from cdn_core.drawing.svg import to_svg
from cdn_core.errors import ImpossibleEvidenceError, QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.names import in_words
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.model import Model
from explorer.state.computed import Computed
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.diagrams import MarkedDiagram, own_picture


class BeliefInputs(NamedTuple):
    """All that the beliefs depend on."""

    model: Model
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class BeliefPicture:
    """The faces under ``conditions``. With a ``fault``, those are not the conditions that were asked."""

    history: BeliefHistory
    conditions: tuple[Condition, ...]
    faces: Faces
    fault: str = ""


def belief_picture(inputs: BeliefInputs, earlier: BeliefPicture | None = None) -> BeliefPicture:
    """The beliefs under the evidence or, if that is impossible, the last picture of the same model.

    Without one, the latest of the conditions that clash are left out.
    """
    model = inputs.model
    earlier = earlier if earlier and earlier.history.model is model else None
    history = earlier.history if earlier else BeliefHistory(model)
    asked = conditions = evidence_of(model, Claim((), (), inputs.conditions)).conditions
    if earlier and not {each.name for each in earlier.conditions} <= {each.name for each in asked}:
        earlier = None  # it rests on evidence that has been taken back
    cause = ""
    while True:
        try:
            picture = BeliefPicture(history, conditions, history.faces(conditions))
            break
        except ImpossibleEvidenceError as error:
            cause = cause or str(error)
            if earlier:
                picture = earlier
                break
            if not conditions:
                raise
            last = [each for each in conditions if each.name in error.variables][-1:] or conditions[-1:]
            conditions = tuple(each for each in conditions if each not in last)
    if not cause:
        return picture
    late = in_words([condition_text(each) for each in asked if each not in picture.conditions])
    return replace(picture, fault=f"Impossible evidence: {cause} The grey beliefs are from before {late}.")


def _as_learnt(document: Document) -> tuple[Condition, ...]:
    """The conditions with the latest last. The selection comes before any that the claim states."""
    return tuple(sorted(document.asked.conditions, key=document.claim.conditions.__contains__))


def computed_beliefs(workspace: Workspace) -> Computed[BeliefInputs, BeliefPicture]:
    """The picture, kept in step with the document while the switch is on."""

    def inputs() -> BeliefInputs | None:
        document = workspace.document
        return BeliefInputs(document.model, _as_learnt(document)) if document.model.variables else None

    def subject(inputs: BeliefInputs) -> object:
        return type(inputs.model), inputs.model.graph, inputs.model.levels

    return Computed(
        workspace, lambda: Showing.of(workspace.document).beliefs, inputs, belief_picture, subject
    )


def computed_evidence(workspace: Workspace) -> Callable[[], tuple[Condition, ...]]:
    """Gives the claim's conditions with their values. One without any joins once a typical one is found."""

    def inputs() -> BeliefInputs | None:
        document = workspace.document
        conditions = document.asked.conditions
        return None if all(map(_has_value, conditions)) else BeliefInputs(document.model, conditions)

    def compute(inputs: BeliefInputs, _: object) -> tuple[Condition, ...]:
        return evidence_of(inputs.model, Claim((), (), inputs.conditions)).conditions

    def subject(inputs: BeliefInputs) -> object:
        return inputs.model.levels, [each for each in inputs.conditions if not _has_value(each)]

    typical = Computed(workspace, lambda: True, inputs, compute, subject)

    def conditions() -> tuple[Condition, ...]:
        document, found = workspace.document, {each.name: each for each in typical.result or ()}
        filled = (each if _has_value(each) else found.get(each.name) for each in document.asked.conditions)
        return tuple(_named(each, document.model) for each in filled if each)

    return conditions


def _has_value(condition: Condition) -> bool:
    return condition.value is not None or condition.kind == "at_min"


def _named(condition: Condition, model: Model) -> Condition:
    try:
        return named_level(condition, model.levels)
    except QueryError:  # only a hand-written file has such a value, and the question box says so
        return condition


def with_values(marks: Marks, conditions: Sequence[Condition], *, on_cards: bool = False) -> Marks:
    """The marks with a note of each condition's value. A card shows a value itself, but not a bound."""
    noted = (
        each for each in conditions if each.name in marks.roles and (each.kind == "at_most" or not on_cards)
    )
    return replace(
        marks, notes={each.name: shortened(value_text(each)) for each in noted} | dict(marks.notes)
    )


def own_figure(document: Document, lit: Marks | None = None) -> MarkedDiagram:
    """The model's own picture for export, with the values of the evidence, or else what a tab has ``lit``."""
    diagram, marks = _lit_picture(document, lit)
    return MarkedDiagram(diagram, with_values(marks, evidence_of(document.model, document.claim).conditions))


def _lit_picture(document: Document, lit: Marks | None) -> MarkedDiagram:
    diagram, marks = own_picture(document)
    return MarkedDiagram(diagram, with_cut_edges(lit or marks, diagram, document.model.graph))


def own_svg(document: Document, legend: bool, lit: Marks | None = None) -> str:
    """The `own_figure` as SVG, with its beliefs if the switch is on."""
    if not (Showing.of(document).beliefs and document.model.variables):
        return to_svg(*own_figure(document, lit), legend)
    diagram, marks = _lit_picture(document, lit)
    conditions = evidence_of(document.model, Claim((), (), _as_learnt(document))).conditions
    faces = BeliefHistory(document.model).faces(conditions)
    return to_svg(
        Spread().drawn(diagram, document)[0], with_values(marks, conditions, on_cards=True), legend, faces
    )


class Spread:
    """Draws a document's variables as cards, and turns places in that drawing back into saved positions.

    While a few nodes are added or moved, each stays where it is put, and the others only make room.
    """

    def __init__(self) -> None:
        self._stretch: Point = (1.0, 1.0)
        self._shown: dict[Point, Point] = {}
        self._last: tuple[Diagram, Mapping[str, Card], Diagram] | None = None

    def reset(self) -> None:
        """Show the saved positions, and choose afresh for the next cards."""
        self._stretch, self._shown, self._last = (1.0, 1.0), {}, None

    def drawn(self, diagram: Diagram, document: Document) -> tuple[Diagram, Mapping[str, Card]]:
        """The document's own diagram with cards, and those."""
        cards = cards_of(diagram, document.model.levels)
        if not self._last or self._last[:2] != (diagram, cards):
            saved = [node.position for node in diagram.nodes]
            before = {node.position for node in self._last[0].nodes} if self._last else set()
            if not self._last or (len(saved) > 2 and before.isdisjoint(saved)):
                self._stretch, self._shown = best_stretch(diagram, cards), {}
            drawn = with_cards(diagram, cards, self._stretch, self._shown)
            # The first place of each is kept, so that Undo also takes back what a move has pushed aside.
            self._shown = dict(zip(saved, (node.position for node in drawn.nodes), strict=True)) | self._shown
            self._last = diagram, cards, drawn
        return self._last[2], cards

    def saved(self, at: list[float]) -> list[float]:
        """The position to save for a place on the canvas."""
        return [value / stretch for value, stretch in zip(at, self._stretch, strict=True)]
