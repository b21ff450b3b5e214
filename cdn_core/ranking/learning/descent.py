"""Minimising a structured loss over a scoring function's parameters, inside an L1 ball (thesis, eq. 5.31).

The method is the spectral projected gradient (Birgin, Martínez and Raydan, 2000). Unlike the thesis's
stochastic steps it needs no learning rate, and it slides along the constraint instead of stopping at it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cdn_core.ranking.learning.losses import Loss, Preferences
from cdn_core.types import Array, Progress

_MEMORY = 8
_TOLERANCE = 1e-5
_MAX_HALVINGS = 30

Pullback = Callable[[Array], Array]


class Scoring(Protocol):
    """A scoring function, bound to the rows that it is trained on."""

    @property
    def bounded(self) -> slice:
        """The parameters that the L1 constraint holds."""

    def __call__(self, parameters: Array) -> tuple[Array, Pullback]:
        """The rows' scores, and the map from a gradient by the scores to one by the parameters."""


@dataclass(frozen=True, eq=False)
class Descent:
    """The best parameters found, the lowest loss after each step, and whether it had stopped falling."""

    parameters: Array
    losses: tuple[float, ...]
    converged: bool


def onto_l1_ball(vector: Array, bound: float) -> Array:
    """The nearest vector whose L1 norm is at most ``bound``.

    >>> onto_l1_ball(np.array([3.0, -2.0, 0.5]), 2).tolist()
    [1.5, -0.5, 0.0]
    """
    sizes = np.abs(vector)
    if sizes.sum() <= bound:
        return vector
    cut = ((np.cumsum(np.sort(sizes)[::-1]) - bound) / np.arange(1, len(sizes) + 1)).max()
    return np.sign(vector) * np.maximum(sizes - cut, 0)


def objective(
    scoring: Scoring, loss: Loss, preferences: Preferences, parameters: Array
) -> tuple[float, Array]:
    """The loss and its gradient by the parameters."""
    scores, pullback = scoring(parameters)
    value, by_margin = loss(scores[preferences.winner] - scores[preferences.loser], preferences)
    as_winner = np.bincount(preferences.winner, by_margin, len(scores))
    return value, pullback(as_winner - np.bincount(preferences.loser, by_margin, len(scores)))


def descend(
    scoring: Scoring,
    loss: Loss,
    preferences: Preferences,
    start: Array,
    bound: float,
    steps: int,
    progress: Progress,
) -> Descent:
    """Take at most ``steps`` steps from ``start``; each costs little over one `objective`."""

    def project(parameters: Array) -> Array:
        parameters = parameters.copy()
        parameters[scoring.bounded] = onto_l1_ball(parameters[scoring.bounded], bound)
        return parameters

    point = best = project(start)
    value, gradient = objective(scoring, loss, preferences, point)
    values, lowest, rate = [value], [value], 1.0
    for step in range(steps):
        move = project(point - rate * gradient) - point
        stalled = step >= _MEMORY and lowest[-_MEMORY - 1] - lowest[-1] < _TOLERANCE
        if stalled or not gradient @ move < -1e-12:
            return Descent(best, tuple(lowest), converged=True)
        # The step may raise the loss, as long as it stays under the worst of the last few.
        ceiling = max(values[-_MEMORY:])
        for _ in range(_MAX_HALVINGS):
            progress(step / steps, f"step {step + 1}, loss {lowest[-1]:.4f}")
            value, new_gradient = objective(scoring, loss, preferences, point + move)
            if value <= ceiling + 1e-4 * (gradient @ move):
                break
            move /= 2
        curvature = move @ (new_gradient - gradient)
        rate = min((move @ move) / curvature if curvature > 0 else 4 * rate, 1e4)
        point, gradient = point + move, new_gradient
        if value < lowest[-1]:
            best = point
        values.append(value)
        lowest.append(min(value, lowest[-1]))
    return Descent(best, tuple(lowest), converged=False)
