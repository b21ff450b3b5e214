"""Parameters that all the factors of a CDN have in common, such as the one scale of a graphical Gumbel."""

from collections.abc import Sequence

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.factor import Factor, Family
from cdn_core.fitting.columns import listed
from cdn_core.fitting.optimise import Objective
from cdn_core.types import Array


def equalised(factors: Sequence[Factor], shared: Sequence[str]) -> list[Factor]:
    """The factors, with the parameters of each shared key at their median."""
    parameters = [p for factor in factors if isinstance(factor, Family) for p in factor.parameters()]
    common = {}
    for key in shared:
        own = [p for p in parameters if p.key == key]
        if len({p.domain for p in own}) != 1:
            keys = dict.fromkeys(p.key for p in parameters)
            raise ModelError(f"To be shared, {key!r} must be a key with one domain among {listed(keys)}.")
        common[key] = float(np.median([p.value for p in own]))
    return [
        factor.with_parameters([common.get(p.key, p.value) for p in factor.parameters()])
        if common and isinstance(factor, Family)
        else factor
        for factor in factors
    ]


class Shared:
    """An objective on `equalised` factors, with one coordinate for all the parameters of each shared key."""

    def __init__(self, objective: Objective, shared: Sequence[str]) -> None:
        self.objective = objective
        spaces = objective.spaces.values()
        keys = [p.key for space in spaces for p in space.parameters]
        units = np.concatenate([np.empty(0), *(space.units for space in spaces)])
        leaders = [keys.index(key) if key in shared else place for place, key in enumerate(keys)]
        # The objective's coordinate k is ratios[k] times our coordinate groups[k].
        distinct, self.groups = np.unique(np.array(leaders, dtype=int), return_inverse=True)
        self.ratios = units[leaders] / units
        self.bounds = np.tile([-np.inf, np.inf], (len(distinct), 1))
        np.maximum.at(self.bounds[:, 0], self.groups, objective.bounds[:, 0] / self.ratios)
        np.minimum.at(self.bounds[:, 1], self.groups, objective.bounds[:, 1] / self.ratios)

    def factors_at(self, point: Array) -> list[Factor]:
        """All the factors at this point."""
        return self.objective.factors_at(self.ratios * point[self.groups])

    def value(self, point: Array) -> float:
        return self.objective.value(self.ratios * point[self.groups])

    def slopes(self, point: Array) -> tuple[Array, Array]:
        gradient, information = self.objective.slopes(self.ratios * point[self.groups])
        return self._gathered(gradient), self._gathered(self._gathered(information).T)

    def _gathered(self, array: Array) -> Array:
        """The chain rule along the first axis."""
        total = np.zeros((len(self.bounds), *array.shape[1:]))
        np.add.at(total, self.groups, (array.T * self.ratios).T)
        return total
