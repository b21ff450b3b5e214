"""The values that a continuous variable can take, as a rising map g from them onto the real line.

A marginal describes T on the line, and the variable is g^-1(T), held within its bounds and perhaps rounded.
So a heap at a bound, or a whole number, is an interval of T and has a probability, whereas any other value
has a density.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cdn_core.errors import ModelError
from cdn_core.factors.parameters import POSITIVE, REAL
from cdn_core.types import Array

_TINY = 1e-100


@dataclass(frozen=True)
class Support:
    """Bounds, heaps and rounding. With one bound g is a logarithm, and with two a probit.

    Parameters
    ----------
    low, high
        The least and the greatest value, if there is one.
    bend
        For one bound: the distance from it beyond which g turns from a logarithm into a straight line, as
        g = bend * log(exp(distance / bend) - 1). With None it never does.
    low_pad, high_pad
        How far past the bound g's own end lies. What falls in between is heaped on the bound.
    whole
        Whether values are rounded to whole numbers. A bound then needs a pad, which is measured from half a
        unit inside it.

    Examples
    --------
    >>> Support(low=0).value_at(np.array([0.0])), Support(low=0, low_pad=1).value_at(np.array([-3.0]))
    (array([1.]), array([0.]))
    """

    low: float | None = None
    high: float | None = None
    bend: float | None = None
    low_pad: float = 0.0
    high_pad: float = 0.0
    whole: bool = False

    def __post_init__(self) -> None:
        for field, domain in (("low", REAL), ("high", REAL), ("bend", POSITIVE)):
            if (value := getattr(self, field)) is not None:
                object.__setattr__(self, field, domain.check(value, f"Support: {field}"))
        for end, field in ((self.low, "low_pad"), (self.high, "high_pad")):
            pad = getattr(self, field)
            if pad and end is None:
                raise ModelError(f"Support: {field} needs its bound.")
            needed = pad or (self.whole and end is not None)
            object.__setattr__(self, field, POSITIVE.check(pad, f"Support: {field}") if needed else 0.0)
            if self.whole and (end or 0) % 1:
                raise ModelError(f"Support: the bounds of whole numbers must be whole, got {end}.")
        if self.bounds[0] >= self.bounds[1]:
            raise ModelError(f"Support: low must be below high, got {self.low} and {self.high}.")
        if self.bend and (self.low is None) == (self.high is None):
            raise ModelError("Support: bend needs exactly one bound.")

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value; infinite where there is none."""
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    @property
    def ends(self) -> tuple[float, float]:
        """Where g is infinite."""
        low, high = self.bounds
        return low + self.whole / 2 - self.low_pad, high - self.whole / 2 + self.high_pad

    @property
    def has_masses(self) -> bool:
        """Whether some single values have a probability."""
        return bool(self.whole or self.low_pad or self.high_pad)

    @property
    def heaps(self) -> list[float]:
        """The bounds that have a probability, among values that otherwise have none."""
        pads = zip(self.bounds, (self.low_pad, self.high_pad), strict=True)
        return [] if self.whole else [end for end, pad in pads if pad]

    def warp(self, x: ArrayLike) -> Array:
        """g(x); infinite at its ends and past them."""
        (start, stop), x = self.ends, np.asarray(x, dtype=float)
        with np.errstate(all="ignore"):
            above, below = np.maximum(x - start, 0), np.maximum(stop - x, 0)
            if self.low is not None and self.high is not None:
                return np.where(above < below, 1, -1) * special.ndtri(
                    np.minimum(above, below) / (stop - start)
                )
            if self.low is None and self.high is None:
                return x
            sign, distance = (1, above) if self.high is None else (-1, below)
            if self.bend is None:
                return sign * np.log(distance)
            return sign * (distance + self.bend * np.log(-np.expm1(-distance / self.bend)))

    def log_slope(self, x: ArrayLike) -> Array:
        """log g'(x), between its ends."""
        (start, stop), x = self.ends, np.asarray(x, dtype=float)
        if self.low is not None and self.high is not None:
            return self.warp(x) ** 2 / 2 + np.log(np.sqrt(2 * np.pi) / (stop - start))
        if self.low is None and self.high is None:
            return np.zeros(x.shape)
        with np.errstate(all="ignore"):
            distance = x - start if self.high is None else stop - x
            return -np.log(distance if self.bend is None else -np.expm1(-distance / self.bend))

    def value_at(self, t: Array) -> Array:
        """The value that a point of the line stands for."""
        start, stop = self.ends
        if self.low is not None and self.high is not None:
            share = (stop - start) * special.ndtr(-np.abs(t))
            x = np.where(t < 0, start + share, stop - share)
        elif self.low is None and self.high is None:
            x = t
        else:
            out = t if self.high is None else -t
            bend = self.bend
            distance = np.exp(np.minimum(out, 300)) if bend is None else bend * np.logaddexp(0, out / bend)
            x = start + distance if self.high is None else stop - distance
        return self.nearest(x)

    def nearest(self, x: Array) -> Array:
        """The possible value that is nearest to ``x``."""
        return np.clip(np.ceil(x - 0.5) + 0.0 if self.whole else x, *self._attained())

    def as_parent(self, x: ArrayLike) -> Array:
        """The finite g(x) that a child reads. A value past a bound counts as the nearest possible one."""
        low, high = self.bounds
        return self.warp(np.clip(x, *((low + 0.5, high - 0.5) if self.whole else self._attained())))

    def top_of(self, x: ArrayLike) -> Array:
        """The highest point of the line that gives at most ``x``."""
        (low, high), x = self.bounds, np.asarray(x, dtype=float)
        t = self.warp(np.floor(x) + 0.5 if self.whole else x)
        return np.where(x < low, -np.inf, np.where(x >= high, np.inf, t))

    def cell(self, x: ArrayLike) -> tuple[Array, Array]:
        """The interval of the line that gives ``x``, or the whole number nearest to it; often one point."""
        x = np.asarray(x, dtype=float)
        if self.whole:
            return self.top_of(np.ceil(x - 0.5) - 1), self.top_of(np.ceil(x - 0.5))
        low, high = self.bounds
        return np.where(x <= low, -np.inf, np.where(x > high, np.inf, self.warp(x))), self.top_of(x)

    def _attained(self) -> tuple[float, float]:
        """The bounds, moved just inside where they hold no heap."""
        low, high = self.bounds
        if self.low is not None and not self.low_pad:
            low += max(np.spacing(abs(low)), _TINY)
        if self.high is not None and not self.high_pad:
            high -= max(np.spacing(abs(high)), _TINY)
        return low, high

    def __str__(self) -> str:
        sides = (
            ("at least", "above", self.low, self.low_pad),
            ("at most", "below", self.high, self.high_pad),
        )
        parts = ["whole numbers"] if self.whole else []
        parts += [f"{closed if pad else far} {end:.9g}" for closed, far, end, pad in sides if end is not None]
        heaps = [f"{end:.9g}" for end in self.heaps]
        return ", ".join(parts + ([f"heaped at {' and '.join(heaps)}"] if heaps else [])) or "any number"
