"""A graph as the user drew it, and the views that keep its variables and add no hidden ones.

The views that draw the hidden causes: one latent vector for each function or copula.

Every CDN is a maximum of independent latent vectors, X_v = max over s of Y_sv. In a mixed CDN the maximum is
the rank of X_v given its parents. The latent DAG draws this as it is; the factor graph (thesis, Theorem
3.4.1) gives each variable one factor, P(x_v | its latents and parents), and leaves the latents' priors
undrawn.

The latent projection as a diagram, in which each edge stands for the latent paths that make it.

A view read back as a graph, so that the separation rule can be run on what is drawn.

A view can have other paths than the drawing: one copula on a clique is a star and not a triangle, a starred
copy carries some of its variable's arrows, and a projection has no latent variables.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count
from typing import TypeAlias

import numpy as np

from cdn_core.drawing.diagram import Diagram, Edge, EdgeKind, Node, Point, Region, edge_id
from cdn_core.drawing.spacing import settled
from cdn_core.errors import GraphError
from cdn_core.graphs.districts import factorisation, starred
from cdn_core.graphs.graph import Bipartite, Graph
from cdn_core.graphs.names import fresh_name, require_known
from cdn_core.graphs.projection import latent_projection
from cdn_core.graphs.structure import Structure, reachable

Positions: TypeAlias = Mapping[str, Point]


def variable_nodes(graph: Graph, positions: Positions) -> list[Node]:
    """The variables, which stand for themselves in every view."""
    return [
        Node(name, name, "variable", positions[name], name in graph.latent, (name,), _title(graph, name))
        for name in graph.nodes
    ]


def own_edges(kind: EdgeKind, pairs: Iterable[tuple[str, str]]) -> list[Edge]:
    """Edges of the drawing, which stand for themselves."""
    return [Edge(source, target, kind, (edge_id(kind, source, target),)) for source, target in pairs]


def as_drawn(graph: Graph, positions: Positions) -> Diagram:
    """The graph itself."""
    nodes = variable_nodes(graph, positions)
    if not isinstance(graph, Bipartite):
        edges = own_edges("directed", graph.directed) + own_edges("bidirected", graph.bidirected)
        return Diagram(tuple(nodes), tuple(edges))
    for name, scope in graph.factors.items():
        nodes.append(
            Node(name, name, "function", positions[name], False, (name,), function_title(name, scope))
        )
    pairs = [(factor, name) for factor, scope in graph.factors.items() for name in scope]
    return Diagram(tuple(nodes), tuple(own_edges("plain", pairs)))


def function_title(name: str, scope: tuple[str, ...]) -> str:
    """The accessible description of a CDN's function."""
    return f"Function {name} of {', '.join(scope)}"


def bidirected_view(graph: Bipartite, positions: Positions) -> Diagram:
    """A CDN's bidirected graph (thesis, section 3.3): an arc joins variables that share a function."""
    refs: dict[frozenset[str], list[str]] = defaultdict(list)
    for factor, scope in graph.factors.items():
        for pair in combinations(scope, 2):
            refs[frozenset(pair)] += [factor, *(edge_id("plain", factor, name) for name in pair)]
    edges = [Edge(*pair, "bidirected", tuple(refs[frozenset(pair)])) for pair in graph.bidirected]
    return Diagram(tuple(variable_nodes(graph, positions)), tuple(edges))


def district_view(graph: Graph, positions: Positions) -> Diagram:
    """The drawing with a region around each district, numbered as the terms of `factorisation` are."""
    drawing = (
        bidirected_view(graph, positions) if isinstance(graph, Bipartite) else as_drawn(graph, positions)
    )
    regions = [
        Region(f"D{number}" if district.barren else f"D{number}, not barren", district.members)
        for number, district in enumerate(factorisation(graph), 1)
    ]
    return replace(drawing, regions=tuple(regions))


def starred_view(graph: Graph, positions: Positions) -> Diagram:
    """The graph whose districts are made barren by exact copies of some variables (slides, step 3)."""
    barren, copies = starred(graph)
    original = {copy: name for name, copy in copies.items()}
    nodes = variable_nodes(graph, positions)
    for name, copy in copies.items():
        home = centre(positions[end] for child in barren.children(copy) for end in (name, name, child))
        nodes.append(
            Node(copy, copy, "variable", home, name in graph.latent, (name,), f"Exact copy of {name}")
        )
    edges = own_edges("bidirected", graph.bidirected)
    for tail, head in barren.directed:
        ref = tail if head in original else edge_id("directed", original.get(tail, tail), head)
        edges.append(Edge(tail, head, "directed", (ref,)))
    shared = [(number, members) for number, members in enumerate(graph.districts, 1) if len(members) > 1]
    return settled(nodes, edges, original, [Region(f"D{number}", members) for number, members in shared])


def centre(points: Iterable[Point]) -> Point:
    """The mean of some points."""
    xs, ys = zip(*points, strict=True)
    return sum(xs) / len(xs), sum(ys) / len(ys)


def _title(graph: Graph, name: str) -> str:
    return f"{'Latent variable' if name in graph.latent else 'Variable'} {name}"


Scopes: TypeAlias = Mapping[str, Sequence[str]] | None

_STALK = 64  # from a variable to its factor


@dataclass(frozen=True)
class Cause:
    """The latent vector ``name`` that is drawn from the function or copula ``factor`` on ``scope``."""

    name: str
    factor: str
    scope: tuple[str, ...]


def hidden_causes(graph: Graph, scopes: Scopes = None) -> tuple[Cause, ...]:
    """Name one latent for each of a CDN's functions or, in an ADMG, each of ``scopes`` (default: its arcs).

    Examples
    --------
    >>> hidden_causes(Bipartite(factors={"φ1": ["A", "B"]}))
    (Cause(name='Y1', factor='φ1', scope=('A', 'B')),)
    """
    taken = set(graph.nodes)
    if isinstance(graph, Bipartite):
        factors = dict(graph.factors)
        taken.update(factors)
    else:
        if scopes is None:
            scopes = {f"φ{number}": pair for number, pair in enumerate(graph.bidirected, 1)}
        require_known((name for scope in scopes.values() for name in scope), graph.index, GraphError)
        factors = {fresh_name(factor, taken): tuple(scope) for factor, scope in scopes.items()}
    names = _numbered("YUHL", list(factors), taken)
    return tuple(Cause(names[factor], factor, scope) for factor, scope in factors.items())


def conditional_factors(graph: Graph, causes: Sequence[Cause]) -> dict[str, str]:
    """The name of each variable's factor in the latent factor graph."""
    taken = {*graph.nodes, *(name for cause in causes for name in (cause.name, cause.factor))}
    return _numbered("fgh", graph.nodes, taken)


def latent_dag_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """The arrows, and one more from each latent to each variable of its scope."""
    nodes = variable_nodes(graph, positions) + [_latent(graph, positions, cause) for cause in causes]
    edges = own_edges("directed", graph.directed)
    edges += [
        Edge(cause.name, name, "directed", _refs(graph, cause, name))
        for cause in causes
        for name in cause.scope
    ]
    return settled(nodes, edges, [cause.name for cause in causes])


def factor_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """The latent factor graph."""
    factors = conditional_factors(graph, causes)
    inputs: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for parent, name in graph.directed:
        inputs[name][parent] = (edge_id("directed", parent, name),)
    for cause in causes:
        for name in cause.scope:
            inputs[name][cause.name] = _refs(graph, cause, name)
    nodes = variable_nodes(graph, positions) + [_latent(graph, positions, cause) for cause in causes]
    edges = []
    for name, factor in factors.items():
        given = f" | {', '.join(inputs[name])}" if inputs[name] else ""
        nodes.append(
            Node(factor, factor, "factor", positions[name], False, (name,), f"Factor P({name}{given})")
        )
        edges.append(Edge(factor, name, "plain", (name,)))
        edges += [Edge(source, factor, "plain", refs) for source, refs in inputs[name].items()]
    added = [*(cause.name for cause in causes), *factors.values()]
    return settled(nodes, edges, added, plans=_plans(positions, causes, factors))


def cdn_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """An ADMG with its arcs drawn as the CDN of its copulas."""
    nodes, edges = variable_nodes(graph, positions), own_edges("directed", graph.directed)
    for cause in causes:
        home, title = _home(graph, positions, cause), function_title(cause.factor, cause.scope)
        nodes.append(Node(cause.factor, cause.factor, "function", home, False, _refs(graph, cause), title))
        edges += [Edge(cause.factor, name, "plain", _refs(graph, cause, name)) for name in cause.scope]
    return settled(nodes, edges, [cause.factor for cause in causes])


def _plans(
    positions: Positions, causes: Sequence[Cause], factors: Mapping[str, str]
) -> Iterator[dict[str, Point]]:
    """Factors and latents as a copy of the drawing: above it, within it, beside it, below it or around it."""
    if not causes:  # then a factor reads best on the way from its parents
        return
    outwards = np.array([positions[name] for name in factors]) - centre(positions[name] for name in factors)
    outwards /= np.maximum(np.hypot(*outwards.T), 1)[:, None]
    for directions in ((0, -1), -outwards, (-1, 0), (1, 0), (0, 1), outwards):
        steps = np.broadcast_to(directions, outwards.shape) * _STALK
        shifts = {name: (x, y) for name, (x, y) in zip(factors, steps.tolist(), strict=True)}
        plan = {cause.name: centre(shifts[name] for name in cause.scope) for cause in causes}
        yield plan | {factors[name]: shift for name, shift in shifts.items()}


def _latent(graph: Graph, positions: Positions, cause: Cause) -> Node:
    title = f"Latent {cause.name}, the hidden cause of {', '.join(cause.scope)}"
    return Node(
        cause.name, cause.name, "variable", _home(graph, positions, cause), True, _refs(graph, cause), title
    )


def _home(graph: Graph, positions: Positions, cause: Cause) -> Point:
    if isinstance(graph, Bipartite):
        return positions[cause.factor]
    return centre(positions[name] for name in cause.scope)


def _refs(graph: Graph, cause: Cause, name: str | None = None) -> tuple[str, ...]:
    """What a cause, or its edge to the variable ``name``, stands for in the drawing."""
    if isinstance(graph, Bipartite):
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


MAX_TRACED = 200_000
"""Past this product of projected edges and edges at latent variables, an edge does not list its paths."""


def projection_view(graph: Graph, positions: Positions) -> Diagram:
    """The observed variables, and the edges that they keep when the latent ones are marginalised."""
    if isinstance(graph, Bipartite):
        return bidirected_view(graph.subgraph(graph.observed), positions)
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
    return Diagram(tuple(variable_nodes(projection, positions)), tuple(edges))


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


class DrawnGraph(Structure):
    """The variables, arrows and hidden causes in ``diagram``, which is some view of ``graph``.

    Attributes
    ----------
    originals
        For each variable that is drawn, the one in ``graph`` that it is or is a copy of.
    factor_of
        For each variable, the factor where its causes meet, if the view has one.
    """

    def __init__(self, diagram: Diagram, graph: Graph) -> None:
        owners = {node: node.refs[0] for node in diagram.nodes if node.refs and node.refs[0] in graph.index}
        self.originals = {node.id: name for node, name in owners.items() if node.shape == "variable"}
        self.factor_of = {name: node.id for node, name in owners.items() if node.shape == "factor"}
        variable = {name: name for name in self.originals} | {id_: n for n, id_ in self.factor_of.items()}
        arrows, arcs, causes = [], [], defaultdict(list)
        for edge in diagram.edges:
            if edge.kind == "bidirected":
                arcs.append((edge.source, edge.target))
            elif edge.source in self.originals:
                arrows.append((edge.source, variable[edge.target]))
            elif edge.source not in variable:
                causes[edge.source].append(variable[edge.target])
        self.nodes, self.directed = tuple(self.originals), tuple(arrows)
        self.factors = {}
        self._scopes = (*arcs, *map(tuple, causes.values()))

    @property
    def scopes(self) -> tuple[tuple[str, ...], ...]:
        """The ends of each arc, and the variables of each function or latent vector."""
        return self._scopes
