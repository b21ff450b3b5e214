"""Normal pairs' tables in plain numbers, against closed forms and against the tables in logs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cdn_core import CDN, Gaussian, Sigmoid
from cdn_core.factors.log_tables import TableBuilder
from cdn_core.factors.normal.cdf import log_cdf2_anywhere
from cdn_core.factors.roles import Value
from cdn_core.types import Plain


def pair(names, rho, mean=(0, 0), sd=(1, 1)):
    return Gaussian(list(names), mean, np.outer(sd, sd) * np.array([[1, rho], [rho, 1]]))


@pytest.mark.parametrize("closed", ["", "X", "Y"])
@pytest.mark.parametrize("rho", [-0.9999, -0.95, -0.6, -0.2, 0.0, 0.3, 0.8, 0.999])
def test_every_entry_within_reach_has_its_stated_accuracy_and_lies_within_the_bounds(rho, closed):
    rng, deviation = np.random.default_rng(0), np.sqrt(1 - rho**2)
    radius, angle = (
        np.r_[rng.uniform(0, 5, 1500), rng.uniform(5, 13.99, 700)],
        rng.uniform(0, 2 * np.pi, 2200),
    )
    h, given = radius * np.cos(angle), radius * np.sin(angle)
    k = rho * h + deviation * given
    roles = {"X": Value(1 + 0.25 * h), "Y": Value(-2 + 8 * k)}
    [table] = TableBuilder([pair("XY", rho, (1, -2), (0.25, 8))], roles, set(closed), plain=True)(roles)

    with np.errstate(all="ignore"):
        below = log_cdf2_anywhere(h, k, np.full(h.size, rho))
    by_x = stats.norm.logpdf(h) + np.log(4)
    by_y = stats.norm.logpdf(k) - np.log(8) + stats.norm.logcdf(h, rho * k, deviation)
    by_both = by_x + stats.norm.logpdf(given) - np.log(8 * deviation)
    expected = np.array([[below, by_y], [by_x + stats.norm.logcdf(given), by_both]])
    expected = {"": expected, "X": expected[1], "Y": expected[:, 1]}[closed]
    assert_allclose(np.log(table.entries), expected, rtol=0, atol=5e-11)
    assert table.low <= expected.min() and expected.max() <= table.high


@pytest.mark.parametrize(
    ("far", "sd", "plain"),
    [
        (0, 1, True),
        (14.1, 1, False),
        (-1e9, 1, False),
        (np.inf, 1, False),
        (0, 1e-19, True),
        (0, 1e100, False),
    ],
)
def test_a_batch_equals_its_single_points_however_far_out_and_in_any_units(far, sd, plain):
    rng = np.random.default_rng(1)
    edges = ["AB", "BC", "CD", "DB", "ED", "DF", "GH"]
    factors = [
        pair(e, rng.uniform(-0.9, 0.9), sd * rng.uniform(-0.3, 0.3, 2), sd * rng.uniform(1, 2, 2))
        for e in edges
    ]
    model = CDN([*factors, Sigmoid(["C", "I"])] if sd == 1 else factors)
    x = dict(zip(model.variables, sd * rng.normal(size=(len(model.variables), 300)), strict=True))
    x["B"][0] = 2 * far * sd
    roles = {name: Value(own) for name, own in x.items()}
    assert isinstance(TableBuilder(factors, roles, plain=True)(roles)[0], Plain) == plain

    before = {name: own.copy() for name, own in x.items()}
    alone = [model.logpdf({name: own[row] for name, own in x.items()}) for row in range(40)]
    assert_allclose(model.logpdf(x)[:40], alone, rtol=1e-13, atol=1e-10)
    assert all(np.array_equal(x[name], before[name]) for name in x)
