"""Replacing the graph by one that was typed."""

from dataclasses import replace

from cdn_core.formats.document import Document, Kind, document_of
from cdn_core.formats.drawing import Drawing
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Point
from explorer.edits.converting import KINDS_IN_WORDS, as_kind
from explorer.edits.losses import losses
from explorer.edits.regraph import with_graph, with_model
from explorer.edits.renaming import following_renames
from explorer.state.limits import check_graph_fits


def with_drawing(document: Document, drawing: Drawing) -> Document:
    """The document on the typed graph, keeping what still applies."""
    graph = drawing.graph
    check_graph_fits(graph)
    # Positions in the text are in its author's units, so they count only if it gives any.
    places = dict(document_of(drawing).positions) if drawing.positions else {}
    if type(graph) is not type(document.model.graph):
        document = _converted(document, graph, places)
    document = with_graph(following_renames(document, graph), graph, places)
    return replace(document, claim=_typed_claim(document.claim, drawing))


def typing_losses(before: Document, after: Document, drawing: Drawing) -> tuple[str, ...]:
    """What `with_drawing` has lost. A text names its graph and any roles that it marks, but not a kind."""
    if _marks_roles(drawing):
        before, after = replace(before, claim=Claim()), replace(after, claim=Claim())
    lost = losses(before, after)
    if before.kind == after.kind or not before.model.variables:
        return lost
    change = f"The model changes kind, from {KINDS_IN_WORDS[before.kind]} to {KINDS_IN_WORDS[after.kind]}"
    exact = type(before.model) is type(after.model)
    return (change + ("." if exact else ", and keeps its parameters only as far as that kind can."), *lost)


def _converted(document: Document, graph: Graph, places: dict[str, Point]) -> Document:
    """The variables that ``graph`` shares with the document, as a model of its class."""
    own = document.model.graph
    shared = [name for name in own.nodes if name in graph.index]
    if not shared:
        return with_model(document, document_of(graph).model, places)
    kind: Kind = "bidirected" if isinstance(graph, ADMG) else "cdn"
    return as_kind(with_graph(document, own.subgraph(shared)), kind)[0]


def _marks_roles(drawing: Drawing) -> bool:
    return bool(drawing.exposure or drawing.outcome or drawing.conditioned)


def _typed_claim(claim: Claim, drawing: Drawing) -> Claim:
    """Roles that the text marks replace the claim; a text without any leaves it alone."""
    if not _marks_roles(drawing):
        return claim
    return Claim(drawing.exposure, drawing.outcome, [Condition(name) for name in drawing.conditioned])
