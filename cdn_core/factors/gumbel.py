"""Gumbel factors: exp(-(sum exp(-(x_i - loc) / (scale eta))) ** eta) (thesis, section 3.4).

This is the Gumbel copula with theta = 1 / eta and Gumbel marginals. A product of such factors with one
scale is a graphical Gumbel distribution: each of its marginals is Gumbel again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

from cdn_core.factors.copulas.archimedean import gumbel_kernel
from cdn_core.factors.copulas.families import matching_theta
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import CopulaForm, Family
from cdn_core.factors.formula_nodes import (
    ARGUMENT,
    LOCATION,
    SCALE,
    Call,
    Each,
    Formula,
    Symbol,
    exp_minus,
    power,
)
from cdn_core.factors.kernel import Form
from cdn_core.factors.parameters import POSITIVE, REAL, Domain, Parameter, location_and_scale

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
    >>> import cdn_core as cdn
    >>> round(float(cdn.Gumbel(["Z", "W"], eta=0.5).log_partial([0, 0], ())), 6)  # -sqrt(2)
    -1.414214
    """

    variables: tuple[str, ...]
    loc: float
    scale: float
    eta: float

    key = "gumbel"
    title = "Gumbel"

    def __init__(
        self, variables: Sequence[str], loc: float = 0.0, scale: float = 1.0, eta: float = 0.5
    ) -> None:
        self._set_variables(variables)
        self._set_checked(loc=(loc, REAL), scale=(scale, POSITIVE), eta=(eta, _ETA))

    def parameters(self) -> tuple[Parameter, ...]:
        eta = Parameter("eta", "eta", self.eta, _ETA, kind="dependence")
        return *location_and_scale(self.loc, self.scale), eta

    def _build_form(self) -> Form:
        arity = len(self.variables)
        return Form(gumbel_kernel(1 / self.eta), (self.loc,) * arity, (self.scale * self.eta,) * arity)

    def _formula(self) -> list[Formula]:
        eta = Symbol("η")
        terms = Each(exp_minus(["(", ARGUMENT, " − ", LOCATION, ")/(", SCALE, eta, ")"]), " + ")
        return [Call("exp", ["−", power(terms, eta)])]

    def copula_form(self) -> CopulaForm:
        marginal = Distribution("gumbel_r", (), self.loc, self.scale)
        return CopulaForm("gumbel", 1 / self.eta, (marginal,) * len(self.variables))

    @classmethod
    def _from_copula_form(cls, variables: Sequence[str], form: CopulaForm) -> Self:
        loc, scale = form.locations_and_scales.mean(axis=1)
        return cls(variables, loc, scale, 1 / cast(float, matching_theta(form, "gumbel", len(variables))))

    def _dependence_at(self, tau: float) -> float:
        return 1 - tau
