"""Closed values, reused preparation and interpolated grids, against the full tables and the full grid."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import special, stats

from cdn_core import CDN, Copula, Gaussian, Sigmoid, error_of
from cdn_core.drawing.plot_windows import windows_of
from cdn_core.engine.run import run
from cdn_core.errors import TooWideError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.factors.normal.cdf import log_cdf
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.models.measure import event_plan, event_tables, log_measure, work_limit

X = np.linspace(-2.5, 3, 48)
GRID = {"A": X, "B": X[:, None]}


def gaussian(names, seed=0):
    root = np.random.default_rng(seed).normal(size=(len(names), 2 * len(names)))
    return Gaussian(list(names), 0.1 * np.arange(len(names)), root @ root.T / len(names))


@pytest.mark.parametrize("key", sorted(FAMILIES.keys() - {"minimum", "table"}))
def test_closing_values_leaves_the_measure_as_it_is(key):
    factors = [default_factor(key, list(scope)) for scope in ("ABC", "CD", "DEF", "GH")]
    x = np.random.default_rng(0).normal(size=(8, 300)) * 3
    x[:, :16] = np.where(np.eye(8, 16) + np.eye(8, 16, 8), np.repeat([np.inf, -np.inf], 8), x[:, :16])
    values = dict(zip("ABCDEFGH", map(Value, x), strict=True))
    bounds = {"B": Interval(x[1], x[1] + 1e-7), "E": AtMost(x[4]), "G": Interval(x[6] + 8, np.inf)}
    for roles in (values, values | bounds):
        expected = run(event_plan(factors, roles), event_tables(factors, roles))
        np.testing.assert_allclose(log_measure(factors, roles), expected, rtol=1e-8, atol=1e-8)


def test_a_gaussian_factor_of_ten_variables_has_its_exact_density():
    factor = gaussian("ABCDEFGHIJ")
    given, normal = dict.fromkeys("CDEFGHIJ", 0.5), stats.multivariate_normal(factor.mean, factor.cov)
    rest = stats.multivariate_normal(factor.mean[2:], np.array(factor.cov)[2:, 2:])
    got = CDN([factor]).logpdf(GRID, given, grid=True)
    points = np.stack(np.broadcast_arrays(*GRID.values(), *given.values()), axis=-1)
    np.testing.assert_allclose(got, normal.logpdf(points) - rest.logpdf([0.5] * 8))
    assert not error_of(got).any()


def test_draws_of_a_large_gaussian_factor_follow_its_conditional():
    factor = gaussian("ABCDEFGH")
    mean, cov = np.array(factor.mean), np.array(factor.cov)
    slopes = np.linalg.solve(cov[2:, 2:], cov[2:, :2]).T
    draws = CDN([factor]).sample(4000, rng=0, given=dict.fromkeys("CDEFGH", 0.5))[["A", "B"]].to_numpy()
    np.testing.assert_allclose(draws.mean(axis=0), mean[:2] + slopes @ (0.5 - mean[2:]), atol=0.08)
    np.testing.assert_allclose(np.cov(draws.T), cov[:2, :2] - slopes @ cov[2:, :2], atol=0.15)


@pytest.mark.parametrize("factor", [gaussian("ABCDEFGHIJ"), default_factor("gaussian", list("ABCDEFGHIJ"))])
def test_a_plot_past_the_work_limit_is_refused_before_its_ranges_are_sought(factor):
    chain, given = map(Sigmoid, pairwise(factor.variables)), dict.fromkeys("CDEFGHIJ", Value(0.5))
    with work_limit(3e9):
        assert windows_of(CDN([factor]), ["A", "B"], given).keys() == {"A", "B"}
        with pytest.raises(TooWideError, match="past the limit"):
            windows_of(CDN([factor, *chain]), ["A", "B"], given)


def test_one_model_answers_as_fresh_ones_do_whatever_it_was_asked_before():
    factors = [gaussian("AB"), gaussian("BC", 1), Sigmoid(["C", "D"])]
    model, rng = CDN(factors), np.random.default_rng(0)
    for _ in range(60):
        shape, names = [(), (1,), (300,)][rng.integers(3)], rng.permutation(list("ABC"))[: rng.integers(1, 3)]
        x, query = {str(v): rng.normal(size=shape) for v in names}, ["logpdf", "logcdf"][rng.integers(2)]
        np.testing.assert_array_equal(getattr(model, query)(x), getattr(CDN(factors), query)(x), strict=True)


@pytest.mark.parametrize(
    "other",
    [
        Sigmoid(["A", "B"]),
        Sigmoid(["A", "B"], [40, 1]),
        Gaussian(["A", "B"], cov=[[1, 0.999], [0.999, 1]]),
        Copula(["A", "B"], "clayton", 3, [stats.uniform(-3, 4), stats.expon()]),
    ],
)
def test_the_error_of_an_interpolated_grid_covers_its_distance_from_the_full_one(other):
    model, given = CDN([gaussian("ABCD"), other, Sigmoid(["C", "D"])]), {"C": 0.3, "D": 1.0}
    rough, full = model.pdf(GRID, given, grid=True), np.asarray(model.pdf(GRID, given))
    assert (np.abs(rough - full) <= error_of(rough) + 1e-9 * full.max()).all()
    assert error_of(rough).max() < 0.02 * full.max()


def test_the_table_of_the_normal_cdf_hands_on_what_lies_off_it():
    far = np.array([10, 10.001, 37, 37.001, 1e3, 2.0**43, 2.0**44, 1e300, np.inf])
    z = np.concatenate([far, -far, np.linspace(-38, 38, 1001)])
    np.testing.assert_allclose(log_cdf(z), special.log_ndtr(z), rtol=1e-9)
