"""Whether two graphs, of any kinds, imply the same independences.

One implies all that the other does just if it implies the other's basis (see `cdn_core.graphs.ancestral`),
so no search is needed, and a statement that fails tells them apart. This is ordinary Markov equivalence,
among the observed variables and given each graph's own selection.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from cdn_core.display import Stated
from cdn_core.graphs.ancestral import Ancestral, connected_pairs, measured
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import Graph, HasGraph, graph_of
from cdn_core.graphs.implied import separators_among
from cdn_core.graphs.names import Phrase, joined, named
from cdn_core.graphs.separation import judge
from cdn_core.progress import checkpoint

CAVEAT = 'Equivalent graphs may still differ in causal effects, Verma constraints and "at most" statements.'

_SEPARATORS_TRIED = 4


class Difference:
    """The claims that one graph implies and another does not: one for each statement of its basis that fails.

    ``len`` counts them. Iteration is lazy, and cuts each down to few conditions. Pairs that the other graph
    can never separate come first.
    """

    def __init__(self, own: Ancestral, other: Ancestral) -> None:
        self._own, self._other = own, other.graph
        failing = np.triu(connected_pairs(other.graph, own.names, own.anterior) & ~own.adjacent)
        ones, others = np.nonzero(failing)
        depth = own.anterior.sum(axis=0)
        order = np.lexsort((depth[ones] + depth[others], ~other.adjacent[ones, others]))
        self._pairs = np.column_stack([ones, others])[order]

    def __len__(self) -> int:
        return len(self._pairs)

    def __iter__(self) -> Iterator[Claim]:
        separators = separators_among(self._own.graph, self._own.names)
        for one, other in self._pairs:
            claim = self._own.statement(int(one), int(other))
            minimal = islice(separators(claim.a, claim.b), _SEPARATORS_TRIED)
            shorter = (Claim.of(claim.a, claim.b, given) for given in minimal)
            yield next(filter(self._tells_apart, shorter), None) or self._shortened(claim)

    def _tells_apart(self, claim: Claim) -> bool:
        checkpoint()
        return not judge(self._other, claim) and bool(judge(self._own.graph, claim))

    def _shortened(self, claim: Claim) -> Claim:
        """Drop runs of conditions, ever shorter, for as long as the claim tells the graphs apart."""
        run = len(claim.conditions)
        while run:
            before = claim
            for start in reversed(range(0, len(claim.conditions), run)):
                shorter = Claim(claim.a, claim.b, claim.conditions[:start] + claim.conditions[start + run :])
                claim = shorter if self._tells_apart(shorter) else claim
            run = run // 2 or int(claim != before)
        return claim


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Stated):
    """How two graphs compare; true if they have the same observed variables and the same independences.

    Where their variables differ, the rest is about those that they share, with the others taken as latent.

    Attributes
    ----------
    shared
        The variables that are observed in both.
    unshared
        Those that are observed only in the first, and only in the second.
    only_first, only_second
        The claims that this graph implies and the other does not. Each is lazy, and has a ``len``.
    """

    shared: tuple[str, ...]
    unshared: tuple[tuple[str, ...], tuple[str, ...]]
    only_first: Difference
    only_second: Difference

    def __bool__(self) -> bool:
        return not (any(self.unshared) or self.only_first or self.only_second)

    def __str__(self) -> str:
        return str(self.sentence())

    @property
    def first_implies_second(self) -> bool:
        """Whether the first graph implies every independence that the second does."""
        return not self.only_second

    @property
    def second_implies_first(self) -> bool:
        """Whether the second graph implies every independence that the first does."""
        return not self.only_first

    @cached_property
    def witness(self) -> Claim | None:
        """A claim that only one of them implies, or None if there is none about the shared variables."""
        return next(chain(self.only_first, self.only_second), None)

    def sentence(self, first: str = "the first graph", second: str = "the second graph") -> Phrase:
        """The verdict, with the graphs called ``first`` and ``second``."""
        if self.only_first and self.only_second:
            verdict = "neither graph implies all that the other does."
        elif self.only_first or self.only_second:
            more, fewer = (first, second) if self.only_first else (second, first)
            verdict = f"{more} implies all that {fewer} does, and more."
        else:
            verdict = "the graphs are equivalent: they imply the same independences."
        if not any(self.unshared):
            return Phrase(verdict[0].upper() + verdict[1:])
        own = [
            Phrase(f"only {graph} observes ", named(names))
            for graph, names in zip((first, second), self.unshared, strict=True)
            if names
        ]
        rest = f"On the {len(self.shared)} that they share, {verdict}"
        if len(self.shared) < 2:
            rest = "They share no two variables, so no claim can be asked of both."
        return Phrase("The variables differ: ", joined("; ", own), ". ", rest)


def equivalent(first: Graph | HasGraph, second: Graph | HasGraph) -> Comparison:
    """Decide whether two graphs imply the same independences, and if not, how they differ.

    Equivalent graphs may still differ in causal effects, Verma constraints and "at most" statements.

    Parameters
    ----------
    first, second
        Graphs of any kinds, or models. Variables are matched by name.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> chain = cdn.parse_graph("dag { A -> B -> C }")
    >>> bool(cdn.equivalent(chain, cdn.parse_graph("dag { A <- B -> C }")))
    True
    >>> found = cdn.equivalent(chain, cdn.parse_graph("cdn { f(A, B) g(B, C) }"))
    >>> print(found, found.witness)
    Neither graph implies all that the other does. A _||_ C | B
    >>> [str(claim) for claim in found.only_second]
    ['A _||_ C']
    """
    graphs = graph_of(first), graph_of(second)
    ours, theirs = map(measured, graphs)
    both = set(ours) & set(theirs)
    shared = tuple(name for name in ours if name in both)
    unshared = [tuple(name for name in names if name not in both) for names in (ours, theirs)]
    one, other = (Ancestral(graph, shared) for graph in graphs)
    return Comparison(shared, (unshared[0], unshared[1]), Difference(one, other), Difference(other, one))
