"""A graph as it is drawn, and each of its equivalent views, as a `Diagram`.

Three views draw the latent causes. Every CDN is a maximum of independent latent vectors, X_v = max over s of
Y_sv; in a mixed CDN the maximum is the rank of X_v given its parents. The latent DAG draws this as it is; the
factor graph (thesis, Theorem 3.4.1) gives each variable one factor, P(x_v | its latents and parents), and
leaves the latents' priors undrawn; the CDN view draws the copulas themselves. A DAG has no latent cause, so
its factor graph is the ordinary one. The other views add no hidden variable. `cdn_core.graphs.views` says
which apply to a graph.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, count
from typing import TypeAlias

import numpy as np

from cdn_core.drawing.added_nodes import place_added_nodes
from cdn_core.drawing.diagram import Diagram, Edge, Node, Point, Region, edge_id
from cdn_core.errors import GraphError
from cdn_core.graphs.districts import factorisation, starred
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.kinds import EdgeKind
from cdn_core.graphs.moral import moral_scopes
from cdn_core.graphs.names import fresh_name, require_known
from cdn_core.graphs.projection import latent_projection, merged_factors
from cdn_core.graphs.structure import reachable

Positions: TypeAlias = Mapping[str, Point]
Scopes: TypeAlias = Mapping[str, Sequence[str]] | None

MAX_TRACED = 200_000
"""Past this product of projected edges and edges at latent variables, an edge does not list its paths."""

_TO_FACTOR = 64  # from a variable to its factor

# An edit leaves most parts as they were. The same objects are cheaper to make again, and to compare.
_node = lru_cache(maxsize=8192)(Node)
_edge = lru_cache(maxsize=16_384)(Edge)


@dataclass(frozen=True)
class Cause:
    """The latent vector ``name`` that is drawn from the function or copula ``factor`` on ``scope``."""

    name: str
    factor: str
    scope: tuple[str, ...]


def _variable_nodes(graph: Graph, positions: Positions) -> list[Node]:
    """The variables, which stand for themselves in every view."""
    return [
        _node(name, name, "variable", positions[name], name in graph.latent, (name,), _title(graph, name))
        for name in graph.nodes
    ]


def _own_edges(kind: EdgeKind, pairs: Iterable[tuple[str, str]]) -> list[Edge]:
    """Edges of the drawing, which stand for themselves."""
    return [_edge(source, target, kind, (edge_id(kind, source, target),)) for source, target in pairs]


def as_drawn(graph: Graph, positions: Positions) -> Diagram:
    """The graph itself."""
    nodes = _variable_nodes(graph, positions)
    make = _factor if graph.undirected else _function
    nodes += [make(name, scope, positions[name], (name,)) for name, scope in graph.factors.items()]
    edges = [edge for kind, pairs in graph.edges.items() for edge in _own_edges(kind, pairs)]
    return Diagram(tuple(nodes), tuple(edges))


def _function(name: str, scope: tuple[str, ...], position: Point, refs: tuple[str, ...]) -> Node:
    return _node(name, name, "function", position, False, refs, f"Function {name} of {', '.join(scope)}")


def _factor(name: str, scope: tuple[str, ...], position: Point, refs: tuple[str, ...]) -> Node:
    return _node(name, name, "factor", position, False, refs, f"Factor {name} of {', '.join(scope)}")


def pairwise_view(graph: Graph, positions: Positions) -> Diagram:
    """The variables, joined if they share a factor.

    For a CDN this is its bidirected graph (thesis, section 3.3), and for a factor graph its Markov network.
    """
    spelt: dict[frozenset[str], tuple[str, str]] = {}
    refs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for factor, scope in graph.factors.items():
        for pair in combinations(scope, 2):
            first = spelt.setdefault(frozenset(pair), pair)
            refs[first] += [factor, *(edge_id("plain", factor, name) for name in pair)]
    kind: EdgeKind = "plain" if graph.undirected else "bidirected"
    edges = [Edge(*pair, kind, tuple(parts)) for pair, parts in refs.items()]
    return Diagram(tuple(_variable_nodes(graph, positions)), tuple(edges))


def moral_view(graph: Graph, positions: Positions) -> Diagram:
    """The edges without their heads, and a married one for each other pair that `moral_scopes` joins.

    A married edge stands for the arrows from its ends to their common children, or else for its ends.
    """
    own: dict[frozenset[str], Edge] = {}
    for edge in as_drawn(graph, positions).edges:
        pair = frozenset((edge.source, edge.target))
        own[pair] = replace(edge, kind="plain", refs=edge.refs + (own[pair].refs if pair in own else ()))
    for scope in moral_scopes(graph):
        for one, other in combinations(scope, 2):
            if (pair := frozenset((one, other))) not in own:
                children = sorted(set(graph.children(one)).intersection(graph.children(other)))
                refs = tuple(edge_id("directed", end, child) for child in children for end in (one, other))
                own[pair] = Edge(one, other, "married", refs or (one, other))
    return Diagram(tuple(_variable_nodes(graph, positions)), tuple(own.values()))


def district_view(graph: Graph, positions: Positions) -> Diagram:
    """The drawing with a region around each district, numbered as the terms of `factorisation` are."""
    drawing = (pairwise_view if graph.factors else as_drawn)(graph, positions)
    regions = [
        Region(f"D{number}" if district.barren else f"D{number}, not barren", district.members)
        for number, district in enumerate(factorisation(graph), 1)
    ]
    return replace(drawing, regions=tuple(regions))


def starred_view(graph: Graph, positions: Positions) -> Diagram:
    """The graph whose districts are made barren by exact copies of some variables (slides, step 3)."""
    barren, copies = starred(graph)
    original = {copy: name for name, copy in copies.items()}
    nodes = _variable_nodes(graph, positions)
    for name, copy in copies.items():
        anchor = centre(positions[end] for child in barren.children(copy) for end in (name, name, child))
        nodes.append(
            Node(copy, copy, "variable", anchor, name in graph.latent, (name,), f"Exact copy of {name}")
        )
    edges = _own_edges("bidirected", graph.bidirected)
    for tail, head in barren.directed:
        ref = tail if head in original else edge_id("directed", original.get(tail, tail), head)
        edges.append(Edge(tail, head, "directed", (ref,)))
    shared = [(number, members) for number, members in enumerate(graph.districts, 1) if len(members) > 1]
    return place_added_nodes(
        nodes, edges, original, [Region(f"D{number}", members) for number, members in shared]
    )


def centre(points: Iterable[Point]) -> Point:
    """The mean of some points."""
    xs, ys = zip(*points, strict=True)
    return sum(xs) / len(xs), sum(ys) / len(ys)


def _title(graph: Graph, name: str) -> str:
    return f"{'Latent variable' if name in graph.latent else 'Variable'} {name}"


def hidden_causes(graph: Graph, scopes: Scopes = None) -> tuple[Cause, ...]:
    """Name one latent for each of a CDN's functions or, in an ADMG, each of ``scopes`` (default: its arcs).

    Examples
    --------
    >>> import cdn_core as cdn
    >>> hidden_causes(cdn.Bipartite(factors={"φ1": ["A", "B"]}))
    (Cause(name='Y1', factor='φ1', scope=('A', 'B')),)
    """
    if graph.kind.has_factors:
        return _causes(graph.nodes, tuple(graph.factors.items()))
    if scopes is None:
        scopes = {f"φ{number}": pair for number, pair in enumerate(graph.bidirected, 1)}
    require_known((name for scope in scopes.values() for name in scope), graph.index, GraphError)
    taken = set(graph.nodes)
    return _causes(graph.nodes, tuple((fresh_name(name, taken), tuple(on)) for name, on in scopes.items()))


@lru_cache(maxsize=8)  # the twin, the formula and the story all ask
def _causes(nodes: tuple[str, ...], factors: tuple[tuple[str, tuple[str, ...]], ...]) -> tuple[Cause, ...]:
    owners = [factor for factor, _ in factors]
    names = _numbered("YUHL", owners, {*nodes, *owners})
    return tuple(Cause(names[factor], factor, scope) for factor, scope in factors)


def conditional_factors(graph: Graph, causes: Sequence[Cause]) -> dict[str, str]:
    """The name of each variable's factor in the latent factor graph."""
    taken = {*graph.nodes, *(name for cause in causes for name in (cause.name, cause.factor))}
    return _numbered("fgh", graph.nodes, taken)


def latent_dag_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """The arrows, and one more from each latent to each variable of its scope."""
    nodes = _variable_nodes(graph, positions) + [_latent(graph, positions, cause) for cause in causes]
    edges = _own_edges("directed", graph.directed)
    edges += [
        _edge(cause.name, name, "directed", _refs(graph, cause, name))
        for cause in causes
        for name in cause.scope
    ]
    return place_added_nodes(nodes, edges, [cause.name for cause in causes])


def factor_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """The latent factor graph."""
    factors = conditional_factors(graph, causes)
    inputs: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for parent, name in graph.directed:
        inputs[name][parent] = (edge_id("directed", parent, name),)
    for cause in causes:
        for name in cause.scope:
            inputs[name][cause.name] = _refs(graph, cause, name)
    nodes = _variable_nodes(graph, positions) + [_latent(graph, positions, cause) for cause in causes]
    edges = []
    for name, factor in factors.items():
        given = f" | {', '.join(inputs[name])}" if inputs[name] else ""
        nodes.append(
            _node(factor, factor, "factor", positions[name], False, (name,), f"Factor p({name}{given})")
        )
        edges.append(_edge(factor, name, "plain", (name,)))
        edges += [_edge(source, factor, "plain", refs) for source, refs in inputs[name].items()]
    added = [*(cause.name for cause in causes), *factors.values()]
    return place_added_nodes(nodes, edges, added, plans=_symmetric_shifts(positions, causes, factors))


def cdn_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """An ADMG with its arcs drawn as the CDN of its copulas."""
    nodes, edges = _variable_nodes(graph, positions), _own_edges("directed", graph.directed)
    for cause in causes:
        nodes.append(
            _function(cause.factor, cause.scope, _anchor(graph, positions, cause), _refs(graph, cause))
        )
        edges += [_edge(cause.factor, name, "plain", _refs(graph, cause, name)) for name in cause.scope]
    return place_added_nodes(nodes, edges, [cause.factor for cause in causes])


def _symmetric_shifts(
    positions: Positions, causes: Sequence[Cause], factors: Mapping[str, str]
) -> Iterator[dict[str, Point]]:
    """Factors and latents as a copy of the drawing: above it, within it, beside it, below it or around it."""
    if not causes:  # then a factor reads best on the way from its parents
        return
    outwards = np.array([positions[name] for name in factors]) - centre(positions[name] for name in factors)
    outwards /= np.maximum(np.hypot(*outwards.T), 1)[:, None]
    for directions in ((0, -1), -outwards, (-1, 0), (1, 0), (0, 1), outwards):
        steps = np.broadcast_to(directions, outwards.shape) * _TO_FACTOR
        shifts = {name: (x, y) for name, (x, y) in zip(factors, steps.tolist(), strict=True)}
        plan = {cause.name: centre(shifts[name] for name in cause.scope) for cause in causes}
        yield plan | {factors[name]: shift for name, shift in shifts.items()}


def _latent(graph: Graph, positions: Positions, cause: Cause) -> Node:
    title = f"Latent {cause.name}, the latent cause of {', '.join(cause.scope)}"
    return _node(
        cause.name, cause.name, "variable", _anchor(graph, positions, cause), True, _refs(graph, cause), title
    )


def _anchor(graph: Graph, positions: Positions, cause: Cause) -> Point:
    if graph.factors:
        return positions[cause.factor]
    return centre(positions[name] for name in cause.scope)


def _refs(graph: Graph, cause: Cause, name: str | None = None) -> tuple[str, ...]:
    """What a cause, or its edge to the variable ``name``, stands for in the drawing."""
    if graph.factors:
        return (cause.factor if name is None else edge_id("plain", cause.factor, name),)
    pairs = combinations(cause.scope, 2)
    return tuple(edge_id("bidirected", *pair) for pair in pairs if name is None or name in pair)


def _numbered(letters: str, owners: Sequence[str], taken: set[str]) -> dict[str, str]:
    """Name a new node for each owner, by a letter that the user has not used and the owner's number."""
    used = {name.rstrip("0123456789") for name in taken}
    letter = next((letter for letter in letters if letter not in used), letters[0])
    first_with: dict[int, str] = {}
    for owner in owners:
        if own := re.fullmatch(r"\D*([0-9]{1,3})", owner):
            first_with.setdefault(int(own[1]), owner)
    numbers = {owner: number for number, owner in first_with.items()}
    spare = (number for number in count(1) if number not in first_with)
    return {
        owner: fresh_name(f"{letter}{numbers[owner] if owner in numbers else next(spare)}", taken)
        for owner in owners
    }


def projection_view(graph: Graph, positions: Positions) -> Diagram:
    """The observed variables, and the edges that they keep when the latent ones are marginalised."""
    if graph.undirected:
        return _merged_view(graph, positions)
    if graph.factors:
        return pairwise_view(graph.subgraph(graph.observed), positions)
    projection = latent_projection(graph)
    hidden = sum(len(graph.children(name)) + len(graph.spouses(name)) for name in graph.latent)
    if hidden * (len(projection.directed) + len(projection.bidirected)) > MAX_TRACED:
        drawing = as_drawn(projection, positions)
        return replace(drawing, edges=tuple(replace(edge, refs=()) for edge in drawing.edges))
    above = {
        name: set(reachable([name], lambda child: graph.latent.intersection(graph.parents(child))))
        for name in graph.observed
    }
    edges = [
        Edge(tail, head, "directed", _descent(graph, [tail], above[head]))
        for tail, head in projection.directed
    ]
    for one, other in projection.bidirected:
        arcs = [
            (name, spouse) for name in above[one] for spouse in graph.spouses(name) if spouse in above[other]
        ]
        tops = [*above[one] & above[other], *(end for arc in arcs for end in arc if end in graph.latent)]
        refs = {
            *_descent(graph, tops, above[one] | above[other]),
            *(edge_id("bidirected", *arc) for arc in arcs),
        }
        edges.append(Edge(one, other, "bidirected", tuple(sorted(refs))))
    return Diagram(tuple(_variable_nodes(projection, positions)), tuple(edges))


def _merged_view(graph: Graph, positions: Positions) -> Diagram:
    """A factor graph's projection: a factor stands for those that it merges, and their latents."""
    projection, merged = latent_projection(graph), merged_factors(graph)
    nodes, edges, moved = _variable_nodes(projection, positions), [], []
    for factor, scope in projection.factors.items():
        parts = merged[factor]
        latent = sorted({name for part in parts for name in graph.factors[part]} & graph.latent)
        nodes.append(_factor(factor, scope, centre(map(positions.__getitem__, parts)), (*parts, *latent)))
        moved += [factor] * (len(parts) > 1)
        links: dict[str, list[str]] = defaultdict(list)
        for part in parts:
            for name in graph.factors[part]:
                links[name].append(edge_id("plain", part, name))
        edges += [Edge(factor, name, "plain", tuple(links[name])) for name in scope]
    return place_added_nodes(nodes, edges, moved)


def _descent(graph: Graph, tops: list[str], within: set[str]) -> tuple[str, ...]:
    """The ids of the latents and arrows on the way down from ``tops`` through the latents of ``within``."""
    latent = graph.latent & within
    tails = reachable(tops, lambda name: latent.intersection(graph.children(name)))
    arrows = [
        edge_id("directed", tail, head)
        for tail in tails
        for head in within.intersection(graph.children(tail))
    ]
    return tuple(sorted([*latent.intersection(tails), *arrows]))
