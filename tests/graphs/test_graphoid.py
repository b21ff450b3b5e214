"""What follows from a list of claims, and which graph has just that, against enumeration."""

from itertools import combinations, pairwise
from random import Random

import pytest

from cdn_core import ADMG, Claim, QueryError, parse_claim
from cdn_core.graphs.graphoid import Closure
from cdn_core.graphs.kinds import GRAPH_KINDS
from cdn_core.graphs.simplest_claims import difference_from_graph
from tests.oracles.small_graphs import consequences, elementary, graphs_of, independences, subsets

NAMES = tuple("ABCD")
CLAIMS = [
    Claim.of(a, b, given)
    for a, b in combinations(NAMES, 2)
    for given in subsets([name for name in NAMES if name not in (a, b)])
]


def test_a_closure_is_what_the_rules_give_and_has_a_graph_just_if_there_is_one():
    rng, outcomes = Random(0), set()
    models = {key: set(map(independences, graphs_of(key, NAMES))) for key in ("dag", "bidirected", "factor")}
    models["cdn"] = models["bidirected"]
    for _ in range(150):
        claims = rng.sample([*CLAIMS, parse_claim("A, B _||_ C, D")], rng.randint(0, 3))
        closure, wanted = Closure(NAMES, claims), consequences(claims)
        assert {elementary(*c.a, *c.b, c.given) for c in CLAIMS if c in closure} == wanted
        for key, possible in models.items():
            graph = closure.graph(GRAPH_KINDS[key])
            assert (graph is not None) == (wanted in possible)
            assert graph is None or (independences(graph) == wanted and GRAPH_KINDS[key].allows(graph))
            outcomes.add((key, graph is None))
    assert len(outcomes) == 8


def test_an_admg_is_found_for_the_independences_of_any_admg():
    for graph in Random(0).sample(graphs_of("admg", NAMES), 100):
        claims = [Claim.of(*sorted(pair), sorted(given)) for pair, given in independences(graph)]
        assert independences(Closure(NAMES, claims).graph(GRAPH_KINDS["admg"])) == independences(graph)


@pytest.mark.parametrize(
    ("names", "text", "fault"),
    [("ABC", "A _||_ B | C <= 0", "only names"), ("AB", "A _||_ C", "C"), ("ABCDEFGHIJK", "A _||_ B", "10")],
)
def test_what_has_no_closure_is_refused(names, text, fault):
    with pytest.raises(QueryError, match=fault):
        Closure(names, [parse_claim(text)])


def test_large_graphs_are_told_apart_too():
    names = [f"V{number}" for number in range(40)]
    chain = list(pairwise(names))
    verdict = difference_from_graph(ADMG(names, chain), ADMG(names, [*chain, ("V5", "V7")]))
    assert verdict and len(verdict.claim.given) == 1
