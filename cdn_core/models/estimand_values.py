"""The value of an estimand in a model, and its error.

Sums over discrete variables are exact. A continuous variable is integrated by a trapezoid rule in the asinh
of its standard score, whose step is halved until the answer settles. Where those tables would be too large,
the continuous variables of each sum share one set of weighted draws, and the spread of several runs gives the
error. An integrand that the nodes cannot resolve is refused.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

from cdn_core.errors import QueryError, TooWideError
from cdn_core.factors.roles import Value
from cdn_core.graphs.estimand import Product
from cdn_core.models.approximate import Approximate
from cdn_core.models.estimand_tables import MAX_CELLS, Known, Nodes, Result, Rule, tabulate
from cdn_core.models.events import Event, batch_of
from cdn_core.models.model import Model
from cdn_core.types import Array

_MAX_GRID_CELLS = 2**18  # for each point
_STEPS = (24, 48, 96, 192, 384, 768, 1536)
_REACH = 3.0  # the nodes span 2 sinh(3) = 20 standard deviations each way
_TOLERANCE = 1e-6
_MAX_MISSED, _MAX_MISSED_BY_DRAWS = 0.02, 0.25  # of a conditional's mass
_MAX_STEP, _MAX_STEP_FOR_DRAWS = 2.0, 10.0  # in standard deviations of the integrand's peak
_RUNS, _STANDARD_ERRORS = 16, 3.6  # Student's t for 99.7%
_DRAWS = (4096, 256, 32)
_UNRESOLVED = (
    "This estimand cannot be integrated reliably: one of its conditionals is too narrow, or lies too far "
    "outside the observed range."
)


def estimand_at(estimand: Product, model: Model, event: Event, arbitrary: Sequence[str]) -> Array:
    """An estimand at the values of an event, which broadcast. It is `Approximate` if it needs an integral."""
    shape = batch_of(event)
    flat = {name: np.broadcast_to(role.arrays[-1], shape).ravel() for name, role in event.items()}
    if 0 in shape:
        return np.zeros(shape)
    value, error = (x.reshape(shape) for x in evaluate(estimand, model, flat, arbitrary))
    return Approximate(value, error) if error.any() else value[()]


def evaluate(
    estimand: Product, model: Model, points: Mapping[str, Array], arbitrary: Sequence[str]
) -> tuple[Array, Array]:
    """An estimand and its error at flat ``points``. It is averaged over its ``arbitrary`` variables."""
    quantiles = cache(partial(_quantiles, model, cache(model.typical_sample)))
    medians = {v: quantiles(v, ())[1] for v in arbitrary if v in model.types and v not in model.levels}
    run = partial(tabulate, estimand, model, points, {name: medians.get(name) for name in arbitrary})
    results: list[Result] = []
    resolved = False
    for steps in _STEPS:
        try:
            results.append(last := run(partial(_trapezoid, quantiles, steps), _MAX_GRID_CELLS))
        except TooWideError:
            break
        if not last.integrated:
            return last.value, last.error
        if len(results) > 1:
            change = np.abs(last.value - results[-2].value)
            resolved = last.missed <= _MAX_MISSED and last.step <= _MAX_STEP
            if resolved and (change <= np.maximum(_TOLERANCE * last.value.max(), last.error)).all():
                break
    if len(results) < 2 or (not resolved and last.step <= _MAX_STEP_FOR_DRAWS):
        return _simulated(run, model)
    if not resolved:
        raise QueryError(_UNRESOLVED)
    return last.value, last.error + change + (last.missed + 1e-12) * last.value


def _simulated(run: Callable[[Rule, int], Result], model: Model) -> tuple[Array, Array]:
    """The mean of several runs, with as many draws as nested sums leave room for."""

    def runs(size: int) -> tuple[Array, Array]:
        rule = partial(_draws, model, size, np.random.default_rng(0))
        results = [run(rule, MAX_CELLS // _RUNS) for _ in range(_RUNS)]
        if np.mean([one.missed for one in results]) > _MAX_MISSED_BY_DRAWS:
            raise QueryError(_UNRESOLVED)
        values = [one.value for one in results]
        noise = _STANDARD_ERRORS * np.std(values, axis=0, ddof=1) / math.sqrt(_RUNS)
        return np.mean(values, axis=0), noise + np.mean([one.error for one in results], axis=0)

    for size in _DRAWS[:-1]:
        with suppress(TooWideError):
            return runs(size)
    return runs(_DRAWS[-1])


def _quantiles(model: Model, typical: Callable[[], Mapping[str, Array]], name: str, known: Known) -> Array:
    """The median, and about a standard deviation to each side."""
    shares = [0.16, 0.5, 0.84]
    if known:
        given = {v: model.levels[v][int(x)] if v in model.levels else x for v, x in known}
        with suppress(QueryError):  # an impossible condition is named later, if it matters
            return np.asarray(model.quantile(name, shares, given))
    return np.quantile(typical()[name], shares)


def _trapezoid(quantiles: Callable[[str, Known], Array], steps: int, wanted: Mapping[str, Known]) -> Nodes:
    t, step = np.linspace(-_REACH, _REACH, steps + 1, retstep=True)
    nodes: Nodes = []
    for name, known in wanted.items():
        low, centre, high = quantiles(name, known)
        scale = high - low or 1.0
        nodes.append(({name: centre + scale * np.sinh(t)}, np.log(scale * step * np.cosh(t))))
    return nodes


def _draws(model: Model, size: int, rng: np.random.Generator, wanted: Mapping[str, Known]) -> Nodes:
    drawn = model.draw(size, rng)
    density = np.asarray(model.log_event({name: Value(drawn[name]) for name in wanted}))
    return [({name: drawn[name] for name in wanted}, -density - math.log(size))]
