"""Univariate distributions with no location or scale, evaluated in logs with accurate tails.

A call into ``scipy.stats`` costs about 0.1 ms, and its log tails often underflow. So the common
distributions are written out here, and for the rest a tail that SciPy loses is integrated from the density.
"""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special, stats

from cdn_core.factors.logs import LOG_HALF, log_complement, log_one_minus_exp, log_subtract, softplus
from cdn_core.factors.normal.cdf import log_cdf, log_density
from cdn_core.factors.quadrature import log_integral_between
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_LOG_UNDERFLOW = -690.0
_LOG_SUBTRACTED = -11.0  # a tail that is computed as 1 - cdf has eleven digits left here
_FIRST_PIECE = 256
_PIECE_SECONDS = 0.01


class Margin(ABC):
    """A univariate distribution with no location or scale."""

    @abstractmethod
    def logpdf(self, y: Array) -> Array:
        """The log density."""

    @abstractmethod
    def log_tails(self, y: Array) -> tuple[Array, Array]:
        """The logs of the CDF and of its complement."""

    @abstractmethod
    def quantile(self, log_u: Array) -> Array:
        """The point at which the log CDF is ``log_u``."""

    def log_interval(self, low: Array, high: Array) -> Array:
        """log P(low < Y <= high) for flat arrays."""
        (below_low, above_low), (below_high, above_high) = self.log_tails(low), self.log_tails(high)
        result = np.where(
            below_high < above_low, log_subtract(below_high, below_low), log_subtract(above_low, above_high)
        )
        narrow = (low < high) & (result < np.minimum(below_high, above_low) + _LOG_SUBTRACTED)
        result[narrow] = self._log_integral(low[narrow], high[narrow])
        return result

    def _log_integral(self, low: Array, high: Array) -> Array:
        return log_integral_between(lambda _, y: self.logpdf(y), low, high)


def _from_smaller_tail(log_tail: Array, is_lower: Array) -> tuple[Array, Array]:
    log_rest = np.log1p(-np.exp(log_tail))
    return np.where(is_lower, log_tail, log_rest), np.where(is_lower, log_rest, log_tail)


@dataclass(frozen=True)
class _Normal(Margin):
    def logpdf(self, y: Array) -> Array:
        return log_density(y)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return _from_smaller_tail(log_cdf(-np.abs(y)), y < 0)

    def quantile(self, log_u: Array) -> Array:
        return special.ndtri_exp(log_u)


@dataclass(frozen=True)
class _Logistic(Margin):
    def logpdf(self, y: Array) -> Array:
        return -np.abs(y) - 2 * np.log1p(np.exp(-np.abs(y)))

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return -softplus(-y), -softplus(y)

    def quantile(self, log_u: Array) -> Array:
        return log_u - log_complement(log_u)


@dataclass(frozen=True)
class _Gumbel(Margin):
    def logpdf(self, y: Array) -> Array:
        return np.fmax(-y - np.exp(-y), -np.inf)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return -np.exp(-y), log_one_minus_exp(-y)

    def quantile(self, log_u: Array) -> Array:
        return -np.log(-log_u)


@dataclass(frozen=True)
class _Laplace(Margin):
    def logpdf(self, y: Array) -> Array:
        return LOG_HALF - np.abs(y)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return _from_smaller_tail(self.logpdf(y), y < 0)

    def quantile(self, log_u: Array) -> Array:
        return np.where(log_u < LOG_HALF, log_u - LOG_HALF, LOG_HALF - log_complement(log_u))


@dataclass(frozen=True)
class _Student(Margin):
    df: float

    def logpdf(self, y: Array) -> Array:
        constant = np.log(special.poch(self.df / 2, 0.5)) - np.log(self.df * np.pi) / 2
        return constant - (self.df + 1) / 2 * softplus(2 * np.log(np.abs(y)) - np.log(self.df))

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        distance = np.abs(y)
        if y.size < 300 or self.df < 1:
            return _from_smaller_tail(self._log_tail(distance), y < 0)
        # SciPy takes 160 ns a point. In asinh(y) the log tail is so smooth that 33 of its values fix it.
        fit = Chebyshev.interpolate(lambda a: self._log_tail(np.sinh(a)), 32, domain=(0.0, 3.0))
        log_tail = fit(np.arcsinh(distance))
        far = distance > 10
        log_tail[far] = self._log_tail(distance[far])
        return _from_smaller_tail(log_tail, y < 0)

    def _log_tail(self, distance: Array) -> Array:
        log_tail = np.log(special.stdtr(self.df, -distance))
        lost = (log_tail < _LOG_UNDERFLOW) & (distance < np.inf)
        if lost.any():
            log_tail[lost] = self._log_integral(distance[lost], np.full(lost.sum(), np.inf))
        return log_tail

    def quantile(self, log_u: Array) -> Array:
        tail = np.minimum(np.exp(log_u), -np.expm1(log_u))
        return np.copysign(special.stdtrit(self.df, tail), log_u - LOG_HALF)


@dataclass(frozen=True)
class _SciPy(Margin):
    """Any ``rv_continuous`` with these shape parameters."""

    source: Any
    shapes: tuple[float, ...]

    def logpdf(self, y: Array) -> Array:
        return np.where(np.isinf(y), -np.inf, self._call("logpdf", y))

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        log_tail = np.log(self._call("cdf", y))
        is_lower = log_tail < LOG_HALF
        log_tail[~is_lower] = np.log(self._call("sf", y[~is_lower]))
        doubtful = ~(log_tail > _LOG_SUBTRACTED) & np.isfinite(y)
        if doubtful.any():
            log_tail[doubtful] = self._log_far_tail(y[doubtful], is_lower[doubtful], log_tail[doubtful])
        return _from_smaller_tail(log_tail, is_lower)

    def _log_far_tail(self, y: Array, is_lower: Array, claimed: Array) -> Array:
        """Replace SciPy's tail by the density's integral where it underflowed or came from 1 - cdf."""
        start, end = self.source.support(*self.shapes)
        # A probability that was subtracted from 1 is a whole multiple of 2 ** -53.
        multiple = np.exp(claimed) * 2.0**53
        subtracted = np.abs(multiple - np.rint(multiple)) < 1e-14 * multiple
        lost = (subtracted | ~(claimed > _LOG_UNDERFLOW)) & (start < y) & (y < end)
        low, high = np.where(is_lower, start, y)[lost], np.where(is_lower, y, end)[lost]
        claimed[lost] = self._log_integral(low, high)
        return claimed

    def quantile(self, log_u: Array) -> Array:
        result, is_lower = np.empty_like(log_u), log_u < LOG_HALF
        result[is_lower] = self._call("ppf", np.exp(log_u[is_lower]))
        result[~is_lower] = self._call("isf", -np.expm1(log_u[~is_lower]))
        return result

    def _call(self, method: str, x: Array) -> Array:
        """Call SciPy on pieces that grow while they are quick: one point may cost it milliseconds."""
        flat, result = np.ravel(x), np.empty(np.size(x))
        first, size = 0, _FIRST_PIECE
        while first < flat.size:
            checkpoint()
            piece, start = slice(first, first + size), time.perf_counter()
            result[piece] = getattr(self.source, method)(flat[piece], *self.shapes)
            first += size
            size = size * 16 if time.perf_counter() - start < _PIECE_SECONDS else max(size // 2, _FIRST_PIECE)
        return result.reshape(np.shape(x))


@dataclass(frozen=True)
class _ClassicNames:
    """One of SciPy's newer random variables, such as ``stats.Uniform``, under the classic method names."""

    variable: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.variable, {"sf": "ccdf", "ppf": "icdf", "isf": "iccdf"}.get(name, name))


_WRITTEN_OUT = {
    stats.norm: _Normal,
    stats.logistic: _Logistic,
    stats.gumbel_r: _Gumbel,
    stats.laplace: _Laplace,
    stats.t: _Student,
}


def standard_margin(source: Any, shapes: tuple[float, ...]) -> Margin:
    """The margin of a SciPy ``rv_continuous`` with these shapes, or of a newer SciPy random variable."""
    if not isinstance(source, stats.rv_continuous):
        return _SciPy(_ClassicNames(source), ())
    if source is stats.t and shapes == (np.inf,):
        return _Normal()
    return _WRITTEN_OUT[source](*shapes) if source in _WRITTEN_OUT else _SciPy(source, shapes)
