"""Gumbel factors: exp(-(sum exp(-(x_i - loc) / (scale eta))) ** eta) (thesis, section 3.4).

This is the Gumbel copula with theta = 1 / eta and Gumbel marginals. A product of such factors with one
scale is a graphical Gumbel distribution: each of its marginals is Gumbel again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from cdn_core.factors.copulas.archimedean import gumbel_kernel
from cdn_core.factors.factor import Family
from cdn_core.factors.kernel import Form
from cdn_core.factors.parameters import POSITIVE, REAL, Domain, Parameter

_ETA = Domain(0.0, 1.0, slider=(0.05, 1.0), includes_high=True)


@dataclass(frozen=True, init=False)
class Gumbel(Family):
    """The multivariate Gumbel CDF with logistic dependence.

    Parameters
    ----------
    variables
        The names of its arguments.
    loc, scale
        Those of every marginal.
    eta
        In (0, 1]. At 1 the variables are independent; towards 0 the factor becomes a `Minimum`.

    Examples
    --------
    >>> round(float(Gumbel(["Z", "W"], eta=0.5).log_partial([0, 0], ())), 6)  # -sqrt(2)
    -1.414214
    """

    variables: tuple[str, ...]
    loc: float
    scale: float
    eta: float

    def __init__(
        self, variables: Sequence[str], loc: float = 0.0, scale: float = 1.0, eta: float = 0.5
    ) -> None:
        self._set_variables(variables)
        self._set(
            loc=REAL.check(loc, f"{self._title}: loc"),
            scale=POSITIVE.check(scale, f"{self._title}: scale"),
            eta=_ETA.check(eta, f"{self._title}: eta"),
        )

    def parameters(self) -> tuple[Parameter, ...]:
        return (
            Parameter("loc", "location", self.loc, REAL),
            Parameter("scale", "scale", self.scale, POSITIVE),
            Parameter("eta", "eta", self.eta, _ETA),
        )

    def _rebuilt(self, values: list[float]) -> Self:
        return type(self)(self.variables, *values)

    def _form(self) -> Form:
        arity = len(self.variables)
        return Form(gumbel_kernel(1 / self.eta), (self.loc,) * arity, (self.scale * self.eta,) * arity)
