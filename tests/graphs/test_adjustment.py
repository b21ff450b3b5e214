"""Adjustment sets and instruments, against every subset and against the numbers that they promise."""

from itertools import combinations, islice, product
from random import Random

import networkx as nx
import numpy as np
import pytest

import cdn_core as cdn
from tests.oracles.effects import table_of
from tests.oracles.separation import latent_dag, paths_between, random_admg, stops_at


def subsets(names):
    return [frozenset(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]


def random_query(seed, count=6, sets=True):
    rng = Random(seed)
    graph = random_admg(rng, count, 0.45, 0.12, latent=seed % 2)
    k, m = rng.choice([(1, 1), (1, 1), (2, 1), (1, 2), (2, 2)]) if sets else (1, 1)
    chosen = rng.sample(graph.observed, k + m)
    if seed % 4:
        chosen.sort(key=graph.order.index)
    return graph, chosen[:k], chosen[k:], [name for name in graph.observed if name not in chosen]


def by_definition(graph, x, y, effect):
    """The criterion, path by path and in the uncut graph."""
    paths = list(paths_between(graph, cdn.Claim(x, y)))
    if effect == "direct":
        barred, others = graph.descendants(y), [path for path in paths if path[1] != ("→",)]
    else:
        ends = [*y]
        for name in y:  # a causal path may pass through one outcome on its way to another
            ends += [
                v
                for nodes, signs in paths_between(graph, cdn.Claim(x, name))
                if set(signs) == {"→"}
                for v in nodes[1:]
            ]
        barred, others = graph.descendants(ends[len(y) :]), [path for path in paths if set(path[1]) != {"→"}]
    return lambda z: barred.isdisjoint(z) and all(stops_at(graph, cdn.Claim.of(x, y, z), *p) for p in others)


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_verdicts_and_minimal_sets_match_every_subset(effect):
    several = 0
    for seed in range(150):
        graph, x, y, others = random_query(seed)
        valid = [z for z in subsets(others) if cdn.check_adjustment(graph, x, y, z, effect)]
        if len(y) == 1:
            assert valid == list(filter(by_definition(graph, x, y, effect), subsets(others))), seed
        listed = list(cdn.adjustment_sets(graph, x, y, effect))
        minimal = [sorted(z) for z in valid if not any(other < z for other in valid)]
        assert sorted(map(sorted, listed)) == sorted(minimal), seed
        several += len(listed) > 1
    assert several


def test_a_set_is_valid_just_if_the_adjustment_formula_gives_the_effect():
    verdicts = set()
    for seed in range(60):
        graph, x, y, others = random_query(seed, 5)
        model, cells = cdn.random_model(graph, 2, seed), list(product((0, 1), repeat=len(x)))
        truth = [table_of(model.do(dict(zip(x, cell, strict=True))), y).ravel() for cell in cells]
        for z in subsets(others):
            joint = table_of(model, [*x, *y, *z]).reshape(len(cells), 2 ** len(y), -1)
            adjusted = (joint / joint.sum(1, keepdims=True) * joint.sum((0, 1))).sum(2)
            verdicts.add(valid := bool(cdn.check_adjustment(graph, x, y, z)))
            assert valid == np.allclose(adjusted, truth, rtol=0, atol=1e-11), (seed, z)
    assert verdicts == {True, False}


def test_a_biasing_path_is_open_in_the_uncut_graph_and_is_not_causal():
    for seed in range(100):
        graph, x, y, others = random_query(seed)
        for z in subsets(others):
            if path := cdn.check_adjustment(graph, x, y, z).path:
                signs = [link.sign for link in path.links]
                assert path.nodes[0] in x and path.nodes[-1] in y and set(signs) != {"→"}
                assert not stops_at(graph, cdn.Claim.of(x, y, z), path.nodes, signs)


def test_a_forbidden_member_comes_with_its_descent():
    graph = cdn.parse_graph("dag { X -> M -> Y -> E; M -> C -> D; X -> F }")
    verdict = cdn.check_adjustment(graph, "X", "Y", ["D", "E", "F"])
    assert verdict.forbidden == {"D": ("M", "C", "D"), "E": ("Y", "E")}
    assert verdict.query.causal_arrows == (("X", "M"), ("M", "Y"))
    assert str(verdict) == (
        "Adjusting for D, E and F is not valid for the total effect of X on Y. "
        "D descends from the mediator M, by M → C → D. E descends from the outcome Y, by Y → E."
    )


def test_instruments_match_a_search_of_every_conditioning_set():
    conditional = 0
    for seed in range(150):
        graph, (x,), (y,), others = random_query(seed, 7, sets=False)
        mediators = graph.descendants(x) & graph.ancestors(y) - {x}
        allowed, cut = set(others) - graph.descendants(mediators), latent_dag(graph)
        cut.remove_edges_from((x, name) for name in mediators)

        def serves(z, w, cut=cut, x=x, y=y):
            return nx.is_d_separator(cut, z, y, set(w)) and not nx.is_d_separator(cut, z, x, set(w))

        ancestral = {z: allowed & (nx.ancestors(cut, y) | nx.ancestors(cut, z)) - {z} for z in allowed}
        found = cdn.instruments(graph, x, y)
        assert set(found) == {z for z in allowed if any(serves(z, w) for w in subsets(ancestral[z]))}, seed
        assert all(serves(z, w) for z, w in found.items())
        conditional += any(found.values())
    assert conditional


def test_exponentially_many_sets_are_listed_lazily():
    arrows = [pair for k in range(500) for pair in ((f"A{k}", "X"), (f"A{k}", f"B{k}"), (f"B{k}", "Y"))]
    graph = cdn.ADMG(directed=[*arrows, ("X", "Y")])
    sets = set(islice(cdn.adjustment_sets(graph, "X", "Y"), 5))
    assert len(sets) == 5 and all(len(z) == 500 and cdn.check_adjustment(graph, "X", "Y", z) for z in sets)


@pytest.mark.parametrize("ask", [cdn.adjustment_sets, cdn.check_adjustment, cdn.instruments, cdn.identify])
def test_bad_questions_are_refused_at_once(ask):
    graph = cdn.ADMG(directed=[("U", "X"), ("X", "Y")], latent="U")
    for arguments, message in [
        ((graph, "X", ["X", "Y"]), "X is both an exposure and an outcome"),
        ((graph, "U", "Y"), "U is latent, so it cannot be an exposure"),
        ((graph, "X", []), "at least one outcome"),
        ((graph, "X", "y"), 'Did you mean "Y"'),
        ((cdn.FactorGraph(factors={"f": ["X", "Y"]}), "X", "Y"), "A factor graph has no arrows"),
        ((cdn.MixedCDN(graph).do({"X": 0}), "X", "Y"), "X is already set"),
    ]:
        with pytest.raises(cdn.QueryError, match=message):
            ask(*arguments)


def test_bad_sets_and_effects_are_refused():
    graph = cdn.ADMG(directed=[("U", "X"), ("X", "Y")], latent="U")
    for keywords, message in [
        ({"given": "U"}, "U is latent"),
        ({"given": "Y"}, "Y is both an outcome and adjusted for"),
        ({"effect": "indirect"}, '"total" or "direct"'),
    ]:
        with pytest.raises(cdn.QueryError, match=message):
            cdn.check_adjustment(graph, "X", "Y", **keywords)


def test_a_set_for_direct_effects_serves_each_outcome_alone():
    valid = 0
    for seed in range(300):
        graph, x, y, others = random_query(seed)
        for z in subsets(others) if len(y) > 1 else ():
            each = all(by_definition(graph, x, [one], "direct")(z) for one in y)
            assert bool(cdn.check_adjustment(graph, x, y, z, "direct")) == each, seed
            valid += each
    assert valid


def test_a_path_through_another_outcome_is_not_direct():
    graph = cdn.parse_graph("dag { X -> A -> M -> B; X -> B }")
    verdict = cdn.check_adjustment(graph, "X", ["A", "B"], effect="direct")
    assert verdict.reason == "The path X → A → M → B is open."
    assert len(verdict.notes) == 2
    assert not list(cdn.adjustment_sets(graph, "X", ["A", "B"], "direct"))
