"""Telling renamed nodes from new ones, by comparing two graphs."""

from collections import deque

from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Graph
from explorer.edits.parts import factors_of
from explorer.edits.regraph import with_names

Neighbours = dict[str, list[tuple[str, str]]]
"""For each node, its neighbours in order, each with how it is joined."""


def following_renames(document: Document, graph: Graph) -> Document:
    """The document with the names that its nodes have in ``graph``."""
    mapping = _renames(document.model.graph, graph)
    return with_names(document, mapping) if mapping else document


def _renames(before: Graph, after: Graph) -> dict[str, str]:
    """A node that goes is renamed if a new one has its edges to the nodes that are known.

    Those that nothing known is joined to are paired in order, if there is one pair or all their edges stay.
    """
    old, new = _neighbours(before), _neighbours(after)
    found = {name: name for name in old if name in new}
    come, waiting = new.keys() - old.keys(), deque(found)

    def fits(name: str, heir: str, known: dict[str, str]) -> bool:
        return {(how, known[other]) for how, other in old[name] if other in known} <= set(new[heir])

    while waiting:
        anchor = waiting.popleft()
        for how, name in (each for each in old[anchor] if each[1] not in found):
            heirs = [v for way, v in new[found[anchor]] if way == how and v in come and fits(name, v, found)]
            if heirs:
                found[name] = max(heirs, key=lambda heir: len(new[heir]) == len(old[name]))
                come.remove(found[name])
                waiting.append(name)
    rest: dict[str, str] = {}
    for olds, news in ((before.nodes, after.nodes), (factors_of(before), factors_of(after))):
        rest |= zip([v for v in olds if v not in found], [v for v in news if v in come], strict=False)
    whole = found | rest
    lone = len(rest) == len(come) == len(old) - len(found) == 1
    if lone or (len(whole) == len(old) and all(fits(name, heir, whole) for name, heir in rest.items())):
        found = whole
    return {name: heir for name, heir in found.items() if name != heir}


def _neighbours(graph: Graph) -> Neighbours:
    factors = factors_of(graph)
    found: Neighbours = {name: [] for name in (*graph.nodes, *factors)}
    edges = [("child", "parent", *arrow) for arrow in graph.directed]
    edges += [("argument", "factor", factor, name) for factor, scope in factors.items() for name in scope]
    edges += [] if factors else [("spouse", "spouse", *arc) for arc in graph.bidirected]
    for there, back, one, other in edges:
        found[one].append((there, other))
        found[other].append((back, one))
    return found
