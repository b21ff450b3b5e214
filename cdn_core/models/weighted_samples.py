"""Seeded weighted samples of a mixed CDN given a condition, for what its CDFs are too slow to tell.

Each point of a CDF with many ancestors is an integral of its own, whereas one sample serves all points.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from cdn_core.factors.roles import AtMost
from cdn_core.models.events import Event, batch_of, map_points
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS, effective_size
from cdn_core.models.mixed.inference.grid_rows import draw_work
from cdn_core.models.mixed.inference.simulation import particle_source
from cdn_core.models.mixed.inference.summation import Summation
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.progress import checkpoint
from cdn_core.types import Array

Sample: TypeAlias = tuple[Mapping[str, Array], Array]
"""The values of some variables, and each draw's share of the weight."""

_PARTICLES = 2048
_SETTINGS_AT_ONCE = 16  # every ancestor has a row of draws for each
_ENOUGH_PARTICLES = 100
_LINEAR_SHARE = 0.2  # of a linear model's work, what is left once its noise has been drawn
_SAMPLES, _SAMPLE_SIZE = 16, 2**13
_STANDARD_ERRORS = 4.0


def weighted_samples(
    model: Model, names: Sequence[str], condition: Event, size: int, seeds: Iterable[int]
) -> Iterator[Sequence[Sample | None]]:
    """For each seed, a sample at each setting of a condition whose points lie along one axis.

    It is None for another kind of model, or if its weights are too uneven.
    """
    model, count = without_constants(model, names, condition), math.prod(batch_of(condition))
    if not names or not isinstance(model, MixedCDN):
        yield from ([None] * count for _ in seeds)
        return
    sources = []
    for start in range(0, count, _SETTINGS_AT_ONCE):
        places = range(start, min(start + _SETTINGS_AT_ONCE, count))
        some = settings_at(condition, places)
        sources.append(
            (len(places), particle_source(model.network.split(names, some)[0].reduce(some, names)))
        )
    for seed in seeds:
        samples: list[Sample | None] = []
        for settings, source in sources:
            checkpoint()
            values, shares = source(size, np.random.default_rng(seed))
            rows = (
                np.broadcast_to(each, (settings, size))
                for each in (shares, *(values[name] for name in names))
            )
            for weights, *columns in zip(*rows, strict=True):
                enough = effective_size(weights) >= _ENOUGH_PARTICLES
                samples.append((dict(zip(names, columns, strict=True)), weights) if enough else None)
        yield samples


def sample_work(model: Model, names: Sequence[str], condition: Event) -> float:
    """About how many nanoseconds one draw of `weighted_samples` takes, for all the settings together."""
    model = without_constants(model, names, condition)
    if not isinstance(model, MixedCDN):
        return 0.0
    query = model.network.split(names, condition)[0].reduce(condition, names)
    shared, each = draw_work(query, query.roles, 1, None)
    # Weights move each setting's noise by itself, and then the settings share no ancestor's values.
    further = each if query.marginals.keys().isdisjoint(query.roles) else shared + each
    if all(isinstance(one, LinearGaussian) for one in query.marginals.values()):
        further *= _LINEAR_SHARE
    return shared + each + further * (math.prod(batch_of(condition)) - 1)


def settings_at(condition: Event, places: Sequence[int]) -> Event:
    """Some settings of an event, which lie along its last axis."""
    return map_points(condition, lambda x: x.take(places, axis=-1) if x.ndim and x.shape[-1] > 1 else x)


def sampled_quantiles(
    model: Model, names: Sequence[str], shares: Array, condition: Event
) -> dict[str, Array]:
    """Rough quantiles, for choosing where to look; none unless each setting has a sample.

    Several settings give a column each.
    """
    (samples,) = weighted_samples(model, names, condition, _PARTICLES, [0])
    columns = [
        {name: np.quantile(draws[name], shares, weights=weights, method="inverted_cdf") for name in names}
        for draws, weights in filter(None, samples)
    ]
    if len(columns) < len(samples):
        return {}
    return {name: np.squeeze(np.column_stack([column[name] for column in columns])) for name in names}


def sampled_cdf_gaps(
    model: Model, pairs: Sequence[tuple[str, str]], grids: Sequence[Sequence[Array]], condition: Event
) -> tuple[Array, float]:
    """The joint CDF of the pairs' first variables less that of their second, and one error for all points.

    Each of the ``grids`` has sorted thresholds for each pair. The points are all their combinations, the last
    pair's varying fastest, one grid after another. The error is infinite if no sample serves.
    """
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    gaps = np.zeros((_SAMPLES, sum(math.prod(map(len, grid)) for grid in grids)))
    seeds = range(1, _SAMPLES + 1)  # 0 chose the quantiles
    samples = weighted_samples(model, names, condition, _SAMPLE_SIZE, seeds)
    for row, (sample,) in zip(gaps, samples, strict=True):
        if not sample:
            return row, math.inf
        values, shares = sample
        for own, side in zip(zip(*pairs, strict=True), (1, -1), strict=True):
            columns = [values[name] for name in own]
            row += side * np.concatenate([_empirical_cdf(columns, shares, grid).ravel() for grid in grids])
    return gaps.mean(axis=0), float(_STANDARD_ERRORS * gaps.std(axis=0, ddof=1).max() / math.sqrt(_SAMPLES))


def _empirical_cdf(columns: Sequence[Array], shares: Array, grid: Sequence[Array]) -> Array:
    shape = tuple(map(len, grid))
    places = np.array([np.searchsorted(*each) for each in zip(grid, columns, strict=True)])
    inside = np.less(places.T, shape).all(axis=1)
    cells = np.ravel_multi_index(tuple(places[:, inside]), shape)
    cdf = np.bincount(cells, shares[inside], math.prod(shape)).reshape(shape)
    for axis in range(cdf.ndim):
        cdf = cdf.cumsum(axis)
    return cdf


def cdf_dimensions(model: Model, names: Sequence[str], condition: Event) -> int:
    """Those of the numerical integral in the conditional CDF of ``names``; 0 for any but a mixed CDN."""
    model = without_constants(model, names, condition)
    if not isinstance(model, MixedCDN) or model.network.tables:
        return 0
    near = model.network.split(names, condition)[0]
    return Summation(near.reduce({**condition, **dict.fromkeys(names, AtMost(0.0))})).dimensions


def has_simulated_cdf(model: Model, name: str, condition: Event) -> bool:
    """Whether ``name`` is continuous, with a CDF in more dimensions than a lattice can take."""
    return not model.types[name].discrete and cdf_dimensions(model, [name], condition) > LATTICE_DIMENSIONS


def without_constants(model: Model, names: Sequence[str], condition: Event) -> Model:
    """The mixed CDN that do leaves, if the question names no variable that is set; else the model itself."""
    if isinstance(model, Intervened) and model.interventions.keys().isdisjoint([*names, *condition]):
        return model.rest
    return model
