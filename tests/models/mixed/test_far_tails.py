"""Upper tails past 37 standard deviations, where log u underflows."""

import mpmath
import numpy as np
import pytest
from scipy import stats

from cdn_core import ADMG, MixedCDN, QueryError, error_of
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.working.network import network_at

NORMAL = LinearGaussian()


def pair(family, theta, second=NORMAL):
    graph = ADMG(bidirected=[("X", "Y")])
    return MixedCDN(graph, {"X": NORMAL, "Y": second}, [UnitCopula(["X", "Y"], family, theta)])


@pytest.mark.parametrize("second", [NORMAL, Experts([], [0, 0], [[], []], [1, 1], [0, 1], [[], []])])
def test_a_gaussian_copula_of_normals_is_the_bivariate_normal_at_any_distance(second):
    model, x = pair("gaussian", 0.6, second), np.array([-300, -40, 0, 36, 38, 50, 300.0])
    expected = stats.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]]).logpdf(np.dstack(np.meshgrid(x, x)))
    np.testing.assert_allclose(model.logpdf({"X": x[:, None], "Y": x}), expected, rtol=1e-9)
    given = stats.norm(0.6 * 80, 0.8)
    assert model.logcdf({"Y": 45}, given={"X": 80}) == pytest.approx(given.logcdf(45))
    assert model.log_probability({"Y": (50, None)}, given={"X": 80}) == pytest.approx(given.logsf(50))


def test_ordinal_levels_that_far_up_keep_their_copula():
    model = pair("gaussian", 0.6, OrderedProbit([], ["a", "b", "c"], [], [47, 49]))
    expected = np.diff(stats.norm(0.6 * 80, 0.8).cdf([-np.inf, 47, 49, np.inf]))
    np.testing.assert_allclose(model.pdf({"Y": ["a", "b", "c"]}, given={"X": 80}), expected)


def test_gumbel_copulas_that_share_a_variable_match_high_precision():
    copulas = [UnitCopula(["X", "Y"], "gumbel", 2), UnitCopula(["Y", "Z"], "gumbel", 3)]
    model = MixedCDN(ADMG(bidirected=[("X", "Y"), ("Y", "Z")]), {}, copulas)

    def cdf(x, y):
        s, t = (-mpmath.log1p(-mpmath.ncdf(-z)) for z in (x, y))
        return mpmath.exp(-mpmath.hypot(s, t / 2) - t / 2)

    with mpmath.workdps(600):
        expected = float(mpmath.log(mpmath.diff(cdf, (40, 41), (1, 1), h=mpmath.mpf(1e-12))))
    assert model.logpdf({"X": 40, "Y": 41}) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("above", [{}, {"X": 45}])
def test_a_hidden_mixture_is_followed_that_far(above):
    uneven = Experts([], [0, 0], [[], []], [1, 0.1], [0, 0], [[], []])
    model = MixedCDN(ADMG(directed=[("X", "Y")]), {"X": uneven, "Y": LinearGaussian(["X"], 0, [1], 1)})
    found = model.logpdf({"Y": 120}, above=above)
    expected = stats.norm(0, np.sqrt(2)).logpdf(120) - (stats.norm.logsf(45) if above else np.log(2))
    assert abs(found - expected) <= error_of(found) + 1e-9
    assert above or error_of(found) < 1e-6


def test_a_sample_or_trace_that_would_be_wrong_is_refused():
    with pytest.raises(QueryError, match="37 standard deviations"):
        network_at(pair("gaussian", 0.6), {"X": 80, "Y": 0})
    with pytest.raises(QueryError, match="37 standard deviations"):
        pair("gaussian", 0.6).sample(5, given={"X": 80})
    assert np.isfinite(pair("frank", 4).sample(5, given={"X": 80})["Y"]).all()
