"""Domains, and the messages that invalid factors get."""

import numpy as np
import pytest
from scipy import stats

from cdn_core import Copula, Gaussian, Gumbel, Minimum, ModelError, QueryError, Sigmoid, Table
from cdn_core.factors.catalogue import default_factor
from cdn_core.factors.copulas.families import theta_from_tau
from cdn_core.factors.parameters import CORRELATION, POSITIVE, PROBABILITY, REAL, Domain

XY, XYZ = ["X", "Y"], ["X", "Y", "Z"]
MANY = [f"V{i}" for i in range(21)]

INVALID = [
    (lambda: Gaussian("XY"), "list of names"),
    (lambda: Gaussian([]), "one or more"),
    (lambda: Gaussian([1, 2]), "non-empty names"),
    (lambda: Gaussian(["X", "X"]), "X is listed twice"),
    (lambda: Gaussian(XY).renamed({"X": "Y"}), "Y is listed twice"),
    (lambda: Gaussian(MANY[:11]), "at most 10 variables"),
    (lambda: Gaussian(XY, [0, 0, 0]), "on X, Y: mean must be 2 numbers, got 3"),
    (lambda: Gaussian(XY, [0, np.nan]), "mean must be finite, got nan"),
    (lambda: Gaussian(XY, 0, 1.0), "cov must be a matrix"),
    (lambda: Gaussian(XY, 0, [[1, 0], [0]]), "cov must be 2 x 2 numbers"),
    (lambda: Gaussian(XY, 0, [[1, 0.2], [0.3, 1]]), "symmetric"),
    (lambda: Gaussian(XY, 0, [[1, 1], [1, 1]]), "positive definite"),
    (lambda: Gaussian(XY, 0, [[1, 0], [0, -1]]), "positive diagonal"),
    (lambda: Gaussian(XY).with_parameters([0, 0]), "expected 5 parameters"),
    (lambda: Gaussian(XY).with_parameters([0, 0, 1, 1, 1]), "correlation must be above -1 and below 1"),
    (lambda: Sigmoid(XY, [1, 0]), "weights must be finite and above 0"),
    (lambda: Sigmoid(MANY), "at most 20 variables"),
    (lambda: Gumbel(XY, eta=0), "eta must be above 0 and at most 1"),
    (lambda: Gumbel(XY, loc=[0, 1]), "loc must be one number"),
    (lambda: Minimum(XY, scale=-1), "scale must be finite and above 0"),
    (lambda: Copula(XY, "joe"), "one of frank, gaussian, clayton, gumbel"),
    (lambda: Copula(XY, "gumbel", 0.5), "at least 1"),
    (lambda: Copula(XY, "clayton", np.inf), "finite"),
    (lambda: Copula(XYZ, "frank", -1), "Frank copula of 3 variables must be finite and at least 0"),
    (lambda: Copula(XYZ, "gaussian", -0.6), "above -0.5"),
    (lambda: Copula(XY, "gaussian", [[2, 0], [0, 1]]), "ones on its diagonal"),
    (lambda: Copula(MANY[:11], "gaussian"), "at most 10 variables"),
    (lambda: Copula(XY, marginals=[stats.norm()]), "list of 2"),
    (lambda: Copula(XY, marginals=[stats.poisson(1), "norm"]), "continuous"),
    (lambda: Copula(XY, marginals=["kstest", "norm"]), "'kstest' is not a continuous distribution"),
    (lambda: Copula(XY, marginals=[stats.t, "norm"]), "shape parameters"),
    (lambda: Copula(XY, marginals=[stats.t(-1), "norm"]), "on X, Y: Marginal t: .* df = -1"),
    (lambda: Copula(XY, marginals=[stats.norm(0, 0), "norm"]), "scale must be"),
    (lambda: Copula(XY, marginals=[stats.norm([0, 1]), "norm"]), "loc must be one number"),
    (lambda: Copula(XY).with_marginal("Q", "t"), "no variable 'Q'"),
    (lambda: Table(XY, [0.5, 0.5]), "2 axes"),
    (lambda: Table(XY, [[0.5], [0.2, 0.3]]), "equal length"),
    (lambda: Table(["X"], [0.5, 0.6]), "sum to 1, got 1.1"),
    (lambda: Table(["X"], [-0.1, 0.6, 0.5]), "at least 0"),
    (lambda: Table(["X"], []), "at least one level"),
    (lambda: Table(["X"], [0.5, 0.5]).with_parameters([0, 0]), "above 0"),
    (lambda: default_factor("table", MANY[:15]), "too large"),
    (lambda: default_factor("cauchy", XY), "one of gaussian"),
    (lambda: theta_from_tau("gumbel", -0.2), "at least 0"),
]


@pytest.mark.parametrize(("build", "message"), INVALID, ids=[message for _, message in INVALID])
def test_invalid_parameters_are_named(build, message):
    with pytest.raises(ModelError, match=message):
        build()


def test_nan_arguments_are_refused():
    with pytest.raises(QueryError, match="NaN"):
        Gaussian(XY).log_partial([0, np.nan], ())


@pytest.mark.parametrize("domain", [REAL, POSITIVE, CORRELATION, PROBABILITY, Domain(high=2), Domain(1)])
def test_every_free_value_lands_in_the_domain_and_comes_back(domain):
    assert all(domain.from_free(z) in domain for z in [-1e9, -40, 0, 40, 1e9])
    z = np.linspace(-8, 8, 9)
    np.testing.assert_allclose(domain.to_free(domain.from_free(z)), z, atol=1e-9)


def test_any_correlation_parameters_make_a_valid_gaussian():
    rng, factor = np.random.default_rng(0), Gaussian(MANY[:5])
    for _ in range(50):
        values = [rng.uniform(*p.domain.slider) for p in factor.parameters()]
        assert [p.value for p in factor.with_parameters(values).parameters()] == pytest.approx(
            values, abs=1e-7
        )
