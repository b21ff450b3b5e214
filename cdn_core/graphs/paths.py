"""Open paths under every kind of conditioning: one rule and one search, for every kind of graph.

A variable is *fixed* if it is observed at a value or sits at its minimum, and *bounded* if it is at most a
value or at its minimum. A path is open if no inner non-collider is fixed and every collider

1. is observed at a value, or
2. is not at its minimum and has a descendant under any condition, or
3. is bounded and has a parent that is not fixed.

With values only, this is m-separation. The rest comes from the latent maximum X_v = max_s Y_sv: a bound on
X_v is one event per factor s, on Y_s and the parents of v. Clause 3 is d-separation given those events, which
are tied to each other by nothing but the parents. An arbitrary distribution on the graph lacks that
structure, so there every bounded collider is open. The edges of an ordinary factor graph have no arrowheads,
so it has no colliders, and a path is open if nothing on it is fixed. The search is breadth first, in time
linear in the size of the graph.

A variable that is set by do is fixed too, and the paths are those of the mutilated graph. A selected
variable is observed at a value, unless the claim says otherwise.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import networkx as nx

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.mutilation import mutilated
from cdn_core.graphs.names import Name, Phrase
from cdn_core.graphs.sample_selection import given_selection
from cdn_core.graphs.structure import BaseGraph, path_back, reachable

_Sign: TypeAlias = Literal["→", "←", "↔", "–"]
_State: TypeAlias = tuple[str, bool]
"""A variable, and whether the path enters it at an arrowhead."""

_MAX_RECHECKED = 20_000
"""The largest product of blocking colliders with children and ends of edges for which each is searched."""


class Link(NamedTuple):
    """One edge of a path, read from ``start`` to ``end``; it may run through a ``factor``."""

    start: str
    sign: _Sign
    end: str
    factor: str | None = None


@dataclass(frozen=True)
class Path:
    """A path through distinct variables; ``str(path)`` writes it out."""

    links: tuple[Link, ...]

    @property
    def nodes(self) -> tuple[str, ...]:
        """The variables on it, in order."""
        return (self.links[0].start, *(link.end for link in self.links))

    @property
    def text(self) -> Phrase:
        """The path as it is drawn, such as ``A → B ↔ C`` or ``A – φ1 – B``."""
        pieces: list[str] = [Name(self.links[0].start)]
        for link in self.links:
            between = [" – ", Name(link.factor), " – "] if link.factor else [f" {link.sign} "]
            pieces += [*between, Name(link.end)]
        return Phrase(*pieces)

    def __str__(self) -> str:
        return str(self.text)


def passable(collider: bool, fixed: int, questions: int = 1) -> int:
    """The rule for values: a path passes a collider that is fixed, and any other variable that is not.

    Several ``questions`` can be put at once, with one bit for each in ``fixed`` and in the answer.
    """
    return fixed if collider else questions ^ fixed


class Conditioning:
    """Which variables let a path through, under one claim's conditions.

    With ``cdn`` false, the answer is the one that is safe for every distribution on the graph. Its
    ``graph`` lacks the edges that the claim's do cuts.
    """

    def __init__(self, graph: BaseGraph, claim: Claim, cdn: bool) -> None:
        if isinstance(graph, ADMG):
            graph = mutilated(graph, claim.do)
        self.graph, self.cdn = graph, cdn
        self.kinds = {
            condition.name: condition.kind for condition in given_selection(claim, graph).conditions
        }
        self.fixed = {name for name, kind in self.kinds.items() if kind != "at_most"}
        # For each proper ancestor of a conditioned variable, the nearest such variable below it.
        self.conditioned_descendant = {parent: name for name in self.kinds for parent in graph.parents(name)}
        for name, child in reachable(self.conditioned_descendant, graph.parents).items():
            if child is not None:
                self.conditioned_descendant[name] = self.conditioned_descendant[child]

    def passes(self, name: str, collider: bool) -> bool:
        """Whether a path may go through ``name``."""
        kind = self.kinds.get(name)
        if not collider or kind == "value":
            return bool(passable(collider, name in self.fixed))
        if kind and (not self.cdn or self.free_parent(name)):
            return True
        return kind != "at_min" and name in self.conditioned_descendant

    def free_parent(self, name: str) -> str | None:
        """A parent of ``name`` that is not fixed, if it has one."""
        return next((parent for parent in self.graph.parents(name) if parent not in self.fixed), None)


class PathSearch:
    """Everything that open paths reach from the variables ``starts``, nearest first."""

    def __init__(self, conditioning: Conditioning, starts: tuple[str, ...]) -> None:
        self.conditioning = conditioning
        self._crossed: set[int] = set()
        self._came_from = reachable([(name, False) for name in starts], self._next_states)

    @property
    def reached(self) -> set[str]:
        """The variables at which an open path ends, and the starts."""
        return {name for name, _ in self._came_from}

    def leaves(self, name: str, by_head: bool) -> bool:
        """Whether some open path goes on from ``name`` along an edge with, or without, an arrowhead at it."""
        return any(
            self.conditioning.passes(name, head and by_head)
            for head in (False, True)
            if (name, head) in self._came_from
        )

    def path_to(self, ends: tuple[str, ...]) -> Path | None:
        """A shortest open path to one of ``ends``. Being shortest, it repeats no variable."""
        wanted = set(ends)
        last = next((state for state in self._came_from if state[0] in wanted), None)
        if last is None:
            return None
        factors = list(self.conditioning.graph.factors)
        states = path_back(self._came_from, last)[::-1]
        return Path(tuple(self._link(before, after, factors) for before, after in pairwise(states)))

    def _next_states(self, state: _State) -> Iterator[_State]:
        name, at_head = state
        graph = self.conditioning.graph
        heads = not graph.undirected
        if self.conditioning.passes(name, collider=False):
            yield from ((child, True) for child in graph.children(name))
        if self.conditioning.passes(name, collider=at_head):
            yield from ((parent, False) for parent in graph.parents(name))
            for place in graph.scopes_on[name]:
                # Crossing a scope once keeps the search linear when a factor has many variables.
                if place not in self._crossed:
                    self._crossed.add(place)
                    yield from ((other, heads) for other in graph.scopes[place] if other != name)

    def _link(self, before: _State, after: _State, factors: list[str]) -> Link:
        (start, _), (end, at_head) = before, after
        graph = self.conditioning.graph
        if not (at_head or graph.undirected):
            return Link(start, "←", end)
        if end in graph.children(start) and self.conditioning.passes(start, collider=False):
            return Link(start, "→", end)
        shared = min(set(graph.scopes_on[start]) & set(graph.scopes_on[end]))
        return Link(start, "↔" if at_head else "–", end, factors[shared] if factors else None)


class _End(NamedTuple):
    """An edge as one of its variables sees it."""

    name: str
    at_head: bool
    beyond: Hashable
    arrives: bool


def blocking_variables(search: PathSearch, claim: Claim) -> dict[str, set[bool]]:
    """Map each blocker to the ways in which it blocks: as a collider (True), as a non-collider (False).

    Followed from the first set, each path has a first variable that stops it; these are the blockers. Dead
    ends are left out: an edge lies on a path between the sets just if it shares a biconnected component with
    an added edge that joins them. A variable is a collider on such a path just if it stays in that component
    without its outgoing arrows. That takes a search for each, so a large graph goes without it, and the cost
    stays linear.
    """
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
                if any(way != end.beyond for way in ways) and not search.conditioning.passes(
                    end.name, collider
                ):
                    blocked[end.name].add(collider)
    graph = search.conditioning.graph
    unconfirmed = [name for name, ways in blocked.items() if True in ways and graph.children(name)]
    for name in unconfirmed if len(unconfirmed) * len(ends) <= _MAX_RECHECKED else ():
        heads = {end.beyond for end in ends if end.name == name and end.at_head}
        as_collider = skeleton.copy()
        as_collider.remove_edges_from((name, other) for other in skeleton[name] if other not in heads)
        if name not in _between(as_collider):
            blocked[name].remove(True)
    return {name: blocked[name] for name in graph.nodes if blocked.get(name)}


def _between(skeleton: "nx.Graph[Hashable]") -> set[Hashable]:
    return next(part for part in nx.biconnected_components(skeleton) if {("a",), ("b",)} <= part)


def _ends(search: PathSearch) -> Iterator[_End]:
    graph = search.conditioning.graph
    heads = not graph.undirected
    for tail, head in graph.directed:
        yield _End(head, True, tail, search.leaves(tail, by_head=False))
        yield _End(tail, False, head, search.leaves(head, by_head=True))
    for place, scope in enumerate(graph.scopes):
        senders = [name for name in scope if search.leaves(name, by_head=heads)]
        for own_place, name in enumerate(scope):
            beyond = scope[1 - own_place] if len(scope) == 2 else place
            yield _End(name, heads, beyond, any(sender != name for sender in senders))
