"""Either kind of graph, and the way to it from a model."""

from collections.abc import Mapping
from typing import Protocol, TypeAlias

from cdn_core.errors import GraphError
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.bipartite import Bipartite

Graph: TypeAlias = ADMG | Bipartite


class HasGraph(Protocol):
    """A model, as this layer sees it."""

    @property
    def graph(self) -> Graph: ...


def graph_of(graph_or_model: Graph | HasGraph) -> Graph:
    """Return a graph as it is, or a model's graph."""
    graph = getattr(graph_or_model, "graph", graph_or_model)
    if not isinstance(graph, Graph):
        raise GraphError(
            f"Expected a graph or a model, got {type(graph_or_model).__name__}. "
            "To read a graph from text, use parse_graph."
        )
    return graph


def levels_of(graph_or_model: Graph | HasGraph | None) -> Mapping[str, tuple[str, ...]] | None:
    """The levels of a model's ordinal variables; None for a bare graph, where any variable may be ordinal."""
    return getattr(graph_or_model, "levels", None)
