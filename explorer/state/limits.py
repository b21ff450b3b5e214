"""The largest graph that the page takes. The library's own limits are far higher."""

from cdn_core.errors import GraphError
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Graph

MAX_VARIABLES = 500
MAX_LINKS = 3000
"""Arrows, plus the ends of bidirected edges or of factors."""


def _links(graph: Graph) -> int:
    return len(graph.directed) + sum(map(len, graph.scopes))


def is_large(graph: Graph) -> bool:
    """Whether redrawing the graph takes about a tenth of a second, or more."""
    return len(graph.nodes) + _links(graph) > 150


def check_graph_fits(graph: Graph) -> None:
    """Refuse a graph that is too large to draw and edit."""
    links = _links(graph)
    for count, limit, what in ((len(graph.nodes), MAX_VARIABLES, "variables"), (links, MAX_LINKS, "links")):
        if count > limit:
            raise GraphError(
                f"That makes {count:,} {what}, and the page draws at most {limit:,}. "
                "The Python library takes larger graphs."
            )


def check_fits(document: Document) -> None:
    """Refuse a document whose graph is too large to draw and edit."""
    check_graph_fits(document.model.graph)
