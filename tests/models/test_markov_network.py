"""Markov networks against the enumerated table, and at the ends of the range of floats."""

import copy
import itertools
import math
import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

import cdn_core as cdn
from cdn_core.engine import junction_tree
from cdn_core.models.ordinal import VariableType

AGREE = np.array([[3.0, 1.0], [1.0, 3.0]])
SIZES = {"A": 2, "B": 3, "C": 4, "D": 3, "E": 2}


def loop(seed):
    """A network with a loop, zeros and a variable without factors, and its unnormalised table."""
    rng, scopes = np.random.default_rng(seed), ["BA", "BC", "DC", "AD", "C"]
    values = [rng.uniform(0.5, 9, [SIZES[name] for name in scope]) for scope in scopes]
    values[1][0, 1] = 0
    model = cdn.MarkovNetwork(map(cdn.Potential, map(list, scopes), values), SIZES)
    return model, np.einsum(",".join(scopes) + ",E->ABCDE", *values, np.ones(2))


def pairwise(graph, values):
    return cdn.MarkovNetwork([cdn.Potential([str(a), str(b)], values) for a, b in graph.edges])


@pytest.mark.parametrize("seed", range(3))
def test_every_query_against_the_table(seed):
    model, table = loop(seed)
    p = table / table.sum()
    assert model.log_normaliser == pytest.approx(np.log(table.sum()))
    cells = dict(zip(SIZES, np.indices(p.shape, sparse=True), strict=True))
    np.testing.assert_allclose(model.pdf(cells), p)
    pair = p.sum(axis=(0, 3, 4))
    b, c = np.indices(pair.shape, sparse=True)
    np.testing.assert_allclose(model.cdf({"B": b, "C": c}), pair.cumsum(0).cumsum(1))
    np.testing.assert_allclose(model.pdf({"B": b}, given={"C": c}), pair / pair.sum(0))
    assert model.probability({"C": (0, 2)}, above={"B": 0}) == pytest.approx(
        pair[1:, 1:3].sum() / pair[1:].sum()
    )
    assert model.quantile("C", 0.5, given={"B": 1}) == (pair[1].cumsum() / pair[1].sum()).searchsorted(0.5)
    assert model.conditional_cdfs({"B": 1, "C": 2})["C"] == pytest.approx(pair[1, :3].sum() / pair[1].sum())
    assert model.pdf({"B": []}).shape == (0,)

    kept = p * (cells["A"] == 1) * (cells["C"] <= 2)
    beliefs = model.beliefs({"A": 1}, at_most={"C": 2})
    for axis, name in enumerate(SIZES):
        want = np.einsum(kept, range(5), [axis]) / kept.sum()
        np.testing.assert_allclose(beliefs[name].probabilities, want)
    assert beliefs["A"]["1"] == 1

    for want, conditions in [(p, {}), (kept / kept.sum(), {"given": {"A": 1}, "at_most": {"C": 2}})]:
        rows = model.sample(30_000, rng=seed, **conditions).to_numpy()
        counts = np.bincount(np.ravel_multi_index(rows.T, p.shape), minlength=p.size).reshape(p.shape)
        assert stats.chisquare(counts[want > 0], 30_000 * want[want > 0]).pvalue > 1e-3


def test_impossible_evidence_is_named():
    model, _ = loop(0)
    for ask in (model.beliefs, lambda given: model.sample(1, given=given), lambda g: model.pdf({"A": 0}, g)):
        with pytest.raises(cdn.QueryError, match="B = 0 and C = 1"):
            ask({"B": 0, "C": 1})


def test_a_long_chain_with_evidence_everywhere():
    count = 10_000
    factors = [cdn.Potential([f"H{i}", f"H{i + 1}"], 1e300 * AGREE) for i in range(count - 1)]
    factors += [cdn.Potential([f"H{i}", f"O{i}"], 1e-300 * AGREE) for i in range(count)]
    model = cdn.MarkovNetwork(factors)
    seen = np.random.default_rng(0).integers(2, size=count)
    beliefs = model.beliefs({f"O{i}": level for i, level in enumerate(seen.tolist())})
    filtered = np.ones(2)
    for level in seen:
        filtered = filtered @ AGREE * AGREE[level]
        filtered /= filtered.sum()
    np.testing.assert_allclose(beliefs[f"H{count - 1}"].probabilities, filtered, rtol=1e-10)
    want = math.log(2) + (2 * count - 1) * math.log(4) - math.log(1e300)
    assert model.log_normaliser == pytest.approx(want, rel=1e-10)


def test_evidence_revives_what_underflowed():
    extreme = [[1e300, 1e-300], [1e-300, 1e300]]
    model = cdn.MarkovNetwork([cdn.Potential(["A", "B"], extreme), cdn.Potential(["B", "C"], AGREE)])
    assert model.beliefs({"A": 0, "B": 1})["C"]["1"] == pytest.approx(0.75)
    assert model.logpdf({"A": 0, "B": 1}) == pytest.approx(-600 * math.log(10) - math.log(2))


def test_evidence_whose_probability_is_an_exact_subnormal():
    model = pairwise(nx.path_graph(1060), np.ones((2, 2)))
    beliefs = model.beliefs({str(v): 0 for v in range(1060) if v % 200})
    for belief in beliefs.values():
        assert belief["0"] in (0.5, 1)


def test_thousands_of_observed_neighbours():
    model = pairwise(nx.star_graph(3001), AGREE)
    assert model.beliefs({str(v): v % 2 for v in range(1, 3002)})["0"]["1"] == pytest.approx(0.75)


def test_evidence_narrows_a_network_that_is_too_wide(monkeypatch):
    graph = nx.complete_graph(12)
    given = {str(v): v % 3 % 2 for v in range(7)}
    want = pairwise(graph, AGREE**0.2).beliefs(given)
    monkeypatch.setattr(junction_tree, "MAX_CELLS", 100)
    model = pairwise(graph, AGREE**0.2)
    for ask in (model.beliefs, lambda: model.log_normaliser, lambda: model.sample(1)):
        with pytest.raises(cdn.TooWideError, match="a clique of 12 variables"):
            ask()
    for name, belief in model.beliefs(given).items():
        np.testing.assert_allclose(belief.probabilities, want[name].probabilities)
    assert model.pdf({"11": 1}, given) == pytest.approx(want["11"]["1"])
    assert model.sample(4000, 0, given)["11"].mean() == pytest.approx(want["11"]["1"], abs=0.03)


def test_the_normaliser_of_a_grid():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4))
    spins = np.array(list(itertools.product([0, 1], repeat=16)))
    logs = sum(np.log(AGREE)[spins[:, a], spins[:, b]] for a, b in graph.edges)
    assert pairwise(graph, AGREE).log_normaliser == pytest.approx(special.logsumexp(logs))


def test_it_is_a_value():
    levels = {"B": VariableType(("x", "y"), ordered=False), "A": ["no", "yes"]}
    model = cdn.MarkovNetwork({"f": cdn.Potential(["A", "B"], AGREE)}, levels, latent=["A"])
    assert model.variables == ("B", "A")
    assert model == pickle.loads(pickle.dumps(model)) == copy.deepcopy(model)
    renamed = model.renamed({"A": "Z", "f": "g"})
    assert (renamed.factors["g"].variables, renamed.latent) == (("Z", "B"), {"Z"})
    assert {renamed.renamed({"Z": "A", "g": "f"})} == {model} != {renamed}
    with pytest.raises(cdn.QueryError, match="B"):
        model.cdf({"B": "x"})
    assert not cdn.MarkovNetwork().beliefs()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: cdn.Potential(["A"], [1, -2]), "at least 0, got -2"),
        (lambda: cdn.Potential(["A"], [1, np.nan]), "finite"),
        (lambda: cdn.Potential(["A"], [0, 0]), "all its values are 0"),
        (lambda: cdn.Potential(["A", "B"], [1, 2]), "one axis a variable"),
        (lambda: cdn.Potential(["A", "A"], AGREE), "lists A twice"),
        (lambda: cdn.Potential(["A", "B"], [[1, 2], [3]]), "rows of equal length"),
        (lambda: cdn.MarkovNetwork([cdn.Potential("A", [1, 2])], {"A": 3}), "A has 3 levels, but 2"),
        (lambda: cdn.MarkovNetwork([], {"A": VariableType()}), "A needs levels"),
        (lambda: cdn.MarkovNetwork([], {"A": ["x", "x"]}), "A: The level"),
        (lambda: cdn.MarkovNetwork([cdn.Sigmoid(["X"])]), "must be Potentials"),
        (lambda: cdn.MarkovNetwork([cdn.Potential("A", [1, 0]), cdn.Potential("A", [0, 1])]), "contradict"),
    ],
)
def test_bad_input_is_named(build, words):
    with pytest.raises(cdn.ModelError, match=words):
        build()


def test_a_large_tree_gives_the_same_beliefs_narrowed_or_whole():
    model, given = pairwise(nx.complete_graph(21), AGREE**0.1), {"0": 1, "1": 1, "2": 0}
    ups = np.arange(19)  # among the 18 others, which are alike
    agreeing = special.comb(ups + 2, 2) + special.comb(19 - ups, 2)
    weights = special.comb(18, ups) * 3 ** (0.1 * agreeing)
    assert model.beliefs(given)["20"]["1"] == pytest.approx(weights @ ups / 18 / weights.sum())
    assert model.beliefs()["20"]["1"] == pytest.approx(0.5)
