"""The Orderings tab's settings, examples and edits."""

from dataclasses import replace
from functools import cache
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.formats.ranking.orders import parse_order
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.ranking import EXAMPLE_ORDER
from explorer.state.edits.carrying_over import with_graph
from explorer.state.edits.graph_edits import lay_out, with_drawing
from explorer.state.opening import blank
from explorer.state.settings import Settings, Showing

MAX_SCORE = 100
EXAMPLES = {
    "complete": ("A complete ordering (Figure 5.10)", EXAMPLE_ORDER),
    "partial": ("Two items in no order", "gold > silver, bronze > tin"),
    "winner": ("Only the winner is known", "ann > bo, cy, di"),
    "blank": ("Blank", ""),
}


class Orderings(Settings):
    """The model that is drawn, and the items' scores."""

    section: ClassVar[str] = "orderings"
    undoable: ClassVar[bool] = True
    model: Literal["bradley-terry", "plackett-luce", "all-pairs"] = "plackett-luce"
    score_variables: dict[str, Annotated[float, Field(ge=-MAX_SCORE, le=MAX_SCORE)]] = Field(
        default_factory=dict
    )


def scores_of(document: Document) -> dict[str, float]:
    """Every item's score; it is 0 until one is given."""
    given = Orderings.of(document).score_variables
    return {item: given.get(item, 0.0) for item in document.model.graph.nodes}


def with_score(document: Document, item: str, score: float) -> Document:
    """Give one item a score."""
    if abs(score) > MAX_SCORE:
        raise QueryError(f"A score must be between −{MAX_SCORE} and {MAX_SCORE}.")
    return Orderings.changed(document, score_variables={**scores_of(document), item: score})


def with_text(document: Document, text: str) -> Document:
    """The document on a typed ordering. Items keep their scores, and their places if only a name changed."""
    graph = parse_order(text).dag
    before = document.model.graph
    if (set(graph.nodes), set(graph.directed)) == (set(before.nodes), set(before.directed)):
        return document
    after = with_drawing(document, Drawing(graph))
    renamed = set(graph.nodes) != set(before.nodes) and _arrows(after) == _arrows(document)
    return after if renamed else lay_out(after)


def with_example(document: Document, key: str) -> Document:
    """One of the examples, with made-up scores that agree with it."""
    graph = parse_order(EXAMPLES[key][1]).dag
    scores = {item: (len(graph.nodes) - 1) / 2 - place for place, item in enumerate(graph.order)}
    return Orderings.changed(with_graph(replace(document, positions={}), graph), score_variables=scores)


@cache
def opening_document() -> Document:
    """What a new visitor sees."""
    return Showing.changed(with_example(blank("admg"), "complete"), tab="orderings")


def _arrows(document: Document) -> set[tuple[object, object]]:
    return {(document.positions[a], document.positions[b]) for a, b in document.model.graph.directed}
