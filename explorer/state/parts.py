"""What the canvas's ids stand for: a variable, a factor or an edge of the graph."""

import json
from typing import NamedTuple

from cdn_core.graphs.graph import Graph


class EdgePart(NamedTuple):
    """An edge. A plain one runs from its factor to its variable."""

    kind: str
    source: str
    target: str


def link_of(graph: Graph, part: str) -> EdgePart | None:
    """The edge of the graph that has this id, if there is one."""
    factors = graph.factors
    if part in graph.index or part in factors:
        return None
    try:
        kind, source, target = map(str, json.loads(part))
    except (ValueError, TypeError):
        return None
    if kind == "plain":
        factor, variable = (source, target) if source in factors else (target, source)
        return EdgePart(kind, factor, variable) if variable in factors.get(factor, ()) else None
    if graph.kind.has_factors or source not in graph.index:
        return None
    neighbours = graph.children(source) if kind == "directed" else graph.spouses(source)
    return EdgePart(kind, source, target) if target in neighbours else None


def exists(graph: Graph, part: str) -> bool:
    """Whether the graph has a node or an edge with this id."""
    return part in graph.index or part in graph.factors or link_of(graph, part) is not None
