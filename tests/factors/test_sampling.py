"""Sobol points and the sampler of normal boxes."""

import numpy as np
import pytest
from scipy import stats

from cdn_core.factors.normal.box import sample_box, sobol_points

COV = np.array([[2.0, -0.6, 0.5], [-0.6, 1.0, 0.2], [0.5, 0.2, 3.0]])


def test_a_later_run_of_points_continues_the_sequence():
    np.testing.assert_array_equal(sobol_points(3, 64, 4, start=32), sobol_points(3, 64, 4)[..., 32:])


@pytest.mark.parametrize("tilt", [None, np.array([0.3, -0.2, 0.0])[:, None]])
def test_draws_lie_in_the_box_and_weights_average_to_its_probability(tilt):
    low, high, root = np.array([0.5, -np.inf, -1]), np.array([np.inf, 0.3, 2]), np.linalg.cholesky(COV)
    u = sobol_points(3, 4096)[:, 0]
    log_weights, draws = sample_box(low, high, root, np.log(u), np.log1p(-u), tilt)
    x = (root @ draws).T
    assert ((low < x) & (x <= high)).all()
    expected = stats.multivariate_normal(cov=COV, seed=0).cdf(high, lower_limit=low)
    assert np.exp(log_weights).mean() == pytest.approx(expected, rel=1e-3)


def test_a_far_interval_keeps_its_digits_and_an_empty_one_has_no_weight():
    half = np.log([[0.5]])
    log_weights, [z] = sample_box([np.array([40.0, 1.0])], [np.array([41.0, 1.0])], np.eye(1), half, half)
    assert log_weights.tolist() == pytest.approx([stats.norm.logsf(40), -np.inf])
    assert z.tolist() == pytest.approx([stats.truncnorm.median(40, 41), 0])
