"""What follows from a list of independences, and whether some graph implies just that.

The separations of every kind of graph obey symmetry, decomposition, weak union, contraction, intersection and
composition: they are a compositional graphoid (Sadeghi and Lauritzen 2014). A claim *follows* from a list if
these rules give it. So whatever follows is implied by every graph that implies the list; and if some graph
implies nothing more, that graph shows that nothing else could be derived by any sound rule.

A graphoid is determined by its *elementary* statements, which have one variable on each side. On those the
rules are one: if a ⫫ b given K or K + c, and a ⫫ c given K or K + b, then all four hold. There are
n (n - 1) 2^(n - 3) of them, so the number of variables is limited.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, product

from cdn_core.errors import GraphError, QueryError, TooWideError
from cdn_core.graphs.ancestral import independence_basis
from cdn_core.graphs.claims import Claim, require_both_sides
from cdn_core.graphs.graph import ADMG, Bipartite, FactorGraph, Graph
from cdn_core.graphs.kinds import GraphKind
from cdn_core.graphs.names import require_known
from cdn_core.graphs.separation import judge
from cdn_core.graphs.structure import Pair
from cdn_core.progress import checkpoint

MAX_VARIABLES = 10
MAX_ORIENTATIONS = 5000
"""How many partly oriented graphs `Closure.graph` tries."""

_Statement = tuple[frozenset[str], frozenset[str]]
"""A pair, and what is given."""


def check_claims(names: Sequence[str], claims: Iterable[Claim]) -> None:
    """Refuse what a `Closure` cannot be made of."""
    if len(names) > MAX_VARIABLES:
        raise TooWideError(
            f"What follows from a list of claims is worked out for at most {MAX_VARIABLES} variables, "
            f"and there are {len(names)}."
        )
    for claim in claims:
        require_both_sides(claim)
        require_known(claim.names, dict.fromkeys(names), QueryError)
        if not all(condition.is_bare for condition in claim.conditions):
            raise QueryError(f"{claim} has a value, a bound or do. Give only names after the bar.")


class Closure:
    """All that follows from ``claims`` about the variables ``names``. Test a claim with ``in``.

    Examples
    --------
    >>> closure = Closure("ABC", [Claim("A", "B"), Claim.of("A", "C", given="B")])
    >>> Claim("A", "C") in closure, Claim("B", "C") in closure
    (True, False)
    """

    def __init__(self, names: Sequence[str], claims: Iterable[Claim]) -> None:
        self.names, self.claims = tuple(names), tuple(claims)
        check_claims(self.names, self.claims)
        self._statements = {each for claim in self.claims for each in _elementary(claim)}
        waiting = list(self._statements)
        while waiting:
            checkpoint()
            new = set(self._consequences(*waiting.pop())) - self._statements
            self._statements |= new
            waiting += new

    def __contains__(self, claim: Claim) -> bool:
        return self._statements.issuperset(_elementary(claim))

    def is_that_of(self, graph: Graph) -> bool:
        """Whether a graph on these variables implies all of this, and nothing else."""
        return all(judge(graph, claim) for claim in self.claims) and all(
            claim in self for claim in independence_basis(graph)
        )

    def graph(self, kind: GraphKind) -> Graph | None:
        """A graph of this kind with just these independences and no other variable, or None if there is none.

        It must join the pairs that nothing separates. An ADMG has the independences of its MAG, which joins
        no others, so only the edges' ends are searched for.

        Raises
        ------
        TooWideError
            If that search is given up.
        """
        separators = dict(self._statements)
        joined = [pair for pair in combinations(self.names, 2) if frozenset(pair) not in separators]
        if kind.has_factors:
            scopes = {f"{max(self.names, key=len)} {number}": pair for number, pair in enumerate(joined)}
            graph = (FactorGraph if kind.undirected else Bipartite)(self.names, scopes)
            return graph if self.is_that_of(graph) else None
        search = _orientations(ADMG(self.names), joined, kind, separators)
        for oriented in islice(search, MAX_ORIENTATIONS):
            checkpoint()
            if len(oriented.directed) + len(oriented.bidirected) == len(joined):
                if self.is_that_of(oriented):
                    return oriented
                if len(kind.edges) == 1:  # then the skeleton and its colliders settle every independence
                    return None
        if next(search, None) is not None:
            raise TooWideError(f"No graph was found among the first {MAX_ORIENTATIONS:,} that were tried.")
        return None

    def _consequences(self, pair: frozenset[str], given: frozenset[str]) -> Iterator[_Statement]:
        for a, c in product(pair, self.names):
            if c not in pair:
                other, rest = frozenset((a, c)), given - {c}
                partners = (other, rest), (other, rest | pair - {a})
                if not self._statements.isdisjoint(partners):
                    yield from (*partners, (pair, rest), (pair, rest | {c}))


def _elementary(claim: Claim) -> Iterator[_Statement]:
    """By composition, two sets are independent just if each two of their members are."""
    return ((frozenset(pair), frozenset(claim.given)) for pair in product(claim.a, claim.b))


def _orientations(
    graph: ADMG, left: Sequence[Pair], kind: GraphKind, separators: dict[frozenset[str], frozenset[str]]
) -> Iterator[ADMG]:
    """``graph``, and each way to add the pairs ``left`` in turn with no cycle and the right colliders."""
    yield graph
    for pair in left[:1]:
        ways: list[tuple[list[Pair], list[Pair]]] = []
        ways += [([pair], []), ([(pair[1], pair[0])], [])] if "directed" in kind.edges else []
        ways += [([], [pair])] if "bidirected" in kind.edges else []
        for arrow, arc in ways:
            with suppress(GraphError):  # a cycle
                grown = ADMG(graph.nodes, [*graph.directed, *arrow], [*graph.bidirected, *arc])
                if all(_colliders_fit(grown, name, separators) for name in pair):
                    yield from _orientations(grown, left[1:], kind, separators)


def _colliders_fit(graph: ADMG, name: str, separators: dict[frozenset[str], frozenset[str]]) -> bool:
    """Between two that are not joined, a collider is in none of their separators, and any other in all."""
    heads = {*graph.parents(name), *graph.spouses(name)}
    pairs = map(frozenset, combinations([*heads, *graph.children(name)], 2))
    return all((pair <= heads) != (name in separators[pair]) for pair in pairs if pair in separators)
