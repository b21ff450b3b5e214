"""Continuous and hybrid models against closed forms, brute-force integrals and their own samples."""

import pickle
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import stats

from cdn_core.errors import ModelError
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.approximate import Approximate, error_of
from cdn_core.models.measure import log_measure
from cdn_core.models.mixed.district_terms import copula_roles
from cdn_core.models.mixed.editing import default_marginal, with_levels, with_marginal
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.random_model import random_model
from tests.oracles.mixed import FOUR_CYCLE, INSTRUMENT, VERMA, gaussian_moments, integrated, random_admg

TRIANGLE = ADMG(directed=[("A", "B"), ("B", "C"), ("A", "C")], bidirected=[("A", "B"), ("B", "C")])
THETAS = {"frank": -5, "gaussian": 0.6, "clayton": 1.5, "gumbel": 1.7}


def triangle(family, kinds):
    """A non-barren district whose variables are of these kinds: line, experts or ordinal."""
    model = MixedCDN(TRIANGLE, {}, [UnitCopula(edge, family, THETAS[family]) for edge in TRIANGLE.bidirected])
    for name, kind in zip("ABC", kinds, strict=True):
        if kind == "o":
            model = with_levels(model, name, 3)
        elif kind == "e":
            model = with_marginal(model, name, default_marginal(model, name, "experts"))
    return model


def span(model, name, low=None, high=None):
    whole = (-1, 2) if name in model.levels else (-7, 7)
    return (whole[0] if low is None else low, whole[1] if high is None else high)


CASES = [(family, "lll") for family in THETAS] + [
    ("frank", k) for k in ("ele", "lel", "olo", "lol", "ool", "llo")
]


@pytest.mark.parametrize(("family", "kinds"), CASES)
def test_the_joint_integrates_to_one_and_matches_its_samples(family, kinds):
    model = triangle(family, kinds)
    assert integrated(model, {}, {name: span(model, name) for name in "ABC"}, 90) == pytest.approx(
        1, abs=2e-3
    )
    sample = model.sample(40_000, 0)
    box = {"A": span(model, "A", high=1), "B": span(model, "B", low=0), "C": span(model, "C", 0, 1)}
    share = (
        np.mean([sample[name].between(*ends, inclusive="right") for name, ends in box.items()], axis=0) == 1
    )
    assert integrated(model, {}, box, 40) == pytest.approx(share.mean(), abs=0.007)


@pytest.mark.parametrize(("family", "kinds"), CASES)
def test_hidden_and_ranged_ancestors_are_integrated_over_their_ranges(family, kinds):
    model = triangle(family, kinds)
    whole = {name: span(model, name) for name in "AB"}
    bounded = {"A": span(model, "A", high=1), "B": span(model, "B", low=0)}
    conditional = integrated(model, {"C": 1}, bounded, 150) / model.probability(
        {"A": (None, 1), "B": (0, None)}
    )
    for found, expected in [
        (model.pdf({"C": 1}), integrated(model, {"C": 1}, whole, 200)),
        (model.pdf({"A": 0, "C": 1}), integrated(model, {"A": 0, "C": 1}, {"B": whole["B"]}, 400)),
        (model.pdf({"C": 1}, at_most={"A": 1}, above={"B": 0}), conditional),
        (
            model.cdf({"B": 0, "C": 1}),
            integrated(model, {}, {**whole, "B": span(model, "B", high=0), "C": span(model, "C", high=1)}),
        ),
    ]:
        assert abs(found - expected) <= error_of(found) + 2e-4 * expected
        assert error_of(found) < 0.01 * expected


def test_a_pair_has_the_textbook_frank_density():
    model = MixedCDN(ADMG(bidirected=[("X", "Y")]), {}, [UnitCopula(["X", "Y"], "frank", 3)])
    a, b, c = -np.expm1(-3 * stats.norm.cdf([0.4, -1.1, np.inf]))
    expected = 3 * c * (1 - a) * (1 - b) / (c - a * b) ** 2 * stats.norm.pdf([0.4, -1.1]).prod()
    assert model.pdf({"X": 0.4, "Y": -1.1}) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_gaussian_models_are_exact_far_into_the_tails(seed):
    dag = random_admg(14, np.random.default_rng(seed), arcs=0)
    pairs = [("V0", "V5"), ("V3", "V9")]
    copulas = [UnitCopula(pair, "gaussian", rho) for pair, rho in zip(pairs, (0.7, -0.5), strict=True)]
    model = MixedCDN(ADMG(dag.nodes, dag.directed, pairs), random_model(dag, rng=seed).marginals, copulas)
    mean, cov = gaussian_moments(model)
    names = dag.order[-3:]
    places = [dag.index[name] for name in names]
    x = np.array([[0.1, -0.3, 0.5], [9, -8, 7]])
    found = model.logpdf(dict(zip(names, x.T, strict=True)))
    assert not isinstance(found, Approximate)
    np.testing.assert_allclose(
        found, stats.multivariate_normal(mean[places], cov[np.ix_(places, places)]).logpdf(x)
    )
    last = stats.norm(mean[places[-1]], np.sqrt(cov[places[-1], places[-1]]))
    for found, expected in [
        (model.logcdf({names[-1]: -20}), last.logcdf(-20)),
        (model.log_probability({names[-1]: (20, None)}), last.logsf(20)),
        (model.quantile(names[-1], 1e-9), last.ppf(1e-9)),
    ]:
        assert abs(found - expected) <= error_of(found) + 1e-8 < 0.01


def test_a_bound_on_a_parent_gives_the_skew_normal():
    model = MixedCDN(ADMG(directed=[("X", "Y")]), {"Y": LinearGaussian(["X"], 0, [0.8], 0.6)})
    y = np.array([-60, -2, 0, 3, 60])
    found = model.logpdf({"Y": y}, above={"X": 0})
    assert not isinstance(found, Approximate)
    np.testing.assert_allclose(found, np.log(2) + stats.norm.logpdf(y) + stats.norm.logcdf(y * 0.8 / 0.6))


@pytest.mark.parametrize("family", THETAS)
@pytest.mark.parametrize(("z", "y"), [(0, 14), (3, -12), (-9, -15)])
def test_quadrature_keeps_its_digits_in_the_tails(family, z, y):
    model = MixedCDN(INSTRUMENT, {}, [UnitCopula(["X", "Y"], family, THETAS[family])])
    x = np.linspace(-20, 20, 40_001)
    expected = np.logaddexp.reduce(model.logpdf({"Z": z, "X": x, "Y": y})) + np.log(x[1] - x[0])
    found = model.logpdf({"Z": z, "Y": y})
    assert abs(found - expected) <= error_of(found) + 1e-9 < 1e-6


def test_an_upper_tail_beyond_the_reach_of_log_u_mirrors_the_lower_one():
    model = MixedCDN(VERMA)  # a lone Frank copula is symmetric about the centre
    upper, lower = model.log_probability({"D": ([25, 90], None)}), model.logcdf({"D": [-25, -90]})
    np.testing.assert_allclose(upper, lower, rtol=1e-8)


def test_the_error_of_a_large_gaussian_copula_is_passed_on():
    copula = UnitCopula(list("ABCDEF"), "gaussian", np.eye(6) + 0.4 * (np.eye(6, k=1) + np.eye(6, k=-1)))
    model = MixedCDN(ADMG(bidirected=combinations("ABCDEF", 2)), {}, [copula])
    assert error_of(model.logcdf(dict.fromkeys("ABCDEF", 0))) == copula.accuracy > 0


def test_non_ancestors_drop_out_and_a_markov_blanket_needs_no_integral():
    assert not isinstance(MixedCDN(FOUR_CYCLE).pdf({"A": 0, "B": 1}, at_most={"D": 0}), Approximate)
    longer = MixedCDN(ADMG(directed=[*VERMA.directed, ("D", "E")], bidirected=VERMA.bidirected))
    found = longer.logpdf({"E": 1}, given={"D": 2})
    assert not isinstance(found, Approximate)
    assert found == pytest.approx(longer.marginals["E"].log_pdf(1, {"D": 2}))


def test_infinite_and_empty_points():
    model = MixedCDN(VERMA)
    assert model.pdf({"C": [np.inf, -np.inf], "D": 0}).tolist() == [0, 0]
    np.testing.assert_allclose(model.cdf({"C": [np.inf, -np.inf], "D": np.inf}), [1, 0])
    assert model.probability({"B": (1, 1), "D": (0, 1)}) == 0
    assert model.pdf({"D": []}).shape == (0,)
    assert MixedCDN(ADMG()).sample(2).shape == (2, 0)


def test_copula_roles_split_the_joint():
    model = triangle("gumbel", "loe")
    rows = model.sample(20, 0)
    roles, rest = copula_roles(model.marginals, [copula.variables for copula in model.copulas], rows)
    np.testing.assert_allclose(log_measure(model.copulas, roles) + rest, model.logpdf(rows))


@pytest.mark.parametrize("dense", [False, True])
def test_defaults_are_well_scaled_and_dependent_at_any_depth(dense):
    names = [f"V{index}" for index in range(40)]
    graph = random_admg(40, np.random.default_rng(0), 0.6, 0.03) if dense else ADMG(directed=pairwise(names))
    sample = MixedCDN(graph).sample(4000, 0)
    assert sample.std().between(0.75, 1.3).all()
    assert sample.mean().abs().max() < 0.3
    correlations = sample.corr()
    assert min(correlations.loc[edge] for edge in graph.directed) > 0.1


def test_a_model_is_a_value():
    model = triangle("clayton", "elo")
    model.pdf({"C": 0})
    assert pickle.loads(pickle.dumps(model)) == model != triangle("frank", "elo")
    swapped = model.renamed({"A": "B", "B": "A"})
    assert swapped.pdf({"B": 0.2, "A": 1, "C": 2}) == pytest.approx(model.pdf({"A": 0.2, "B": 1, "C": 2}))
    assert hash(swapped.renamed({"A": "B", "B": "A"})) == hash(model)


@pytest.mark.parametrize(
    ("marginals", "copulas", "words"),
    [
        ({"Q": LinearGaussian()}, None, 'no variable named "Q"'),
        ({"X": LinearGaussian()}, None, "parents of X are Z in the graph, but none"),
        ({"X": stats.norm()}, None, "must be a LinearGaussian"),
        ({"X": ProbabilityTable(["Z"], ["a", "b"], [[1, 0], [0, 1]])}, None, "parent Z is continuous"),
        ({}, [UnitCopula(["Z", "Y"])], "needs the edge Z <-> Y"),
    ],
)
def test_a_model_that_does_not_fit_its_graph_is_refused(marginals, copulas, words):
    with pytest.raises(ModelError, match=words):
        MixedCDN(INSTRUMENT, marginals, copulas)
