"""Edits that replace the whole model: converting, marginalising, reversing arrows, and typing a graph.

Comparing two documents cannot tell what these do to the distribution, so each also says what it has lost.
"""

from collections.abc import Collection
from dataclasses import replace

from cdn_core.drawing.diagram import Point
from cdn_core.editing.kind_conversion import not_restored
from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.formats.document import Document, document_of
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.kinds import KindKey
from cdn_core.models.conversion import convert, marginalised
from explorer.state.edits.carrying_over import Outcome, following_renames, losses, with_graph, with_model
from explorer.state.edits.model_edits import mixed
from explorer.state.page_limits import (
    check_graph_fits,
    check_projection_fits,
    check_view_fits,
)


def as_kind(document: Document, kind: KindKey) -> Outcome:
    """The document as another kind of graph."""
    if kind != document.kind:
        check_view_fits(document.model.graph, "bidirected")
    conversion = convert(document.model, kind)
    lost = (*conversion.losses, *not_restored(document.model, conversion.model))
    return replace(with_model(document, conversion.model), kind=kind), lost


def without_latents(document: Document) -> Outcome:
    """The document with its latent variables marginalised out. A claim that mentions one goes."""
    graph = document.model.graph
    if not document.graph_kind.has_factors:
        check_projection_fits(graph)
    conversion = marginalised(document.model)
    claim = document.claim if graph.latent.isdisjoint(document.claim.names) else Claim()
    return with_model(replace(document, claim=claim), conversion.model), conversion.losses


def reverse(document: Document, arrows: Collection[tuple[str, str]]) -> Outcome:
    """The document with these arrows turned round."""
    conversion = MixedEditor(mixed(document)).with_arrows_reversed(arrows)
    return with_model(document, conversion.model), conversion.losses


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
    change = f"The model changes kind, from {before.graph_kind.noun} to {after.graph_kind.noun}"
    exact = type(before.model) is type(after.model)
    return (change + ("." if exact else ", and keeps its parameters only as far as that kind can."), *lost)


def _converted(document: Document, graph: Graph, places: dict[str, Point]) -> Document:
    """The variables that ``graph`` shares with the document, as a model of its class."""
    own = document.model.graph
    shared = [name for name in own.nodes if name in graph.index]
    if not shared:
        return with_model(document, document_of(graph).model, places)
    kind: KindKey = "cdn" if graph.kind.has_factors else "bidirected"
    return as_kind(with_graph(document, own.subgraph(shared)), kind)[0]


def _marks_roles(drawing: Drawing) -> bool:
    return bool(drawing.exposure or drawing.outcome or drawing.conditioned)


def _typed_claim(claim: Claim, drawing: Drawing) -> Claim:
    """Roles that the text marks replace the claim; a text without any leaves it alone."""
    if not _marks_roles(drawing):
        return claim
    return Claim(drawing.exposure, drawing.outcome, [Condition(name) for name in drawing.conditioned])
