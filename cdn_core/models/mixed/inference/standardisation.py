"""The standardised distribution Σ_z p(y | x, z, s) p(z | s) of one variable of a mixed CDN.

With no z it is the conditional p(y | x, s). The ancestors that it reads choose the method:

1. if they are jointly normal, it is normal, and comes from a regression;
2. if they are discrete and the table of y and z is small, the engine sums it exactly;
3. otherwise it is simulated. Each of some weighted draws of z gets a weighted sample of y, on shifted Sobol
   nets. The error is the scatter of independent runs, plus the bias that shows when those samples are halved.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import special

from cdn_core.errors import QueryError, TooWideError
from cdn_core.factors.roles import Value
from cdn_core.graphs.names import in_words
from cdn_core.models.approximate import Approximate, error_of, exp
from cdn_core.models.axis import Axis
from cdn_core.models.events import Event
from cdn_core.models.mixed.inference import routes
from cdn_core.models.mixed.inference.gaussian_integral import gaussian_district, rough_correlations
from cdn_core.models.mixed.inference.reduction import MixedNetwork, ReducedQuery
from cdn_core.models.mixed.inference.simulation import simulation_of
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import log_normal_pdf
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_CELLS = 2**14
_RUNS, _STANDARD_ERRORS = 16, 3.6  # Student's t for 99.7%
_MAX_VALUES = 2**23  # draws, times the variables drawn
_MIN_POWER, _INNER_POWER, _MIN_OUTER_POWER = 8, 6, 4  # a run has 2 to such a power of draws
_ENOUGH, _TOO_FEW = 12.0, 3.0  # the effective size of the sample for a typical z
_BITS = 30
_REACH, _TAIL = 4.0, 2e-4  # standard deviations, and the share of a bounded sample that is left out

Point = Mapping[str, float]
"""A number for each variable; a discrete one's is the index of its level."""


@dataclass(frozen=True, eq=False)
class Standardised:
    """A distribution of the outcome. Whatever is simulated is `Approximate`.

    Attributes
    ----------
    span
        A range that holds nearly all of it.
    pdf
        Its masses on an axis of levels, or else its density. If simulated, that is the mean over each cell.
    mean
        The mean of the outcome or, given a score for each level, of that score.
    """

    span: tuple[float, float]
    pdf: Callable[[Axis], Array]
    mean: Callable[[Array | None], Array]
    simulated: bool = False


def standardised(
    network: MixedNetwork, y: str, x: Point, z: Sequence[str], selection: Event, power: int
) -> Standardised:
    """Σ_z p(y | x, z, selection) p(z | selection). A simulation has about 2 ** ``power`` draws a run."""
    checkpoint()
    ancestors = network.reduce({}, [y, *x, *z, *selection])
    linear = all(isinstance(one, LinearGaussian) for one in ancestors.marginals.values())
    valued = {name: float(role.x) for name, role in selection.items() if isinstance(role, Value)}
    if linear and len(valued) == len(selection) and all(map(gaussian_district, ancestors.districts)):
        return _normal(ancestors, y, x, z, valued)
    discrete = all(one.discrete for one in ancestors.marginals.values())
    if discrete and math.prod(len(network.types[name].levels) for name in (y, *z)) <= _MAX_CELLS:
        with suppress(TooWideError):
            return _summed(network, y, x, z, selection)
    return _simulated(network, y, x, z, selection, power)


def _normal(ancestors: ReducedQuery, y: str, x: Point, z: Sequence[str], selection: Point) -> Standardised:
    size, start = len(ancestors.marginals), 0
    loadings: dict[str, Array] = {}  # on independent standard normal noises
    for district in ancestors.districts:
        names = list(district.marginals)
        rows = np.zeros((len(names), size))
        root = np.linalg.cholesky(rough_correlations(district, names, True)) if names[1:] else 1.0
        rows[:, start : start + len(names)] = root
        loadings.update(zip(names, rows, strict=True))
        start += len(names)
    means: dict[str, Array] = {}
    for name, line in ancestors.marginals.items():
        assert isinstance(line, LinearGaussian)
        inherited = (w * loadings[parent] for parent, w in zip(line.parents, line.weights, strict=True))
        means[name], loadings[name] = line.mean(means), sum(inherited, line.scale * loadings[name])

    def regression(target: Array, on: Sequence[str]) -> tuple[dict[str, float], Array]:
        design = np.reshape([loadings[name] for name in on], (-1, size)).T
        scales = np.linalg.norm(design, axis=0)  # units must not decide the rank
        slopes = np.linalg.lstsq(design / scales, target)[0] / scales
        return dict(zip(on, slopes.tolist(), strict=True)), target - design @ slopes

    def shift(slopes: Mapping[str, float], point: Point) -> float:
        return sum(slopes[name] * (value - float(means[name])) for name, value in point.items())

    given = {**x, **selection}
    slopes, residual = regression(loadings[y], [*given, *z])
    through_z, rest = regression(sum((slopes[v] * loadings[v] for v in z), np.zeros(size)), list(selection))
    mean = float(means[y]) + shift(slopes, given) + shift(through_z, selection)
    scale = math.sqrt(residual @ residual + rest @ rest)
    return Standardised(
        (mean - _REACH * scale, mean + _REACH * scale),
        lambda axis: np.exp(log_normal_pdf((axis.points - mean) / scale)) / scale,
        lambda _: np.array(mean),
    )


def _summed(network: MixedNetwork, y: str, x: Point, z: Sequence[str], selection: Event) -> Standardised:
    shape = [len(network.types[name].levels) for name in (y, *z)]
    cells = dict(zip((y, *z), np.indices(shape, sparse=True), strict=True))

    def table(names: Sequence[str], condition: Event) -> tuple[Array, float]:
        """The probabilities up to a constant, and their relative error."""
        logs = routes.log_event(network, {**condition, **_values({name: cells[name] for name in names})})
        if (peak := np.max(np.asarray(logs))) == -np.inf:
            raise QueryError(f"{_written(network, condition)} has probability zero.")
        found = exp(Approximate(np.asarray(logs) - peak, error_of(logs)))
        return np.asarray(found), float(np.max(error_of(found) / np.maximum(np.asarray(found), 1e-300)))

    (weights, weight_error), (joint, joint_error) = (
        table(z, selection),
        table((y, *z), {**_values(x), **selection}),
    )
    totals = joint.sum(axis=0, keepdims=True)
    for cell in np.argwhere((totals == 0) & (weights > 0))[:1]:
        raise _never_seen(network, x, dict(zip(z, cell[1:], strict=True)))
    terms = joint / np.where(totals > 0, totals, 1) * weights / weights.sum()
    masses, error = terms.reshape(shape[0], -1).sum(axis=1), 2 * (weight_error + joint_error)

    def stated(value: Array) -> Array:
        return Approximate(value, error * np.abs(value)) if error else np.asarray(value)

    return Standardised((0, shape[0] - 1), lambda _: stated(masses), lambda scores: stated(masses @ scores))


def _simulated(
    network: MixedNetwork, y: str, x: Point, z: Sequence[str], selection: Event, power: int
) -> Standardised:
    def query(names: Sequence[str], point: Mapping[str, float | Array]) -> ReducedQuery:
        condition = {**_values(point), **selection}
        near, far = network.split(names, condition)  # what is far cancels, unless it is zero
        return (network if routes.may_be_impossible(far, condition) else near).reduce(condition, names)

    drawn = len(query([y], dict.fromkeys([*x, *z], 0.0)).open)
    power = max(min(power, int(math.log2(_MAX_VALUES / _RUNS / drawn))), _MIN_POWER)
    inner = min(_INNER_POWER, power - _MIN_OUTER_POWER) if z else power
    rng = np.random.default_rng(0)
    while True:
        strata: dict[str, Array] = {}
        log_shares = np.zeros((_RUNS, 1, 1))
        if z:
            values, logs = _draws(query(z, {}), 1, max(power - inner, _MIN_OUTER_POWER), rng)
            strata, log_shares = {name: values[name].swapaxes(1, 2) for name in z}, logs.swapaxes(1, 2)
        if not np.isfinite(log_shares).any(axis=1).all():
            raise _too_unlikely(network, selection)
        shares = special.softmax(log_shares, axis=1)
        values, logs = _draws(query([y], {**x, **strata}), shares.shape[1], inner, rng)
        within = _normalised(logs)
        size = 1 / np.where(within.any(axis=2), np.square(within).sum(axis=2), 1.0)
        typical = 1 / np.mean((shares[..., 0] / size).sum(axis=1))
        unseen = np.argwhere(~within.any(axis=2) & (shares[..., 0] > 0))
        roomy = _RUNS * drawn * 2 ** (inner + 2 + _MIN_OUTER_POWER * bool(z)) <= _MAX_VALUES
        if (typical >= _ENOUGH and not len(unseen)) or not roomy or inner >= power:
            break
        inner += 2
    for run, place in unseen[:1] if z else ():
        raise _never_seen(network, x, {name: strata[name][run, place, 0] for name in z})
    if typical < _TOO_FEW or len(unseen):
        raise _too_unlikely(network, {**_values(x), **selection})
    halved = _normalised(logs.reshape(*logs.shape[:2], 2, -1)).reshape(logs.shape) / 2
    return _of_sample(values[y], shares * within, shares * halved)


def _draws(
    query: ReducedQuery, groups: int, power: int, rng: np.random.Generator
) -> tuple[dict[str, Array], Array]:
    """Values and log weights of shape (runs, groups, 2 ** power). Each group has a shift of its own."""
    sampler, shape = simulation_of(query), (_RUNS, groups, 2**power)
    points = _sobol(max(sampler.dimensions, 1), power)[:, None, None]
    shifts = rng.integers(2**_BITS, size=(len(points), _RUNS, groups, 1))
    noise = special.ndtri(((points ^ shifts) + 0.5) / 2**_BITS)
    log_u = {name: row.reshape(shape) for name, row in sampler.draw_coupled(math.prod(shape), rng).items()}
    values, logs = sampler.run(query.roles, noise, log_u)
    return {name: np.broadcast_to(values[name], shape) for name in query.open}, np.broadcast_to(logs, shape)


@lru_cache(maxsize=16)
def _sobol(dimensions: int, power: int) -> Array:
    from scipy.stats import qmc  # importing scipy.stats takes half a second

    return (qmc.Sobol(dimensions, bits=_BITS, rng=0).random_base2(power).T * 2**_BITS).astype(np.int64)


def _normalised(logs: Array) -> Array:
    """Weights that sum to 1 along the last axis, or else are all zero."""
    weights = np.exp(logs - np.maximum(logs.max(axis=-1, keepdims=True), -1e300))
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1.0)


def _of_sample(values: Array, weights: Array, halved: Array) -> Standardised:
    values, weights, halved = (each.reshape(_RUNS, -1) for each in (values, weights, halved))

    def estimate(by_run: Callable[[Array], Array]) -> Array:
        runs = by_run(weights)
        scatter = _STANDARD_ERRORS * runs.std(axis=0, ddof=1) / math.sqrt(_RUNS)
        bias = 2 * np.abs((runs - by_run(halved)).mean(axis=0))
        # Runs can agree by chance where the outcome has few values, but one draw is as fine as they resolve.
        return Approximate(runs.mean(axis=0), scatter + bias + np.abs(runs).max() / values.shape[1])

    def pdf(axis: Axis) -> Array:
        (low, high), count = axis.span, len(axis.points)
        width = (high - low) / count
        cells = np.clip((values - low) / width + 1, 0, count + 1).astype(int)  # one more at either end
        histogram = partial(np.bincount, minlength=count + 2)
        return estimate(lambda shares: np.array(list(map(histogram, cells, shares)))[:, 1:-1] / width)

    def mean(scores: Array | None) -> Array:
        scored = values if scores is None else scores[values.astype(int)]
        return estimate(lambda shares: (shares * scored).sum(axis=1))

    centre = float(np.average(values, weights=weights))
    reach = _REACH * math.sqrt(np.average(np.square(values - centre), weights=weights))
    low, high = np.quantile(values[:2], [_TAIL, 1 - _TAIL], weights=weights[:2], method="inverted_cdf")
    return Standardised((max(low, centre - reach), min(high, centre + reach)), pdf, mean, simulated=True)


def _values(point: Mapping[str, float | Array]) -> dict[str, Value]:
    return {name: Value(np.asarray(value, dtype=float)) for name, value in point.items()}


def _written(network: MixedNetwork, event: Event) -> str:
    def condition(name: str) -> str:
        levels, x = network.types[name].levels, float(event[name].arrays[-1])
        sign = "=" if isinstance(event[name], Value) else "≤"
        return f"{name} {sign} {levels[int(x)] if levels else format(x, '.3g')}"

    return in_words([condition(name) for name in event])


def _never_seen(network: MixedNetwork, x: Point, stratum: Point) -> QueryError:
    seen, within = (_written(network, _values(point)) for point in (x, stratum))
    return QueryError(f"{seen} is never seen with {within}, so the adjustment formula is undefined.")


def _too_unlikely(network: MixedNetwork, event: Event) -> QueryError:
    return QueryError(f"The simulation finds too few cases of {_written(network, event)} to be reliable.")
