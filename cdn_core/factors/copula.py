"""Copula factors: C(H_1(x_1), ..., H_d(x_d)) for a copula C and any continuous marginals H_i.

The Gumbel copula is exp(-(sum (-log u) ** theta) ** (1 / theta)); eq. 3.14 of the thesis misprints it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from numpy.typing import ArrayLike

from cdn_core.errors import ModelError
from cdn_core.factors.copulas.families import (
    COPULA_FAMILIES,
    DEFAULT_COPULA,
    CopulaFactor,
    Theta,
    copula_kernel,
    matching_theta,
)
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import CopulaForm, Variant
from cdn_core.factors.formula_nodes import ARGUMENT, Call, Each, Formula, Symbol
from cdn_core.factors.kernel import Form
from cdn_core.factors.parameters import Parameter

MARGINALS = {
    "norm": "Normal",
    "logistic": "Logistic",
    "t": "Student's t",
    "laplace": "Laplace",
    "gumbel_r": "Gumbel",
    "expon": "Exponential",
    "gamma": "Gamma",
    "lognorm": "Log-normal",
    "uniform": "Uniform",
    "beta": "Beta",
}
"""The usual marginals, by their names in ``scipy.stats``, with their titles."""

_DEFAULT_SHAPES = {"t": (4.0,), "gamma": (2.0,), "lognorm": (0.5,), "beta": (2.0, 2.0)}


@dataclass(frozen=True, init=False)
class Copula(CopulaFactor):
    """A copula joined to one marginal for each variable.

    Parameters
    ----------
    variables
        The names of its arguments.
    family
        "frank", "gaussian", "clayton" or "gumbel".
    theta
        The family's usual parameter; for "gaussian", one correlation for all pairs or their matrix.
    marginals
        Frozen continuous SciPy distributions, standard normal by default. They are kept as
        `Distribution` values.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> from scipy import stats
    >>> factor = cdn.Copula(["W", "X"], "frank", 4, [stats.norm(0, 1), stats.t(2)])
    >>> factor.marginals[1].name, factor.marginals[1].keywords
    ('t', {'df': 2.0, 'loc': 0.0, 'scale': 1.0})
    """

    variables: tuple[str, ...]
    family: str
    theta: Theta
    marginals: tuple[Distribution, ...]

    key = "copula"
    title = "Copula"

    def __init__(
        self,
        variables: Sequence[str],
        family: str = DEFAULT_COPULA,
        theta: ArrayLike | None = None,
        marginals: Sequence[Any] | None = None,
    ) -> None:
        self._set_copula(variables, family, theta)
        arity = len(self.variables)
        marginals = [Distribution()] * arity if marginals is None else marginals
        if not isinstance(marginals, list | tuple) or len(marginals) != arity:
            raise ModelError(
                f"{self._description}: marginals must be a list of {arity}, one for each variable."
            )
        try:
            self._set(marginals=tuple(map(Distribution.of, marginals)))
        except ModelError as error:
            raise ModelError(f"{self._description}: {error}") from None

    def parameters(self) -> tuple[Parameter, ...]:
        parameters = super().parameters()
        for i, (name, marginal) in enumerate(zip(self.variables, self.marginals, strict=True)):
            parameters += marginal.parameters(f"marginal.{i}.", (name,))
        return parameters

    def _rebuilt(self, values: list[float]) -> Self:
        rest = iter(values)
        theta = self._theta_from(list(islice(rest, len(super().parameters()))))
        marginals = [marginal.with_parameters(rest) for marginal in self.marginals]
        return self._replaced(theta=theta, marginals=marginals)

    def with_variables(self, variables: Sequence[str]) -> Self:
        return self._replaced(
            variables=variables,
            theta=self._resized_theta(variables),
            marginals=self._carried(self.marginals, variables, Distribution()),
        )

    def with_marginal(self, variable: str, dist_name: str) -> Self:
        """Give a variable one of the `MARGINALS`, at the location and scale that it has now."""
        if variable not in self.variables:
            raise ModelError(f"{self._description} has no variable {variable!r}.")
        i = self.variables.index(variable)
        old = self.marginals[i]
        if dist_name == old.name:
            return self
        if dist_name not in MARGINALS:
            raise ModelError(f"The marginal must be one of {', '.join(MARGINALS)}, got {dist_name!r}.")
        new = Distribution(dist_name, _DEFAULT_SHAPES.get(dist_name, ()), old.loc, old.scale)
        return self._replaced(marginals=(*self.marginals[:i], new, *self.marginals[i + 1 :]))

    def copula_form(self) -> CopulaForm:
        return CopulaForm(self.family, self.theta, self.marginals)

    @classmethod
    def _from_copula_form(
        cls, variables: Sequence[str], form: CopulaForm, family: str = DEFAULT_COPULA
    ) -> Self:
        return cls(variables, family, matching_theta(form, family, len(variables)), form.marginals)

    @classmethod
    def _variants(cls) -> list[Variant]:
        return [
            Variant(f"{cls.key}-{family}", f"{family.capitalize()} copula", cls, {"family": family})
            for family in COPULA_FAMILIES
        ]

    @property
    def _key(self) -> str:
        return f"{self.key}-{self.family}"

    def _formula(self) -> list[Formula]:
        margins = Each([Symbol("u", indexed=True), " = ", Call(Symbol("H", indexed=True), ARGUMENT)])
        return [*super()._formula(), ["where ", margins]]

    def _build_form(self) -> Form:
        kernel = copula_kernel(self.family, self.theta, len(self.variables))
        loc, scale, margins = zip(*((m.loc, m.scale, m.margin) for m in self.marginals), strict=True)
        return Form(kernel, loc, scale, margins)
