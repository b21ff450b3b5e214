from functools import partial
from itertools import combinations, islice
from random import Random

import networkx as nx
import pytest

from cdn_core import ADMG, QueryError, implied_independencies, independent, random_model
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import GROUPS, group_of, minimal_separators
from cdn_core.graphs.projection import latent_projection
from cdn_core.graphs.separation import judge
from tests.oracles import separation as oracle


def minimal_sets(names, works):
    found = []
    for size in range(len(names) + 1):
        for chosen in map(frozenset, combinations(names, size)):
            if not any(smaller <= chosen for smaller in found) and works(chosen):
                found.append(chosen)
    return found


def keys(claims, part):
    return sorted((*claim.a, *claim.b, sorted(getattr(claim, part))) for claim in claims)


def by_search(graph, works):
    return sorted(
        (a, b, sorted(chosen))
        for a, b in combinations(graph.observed, 2)
        for chosen in minimal_sets([v for v in graph.observed if v not in (a, b)], partial(works, a, b))
    )


@pytest.mark.parametrize("seed", range(40))
def test_the_list_is_every_minimal_separator_once(seed):
    graph = oracle.random_admg(Random(seed), 8, arrows=0.3, arcs=0.1, latent=seed % 3)
    dag = oracle.latent_dag(graph)
    expected = by_search(graph, lambda a, b, given: nx.is_d_separator(dag, a, b, set(given)))
    assert keys(implied_independencies(graph), "given") == expected


@pytest.mark.parametrize("seed", range(20))
def test_bounds_in_a_cdn_are_the_minimal_cuts_of_its_drawing(seed):
    graph = oracle.random_bipartite(Random(seed), 7, latent=seed % 2)
    drawing = nx.Graph(oracle.latent_dag(graph.subgraph(graph.observed)))
    cuts = by_search(graph, lambda a, b, cut: not nx.has_path(nx.restricted_view(drawing, cut, []), a, b))
    for group, part in (("at-most", "at_most"), ("min", "at_min")):
        assert keys(implied_independencies(graph, group), part) == [cut for cut in cuts if cut[2]]


def test_every_listed_statement_is_implied_and_in_its_group():
    rng, seen = Random(0), set()
    for number in range(200):
        graph = oracle.random_graph(rng, 7, latent=number % 3)
        together = list(implied_independencies(graph, GROUPS))
        assert len(set(together)) == len(together)
        assert all(judge(graph, claim) and graph.latent.isdisjoint(claim.names) for claim in together)
        for group in GROUPS:
            assert list(implied_independencies(graph, group)) == [c for c in together if group_of(c) == group]
        seen.update((group_of(claim), bool(claim.given)) for claim in together)
    assert len(seen) == 5


def test_only_minima_separate_the_ends_of_an_inducing_path():
    graph = ADMG("P", [("Q", "S"), ("R", "P")], [("P", "Q"), ("Q", "R"), ("R", "S")])
    assert list(minimal_separators(graph, "P", "S")) == []
    assert list(implied_independencies(graph, GROUPS)) == [Claim.of("P", "S", at_min=["Q", "R"])]
    assert list(implied_independencies(random_model(graph, {"Q": 2}, rng=0), GROUPS)) == []


def test_an_exponential_list_starts_at_once():
    arrows = [edge for i in range(60) for edge in (("A", f"L{i}"), (f"L{i}", f"R{i}"), (f"R{i}", "B"))]
    claims = list(islice(implied_independencies(ADMG(["A", "B"], arrows), involving=["A", "B"]), 300))
    assert len(set(claims)) == 300
    assert {len(claim.given) for claim in claims} == {60}


def test_bad_arguments_are_refused_before_the_first_statement():
    graph = ADMG(["A", "B"])
    with pytest.raises(QueryError, match='no group "all"'):
        implied_independencies(graph, "all")
    with pytest.raises(QueryError, match='"Z"'):
        minimal_separators(graph, "A", "Z")


def test_latent_projection_keeps_every_verdict_among_the_observed():
    rng = Random(1)
    for _ in range(150):
        graph = oracle.random_graph(rng, 8, latent=3)
        projection = latent_projection(graph)
        assert projection.nodes == graph.observed
        for a, b in combinations(graph.observed, 2):
            others = [name for name in graph.observed if name not in (a, b)]
            for given in (chosen for size in range(4) for chosen in combinations(others, size)):
                assert bool(independent(graph, a, b, given)) == bool(independent(projection, a, b, given))
        for _ in range(20):
            claim = oracle.random_claim(rng, graph.observed)
            before, after = judge(graph, claim), judge(projection, claim)
            assert bool(before) <= bool(after)
            assert bool(before and not before.only_for_cdns) == bool(after and not after.only_for_cdns)
