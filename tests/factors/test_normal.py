"""Normal probabilities against mpmath and one-dimensional integrals, by every route."""

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from cdn_core import Copula, Gaussian
from cdn_core.factors.copulas.normal_kernel import normal_kernel
from cdn_core.factors.log_tables import log_tables
from cdn_core.factors.normal.box import log_box, log_tilted_box
from cdn_core.factors.normal.cdf import log_cdf, log_cdf2, log_cdf2_anywhere, log_interval
from cdn_core.factors.normal.correlation import correlation_from
from cdn_core.factors.roles import AtMost, Interval, Value
from tests.oracles.factor_entries import log_normal_entry, log_normal_pair, log_one_factor_box


@pytest.fixture(autouse=True)
def _infinities_are_routine():
    with np.errstate(all="ignore"):
        yield


def test_the_tabulated_log_cdf_matches_scipy():
    z = np.concatenate([np.linspace(-45, 45, 200_001), [-np.inf, np.inf, -1e10]])
    np.testing.assert_allclose(log_cdf(z), special.log_ndtr(z), rtol=3e-15, atol=2e-14)


@pytest.mark.parametrize(
    ("low", "high"), [(-1, 2), (30, 31), (-31, -30), (8, np.inf), (3, 3 + 1e-12), (-1e-9, 1e-9), (2, 2.003)]
)
def test_intervals(low, high):
    with mp.workdps(300):
        expected = float(mp.log(mp.ncdf(high) - mp.ncdf(low)))
    assert log_interval(np.array([low], float), np.array([high], float))[0] == pytest.approx(
        expected, rel=1e-13
    )


@pytest.mark.parametrize(
    ("h", "k", "rho"),
    [
        (-10, -10, 0.5),
        (-5, -5, -0.6),
        (-40, 38, -0.97),
        (-30, -2, 0.999999),
        (1.04, 1.4, -0.99999999),
        (0.3, -0.3, -0.9999),
        (-3, -3.001, 0.99999),
        (6, -20, 0.1),
    ],
)
def test_hard_pairs_match_mpmath(h, k, rho):
    got = log_cdf2(np.array([h], float), np.array([k], float), rho)[0]
    assert got == pytest.approx(log_normal_pair(h, k, rho), rel=1e-11)


def test_the_shared_nodes_are_enough_wherever_they_are_used():
    rng = np.random.default_rng(0)
    rho = np.tanh(np.concatenate([np.linspace(-6, 6, 61), np.linspace(-1.2, 1.2, 101)]))
    h, k = rng.uniform(-6, 6, (2, rho.size, 2100))
    expected = log_cdf2_anywhere(h.ravel(), k.ravel(), np.repeat(rho, 2100))
    np.testing.assert_allclose(log_cdf2(h, k, rho).ravel(), expected, rtol=1e-13, atol=1e-10)


@pytest.mark.parametrize("common", [False, True])
@pytest.mark.parametrize("arity", [3, 4, 5, 6, 10])
def test_many_variables_meet_their_stated_accuracy_and_repeat_exactly(arity, common):
    rng, names = np.random.default_rng(arity), list("ABCDEFGHIJ")[:arity]
    for spread in [1, 1, 1, 3, 3, 6]:
        loadings = np.resize(rng.uniform(-0.98, 0.98, 1 if common else arity), arity)
        factor = Gaussian(names, 0, np.where(np.eye(arity), 1, np.outer(loadings, loadings)))
        x, kinds = rng.normal(size=arity) * spread, rng.integers(3, size=arity) * (np.arange(arity) < 3)
        low, high = np.where(kinds, x, -np.inf), x + np.array([0, 1, np.inf])[kinds]
        ends = zip(names, low, high, strict=True)
        roles = {name: Interval(a, b) if a > -np.inf else AtMost(b) for name, a, b in ends}
        got, again = (log_tables([factor], roles)[0].flat[-1] for _ in range(2))
        assert got == again == pytest.approx(log_one_factor_box(loadings, low, high), abs=factor.accuracy)
        assert factor.accuracy <= (1e-8 if common or arity == 3 else 2e-3)


@pytest.mark.parametrize("arity", [3, 4, 5])
def test_the_routes_agree_on_any_correlation_matrix(arity):
    """Negative correlations make Plackett's terms cancel, at every level of its recursion."""
    rng = np.random.default_rng(arity)
    for _ in range(12):
        corr = correlation_from(rng.uniform(-0.8, 0.6, arity * (arity - 1) // 2), arity)
        high, low = rng.normal(size=(arity, 20)) * 1.5, np.full((arity, 20), -np.inf)
        bound = max(1e-3, normal_kernel(corr).accuracy)
        np.testing.assert_allclose(log_box(low, high, corr), log_tilted_box(low, high, corr), atol=bound)


def test_partials_of_five_variables():
    root = np.random.default_rng(0).normal(size=(5, 7))
    factor = Gaussian(list("ABCDE"), [1, 0, -1, 0, 2], root @ root.T)
    x = np.array([0.5, -2, 3, 1, 0])
    assert factor.log_partial(x, tuple(range(5))) == pytest.approx(
        stats.multivariate_normal(factor.mean, factor.cov).logpdf(x)
    )
    roles = [Interval(20, 21), Value(-2), Interval(-1, np.inf), Value(1), Value(0)]
    items = [("in", 20, 21), ("=", -2), ("in", -1, np.inf), ("=", 1), ("=", 0)]
    got = log_tables([factor], dict(zip("ABCDE", roles, strict=True)))[0].flat[-1]
    assert got == pytest.approx(log_normal_entry(factor.mean, factor.cov, items), rel=1e-10)


@pytest.mark.parametrize("rho", [-0.9, 0.0, 0.5])
def test_upper_corners_equal_lower_corners(rho):
    factor, x = Gaussian(["X", "Y"], 0, [[1, rho], [rho, 1]]), np.array([0.5, 3, 8, 45])
    above = log_tables([factor], {"X": Interval(x[:, None], np.inf), "Y": Interval(x, np.inf)})[0][1, 1]
    np.testing.assert_allclose(above, factor.log_partial([-x[:, None], -x], ()), rtol=1e-9)


def test_a_narrow_interval_is_its_width_times_the_density():
    factor = Gaussian(["X", "Y"], [0.1, 3], [[3, 1.5], [1.5, 1]])
    width = 2.0**-40
    got = log_tables([factor], {"X": Interval(1, 1 + width), "Y": Interval(5, 5 + width)})[0][1, 1]
    assert got == pytest.approx(factor.log_partial([1, 5], (0, 1)) + 2 * np.log(width), abs=1e-10)


def test_a_gaussian_copula_of_normals_is_a_gaussian():
    copula = Copula(["X", "Y"], "gaussian", -0.6, [stats.norm(1, 2), stats.norm(0, 0.5)])
    gaussian = Gaussian(["X", "Y"], [1, 0], [[4, -0.6], [-0.6, 0.25]])
    x = np.array([-90, -7, 0, 2, 25, 90])
    for roles in ({"X": Value(x[:, None]), "Y": Value(x)}, {"X": Interval(x[:, None], 95), "Y": Value(x)}):
        np.testing.assert_allclose(*log_tables([copula, gaussian], roles), rtol=1e-9, atol=1e-9)
