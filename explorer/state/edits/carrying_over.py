"""Putting a document on another graph while keeping everything that still applies.

Every change of structure comes through here, whether it was drawn or typed.

Telling renamed nodes from new ones, by comparing two graphs.

What an edit loses beyond what it names, worked out by comparing the document before and after it.

An edit that leaves the graph and the levels alone sets parameters, families or claims, and so names all that
it changes. Any other should keep the claim, the pins, and the kind of each variable, factor and marginal.
What a conversion does to the distribution, only the conversion can say.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from cdn_core.drawing.diagram import Point
from cdn_core.drawing.layout import place
from cdn_core.editing.family_switching import with_scope
from cdn_core.errors import QueryError
from cdn_core.factors.catalogue import FAMILIES, default_factor, default_family, family_of
from cdn_core.factors.factor import Factor, Family
from cdn_core.formats.document import Document, Kind
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.graph import ADMG, Bipartite, Graph
from cdn_core.graphs.names import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.conversion import cutpoints
from cdn_core.models.mixed.editing import MARGINALS, kind_of, on_graph
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.ordinal import level_indices
from explorer.state.page_limits import check_graph_fits
from explorer.state.parts import factors_of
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


Neighbours = dict[str, list[tuple[str, str]]]
"""For each node, its neighbours in order, each with how it is joined."""


def following_renames(document: Document, graph: Graph) -> Document:
    """The document with the names that its nodes have in ``graph``."""
    mapping = _renames(document.model.graph, graph)
    return with_names(document, mapping) if mapping else document


def _renames(before: Graph, after: Graph) -> dict[str, str]:
    """A node that goes is renamed if a new one has its edges to the nodes that are known.

    Those that nothing known is joined to are paired in order, if there is one pair or all their edges stay.
    """
    old, new = _neighbours(before), _neighbours(after)
    found = {name: name for name in old if name in new}
    come, waiting = new.keys() - old.keys(), deque(found)

    def fits(name: str, heir: str, known: dict[str, str]) -> bool:
        return {(how, known[other]) for how, other in old[name] if other in known} <= set(new[heir])

    while waiting:
        anchor = waiting.popleft()
        for how, name in (each for each in old[anchor] if each[1] not in found):
            heirs = [v for way, v in new[found[anchor]] if way == how and v in come and fits(name, v, found)]
            if heirs:
                found[name] = max(heirs, key=lambda heir: len(new[heir]) == len(old[name]))
                come.remove(found[name])
                waiting.append(name)
    rest: dict[str, str] = {}
    for olds, news in ((before.nodes, after.nodes), (factors_of(before), factors_of(after))):
        rest |= zip([v for v in olds if v not in found], [v for v in news if v in come], strict=False)
    whole = found | rest
    lone = len(rest) == len(come) == len(old) - len(found) == 1
    if lone or (len(whole) == len(old) and all(fits(name, heir, whole) for name, heir in rest.items())):
        found = whole
    return {name: heir for name, heir in found.items() if name != heir}


def _neighbours(graph: Graph) -> Neighbours:
    factors = factors_of(graph)
    found: Neighbours = {name: [] for name in (*graph.nodes, *factors)}
    edges = [("child", "parent", *arrow) for arrow in graph.directed]
    edges += [("argument", "factor", factor, name) for factor, scope in factors.items() for name in scope]
    edges += [] if factors else [("spouse", "spouse", *arc) for arc in graph.bidirected]
    for there, back, one, other in edges:
        found[one].append((there, other))
        found[other].append((back, one))
    return found


Outcome = tuple[Document, tuple[str, ...]]
"""An edited document, and what the edit itself knows that it has lost."""


def losses(before: Document, after: Document) -> tuple[str, ...]:
    """One sentence for each loss."""
    old, new = before.model, after.model
    if old.graph == new.graph and old.levels == new.levels:
        return ()
    before = following_renames(before, new.graph)
    return (*_families(before.model, new), *_claims(before, after))


def _families(old: CDN | MixedCDN, new: CDN | MixedCDN) -> Iterator[str]:
    same_graph = old.graph == new.graph
    if not same_graph and (cut := [v for v in new.levels if v in old.graph.index and v not in old.levels]):
        yield f"A table needs levels, so they are given to {in_words(cut)}."
    if isinstance(old, CDN) and isinstance(new, CDN):
        for name in filter(new.factors.__contains__, old.factors):
            was, now = family_of(old.factors[name]), family_of(new.factors[name])
            if was != now and now != "table":  # a table comes only by choice
                yield f"{name} cannot keep its family: {FAMILIES[was]} becomes {FAMILIES[now]}."
    elif isinstance(old, MixedCDN) and isinstance(new, MixedCDN):
        for name in filter(new.graph.index.__contains__, old.variables):
            was, now = kind_of(old.marginals[name]), kind_of(new.marginals[name])
            if was != now and (name in old.levels) == (name in new.levels):
                yield f"{name} cannot keep its family: {MARGINALS[was]} becomes {MARGINALS[now]}."


def _claims(before: Document, after: Document) -> Iterator[str]:
    old, new = before.model, after.model

    def followed(condition: Condition) -> Condition:
        """The same condition, on its level's new name."""
        name, levels = condition.name, old.levels.get(condition.name)
        if levels is None or condition.value is None:
            return condition
        index = followed_level(old, new, name, levels.index(str(named_level(condition, old.levels).value)))
        return condition if index is None else replace(condition, value=new.levels[name][int(index)])

    def same(claim: Claim) -> Claim:
        return Claim(claim.a, claim.b, map(followed, claim.conditions))

    def fate(heir: Claim) -> str:
        return f"becomes {heir}" if heir.names else "goes"

    # A deleted variable takes along the mark on its node. That is said if another whole claim is left.
    claim = same(before.claim)
    left = restricted(claim, new.graph)
    if after.claim != (claim if left.a and left.b else left):
        yield f"The claim {before.claim} {fate(after.claim)}."
    for pin in (pin for pin in map(same, before.pinned) if pin not in after.pinned):
        heir = fitted_claim(pin, old, new) if set(pin.names) <= set(new.variables) else Claim()
        yield f"The pinned claim {pin} {fate(heir)}."
