"""A continuous SciPy distribution as a value: it compares by content and is saved by name.

Univariate distributions with no location or scale, evaluated in logs with accurate tails.

A call into ``scipy.stats`` costs about 0.1 ms, and its log tails often underflow. So the common
distributions are written out here, and for the rest a tail that SciPy loses is integrated from the density.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special, stats

from cdn_core.errors import ModelError
from cdn_core.factors.logs import LOG_HALF, log_complement, log_one_minus_exp, log_subtract, softplus
from cdn_core.factors.normal import cdf as normal
from cdn_core.factors.parameters import POSITIVE, REAL, Domain, Parameter
from cdn_core.factors.quadrature import log_integral_between
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_LOG_UNDERFLOW = -690.0
_LOG_SUBTRACTED = -11.0  # a tail that is computed as 1 - cdf has eleven digits left here
_FIRST_PIECE = 256
_PIECE_SECONDS = 0.01


class StandardMargin(ABC):
    """A `Margin` that can also give the probability of an interval."""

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
class _Normal(StandardMargin):
    def logpdf(self, y: Array) -> Array:
        return normal.log_density(y)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return _from_smaller_tail(normal.log_cdf(-np.abs(y)), y < 0)

    def quantile(self, log_u: Array) -> Array:
        return special.ndtri_exp(log_u)


@dataclass(frozen=True)
class _Logistic(StandardMargin):
    def logpdf(self, y: Array) -> Array:
        return -np.abs(y) - 2 * np.log1p(np.exp(-np.abs(y)))

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return -softplus(-y), -softplus(y)

    def quantile(self, log_u: Array) -> Array:
        return log_u - log_complement(log_u)


@dataclass(frozen=True)
class _Gumbel(StandardMargin):
    def logpdf(self, y: Array) -> Array:
        return np.fmax(-y - np.exp(-y), -np.inf)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return -np.exp(-y), log_one_minus_exp(-y)

    def quantile(self, log_u: Array) -> Array:
        return -np.log(-log_u)


@dataclass(frozen=True)
class _Laplace(StandardMargin):
    def logpdf(self, y: Array) -> Array:
        return LOG_HALF - np.abs(y)

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        return _from_smaller_tail(self.logpdf(y), y < 0)

    def quantile(self, log_u: Array) -> Array:
        return np.where(log_u < LOG_HALF, log_u - LOG_HALF, LOG_HALF - log_complement(log_u))


@dataclass(frozen=True)
class _Student(StandardMargin):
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
class _SciPy(StandardMargin):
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


def standard_margin(source: Any, shapes: tuple[float, ...]) -> StandardMargin:
    """The margin of a SciPy ``rv_continuous`` with these shapes, or of a newer SciPy random variable."""
    if not isinstance(source, stats.rv_continuous):
        return _SciPy(_ClassicNames(source), ())
    if source is stats.t and shapes == (np.inf,):
        return _Normal()
    return _WRITTEN_OUT[source](*shapes) if source in _WRITTEN_OUT else _SciPy(source, shapes)


_DEGREES_OF_FREEDOM = Domain(0.0, slider=(1.0, 30.0))


@dataclass(frozen=True)
class Distribution:
    """``scipy.stats.<name>(*shapes, loc=loc, scale=scale)``.

    Attributes
    ----------
    custom
        The SciPy object itself if it has no such name: a user's ``rv_continuous``, or a newer random
        variable other than ``stats.Normal``. Such a marginal compares by identity and cannot be saved.

    Examples
    --------
    >>> Distribution.of(stats.t(2, scale=3)) == Distribution("t", (2,), scale=3)
    True
    """

    name: str = "norm"
    shapes: tuple[float, ...] = ()
    loc: float = 0.0
    scale: float = 1.0
    custom: Any = None

    def __post_init__(self) -> None:
        if self.custom is None and not isinstance(self._source, stats.rv_continuous):
            raise ModelError(
                f"{self.name!r} is not a continuous distribution of scipy.stats, such as 'norm'."
            )
        title, names = f"Marginal {self.name}", self.shape_names
        if len(self.shapes) != len(names):
            raise ModelError(f"{title} takes the shape parameters {list(names)}, got {self.shapes!r}.")
        # An infinite shape is legitimate: it is how truncnorm is left open on one side.
        anything = Domain(includes_low=True, includes_high=True)
        shapes = tuple(anything.check(v, f"{title}: {n}") for n, v in zip(names, self.shapes, strict=True))
        object.__setattr__(self, "shapes", shapes)
        object.__setattr__(self, "loc", REAL.check(self.loc, f"{title}: loc"))
        object.__setattr__(self, "scale", POSITIVE.check(self.scale, f"{title}: scale"))
        if shapes and np.isnan(self._source.support(*shapes)).any():
            given = ", ".join(f"{name} = {value:g}" for name, value in zip(names, shapes, strict=True))
            raise ModelError(f"{title}: SciPy does not allow {given}; see scipy.stats.{self.name}.")

    @classmethod
    def of(cls, marginal: Any) -> "Distribution":
        """The value of a frozen SciPy distribution, such as ``stats.t(2)``, or of a name, such as "norm"."""
        if isinstance(marginal, Distribution):
            return marginal
        if isinstance(marginal, str):
            return cls(marginal)
        if isinstance(marginal, stats.Normal):
            return cls("norm", (), marginal.mean(), marginal.standard_deviation())
        if hasattr(marginal, "iccdf") and np.isfinite(marginal.pdf(marginal.median())).all():
            return cls(type(marginal).__name__, custom=marginal)
        source = getattr(marginal, "dist", marginal)
        if not isinstance(source, stats.rv_continuous):
            raise ModelError(
                "A marginal must be a frozen continuous SciPy distribution, such as stats.norm(0, 1) or "
                f"stats.t(2), got {type(source).__name__}."
            )
        names = _shape_names(source)
        given = dict(zip((*names, "loc", "scale"), getattr(marginal, "args", ()), strict=False))
        given |= getattr(marginal, "kwds", {})
        shapes = tuple(given[name] for name in names if name in given)
        own = type(getattr(stats, source.name, None)) is type(source)
        return cls(
            source.name, shapes, given.get("loc", 0.0), given.get("scale", 1.0), None if own else source
        )

    @property
    def _source(self) -> Any:
        return getattr(stats, str(self.name), None) if self.custom is None else self.custom

    @property
    def shape_names(self) -> tuple[str, ...]:
        """SciPy's names for the `shapes`."""
        return _shape_names(self._source)

    @property
    def keywords(self) -> dict[str, float]:
        """The keyword arguments that freeze the SciPy distribution."""
        return dict(zip(self.shape_names, self.shapes, strict=True)) | {"loc": self.loc, "scale": self.scale}

    @property
    def margin(self) -> StandardMargin:
        """The distribution of (X - loc) / scale."""
        return standard_margin(self._source, self.shapes)

    def frozen(self) -> Any:
        """The frozen SciPy distribution."""
        if isinstance(self._source, stats.rv_continuous):
            return self._source(**self.keywords)
        return self._source * self.scale + self.loc

    def parameters(self, prefix: str, variables: tuple[str, ...]) -> tuple[Parameter, ...]:
        """Its location, its scale and its finite shapes, with keys that begin with ``prefix``."""
        parameters = [
            Parameter(prefix + "loc", "location", self.loc, REAL, variables),
            Parameter(prefix + "scale", "scale", self.scale, POSITIVE, variables),
        ]
        for name, value in zip(self.shape_names, self.shapes, strict=True):
            if math.isfinite(value):
                label = "degrees of freedom" if name == "df" else f"shape {name}"
                parameters.append(
                    Parameter(prefix + name, label, value, self._shape_domain(name, value), variables)
                )
        return tuple(parameters)

    def _shape_domain(self, name: str, value: float) -> Domain:
        """Positive if SciPy refuses the negative value; a narrower range is left to its own check."""
        mirrored = [
            -abs(v) - 1 if n == name else v for n, v in zip(self.shape_names, self.shapes, strict=True)
        ]
        if value <= 0 or not np.isnan(self._source.support(*mirrored)).any():
            return REAL
        return _DEGREES_OF_FREEDOM if name == "df" else POSITIVE

    def with_parameters(self, values: Sequence[float]) -> "Distribution":
        """The same distribution with new values, in the order of `parameters`."""
        loc, scale, *finite = values
        shapes = tuple(finite.pop(0) if math.isfinite(old) else old for old in self.shapes)
        return replace(self, shapes=shapes, loc=loc, scale=scale)

    @property
    def parameter_count(self) -> int:
        """How many `parameters` it has."""
        return 2 + sum(map(math.isfinite, self.shapes))


def _shape_names(source: Any) -> tuple[str, ...]:
    return tuple((getattr(source, "shapes", None) or "").replace(",", " ").split())
