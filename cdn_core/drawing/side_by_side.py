"""Two graphs drawn beside each other: where the second's nodes go, and which edges differ."""

from collections import defaultdict

from cdn_core.drawing.diagram import Point, edge_id
from cdn_core.drawing.equivalent_views import Positions
from cdn_core.drawing.layout import place
from cdn_core.graphs.graph import Graph


def matched_positions(graph: Graph, own: Positions, other: Graph, theirs: Positions) -> dict[str, Point]:
    """Places for ``graph``'s nodes: a variable or a scope that ``other`` has too stands where it does there.

    The rest keep their ``own`` places, unless the shared variables have left theirs.
    """
    known = {name: theirs[name] for name in graph.nodes if name in other}
    if all(own.get(name) == at for name, at in known.items()):
        known = dict(own)
    spots = {frozenset(scope): theirs[name] for name, scope in other.factors.items()}
    for name, scope in graph.factors.items():
        if frozenset(scope) in spots:
            known[name] = spots.pop(frozenset(scope))
    return place(graph, known)


def differing_edges(graph: Graph, other: Graph) -> frozenset[str]:
    """The ids of the edges of ``graph`` that ``other`` lacks.

    A factor counts as the pairs that it joins, so a CDN does not differ from its bidirected graph.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> differing_edges(cdn.parse_graph("A <-> B -> C"), cdn.parse_graph("cdn { f(A, B) g(B, C) }"))
    frozenset({'["directed", "B", "C"]'})
    """
    joined: dict[str, set[str]] = defaultdict(set)
    for scope in other.scopes if graph.undirected == other.undirected else ():
        for name in scope:
            joined[name].update(scope)
    ids = [edge_id("directed", *arrow) for arrow in set(graph.directed).difference(other.directed)]
    ids += [edge_id("bidirected", a, b) for a, b in graph.edges.get("bidirected", ()) if b not in joined[a]]
    ids += [
        edge_id("plain", factor, name)
        for factor, scope in graph.factors.items()
        for name in scope
        if len(scope) > 1 and not joined[name].issuperset(scope)
    ]
    return frozenset(ids)
