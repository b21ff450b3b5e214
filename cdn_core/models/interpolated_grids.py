"""Plot grids of a CDN that has a large Gaussian factor.

A normal CDF of four or more variables is an integral that takes up to milliseconds a point, and its log is
smooth. Where a factor would need one in every cell, the measure is computed on a coarse grid and interpolated
as that of a mixed CDN is. The result states the error of both steps. Any other grid is computed in full.
"""

import math
from collections.abc import Sequence

import numpy as np

from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.roles import Interval, Value
from cdn_core.models.approximate import Approximate, error_of
from cdn_core.models.events import Event, LogEvent, batch_of, map_points
from cdn_core.models.measure import closed_values, require_affordable_event
from cdn_core.models.mixed.inference.interpolation import by_interpolation
from cdn_core.types import Array

_MIN_CELLS = 1024
_INTERVALS = 16  # fewer seldom prove themselves enough


def on_grid(log_event: LogEvent, factors: Sequence[Factor], discrete: frozenset[str], event: Event) -> Array:
    """``log_event(event)``, the measure under ``factors``; if slow, interpolated along continuous axes."""
    if not _is_slow(factors, event):
        return log_event(event)
    batch = batch_of(event)
    padded = map_points(event, lambda x: np.array(x, ndmin=len(batch)) if x.ndim else x)
    last: list[tuple[Event, Array]] = []

    def evaluate(roles: Event, _trial: bool) -> tuple[Array, Array]:
        if not last or last[0][0] is not roles:  # a trial is already the full answer
            last[:] = [(roles, log_event(roles))]
        return np.asarray(last[0][1]), error_of(last[0][1])

    steps = {name: _least_scale(factors, name) for name in event if name not in discrete}
    return Approximate(*by_interpolation(evaluate, padded, batch, steps, noisy=False, intervals=_INTERVALS))


def require_plottable(factors: Sequence[Factor], names: Sequence[str], condition: Event) -> None:
    """Refuse a plot over these continuous variables if even its first nodes are past the `work_limit`."""
    if any(isinstance(factor, Family) and factor.accuracy for factor in factors):
        axes = {name: Value(np.zeros((_INTERVALS + 1, *[1] * i))) for i, name in enumerate(names)}
        require_affordable_event(factors, {**condition, **axes})


def _is_slow(factors: Sequence[Factor], event: Event) -> bool:
    """Whether some factor needs a costly integral at each of many cells."""
    for factor in factors:
        if not isinstance(factor, Family) or not factor.accuracy:
            continue
        own = {name: event[name] for name in factor.variables if name in event}
        if (cells := math.prod(batch_of(own))) > _MIN_CELLS:
            closed = closed_values(factors, event, cells).intersection(own)
            # Each interval doubles the corners, and so counts as one more variable.
            if len(own) - len(closed) + sum(isinstance(role, Interval) for role in own.values()) >= 4:
                return True
    return False


def _least_scale(factors: Sequence[Factor], name: str) -> float:
    """The least scale that a factor gives a variable, or 0 if one may have features of any width."""
    return min(
        (
            factor._form.scale[factor.variables.index(name)]
            if isinstance(factor, Family) and factor._form.kernel.smooth
            else 0.0
            for factor in factors
            if name in factor.variables
        ),
        default=0.0,
    )
