"""Minimum factors: G(min x_i), the CDF of one scalar copied to every variable (thesis, Lemma 3.4.2).

All the mass lies on the diagonal, so two or more of the variables have no joint density: a partial by
two of them is zero wherever it exists. `Minimum.tied` tells models to refuse such a density.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from cdn_core.factors.copulas.families import DEFAULT_THETA
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import CopulaForm, Family
from cdn_core.factors.formula_nodes import ARGUMENT, LOCATION, SCALE, Call, Each, Formula, Fraction, Symbol
from cdn_core.factors.kernel import Form, Kernel
from cdn_core.factors.margins import Margin
from cdn_core.factors.parameters import POSITIVE, REAL, Parameter, location_and_scale
from cdn_core.types import Array

_GUMBEL = Distribution("gumbel_r")


@dataclass(frozen=True, eq=False)
class _MinimumKernel(Kernel):
    margin: Margin

    smooth = False

    @property
    def stack_key(self) -> Hashable:
        return _MinimumKernel, self.margin

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        least = reduce(np.minimum, c)
        table = np.full((2,) * len(slopes) + least.shape, -np.inf)
        table[(0,) * len(slopes)] = self.margin.log_tails(least)[0]
        unclaimed = np.ones(least.shape, dtype=bool)  # of equal arguments, the first takes the derivative
        for i, slope in slopes.items():
            claims = unclaimed & (c[i] == least)
            table[tuple(int(j == i) for j in slopes)] = np.where(
                claims, self.margin.logpdf(c[i]) + slope, -np.inf
            )
            unclaimed &= ~claims
        return table

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        start, end = low.max(axis=0), high.min(axis=0)
        if not wrt:
            return self.margin.log_interval(start, end)
        point = high[wrt[0]]
        return np.where(
            (len(wrt) == 1) & (start < point) & (point <= end), self.margin.logpdf(point), -np.inf
        )

    def sample(self, arity: int, n: int, rng: np.random.Generator) -> Array:
        return np.tile(self.margin.quantile(-rng.standard_exponential(n)), (arity, 1))


@dataclass(frozen=True, init=False)
class Minimum(Family):
    """The CDF ``G((min(x) - loc) / scale)``.

    Parameters
    ----------
    variables
        The names of its arguments.
    loc, scale
        Those of the shared scalar.
    base
        G, as a frozen continuous SciPy distribution. The default, the standard Gumbel, makes this the
        limit of a `Gumbel` factor as eta goes to 0.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> float(cdn.Minimum(["X", "Y"]).log_partial([0, 5], ()))
    -1.0
    """

    variables: tuple[str, ...]
    loc: float
    scale: float
    base: Distribution

    key = "minimum"
    title = "Minimum"

    def __init__(
        self, variables: Sequence[str], loc: float = 0.0, scale: float = 1.0, base: Any = _GUMBEL
    ) -> None:
        self._set_variables(variables)
        self._set_checked(loc=(loc, REAL), scale=(scale, POSITIVE))
        self._set(base=Distribution.of(base))

    @property
    def tied(self) -> bool:
        return len(self.variables) > 1

    def parameters(self) -> tuple[Parameter, ...]:
        return location_and_scale(self.loc, self.scale)

    def _build_form(self) -> Form:
        arity = len(self.variables)
        loc, scale = self.loc + self.scale * self.base.loc, self.scale * self.base.scale
        return Form(_MinimumKernel(self.base.margin), (loc,) * arity, (scale,) * arity)

    def _formula(self) -> list[Formula]:
        least = Fraction([Call("min", Each(ARGUMENT)), " − ", LOCATION], SCALE)
        return [Call(Symbol("G"), least, tall=True), ["where ", Symbol("G"), " is the CDF of ", self.base]]

    def _nearest_copula_form(self) -> CopulaForm:
        """It is only the limit of Gumbel copulas, so it passes on their default strength."""
        marginal = Distribution("gumbel_r", (), self.loc, self.scale)
        return CopulaForm("gumbel", DEFAULT_THETA["gumbel"], (marginal,) * len(self.variables))

    @classmethod
    def _from_copula_form(cls, variables: Sequence[str], form: CopulaForm) -> Self:
        return cls(variables, *form.locations_and_scales.mean(axis=1))

    def _standard_marginal(self, name: str) -> Distribution:
        return self.base
