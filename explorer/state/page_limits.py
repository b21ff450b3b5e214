"""The largest graph that the page takes. The library's own limits are far higher."""

from cdn_core.drawing.ancestral_views import marked_graph
from cdn_core.errors import GraphError
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Bipartite, Graph
from cdn_core.graphs.moral import moral_scopes
from cdn_core.graphs.projection import projected_edge_counts
from cdn_core.graphs.structure import count_pairs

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
    _check("That makes", len(graph.nodes), MAX_VARIABLES, "variables")
    _check("That makes", _links(graph), MAX_LINKS, "links")


def check_view_fits(graph: Graph, key: str) -> None:
    """Refuse an equivalent view that would be too large, before it is made.

    The views that are not named here grow only as the graph does.
    """
    if key in ("markov", "moral", "junction"):
        name = "Markov network" if graph.undirected else "moral graph"
        opening = f"The junction tree rests on a {name} of" if key == "junction" else f"The {name} has"
        _check(opening, count_pairs(moral_scopes(graph)), MAX_LINKS, "edges")
    elif key in ("mag", "pag"):
        _check(f"The {key.upper()} has", len(marked_graph(graph, "mag").marks) // 2, MAX_LINKS, "edges")
    elif graph.undirected:
        return
    elif key == "projection":
        arrows, arcs = projected_edge_counts(graph)
        _check(
            f"The latent projection has {arrows + arcs:,} edges, or", arrows + 2 * arcs, MAX_LINKS, "links"
        )
    elif key in ("bidirected", "districts") and isinstance(graph, Bipartite):
        arcs = count_pairs(graph.scopes)
        _check(f"The bidirected graph has {arcs:,} edges, or", 2 * arcs, MAX_LINKS, "links")


def check_fits(document: Document) -> None:
    """Refuse a document whose graph is too large to draw and edit."""
    check_graph_fits(document.model.graph)


def _check(opening: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GraphError(
            f"{opening} {count:,} {what}, and the page draws at most {limit:,}. "
            "The Python library takes larger graphs."
        )
