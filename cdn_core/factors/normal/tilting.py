"""Normal box probabilities in many dimensions, on a fixed set of quasi-random points.

The variables are drawn one after another inside their conditional limits (Genz's separation of
variables), from normals shifted by Botev's minimax tilt, which keeps the relative error bounded in the
tails. The points never change, so the result is deterministic. A box costs 4,096 such draws.
"""

from functools import cache

import numpy as np
from scipy import special

from cdn_core.factors.logs import log_add, scaled
from cdn_core.factors.normal.univariate import log_cdf, log_density, log_interval
from cdn_core.interruption import checkpoint
from cdn_core.types import Array

_LOG2_POINTS = 12
_NEWTON_STEPS = 60
_BLOCK = 4
_MOST_BOXES = 2048


@cache
def _log_points(dimension: int) -> tuple[Array, Array]:
    """The logs of scrambled Sobol points and of their complements, each of shape (dimension, points)."""
    from scipy.stats import qmc  # importing scipy.stats takes half a second

    points = qmc.Sobol(dimension, rng=0).random_base2(_LOG2_POINTS).T + 2.0**-31
    return np.log(points), np.log1p(-points)


def log_tilted_box(low: Array, high: Array, corr: Array) -> Array:
    """log P(low < Z <= high) for limits of shape (d, n)."""
    if low.shape[1] > _MOST_BOXES:
        halves = zip(np.array_split(low, 2, axis=1), np.array_split(high, 2, axis=1), strict=True)
        return np.concatenate([log_tilted_box(*half, corr) for half in halves])
    order, root = _tightest_first(low.T, high.T, corr)
    diagonal = np.diagonal(root, axis1=1, axis2=2)
    low, high = (np.take_along_axis(end.T, order, axis=1) / diagonal for end in (low, high))
    root = root / diagonal[:, :, None]
    tilt = _minimax_tilt(low, high, root)
    blocks = [slice(first, first + _BLOCK) for first in range(0, len(low), _BLOCK)]
    return np.concatenate([_log_mean_weight(low[b], high[b], root[b], tilt[b]) for b in blocks])


def _tightest_first(low: Array, high: Array, corr: Array) -> tuple[Array, Array]:
    """For each box, an order of the variables and the Cholesky factor in that order.

    The next variable is the one least likely to meet its limits, with the earlier ones at their means.
    """
    count, dimension = low.shape
    boxes, order = np.arange(count), np.empty((count, dimension), dtype=np.intp)
    cov, root = np.tile(corr, (count, 1, 1)), np.empty((count, dimension, dimension))
    mean, placed = np.zeros(low.shape), np.zeros(low.shape, dtype=bool)
    for step in range(dimension):
        deviations = np.sqrt(np.maximum(np.diagonal(cov, axis1=1, axis2=2), 1e-16))
        below, above = (low - mean) / deviations, (high - mean) / deviations
        order[:, step] = np.where(placed, np.inf, log_interval(below, above)).argmin(axis=1)
        chosen = boxes, order[:, step]
        column = np.where(placed, 0.0, cov[chosen] / deviations[chosen][:, None])
        column[chosen], placed[chosen] = deviations[chosen], True
        root[:, :, step] = column
        mean += column * _truncated_moments(below[chosen], above[chosen])[0][:, None]
        cov -= column[:, :, None] * column[:, None, :]
    return order, root[boxes[:, None], order]


def _minimax_tilt(low: Array, high: Array, root: Array) -> Array:
    """Solve, by Newton's method, for the shifts at which each truncated mean explains the others."""
    identity = np.eye(low.shape[1])
    coupling = root @ root.transpose(0, 2, 1) - identity
    means = np.zeros_like(low)
    for _ in range(_NEWTON_STEPS):
        checkpoint()
        shift = (coupling @ means[:, :, None])[:, :, 0]
        target, variance = _truncated_moments(low - shift, high - shift)
        jacobian = identity + (1 - variance)[:, :, None] * coupling
        step = np.nan_to_num(np.linalg.solve(jacobian, (target - means)[:, :, None])[:, :, 0])
        means += step
        if (np.abs(step) < 1e-7 * (1 + np.abs(means))).all():
            break
    return (means[:, None, :] @ (root - identity))[:, 0]


def _truncated_moments(low: Array, high: Array) -> tuple[Array, Array]:
    """The mean and variance of a standard normal inside the limits."""
    mass = log_interval(low, high)
    at_low, at_high = np.exp(log_density(low) - mass), np.exp(log_density(high) - mass)
    mean = at_low - at_high
    variance = 1 + np.nan_to_num(low * at_low) - np.nan_to_num(high * at_high) - mean**2
    nearest = np.clip(0.0, low, high)
    far = np.abs(nearest) > 200  # there the formulas above cancel, and the distribution is exponential
    mean = np.clip(np.where(far, nearest + 1 / nearest, mean), low, high)
    return mean, np.clip(np.nan_to_num(np.where(far, nearest**-2, variance)), 1e-12, 1.0)


def _log_mean_weight(low: Array, high: Array, root: Array, tilt: Array) -> Array:
    checkpoint()
    count, dimension = low.shape
    log_u, log_v = _log_points(dimension - 1)
    draws = np.empty((count, dimension, log_u.shape[1]))
    weight = np.zeros((count, log_u.shape[1]))
    for i in range(dimension):
        own_tilt = tilt[:, i, None]
        shift = (root[:, i, None, :i] @ draws[:, :i])[:, 0] + own_tilt
        below, above = low[:, i, None] - shift, high[:, i, None] - shift
        mass = log_interval(below, above)
        weight += mass
        if i < dimension - 1:
            mirrored = below > -above  # work in the lower tail, where the CDF keeps its digits
            level = mass + np.where(mirrored, log_v[i], log_u[i])
            outer = np.minimum(below, -above)
            if (outer > -np.inf).any():
                level = log_add(log_cdf(outer), level)
            draws[:, i] = own_tilt + np.where(mirrored, -1.0, 1.0) * special.ndtri_exp(level)
            weight += own_tilt * (own_tilt / 2 - draws[:, i])
    peak, values = scaled(np.fmax(weight, -np.inf))
    return peak + np.log(values.mean(axis=1))
