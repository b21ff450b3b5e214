"""What a column of numbers shows about its range: its wild cells, and then its `Support`.

A bound is a value on which cells are heaped at one end, or 0 for a column with no negative value, or 1 as
well for proportions, or a round number at which a flat density stops. Among the supports that the cells
allow, the guess is the one under which they look most normal, by likelihood.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from cdn_core.models.mixed.support import Support
from cdn_core.types import Array

MIN_CELLS = 20
"""Fewer show neither a support nor a wild cell."""
MAX_LEAK = 0.002
"""The most probability that a fit may put past a natural bound."""

_WILD_SHARE = 0.02
_LIGHT_TAIL = 6.0  # robust standard deviations
_JUMPS = 5.0, 30.0  # how many times further out than all others a wild cell is: past a light and a heavy tail
_RECORD = 4.0  # a real record, such as a storm's, can be this many times the one before
_LOG_LIMITS = 4.5, 8.0  # standard deviations of the logarithms: past any such record, and within it
_HEAP_SHARE = 0.02
_COARSE = 10.0  # the standard deviation of whole numbers, below which their rounding matters
_BENDS = (4.0, 1.0, 0.25, 0.06)  # as shares of the median distance from the bound
_CLEAR_GAIN = 8.0  # nats
_MAX_CELLS = 20_000


def wild_values(x: Array) -> tuple[float, ...]:
    """The values of the few cells that lie many times further from the median than all the others.

    >>> wild_values(np.r_[np.arange(100.0), 99999])
    (99999.0,)
    """
    values, counts = np.unique(x, return_counts=True)
    usual = x[x != values[counts.argmax()]] if counts.max() > len(x) / 4 else x
    if len(usual) < MIN_CELLS:
        return ()
    distance = np.abs(usual - np.median(usual))
    far = np.sort(distance)[::-1][: max(2, int(_WILD_SHARE * len(usual))) + 1]
    spread = np.median(distance) / special.ndtri(0.75)
    jumps = np.flatnonzero(far[:-1] > far[1:] * np.where(far[1:] < _LIGHT_TAIL * spread, *_JUMPS))
    if not len(jumps) or not spread:
        return ()
    wild = distance >= far[jumps[-1]]
    if usual.min() > 0:  # the top of a skewed column is no surprise on a logarithmic scale
        logs = np.log(usual)
        limit = np.where(usual > _RECORD * usual[~wild].max(), *_LOG_LIMITS)
        wild &= np.abs(logs - logs[~wild].mean()) > limit * logs[~wild].std()
    return tuple(np.unique(usual[wild]).tolist())


def guess_support(x: Array) -> Support | None:
    """The support of these finite numbers; None if the whole line serves.

    >>> print(guess_support(np.random.default_rng(0).lognormal(size=200)))
    above 0
    """
    values, counts = np.unique(x, return_counts=True)
    if len(x) < MIN_CELLS or len(values) < 4 or not 1e-50 < np.ptp(values) < 1e50:
        return None
    inner = x[(x > values[0]) & (x < values[-1])]
    inner = np.sort(inner)[:: len(inner) // _MAX_CELLS + 1]
    heaps = [_is_heap(counts), _is_heap(counts[::-1])]
    near_zero = values[0] >= 0 and special.ndtr(-x.mean() / x.std()) > MAX_LEAK
    repeats = len(values) <= len(x) / 2 and not (values % 1).any()
    whole = bool(repeats and values[0] >= 0 and (x.std() < _COARSE or (values[0] <= 1 and near_zero)))
    proportions = values[0] >= 0 and 0.5 < values[-1] <= 1
    leaks_above = proportions and special.ndtr((x.mean() - 1) / x.std()) > MAX_LEAK

    low = float(values[0]) if heaps[0] else 0.0 if values[0] >= 0 else None
    high = float(values[-1]) if heaps[1] else 1.0 if proportions else None
    ranges = [(low, high), *_round_ranges(values, inner, low if heaps[0] else None, high)]
    if high is None and low == 0 and 90 < values[-1] <= 100:
        ranges.append((low, 100.0))
    found = [one for ends in ranges for one in _supports(*ends, values, inner, whole, heaps)]
    gains = [_normal_fit(one, inner) - _normal_fit(Support(), inner) for one in found]
    # The first range is the natural one, so any other must be clearly better.
    scores = [g - _CLEAR_GAIN * ((s.low, s.high) != ranges[0]) for s, g in zip(found, gains, strict=True)]
    best = int(np.argmax(scores))
    needed = any(heaps) or whole or near_zero or leaks_above
    return found[best] if needed or gains[best] > _CLEAR_GAIN else None


def natural_bounds(support: Support) -> tuple[float, float]:
    """The bounds that no fit may cross: 0, and 1 or 100 above it. Others are kept only if they fit better."""
    if support.low != 0:
        return -np.inf, np.inf
    return 0.0, support.bounds[1] if support.high in (1, 100) else np.inf


def _is_heap(counts: Array) -> bool:
    """Whether the first value is far commoner than its neighbours."""
    return bool(counts[0] >= max(5, _HEAP_SHARE * counts.sum(), 3 * counts[1:4].mean()))


def _round_ranges(
    values: Array, inner: Array, low: float | None, high: float | None
) -> Iterator[tuple[float, float]]:
    """Round numbers just outside the cells, if these are dense right up to both of their ends."""
    span = np.ptp(values)
    first, last = np.quantile(inner, [0.05, 0.95])
    if max(first - values[0], values[-1] - last) > 0.1 * span or len(inner) < 5 * MIN_CELLS:
        return
    power = math.floor(math.log10(span / 2))
    for digits, margin in ((-power, 0.0), (2 - power, 8 * span / len(inner))):
        unit = 10.0**-digits
        start = round(math.floor((values[0] - margin) / unit) * unit, digits)
        stop = round(math.ceil((values[-1] + margin) / unit) * unit, digits)
        start = max(start, 0.0) if values[0] >= 0 else start
        yield start if low is None else low, stop if high is None else high


def _supports(
    low: float | None, high: float | None, values: Array, inner: Array, whole: bool, heaps: list[bool]
) -> Iterator[Support]:
    """The supports with these bounds. A bound that some cell holds is padded by half the gap to the next."""
    if whole:
        low, high = (None if end is None else f(end) for end, f in ((low, math.floor), (high, math.ceil)))
    pads = []
    for end, own, heap in zip((low, high), (values, values[::-1]), heaps, strict=True):
        gap = abs(own[1] - own[0]) / 2 if end == own[0] else 0.0
        pads.append(0.0 if end is None else (0.25 if heap else 1.0) if whole else gap)
    yield Support(low, high, None, pads[0], pads[1], whole)
    if (low is None) != (high is None):
        typical = np.median(np.abs(inner - (low or high or 0.0)))
        yield from (Support(low, high, typical * b, pads[0], pads[1], whole) for b in _BENDS)


def _normal_fit(support: Support, x: Array) -> float:
    """The log-likelihood, but for a constant, of the best normal distribution of the warped cells."""
    return float(support.log_slope(x).sum() - len(x) * np.log(support.warp(x).std()))
