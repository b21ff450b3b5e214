"""A normal pair's CDF and its three partials at many points, as plain numbers.

The engine multiplies plain numbers, so this spares a batch the trip through logs. It also shares the
densities, which the partials need anyway, with the four CDFs of one variable: each is a tabulated value plus
the density times a short series across the rest of the step. The relative error of that is below 1e-11,
and below 1e-13 where a negative correlation can subtract from it.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from cdn_core.factors.normal.cdf import LEAST_PROBABILITY, SharedNodes, log_cdf2_anywhere, rounder
from cdn_core.types import Array, Plain

_REACH = 14
"""The furthest that a point may lie from the mean, in Mahalanobis distance."""

_STEPS = 2048
_ROUNDER, _ROUNDER_BITS = rounder(_STEPS)
_TO_BITS = -0.5 / math.log(2)
_UNIT = 2 * math.sqrt(2 * math.pi)
_LOG_LEAST_PROBABILITY = math.log(LEAST_PROBABILITY)
_LOG_LEAST_RATIO = -5.0  # within reach, of a partial to the joint density's exponential


class PairTables:
    """The tables of a stack of pairs. Every argument has a row for each pair.

    Parameters
    ----------
    nodes
        The rules of their correlations.
    precision
        One over the deviation of either coordinate given the other.
    slopes
        Those of the chain rule, for each coordinate.
    closed
        Whether to give only the half of each table that is differentiated by the first coordinate.
    """

    def __init__(self, nodes: SharedNodes, precision: Array, slopes: Sequence[Array], closed: bool) -> None:
        self.nodes, self.rho, self.precision, self.closed = nodes, nodes.rho[:, None], precision, closed
        self.by_h, self.by_k = (slope * (2 / _UNIT**2) for slope in slopes)
        self.by_both = slopes[0] * slopes[1] * precision / (2 * math.pi)
        logs = np.log(slopes)
        self.low = float(np.minimum(logs, 0).sum(axis=0).min())
        self.high = float(np.maximum(logs, 0).sum(axis=0).max() + np.log(precision.max()))

    def __call__(self, c: Sequence[Array]) -> Plain | None:
        """The tables, of shape (2, 2, pairs, points) unless closed; None if some point is out of reach."""
        h, k = c
        table = np.empty((1 if self.closed else 2, 2, *h.shape))
        given, square = self._given(k, h), np.square(h)
        spare = np.square(given)
        joint = np.add(square, spare, out=table[-1, 1])
        # k and its own conditional score have the same sum of squares, so this bounds all four scores.
        if not (furthest := joint.item(joint.argmax())) < _REACH**2:
            return None
        low = _LOG_LEAST_RATIO - furthest / 2
        _bell(joint, joint)
        bell = _bell(square)
        np.multiply(_cdf(given, spare, joint, bell), self.by_h, out=table[-1, 0])
        if not self.closed:
            del given, spare  # NumPy reuses the memory while it is in the cache
            independent = _cdf(h, square, bell)
            _bell(np.square(k, out=square), bell)
            independent *= _cdf(k, square, bell)
            independent *= _UNIT**-2
            given = self._given(h, k)
            np.multiply(_cdf(given, np.square(given, out=square), joint, bell), self.by_k, out=table[0, 1])
            del given, square, bell
            low = min(low, self._fill_cdf(h, k, independent, table[0, 0]))
        joint *= self.by_both
        return Plain(table[0] if self.closed else table, low + self.low, self.high)

    def _given(self, z: Array, other: Array) -> Array:
        """The standard score of ``z`` given the ``other`` coordinate."""
        score = other * self.rho
        np.subtract(z, score, out=score)
        score *= self.precision
        return score

    def _fill_cdf(self, h: Array, k: Array, independent: Array, out: Array) -> float:
        """Put the pairs' CDF in ``out``, and return a lower bound on its log."""
        _, rest = self.nodes.cdf(h, k, independent, out)
        if not rest.size:
            return _LOG_LEAST_PROBABILITY
        logs = log_cdf2_anywhere(h.flat[rest], k.flat[rest], self.nodes.rho[rest // h.shape[1]])
        out.flat[rest] = np.exp(logs)
        return float(logs.min(initial=_LOG_LEAST_PROBABILITY))


def _bell(square: Array, out: Array | None = None) -> Array:
    """exp(-square / 2)."""
    bits = np.multiply(square, _TO_BITS, out=out)
    return np.exp2(bits, out=bits)


@cache
def _steps() -> Array:
    return _UNIT * special.ndtr(np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1) / _STEPS)


def _cdf(z: Array, square: Array, bell: Array, weight: Array | None = None) -> Array:
    """`_UNIT` times the CDF at ``z`` times ``weight``. It overwrites the ``square`` of ``z``.

    ``bell`` is exp(-z^2 / 2) times ``weight``.
    """
    offset = z + (_ROUNDER + _REACH)
    result = _steps().take(offset.view(np.int64) ^ _ROUNDER_BITS, mode="wrap")  # the quickest mode
    offset -= _ROUNDER + _REACH
    np.subtract(z, offset, out=offset)
    # Twice the integral of the density from z - offset to z, over its value at z.
    series = square
    series -= 1
    series *= offset
    series *= 1 / 3
    series += z
    series *= offset
    series += 2
    series *= offset
    series *= bell
    if weight is not None:
        result *= weight
    result += series
    return result
