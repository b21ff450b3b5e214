"""Simulations under sharp or surprising evidence, against normal theory."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.models.mixed.inference.noise_proposal import NoiseProposal
from cdn_core.models.refinement import Refinement
from tests.oracles.disguise import disguised
from tests.oracles.plots import deep_plot


def test_weighted_noise_is_standard_normal_even_far_from_the_proposal():
    proposal = NoiseProposal(np.array([[3.0], [1.0]]), np.array([[0.6], [0.8]]), np.array([[0.1]]))
    noise, log_ratio = proposal.draw(200_000, np.random.default_rng(0))
    weights, cuts = np.exp(log_ratio), np.array([-2.0, 0, 2, 9])
    assert np.median(noise, axis=1) == pytest.approx([3, 1], abs=0.15)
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
