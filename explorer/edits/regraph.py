"""Putting a document on another graph while keeping everything that still applies.

Every change of structure comes through here, whether it was drawn or typed.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from cdn_core.errors import QueryError
from cdn_core.factors.catalogue import default_factor, default_family
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.switching import with_scope
from cdn_core.formats.document import Document, Kind
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.bipartite import Bipartite
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Point
from cdn_core.graphs.pictures.layout import place
from cdn_core.models.cdn import CDN
from cdn_core.models.conversion import cutpoints
from cdn_core.models.mixed.editing import on_graph
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.ordinal import level_indices
from explorer.edits.parts import factors_of
from explorer.state.limits import check_graph_fits
from explorer.state.settings import moved_view, renamed_view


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
    fit = partial(fitted_claim, before=document.model, after=model)
    pinned = (fit(claim) for claim in document.pinned if set(claim.names) <= set(graph.nodes))
    kind: Kind = "admg" if graph.directed or document.kind == "admg" else "bidirected"
    return replace(
        document,
        kind="cdn" if isinstance(model, CDN) else kind,
        model=model,
        positions=positions if len(positions) == len(nodes) else place(graph, positions),
        claim=fit(document.claim),
        pinned=tuple(dict.fromkeys(pinned)),
        view=moved_view(document.view, partial(followed_level, document.model, model)),
    )


def with_names(document: Document, mapping: Mapping[str, str]) -> Document:
    """The document with nodes renamed wherever they are mentioned. The new names must be free."""
    view = document.view
    for old, new in mapping.items():
        view = renamed_view(view, old, new)
    return replace(
        document,
        model=document.model.renamed(mapping),
        positions={mapping.get(name, name): at for name, at in document.positions.items()},
        claim=document.claim.renamed(mapping),
        pinned=tuple(claim.renamed(mapping) for claim in document.pinned),
        view=view,
    )


def followed_level(before: CDN | MixedCDN, after: CDN | MixedCDN, name: str, value: float) -> float | None:
    """A coordinate after an edit: on the same level, or None if it has lost its meaning."""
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


def restricted(claim: Claim, graph: Graph) -> Claim:
    """The claim without the variables that the graph lacks."""
    a, b = ([name for name in side if name in graph.index] for side in (claim.a, claim.b))
    return Claim(a, b, [condition for condition in claim.conditions if condition.name in graph.index])


def fitted_claim(claim: Claim, before: CDN | MixedCDN, after: CDN | MixedCDN) -> Claim:
    """The nearest claim about ``after``. A condition follows its variable to levels, or from them."""

    def fit(condition: Condition) -> Iterator[Condition]:
        name, value = condition.name, condition.value
        old, new = before.levels.get(name), after.levels.get(name)
        if new and not old and isinstance(value, float):
            yield replace(condition, value=new[bisect_left(cutpoints(after, before, name), value)])
        elif old and not new and (value is not None or condition.kind == "at_min"):
            level = 0 if value is None else int(level_indices(name, old, value))
            yield from _uncut(condition, level, cutpoints(before, after, name))
        else:
            try:
                yield named_level(condition, after.levels)
            except QueryError:
                yield replace(condition, value=None)

    claim = restricted(claim, after.graph)
    return Claim(claim.a, claim.b, [fitted for each in claim.conditions for fitted in fit(each)])


def _uncut(condition: Condition, level: int, cuts: Sequence[float]) -> Iterator[Condition]:
    """The same event as a bound, if it is one; else a value in the middle of the level."""
    width = (cuts[-1] - cuts[0]) / max(len(cuts) - 1, 1) or 1.0
    ends, digits = [*cuts, cuts[-1] + width], 2 - math.floor(math.log10(width))
    if condition.kind == "value" and level:
        yield replace(condition, value=round((ends[level - 1] + ends[level]) / 2, digits) + 0.0)
    elif level < len(cuts):  # to be at most the top level says nothing
        yield Condition(condition.name, "at_most", round(cuts[level], digits + 1) + 0.0)


def _cdn_on_graph(model: CDN, graph: Bipartite) -> CDN:
    counts = {name: len(levels) for name, levels in model.levels.items()}

    def factor_on(name: str, scope: tuple[str, ...]) -> Factor:
        old = model.factors.get(name)
        if old is not None and old.variables == scope:
            return old
        if isinstance(old, Family):
            return with_scope(old, scope, counts)
        return default_factor(default_family(scope, counts), scope, counts)

    return CDN(
        {name: factor_on(name, scope) for name, scope in graph.factors.items()},
        variables=graph.nodes,
        ordinal={name: ordinal for name, ordinal in model.ordinal.items() if name in graph.index},
        latent=graph.latent,
    )
