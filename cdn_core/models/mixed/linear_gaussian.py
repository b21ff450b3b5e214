"""The linear Gaussian marginal: X = intercept + weights . parents + scale * (standard normal noise)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.factors.parameters import POSITIVE, REAL, Domain, Parameter, checked_array
from cdn_core.models.mixed.marginal import Inputs, NormalNoiseMarginal, linear_term, log_normal_pdf
from cdn_core.types import Array

WEIGHT = Domain(slider=(-2.0, 2.0))


@dataclass(frozen=True)
class LinearGaussian(NormalNoiseMarginal):
    """A normal distribution whose mean is linear in the parents.

    Parameters
    ----------
    parents
        Their names. An ordinal parent counts as its level's index.
    intercept, weights
        The mean is the intercept plus each parent's value times its weight.
    scale
        The standard deviation given the parents.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> line = cdn.LinearGaussian(["X"], intercept=1, weights=[2], scale=0.5)
    >>> model = cdn.MixedCDN(cdn.parse_graph("dag { X -> Y }"), {"Y": line})
    >>> float(model.quantile("Y", 0.5, given={"X": 3}).round(6))
    7.0
    """

    key = "linear-gaussian"
    title = "Linear Gaussian"
    saved_key = "linear-gaussian"
    saved_fields = ("intercept", "weights", "scale")

    parents: tuple[str, ...] = ()
    intercept: float = 0.0
    weights: Sequence[float] = ()
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._store_names("parents")
        object.__setattr__(self, "intercept", REAL.check(self.intercept, "LinearGaussian: intercept"))
        object.__setattr__(self, "scale", POSITIVE.check(self.scale, "LinearGaussian: scale"))
        shape = (len(self.parents),)
        self._store("weights", checked_array(self.weights, shape, WEIGHT, "LinearGaussian: weights"))

    def mean(self, inputs: Inputs) -> Array:
        """The mean given the parents."""
        return self.intercept + linear_term(self.parents, self.weights, inputs)

    def score(self, x: ArrayLike, inputs: Inputs) -> Array:
        """The standard normal noise that gives ``x``."""
        return (np.asarray(x) - self.mean(inputs)) / self.scale

    def log_pdf(self, x: ArrayLike, inputs: Inputs) -> Array:
        return log_normal_pdf(self.score(x, inputs)) - np.log(self.scale)

    def at_score(self, z: Array, inputs: Inputs) -> Array:
        return self.mean(inputs) + self.scale * z

    def parameters(self) -> tuple[Parameter, ...]:
        return (
            Parameter("intercept", "intercept", self.intercept, REAL),
            *weight_parameters("weight", "weight", self.parents, self.weights),
            Parameter("scale", "noise scale", self.scale, POSITIVE),
        )

    def _rebuilt(self, values: Array) -> "LinearGaussian":
        return LinearGaussian(self.parents, values[0], values[1:-1].tolist(), values[-1])


def weight_parameters(
    key: str, label: str, parents: Sequence[str], weights: Sequence[float]
) -> list[Parameter]:
    """The parameters of a linear term, one for each parent."""
    return [Parameter(f"{key}.{i}", label, weights[i], WEIGHT, (name,)) for i, name in enumerate(parents)]
