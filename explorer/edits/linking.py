"""Edits of several edges at once."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations

from cdn_core.formats.document import Document
from explorer.edits.regraph import with_graph
from explorer.edits.tuning import mixed


def reverse(document: Document, arrows: Collection[tuple[str, str]]) -> Document:
    """Turn arrows round. Their heads get default weights."""
    graph = mixed(document).graph
    directed = tuple(
        (head, tail) if (tail, head) in arrows else (tail, head) for tail, head in graph.directed
    )
    return with_graph(document, replace(graph, directed=directed))


def join_all(document: Document, names: Sequence[str]) -> Document:
    """Put a bidirected edge between each two of the variables."""
    graph = mixed(document).graph
    return with_graph(document, replace(graph, bidirected=(*graph.bidirected, *combinations(names, 2))))
