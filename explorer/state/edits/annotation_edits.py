"""Edits of the bends of edges, and the type that a graph text gave the graph."""

import math
from dataclasses import replace

from cdn_core.drawing.bends import MAX_BEND, Bend, edge_key, seen_from
from cdn_core.errors import GraphError
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import ADMG
from explorer.state.edits.carrying_over import with_graph
from explorer.state.parts import link_of


def bend(document: Document, part: str, source: str, shares: Bend | None) -> Document:
    """Bend an edge, as measured from its end ``source``; with None, let it find its own way again."""
    link = link_of(document.model.graph, part)
    if link is None:
        raise GraphError("Only an edge can be bent.")
    key, bends = edge_key(*link), dict(document.annotations.bends)
    if shares is None:
        bends.pop(key, None)
    elif all(map(math.isfinite, shares)):
        ahead, left = (round(min(max(float(share), -MAX_BEND), MAX_BEND), 3) for share in shares)
        bends[key] = seen_from(source, key, (ahead, left))
    else:
        raise GraphError("A bend is two finite numbers.")
    return replace(document, annotations=replace(document.annotations, bends=bends))


def read_as_admg(document: Document) -> Document:
    """Take a MAG's or a PAG's arrows for direct causes, confounded only where an arc says so."""
    graph = document.model.graph
    return with_graph(document, replace(graph, ancestral=False)) if isinstance(graph, ADMG) else document
