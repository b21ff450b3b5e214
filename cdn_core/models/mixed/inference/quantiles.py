"""Quantiles of a continuous variable whose CDF is only approximate, in milliseconds and with their error.

One weighted sample brackets each quantile. Where the CDF is a lattice integral, which is cheap and accurate,
or where the quantile is too extreme for the sample, a few evaluations of the CDF then narrow the bracket.
"""

import math

import numpy as np
from scipy import special

from cdn_core.errors import QueryError
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.models.approximate import Approximate, difference, error_of
from cdn_core.models.events import Event, batch_of, map_points
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS, effective_size
from cdn_core.models.mixed.inference.reduction import MixedNetwork
from cdn_core.models.mixed.inference.routes import affordable, is_exact, log_event, node_work
from cdn_core.models.mixed.inference.simulation import particles
from cdn_core.models.mixed.inference.summation import Summation
from cdn_core.types import Array

_MIN_DRAWS, _MAX_DRAWS, _WORK = 2**14, 2**16, 2**18
_STANDARD_ERRORS = 3.0
_MIN_BEYOND = 3  # draws beyond a quantile, for the sample to speak for it
_CUTS = 5
_NARROW = 0.25  # probits
_EFFORT_SHARE = 1 / 8  # the share of the usual effort
_MAX_ROUNDS = 40


def approximate_quantile(network: MixedNetwork, name: str, q: Array, condition: Event) -> Approximate | None:
    """The quantiles ``q`` of ``name`` given a possible condition; None if its CDF is exact."""
    shape = batch_of({**condition, name: Value(q)})
    count, bounded = math.prod(shape), network.reduce({**condition, name: AtMost(0.0)})
    if not count or (is_exact(bounded, 2**9) and is_exact(network.reduce(condition), count)):
        return None
    q, one_point = np.broadcast_to(q, shape).ravel(), math.prod(batch_of(condition)) == 1
    first = map_points(condition, lambda field: field.flat[0])
    query = network.reduce(first, [name])
    n = int(np.clip(_WORK / (1 + node_work(query, simulated=True)), _MIN_DRAWS, _MAX_DRAWS))
    plan = Summation(bounded)
    cheap = plan.dimensions <= LATTICE_DIMENSIONS and affordable(plan, _CUTS * count)
    values, shares = particles(query, _MIN_DRAWS if cheap else n, np.random.default_rng(0))
    order = np.argsort(values[name])
    points, shares = values[name][order], shares[order]
    cdf = np.cumsum(shares) - shares / 2
    # The variance of a ratio of weighted sums, which allows for heavy weights in the tail in query.
    below = np.interp(q, cdf, np.cumsum(shares**2))
    margin = _STANDARD_ERRORS * np.sqrt(below * (1 - q) ** 2 + np.maximum(shares @ shares - below, 0) * q**2)
    low, x, high = (np.interp(q + side * margin, cdf, points) for side in (-1, 0, 1))

    extreme = np.minimum(q, 1 - q).min() * effective_size(shares) < _MIN_BEYOND
    error = 1.2 * np.maximum(high - x, x - low)
    if cheap or extreme or not one_point:
        flat = map_points(condition, lambda field: np.broadcast_to(field, shape).ravel())
        x, error = _narrowed(network, name, q, flat, x, error + 1e-3 * np.ptp(points))
    return Approximate(x.reshape(shape), error.reshape(shape))


def _narrowed(
    network: MixedNetwork, name: str, q: Array, condition: Event, x: Array, reach: Array
) -> tuple[Array, Array]:
    """Move and cut the brackets ``x ± reach`` until the CDF is straight across them on the probit scale."""
    log_total, rows, upper = log_event(network, condition, _EFFORT_SHARE), np.arange(len(q)), q > 0.5
    side = np.where(upper, -1.0, 1.0)
    for _ in range(_MAX_ROUNDS):
        cuts = x + reach * np.linspace(-1, 1, _CUTS)[:, None]
        # The smaller tail is the one whose relative error is small.
        tail = Interval(np.where(upper, cuts, -np.inf), np.where(upper, np.inf, cuts))
        logs = difference(log_event(network, {**condition, name: tail}, _EFFORT_SHARE), log_total)
        probits = np.clip(special.ndtri_exp(np.minimum(np.asarray(logs), 0)), -40, 40)
        excess = np.maximum.accumulate(side * probits - special.ndtri(q), axis=0)
        passed = (excess < 0).sum(axis=0)
        inside, after = (passed > 0) & (passed < _CUTS), np.clip(passed, 1, _CUTS - 1)
        step, rise = 2 * reach / (_CUTS - 1), excess[after, rows] - excess[after - 1, rows]
        noise = error_of(logs).max(axis=0) * 1.3 / (1 + np.abs(special.ndtri(q)) / 2)
        settled = inside & (rise < np.maximum(_NARROW, 8 * noise))
        if settled.all():
            bend = np.abs(np.diff(excess, 2, axis=0)).max(axis=0) / 4
            return cuts[after, rows] - step * excess[after, rows] / rise, (noise + bend) * step / rise
        moved = np.where(inside, cuts[after, rows] - step / 2, x + np.where(passed, 4, -4) * reach)
        x = np.where(settled, x, moved)
        reach = np.where(settled, reach, np.where(inside, 0.6 * step, 4 * reach))
    raise QueryError(
        f"The CDF of {name} is too uncertain here to be inverted. Ask for a less extreme quantile."
    )
