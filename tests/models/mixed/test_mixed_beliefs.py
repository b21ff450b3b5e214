"""Beliefs of mixed CDNs against joint tables, normal algebra and dense quadrature."""

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.errors import ImpossibleEvidenceError
from tests.oracles.beliefs import coverage_cases, errors_and_bounds
from tests.oracles.mixed import gaussian_moments, joint_table, random_admg


@pytest.mark.parametrize("seed", range(4))
def test_discrete_beliefs_are_sums_of_the_joint_table(seed):
    model = cdn.random_model(random_admg(5, np.random.default_rng(seed)), levels=3, rng=seed)
    first, second = model.variables[1], model.variables[3]
    table = joint_table(model) * (np.arange(3) == 2)[:, None, None, None] * (np.arange(3) <= 1)[:, None]
    beliefs = model.beliefs({first: 2}, at_most={second: 1})
    for axis, name in enumerate(model.variables):
        expected = np.einsum(table, range(5), [axis]) / table.sum()
        np.testing.assert_allclose(beliefs[name].probabilities, expected, atol=1e-12)
    assert beliefs.exact


def test_linear_gaussians_are_answered_in_closed_form():
    graph = cdn.parse_graph("dag { A -> B -> D; A -> C -> D -> E; B <-> C }")
    model = cdn.MixedCDN(graph, copulas=[cdn.UnitCopula(["B", "C"], "gaussian", 0.5)])
    (mean, cov), seen = gaussian_moments(model), model.variables.index("D")
    beliefs = model.beliefs({"D": 7.0})
    for place, name in enumerate(model.variables):
        gain = cov[place, seen] / cov[seen, seen]
        law = mean[place] + gain * (7 - mean[seen]), np.sqrt(cov[place, place] - gain * cov[place, seen])
        assert (beliefs[name].mean, beliefs[name].sd) == pytest.approx(law)
        np.testing.assert_allclose(beliefs[name].pdf, stats.norm.pdf(beliefs[name].x, *law))
    assert beliefs.exact


def test_a_narrow_and_distant_mode_counts():
    mixture = cdn.Experts([], [0, 5000], [[], []], [1, 0.01], [0, np.log(1e-4)], [[], []])
    belief, share = cdn.MixedCDN(cdn.ADMG(["X"]), {"X": mixture}).beliefs()["X"], 1e-4 / (1 + 1e-4)
    variance = (1 - share) + share * 1e-4 + share * (1 - share) * 5000**2
    assert (belief.mean, belief.sd) == pytest.approx((5000 * share, np.sqrt(variance)), rel=1e-5)


def test_evidence_leaves_alone_what_it_cannot_reach():
    text = "dag { A -> B -> C -> D; A <-> C; B <-> D; D -> F; E -> F }"
    before, after = (cdn.MixedCDN(cdn.parse_graph(text)).beliefs(given) for given in ({}, {"E": 2.0}))
    assert not before["D"].exact and "±" in str(before["D"])
    assert np.array_equal(before["D"].pdf, after["D"].pdf) and before["D"].mean == after["D"].mean
    assert after["F"].mean > before["F"].mean + 0.5


@pytest.mark.parametrize("continuous", [False, True])
def test_impossible_evidence_is_named(continuous):
    coin, levels = [0.7, 0.3], ["no", "yes"]
    either = cdn.ProbabilityTable(["lung", "tub"], levels, [[[1, 0], [0, 1]], [[0, 1], [0, 1]]])
    tables = {name: cdn.ProbabilityTable([], levels, coin) for name in ("lung", "tub", "smoke")}
    graph = cdn.parse_graph(f"dag {{ smoke; lung -> either; tub -> either {'-> X' * continuous} }}")
    with pytest.raises(ImpossibleEvidenceError, match=r"^either = no and lung = yes cannot both hold\.$"):
        cdn.MixedCDN(graph, tables | {"either": either}).beliefs(
            {"smoke": "yes", "either": "no", "tub": "no", "lung": "yes"}
        )


@pytest.mark.parametrize("seed", range(len(coverage_cases())))
def test_stated_errors_cover_the_true_ones(seed):
    found = errors_and_bounds(seed)
    assert found
    for what, error, bound in found:
        assert error <= bound + 1e-5 and bound < 0.2, what


def test_two_distant_explanations_of_the_evidence_are_both_found():
    graph = cdn.parse_graph("dag { Fault -> A -> B -> C -> D; A <-> C }")
    marginals = {name: cdn.LinearGaussian(graph.parents(name), 0, [1], 1) for name in "BCD"}
    marginals["Fault"] = cdn.ProbabilityTable([], ["no", "yes"], [1 - 1e-9, 1e-9])
    model = cdn.MixedCDN(graph, marginals | {"A": cdn.LinearGaussian(["Fault"], 0, [15], 1)})
    belief = model.beliefs({"D": 14.0})["C"]
    density = model.pdf({"C": belief.x}, {"D": 14.0})
    assert np.abs(belief.pdf - density).max() <= belief.error + density.error.max() < 0.1 * density.max()


def test_a_peak_too_narrow_for_the_sample_is_drawn():
    spike = cdn.Experts(["C"], [0, 1], [[1], [0]], [1, 1e-3], [0, -2], [[0], [0]])
    belief = cdn.MixedCDN(cdn.parse_graph("dag { A -> B -> C -> D; A <-> C }"), {"D": spike}).beliefs()["D"]
    peak = stats.norm.pdf(0, 0, 1e-3) / (1 + np.e**2) + 0.17  # the wide expert has about this density there
    assert abs(belief.pdf.max() - peak) < belief.error < 0.05 * peak
    assert np.trapezoid(belief.pdf, belief.x) == pytest.approx(1, abs=0.03)


def test_evidence_beyond_simulation_is_refused():
    model = cdn.MixedCDN(cdn.parse_graph("dag { A -> B -> C -> D -> E; A <-> C; B <-> D; C <-> E }"))
    with pytest.raises(cdn.QueryError, match="too unlikely to simulate"):
        model.beliefs({"E": 1e5})
