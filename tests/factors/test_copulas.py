"""Copulas at extreme parameters, Kendall's tau, and marginals of every kind."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from cdn_core import Copula, Gumbel
from cdn_core.factors.copulas.families import COPULA_FAMILIES, kendall_tau, theta_from_tau
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.log_tables import log_tables
from cdn_core.factors.roles import Interval, Value
from cdn_core.factors.unit_copula import UnitCopula
from tests.oracles.factor_entries import STANDARD_CDFS, log_entry

XY = ["X", "Y"]


@pytest.mark.parametrize(
    ("family", "theta", "point", "wrt", "expected"),
    [
        ("gumbel", 80, (0.001, 0.00101), (0, 1), 2932.55766482),
        ("gumbel", 50, (1 - 1e-7, 1 - 1e-7), (0, 1), 1.24210042e8),
        ("frank", 100, (0.6, 0.6), (), 0.593068528194),
        ("clayton", 2000, (0.3, 0.3), (), 0.299896045938),
    ],
)
def test_extreme_thetas(family, theta, point, wrt, expected):
    factor = Copula(XY, family, theta, [stats.uniform()] * 2)
    got = factor.log_partial(point, wrt)
    assert got == pytest.approx(log_entry(factor, [("=" if wrt else "<=", x) for x in point]), abs=1e-11)
    assert np.exp(got) == pytest.approx(expected, rel=1e-8)  # as few as nine digits are quoted


@pytest.mark.parametrize(("family", "theta"), [("frank", 4), ("frank", -4), ("clayton", 2), ("gumbel", 2)])
@pytest.mark.parametrize("corner", [(8, 8), (8, 20), (45, 44), (-45, 45)])
def test_upper_corners_keep_their_digits(family, theta, corner):
    factor = Copula(XY, family, theta)
    got = log_tables([factor], {v: Interval(x, np.inf) for v, x in zip(XY, corner, strict=True)})[0][1, 1]
    assert got == pytest.approx(log_entry(factor, [("in", x, np.inf) for x in corner], got), rel=1e-11)


@pytest.mark.parametrize("family", ["frank", "clayton", "gumbel"])
def test_seven_variables(family):
    factor, x = Copula(list("ABCDEFG"), family, 2.5, ["logistic"] * 7), np.linspace(-1, 4, 7)
    assert factor.log_partial(x, tuple(range(7))) == pytest.approx(log_entry(factor, [("=", v) for v in x]))
    roles = {name: Interval(v, v + 0.3) for name, v in zip(factor.variables, x, strict=True)}
    expected = log_entry(factor, [("in", v, v + 0.3) for v in x])
    assert log_tables([factor], roles)[0].flat[-1] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("family", COPULA_FAMILIES)
@pytest.mark.parametrize("tau", [0.0, 0.005, 0.4, 0.999])
def test_kendalls_tau_is_that_of_the_samples(family, tau):
    for signed in {tau, -tau} if family in ("frank", "gaussian") else {tau}:
        theta = theta_from_tau(family, signed)
        assert kendall_tau(family, theta) == pytest.approx(signed, abs=1e-11)
        observed = stats.kendalltau(*UnitCopula(XY, family, theta).sample(10_000, 0)).statistic
        assert observed == pytest.approx(signed, abs=0.03 * (1 - tau) + 1e-4)


@pytest.mark.parametrize("family", COPULA_FAMILIES)
def test_a_unit_copula_is_uniform_up_to_its_very_end(family):
    t = np.array([-800, -1, -1e-300, 0])
    [table] = log_tables([UnitCopula(XY, family)], {"X": Value(t)})
    np.testing.assert_allclose(table, [t, t], rtol=1e-12, atol=1e-11)


def test_graphical_gumbel_marginals_are_gumbel():
    factors, x = [Gumbel(XY, 1, 2, 0.3), Gumbel(["X", "Z"], -1, 2, 0.8)], np.linspace(-5, 20, 9)
    merged = stats.gumbel_r(2 * np.logaddexp(0.5, -0.5), 2)
    np.testing.assert_allclose(sum(t[0] for t in log_tables(factors, {"X": Value(x)})), merged.logcdf(x))


@pytest.mark.parametrize(
    ("name", "shapes", "y"),
    [
        ("t", (3.0,), [-1e200, -50, -9, 0.3, 2, 1e5]),
        ("t", (0.5,), [-1e9, 0.3]),
        ("t", (1.0,), [-9.9, 0.01, 4]),
        ("t", (5000.0,), [-60, -9, 1, 60]),
        ("gamma", (2.0,), [1e-200, 1, 40, 900]),
        ("lognorm", (0.5,), [1e-12, 1, 1e12]),
        ("expon", (), [1e-30, 2000]),
        ("beta", (2.0, 3.0), [1e-200, 0.5, 1 - 1e-5]),
        ("cauchy", (), [-1e18, 1e18]),
    ],
)
def test_marginal_tails_do_not_underflow(name, shapes, y):
    with mp.workdps(1000 if name != "t" else 300 + int(shapes[0] > 9) * 500):
        cdfs = [STANDARD_CDFS[name](mp.mpf(point), *shapes) for point in y]
        expected = [[float(mp.log(p)) for p in cdfs], [float(mp.log(1 - p)) for p in cdfs]]
    for copies in (1, 200):  # large arrays take faster routes
        with np.errstate(all="ignore"):
            got = Distribution(name, shapes).margin.log_tails(np.tile(y, copies))
        np.testing.assert_allclose(got, np.tile(expected, copies), rtol=1e-10, atol=1e-12)


class _Triangle(stats.rv_continuous):
    """Its upper tail is SciPy's 1 - cdf."""

    def _pdf(self, x):
        return 2 * (1 - x)

    def _cdf(self, x):
        return x * (2 - x)


def test_a_users_own_scipy_distribution():
    factor = Copula(XY, "clayton", 2, [_Triangle(a=0, b=1)(scale=2), "norm"])
    assert factor.marginals[0].custom is not None
    [table] = log_tables([factor], {"X": Interval(2 - 2.0**-22, np.inf)})
    assert table[1] == pytest.approx(-46 * np.log(2), rel=1e-9)


def test_newer_scipy_random_variables():
    new = Copula(XY, "frank", 3, [stats.Normal(mu=1, sigma=2), stats.Uniform(a=-1, b=3)])
    classic = Copula(XY, "frank", 3, [stats.norm(1, 2), stats.uniform(-1, 4)])
    assert new.marginals[0] == classic.marginals[0]
    np.testing.assert_allclose(new.sample(9, 0), classic.sample(9, 0))
    roles = {"X": Value(0.5), "Y": Value([-2, 0, 2.9, 4])}
    np.testing.assert_allclose(*log_tables([new, classic], roles), atol=1e-13)
    assert new.marginals[1].frozen().mean() == pytest.approx(1)


def test_marginals_compare_by_content_however_they_were_written():
    spellings = [stats.t(2, 1, 3), stats.t(df=2.0, scale=3, loc=1), Distribution("t", (2,), 1, 3)]
    factors = {Copula(XY, "frank", 4, [spelling, stats.norm]) for spelling in spellings}
    assert factors == {pickle.loads(pickle.dumps(factor)) for factor in factors} and len(factors) == 1
    assert Copula(XY, "frank", 4, [stats.t(3, 1, 3), stats.norm]) not in factors


def test_a_theta_that_no_longer_gives_a_copula_falls_back_to_the_default():
    for family, theta in [("frank", -3), ("gaussian", -0.8)]:
        assert Copula(XY, family, theta).with_variables([*XY, "Z"]) == Copula([*XY, "Z"], family)
