"""The points at which one variable is evaluated."""

from dataclasses import dataclass

import numpy as np

from cdn_core.factors.roles import Role, Value
from cdn_core.models.events import at_level
from cdn_core.types import Array


@dataclass(frozen=True, eq=False)
class Axis:
    """A variable's grid: equally spaced ``points``, for an ordinal one the indices of ``levels``."""

    name: str
    points: Array
    levels: tuple[str, ...] | None = None

    @property
    def span(self) -> tuple[float, float]:
        """The outer edges of the cells around the points."""
        first, last = float(self.points[0]), float(self.points[-1])
        half = 0.5 if self.levels else (last - first) / (len(self.points) - 1) / 2
        return first - half, last + half

    def role(self, dimension: int = 0) -> Role:
        """The variable at each of its points, which run along a row (0) or down a column (1)."""
        points = np.asarray(self.points, dtype=float).reshape((-1,) + (1,) * dimension)
        return at_level(points) if self.levels else Value(points)
