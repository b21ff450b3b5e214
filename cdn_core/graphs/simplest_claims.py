"""The simplest claim that shows a graph, or a guess at a Markov blanket, to be wrong.

Simplest means one variable on each side, and the fewest conditions. Among those, one with an open path comes
first, since a path can be seen, and the shortest path before the others.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import combinations
from math import comb

from cdn_core.graphs.ancestral import measured
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.dependence import markov_blanket
from cdn_core.graphs.equivalence import equivalent
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.graphoid import Closure
from cdn_core.graphs.separation import Verdict, judge
from cdn_core.progress import checkpoint

MAX_TRIED = 12_000
"""Claims that are tried one by one. These are all that there are about ten variables."""


def difference_from_graph(graph: Graph, target: Graph) -> Verdict | None:
    """The verdict of ``graph`` on the simplest claim on which ``target`` differs, if there is one.

    If that lies beyond `MAX_TRIED`, it is a claim from which `equivalent` could drop no condition.
    """
    comparison = equivalent(graph, target)
    if (witness := comparison.witness) is None:
        return None
    found = _first_difference(graph, comparison.shared, lambda claim: bool(judge(target, claim)))
    return judge(graph, witness) if found is None else found


def difference_from_closure(graph: Graph, closure: Closure) -> Verdict | None:
    """The verdict of ``graph`` on the simplest claim that it implies or that follows, but not both."""
    return (
        None if closure.is_that_of(graph) else _first_difference(graph, closure.names, closure.__contains__)
    )


def difference_from_blanket(graph: Graph, name: str, guess: Collection[str]) -> Verdict | None:
    """An open path to a member that ``guess`` lacks, or else the verdict that one of its own is spare."""
    blanket, given = markov_blanket(graph, name), [each for each in measured(graph) if each in guess]
    if missed := [each for each in blanket if each not in given]:
        # Were all their paths blocked, composition and contraction would make the guess a blanket.
        return _simplest(judge(graph, Claim.of(name, each, given)) for each in missed)
    spare = next((each for each in given if each not in blanket), None)
    return None if spare is None else judge(graph, Claim.of(name, spare, [v for v in given if v != spare]))


def _first_difference(graph: Graph, names: Sequence[str], wanted: Callable[[Claim], bool]) -> Verdict | None:
    def wrong(size: int) -> Iterator[Verdict]:
        for a, b in combinations(names, 2):
            checkpoint()
            for given in combinations([name for name in names if name not in (a, b)], size):
                claim = Claim.of(a, b, given)
                if bool(verdict := judge(graph, claim)) != wanted(claim):
                    yield verdict

    tried = 0
    for size in range(len(names) - 1):
        tried += comb(len(names), 2) * comb(len(names) - 2, size)
        if tried > MAX_TRIED:
            break
        if (found := _simplest(wrong(size))) is not None:
            return found
    return None


def _simplest(verdicts: Iterable[Verdict]) -> Verdict | None:
    return min(
        verdicts, key=lambda each: (bool(each), len(each.path.links) if each.path else 0), default=None
    )
