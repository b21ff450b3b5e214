"""The standard normal distribution in logs."""

from functools import cache
from typing import Any

import numpy as np
from scipy import special

from cdn_core.factors.logs import log_subtract
from cdn_core.types import Array

LOG_ROOT_TWO_PI = float(np.log(2 * np.pi)) / 2

_REACH = 37
_STEPS = 512  # to a unit, which leaves a cubic an error of 1e-14
_WORTH_A_TABLE = 800


def log_density(z: Any) -> Array:
    """The log density."""
    return -0.5 * z * z - LOG_ROOT_TWO_PI


@cache
def _taylor_table() -> Array:
    """The cubic Taylor coefficients of the log CDF at every step, in units of a step."""
    z = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1) / _STEPS
    first = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))
    second = -first * (z + first)
    third = -second * (z + first) - first * (1 + second)
    table = np.array([special.log_ndtr(z), first / _STEPS, second / 2 / _STEPS**2, third / 6 / _STEPS**3])
    table[:, -1] = 0.0
    return np.ascontiguousarray(table.T)


def log_cdf(z: Array) -> Array:
    """The log CDF. On large arrays a table of cubics is several times faster than SciPy."""
    if z.size < _WORTH_A_TABLE:
        return special.log_ndtr(z)
    offset = z * _STEPS
    beyond = not (offset.min() > -_REACH * _STEPS and offset.max() < _REACH * _STEPS)
    if beyond:
        np.clip(offset, -_REACH * _STEPS, _REACH * _STEPS, out=offset)
    nearest = np.rint(offset)
    offset -= nearest
    index = nearest.astype(np.intp)
    index += _REACH * _STEPS
    coefficients = _taylor_table().take(index, axis=0, mode="clip")
    result = np.multiply(coefficients[..., 3], offset, out=nearest)
    for power in (2, 1):
        result += coefficients[..., power]
        result *= offset
    result += coefficients[..., 0]
    if beyond:
        far = z < -_REACH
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
