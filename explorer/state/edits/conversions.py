"""Edits that should keep the distribution. Each also says what it could not keep.

Replacing the graph by one that was typed.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from cdn_core.drawing.diagram import Point
from cdn_core.editing.kind_conversion import to_cdn
from cdn_core.editing.restructuring import with_arrows_reversed
from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.formats.document import Document, Kind, document_of
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.graphs.names import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.conversion import convert, marginalised
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from explorer.state.edits.carrying_over import Outcome, following_renames, losses, with_graph, with_model
from explorer.state.edits.model_edits import mixed
from explorer.state.page_limits import check_arcs_fit, check_graph_fits, check_projection_fits

KINDS_IN_WORDS = {"cdn": "a CDN", "bidirected": "a bidirected graph", "admg": "an ADMG"}


def as_kind(document: Document, kind: Kind) -> Outcome:
    """The document as another kind of graph."""
    model = document.model
    if isinstance(model, CDN) and kind != "cdn":
        check_arcs_fit(model.graph)
    conversion = convert(model, kind)
    losses = conversion.losses
    if isinstance(model, CDN) and isinstance(conversion.model, MixedCDN):
        losses += tuple(_not_restored(model, to_cdn(conversion.model)[0]))
    return replace(with_model(document, conversion.model), kind=kind), losses


def _not_restored(model: CDN, back: CDN) -> Iterator[str]:
    """What converting back would not restore of the factors."""
    joining = [name for name, factor in model.factors.items() if len(factor.variables) > 1]
    heirs = dict(zip(joining, back.factors, strict=False))
    if names := [name for name, heir in heirs.items() if name != heir]:
        yield f"Edges have no names, so converting back will not restore the names of {in_words(names)}."
    if alone := [f for f in model.factors if f not in heirs and back.factors.get(f) != model.factors[f]]:
        yield f"A factor on one variable ({in_words(alone)}) is merged into that variable's marginal."
    families = {name: family_of(back.factors[heir]) for name, heir in heirs.items()}
    if others := [name for name, family in families.items() if family != family_of(model.factors[name])]:
        changes = in_words([f"{name} ({FAMILIES[families[name]]})" for name in others])
        yield f"Converting back will give another family to {changes}."


def without_latents(document: Document) -> Outcome:
    """The document with its latent variables marginalised out. A claim that mentions one goes."""
    graph = document.model.graph
    if not isinstance(document.model, CDN):
        check_projection_fits(graph)
    conversion = marginalised(document.model)
    claim = document.claim if graph.latent.isdisjoint(document.claim.names) else Claim()
    return with_model(replace(document, claim=claim), conversion.model), conversion.losses


def reverse(document: Document, arrows: Collection[tuple[str, str]]) -> Outcome:
    """The document with these arrows turned round."""
    model, losses = with_arrows_reversed(mixed(document), arrows)
    return with_model(document, model), tuple(losses)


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
