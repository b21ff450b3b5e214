"""A copula as a factor of its own, in the coordinate t = log u <= 0.

In this coordinate log(1 - u) = log(-expm1(t)) keeps its digits and u ** (1 / d) is t / d, which is what
a mixed CDN needs. Partials are by t, and samples are values of t.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.factors.copulas.families import CopulaFactor, Theta, copula_kernel, resized_theta
from cdn_core.factors.kernel import Form
from cdn_core.factors.logs import log_complement
from cdn_core.factors.parameters import Parameter
from cdn_core.types import Array


@dataclass(frozen=True)
class _LogUniform:
    """The distribution of log U."""

    def logpdf(self, y: Array) -> Array:
        return np.where(y <= 0, y, -np.inf)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        log_u = np.minimum(y, 0.0)
        return log_u, log_complement(log_u)

    def quantile(self, log_u: Array) -> Array:
        return log_u


@dataclass(frozen=True, init=False)
class UnitCopula(CopulaFactor):
    """The CDF ``C(exp(t_1), ..., exp(t_d))``.

    The arguments are those of `cdn_core.factors.copula.Copula`, without the marginals.

    Examples
    --------
    >>> t = np.log(0.6)
    >>> round(float(np.exp(UnitCopula(["A", "B"], "frank", 100).log_partial([t, t], ()))), 12)
    0.593068528194
    """

    variables: tuple[str, ...]
    family: str
    theta: Theta

    def __init__(
        self, variables: Sequence[str], family: str = "frank", theta: ArrayLike | None = None
    ) -> None:
        self._set_copula(variables, family, theta)

    def parameters(self) -> tuple[Parameter, ...]:
        return self._theta_parameters()

    def _rebuilt(self, values: list[float]) -> Self:
        return self._replaced(theta=self._theta_from(values))

    def with_variables(self, variables: Sequence[str]) -> Self:
        theta = resized_theta(self.family, self.theta, self.variables, variables)
        return self._replaced(variables=variables, theta=theta)

    def _form(self) -> Form:
        arity = len(self.variables)
        return Form.plain(copula_kernel(self.family, self.theta, arity), arity, (_LogUniform(),) * arity)
