"""Many one-dimensional integrals of positive functions at once, in logs, to a relative tolerance.

Each range is bisected until a Gauss-Lobatto rule resolves it. The rule includes its ends, so a
boundary layer cannot hide outside the nodes. A smooth integrand costs one panel of 32 values.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from cdn_core.factors.logs import scaled
from cdn_core.progress import checkpoint
from cdn_core.types import Array

Integrand: TypeAlias = Callable[[Array, Array], Array]
"""Maps the numbers of m integrals, and nodes of shape (m, k), to the log integrand at those nodes."""

_ORDER = 32
_TOLERANCE = 1e-9  # on the last Legendre coefficients; the rule itself is exact to twice their degree
_MAX_DEPTH = 48
_MAX_PANELS = 32  # of one integral at one depth: more than this means that its integrand is noise
_BLOCK = 512


def _lobatto() -> tuple[Array, Array, Array]:
    """Nodes and weights on [0, 1], and the matrix that gives the last two Legendre coefficients."""
    inner, _ = special.roots_jacobi(_ORDER - 2, 1, 1)  # where the last Legendre polynomial turns
    nodes = np.concatenate([[-1.0], inner, [1.0]])
    to_coefficients = np.linalg.inv(legendre.legvander(nodes, _ORDER - 1))
    return (nodes + 1) / 2, to_coefficients[0], to_coefficients[-2:].T


_NODES, _WEIGHTS, _LAST_COEFFICIENTS = _lobatto()


@lru_cache(maxsize=128)
def gauss_legendre(order: int) -> tuple[Array, Array]:
    """The nodes and weights of the Gauss-Legendre rule on [0, 1]."""
    nodes, weights = legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def log_integral(integrand: Integrand, edges: Array) -> Array:
    """For each column of ``edges``, the log integral from its first entry to its last.

    The entries are finite and increasing; those in between are where the range is first cut.
    """
    count = edges.shape[1]
    owner = np.tile(np.arange(count), len(edges) - 1)
    start, width = edges[:-1].ravel(), np.diff(edges, axis=0).ravel()
    owner, start, width = owner[width > 0], start[width > 0], width[width > 0]
    settled = np.full(count, -np.inf)
    for depth in range(_MAX_DEPTH + 1):
        if not owner.size:
            break
        mass, error = _panels(integrand, owner, start, width)
        total = settled.copy()
        np.logaddexp.at(total, owner, mass)
        allowed = total + np.log(_TOLERANCE * np.maximum(1.0, 0.01 * np.abs(total)))
        rough = (error > allowed[owner]) & (depth < _MAX_DEPTH)
        rough &= np.bincount(owner[rough], minlength=count)[owner] <= _MAX_PANELS
        np.logaddexp.at(settled, owner[~rough], mass[~rough])
        owner, start, width = owner[rough], start[rough], width[rough] / 2
        owner, start, width = np.tile(owner, 2), np.concatenate([start, start + width]), np.tile(width, 2)
    return settled


def _panels(integrand: Integrand, owner: Array, start: Array, width: Array) -> tuple[Array, Array]:
    """The log integral over each panel, and the log of a bound on its error."""
    mass, error = np.empty((2, owner.size))
    for first in range(0, owner.size, _BLOCK):
        checkpoint()
        block = slice(first, first + _BLOCK)
        logs = integrand(owner[block], start[block, None] + width[block, None] * _NODES)
        peak, values = scaled(np.where(logs < np.inf, logs, -np.inf))
        peak += np.log(width[block])
        mass[block] = peak + np.log(values @ _WEIGHTS)
        error[block] = peak + np.log(np.abs(values @ _LAST_COEFFICIENTS).sum(axis=1))
    return mass, error


def log_integral_between(integrand: Integrand, low: Array, high: Array) -> Array:
    """`log_integral` from ``low`` to ``high``, of which one may be infinite.

    A half line is measured by the log of the distance from its end, which suits tails of any weight.
    """
    bounded = np.isfinite(low) & np.isfinite(high)
    anchor = np.where(np.isfinite(low), low, high)
    direction = np.where(np.isfinite(low), 1.0, -1.0)
    unit = 1e-3 * np.maximum(np.abs(anchor), 1e-3)

    def stretched(which: Array, t: Array) -> Array:
        span = np.where(bounded, high - low, unit)[which, None]
        reach = np.where(bounded[which, None], 0.0, np.log(1e300 / span))
        distance = np.where(reach > 0, np.expm1(reach * t), t)
        log_slope = np.log(span) + np.where(reach > 0, np.log(reach) + reach * t, 0.0)
        return integrand(which, anchor[which, None] + direction[which, None] * span * distance) + log_slope

    cuts = np.array([0.0, 0.005, 0.02, 0.1, 1.0])[:, None]
    return log_integral(stretched, np.where(bounded, np.ceil(cuts), cuts))
