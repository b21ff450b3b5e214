"""Putting a document on another graph while keeping everything that still applies.

Every change of structure comes through here, whether it was drawn or typed.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from cdn_core.errors import QueryError
from cdn_core.factors.catalogue import default_factor
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.table import Table
from cdn_core.formats.document import Document, Kind
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.bipartite import Bipartite
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Point
from cdn_core.graphs.pictures.layout import place
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import on_graph
from cdn_core.models.mixed.model import MixedCDN
from explorer.edits.parts import factors_of
from explorer.state.limits import check_graph_fits
from explorer.state.settings import moved_view


def with_graph(document: Document, graph: Graph, placed: Mapping[str, Point] | None = None) -> Document:
    """The document on ``graph``, which is of the same class as its own. ``placed`` positions new nodes."""
    check_graph_fits(graph)
    model = document.model
    if isinstance(model, CDN):
        assert isinstance(graph, Bipartite)
        return with_model(document, _cdn_on_graph(model, graph), placed)
    assert isinstance(graph, ADMG)
    return with_model(document, on_graph(model, graph), placed)


def with_model(
    document: Document, model: CDN | MixedCDN, placed: Mapping[str, Point] | None = None
) -> Document:
    """The document around ``model``: every node has a position, and the claims mention only what is there."""
    graph = model.graph
    known = {**document.positions, **(placed or {})}
    nodes = (*graph.nodes, *factors_of(graph))
    positions = {name: known[name] for name in nodes if name in known}
    pinned = (_fitted(claim, model) for claim in document.pinned if set(claim.names) <= set(graph.nodes))
    kind: Kind = "admg" if graph.directed or document.kind == "admg" else "bidirected"
    return replace(
        document,
        kind="cdn" if isinstance(model, CDN) else kind,
        model=model,
        positions=positions if len(positions) == len(nodes) else place(graph, positions),
        claim=_fitted(document.claim, model),
        pinned=tuple(dict.fromkeys(pinned)),
        view=moved_view(document.view, partial(_followed, document.model, model)),
    )


def _followed(before: CDN | MixedCDN, after: CDN | MixedCDN, name: str, value: float) -> float | None:
    """A tab's coordinate after an edit: on the same level, or None if it has lost its meaning."""
    old, new = before.levels.get(name, ()), after.levels.get(name, ())
    if name not in after.graph.index:
        return None
    if old == new:
        return value
    if value not in range(len(old)):
        return None
    if (level := old[int(value)]) in new:
        return float(new.index(level))
    renamed = len(old) == len(new) and new[int(value)] not in old
    return value if renamed else None


def _fitted(claim: Claim, model: CDN | MixedCDN) -> Claim:
    known = model.graph.index

    def fit(condition: Condition) -> Condition:
        if condition.name not in model.levels and condition.kind == "at_min":
            return Condition(condition.name, "at_most")  # the nearest thing that a continuous variable has
        try:
            return named_level(condition, model.levels)
        except QueryError:
            return replace(condition, value=None)

    return Claim(
        [name for name in claim.a if name in known],
        [name for name in claim.b if name in known],
        [fit(condition) for condition in claim.conditions if condition.name in known],
    )


def _cdn_on_graph(model: CDN, graph: Bipartite) -> CDN:
    counts = {name: len(levels) for name, levels in model.levels.items()}

    def factor_on(name: str, scope: tuple[str, ...]) -> Factor:
        old = model.factors.get(name)
        if old is not None and old.variables == scope:
            return old
        if isinstance(old, Table):
            return old.with_variables(scope, counts)
        if isinstance(old, Family):
            return old.with_variables(scope)
        return default_factor("table" if counts.keys() >= set(scope) else "gaussian", scope, counts)

    return CDN(
        {name: factor_on(name, scope) for name, scope in graph.factors.items()},
        variables=graph.nodes,
        ordinal={name: ordinal for name, ordinal in model.ordinal.items() if name in graph.index},
        latent=graph.latent,
    )
