"""The latent projection as a diagram, in which each edge stands for the latent paths that make it."""

from dataclasses import replace

from cdn_core.graphs.bipartite import Bipartite
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Diagram, Edge, edge_id
from cdn_core.graphs.projection import latent_projection
from cdn_core.graphs.structure import reachable
from cdn_core.graphs.twins.drawn import Positions, as_drawn, bidirected_view, variable_nodes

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
