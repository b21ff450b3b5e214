"""Gaussian factors: the CDF of a multivariate normal (thesis, section 3.1; partials by eq. 5.13)."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import ModelError
from cdn_core.factors.copulas.families import DEFAULT_THETA, Theta, matching_theta
from cdn_core.factors.copulas.normal_kernel import normal_kernel
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import CopulaForm, Family
from cdn_core.factors.formula_nodes import ARGUMENT, Call, Each, Formula, Fraction, Scripts, Symbol
from cdn_core.factors.kernel import Form
from cdn_core.factors.normal import correlation
from cdn_core.factors.parameters import POSITIVE, REAL, Parameter, checked_array, in_order
from cdn_core.types import Array


@dataclass(frozen=True, init=False)
class Gaussian(Family):
    """The CDF of a normal vector of at most ten variables.

    Every value is deterministic. With three or more variables `accuracy` gives its relative error.

    Parameters
    ----------
    variables
        The names of its arguments.
    mean
        One number for each variable, or one for all.
    cov
        The covariance matrix, which must be positive definite; the identity by default.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> factor = cdn.Gaussian(["X", "Y"], mean=[0, 0], cov=[[1, 0.5], [0.5, 1]])
    >>> round(float(factor.log_partial([-10, -10], ())), 6)
    -72.197267
    """

    variables: tuple[str, ...]
    mean: tuple[float, ...]
    cov: correlation.Matrix

    key = "gaussian"
    title = "Gaussian"
    max_arity = correlation.MAX_ARITY

    def __init__(self, variables: Sequence[str], mean: ArrayLike = 0.0, cov: ArrayLike | None = None) -> None:
        self._set_variables(variables)
        arity, what = len(self.variables), f"{self._description}: cov"
        if arity > 1 and np.isscalar(cov):
            raise ModelError(f"{what} must be a matrix of {arity} x {arity} numbers, got {cov!r}.")
        cov = np.eye(arity) if cov is None else in_order(cov, self.variables)
        matrix = checked_array(cov, (arity, arity), REAL, what)
        self._set_each(mean=(mean, REAL))
        self._set(cov=correlation.as_matrix(correlation.checked_covariance(matrix, what)))

    @cached_property
    def _standardised(self) -> tuple[Array, Array]:
        return correlation.standardised(np.array(self.cov))

    def parameters(self) -> tuple[Parameter, ...]:
        return self._parameters

    @cached_property
    def _parameters(self) -> tuple[Parameter, ...]:
        deviations, corr = self._standardised
        return (
            *self._each("mean", "mean", self.mean, REAL, "location"),
            *self._each("sd", "standard deviation", deviations.tolist(), POSITIVE, "scale"),
            *correlation.correlation_parameters(corr, self.variables),
        )

    def _rebuilt(self, values: list[float]) -> Self:
        arity = len(self.variables)
        # A subclass may keep more that depends on the mean.
        if type(self) is Gaussian and values[arity:] == [each.value for each in self._parameters[arity:]]:
            moved = copy(self)  # the covariance keeps its last digits, and needs no check
            moved._set(mean=tuple(values[:arity]), _standardised=self._standardised)
            return moved
        deviations = values[arity : 2 * arity]
        corr = correlation.correlation_from(values[2 * arity :], arity)
        return self._replaced(mean=values[:arity], cov=corr * np.outer(deviations, deviations))

    def with_variables(self, variables: Sequence[str]) -> Self:
        old_deviations, corr = self._standardised
        deviations = self._carried(old_deviations.tolist(), variables, 1.0)
        cov = correlation.resized(corr, self.variables, variables) * np.outer(deviations, deviations)
        # Kept entries are copied, since the trip through correlations would change their last digit.
        kept = [name for name in variables if name in self.variables]
        new, old = ([names.index(name) for name in kept] for names in (variables, self.variables))
        cov[np.ix_(new, new)] = np.array(self.cov)[np.ix_(old, old)]
        return self._replaced(variables=variables, mean=self._carried(self.mean, variables, 0.0), cov=cov)

    def _build_form(self) -> Form:
        deviations, corr = self._standardised
        return Form(normal_kernel(corr), self.mean, deviations.tolist())

    def _formula(self) -> list[Formula]:
        score = Fraction([ARGUMENT, " − ", Symbol("μ", indexed=True)], Symbol("σ", indexed=True))
        cdf = Scripts("Φ", below=Symbol("ρ") if len(self.variables) > 1 else "")
        return [Call(cdf, Each(score), tall=True)]

    @classmethod
    def _default(cls, variables: Sequence[str], levels: Mapping[str, int], **arguments: Any) -> Self:
        return cls(variables, cov=correlation.full_matrix(DEFAULT_THETA["gaussian"], len(variables)))

    def copula_form(self) -> CopulaForm:
        deviations, corr = self._standardised
        distinct = set(corr[np.triu_indices(len(corr), 1)].tolist()) or {DEFAULT_THETA["gaussian"]}
        theta: Theta = correlation.as_matrix(corr) if len(distinct) > 1 else distinct.pop()
        normals = (Distribution("norm", (), *pair) for pair in zip(self.mean, deviations, strict=True))
        return CopulaForm("gaussian", theta, tuple(normals))

    @classmethod
    def _from_copula_form(cls, variables: Sequence[str], form: CopulaForm) -> Self:
        (loc, scale), arity = form.locations_and_scales, len(variables)
        theta = matching_theta(form, "gaussian", arity)
        return cls(variables, loc, correlation.full_matrix(theta, arity) * np.outer(scale, scale))
