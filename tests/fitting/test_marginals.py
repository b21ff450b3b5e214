import numpy as np
import pytest
from scipy import optimize, special, stats

from cdn_core.fitting.data.dataset import VARIANCE_FLOOR, Dataset
from cdn_core.fitting.marginals.continuous_fit import (
    fit_linear,
)
from cdn_core.fitting.marginals.mixture_em import Mixture, Regression, splits
from cdn_core.fitting.marginals.ordinal_fit import fit_probit, fit_table
from cdn_core.fitting.marginals.selection import choose_marginal
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable

THREE = ("0", "1", "2")


def drawn(marginal, rows=4000, seed=0, x=None, levels=None):
    rng = np.random.default_rng(seed)
    x = rng.normal(3, 2, rows) if x is None else x
    y = marginal.quantile(np.log(rng.random(len(x))), {"x": x})
    return Dataset({"x": x, "y": y.astype(float)}, levels or {})


def chosen(data, parents=("x",)):
    return choose_marginal(data, "y", parents, 8, np.random.default_rng(0))


def test_a_line_gets_one_expert_and_least_squares():
    data = drawn(LinearGaussian(["x"], 1, [2], 0.5))
    line, marginal = stats.linregress(data.values["x"], data.values["y"]), chosen(data).marginal
    assert isinstance(marginal, LinearGaussian)
    assert (marginal.intercept, *marginal.weights) == pytest.approx((line.intercept, line.slope))


def test_experts_and_gates_are_recovered():
    truth = Experts(["x"], [-3, 4], [[1], [-0.5]], [0.4, 0.9], [0, -3], [[0], [1]])
    fit = chosen(drawn(truth))
    found, order = fit.marginal, np.argsort(fit.marginal.scales)
    assert fit.conditional.converged
    assert np.take(found.intercepts, order) == pytest.approx(truth.intercepts, abs=0.15)
    assert np.ravel(found.weights)[order] == pytest.approx([1, -0.5], abs=0.04)
    assert np.take(found.scales, order) == pytest.approx(truth.scales, rel=0.06)
    assert np.diff(np.ravel(found.gate_weights)[order]) == pytest.approx([1], abs=0.12)


def test_em_agrees_with_the_model_and_with_a_general_optimiser():
    data = drawn(Experts(["x"], [-3, 4], [[1], [-0.5]], [0.4, 0.9], [0, -3], [[0], [1]]), rows=1500)
    fit = chosen(data).conditional

    def loss(step):
        return -fit.moved(step, data).marginal(data).log_pdf(data.values["y"], data.values).sum()

    ours = Regression(data.standard["y"], data.design(["x"]), 1e-3).expect(fit.mixture).log_likelihood
    assert -loss(np.zeros(fit.size)) == pytest.approx(ours - len(data) * np.log(data.spread["y"]))
    assert 0 <= loss(np.zeros(fit.size)) - optimize.minimize(loss, np.zeros(fit.size), tol=0.1).fun < 0.5


@pytest.mark.parametrize("count", [1, 2, 7])
def test_the_e_step_and_the_gates_curvature_follow_their_definitions(count):
    rng = np.random.default_rng(count)
    design, y = np.vstack([np.ones(60), rng.normal(size=(2, 60))]), np.r_[300.0, rng.normal(size=59)]
    weights, gates = rng.normal(size=(2, count, 3))
    mixture = Mixture(weights, rng.uniform(-3, 0, count), 5 * gates, np.ones(count), 2.0)
    gating = special.softmax(mixture.gates @ design, axis=0)
    joint = np.log(gating) + stats.norm.logpdf(y, weights @ design, np.exp(mixture.log_scales)[:, None])
    rows = zip(gating.T, design.T, strict=True)
    information = sum(np.kron(np.diag(g) - np.outer(g, g), np.outer(x, x)) for g, x in rows)

    regression = Regression(y, design, 1e-3)
    state = regression.expect(mixture)
    assert state.log_likelihood == pytest.approx(special.logsumexp(joint, axis=0).sum(), rel=1e-12)
    assert state.shares == pytest.approx(special.softmax(joint, axis=0), abs=1e-10)
    assert regression._gate_information(mixture, state) == pytest.approx(
        information + np.diag([0.25, 2, 2] * count), abs=1e-10
    )


def test_em_in_single_precision_finds_the_same_fit_beside_collinear_parents_and_a_point_mass():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 3000))
    y = np.where(a > 0.5, 1.5, np.abs(a) + np.sin(b) + 0.3 * noise)
    exact = Regression(y, np.vstack([np.ones(3000), a, b, a + b]), 1e-3)
    starts = list(splits(exact, exact.single()))
    assert exact.coarse.y.dtype == np.float32 and len(starts) == 4
    for start in starts:
        fits = [regression.run_em(*start, 0.0, 6)[0] for regression in (exact, exact.coarse)]
        assert exact.evidence(fits[1]) == pytest.approx(exact.evidence(fits[0]), abs=0.1)


def test_a_repeated_value_stops_at_the_floor():
    y = np.random.default_rng(1).normal(size=1000)
    y[:300] = 1.0
    fit = chosen(Dataset({"y": y}, {}), ())
    assert fit.is_floored
    assert min(fit.marginal.scales) ** 2 == pytest.approx(VARIANCE_FLOOR * y.var())


def test_collinear_parents_and_an_exact_line_stay_finite():
    x = np.random.default_rng(2).normal(size=200)
    data = Dataset({"x": x, "twin": 3 * x, "y": 2 * x}, {})
    marginal = fit_linear(data, "y", ("x", "twin")).marginal(data)
    assert marginal.mean(data.values) == pytest.approx(2 * x)
    assert marginal.scale**2 == pytest.approx(VARIANCE_FLOOR * 4 * x.var())


def test_ordered_probit_is_recovered():
    data = drawn(OrderedProbit(["x"], THREE, [0.5], [1, 2.2]), levels={"y": THREE})
    fit = fit_probit(data, "y", ("x",))
    assert fit.converged
    assert fit.marginal(data).weights == pytest.approx([0.5], abs=0.03)
    assert fit.marginal(data).cutpoints == pytest.approx([1, 2.2], abs=0.12)


def test_probit_survives_separation_and_an_empty_level():
    x = np.linspace(-1, 1, 100)
    data = Dataset({"x": x, "y": 2.0 * (x > 0)}, {"y": THREE})
    fit = fit_probit(data, "y", ("x",))
    assert fit.converged and 0 < np.exp(fit.marginal(data).log_pdf(1, {"x": 0.0})) < 0.2


def test_a_table_is_chosen_for_an_effect_that_is_not_monotone():
    pmf = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8], [0.7, 0.2, 0.1]]
    data = drawn(
        ProbabilityTable(["x"], THREE, pmf), x=np.arange(6000.0) % 3, levels={"x": THREE, "y": THREE}
    )
    assert chosen(data).marginal.probabilities == pytest.approx(np.array(pmf), abs=0.03)


def test_a_tables_evidence_is_the_product_of_its_predictions():
    rng = np.random.default_rng(3)
    x, y = rng.integers(3, size=(2, 40))
    prior = (np.bincount(y) + 0.25) / 40.75
    logs = []
    for strength in [0.5, 1, 2, 4, 8, 16]:
        counts, total = np.tile(strength * prior, (3, 1)), 0.0
        for row, level in zip(x, y, strict=True):
            total += np.log(counts[row, level] / counts[row].sum())
            counts[row, level] += 1
        logs.append(total)
    data = Dataset({"x": x * 1.0, "y": y * 1.0}, {"x": THREE, "y": THREE})
    assert fit_table(data, "y", ("x",)).score == pytest.approx(special.logsumexp(logs) - np.log(6))
