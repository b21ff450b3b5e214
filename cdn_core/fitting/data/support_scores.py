"""The log-likelihood of rows under a model whose supports were guessed from other rows.

A guessed bound can be wrong. So a cell past it is marginalised, and is given an exponential tail that holds
`STRAY_MASS`. That mass is not taken from the rest, so a score is too high by at most as much for each bound.

A heap has a probability, which does not compare with another model's density and does not change with the
units. So it is spread over the width at which it peaks as a normal on the variance floor would. That is the
most that any fit here may give one value, and is the rounding step of a coarsely rounded column.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.data.missing_values import row_log_likelihood
from cdn_core.models.approximate import Approximate, error_of
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import support_of
from cdn_core.models.model import Model
from cdn_core.types import Array

STRAY_MASS = 1e-4


@dataclass(frozen=True)
class FittedRange:
    """A variable's support, its standard deviation, and the width of its heaps."""

    name: str
    support: Support
    spread: float
    heap_width: float


def fitted_ranges(marginals: Mapping[str, Marginal], data: Dataset) -> tuple[FittedRange, ...]:
    """Those of the variables that these marginals keep within a support."""
    plain = data.plain()
    return tuple(
        FittedRange(v, support, plain.spread[v], float(np.sqrt(2 * np.pi * plain.floor[v]) * plain.spread[v]))
        for v, marginal in marginals.items()
        if (support := support_of(marginal))
    )


def log_heap_widths(ranges: Sequence[FittedRange], data: Dataset) -> Array:
    """What each row's log-likelihood loses when its heaps are spread into densities."""
    widths = (np.isin(data.values[one.name], one.support.heaps) * np.log(one.heap_width) for one in ranges)
    return sum(widths, np.zeros(len(data)))


def log_likelihood(model: Model, ranges: Sequence[FittedRange], data: Dataset, spread_heaps: bool) -> Array:
    """Each row's log-likelihood, with a tail past each bound."""
    values, extra = dict(data.values), np.zeros(len(data))
    for one in ranges:
        x, (low, high) = values[one.name], one.support.bounds
        stray = (x < low) | (x > high)
        stray |= (x == low) & (not one.support.low_pad) | (x == high) & (not one.support.high_pad)
        distance = np.abs(x - np.clip(x, low, high))[stray] / one.spread
        extra[stray] += np.log(STRAY_MASS / one.spread) - distance
        values[one.name] = np.where(stray, np.nan, x)
    if spread_heaps:
        extra -= log_heap_widths(ranges, data)
    found = row_log_likelihood(model, replace(data, values=values))
    errors = error_of(found)
    return Approximate(np.asarray(found) + extra, errors) if np.any(errors) else found + extra
