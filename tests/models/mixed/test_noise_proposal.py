"""Simulations under sharp or surprising evidence, against normal theory."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.factors.roles import Value
from cdn_core.models.checks.probe_points import marks_of
from cdn_core.models.mixed.inference.modes import Modes
from cdn_core.models.mixed.inference.noise_proposal import NoiseProposal
from cdn_core.models.refinement import Refinement
from tests.oracles.disguise import disguised
from tests.oracles.plots import deep_plot


@pytest.mark.parametrize("count", [1, 2])
def test_weighted_noise_is_standard_normal_even_far_from_the_proposal(count):
    proposal = NoiseProposal(np.array([[3.0], [1.0]]), np.array([[0.6], [0.8]]), np.array([[0.1]]))
    other = NoiseProposal(-proposal.centre, proposal.directions, 1 + proposal.scales)
    noise, log_ratio = Modes((proposal, other)[:count]).draw(200_000, np.random.default_rng(0))
    weights, cuts = np.exp(log_ratio), np.array([-2.0, 0, 2, 9])
    assert np.median(noise[:, :100_000], axis=1) == pytest.approx([3, 1], abs=0.15)
    for row in noise:
        assert np.mean(weights * (row <= cuts[:, None]), axis=1) == pytest.approx(
            stats.norm.cdf(cuts), rel=0.15
        )


@pytest.mark.parametrize("seed", [3, 7, 13], ids=["a far bound", "a narrow axis", "a sharp value"])
def test_a_hard_plot_is_soon_within_a_small_error(seed):
    (model, points, conditions, truth), refinement = deep_plot(seed), Refinement()
    for _ in range(3):
        with refinement.round():
            found = model.pdf(points, grid=True, **conditions)
    assert np.mean(np.abs(found - truth) <= found.error + 1e-12) >= 0.99
    assert found.error.max() < 0.15 * truth.max()


def test_a_gap_is_sampled_under_a_sharp_value():
    model, points, conditions, _ = deep_plot(219)
    found = cdn.measure_gap(model, cdn.Claim.of(*points, conditions["given"]))
    cov = np.cov(model.sample(100_000, rng=0)[[*points, *conditions["given"]]].T)
    precision = np.linalg.inv(cov)
    truth = 2 / np.pi * abs(np.arcsin(precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])))
    assert abs(found.value - truth) < found.tolerance < 0.03


@pytest.mark.parametrize("place", [-0.52, 0.99])
def test_a_spike_as_narrow_as_a_cell_is_within_its_error_and_is_resolved(place):
    names, x = list("ABCDE"), np.linspace(-3, 3, 128)
    lines = {child: cdn.LinearGaussian([parent], 0, [1], 0.5) for parent, child in pairwise(names)}
    graph = cdn.ADMG(names, list(pairwise(names)))
    spiked = cdn.Experts([], [0, place], [[], []], [1, 0.04], np.log([0.8, 0.2]), [[], []])
    model = cdn.MixedCDN(graph, {**disguised(cdn.MixedCDN(graph, lines)).marginals, "A": spiked})
    pdf, a, refinement = stats.norm.pdf, x[:, None], Refinement()
    truth = (0.8 * pdf(a) + 0.2 * pdf(a, place, 0.04)) * pdf(x, a, 0.5**0.5) * pdf(1, x, 0.5**0.5)
    truth /= 0.8 * pdf(1, 0, 2**0.5) + 0.2 * pdf(1, place, np.hypot(1, 0.04))
    for _ in range(3):
        with refinement.round():
            found = model.pdf({"A": a, "C": x}, {"E": 1}, grid=True)
    assert np.abs(found - truth).max() < found.error.max() < 0.1 * truth.max()


X = np.linspace(-9, 9, 9001)


def either_sign(parent):
    return cdn.Experts([parent], [0, 0], [[1], [-1]], [0.1, 0.1], [0, 0], [[0], [0]])


def simulated(lines, **experts):
    """Each line is a parent or None, an intercept and a scale. They are disguised, to force simulation."""
    marginals = {
        name: cdn.Experts([p] if p else [], [at] * 2, [[1] if p else []] * 2, [scale] * 2, [0, 1], 0)
        for name, (p, at, scale) in lines.items()
    } | experts
    arrows = [(parent, name) for name, one in marginals.items() for parent in one.parents]
    return cdn.MixedCDN(cdn.ADMG(list(marginals), arrows), marginals)


def test_a_plot_has_all_four_explanations_of_its_evidence():
    lines = {"R": (None, 0, 0.6), "X": ("R", 0, 0.8), "A": ("X", 0, 1), "Q": ("A", 0, 1)}
    lines |= {"S": (None, 0, 0.6), "W": ("S", 0, 0.8), "B": ("W", 0, 1)}
    model = simulated(lines, Y=either_sign("X"), Z=either_sign("W"))
    x, weights = np.linspace(-8, 8, 64), stats.norm.pdf(X) * stats.norm.pdf(4, np.abs(X), 0.1)
    margin = stats.norm.pdf(x[:, None] - X) @ weights / weights.sum()
    found = model.pdf({"A": x[:, None], "B": x}, {"Y": 4, "Z": 4}, grid=True)
    assert np.abs(found - np.outer(margin, margin)).max() < found.error.max() < 0.1 * margin.max() ** 2


@pytest.mark.parametrize(
    "mean, y, sensor",
    [(0.5, 3, either_sign("X")), (0, 6, cdn.Experts(["X"], [0, 0], [[1], [0]], [0.3, 3], [0, -12], 0))],
    ids=["the other sign", "an outlier or a far value"],
)
def test_a_gap_and_a_sample_have_both_explanations(mean, y, sensor):
    lines = {"R": (None, mean, 0.6), "S": ("R", 0, 0.6), "X": ("S", 0, 0.28**0.5)}
    model = simulated(lines | {"A": ("X", 0, 1), "B": ("X", 0, 1)}, Y=sensor)
    weights = stats.norm.pdf(X, mean) * np.exp(sensor.log_pdf(np.array(y), {"X": X}))
    weights /= weights.sum()
    claim = cdn.parse_claim(f"A _||_ B | Y = {y}", model)
    a, b = (stats.norm.cdf(marks - X) for marks in marks_of(model, claim, {"Y": Value(y)}).values())
    truth = 4 * np.abs((a * weights) @ b.T - np.outer(a @ weights, b @ weights)).max()
    with pytest.warns(UserWarning, match="approximate"):
        gap, draws = cdn.measure_gap(model, claim), model.sample(4000, given={"Y": y}, rng=0)
    assert abs(gap.value - truth) < gap.tolerance < 0.03
    assert np.mean(draws["X"] < 0) == pytest.approx(weights[X < 0].sum(), abs=0.025)


@pytest.mark.parametrize("mean, y", [(0.5, 2), (0.2, 4)])
def test_beliefs_have_both_explanations(mean, y):
    model = simulated({"X": (None, mean, 1), "A": ("X", 0, 1)}, Y=either_sign("X"))
    weights = stats.norm.pdf(X, mean) * stats.norm.pdf(y, np.abs(X), 0.1)
    found = model.beliefs({"Y": y})["X"]
    assert abs(found.mean - weights @ X / weights.sum()) < found.mean_error < 0.45


@pytest.mark.parametrize("y", [2.5, 3.5])
def test_a_single_point_counts_the_other_explanation(y):
    lines = {"R": (None, 0.5, 0.6), "S": ("R", 0, 0.6), "X": ("S", 0, 0.28**0.5)}
    found = simulated(lines, Y=either_sign("X")).pdf({"Y": y})
    truth = stats.norm.pdf([y, -y], 0.5, 1.01**0.5).mean()
    assert abs(float(found) - truth) < cdn.error_of(found) < 0.025 * truth
