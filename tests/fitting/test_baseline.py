from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import cdn_core as cdn
from cdn_core.fitting.baseline import fit_baseline, ricf
from cdn_core.models.approximate import error_of

COVARIANCE = np.array([[1, 0.5, 0, 0.1], [0.5, 1, 0.4, 0.3], [0, 0.4, 1, 0.5], [0.1, 0.3, 0.5, 1]])
FRAME = pd.DataFrame(
    np.random.default_rng(0).multivariate_normal([0] * 4, COVARIANCE, 3000), columns=list("ABCD")
)


@pytest.mark.parametrize("kind", ["directed", "bidirected"])
def test_a_complete_graph_gives_the_sample_covariance(kind):
    frame = FRAME * [1, 1000, 0.01, 5] + 7
    baseline = fit_baseline(cdn.ADMG(**{kind: combinations("ABCD", 2)}), frame)
    spread = frame.std(ddof=0)
    expected = stats.multivariate_normal(cov=frame.corr()).logpdf((frame - frame.mean()) / spread)
    assert baseline.logpdf(frame) == pytest.approx(expected - np.log(spread).sum(), abs=1e-5)


def test_ricf_agrees_with_a_general_optimiser():
    graph = cdn.ADMG(list("ABCD"), [("A", "B"), ("B", "D")], [("B", "C"), ("C", "D"), ("B", "D")])
    arrows, arcs = ([1, 3], [0, 1]), ([1, 2, 1], [2, 3, 3])

    def loss(point):
        weights, noise = np.eye(4), np.zeros((4, 4))
        weights[arrows], noise[arcs] = -point[:2], point[2:5]
        noise += noise.T + np.diag(point[5:])
        if np.linalg.eigvalsh(noise)[0] <= 0:
            return 1e3
        return np.linalg.slogdet(noise)[1] + np.trace(
            np.linalg.solve(noise, weights @ COVARIANCE @ weights.T)
        )

    best = optimize.minimize(loss, np.r_[np.zeros(5), np.ones(4)], method="SLSQP", tol=1e-13).x
    weights, noise, converged = ricf(graph, COVARIANCE, np.full(4, 1e-3))
    assert converged and np.r_[weights[arrows], noise[arcs], np.diag(noise)] == pytest.approx(best, abs=1e-4)


def test_probit_recovers_correlations_and_its_masses_are_normal_rectangles():
    frame = (FRAME[list("ABC")] > 0.3).astype(int)
    baseline = fit_baseline(cdn.ADMG(bidirected=[("A", "B"), ("B", "C")]), frame)
    assert baseline.correlation == pytest.approx(COVARIANCE[:3, :3], abs=0.06) and baseline.converged
    cells = pd.DataFrame(product([0, 1], repeat=3), columns=list("ABC"))
    cuts = np.array([baseline.marginals[name].cutpoints[0] for name in "ABC"])
    normal = stats.multivariate_normal(cov=baseline.correlation, seed=0)
    expected = [normal.cdf(np.where(c, 9, cuts), lower_limit=np.where(c, cuts, -9)) for c in cells.to_numpy()]
    found = baseline.logpdf(cells)
    assert np.asarray(found) == pytest.approx(np.log(expected), abs=5e-3)
    assert 0 < error_of(found).max() < 0.02


def test_both_types_in_one_district_agree_with_a_gaussian_copula():
    frame = FRAME[["A", "B"]].assign(A=lambda frame: (frame.A > 0) * 1 + (frame.A > 1))
    graph = cdn.ADMG(bidirected=[("A", "B")])
    model = cdn.fit(graph, frame, copulas=["gaussian"])
    assert fit_baseline(graph, frame).logpdf(frame).mean() == pytest.approx(
        model.logpdf(frame).mean(), abs=1e-5
    )
