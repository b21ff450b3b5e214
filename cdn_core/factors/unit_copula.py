"""A copula as a factor of its own, in the coordinate t = log u <= 0.

In this coordinate log(1 - u) = log(-expm1(t)) keeps its digits and u ** (1 / d) is t / d, which is what
a mixed CDN needs. Partials are by t, and samples are values of t.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.factors.copulas.families import DEFAULT_COPULA, CopulaFactor, Theta, copula_kernel
from cdn_core.factors.kernel import Form
from cdn_core.factors.logs import log_complement
from cdn_core.factors.margins import Margin
from cdn_core.types import Array


@dataclass(frozen=True)
class _LogUniform(Margin):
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

    This is the kind of copula that a `MixedCDN` takes.

    Parameters
    ----------
    variables
        The names of its arguments.
    family
        "frank", "gaussian", "clayton" or "gumbel".
    theta
        The family's usual parameter; for "gaussian", one correlation for all pairs or their matrix.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> t = np.log(0.6)
    >>> round(float(np.exp(cdn.UnitCopula(["A", "B"], "frank", 100).log_partial([t, t], ()))), 12)
    0.593068528194
    """

    variables: tuple[str, ...]
    family: str
    theta: Theta

    def __init__(
        self, variables: Sequence[str], family: str = DEFAULT_COPULA, theta: ArrayLike | None = None
    ) -> None:
        self._set_copula(variables, family, theta)

    def _build_form(self) -> Form:
        arity = len(self.variables)
        return Form.plain(copula_kernel(self.family, self.theta, arity), arity, (_LogUniform(),) * arity)
