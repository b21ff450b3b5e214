"""A graph as the user drew it, and the views that keep its variables and add no hidden ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import TypeAlias

from cdn_core.graphs.bipartite import Bipartite
from cdn_core.graphs.districts import factorisation, starred
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Diagram, Edge, EdgeKind, Node, Point, Region, edge_id
from cdn_core.graphs.twins.settling import settled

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
