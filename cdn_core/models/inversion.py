"""Quantiles of one variable given an event, by inverting its conditional CDF.

Nothing is assumed about location or scale. A grid of powers of two brackets each quantile; the bracket
then shrinks on the probit scale, where most CDFs are nearly straight. A few quantiles take about four
evaluations of the model on a few hundred points each; many take about ten on one point each.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import ndtri, ndtri_exp

from cdn_core.factors.roles import AtMost, Interval, Role
from cdn_core.models.approximate import Approximate
from cdn_core.models.events import Event, LogEvent, batch_of, map_points
from cdn_core.types import Array

_Excess: TypeAlias = Callable[[Array, Array], Array]

_POWERS = 2.0 ** np.concatenate(
    [[-1000, -300, -100, -40, -20], np.arange(-10, 30), [40, 60, 100, 200, 480, 1000]]
)
BRACKETS = np.concatenate([-_POWERS[::-1], [0.0], _POWERS])
_POINTS_PER_CALL = 512
_FEW = 16
_ROUGH_CUTS = 9
_LINEAR_STEP = 1e-4  # across so small a step in probits, interpolation is good to about its square
_MAX_ROUNDS = 200


def invert(
    log_event: LogEvent,
    name: str,
    q: Array,
    event: Event,
    level_count: int = 0,
    step: float = _LINEAR_STEP,
    near: tuple[float, float] | None = None,
) -> Array:
    """Return the least x with P(``name`` ≤ x | ``event``) ≥ q, for q in (0, 1].

    ``event`` must be possible, and may itself bound ``name``. With a ``level_count`` the variable is
    ordinal, and x is an index. The result has the broadcast shape of ``q`` and the event.
    A few quantiles are interpolated across at most ``step`` probits, so a larger one is quicker and rougher.
    A range ``near`` which they probably lie saves the search for them; a wrong one costs one evaluation.
    """
    batch = np.broadcast_shapes(q.shape, batch_of(event))
    flat = map_points(event, lambda x: x.reshape(()) if x.size == 1 else np.broadcast_to(x, batch).ravel())
    total = log_event(flat)
    log_total = np.asarray(total)
    targets = np.broadcast_to(np.minimum(ndtri(q), 8.2), batch).ravel()

    def excess(x: Array, rows: Array) -> Array:
        """How many probits the CDF at x is above the target of each row."""
        own = map_points(flat, lambda a: a[rows] if a.ndim else a)
        own[name] = capped(own.get(name), x)
        log_cdf = np.asarray(log_event(own)) - (log_total[rows] if log_total.ndim else log_total)
        return np.clip(ndtri_exp(np.minimum(log_cdf, 0.0)), -40, 8.3) - targets[rows]

    if not targets.size:
        return np.empty(batch)
    if level_count:
        # The margin lets a level whose CDF is exactly q count, whichever way it rounds.
        points = np.arange(level_count, dtype=float)
        return _first_reached(
            lambda x, rows: excess(x, rows) + 1e-12, points, targets.size, not log_total.ndim
        ).reshape(batch)
    if near and targets.size <= _FEW and not log_total.ndim and not isinstance(total, Approximate):
        x = np.linspace(*near, _POINTS_PER_CALL)[:, None]
        y = excess(x, np.arange(targets.size))
        if (y[0] < 0).all() and (y[-1] >= 0).all():
            return _refined(excess, np.broadcast_to(x, y.shape), y, step, 0).reshape(batch)
    upper = np.maximum(_first_reached(excess, BRACKETS, targets.size, not log_total.ndim), 1)
    # An approximate CDF is an integral at each point, and a rough quantile needs few of them.
    cuts = _ROUGH_CUTS if isinstance(total, Approximate) and step > _LINEAR_STEP else 0
    narrow = partial(_by_sections, step=step, cuts=cuts) if targets.size <= _FEW else _by_interpolation
    return narrow(excess, BRACKETS[upper - 1], BRACKETS[upper]).reshape(batch)


def capped(role: Role | None, x: Array) -> Role:
    """Narrow a variable's bounds, if it has any, to "at most x"."""
    if isinstance(role, Interval):
        return Interval(role.low, np.clip(x, role.low, role.high))
    return AtMost(x if role is None else np.minimum(x, role.x))


def _first_reached(excess: _Excess, points: Array, count: int, shared: bool) -> Array:
    """For each row, the index of the first point with no negative excess, or else of the last."""
    rows = np.arange(count)
    if shared or count * len(points) <= 4 * _POINTS_PER_CALL:
        return (excess(points[:-1, None], rows) < 0).sum(axis=0)
    low, high = np.zeros(count, dtype=np.intp), np.full(count, len(points) - 1)
    while (low < high).any():
        middle = (low + high) // 2
        below = (excess(points[middle], rows) < 0) & (low < high)
        low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
    return low


def _by_sections(excess: _Excess, low: Array, high: Array, step: float, cuts: int) -> Array:
    """Cut each bracket into many at once: for a few rows, calls cost more than points."""
    return _refined(excess, *_sections(excess, low, high, cuts), step, cuts)


def _sections(excess: _Excess, low: Array, high: Array, cuts: int) -> tuple[Array, Array]:
    x = np.linspace(low, high, cuts or _POINTS_PER_CALL // len(low))
    return x, excess(x, np.arange(len(low)))


def _refined(excess: _Excess, x: Array, y: Array, step: float, cuts: int) -> Array:
    """The root in each column of points ``x``, whose excesses are ``y``."""
    rows = np.arange(y.shape[1])
    for _ in range(_MAX_ROUNDS):
        upper = np.clip((y < 0).sum(axis=0), 1, len(x) - 1)
        low, high, below, above = x[upper - 1, rows], x[upper, rows], y[upper - 1, rows], y[upper, rows]
        if ((above - below < step) | (high - low <= 2 * np.spacing(np.abs(high)))).all():
            break
        x, y = _sections(excess, low, high, cuts)
    # At a jump there is nothing to interpolate: only the high end has reached its target.
    smooth = (above > below) & (above - below < step)
    share = np.divide(above, above - below, out=np.zeros(len(rows)), where=smooth)
    return high - np.clip(share, 0, 1) * (high - low)


def _by_interpolation(excess: _Excess, low: Array, high: Array) -> Array:
    found = find_root(excess, (low, high), args=(np.arange(len(low)),), tolerances={"fatol": 1e-10})
    # A root on a grid point can round to just outside its bracket; one at a jump is the bracket's high end.
    end = np.where(found.f_bracket[0] >= 0, *found.bracket)
    return np.where(np.abs(found.f_x) < _LINEAR_STEP, found.x, end)
