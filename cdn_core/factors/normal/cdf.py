"""The normal CDF of one to five variables.

For one or two it is in logs, with a relative error below 1e-10 everywhere.
By Plackett's (1954) identity the bivariate CDF's derivative by the correlation is the density. With the
correlation written as tanh(s), a = (h + k)^2 / 8 and b = (h - k)^2 / 8, that is

    dF/ds = exp(-a (1 + exp(-2s)) - b (1 + exp(2s))) / (2 pi cosh s).

Most points integrate this from s = 0, where F = Phi(h) Phi(k), on a few nodes that they all share:
one matrix product and one exponential. Far tails need nodes of their own, and for a negative
correlation they start from s = -inf so that nothing is subtracted.

Three to five variables are reduced likewise. One variable's correlations with the others grow from 0 to their
values. Along that path the CDF's derivative by each correlation is a bivariate density times a CDF of two
variables fewer, so d variables cost d - 1 one-dimensional integrals of those. Negative correlations subtract,
so the sum of the terms' sizes is returned too: the caller trusts the result only where it is a fair share of
that.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cdn_core.factors.logs import has_nan, log_add, log_subtract, scaled
from cdn_core.factors.quadrature import gauss_legendre
from cdn_core.progress import checkpoint
from cdn_core.types import Array

LOG_ROOT_TWO_PI = float(np.log(2 * np.pi)) / 2

_REACH = 37
_TOP = 10  # higher up, the powers of z cancel and a cubic loses the digits of the tiny log
_STEPS = 512  # to a unit, which leaves a cubic an error of 1e-14
_MIN_TABLE_POINTS = 800

LEAST_PROBABILITY = 1e-7
"""`node_count` is calibrated for probabilities above this."""

_LEAST_SHARE = 1e-3  # of Phi(h) Phi(k), after the subtraction that a negative correlation brings
_MAX_NODES = 48
_BLOCK = 2048
_NOWHERE = np.empty(0, dtype=np.intp)

_TAIL_DEPTH = 30.0  # the integrand is dropped where it is below exp(-30) of its peak
_TAIL_PANEL = 3.5
_TAIL_NODES, _TAIL_WEIGHTS = gauss_legendre(40)
_TAIL_BLOCK = 400

MAX_PLACKETT = 5
"""The most variables that `plackett_cdf` takes."""
_BLOCK_VALUES = 1 << 14

HUGE = 1e70
"""A limit beyond this is infinite."""


def rounder(steps: int) -> tuple[float, Array]:
    """The number just above which doubles lie ``steps`` to a unit, and its bits."""
    return 2.0**52 / steps, np.array(2.0**52 / steps).view(np.int64)


_ROUNDER, _ROUNDER_BITS = rounder(_STEPS)


def log_density(z: Any) -> Array:
    """The log density."""
    return -0.5 * z * z - LOG_ROOT_TWO_PI


@cache
def _cubics() -> Array:
    """The log CDF's Taylor cubic at every step, in powers of z; NaN at both ends."""
    z = np.arange(-_REACH * _STEPS, _TOP * _STEPS + 1) / _STEPS
    first = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))
    second = -first * (z + first)
    third = -second * (z + first) - first * (1 + second)
    powers = [special.log_ndtr(z), first, second / 2, third / 6]
    for lowest in range(3):  # Horner's shift of the origin from z to 0
        for power in range(2, lowest - 1, -1):
            powers[power] = powers[power] - z * powers[power + 1]
    table = np.stack(powers, axis=1)
    table[[0, -1]] = np.nan
    return table


def log_cdf(z: Array) -> Array:
    """The log CDF. On large arrays a table of cubics is several times faster than SciPy."""
    if z.size < _MIN_TABLE_POINTS:
        return special.log_ndtr(z)
    # The sum's last bits number the nearest step. Any z off the table is clipped to one of its ends.
    result = z + (_ROUNDER + _REACH)
    index = result.view(np.int64)
    index ^= _ROUNDER_BITS
    coefficients = _cubics().take(index, axis=0, mode="clip")
    np.multiply(coefficients[..., 3], z, out=result)
    for power in (2, 1):
        result += coefficients[..., power]
        result *= z
    result += coefficients[..., 0]
    if has_nan(result):
        far = np.isnan(result)
        result[far] = special.log_ndtr(z[far])
    return result


def log_interval(low: Array, high: Array) -> Array:
    """log P(low < Z <= high), accurate in both tails and for narrow intervals."""
    low, high = np.minimum(low, -high), np.minimum(high, -low)  # the mirror image in the lower tail
    if not (low > -np.inf).any():
        return log_cdf(high)
    result = log_subtract(log_cdf(high), log_cdf(low))
    width = high - low
    narrow = (width > 0) & (width * (1 - low) < 0.01)
    if narrow.any():
        width = width[narrow]
        middle = low[narrow] + width / 2
        m2, w2 = middle**2, width**2
        series = w2 * ((m2 - 1) / 24 + w2 * (m2 * (m2 - 6) + 3) / 1920)
        result[narrow] = log_density(middle) + np.log(width) + np.log1p(series)
    return result


def quantile(log_u: Array, log_v: Array) -> Array:
    """The point with CDF u, given the logs of u and of v = 1 - u."""
    return np.copysign(special.ndtri_exp(np.minimum(log_u, log_v)), log_u - log_v)


def node_count(s: Array) -> Array:
    """How many Gauss-Legendre nodes the integral from 0 to ``s`` needs."""
    s = np.abs(s)
    return np.ceil(2.7 + 4.2 * np.sqrt(s) + 6.6 * s).astype(np.intp)


@cache
def _rules() -> Array:
    """The nodes and the weights of each order, padded with zeros."""
    rules = np.zeros((2, _MAX_NODES + 1, _MAX_NODES))
    for order in range(1, _MAX_NODES + 1):
        rules[:, order, :order] = gauss_legendre(order)
    return rules


class SharedNodes(NamedTuple):
    """The rule from 0 to each correlation ``rho``, padded with zeros past its ``counts`` of nodes.

    The integrand is 2 ** (``exponents`` @ [(h + k)^2, (h - k)^2]). A rule that would be too long has NaN
    for ``weights``.
    """

    rho: Array
    counts: list[int]
    exponents: Array
    weights: Array

    @classmethod
    def of(cls, rho: Array | float) -> "SharedNodes":
        """The rules of these correlations, flattened."""
        rho = np.ravel(rho)
        end = np.arctanh(rho)
        needed = node_count(end)
        orders = np.minimum(needed, _MAX_NODES)
        nodes, weights = _rules()[:, orders, : orders.max(initial=0)]
        s = nodes * end[:, None]
        weights = (weights * end[:, None] / (2 * np.pi * np.cosh(s)))[:, None, :]
        weights[needed > _MAX_NODES] = np.nan
        exponents = (1 + np.exp(s[:, :, None] * [-2.0, 2.0])) / (-8 * np.log(2))
        return cls(rho, orders.tolist(), exponents, weights)

    def cdf(self, h: Array, k: Array, independent: Array, out: Array | None = None) -> tuple[Array, Array]:
        """The CDF from Phi(h) Phi(k), which is overwritten; and the flat places where it is not accurate."""
        shape = independent.shape
        squares = np.empty((2, *shape))
        np.add(h, k, out=squares[0])
        np.subtract(h, k, out=squares[1])
        np.square(squares, out=squares)
        integral = self.integral(squares.reshape(2, self.rho.size, -1).swapaxes(0, 1)).reshape(shape)
        probability = np.add(integral, independent, out=integral if out is None else out)

        independent *= _LEAST_SHARE
        independent += LEAST_PROBABILITY
        accurate = probability > independent
        return probability, np.flatnonzero(~accurate) if np.count_nonzero(
            accurate
        ) < accurate.size else _NOWHERE

    def integral(self, squares: Array) -> Array:
        """The integral at points whose two squares have shape (correlations, 2, points)."""
        rows, _, points = squares.shape
        if rows * points <= _BLOCK:
            return self.weights @ np.exp2(self.exponents @ squares)
        result = np.empty((rows, 1, points))
        if (height := _BLOCK // points) > 1:
            for top in range(0, rows, height):
                band = slice(top, top + height)
                order = max(self.counts[band])
                values = self.exponents[band, :order] @ squares[band]
                np.matmul(self.weights[band, :, :order], np.exp2(values, out=values), out=result[band])
            return result
        # On a long row, a matrix-vector product for each node is quicker than one matrix product.
        space = _aligned(max(self.counts) * min(points, _BLOCK))
        for row, order in enumerate(self.counts):
            exponents, weights = self.exponents[row, :order, :, None], self.weights[row, 0, :order]
            for left in range(0, points, _BLOCK):
                block = squares[row, :, left : left + _BLOCK].T
                values = space[: order * len(block)].reshape(order, -1)
                np.matmul(block, exponents, out=values[:, :, None])
                np.matmul(weights, np.exp2(values, out=values), out=result[row, 0, left : left + _BLOCK])
        return result


def _aligned(size: int) -> Array:
    """An empty array that starts on a cache line, so that no vector instruction straddles two."""
    space = np.empty(size + 8)
    return space[-space.ctypes.data % 64 // 8 :][:size]


def log_cdf2(h: Array, k: Array, rho: Array | float | SharedNodes) -> Array:
    """log P(X <= h, Y <= k) for standard normals whose correlation varies along the first axis at most."""
    independent = log_cdf(h) + log_cdf(k)
    if not independent.size:
        return independent
    np.exp(independent, out=independent)
    shape, nodes = independent.shape, rho if isinstance(rho, SharedNodes) else SharedNodes.of(rho)
    probability, rest = nodes.cdf(h, k, independent)
    result = np.log(probability, out=probability)
    np.minimum(result, np.zeros(shape[-1:]), out=result)  # a row is vectorised, and a scalar is not
    if rest.size:
        h, k = (np.broadcast_to(z, shape).flat[rest] for z in (h, k))
        result.flat[rest] = log_cdf2_anywhere(h, k, nodes.rho[rest // (result.size // nodes.rho.size)])
    return result


def log_cdf2_anywhere(h: Array, k: Array, rho: Array) -> Array:
    """`log_cdf2` for flat arrays by positive terms alone: slower, and right to 1e-12 at any point."""
    result = log_cdf(np.minimum(h, k))
    finite = (np.abs(h) < HUGE) & (np.abs(k) < HUGE)
    if finite.any():
        h, k, rho = h[finite], k[finite], rho[finite]
        start = np.where(rho < 0, log_interval(-k, h), log_cdf(h) + log_cdf(k))
        result[finite] = log_add(start, _log_own_integral((h + k) ** 2 / 8, (h - k) ** 2 / 8, rho))
    return np.minimum(result, 0.0)


def _log_own_integral(a: Array, b: Array, rho: Array) -> Array:
    """The log integral of dF/ds up to the correlation, from 0 if that is positive and else from -1."""
    # With y = exp(2s) the exponent is a / y + b y, so the range that matters solves a quadratic.
    a, b = a + 1e-200, b + 1e-200
    y_end = (1 + rho) / (1 - rho)
    y_start = np.where(rho < 0, np.minimum(y_end, 1 / b) * np.exp(-2 * _TAIL_DEPTH), 1.0)
    y_peak = np.clip(np.sqrt(a / b), y_start, y_end)
    excess = (np.sqrt(a / y_peak) - np.sqrt(b * y_peak)) ** 2 + _TAIL_DEPTH
    floor = 2 * np.sqrt(a) * np.sqrt(b)
    root = floor + excess + np.sqrt(excess) * np.sqrt(excess + 2 * floor)
    first = np.log(np.clip(2 * a / root, y_start, y_peak)) / 2
    length = np.log(np.clip(root / (2 * b), y_peak, y_end)) / 2 - first
    length = np.where(rho == 0, 0.0, np.maximum(length, 1e-17))

    counts = np.maximum(np.ceil(length / _TAIL_PANEL), 1).astype(np.intp)
    owner, offsets = np.repeat(np.arange(a.size), counts), np.cumsum(counts) - counts
    width = (length / counts)[owner]
    left = first[owner] + width * (np.arange(owner.size) - offsets[owner])
    panels = np.empty(owner.size)
    for begin in range(0, owner.size, _TAIL_BLOCK):
        checkpoint()
        block = slice(begin, begin + _TAIL_BLOCK)
        growth = np.exp(left[block, None] + width[block, None] * _TAIL_NODES)
        y = growth * growth
        peak, values = scaled(-a[owner[block], None] / y - b[owner[block], None] * y)
        panels[block] = peak + np.log((values * growth / (1 + y)) @ _TAIL_WEIGHTS * 2 * width[block])
    return np.logaddexp.reduceat(panels, offsets) - a - b - 2 * LOG_ROOT_TWO_PI


def plackett_cdf(h: Array, corr: Array, careful: bool = False) -> tuple[Array, Array]:
    """P(Z <= h) for finite ``h`` of shape (d, n), and the sum of the sizes of its terms.

    ``careful`` doubles the nodes, which extends the reach from probabilities of 1e-7 to 1e-30.
    """
    # The path is singular at 1 / (the pivot's multiple correlation), so that is made as far as can be.
    precision = np.diag(np.linalg.inv(corr))
    pivot = int(precision.argmin())
    others = [i for i in range(len(corr)) if i != pivot]
    if len(others) > 2:
        value, size = plackett_cdf(h[others], corr[np.ix_(others, others)], careful)
    else:
        route = log_cdf2_anywhere if careful else log_cdf2
        rho = np.full(h.shape[1] if careful else 1, corr[others[0], others[1]])
        value = size = np.exp(route(h[others[0]], h[others[1]], rho))
    marginal = np.exp(log_cdf(h[pivot]))
    value, size = value * marginal, size * marginal

    multiple = np.sqrt(np.clip(1 - 1 / precision[pivot], 1e-30, 1 - 1e-15))
    end = np.arctanh(multiple)
    nodes, weights = gauss_legendre(int(node_count(end) + 1) * (2 if careful else 1))
    shares = np.tanh(end * nodes) / multiple
    weights = weights * end / multiple / np.cosh(end * nodes) ** 2
    for partner in others:
        if corr[pivot, partner]:
            order = [pivot, partner, *(i for i in others if i != partner)]
            term, term_size = _path_integral(h[order], corr[np.ix_(order, order)], shares, weights, careful)
            value += corr[pivot, partner] * term
            size += abs(corr[pivot, partner]) * term_size
    return value, size


def _path_integral(h: Array, corr: Array, shares: Array, weights: Array, careful: bool) -> Array:
    """Integrate the derivative by the correlation of variables 0 and 1, as row 0 takes these shares.

    The result has two rows: the integral, and the integral of the sizes of its own terms.
    """
    path = np.repeat(corr[None], shares.size, axis=0)
    path[:, 0, 1:] *= shares[:, None]
    path[:, 1:, 0] *= shares[:, None]
    rho = path[:, 0, 1]
    slopes = np.linalg.solve(path[:, :2, :2], path[:, :2, 2:]).transpose(0, 2, 1)
    cov = path[:, 2:, 2:] - slopes @ path[:, :2, 2:]
    deviations = np.sqrt(np.maximum(np.diagonal(cov, axis1=1, axis2=2), 1e-30))[:, :, None]
    rest = np.clip(cov / deviations / deviations.transpose(0, 2, 1), -1 + 1e-15, 1 - 1e-15)
    identity = np.broadcast_to(np.eye(len(corr) - 2), cov.shape)
    to_limits = (np.concatenate([-slopes, identity], axis=2) / deviations).reshape(-1, len(corr))
    exponents = np.stack([-0.25 / (1 + rho), -0.25 / (1 - rho)], axis=1)
    weights = weights / (2 * np.pi * np.sqrt((1 - rho) * (1 + rho)))

    result = np.empty((2, h.shape[1]))
    step = _BLOCK_VALUES // (shares.size if len(corr) < MAX_PLACKETT else 4)
    for first in range(0, h.shape[1], step):
        checkpoint()
        block = h[:, first : first + step]
        limits = (to_limits @ block).reshape(shares.size, -1, block.shape[1])
        logs = exponents @ np.array([block[0] + block[1], block[0] - block[1]]) ** 2
        if len(corr) == MAX_PLACKETT:
            inner = np.array([plackett_cdf(z, c, careful) for z, c in zip(limits, rest, strict=True)])
            result[:, first : first + step] = weights @ (np.exp(logs) * inner.transpose(1, 0, 2))
            continue
        logs += (
            log_cdf(limits[:, 0]) if len(corr) == 3 else log_cdf2(limits[:, 0], limits[:, 1], rest[:, 0, 1])
        )
        result[:, first : first + step] = weights @ np.exp(logs, out=logs)
    return result
