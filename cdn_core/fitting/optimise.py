"""Maximum likelihood over factors' parameters, by L-BFGS-B on their free coordinates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.parameters import Parameter
from cdn_core.fitting.likelihood import Block, changes, log_likelihood
from cdn_core.fitting.ticker import Ticker
from cdn_core.types import Array

STEP = 1e-4
"""Half the width of a central difference, in the optimiser's coordinates."""
TOLERANCE = 1e-5
"""The optimiser stops when a step gains less than this many nats."""
_MOST_STEPS = 500
_FLAT = 1e-4  # a slope per row that counts as level when the line search runs out of digits


@dataclass(frozen=True)
class Outcome:
    """Whether an optimiser converged, and why it stopped."""

    converged: bool = True
    reason: str = "The likelihood stopped rising."


@dataclass(frozen=True)
class Range:
    """The values that a fit may give a parameter, and the size of a typical change of its free coordinate."""

    low: float = -np.inf
    high: float = np.inf
    unit: float = 1.0


Ranges = Callable[[Family, Parameter], Range]


def worst_of(outcomes: Iterable[Outcome]) -> Outcome:
    """The first failure, or else success."""
    return next((outcome for outcome in outcomes if not outcome.converged), Outcome())


def climb(
    objective: Callable[[Array], tuple[float, Array]],
    bounds: Array,
    rows: float,
    tolerance: float = TOLERANCE,
) -> tuple[Array, float, Outcome]:
    """Maximise a log-likelihood of `rows` rows from the origin, within bounds of shape (parameters, 2)."""
    first: list[float] = []

    def loss(point: Array) -> tuple[float, Array]:
        value, slope = objective(point)
        if not first:
            first.append(value)
        if not np.isfinite(value):
            return 1e6, np.zeros_like(point)  # a wall, from which the line search backs away
        # The gain per row is of order 1 in any units, which makes the relative tolerance an absolute one.
        return (first[0] - value) / rows, -slope / rows

    options = {"ftol": tolerance / rows, "gtol": 0.1 * np.sqrt(tolerance / rows), "maxiter": _MOST_STEPS}
    start = np.clip(0.0, *bounds.T)
    result = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    slope = np.abs(np.clip(result.x - result.jac, *bounds.T) - result.x).max()
    if not np.isfinite(first[0]):
        return start, first[0], Outcome(False, "Some rows are impossible under the starting parameters.")
    if result.success or slope < _FLAT:
        outcome = Outcome()
    elif result.status == 1:
        outcome = Outcome(False, f"The optimiser reached its limit of {_MOST_STEPS} steps.")
    else:
        outcome = Outcome(False, f"The optimiser found no step uphill, at a slope of {slope:.2g} a row.")
    return result.x, first[0] - result.fun * rows, outcome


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
        free = self.origin + self.units * point
        return self.factor.with_parameters(
            [p.domain.from_free(z) for p, z in zip(self.parameters, free, strict=True)]
        )

    def moves(self, point: Array) -> list[tuple[Family, Family]]:
        """For each parameter, the factor a `STEP` below and above this point."""
        return [(self.at(point - step), self.at(point + step)) for step in STEP * np.eye(len(point))]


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

    def moves(self, point: Array) -> list[tuple[int, Family, Family]]:
        """For each coordinate, its factor's index and that factor a `STEP` to either side."""
        return [(i, *move) for i, part in self.parts(point).items() for move in self.spaces[i].moves(part)]

    def __call__(self, point: Array) -> tuple[float, Array]:
        value, differences = changes(self.factors_at(point), self.blocks, self.moves(point), self.tick)
        return value, differences / (2 * STEP)


def maximise(objective: Objective, tolerance: float = TOLERANCE) -> tuple[list, float, Outcome]:
    """The best factors, their log-likelihood, and how the optimiser ended."""
    rows = sum(block.counts.sum() for block in objective.blocks)
    if not (len(objective.bounds) and rows):
        value = log_likelihood(objective.factors, objective.blocks, objective.tick)
        return list(objective.factors), value, Outcome()
    point, value, outcome = climb(objective, objective.bounds, rows, tolerance)
    return objective.factors_at(point), value, outcome
