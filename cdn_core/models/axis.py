"""The points at which one variable is evaluated."""

import math
from dataclasses import dataclass

import numpy as np

from cdn_core.factors.roles import AtMost, Role, Value
from cdn_core.models.events import at_level
from cdn_core.types import Array


@dataclass(frozen=True, eq=False)
class Axis:
    """A variable's grid: equally spaced ``points``, for an ordinal one the indices of ``levels``."""

    name: str
    points: Array
    levels: tuple[str, ...] | None = None

    @classmethod
    def between(cls, name: str, low: float, high: float, size: int) -> "Axis":
        """``size`` points that just cover a range, at short decimals which can be written out exactly.

        Examples
        --------
        >>> Axis.between("X", -1 / 3, 1 / 3, 3).labels
        ['−0.334', '0', '0.334']
        """
        unit = 10.0 ** -_decimals((high - low) / (size - 1))
        first = math.floor(low / unit + 1e-6)
        step = math.ceil((high / unit - first) / (size - 1) - 1e-6)
        return cls(name, unit * (first + step * np.arange(size)))

    @classmethod
    def of_levels(cls, name: str, levels: tuple[str, ...]) -> "Axis":
        """A point for each level."""
        return cls(name, np.arange(len(levels), dtype=float), levels)

    @property
    def labels(self) -> list[str]:
        """Each point in writing: its level, or its number to a hundredth of a step or better."""
        if self.levels:
            return list(self.levels)
        decimals = _decimals(self.points[1] - self.points[0]) + 1
        return [f"{round(x, decimals):z.15g}".replace("-", "−") for x in self.points.tolist()]

    @property
    def span(self) -> tuple[float, float]:
        """The outer edges of the cells around the points."""
        first, last = float(self.points[0]), float(self.points[-1])
        half = 0.5 if self.levels else (last - first) / (len(self.points) - 1) / 2
        return first - half, last + half

    def role(self, dimension: int = 0, at_most: bool = False) -> Role:
        """The variable at, or ``at_most``, each of its points, along a row (0) or down a column (1)."""
        points = np.asarray(self.points, dtype=float).reshape((-1,) + (1,) * dimension)
        if at_most:
            return AtMost(points)
        return at_level(points) if self.levels else Value(points)


def _decimals(step: float) -> int:
    """How many decimals give three digits of ``step``."""
    return 2 - math.floor(math.log10(abs(step) or 1.0))
