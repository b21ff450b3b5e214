"""The maximal ancestral graph (MAG) of any graph, and the basis of its independences.

The MAG joins the observed variables that no set of the others separates, given the selection. An edge has a
tail at v if v is an ancestor of the other end or of a selected variable, and otherwise a head; in a factor
graph every end is a tail. It has the graph's own independences (Richardson and Spirtes 2002). A variable is
*anterior* to w if a path of the MAG leads from it to w and leaves each variable by a tail.

Each pair that is not joined is independent given all that is anterior to either. These statements are a
basis: they give all the others in any compositional graphoid (Sadeghi and Lauritzen 2014), which the
separations of every kind of graph are.

That is one question for each pair, so `connected_pairs` asks them together, with one bit for each. The rule
is that of `cdn_core.graphs.paths`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from cdn_core.display import LazyList
from cdn_core.errors import GraphError
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import Graph, HasGraph, graph_of
from cdn_core.graphs.names import in_words
from cdn_core.graphs.paths import passable
from cdn_core.graphs.structure import Pair
from cdn_core.progress import checkpoint

Mark: TypeAlias = Literal["tail", "head", "circle"]
Matrix: TypeAlias = NDArray[np.bool_]

MAX_COMPARED = 3000
"""Observed variables. The work grows with the cube of their number."""

_QUESTIONS_AT_ONCE = 1 << 15
_LEFT: dict[Mark, str] = {"tail": "-", "head": "<", "circle": "o"}
_RIGHT: dict[Mark, str] = {"tail": "-", "head": ">", "circle": "o"}
_ORDER: tuple[Mark, ...] = ("tail", "circle", "head")


@dataclass(frozen=True)
class MarkedGraph:
    """A graph whose edges have a tail, a head or a circle at each end. ``str`` lists its edges.

    Attributes
    ----------
    kind
        "mag", "pag" or "cpdag".
    nodes
        The observed variables.
    marks
        For each two that are joined, both ways round, ``marks[a, b]`` is the mark at ``b``.
    """

    kind: Literal["mag", "pag", "cpdag"]
    nodes: tuple[str, ...]
    marks: Mapping[Pair, Mark]

    @cached_property
    def edges(self) -> tuple[tuple[str, Mark, Mark, str], ...]:
        """Each edge once, as ``(a, the mark at a, the mark at b, b)``. It points to ``b`` if to either."""
        place = {name: number for number, name in enumerate(self.nodes)}
        return tuple(
            (a, self.marks[b, a], at_b, b)
            for (a, b), at_b in self.marks.items()
            if (_ORDER.index(self.marks[b, a]), place[a]) < (_ORDER.index(at_b), place[b])
        )

    def __str__(self) -> str:
        return "\n".join(f"{a} {_LEFT[at_a]}-{_RIGHT[at_b]} {b}" for a, at_a, at_b, b in self.edges)

    def __repr__(self) -> str:
        return f"<{self.kind.upper()}: {in_words(str(self).splitlines()) or 'no edges'}>"

    def _repr_svg_(self) -> str:
        # Imported here because the pictures are themselves built on the graphs.
        from cdn_core.drawing.ancestral_views import marked_diagram
        from cdn_core.drawing.svg import to_svg

        return to_svg(marked_diagram(self))


def measured(graph: Graph) -> tuple[str, ...]:
    """The variables that claims can be about: those that are neither latent nor selected."""
    return tuple(name for name in graph.observed if name not in graph.selected)


class Ancestral:
    """The MAG of ``graph`` over ``names``, as matrices. Any other variable is taken as latent.

    Attributes
    ----------
    adjacent
        Whether nothing separates two variables.
    tails
        Whether an edge between two would have a tail at the first.
    """

    def __init__(self, graph: Graph, names: Sequence[str]) -> None:
        if len(names) > MAX_COMPARED:
            raise GraphError(
                f"The graph has {len(names):,} observed variables; equivalence is worked out for at most "
                f"{MAX_COMPARED:,}."
            )
        self.graph, self.names = graph, tuple(names)
        self._place = {name: number for number, name in enumerate(names)}
        below = {name: 1 << number for name, number in self._place.items()}
        for name in reversed(graph.order):
            for child in graph.children(name):
                below[name] = below.get(name, 0) | below.get(child, 0)
        selecting = graph.ancestors(sorted(graph.selected))
        self._undirected = np.array([graph.undirected or name in selecting for name in names], dtype=bool)
        self.tails = np.zeros((len(names), len(names)), dtype=bool)
        for number, name in enumerate(names):
            self.tails[number] = self._undirected[number] | _unpacked(below[name], len(names))
        self.adjacent = connected_pairs(graph, names, self.tails)

    @cached_property
    def anterior(self) -> Matrix:
        """Whether the first variable is anterior to the second, or is the second."""
        leads = self.adjacent & self.tails
        _, parts = connected_components(leads & leads.T, directed=False)
        above = parts[:, None] == parts
        for name in self.graph.order:
            if (number := self._place.get(name)) is not None and not self._undirected[number]:
                above[number] |= above[leads[:, number]].any(axis=0)
        return above.T

    def statement(self, one: int, other: int) -> Claim:
        """The statement of the basis about two variables that are not adjacent."""
        above = np.flatnonzero(self.anterior[:, one] | self.anterior[:, other]).tolist()
        given = [self.names[number] for number in above if number not in (one, other)]
        return Claim.of(self.names[one], self.names[other], given)


def connected_pairs(graph: Graph, names: Sequence[str], given: Matrix) -> Matrix:
    """For each two of ``names``, whether a path between them is open, given the selection and some others.

    Variable v is given in the question about i and j if ``given[v, i]`` or ``given[v, j]``.
    """
    count = len(names)
    connected = np.zeros((count, count), dtype=bool)
    step = max(1, _QUESTIONS_AT_ONCE // max(count, 1))
    for first in range(0, count, step):
        rows = range(first, min(first + step, count))
        size, row = len(rows) * count, (1 << count) - 1
        column = sum(1 << shift for shift in range(0, size, count))
        starts = {names[number]: row << (number - first) * count for number in rows}
        fixed = dict.fromkeys(graph.selected, (1 << size) - 1)
        for number, name in enumerate(names):
            wanted = packed(given[number, first : rows.stop, None] | given[number])
            fixed[name] = wanted & ~(starts.get(name, 0) | column << number)
        reached = _reached(graph, starts, fixed, (1 << size) - 1)
        found = sum(reached[name] & column << number for number, name in enumerate(names))
        connected[first : rows.stop] = _unpacked(found, size).reshape(-1, count)
    np.fill_diagonal(connected, False)
    return connected


def _reached(graph: Graph, starts: dict[str, int], fixed: dict[str, int], asked: int) -> dict[str, int]:
    """For each variable, the questions in which an open walk gets to it.

    A walk may turn back, so it passes a collider with a given descendant by going down to that and up again.
    """
    by_tail, by_head = dict.fromkeys(graph.nodes, 0) | starts, dict.fromkeys(graph.nodes, 0)
    across = by_tail if graph.undirected else by_head
    crossed, waiting, order = [0] * len(graph.scopes), set(starts), graph.order

    def send(questions: int, arrivals: dict[str, int], receivers: Sequence[str]) -> None:
        for name in receivers if questions else ():
            if (grown := arrivals[name] | questions) != arrivals[name]:
                arrivals[name] = grown
                waiting.add(name)

    while waiting:
        checkpoint()
        order = order[::-1]  # one sweep carries a walk all the way up, and the next all the way down
        for name in filter(waiting.__contains__, order):
            waiting.remove(name)
            free, known = (passable(collider, fixed.get(name, 0), asked) for collider in (False, True))
            send((by_tail[name] | by_head[name]) & free, by_head, graph.children(name))
            upwards = by_tail[name] & free | by_head[name] & known
            send(upwards, by_tail, graph.parents(name))
            for place in graph.scopes_on[name]:
                if (grown := crossed[place] | upwards) != crossed[place]:
                    crossed[place] = grown
                    send(grown, across, graph.scopes[place])
    return {name: by_tail[name] | by_head[name] for name in graph.nodes}


def packed(flags: Matrix) -> int:
    """Flags as the bits of a number, the first lowest."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _unpacked(bits: int, count: int) -> Matrix:
    octets = np.frombuffer(bits.to_bytes((count + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(octets, count=count, bitorder="little").astype(bool)


def mag(graph_or_model: Graph | HasGraph) -> MarkedGraph:
    """The maximal ancestral graph: the same independences, with no latent or selected variable.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> print(cdn.mag(cdn.parse_graph("dag { Z -> X -> Y; X <-> Y }")))
    Z --> X
    Z --> Y
    X --> Y
    """
    graph = graph_of(graph_or_model)
    found = Ancestral(graph, names := measured(graph))
    marks: dict[Pair, Mark] = {
        (names[a], names[b]): "tail" if found.tails[b, a] else "head"
        for a, b in np.argwhere(found.adjacent).tolist()
    }
    return MarkedGraph("mag", names, marks)


def independence_basis(graph_or_model: Graph | HasGraph) -> Iterator[Claim]:
    """Yield, lazily, one implied claim for each pair of observed variables that anything separates.

    A graph of any kind that implies these implies every independence of this one. Each pair is given its
    observed ancestors, with those that selection ties to them; in a factor graph, all else connected to it.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> [str(claim) for claim in cdn.independence_basis(cdn.parse_graph("dag { A -> C <- B; C -> D }"))]
    ['A _||_ B', 'A _||_ D | C, B', 'B _||_ D | A, C']
    """
    graph = graph_of(graph_or_model)
    found = Ancestral(graph, measured(graph))
    claims = (found.statement(*pair) for pair in np.argwhere(np.triu(~found.adjacent, 1)).tolist())
    return LazyList(claims, ["implied claim"], lambda claim: [claim], "The graph implies no independence.")
