"""A variable's belief from a weighted sample in independent groups, with errors from the groups' scatter.

A density is a local quadratic fit to a fine histogram, which has little bias at a peak or at a bound. Its
error is its sampling error plus the bias that the next narrower fit suggests, and at least twice what any
narrower fit proves it to be. The bandwidth is the one with the least such error (Lepski's method).
If only its parents link a variable to the evidence, its density given them is averaged instead, with no bias.
"""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from cdn_core.models.approximate import Approximate
from cdn_core.models.beliefs import RANGE_SHARES, ContinuousBelief, DiscreteBelief, range_around
from cdn_core.models.mixed.inference.cubature import STANDARD_ERRORS, UNSEEN
from cdn_core.models.mixed.inference.grid_rows import Bins
from cdn_core.models.mixed.marginal import Inputs, Marginal
from cdn_core.types import Array

_BINS, _POINTS = 512, 257
_BANDWIDTHS = 0.1 / np.sqrt(2) ** np.arange(9)  # as shares of the window
_TAIL, _MARGIN = 2e-5, 0.08  # the window leaves out these tails, and then takes this share more on each side
_REACH = 200  # standard deviations, beyond which lies at most about such a tail
_QUANTILE_BINS = 4096
_FINE = 0.02  # a bandwidth that needs all the points to be drawn
_SAFETY = 1.2  # the least of several estimated errors is likely to be an underestimate
_UNRESOLVED = 0.1  # a gap between the narrowest fits, as a share of the peak


def discrete_estimate(levels: Sequence[str], indices: Array, shares: Array) -> DiscreteBelief:
    """The belief that level indices (groups, draws) with these shares of the weight stand for."""
    probabilities, errors = _estimate(_histogram(indices.astype(np.intp), shares, len(levels)), shares)
    error = errors.max() + UNSEEN * shares.max()
    return DiscreteBelief(levels, probabilities.tolist(), min(float(error), 1.0))


def continuous_estimate(
    x: Array, shares: Array, bounds: tuple[float, float], marginal: Marginal | None, inputs: Inputs
) -> tuple[ContinuousBelief, bool]:
    """The belief that draws (groups, draws) within ``bounds`` stand for, and whether its peaks are resolved.

    A ``marginal`` says that the variable depends on the evidence only through its parents, in ``inputs``.
    """
    low, high = bounds
    mean = float(np.vdot(x, shares))
    weighted = shares * (away := x - mean)
    (_, variance), errors = _estimate(np.stack([weighted, weighted * away], axis=-1).sum(axis=1), shares)
    sd = max(math.sqrt(variance), 1e-12 * abs(mean), 1e-150)
    floor = UNSEEN * shares.max() * sd

    span = max(x.min(), mean - _REACH * sd) - sd / 100, min(x.max(), mean + _REACH * sd) + sd / 100
    below = np.append(0.0, _binned(x, shares, *span, _QUANTILE_BINS).sum(axis=0).cumsum())
    edges = np.linspace(*span, len(below))
    first, last = np.interp([_TAIL, below[-1] - _TAIL], below, edges)
    start, end = max(first - _MARGIN * (last - first), low), min(last + _MARGIN * (last - first), high)
    curve, error, bandwidth, resolved = _smoothed(_binned(x, shares, start, end, _BINS), shares)

    points, gap = np.linspace(start, end, _POINTS), 1e-9 * (end - start)
    curve, error = curve / (end - start), error / (end - start)
    if marginal and (bins := Bins.along(marginal, points)):
        averaged, its_error = _averaged(bins, shares, inputs)
        if its_error < error:
            curve, error = averaged, its_error
    sides = [bound + side * gap for bound in (low, high) if np.isfinite(bound) for side in (-1, 1)]
    detail = points if bandwidth < _FINE else np.zeros(0)
    if not resolved:
        even = np.linspace(0, 1, _POINTS)[1:-1]
        peaks = np.quantile(x.ravel(), even, weights=shares.ravel(), method="inverted_cdf")
        # A point beside each gap's ends keeps a line from joining a peak to the distant next point.
        gaps = np.diff(peaks)
        before, after = np.minimum(8 * gaps[1:], gaps[:-1] / 2), np.minimum(8 * gaps[:-1], gaps[1:] / 2)
        detail = np.concatenate([peaks, peaks[1:-1] - before, peaks[1:-1] + after])
    belief = ContinuousBelief(
        *range_around(np.interp(RANGE_SHARES, below, edges)),
        mean,
        sd,
        partial(_interpolated, points, curve, error),
        detail=np.union1d(sides, detail),
        mean_error=float(errors[0] + floor),
        sd_error=float(errors[1] / (2 * sd) + floor),
    )
    return belief, resolved


def _estimate(sums: Array, shares: Array) -> tuple[Array, Array]:
    """The total of the groups' weighted sums (groups, ...), and its error as a ratio to the total weight."""
    total = sums.sum(axis=0)
    residuals = sums - np.multiply.outer(shares.sum(axis=1), total)
    return total, STANDARD_ERRORS * np.sqrt(np.square(residuals).sum(axis=0) * len(sums) / (len(sums) - 1))


def _histogram(indices: Array, shares: Array, count: int) -> Array:
    """Each group's weight at each index."""
    places = indices + count * np.arange(len(shares))[:, None]
    return np.bincount(places.ravel(), shares.ravel(), count * len(shares)).reshape(-1, count)


def _binned(x: Array, shares: Array, start: float, end: float, count: int) -> Array:
    """Each group's weight in equal bins; what lies outside them is left out."""
    places = np.clip((x - start) * (count / (end - start)) + 1, 0, count + 1)
    return _histogram(places.astype(np.intp), shares, count + 2)[:, 1:-1]


def _smoothed(histogram: Array, shares: Array) -> tuple[Array, float, float, bool]:
    """The density on (0, 1) at `_POINTS` points, its error, its bandwidth, and whether that suffices."""
    sums = (histogram.astype(np.float32) @ _smoothers()).reshape(len(shares), len(_BANDWIDTHS), _POINTS)
    fits, noise = _estimate(sums, shares)
    noise += UNSEEN * shares.max() / (_BANDWIDTHS[:, None] * math.sqrt(2 * math.pi))
    gaps = np.abs(fits[:, None] - fits)
    shown = np.triu((gaps - noise).max(axis=2), 1).max(axis=1)[:-2]
    bias = 4 / 3 * np.abs(np.diff(fits, axis=0))  # each step of the bandwidth quarters it
    errors = np.maximum((bias + noise[:-1]).max(axis=1)[:-1], 2 * shown)
    best = int(errors.argmin())
    error = _SAFETY * errors[best] + _chord_error(fits[best])
    resolved = bool(shown[-1] < _UNRESOLVED * fits[-1].max())
    return np.maximum(fits[best], 0.0).astype(float), float(error), float(_BANDWIDTHS[best]), resolved


def _averaged(bins: Bins, shares: Array, inputs: Inputs) -> tuple[Array, float]:
    """The mean over the draws of the density given the parents, and its error."""
    sums = np.zeros((1, len(shares), bins.size))
    parents = {name: inputs[name].reshape(1, 1, -1) for name in bins.mixture.parents}
    highest = bins.add(sums, shares.reshape(1, 1, -1), parents)[0]
    curve, noise = _estimate(bins.convolved(sums)[0], shares)
    return curve, float((noise + bins.bias * curve).max() + UNSEEN * highest + _chord_error(curve))


def _chord_error(curve: Array) -> float:
    """The error of joining evenly spaced points by lines."""
    return float(np.abs(np.diff(curve, 2)).max() / 8)


@cache
def _smoothers() -> Array:
    """The weights (bins, bandwidths x points) that turn masses into each fit's height at each point."""
    offsets = (np.arange(_BINS) + 0.5) / _BINS - np.linspace(0, 1, _POINTS)[:, None]
    found = []
    for t in offsets / _BANDWIDTHS[:, None, None]:
        powers, kernel = np.stack([np.ones_like(t), t, t * t], axis=1), np.exp(-t * t / 2) * (np.abs(t) < 7)
        weighted = powers * kernel[:, None]
        found.append(_BINS * (np.linalg.inv(weighted @ powers.transpose(0, 2, 1))[:, :1] @ weighted)[:, 0])
    return np.concatenate(found).T.astype(np.float32)


def _interpolated(points: Array, curve: Array, error: float, x: Array) -> Array:
    return Approximate(np.interp(x, points, curve, left=0.0, right=0.0), error)
