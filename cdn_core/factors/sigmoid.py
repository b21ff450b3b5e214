"""Sigmoid factors: 1 / (1 + sum exp(-w_i (x_i - loc_i))), the multivariate logistic CDF.

This is the Clayton copula with theta = 1 and logistic marginals, and it is computed as such.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from cdn_core.factors.copulas.archimedean import ClaytonKernel
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import CopulaForm, Family
from cdn_core.factors.formula_nodes import ARGUMENT, Each, Formula, Symbol, exp_minus, power
from cdn_core.factors.kernel import Form
from cdn_core.factors.parameters import POSITIVE, REAL, Parameter


@dataclass(frozen=True, init=False)
class Sigmoid(Family):
    """The multivariate logistic CDF.

    Parameters
    ----------
    variables
        The names of its arguments.
    weights, loc
        One number for each variable, or one for all. The weights are positive.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> round(float(cdn.Sigmoid(["Y", "Z"], weights=[1.5, 0.15]).log_partial([0, 0], ())), 6)  # log(1/3)
    -1.098612
    """

    variables: tuple[str, ...]
    weights: tuple[float, ...]
    loc: tuple[float, ...]

    key = "sigmoid"
    title = "Sigmoid"

    def __init__(self, variables: Sequence[str], weights: ArrayLike = 1.0, loc: ArrayLike = 0.0) -> None:
        self._set_variables(variables)
        self._set_each(weights=(weights, POSITIVE), loc=(loc, REAL))

    def parameters(self) -> tuple[Parameter, ...]:
        return (
            *self._each("weight", "weight", self.weights, POSITIVE, "rate"),
            *self._each("loc", "location", self.loc, REAL, "location"),
        )

    def _rebuilt(self, values: list[float]) -> Self:
        return self._replaced(weights=values[: len(self.variables)], loc=values[len(self.variables) :])

    def with_variables(self, variables: Sequence[str]) -> Self:
        weights, loc = self._carried(self.weights, variables, 1.0), self._carried(self.loc, variables, 0.0)
        return self._replaced(variables=variables, weights=weights, loc=loc)

    def _build_form(self) -> Form:
        return Form(ClaytonKernel(1.0), self.loc, [1 / weight for weight in self.weights])

    def _formula(self) -> list[Formula]:
        weight, loc = Symbol("w", indexed=True), Symbol("μ", indexed=True)
        return [power(["1 + ", Each(exp_minus([weight, "(", ARGUMENT, " − ", loc, ")"]), " + ")], "−1")]

    def copula_form(self) -> CopulaForm:
        pairs = zip(self.loc, self.weights, strict=True)
        return CopulaForm("clayton", 1.0, tuple(Distribution("logistic", (), loc, 1 / w) for loc, w in pairs))

    @classmethod
    def _from_copula_form(cls, variables: Sequence[str], form: CopulaForm) -> Self:
        loc, scale = form.locations_and_scales
        return cls(variables, 1 / scale, loc)
