"""Quasi-Monte Carlo for normal vectors: Sobol points, and Genz's separation of variables.

With X = L Z for a lower triangular L, the box ``low < X <= high`` is an interval for each Z_i given the
earlier ones. Drawing each Z_i inside its interval, and weighting the draw by the intervals' probabilities,
gives a smooth integrand whose mean is the probability of the box (Genz 1992). A draw costs one normal
quantile and one interval probability for each variable.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from cdn_core.factors.logs import log_add
from cdn_core.factors.normal.cdf import log_cdf, log_interval
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_BITS = 30


def sobol_points(
    dimensions: int, stop: int, shifts: int = 1, *, start: int = 0, seed: Sequence[int] = ()
) -> Array:
    """Points ``start`` to ``stop`` of a scrambled Sobol sequence, under independent digital shifts.

    The shape is (dimensions, shifts, points). Equal arguments give equal points, and none is 0 or 1.
    The spread of an estimate over the shifts measures its error.

    Examples
    --------
    >>> np.sort(sobol_points(1, 4)[0, 0] // 0.25)
    array([0., 1., 2., 3.])
    """
    from scipy.stats import qmc  # importing scipy.stats takes half a second

    rng = np.random.default_rng([dimensions, *seed])
    points = qmc.Sobol(dimensions, bits=_BITS, rng=rng).random(stop)[start:].T
    digits = (points * 2**_BITS).astype(np.int64)
    return ((digits[:, None, :] ^ rng.integers(2**_BITS, size=(dimensions, shifts, 1))) + 0.5) / 2**_BITS


def sample_box(
    low: Sequence[Any] | Array,
    high: Sequence[Any] | Array,
    root: Array,
    log_u: Sequence[Array] | Array,
    log_v: Sequence[Array] | Array,
    tilt: Array | None = None,
) -> tuple[Array, list[Array]]:
    """Draw a standard normal Z inside ``low < root @ Z <= high``; return the log weights and the draws.

    Parameters
    ----------
    low, high
        The limits of each variable. Their entries broadcast with those of all the other arguments.
    root
        Lower triangular in its first two axes, with a positive diagonal.
    log_u, log_v
        For each Z_i to be drawn, the logs of a uniform number u and of 1 - u. The weight does not depend
        on the last Z_i, so that one may be left out.
    tilt
        The mean of the normal from which each Z_i is drawn, for importance sampling; 0 by default.

    Examples
    --------
    >>> u = sobol_points(1, 1024)[:, 0]
    >>> root = np.linalg.cholesky([[1, 0.5], [0.5, 1]])
    >>> log_weights, _ = sample_box([0, 0], [np.inf, np.inf], root, np.log(u), np.log1p(-u))
    >>> round(float(np.exp(log_weights).mean()), 3)
    0.333
    """
    log_weight, draws = np.zeros(()), list[Array]()
    with np.errstate(all="ignore"):
        for i in range(len(low)):
            checkpoint()
            mean = np.zeros(1) if tilt is None else tilt[i]
            centre = sum((root[i, j] / root[i, i] * draws[j] for j in range(i)), mean)
            below, above = low[i] / root[i, i] - centre, high[i] / root[i, i] - centre
            log_mass = log_interval(below, above)
            log_weight = log_weight + log_mass
            if i < len(log_u):
                draws.append(mean + _truncated_quantile(below, above, log_mass, log_u[i], log_v[i]))
                if tilt is not None:
                    log_weight = log_weight + mean * (mean / 2 - draws[i])
    return np.fmax(log_weight, -np.inf), draws


def _truncated_quantile(low: Array, high: Array, log_mass: Array, log_u: Array, log_v: Array) -> Array:
    """The point that has the share u of an interval's mass below it; 0 if the interval has no mass."""
    mirrored = low > -high  # work in the lower tail, where the CDF keeps its digits
    level = log_mass + np.where(mirrored, log_v, log_u)
    outer = np.minimum(low, -high)
    if (outer > -np.inf).any():
        level = log_add(log_cdf(outer), level)
    quantile = special.ndtri_exp(np.minimum(level, -1e-300))
    return np.where(log_mass > -np.inf, np.where(mirrored, -quantile, quantile), 0.0)
