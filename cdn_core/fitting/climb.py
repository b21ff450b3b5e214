"""A bounded quasi-Newton ascent for log-likelihoods.

The rows' scores give an estimate of the curvature for free (their outer product, as in BHHH). It is poor when
the model is wrong or the rows are few, so the last steps' secants correct it, as in L-BFGS. The factors of a
CDN trade off strongly against each other, and on them this needs far fewer gradients than plain L-BFGS.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cdn_core.progress import Ticker
from cdn_core.types import Array

_MOST_STEPS = 1000
_MEMORY = 50
_LONGEST_STEP = 2.0
_DAMPING = 0.3


@dataclass(frozen=True)
class Outcome:
    """Whether an optimiser converged, and why it stopped."""

    converged: bool = True
    reason: str = "The likelihood stopped rising."


class Surface(Protocol):
    """A log-likelihood of coordinates of order 1, within `bounds` of shape (coordinates, 2)."""

    bounds: Array

    def value(self, point: Array) -> float:
        """The log-likelihood."""

    def slopes(self, point: Array) -> tuple[Array, Array]:
        """Its gradient, and the sum of the outer products of the rows' gradients."""


def worst_of(outcomes: Iterable[Outcome]) -> Outcome:
    """The first failure, or else success."""
    return next((outcome for outcome in outcomes if not outcome.converged), Outcome())


def climb(surface: Surface, tolerance: float, steps: Ticker | None = None) -> tuple[Array, float, Outcome]:
    """Climb from the origin until a step promises, or three in a row gain, under `tolerance` nats."""
    low, high = surface.bounds.T
    point = np.clip(0.0, low, high)
    value, calm = surface.value(point), 0
    if not np.isfinite(value):
        return point, value, Outcome(False, "Some rows are impossible under the starting parameters.")
    if not len(point):
        return point, value, Outcome()
    gradient, information = surface.slopes(point)
    secants: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)
    for count in range(_MOST_STEPS):
        if steps:
            steps.at(count / (count + 25), f"Step {count + 1}: log-likelihood {value:,.1f}")
        free = ~((point <= low) & (gradient < 0) | (point >= high) & (gradient > 0))
        step = np.zeros_like(point)
        step[free] = _direction(gradient[free], information[np.ix_(free, free)], secants, free)
        if step @ gradient < tolerance:
            return point, value, Outcome()
        trial, trial_value = _line_search(surface, point, value, step)
        if trial_value <= value and not secants:
            return point, value, Outcome(False, "No step led uphill; the best fit may lie on an edge.")
        if trial_value <= value:
            secants.clear()
            continue
        calm = calm + 1 if trial_value - value < tolerance else 0
        if calm == 3:
            return trial, trial_value, Outcome()
        new_gradient, information = surface.slopes(trial)
        secants.append((trial - point, gradient - new_gradient))
        point, value, gradient = trial, trial_value, new_gradient
    return point, value, Outcome(False, f"The optimiser reached its limit of {_MOST_STEPS} steps.")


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


def _line_search(surface: Surface, point: Array, value: float, step: Array) -> tuple[Array, float]:
    """Shorten the step until it gains; the point itself if it never does."""
    step = step / max(1.0, np.abs(step).max() / _LONGEST_STEP)
    for length in 0.3 ** np.arange(12):
        trial = np.clip(point + length * step, *surface.bounds.T)
        if (trial_value := surface.value(trial)) > value:
            return trial, trial_value
    return point, value
