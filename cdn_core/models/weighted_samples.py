"""Seeded weighted samples of a mixed CDN given a condition, for what its CDFs are too slow to tell.

Each point of a CDF with many ancestors is an integral of its own, whereas one sample serves all points.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cdn_core.factors.roles import AtMost
from cdn_core.models.events import Event
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS, effective_size
from cdn_core.models.mixed.inference.simulation import particles
from cdn_core.models.mixed.inference.summation import Summation
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_PARTICLES = 2048
_ENOUGH_PARTICLES = 100
_SAMPLES, _SAMPLE_SIZE = 16, 2**13
_STANDARD_ERRORS = 4.0


def weighted_sample(
    model: Model, names: Sequence[str], condition: Event, size: int = _PARTICLES, seed: int = 0
) -> tuple[Mapping[str, Array], Array] | None:
    """Values and their shares, given a condition at one point; None for another model, or if too uneven."""
    model = _without_constants(model, names, condition)
    if not names or not isinstance(model, MixedCDN):
        return None
    query = model.network.split(names, condition)[0].reduce(condition, names)
    values, shares = particles(query, size, np.random.default_rng(seed))
    return (values, shares) if effective_size(shares) >= _ENOUGH_PARTICLES else None


def sampled_quantiles(
    model: Model, names: Sequence[str], shares: Array, condition: Event
) -> dict[str, Array]:
    """Rough quantiles, for choosing where to look; none if there is no `weighted_sample`."""
    if not (sample := weighted_sample(model, names, condition)):
        return {}
    values, weights = sample
    return {name: np.quantile(values[name], shares, weights=weights, method="inverted_cdf") for name in names}


def sampled_cdf_gaps(
    model: Model, pairs: Sequence[tuple[str, str]], grids: Sequence[Sequence[Array]], condition: Event
) -> tuple[Array, float]:
    """The joint CDF of the pairs' first variables less that of their second, and one error for all points.

    Each of the ``grids`` has sorted thresholds for each pair. The points are all their combinations, the last
    pair's varying fastest, one grid after another. The error is infinite if no sample serves.
    """
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    gaps = np.zeros((_SAMPLES, sum(math.prod(map(len, grid)) for grid in grids)))
    for seed, row in enumerate(gaps, 1):  # 0 chose the quantiles
        checkpoint()
        if not (sample := weighted_sample(model, names, condition, _SAMPLE_SIZE, seed)):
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
    model = _without_constants(model, names, condition)
    if not isinstance(model, MixedCDN) or model.network.tables:
        return 0
    near = model.network.split(names, condition)[0]
    return Summation(near.reduce({**condition, **dict.fromkeys(names, AtMost(0.0))})).dimensions


def has_simulated_cdf(model: Model, name: str, condition: Event) -> bool:
    """Whether ``name`` is continuous, with a CDF in more dimensions than a lattice can take."""
    return not model.types[name].discrete and cdf_dimensions(model, [name], condition) > LATTICE_DIMENSIONS


def _without_constants(model: Model, names: Sequence[str], condition: Event) -> Model:
    """The mixed CDN that do leaves, if the question names no variable that is set; else the model itself."""
    if isinstance(model, Intervened) and model.interventions.keys().isdisjoint([*names, *condition]):
        return model.rest
    return model
