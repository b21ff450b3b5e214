"""How rough a simulated grid is: its largest error beside its peak.

A grid that will be divided by the measure along some of its axes, as for p(y | x), has a peak for each
point of those, so that a rare x gets as good a picture as a common one.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cdn_core.types import Array

Estimate: TypeAlias = tuple[Array, Array]
"""The logs of a grid's values and of their absolute errors."""


@dataclass(frozen=True)
class Peaks:
    """The peaks of a grid of two dimensions, of which the axes ``given`` are conditions."""

    given: tuple[int, ...] = ()

    @property
    def turned(self) -> "Peaks":
        """Those of the transposed grid."""
        return Peaks(tuple(1 - axis for axis in self.given))

    def of(self, value: Array) -> Array:
        """The peak by which each point is judged."""
        return value.max(axis=tuple({0, 1}.difference(self.given)), keepdims=True)

    def share(self, found: Estimate | None) -> float:
        """The largest error as a share of its peak."""
        return math.inf if found is None else float(np.exp(min((found[1] - self.of(found[0])).max(), 99)))
