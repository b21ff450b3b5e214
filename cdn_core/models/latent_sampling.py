"""Exact samples of a CDN through its latent vectors.

Draw one vector Y from each factor, independently; then each variable's maximum over its factors has the
CDN's distribution (thesis Lemma 3.4.2, for vectors). That is one draw per factor on any graph.

A condition on the maxima splits into disjoint cases, one for each term of its measure: the term says which
factor reaches each value, and which fall inside each interval. The engine draws a term for each sample.
Given it the factors are independent again. Each is drawn from its own sampler by rejection if its case is
likely enough, and else by inverting its own CDF; both are exact.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from cdn_core.engine.backward import draw_entries
from cdn_core.errors import ModelError
from cdn_core.factors.factor import Factor
from cdn_core.factors.log_tables import TableBuilder
from cdn_core.factors.roles import AtMost, Interval, Role, Value
from cdn_core.factors.table import Table
from cdn_core.models.events import Event, at_level
from cdn_core.models.inversion import invert
from cdn_core.models.measure import event_plan, event_tables
from cdn_core.models.ordinal import Ordinal
from cdn_core.progress import checkpoint
from cdn_core.types import Array

# An inversion costs about as much as these many plain draws, to start and for each sample.
_SPARE_TRIES = 50_000
_TRIES_PER_DRAW = 50
_MAX_AT_ONCE = 2**18
_MAX_ROUNDS = 50


def draw_maxima(
    factors: Iterable[Factor],
    n: int,
    rng: np.random.Generator,
    roles: Event,
    level_roles: Event,
    ordinal: Mapping[str, Ordinal],
) -> dict[str, Array]:
    """``n`` draws of the CDN of ``factors``, given an event at one point as `log_measure` takes it.

    The variables in ``ordinal`` come back as level indices.
    """
    maxima: dict[str, Array] = {}
    for factor, draws in _latent_draws(factors, n, rng, roles, level_roles):
        for name, row in zip(factor.variables, draws, strict=True):
            if name in ordinal and not isinstance(factor, Table):
                row = ordinal[name].level_at(row)
            maxima[name] = np.maximum(maxima[name], row) if name in maxima else row
    return maxima


def _latent_draws(
    factors: Iterable[Factor], n: int, rng: np.random.Generator, roles: Event, level_roles: Event
) -> Iterator[tuple[Factor, Array]]:
    """Yield each factor with ``n`` draws of its vector, shape (arity, n), given an event on the maxima.

    A component that stays below a variable's value or interval cannot be the maximum, and may be -inf.
    """
    bound = []
    for factor in factors:
        if roles.keys().isdisjoint(factor.variables):
            yield factor, _draws(factor, n, rng)
        else:
            bound.append(factor)
    if bound:
        steps = event_plan(bound, roles)
        entries = draw_entries(steps, event_tables(bound, roles, level_roles), n, rng)
        for factor, scope, taken in zip(bound, steps.scopes, entries, strict=True):
            own = {**roles, **level_roles} if isinstance(factor, Table) else roles
            yield factor, _draw_factor(factor, own, scope, taken, rng)


def _draws(factor: Factor, n: int, rng: np.random.Generator) -> Array:
    checkpoint()
    draws = np.asarray(factor.sample(n, rng))
    if np.shape(draws) != (len(factor.variables), n):
        raise ModelError(
            f"{type(factor).__name__}.sample must return shape ({len(factor.variables)}, {n}), one row "
            f"for each variable; got {np.shape(draws)}."
        )
    return draws


def _draw_factor(
    factor: Factor, roles: Event, scope: Sequence[str], taken: Array, rng: np.random.Generator
) -> Array:
    """Draw a factor's vector given the entry of its table that each sample takes."""
    draws = np.full((len(factor.variables), taken.shape[1]), -np.inf)
    cases = (1 << np.arange(len(scope))) @ taken
    for case in np.unique(cases):
        columns = np.flatnonzero(cases == case)
        event = {name: roles[name] for name in factor.variables if name in roles}
        below = [name for name, entry in zip(scope, taken[:, columns[0]], strict=True) if not entry]
        event.update({name: AtMost(event[name].arrays[0]) for name in below})
        draws[:, columns] = _draw_case(factor, event, below, len(columns), rng)
    return draws


def _draw_case(
    factor: Factor, event: dict[str, Role], below: Sequence[str], n: int, rng: np.random.Generator
) -> Array:
    """Draw a factor's vector given ``event``, all but the components known to stay ``below``."""
    draws = np.full((len(factor.variables), n), -np.inf)
    values = {name: role.x for name, role in event.items() if isinstance(role, Value)}
    tied = getattr(factor, "tied", False)
    if tied and values:
        return np.full_like(draws, next(iter(values.values())))
    if not values and len(below) < len(factor.variables):
        tries = n / max(float(np.exp(_log_corner(factor, event))), 1e-300)
        if tries < _SPARE_TRIES + _TRIES_PER_DRAW * n:
            return _by_rejection(factor, event, n, min(int(1.2 * tries) + 50, _MAX_AT_ONCE), rng)
    for row, name in enumerate(factor.variables):
        if name in values:
            draws[row] = values[name]
        elif name not in below:
            count = factor.shape[row] if isinstance(factor, Table) else 0
            draws[row] = invert(partial(_log_corner, factor), name, 1 - rng.random(n), event, count)
            if tied:
                return np.broadcast_to(draws[row], draws.shape)
            event[name] = at_level(draws[row]) if count else Value(draws[row])
    return draws


def _by_rejection(factor: Factor, event: Event, n: int, at_once: int, rng: np.random.Generator) -> Array:
    """Keep those of the factor's own draws that fall within the bounds of ``event``."""
    kept, count = [], 0
    for _ in range(_MAX_ROUNDS + 2 * _TRIES_PER_DRAW * n // at_once):
        draws, inside = _draws(factor, at_once, rng), np.ones(at_once, dtype=bool)
        for name, row in zip(factor.variables, draws, strict=True):
            if role := event.get(name):
                inside &= row <= role.arrays[-1]
                inside &= row > role.low if isinstance(role, Interval) else True
        kept.append(draws[:, inside])
        count += inside.sum()
        if count >= n:
            return np.concatenate(kept, axis=1)[:, :n]
    raise ModelError(
        f"{type(factor).__name__}.sample does not agree with its CDF: its draws miss a likely event."
    )


def _log_corner(factor: Factor, event: Event) -> Array:
    """The measure of an event under one factor: the last entry of its table."""
    closed = [name for name, role in event.items() if isinstance(role, Value)]
    axes = sum(isinstance(role, Interval) for role in event.values())
    return TableBuilder([factor], event, closed)(event)[0][(1,) * axes]
