"""The ordered probit marginal: the level counts the cutpoints below weights . parents + normal noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import ModelError
from cdn_core.factors.parameters import POSITIVE, REAL, Parameter, checked_array
from cdn_core.models.mixed.linear_gaussian import WEIGHT, weight_parameters
from cdn_core.models.mixed.marginal import Inputs, NormalNoiseMarginal, OrdinalMarginal, linear_term
from cdn_core.types import Array


@dataclass(frozen=True)
class OrderedProbit(NormalNoiseMarginal, OrdinalMarginal):
    """P(X <= level k | parents) = Phi(cutpoints[k] - weights . parents), for parents of either kind.

    Parameters
    ----------
    parents, weights
        The parents' names, and a weight for each. An ordinal parent counts as its level's index.
    levels
        The names of two or more levels, lowest first.
    cutpoints
        Rising numbers, one fewer than the levels.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> coin = cdn.OrderedProbit(["X"], ["no", "yes"], weights=[1], cutpoints=[2])
    >>> np.exp(coin.log_pdf(1, {"X": 2})).round(9)
    np.float64(0.5)
    """

    key = "probit"
    title = "Ordered probit"
    saved_key = "ordered-probit"
    saved_fields = ("weights", "cutpoints")

    parents: tuple[str, ...]
    levels: tuple[str, ...]
    weights: Sequence[float]
    cutpoints: Sequence[float]

    def __post_init__(self) -> None:
        self._store_names("parents")
        self._store_names("levels", at_least=2)
        weights = checked_array(self.weights, (len(self.parents),), WEIGHT, "OrderedProbit: weights")
        cutpoints = checked_array(self.cutpoints, (len(self.levels) - 1,), REAL, "OrderedProbit: cutpoints")
        if np.any(np.diff(cutpoints) <= 0):
            raise ModelError(f"OrderedProbit: cutpoints must increase, got {cutpoints.tolist()}.")
        self._store("weights", weights)
        self._store("cutpoints", cutpoints)

    def score(self, x: ArrayLike, inputs: Inputs) -> Array:
        """The largest standard normal noise that gives a level index of at most ``x``."""
        edges = np.array([-np.inf, *self.cutpoints, np.inf])
        return edges[self._levels_up_to(x)] - linear_term(self.parents, self.weights, inputs)

    def at_score(self, z: Array, inputs: Inputs) -> Array:
        latent = z + linear_term(self.parents, self.weights, inputs)
        return np.asarray(np.searchsorted(self.cutpoints, latent))

    def parameters(self) -> tuple[Parameter, ...]:
        gaps = zip(self.levels[1:-1], np.diff(self.cutpoints).tolist(), strict=True)
        return (
            *weight_parameters("weight", "weight", self.parents, self.weights),
            Parameter("cutpoint", "first cutpoint", self.cutpoints[0], REAL),
            *(
                Parameter(f"gap.{k}", f"width of level {at}", gap, POSITIVE)
                for k, (at, gap) in enumerate(gaps)
            ),
        )

    def _rebuilt(self, values: Array) -> "OrderedProbit":
        weights, steps = np.split(values, [len(self.parents)])
        return OrderedProbit(self.parents, self.levels, weights.tolist(), np.cumsum(steps).tolist())
