"""Ordinal models against their enumerated tables."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from cdn_core.errors import QueryError
from cdn_core.graphs.graph import ADMG, Bipartite
from cdn_core.graphs.projection import latent_projection
from cdn_core.graphs.separation import independent
from cdn_core.models.approximate import Approximate
from cdn_core.models.mixed.editing import with_cover
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.random_model import random_model
from tests.oracles.mixed import dependence, inclusion_exclusion, joint_table, random_admg


def ordinal_model(seed):
    rng = np.random.default_rng(seed)
    graph = random_admg(3 + seed % 4, rng)
    model = random_model(graph, {name: int(rng.integers(2, 4)) for name in graph.nodes}, rng)
    return with_cover(model, "cliques") if seed % 3 == 0 else model


def assert_has_exactly_the_independences(table, graph):
    names = graph.nodes
    for a, b in combinations(range(len(names)), 2):
        others = set(range(len(names))) - {a, b}
        for given in (chosen for size in range(len(others) + 1) for chosen in combinations(others, size)):
            verdict = independent(graph, [names[a]], [names[b]], [names[place] for place in given])
            gap = dependence(table, a, b, given)
            assert gap < 1e-12 if verdict else gap > 1e-8, (names[a], names[b], given, gap)


@pytest.mark.parametrize("seed", range(40))
def test_pmf_sums_to_one_equals_inclusion_exclusion_and_has_exactly_the_independences(seed):
    model = ordinal_model(seed)
    table = joint_table(model)
    assert table.sum() == pytest.approx(1, abs=1e-12)
    np.testing.assert_allclose(table, inclusion_exclusion(model), rtol=1e-8, atol=1e-12)
    assert_has_exactly_the_independences(table, model.graph)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_model_on_a_cdn_graph_is_generic(seed):
    rng = np.random.default_rng(seed)
    names = list("ABCDEF")
    graph = Bipartite(
        names, {f"f{k}": rng.choice(names, rng.integers(1, 4), replace=False) for k in range(5)}
    )
    assert_has_exactly_the_independences(joint_table(random_model(graph, 3, rng)), graph)


@pytest.mark.parametrize("seed", range(20))
def test_latent_projection_keeps_every_verdict_and_describes_the_margin(seed):
    rng = np.random.default_rng(seed)
    full = random_admg(6, rng, arcs=0.15)
    graph = ADMG(full.nodes, full.directed, full.bidirected, full.nodes[4:])
    margin = joint_table(random_model(graph, 3, rng)).sum(axis=(4, 5))
    assert_has_exactly_the_independences(margin, latent_projection(graph))


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_roles_equals_a_sum_over_the_table(seed):
    model, rng = ordinal_model(seed), np.random.default_rng(seed)
    table = inclusion_exclusion(model)
    index = dict(zip(model.variables, np.indices(table.shape), strict=True))
    for _ in range(4):
        target, *others = map(str, rng.permutation(model.variables))
        conditions, kept = {"given": {}, "at_most": {}, "above": {}}, table
        for name in others:
            kind, level = rng.choice([*conditions, "none", "none"]), rng.integers(len(model.levels[name]) - 1)
            if kind != "none":
                conditions[kind][name] = level
                compare = {"given": np.equal, "at_most": np.less_equal, "above": np.greater}[kind]
                kept = kept * compare(index[name], level)
        expected = np.bincount(index[target].ravel(), kept.ravel()) / kept.sum()
        levels = {target: np.arange(len(expected))}
        found = model.pdf(levels, **conditions)
        assert not isinstance(found, Approximate)
        np.testing.assert_allclose(found, expected, rtol=1e-7)
        np.testing.assert_allclose(model.cdf(levels, **conditions), expected.cumsum(), rtol=1e-7)


def test_a_long_chain_is_summed_exactly():
    names = [f"V{index}" for index in range(300)]
    step = np.array([[0.999, 0.001], [0.002, 0.998]])
    tables = {child: ProbabilityTable([parent], ["0", "1"], step) for parent, child in pairwise(names)}
    model = MixedCDN(
        ADMG(directed=pairwise(names)), {"V0": ProbabilityTable([], ["0", "1"], [1, 0]), **tables}
    )
    found = model.pdf({"V299": [0, 1]})
    assert not isinstance(found, Approximate)
    np.testing.assert_allclose(found, np.linalg.matrix_power(step, 299)[0], rtol=1e-11)


def test_a_dag_of_36_is_exact_and_matches_its_samples():
    model = random_model(random_admg(36, np.random.default_rng(1), arrows=0.1, arcs=0.005), 3, 0)
    a, b = model.graph.order[-2:]
    found, sample = model.pdf({a: [[0], [1], [2]], b: [0, 1, 2]}), model.sample(50_000, 0)
    assert not isinstance(found, Approximate)
    np.testing.assert_allclose(found.ravel(), np.bincount(3 * sample[a] + sample[b]) / 50_000, atol=0.007)


def test_a_graph_too_wide_to_sum_is_simulated_and_says_so():
    names = [f"V{index}" for index in range(24)]
    model = random_model(ADMG(names, pairwise(names), pairwise(names)), 3, 0)
    found, sample = model.pdf({"V23": [0, 1, 2]}), model.sample(100_000, 0)
    assert np.all(np.abs(found - np.bincount(sample["V23"]) / 100_000) < found.error + 0.005)
    assert 0 < found.error.max() < 0.02


def test_an_impossible_condition_is_refused_even_where_it_would_cancel():
    model = MixedCDN(ADMG(["A", "X"]), {"A": ProbabilityTable([], ["no", "yes"], [1, 0])})
    with pytest.raises(QueryError, match="A = yes has zero probability"):
        model.pdf({"X": 0}, given={"A": "yes"})
    with pytest.raises(QueryError, match="zero probability"):
        model.pdf({"A": "no"}, given={"X": np.inf})
