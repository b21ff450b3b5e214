"""Gaussian factors: the CDF of a multivariate normal (thesis, section 3.1; partials by eq. 5.13)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import ModelError
from cdn_core.factors.copulas.normal_kernel import NormalKernel, normal_kernel
from cdn_core.factors.factor import Family
from cdn_core.factors.kernel import Form
from cdn_core.factors.normal import correlation
from cdn_core.factors.parameters import POSITIVE, REAL, Parameter, checked_array, in_order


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
    >>> factor = Gaussian(["X", "Y"], mean=[0, 0], cov=[[1, 0.5], [0.5, 1]])
    >>> round(float(factor.log_partial([-10, -10], ())), 6)
    -72.197267
    """

    variables: tuple[str, ...]
    mean: tuple[float, ...]
    cov: correlation.Matrix

    max_arity: ClassVar[int] = correlation.MAX_ARITY

    def __init__(self, variables: Sequence[str], mean: ArrayLike = 0.0, cov: ArrayLike | None = None) -> None:
        self._set_variables(variables)
        arity, what = len(self.variables), f"{self._title}: cov"
        if arity > 1 and np.isscalar(cov):
            raise ModelError(f"{what} must be a matrix of {arity} x {arity} numbers, got {cov!r}.")
        mean, cov = in_order(mean, self.variables), in_order(cov, self.variables)
        matrix = checked_array(np.eye(arity) if cov is None else cov, (arity, arity), REAL, what)
        self._set(
            mean=tuple(checked_array(mean, (arity,), REAL, f"{self._title}: mean").tolist()),
            cov=correlation.as_matrix(correlation.checked_covariance(matrix, what)),
        )

    @property
    def accuracy(self) -> float:
        return cast(NormalKernel, self.form.kernel).accuracy

    def parameters(self) -> tuple[Parameter, ...]:
        deviations, corr = correlation.standardised(np.array(self.cov))
        return (
            *self._each("mean", "mean", self.mean, REAL),
            *self._each("sd", "standard deviation", deviations.tolist(), POSITIVE),
            *correlation.correlation_parameters(corr, self.variables),
        )

    def _rebuilt(self, values: list[float]) -> Self:
        arity = len(self.variables)
        deviations = values[arity : 2 * arity]
        corr = correlation.correlation_from(values[2 * arity :], arity)
        return self._replaced(mean=values[:arity], cov=corr * np.outer(deviations, deviations))

    def with_variables(self, variables: Sequence[str]) -> Self:
        old_deviations, corr = correlation.standardised(np.array(self.cov))
        deviations = self._carried(old_deviations.tolist(), variables, 1.0)
        cov = correlation.resized(corr, self.variables, variables) * np.outer(deviations, deviations)
        # Kept entries are copied, since the trip through correlations would change their last digit.
        kept = [name for name in variables if name in self.variables]
        new, old = ([names.index(name) for name in kept] for names in (variables, self.variables))
        cov[np.ix_(new, new)] = np.array(self.cov)[np.ix_(old, old)]
        return self._replaced(variables=variables, mean=self._carried(self.mean, variables, 0.0), cov=cov)

    def _form(self) -> Form:
        deviations, corr = correlation.standardised(np.array(self.cov))
        return Form(normal_kernel(corr), self.mean, deviations.tolist())
