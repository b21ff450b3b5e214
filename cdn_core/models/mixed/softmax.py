"""The softmax marginal (multinomial logit): each level's log odds are linear in the parents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cdn_core.errors import ModelError
from cdn_core.factors.parameters import REAL, Parameter, checked_array
from cdn_core.models.mixed.linear_gaussian import WEIGHT, weight_parameters
from cdn_core.models.mixed.marginal import NEAREST_ONE, Inputs, OrdinalMarginal
from cdn_core.models.ordinal import VariableType
from cdn_core.types import Array


@dataclass(frozen=True)
class Softmax(OrdinalMarginal):
    """P(X = level k | parents) is proportional to exp(intercepts[k] + weights[k] . parents).

    Parameters
    ----------
    parents, levels
        The names of the P parents, of either kind, and of the K levels.
    intercepts, weights
        K numbers, and K rows of P numbers.
    ordered
        If False, "at most", "above", "minimum", CDFs and quantiles are refused for the variable.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> mode = cdn.Softmax(["Km"], ["walk", "bus", "car"], [2, 1, 0], [[-1], [0], [1]], ordered=False)
    >>> np.exp(mode.log_pdf([0, 1, 2], {"Km": 1})).round(3)
    array([0.333, 0.333, 0.333])
    """

    key = "softmax"
    title = "Softmax"
    saved_key = "softmax"
    saved_fields = ("intercepts", "weights")

    parents: tuple[str, ...]
    levels: tuple[str, ...]
    intercepts: Sequence[float]
    weights: Sequence[Sequence[float]]
    ordered: bool = True

    def __post_init__(self) -> None:
        self._store_names("parents")
        self._store_names("levels", at_least=2)
        if not isinstance(self.ordered, bool):
            raise ModelError(f"Softmax: ordered must be True or False, got {self.ordered!r}.")
        shape = (len(self.levels), len(self.parents))
        self._store("intercepts", checked_array(self.intercepts, shape[:1], REAL, "Softmax: intercepts"))
        self._store("weights", checked_array(self.weights, shape, WEIGHT, "Softmax: weights"))

    @property
    def variable_type(self) -> VariableType:
        return VariableType(self.levels, self.ordered)

    def log_pmf(self, inputs: Inputs) -> Array:
        """The log probability of each level, along a new last axis."""
        design = np.stack(np.broadcast_arrays(1.0, *(inputs[name] for name in self.parents)), axis=-1)
        return special.log_softmax(design @ np.column_stack([self.intercepts, self.weights]).T, axis=-1)

    def log_pdf(self, x: ArrayLike, inputs: Inputs) -> Array:
        level = np.maximum(self._levels_up_to(x) - 1, 0)
        return np.where(level == np.floor(x), _picked(self.log_pmf(inputs), level), -np.inf)

    def log_cdf(self, x: ArrayLike, inputs: Inputs) -> Array:
        return _picked(self._log_cdfs(inputs), self._levels_up_to(x))

    def log_mass(self, low: ArrayLike, high: ArrayLike, inputs: Inputs) -> Array:
        first, stop, level = self._levels_up_to(low), self._levels_up_to(high), np.arange(len(self.levels))
        within = (first[..., None] <= level) & (level < stop[..., None])
        return np.logaddexp.reduce(np.where(within, self.log_pmf(inputs), -np.inf), axis=-1)

    def quantile(self, log_u: ArrayLike, inputs: Inputs) -> Array:
        return (self._log_cdfs(inputs)[..., 1:-1] < np.asarray(log_u)[..., None]).sum(axis=-1)

    def at_score(self, z: Array, inputs: Inputs) -> Array:
        return self.quantile(np.minimum(special.log_ndtr(z), NEAREST_ONE), inputs)

    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(
            parameter
            for k, level in enumerate(self.levels)
            for parameter in (
                Parameter(f"intercept.{k}", f"{level} intercept", self.intercepts[k], REAL),
                *weight_parameters(f"weight.{k}", f"{level} weight", self.parents, self.weights[k]),
            )
        )

    def _rebuilt(self, values: Array) -> "Softmax":
        rows = values.reshape(len(self.levels), -1)
        return replace(self, intercepts=rows[:, 0].tolist(), weights=rows[:, 1:].tolist())

    def _log_cdfs(self, inputs: Inputs) -> Array:
        """Along the last axis, the log CDF below the first level and at each level."""
        logs = self.log_pmf(inputs)
        none = np.full_like(logs[..., :1], -np.inf)
        below = np.logaddexp.accumulate(np.concatenate([none, logs], axis=-1), axis=-1)
        above = np.exp(np.concatenate([logs, none], axis=-1))[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return np.where(above < 0.5, np.log1p(-np.minimum(above, 0.5)), below)


def _picked(table: Array, index: Array) -> Array:
    """The entries at ``index`` along the last axis; the other axes broadcast."""
    shape = np.broadcast_shapes(table.shape[:-1], np.shape(index))
    wide = np.broadcast_to(table, (*shape, table.shape[-1]))
    return np.take_along_axis(wide, np.broadcast_to(index, shape)[..., None], -1)[..., 0]
