"""The order in which to eliminate variables: least fill first, ties to the one that has waited longest.

Eliminating a variable joins its neighbours; its *fill* is the number of new edges. Only scores that
change are recomputed, and a hub is not scored until it has few neighbours left, so at a fixed width the
cost is linear in the graph, up to the heap's logarithm.

Min-fill leaves holes in a lattice and makes it half as wide again as it need be. A *sweep* does not: once
the trees and simple loops are gone, it crosses what is left breadth first, from one end.
"""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import networkx as nx
from networkx.utils import cuthill_mckee_ordering

_MOST_SCORED_NEIGHBOURS = 24


def eliminations(scopes: Iterable[Sequence[str]], sweep: bool = False) -> Iterator[tuple[str, int]]:
    """Yield each variable, in min-fill order or by a ``sweep``, with its number of neighbours by then.

    >>> list(eliminations([("A", "B"), ("B", "C")]))
    [('A', 1), ('C', 1), ('B', 0)]
    """
    # Numbers, not names, fill the sets: their order does not change from one process to the next.
    numbers: dict[str, int] = {}
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        members = [numbers.setdefault(name, len(numbers)) for name in scope]
        for v in members:
            neighbours.setdefault(v, set()).update(members)
    for v, around in neighbours.items():
        around.discard(v)

    names, clock = list(numbers), itertools.count()
    latest: dict[int, int] = {}
    heap: list[tuple[float, int, int, int]] = []

    def score(v: int) -> None:
        around = neighbours[v]
        fill = math.inf
        if len(around) <= _MOST_SCORED_NEIGHBOURS:
            fill = sum(len(around - neighbours[u]) - 1 for u in around)
        latest[v] = next(clock)
        heapq.heappush(heap, (fill, len(around), latest[v], v))

    for v in neighbours:
        score(v)
    while neighbours:
        _, degree, stamp, v = heapq.heappop(heap)
        if latest[v] != stamp:
            continue
        if sweep and degree > 2:
            break
        yield names[v], degree
        for u in sorted(_remove(neighbours, v)):
            score(u)
    for v in list(cuthill_mckee_ordering(nx.Graph(neighbours))) if neighbours else ():
        yield names[v], len(neighbours[v])
        _remove(neighbours, v)


def _remove(neighbours: dict[int, set[int]], v: int) -> set[int]:
    """Eliminate ``v``, and return the variables whose score may have changed."""
    around = neighbours.pop(v)
    changed = set(around)
    for u in around:
        neighbours[u].discard(v)
    for u in around:
        new = around - neighbours[u] - {u}
        if len(around) <= _MOST_SCORED_NEIGHBOURS:
            changed.update(*(neighbours[u] & neighbours[w] for w in new))
        neighbours[u] |= new
    return changed
