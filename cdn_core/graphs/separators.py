"""The minimal vertex separators of an undirected graph, with polynomial delay.

A set of vertices is an integer's bits. Each step takes the separator closest to a connected set around ``a``,
then grows that set by one of the separator's vertices while the earlier ones are pinned in the separator; so
each separator is met exactly once (the branching is Takata's). The stack is never deeper than the graph is
large.
"""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from cdn_core.interruption import checkpoint

Adjacency: TypeAlias = dict[int, int]
"""Each vertex's neighbours, itself included."""


def members(vertices: int) -> Iterator[int]:
    """The vertices of a set, lowest first."""
    while vertices:
        lowest = vertices & -vertices
        yield lowest.bit_length() - 1
        vertices ^= lowest


def joining(cliques: Iterable[int], hidden: int) -> Adjacency:
    """The union of ``cliques``, with the ``hidden`` vertices replaced by edges among their neighbours."""
    adjacency: Adjacency = {}
    for clique in cliques:
        for vertex in members(clique):
            adjacency[vertex] = adjacency.get(vertex, 0) | clique
    left = sum(1 << vertex for vertex in adjacency) & hidden
    while left:
        inside, rim = _component(adjacency, left & -left, ~hidden)
        for vertex in members(rim):
            adjacency[vertex] = (adjacency[vertex] | rim) & ~inside
        for vertex in members(inside):
            del adjacency[vertex]
        left &= ~inside
    return adjacency


def vertex_separators(adjacency: Adjacency, a: int, b: int) -> Iterator[int]:
    """Yield each minimal set that separates ``a`` from ``b``: only 0 if they are apart, none if adjacent."""
    stack = [iter([(1 << a, adjacency[a], 0)])]
    while stack:
        checkpoint()
        branch = next(stack[-1], None)
        if branch is None:
            stack.pop()
            continue
        side, near, pinned = branch
        if near >> b & 1:
            continue
        _, separator = _component(adjacency, 1 << b, near)
        side, _ = _component(adjacency, near & ~separator, separator, known=side)
        if not side & pinned:
            yield separator
            stack.append(_branches(adjacency, side, separator, pinned))


def _branches(adjacency: Adjacency, side: int, separator: int, pinned: int) -> Iterator[tuple[int, int, int]]:
    """The ways to grow ``side``: the new side, all that is in it or next to it, and what must stay out."""
    for vertex in members(separator & ~pinned):
        yield side | 1 << vertex, side | separator | adjacency[vertex], pinned
        pinned |= 1 << vertex


def _component(adjacency: Adjacency, start: int, walls: int, known: int = 0) -> tuple[int, int]:
    """What ``start`` reaches inside ``walls``, and the walls it meets; ``known`` is explored already."""
    reached, fresh = start | known, start & ~known
    while fresh:
        around = 0
        for vertex in members(fresh):
            around |= adjacency[vertex]
        fresh = around & ~(reached | walls)
        reached |= around
    return reached & ~walls, reached & walls
