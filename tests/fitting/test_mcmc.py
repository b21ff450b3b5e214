import numpy as np
import pytest
from scipy import signal

import cdn_core as cdn
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.mcmc import effective_size, r_hat, sample_posterior

GRAPH = cdn.ADMG(bidirected=[("A", "B")])


def clayton(theta):
    return cdn.MixedCDN(GRAPH, copulas=[UnitCopula(["A", "B"], "clayton", theta)])


def test_the_posterior_matches_quadrature():
    frame, grid = clayton(1).sample(40, rng=0), np.linspace(0.01, 4, 200)
    density = np.exp([clayton(theta).logpdf(frame).sum() for theta in grid]) / (1 + (grid / 5) ** 2)
    density /= density.sum()
    posterior = sample_posterior(clayton(1), frame, draws=800, rng=0)
    row = posterior.summary(0.9).iloc[0]
    assert posterior.converged and 0.3 < row.acceptance < 0.6
    assert row["mean"] == pytest.approx(grid @ density, abs=0.04)
    assert [row.low, row.high] == pytest.approx(np.interp([0.05, 0.95], density.cumsum(), grid), abs=0.08)


def test_short_chains_are_not_called_converged():
    truth = cdn.MixedCDN(cdn.parse_graph("dag { A <-> B <-> C; D <-> E }"))
    posterior = sample_posterior(truth, truth.sample(100, rng=0), draws=20, rng=0)
    assert posterior.draws.shape == (3, 4, 20) and not posterior.converged


def test_a_model_with_no_copula_is_refused():
    with pytest.raises(cdn.ModelError, match="bidirected edge"):
        sample_posterior(cdn.MixedCDN(cdn.ADMG(["A"])), clayton(1).sample(10, rng=0))


def test_diagnostics_on_chains_with_known_answers():
    noise = np.random.default_rng(0).normal(size=(4, 20_000))
    slow = signal.lfilter([1], [1, -0.8], noise)
    assert effective_size(noise) == pytest.approx(noise.size, rel=0.05)
    assert effective_size(slow) == pytest.approx(noise.size * 0.2 / 1.8, rel=0.1)
    assert r_hat(slow) < 1.01
    assert r_hat(noise + np.c_[[0, 0, 0, 1]]) > 1.05 and r_hat(noise * np.c_[[1, 1, 1, 3]]) > 1.05
