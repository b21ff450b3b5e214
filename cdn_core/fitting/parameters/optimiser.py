"""Maximum likelihood for factors' parameters, by a bounded quasi-Newton ascent in free coordinates.

The rows' scores give an estimate of the curvature for free (their outer product, as in BHHH). It is poor when
the model is wrong or the rows are few, so the last steps' secants correct it, as in L-BFGS. The factors of a
CDN trade off strongly against each other, and on them this needs far fewer gradients than plain L-BFGS.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.parameters import Parameter
from cdn_core.fitting.parameters.likelihood import STEP, Block, log_likelihood, slopes
from cdn_core.progress import stage
from cdn_core.types import Array, Progress

_MAX_STEPS = 1000
_MEMORY = 50
_MAX_STEP_LENGTH = 2.0
_DAMPING = 0.3
_WALL = 1e-2

TOLERANCE = 1e-4
"""The optimiser stops when steps gain less than this many nats."""


@dataclass(frozen=True)
class Convergence:
    """Whether an optimiser converged, and why it stopped."""

    converged: bool = True
    reason: str = "The likelihood stopped rising."


class LogLikelihood(Protocol):
    """A log-likelihood of coordinates of order 1, within `bounds` of shape (coordinates, 2)."""

    bounds: Array

    def value(self, point: Array) -> float:
        """The log-likelihood."""

    def slopes(self, point: Array) -> tuple[Array, Array]:
        """Its gradient, and the sum of the outer products of the rows' gradients."""


def worst_of(outcomes: Iterable[Convergence]) -> Convergence:
    """The first failure, or else success."""
    return next((outcome for outcome in outcomes if not outcome.converged), Convergence())


def ascend(
    function: LogLikelihood, tolerance: float, progress: Progress | None = None
) -> tuple[Array, float, Convergence]:
    """Ascend from the origin until a step promises, or three in a row gain, under `tolerance` nats."""
    low, high = function.bounds.T
    point, held = np.clip(0.0, low, high), np.zeros(len(low), dtype=bool)
    value, small_gains = function.value(point), 0
    if not np.isfinite(value):
        return point, value, Convergence(False, "Some rows are impossible under the starting parameters.")
    if not len(point):
        return point, value, Convergence()
    gradient, information = function.slopes(point)
    secants: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)
    for count in range(_MAX_STEPS):
        stage(progress)(count / (count + 25), f"Step {count + 1}: log-likelihood {value:,.1f}")
        free = ~((point <= low) & (gradient < 0) | (point >= high) & (gradient > 0) | held)
        step = np.zeros_like(point)
        step[free] = _direction(gradient[free], information[np.ix_(free, free)], secants, free)
        if step @ gradient < tolerance:
            return point, value, Convergence()
        trial, trial_value = _line_search(function, point, value, step)
        if trial_value <= value and not secants:
            # A parameter that bounds the support has met the data, and must not stop the others.
            walled = _walled(function, point, step)
            if walled.any():
                held |= walled
                continue
            return point, value, Convergence(False, "No step led uphill; the best fit may lie on an edge.")
        if trial_value <= value:
            secants.clear()
            continue
        small_gains = small_gains + 1 if trial_value - value < tolerance else 0
        if small_gains == 3:
            return trial, trial_value, Convergence()
        new_gradient, information = function.slopes(trial)
        secants.append((trial - point, gradient - new_gradient))
        point, value, gradient = trial, trial_value, new_gradient
    return point, value, Convergence(False, f"The optimiser reached its limit of {_MAX_STEPS} steps.")


def _walled(function: LogLikelihood, point: Array, step: Array) -> Array:
    """The moving coordinates in which a small move, one way or the other, makes some row impossible."""

    def blocked(move: Array) -> bool:
        trials = (np.clip(point + side * move, *function.bounds.T) for side in (1, -1))
        return bool(move.any()) and not all(np.isfinite(function.value(trial)) for trial in trials)

    return np.array([blocked(move) for move in np.diag(_WALL * np.sign(step))])


def _direction(
    gradient: Array, information: Array, secants: Iterable[tuple[Array, Array]], free: Array
) -> Array:
    """The two-loop recursion of L-BFGS on the free coordinates, starting from the damped information."""
    pairs = [(move[free], change[free]) for move, change in secants]
    pairs = [(move, change) for move, change in pairs if move @ change > 1e-12]
    shares = []
    for move, change in reversed(pairs):
        shares.append(move @ gradient / (move @ change))
        gradient = gradient - shares[-1] * change
    step = np.linalg.solve(information + np.diag(_DAMPING + 1e-4 * np.diag(information)), gradient)
    for (move, change), share in zip(pairs, reversed(shares), strict=True):
        step += (share - change @ step / (move @ change)) * move
    return step


def _line_search(function: LogLikelihood, point: Array, value: float, step: Array) -> tuple[Array, float]:
    """Shorten the step until it gains; the point itself if it never does."""
    step = step / max(1.0, np.abs(step).max() / _MAX_STEP_LENGTH)
    for length in 0.3 ** np.arange(12):
        trial = np.clip(point + length * step, *function.bounds.T)
        if (trial_value := function.value(trial)) > value:
            return trial, trial_value
    return point, value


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
        self, factors: Sequence[Factor], blocks: Sequence[Block], free: Iterable[int], ranges: Ranges
    ) -> None:
        self.factors, self.blocks = factors, blocks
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
        return log_likelihood(self.factors_at(point), self.blocks)

    def slopes(self, point: Array) -> tuple[Array, Array]:
        gradient, information = slopes(self.factors_at(point), self.blocks, self.nudged(point))
        # With few rows for its size the outer product is mostly noise, so it leans on its diagonal.
        noise = len(point) ** 2 / (len(point) ** 2 + sum(block.counts.sum() for block in self.blocks) ** 2)
        return gradient, (1 - noise) * information + noise * np.diag(np.diag(information))


def maximise(objective: Objective, tolerance: float = TOLERANCE) -> tuple[list, float, Convergence]:
    """The best factors, their log-likelihood, and how the optimiser ended."""
    point, value, outcome = ascend(objective, tolerance)
    return objective.factors_at(point), value, outcome
