"""Moving a factor to another family while keeping its location, scale and strength.

Strength is Kendall's tau of a pair, which every family but the table has in closed form. Where one family
contains the other (Gaussian, Sigmoid and Gumbel factors are copulas with fixed marginals), nothing changes.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from types import MappingProxyType
from typing import TypeVar

import numpy as np

from cdn_core.factors.catalogue import FAMILIES, MAX_TABLE_CELLS, default_factor, default_family, family_of
from cdn_core.factors.copula import Copula
from cdn_core.factors.copulas.families import (
    DEFAULT_THETA,
    CopulaFactor,
    Theta,
    checked_family,
    kendall_tau,
    theta_domain,
    theta_from_tau,
)
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import Family
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.minimum import Minimum
from cdn_core.factors.normal.correlation import as_matrix, common_correlation, standardised
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import DEFAULT_LEVELS, Table

AnyCopula = TypeVar("AnyCopula", bound=CopulaFactor)

_STRONGEST = 0.999


def mean_tau(copula: CopulaFactor) -> float:
    """Kendall's tau of a pair of its variables; with a correlation matrix, the mean over the pairs."""
    if not isinstance(copula.theta, tuple):
        return kendall_tau(copula.family, copula.theta)
    pairs = combinations(range(len(copula.variables)), 2)
    return fmean([kendall_tau("gaussian", copula.theta[i][j]) for i, j in pairs] or [0.0])


def tau_range(family: str, arity: int) -> tuple[float, float]:
    """The values of Kendall's tau over the usual range of theta."""
    low, high = theta_domain(family, arity).slider
    return kendall_tau(family, low), kendall_tau(family, high)


def with_tau(copula: AnyCopula, tau: float) -> AnyCopula:
    """The copula in which every pair has this Kendall's tau."""
    return copula._replaced(theta=theta_from_tau(copula.family, tau))


def with_copula_family(copula: AnyCopula, family: str) -> AnyCopula:
    """A copula of ``family`` with the same tau or, if the family cannot be that negative, its default.

    Examples
    --------
    >>> with_copula_family(Copula(["X", "Y"], "clayton", 2), "gumbel").theta
    2.0
    """
    family = checked_family(family)
    if family == copula.family:
        return copula
    tau, arity = min(max(mean_tau(copula), -_STRONGEST), _STRONGEST), len(copula.variables)
    reachable = tau >= 0 or (theta_domain(family, arity).low < 0 and arity <= 2)
    theta = theta_from_tau(family, tau) if reachable else DEFAULT_THETA[family]
    return copula._replaced(family=family, theta=float(f"{theta:.12g}"))


def with_family(factor: Family, key: str, levels: Mapping[str, int] = MappingProxyType({})) -> Family:
    """The factor of the family ``key`` that is most like ``factor``.

    A table shares no parameter with the rest, so to or from one this gives `default_factor`, with ``levels``.
    Gumbel and Minimum factors have one location and one scale, and take the variables' means.

    Examples
    --------
    >>> with_family(Gumbel(["X", "Y"], loc=3, scale=2), "sigmoid")
    Sigmoid(variables=('X', 'Y'), weights=(0.5, 0.5), loc=(3.0, 3.0))
    """
    if key == family_of(factor):
        return factor
    if key not in FAMILIES or "table" in (key, family_of(factor)):
        return default_factor(key, factor.variables, levels)
    copula, names = _as_copula(factor), factor.variables
    if key.startswith("copula-"):
        return with_copula_family(copula, key.removeprefix("copula-"))
    loc, scale = np.transpose([(marginal.loc, marginal.scale) for marginal in copula.marginals])
    if key == "sigmoid":
        return Sigmoid(names, 1 / scale, loc)
    if key == "minimum":
        return Minimum(names, fmean(loc), fmean(scale))
    if key == "gumbel":
        return Gumbel(names, fmean(loc), fmean(scale), 1 / np.array(with_copula_family(copula, key).theta))
    theta = with_copula_family(copula, key).theta
    correlations = np.array(theta) if isinstance(theta, tuple) else common_correlation(theta, len(names))
    return Gaussian(names, loc, correlations * np.outer(scale, scale))


def with_scope(factor: Family, variables: Sequence[str], levels: Mapping[str, int]) -> Family:
    """The factor on other variables. It keeps its family unless it outgrows that."""
    if isinstance(factor, Table):
        cells = math.prod(levels.get(name, DEFAULT_LEVELS) for name in variables)
        if cells <= max(MAX_TABLE_CELLS, factor.pmf.size):
            return factor.with_variables(variables, levels)
        return default_factor(default_family(variables), variables)
    if family_of(factor) in ("gaussian", "copula-gaussian") and len(variables) > Gaussian.max_arity:
        factor = with_family(factor, family_of(factor).replace("gaussian", default_family(variables)))
    return factor.with_variables(variables)


def _as_copula(factor: Family) -> Copula:
    """The same CDF as a copula with marginals. A minimum, which is only their limit, gets the default."""
    names = factor.variables
    if isinstance(factor, Gaussian):
        deviations, correlations = standardised(np.array(factor.cov))
        common = {correlations[pair] for pair in combinations(range(len(names)), 2)}
        theta: Theta = as_matrix(correlations) if len(common) > 1 else next(iter(common), 0.5)
        normals = [Distribution("norm", (), *pair) for pair in zip(factor.mean, deviations, strict=True)]
        return Copula(names, "gaussian", theta, normals)
    if isinstance(factor, Sigmoid):
        pairs = zip(factor.loc, factor.weights, strict=True)
        return Copula(names, "clayton", 1, [Distribution("logistic", (), loc, 1 / w) for loc, w in pairs])
    if isinstance(factor, Gumbel | Minimum):
        marginals = [Distribution("gumbel_r", (), factor.loc, factor.scale)] * len(names)
        return Copula(names, "gumbel", 1 / factor.eta if isinstance(factor, Gumbel) else None, marginals)
    assert isinstance(factor, Copula)
    return factor
