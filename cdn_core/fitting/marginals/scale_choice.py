"""The scales on which one variable's marginal is linear: its own, and each parent's.

A column's support is a guess from that column alone, and a warp can bend a relation that was straight. So
each warp is kept only if the simplest fit scores clearly better with it. A variable's own warp is also kept
if it has heaps or whole numbers, or if the fit would otherwise cross a natural bound.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.support_guess import MAX_LEAK, natural_bounds
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.support import Support

_CLEAR_GAIN = 4.0  # nats
_MAX_ROWS = 3000
_HEAP_SHARE = 0.01
_PARENT_PAD = 0.01  # of the distance to the nearest value
_FAR = 10.0  # in ranges of the column


def best_scales(
    rows: Dataset, name: str, parents: tuple[str, ...], simplest: Callable[[Dataset], Conditional], free: bool
) -> Dataset:
    """The rows with the warps that pay. If ``free``, an ordinal parent may enter by level too."""
    warps = [v for v in (name, *parents) if v in rows.supports]
    ordinal = [v for v in parents if free and len(rows.levels.get(v, ())) > 2 and not rows.coding(v)]
    if not warps and not ordinal:
        return rows
    sample, scores = rows.at_most(_MAX_ROWS, np.random.default_rng(0)), dict[frozenset[str], float]()
    offered = {v: rows.supports[v] if v == name else _padded(rows, v) for v in warps}

    def scaled(data: Dataset, chosen: frozenset[str]) -> Dataset:
        supports = {v: offered[v] for v in warps if v in chosen}
        return replace(data, supports=supports, by_level=rows.by_level | chosen.intersection(ordinal))

    def score(chosen: frozenset[str]) -> float:
        if chosen not in scores:
            fit = simplest(data := scaled(sample, chosen))
            crosses = name in warps and name not in chosen and leaks(fit.marginal(data), sample, name)
            scores[chosen] = -np.inf if crosses else fit.score - _CLEAR_GAIN * len(chosen)
        return scores[chosen]

    forced = frozenset([name] if name in warps and rows.supports[name].has_masses else [])
    best = max(forced, frozenset(warps), forced.union([name] if name in warps else []), key=score)
    for changed in (*warps, *ordinal):
        best = max(best, (best ^ {changed}) | forced, key=score)
    return scaled(rows, best)


def _padded(rows: Dataset, parent: str) -> Support:
    """A parent's support with a slight pad on each bound, so that a child can read the bound itself.

    The parent's own marginal may stray past it, and a user may set the parent to it.
    """
    support, x = rows.supports[parent], rows.values[parent]

    def slight(end: float) -> float:
        return float(f"{max(_PARENT_PAD * np.abs(x - end).min(), 1e-12 * abs(end)):.1g}")

    low, high = (
        pad or (0.0 if end is None else slight(end))
        for end, pad in ((support.low, support.low_pad), (support.high, support.high_pad))
    )
    return replace(support, low_pad=low, high_pad=high)


def straightened(rows: Dataset, name: str) -> Dataset:
    """The rows with the ends of a variable's warp so far from its heaps that it hardly bends there."""
    support, far = rows.supports[name], _FAR * float(np.ptp(rows.values[name]))
    straight = replace(support, low_pad=far * bool(support.low_pad), high_pad=far * bool(support.high_pad))
    return replace(rows, supports={**rows.supports, name: straight})


def leaks(marginal: Marginal, rows: Dataset, name: str) -> bool:
    """Whether a marginal puts too much probability past the natural bounds of its column."""
    if name not in rows.supports:
        return False
    low, high = natural_bounds(rows.supports[name])
    return bool(1 - np.exp(marginal.log_mass(low, high, rows.values)).mean() > MAX_LEAK)


def heap_count(rows: Dataset, name: str) -> int:
    """How many of a variable's bounds hold so many rows that they need an expert of their own."""
    if (support := rows.supports.get(name)) is None:
        return 0
    pads = zip(support.bounds, (support.low_pad, support.high_pad), strict=True)
    heaps = [end for end, pad in pads if pad and (not support.whole or pad < 0.5)]
    return sum(bool((rows.values[name] == end).mean() > _HEAP_SHARE) for end in heaps)
