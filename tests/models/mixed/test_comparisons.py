"""The slides' points of comparison: covariance graphs, Moebius parameters and the Verma constraint."""

import numpy as np
import pytest
from scipy import stats

from cdn_core.errors import ModelError
from cdn_core.factors.copula import Copula
from cdn_core.factors.table import Table
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.covariance_graph import CovarianceGraph, contrast, matching_gaussian
from cdn_core.models.mixed.experts import Experts, with_expert_count
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.moebius import Moebius, cdn_constraints, compare_with_moebius, moebius_of
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.mixed.verma import verma_functional
from cdn_core.models.ordinal import Ordinal
from tests.oracles.mixed import FOUR_CYCLE, VERMA, dependence, joint_table, random_admg

CHAIN = ADMG(bidirected=[("A", "B"), ("B", "C")])
COVARIANCE = np.array([[1, 0.6, 0], [0.6, 1, 0.6], [0, 0.6, 1]])


def binary_cdn(scopes, rng):
    return CDN([Table(list(s), rng.dirichlet([2] * 2 ** len(s)).reshape([2] * len(s))) for s in scopes])


def test_a_covariance_graph_is_the_normal_distribution_and_not_a_cdn():
    model = CovarianceGraph(CHAIN, COVARIANCE, [1, 0, -2])
    expected = stats.multivariate_normal([1, 0, -2], COVARIANCE).logpdf([0.3, 1, 2])
    assert model.logpdf({"A": 0.3, "B": 1, "C": 2}) == pytest.approx(expected)
    whole, left = model.cdf({"A": 1, "B": 0, "C": -2}), model.cdf({"A": 1, "B": 0})
    assert float(whole) == pytest.approx(1 / 8 + 2 * np.arcsin(0.6) / (4 * np.pi))
    assert left**2 - whole / 2 > 0.01
    assert model.quantile("C", 0.5, given={"B": 1}) == pytest.approx(-1.4)
    np.testing.assert_allclose(model.sample(20_000, 0).cov(), COVARIANCE, atol=0.04)
    with pytest.raises(ModelError, match="A and C have no edge"):
        CovarianceGraph(CHAIN, COVARIANCE + 0.01)


def test_the_matching_gaussian_has_the_correlations():
    match = matching_gaussian(CovarianceGraph(CHAIN, 4 * COVARIANCE))
    assert np.all(np.abs(match.correlations - COVARIANCE) <= match.correlations.error + 1e-12)
    np.testing.assert_allclose(match.model.covariance, 4 * COVARIANCE, rtol=0.02)
    cycle = matching_gaussian(MixedCDN(FOUR_CYCLE)).model
    assert cycle.covariance[0][3] == 0 < cycle.covariance[0][1]
    with pytest.raises(ModelError, match="without arrows"):
        matching_gaussian(MixedCDN(VERMA))


def pair(one, other, family="gaussian", theta=0.6):
    return CDN([Copula(["A", "B"], family, theta, [one, other])])


@pytest.mark.parametrize(
    "heavy", [stats.t(0.01), stats.t(1), stats.t(2), stats.cauchy(), stats.pareto(2), stats.levy_l()]
)
def test_no_gaussian_matches_a_variable_without_a_variance(heavy):
    with pytest.raises(ModelError, match="tails of B are too heavy"):
        matching_gaussian(pair(stats.norm(), heavy))


def test_a_maximum_has_the_heaviest_upper_tail_and_the_lightest_lower_one():
    with pytest.raises(ModelError, match="too heavy"):
        matching_gaussian(CDN([Copula(["A"], marginals=[stats.t(1)]), Copula(["A"])]))
    assert matching_gaussian(CDN([Copula(["A"], marginals=[stats.levy_l()]), Copula(["A"])]))


@pytest.mark.parametrize("theta", [-0.95, 0.3, 0.999])
@pytest.mark.parametrize(
    "marginal",
    [
        stats.t(2.5),
        stats.t(3),
        stats.lognorm(2),
        stats.gamma(0.1),
        stats.beta(0.2, 0.2),
        stats.norm(1e6, 1e-3),
    ],
)
def test_the_moments_are_within_their_stated_errors(marginal, theta):
    match = matching_gaussian(pair(marginal, marginal, theta=theta))
    # Integrate over the two independent normal scores behind the copula.
    z = np.linspace(-13, 13, 261)
    weights = stats.norm.pdf(z) / stats.norm.pdf(z).sum()

    def standard(scores):
        tail = stats.norm.sf(np.abs(scores))
        return (
            np.where(scores < 0, marginal.ppf(tail), marginal.isf(tail)) - marginal.mean()
        ) / marginal.std()

    true = (weights * standard(z)) @ standard(theta * z[:, None] + np.sqrt(1 - theta**2) * z) @ weights
    assert abs(float(match.correlations[0, 1]) - true) <= match.correlations.error[0, 1] < 0.02
    assert match.model.mean[0] == pytest.approx(marginal.mean(), rel=0, abs=1e-3 * marginal.std())
    assert match.model.covariance[0][0] == pytest.approx(marginal.var(), rel=2e-3)


def test_the_moments_of_levels_and_of_distant_humps():
    model = random_model(CHAIN, 3, 0)
    cells = np.indices((3, 3, 3)).reshape(3, -1)
    covariance = np.cov(cells, aweights=joint_table(model).ravel(), ddof=0)
    np.testing.assert_allclose(matching_gaussian(model).model.covariance, covariance, atol=1e-12)
    humps = Experts([], [0, 1000], [[], []], [1, 1], [0, np.log(1e-6 / (1 - 1e-6))], [[], []])
    [[variance]] = matching_gaussian(MixedCDN(ADMG(["A"]), {"A": humps})).model.covariance
    assert variance == pytest.approx(2, rel=1e-3)


def test_a_cutpoint_counts_among_the_written_parameters():
    model = CDN([Copula(["A", "B"]), Table(["C"], [0.5, 0.5])], ordinal=dict.fromkeys("AB", Ordinal(2)))
    assert compare_with_moebius(model).model_count == 5 + 2 + 2


@pytest.mark.parametrize("seed", range(8))
def test_moebius_parameters_give_back_the_pmf_and_obey_the_constraints(seed):
    rng = np.random.default_rng(seed)
    mixed = random_model(random_admg(5, rng, arrows=0, arcs=0.5), 2, rng)
    for model in (mixed, binary_cdn(["ABC", "BCD", "DE", "AE"], rng)):
        comparison = compare_with_moebius(model)
        np.testing.assert_allclose(comparison.moebius.pmf(), joint_table(model), atol=1e-12)
        for constraint in comparison.constraints:
            left, right = constraint.sides(comparison.moebius)
            assert left == pytest.approx(right, rel=1e-10)


def test_the_four_cycle_has_13_moebius_parameters_and_its_cdn_8():
    comparison = compare_with_moebius(random_model(FOUR_CYCLE, 2, 0))
    assert (comparison.moebius_count, comparison.cdn_count, comparison.model_count) == (13, 8, 8)
    assert (
        str(comparison.constraints[-1])
        == "q(A, B, C, D) = q(A, B) q(A, C) q(B, D) q(C, D) / (q(A) q(B) q(C) q(D))"
    )


def test_the_cdn_count_is_the_dimension_of_the_family():
    rng = np.random.default_rng(0)
    models = [binary_cdn(["ABC", "CD", "AD"], rng) for _ in range(30)]
    logs = np.log([list(moebius_of(model).q.values()) for model in models])
    assert np.linalg.matrix_rank(logs, tol=1e-8) == compare_with_moebius(models[0]).cdn_count


def test_a_moebius_model_can_have_the_independences_and_be_no_cdn():
    q = moebius_of(random_model(CHAIN, 2, 0)).q
    other = Moebius(CHAIN, {**q, ("A", "B", "C"): q["A", "B", "C"] - 0.01})
    assert dependence(other.pmf(), 0, 2, ()) < 1e-12
    assert np.diff(cdn_constraints(CHAIN)[0].sides(other)) == pytest.approx(0.01)


def test_bad_moebius_input_is_named():
    q = moebius_of(random_model(CHAIN, 2, 0)).q
    for build, words in [
        (lambda: Moebius(CHAIN, {**q, ("A", "B"): 0.99}), "no model"),
        (lambda: Moebius(CHAIN, {**q, ("A", "C"): 0.2}), "only connected sets"),
        (lambda: Moebius(CHAIN, {}), "needs a parameter"),
        (lambda: moebius_of(MixedCDN(CHAIN)), "binary"),
        (lambda: moebius_of(random_model(VERMA, 2, 0)), "without arrows"),
    ]:
        with pytest.raises(ModelError, match=words):
            build()


@pytest.mark.parametrize("levels", [2, 3, None, {"A": 3, "D": 2}])
def test_the_verma_constraint_holds_and_is_no_independence(levels):
    model, at = random_model(VERMA, levels, 1), {"A": [0, 1], "C": 1, "D": 0}
    assert np.ptp(np.asarray(verma_functional(model, "ABCD", at))) < 1e-12
    assert np.ptp(np.asarray(model.pdf({"D": 0}, given={"A": [0, 1], "C": 1}))) > 1e-3
    direct = random_model(
        ADMG(directed=[*VERMA.directed, ("A", "D")], bidirected=VERMA.bidirected), levels, 1
    )
    assert np.ptp(np.asarray(verma_functional(direct, "ABCD", at))) > 1e-3


def test_the_verma_functional_is_the_marginal_given_its_parent():
    model = random_model(VERMA, rng=0)
    found = verma_functional(model, "ABCD", {"A": 0.5, "C": 1, "D": [0, 2]})
    assert np.all(np.abs(found - np.exp(model.marginals["D"].log_pdf([0, 2], {"C": 1}))) <= found.error)
    assert found.error.max() < 1e-8


def test_splitting_experts_keeps_the_conditional_mean_and_variance():
    experts = Experts(["P"], [-1, 2], [[1], [0.5]], [1, 0.4], [0, 0.3], [[0], [1]])
    x = np.linspace(-12, 12, 4001)
    densities = [np.exp(one.log_pdf(x, {"P": 0.7})) for one in (experts, with_expert_count(experts, 5))]
    before, after = ([np.trapezoid(density * x**power, x) for power in range(3)] for density in densities)
    np.testing.assert_allclose(after, before, atol=1e-9)
    assert with_expert_count(experts, 1).intercepts == (-1,)


def test_only_the_cdn_is_independent_below_the_median():
    graph = ADMG(bidirected=[("A", "B"), ("B", "C")])
    model = MixedCDN(graph, copulas=[UnitCopula(edge, "clayton", 3) for edge in graph.bidirected])
    covariance = [[1, 0.6, 0], [0.6, 1, 0.6], [0, 0.6, 1]]
    found = contrast(model, CovarianceGraph(graph, covariance))
    assert (found.ends, found.middle) == (("A", "C"), "B")
    assert found.own[0] == pytest.approx(found.own[1], rel=1e-9)
    # Orthant probabilities of a normal have closed forms.
    pair, triple = 1 / 4 + np.arcsin(0.6) / (2 * np.pi), 1 / 8 + np.arcsin(0.6) / (2 * np.pi)
    assert found.gaussian == pytest.approx((2 * triple, (2 * pair) ** 2), rel=1e-6)


def test_a_match_is_exact_for_a_rare_level():
    match = matching_gaussian(CDN([Table(["A", "B"], [[0.5, 0.4997], [0.0001, 0.0002]])]))
    phi = (0.5 * 0.0002 - 0.4997 * 0.0001) / np.sqrt(0.9997 * 0.0003 * 0.5001 * 0.4999)
    assert float(match.correlations[0, 1]) == pytest.approx(phi, rel=1e-8)
    assert match.correlations.error[0, 1] == 0
