"""Factors' parameters as coordinates to climb in, and their maximum likelihood values."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.parameters import Parameter
from cdn_core.fitting.climb import Outcome, climb
from cdn_core.fitting.likelihood import STEP, Block, log_likelihood, slopes
from cdn_core.progress import Ticker
from cdn_core.types import Array

TOLERANCE = 1e-4
"""The optimiser stops when steps gain less than this many nats."""


@dataclass(frozen=True)
class Range:
    """The values that a fit may give a parameter, and the size of a typical change of its free coordinate."""

    low: float = -np.inf
    high: float = np.inf
    unit: float = 1.0


Ranges = Callable[[Family, Parameter], Range]


class Coordinates:
    """One factor's parameters as a vector of order 1, which is zero at their present values."""

    def __init__(self, factor: Family, ranges: Ranges) -> None:
        self.factor, self.parameters = factor, factor.parameters()
        limits = [ranges(factor, parameter) for parameter in self.parameters]
        self.origin = np.array([p.domain.to_free(p.value) for p in self.parameters])
        self.units = np.array([limit.unit for limit in limits])
        ends = [
            p.domain.to_free(np.clip([limit.low, limit.high], p.domain.low, p.domain.high))
            for p, limit in zip(self.parameters, limits, strict=True)
        ]
        self.bounds = (np.reshape(ends, (-1, 2)) - self.origin[:, None]) / self.units[:, None]

    def at(self, point: Array) -> Family:
        """The factor at this point."""
        return self.factor.with_parameters(self._values(point))

    def nudged(self, point: Array) -> list[Family]:
        """The factor with each coordinate in turn one `STEP` past this point."""
        values, moved = self._values(point), self._values(point + STEP)
        return [
            self.factor.with_parameters([*values[:k], new, *values[k + 1 :]]) for k, new in enumerate(moved)
        ]

    def _values(self, point: Array) -> list[float]:
        free = self.origin + self.units * point
        return [p.domain.from_free(z) for p, z in zip(self.parameters, free, strict=True)]


class Objective:
    """The log-likelihood and its gradient, as a function of the parameters of the `free` factors."""

    def __init__(
        self,
        factors: Sequence[Factor],
        blocks: Sequence[Block],
        free: Iterable[int],
        ranges: Ranges,
        tick: Ticker,
    ) -> None:
        self.factors, self.blocks, self.tick = factors, blocks, tick
        self.spaces = {i: Coordinates(f, ranges) for i in free if isinstance(f := factors[i], Family)}
        self.bounds = np.vstack([np.empty((0, 2)), *(space.bounds for space in self.spaces.values())])

    def parts(self, point: Array) -> dict[int, Array]:
        """Each free factor's share of the coordinates."""
        ends = np.cumsum([len(space.parameters) for space in self.spaces.values()], dtype=int)
        return dict(zip(self.spaces, np.split(point, ends), strict=False))

    def factors_at(self, point: Array) -> list[Factor]:
        """All the factors at this point."""
        moved = {i: self.spaces[i].at(part) for i, part in self.parts(point).items()}
        return [moved.get(i, factor) for i, factor in enumerate(self.factors)]

    def nudged(self, point: Array) -> list[tuple[int, Family]]:
        """For each coordinate, its factor's index and that factor one `STEP` on."""
        return [(i, moved) for i, part in self.parts(point).items() for moved in self.spaces[i].nudged(part)]

    def value(self, point: Array) -> float:
        return log_likelihood(self.factors_at(point), self.blocks, self.tick)

    def slopes(self, point: Array) -> tuple[Array, Array]:
        gradient, information = slopes(self.factors_at(point), self.blocks, self.nudged(point), self.tick)
        # With few rows for its size the outer product is mostly noise, so it leans on its diagonal.
        noise = len(point) ** 2 / (len(point) ** 2 + sum(block.counts.sum() for block in self.blocks) ** 2)
        return gradient, (1 - noise) * information + noise * np.diag(np.diag(information))


def maximise(objective: Objective, tolerance: float = TOLERANCE) -> tuple[list, float, Outcome]:
    """The best factors, their log-likelihood, and how the optimiser ended."""
    point, value, outcome = climb(objective, tolerance)
    return objective.factors_at(point), value, outcome
