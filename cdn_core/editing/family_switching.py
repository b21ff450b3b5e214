"""Moving a factor to another family while keeping its location, scale and strength.

Strength is Kendall's tau of a pair. A switch goes through the copula form that each family declares, so
where one family contains the other (a Gaussian factor is a copula with fixed marginals), nothing changes.
"""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TypeVar

from cdn_core.factors.catalogue import MAX_TABLE_CELLS, default_factor, default_family, family_of, variant_of
from cdn_core.factors.copulas.families import (
    CopulaFactor,
    checked_family,
    kendall_tau,
    matching_theta,
    theta_domain,
    theta_from_tau,
)
from cdn_core.factors.factor import Family
from cdn_core.factors.normal.correlation import MAX_ARITY
from cdn_core.factors.table import DEFAULT_LEVELS, Table

AnyCopula = TypeVar("AnyCopula", bound=CopulaFactor)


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
    >>> import cdn_core as cdn
    >>> with_copula_family(cdn.Copula(["X", "Y"], "clayton", 2), "gumbel").theta
    2.0
    """
    family = checked_family(family)
    if family == copula.family:
        return copula
    return copula._replaced(family=family, theta=matching_theta(copula, family, len(copula.variables)))


def with_family(factor: Family, key: str, levels: Mapping[str, int] = MappingProxyType({})) -> Family:
    """The factor of the family ``key`` that is most like ``factor``.

    A table shares no parameter with the rest, so to or from one this gives `default_factor`, with ``levels``.
    Gumbel and Minimum factors have one location and one scale, and take the variables' means.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> with_family(cdn.Gumbel(["X", "Y"], loc=3, scale=2), "sigmoid")
    Sigmoid(variables=('X', 'Y'), weights=(0.5, 0.5), loc=(3.0, 3.0))
    """
    if key == family_of(factor):
        return factor
    variant, form = variant_of(key), factor._nearest_copula_form()
    nearest = variant.kind._from_copula_form(factor.variables, form, **variant.arguments) if form else None
    return nearest or default_factor(key, factor.variables, levels)


def with_scope(factor: Family, variables: Sequence[str], levels: Mapping[str, int]) -> Family:
    """The factor on other variables. It keeps its family unless it outgrows that."""
    if isinstance(factor, Table):
        cells = math.prod(levels.get(name, DEFAULT_LEVELS) for name in variables)
        if cells <= max(MAX_TABLE_CELLS, factor.pmf.size):
            return factor.with_variables(variables, levels)
        return default_factor(default_family(variables), variables)
    if isinstance(factor, CopulaFactor) and factor.family == "gaussian" and len(variables) > MAX_ARITY:
        factor = with_copula_family(factor, "gumbel")
    elif factor.max_arity < len(variables) <= Family.max_arity:
        factor = with_family(factor, default_family(variables))
    return factor.with_variables(variables)
