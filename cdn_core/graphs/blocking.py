"""Where the paths between two separated sets are blocked.

Followed from the first set, each path has a first variable that stops it; these are the blockers. Dead ends
are left out: an edge lies on a path between the sets just if it shares a biconnected component with an added
edge that joins them. A variable is a collider on such a path just if it stays in that component without its
outgoing arrows. That takes a search for each, so a large graph goes without it, and the cost stays linear.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import networkx as nx

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.paths import Search

MAX_RECHECKED = 20_000
"""The largest product of blocking colliders with children and ends of edges for which each is searched."""


class _End(NamedTuple):
    """An edge as one of its variables sees it."""

    name: str
    at_head: bool
    beyond: Hashable
    arrives: bool


def blocking_variables(search: Search, claim: Claim) -> dict[str, set[bool]]:
    """Map each blocker to the ways in which it blocks: as a collider (True), as a non-collider (False)."""
    merged: dict[Hashable, Hashable] = {**dict.fromkeys(claim.a, ("a",)), **dict.fromkeys(claim.b, ("b",))}
    ends = [end._replace(beyond=merged.get(end.beyond, end.beyond)) for end in _ends(search)]
    skeleton = nx.Graph([(("a",), ("b",))])
    skeleton.add_edges_from((merged.get(end.name, end.name), end.beyond) for end in ends)
    between = _between(skeleton)

    ways_in: dict[tuple[str, bool], set[Hashable]] = defaultdict(set)
    for end in ends:
        if end.arrives and end.name in between and end.beyond in between:
            ways_in[end.name, end.at_head].add(end.beyond)
    blocked: dict[str, set[bool]] = defaultdict(set)
    for end in ends:
        if end.beyond in between and end.beyond != ("a",):
            for at_head in (False, True):
                ways, collider = ways_in.get((end.name, at_head), ()), at_head and end.at_head
                if any(way != end.beyond for way in ways) and not search.gates.passes(end.name, collider):
                    blocked[end.name].add(collider)
    graph = search.gates.graph
    doubtful = [name for name, ways in blocked.items() if True in ways and graph.children(name)]
    for name in doubtful if len(doubtful) * len(ends) <= MAX_RECHECKED else ():
        heads = {end.beyond for end in ends if end.name == name and end.at_head}
        as_collider = skeleton.copy()
        as_collider.remove_edges_from((name, other) for other in skeleton[name] if other not in heads)
        if name not in _between(as_collider):
            blocked[name].remove(True)
    return {name: blocked[name] for name in graph.nodes if blocked.get(name)}


def _between(skeleton: "nx.Graph[Hashable]") -> set[Hashable]:
    return next(part for part in nx.biconnected_components(skeleton) if {("a",), ("b",)} <= part)


def _ends(search: Search) -> Iterator[_End]:
    graph = search.gates.graph
    for tail, head in graph.directed:
        yield _End(head, True, tail, search.leaves(tail, by_head=False))
        yield _End(tail, False, head, search.leaves(head, by_head=True))
    for place, scope in enumerate(graph.scopes):
        senders = [name for name in scope if search.leaves(name, by_head=True)]
        for own_place, name in enumerate(scope):
            beyond = scope[1 - own_place] if len(scope) == 2 else place
            yield _End(name, True, beyond, any(sender != name for sender in senders))
