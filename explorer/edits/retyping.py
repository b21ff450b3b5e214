"""Replacing the graph by one that was typed."""

from dataclasses import replace

from cdn_core.formats.document import Document, document_of
from cdn_core.formats.drawing import Drawing
from cdn_core.graphs.claims import Claim, Condition
from explorer.edits.drawing import rename
from explorer.edits.parts import factors_of
from explorer.edits.regraph import with_graph, with_model
from explorer.state.limits import check_graph_fits


def with_drawing(document: Document, drawing: Drawing) -> Document:
    """The document on the typed graph, keeping what still applies."""
    check_graph_fits(drawing.graph)
    if type(drawing.graph) is type(document.model.graph):
        document = _following_rename(document, drawing)
        document = with_graph(document, drawing.graph, _typed_places(drawing))
    else:
        document = with_model(document, document_of(drawing.graph).model, _typed_places(drawing))
    return replace(document, claim=_typed_claim(document.claim, drawing))


def _typed_places(drawing: Drawing) -> dict[str, tuple[float, float]]:
    """Positions in the text are in its author's units, so they count only if it gives any."""
    return dict(document_of(drawing).positions) if drawing.positions else {}


def _following_rename(document: Document, drawing: Drawing) -> Document:
    """If the text differs by one name alone, rename that node, so that it keeps its place and parameters."""
    old, new = ({*graph.nodes, *factors_of(graph)} for graph in (document.model.graph, drawing.graph))
    if len(old - new) == len(new - old) == 1:
        (gone,), (come,) = old - new, new - old
        if (gone in document.model.graph.index) == (come in drawing.graph.index):
            return rename(document, gone, come)
    return document


def _typed_claim(claim: Claim, drawing: Drawing) -> Claim:
    """Roles that the text marks replace the claim; a text without any leaves it alone."""
    if not (drawing.exposure or drawing.outcome or drawing.conditioned):
        return claim
    return Claim(drawing.exposure, drawing.outcome, [Condition(name) for name in drawing.conditioned])
