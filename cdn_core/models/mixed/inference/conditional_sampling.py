"""Draws given a condition: exact where that is possible, and otherwise marked as approximate.

If the condition's ancestors are discrete, the junction tree draws them. Otherwise, or if it is too wide, they
fall into parts that are independent given the condition. Each is drawn by the first method that applies:
rejection, if no continuous value is fixed and the condition is not too rare; one variable at a time, if every
conditional is exact; else importance resampling, which alone is approximate. The other variables then follow
exactly, from the copulas given the ancestors' u.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cdn_core.errors import QueryError, TooWideError
from cdn_core.factors.roles import AtMost, Role, Value
from cdn_core.models.events import Event, batch_of
from cdn_core.models.inversion import invert
from cdn_core.models.latent_sampling import draw_maxima
from cdn_core.models.measure import log_measure
from cdn_core.models.mixed.district_terms import DistrictTerm, districts_of, ends
from cdn_core.models.mixed.inference.cubature import effective_size
from cdn_core.models.mixed.inference.gaussian_integral import GaussianIntegral
from cdn_core.models.mixed.inference.reduction import MixedNetwork, ReducedQuery
from cdn_core.models.mixed.inference.routes import is_exact, log_event
from cdn_core.models.mixed.inference.simulation import draw_log_u, particles, values_from_log_u
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import NEAREST_ONE
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_REJECTION_VALUES = 2**24  # for one part, or `_TRIES` for each value wanted if that is more
_TRIES = 30
_VALUES_AT_ONCE = 2**21
_POOL = 40  # particles for each draw wanted


class ApproximateSampleWarning(UserWarning):
    """A conditional sample was resampled from weighted draws, so it is not exact and may repeat values."""


class Resampled(dict[str, Array]):
    """Approximate draws, with the ``attrs`` that their DataFrame gets."""

    def __init__(self, draws: dict[str, Array], effective_size: float) -> None:
        super().__init__(draws)
        self.attrs = {"exact": False, "effective_size": effective_size}


def conditional_draws(
    network: MixedNetwork, n: int, rng: np.random.Generator, condition: Event
) -> dict[str, Array]:
    """``n`` draws of every variable given a possible condition at one point; `Resampled` if approximate."""
    if not n:
        return dict.fromkeys(network.marginals, np.zeros(0))
    whole = network.reduce(condition, condition)
    values = {name: role.x for name, role in whole.roles.items() if isinstance(role, Value)}
    sizes = []
    values |= (summed := _by_junction_tree(network, whole, n, rng))
    for part in [] if summed else network.parts(whole):
        query = part.reduce(whole.roles, condition)
        if not query.open:
            continue
        drawn = _by_rejection(part, query, n, rng) or _one_by_one(part, query, n, rng)
        if not drawn:
            drawn, size = _by_resampling(query, n, rng)
            sizes.append(size)
        values |= drawn
    values = values_from_log_u(network.marginals, _other_log_u(network, values, n, rng), values)
    draws = {name: np.broadcast_to(column, n).copy() for name, column in values.items()}
    return Resampled(draws, min(sizes)) if sizes else draws


def _by_junction_tree(
    network: MixedNetwork, query: ReducedQuery, n: int, rng: np.random.Generator
) -> dict[str, Array]:
    tables = replace(network, marginals=query.marginals).tables if query.open else None
    try:
        drawn = tables.draw(n, rng, query.roles) if tables else {}
    except TooWideError:
        if network.bayesian:
            raise
        return {}
    return {name: drawn[name] for name in query.open if name in drawn}


def _by_rejection(
    part: MixedNetwork, query: ReducedQuery, n: int, rng: np.random.Generator
) -> dict[str, Array]:
    tests = {name: role for name, role in query.roles.items() if name in part.marginals}
    if any(isinstance(role, Value) and not part.types[name].discrete for name, role in tests.items()):
        return {}
    chance, width = float(np.exp(log_event(part, query.roles))), len(part.marginals)
    if n * width > chance * max(_REJECTION_VALUES, _TRIES * n * width):
        return {}
    inputs = {name: ends(role)[1] for name, role in query.roles.items() if name not in tests}
    batches, found = [], 0
    while found < n:
        checkpoint()
        size = min(int(1.2 * (n - found) / chance) + 16, max(_VALUES_AT_ONCE // width, 1))
        values = values_from_log_u(
            part.marginals, draw_log_u(part.marginals, part.copulas, size, rng), inputs
        )
        kept = np.ones(size, dtype=bool)
        for name, role in tests.items():
            low, high = ends(role)
            kept &= (low < values[name]) & (values[name] <= high)
        batches.append([values[name][kept] for name in query.open])
        found += kept.sum()
    columns = zip(query.open, zip(*batches, strict=True), strict=True)
    return {name: np.concatenate(pieces)[:n] for name, pieces in columns}


def _one_by_one(
    part: MixedNetwork, query: ReducedQuery, n: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Invert the exact CDFs of the ordinal and ranged variables; what is left must be jointly normal."""
    hidden = [name for name in query.open if not part.types[name].discrete and name not in query.roles]
    normal = None
    if hidden:
        if not all(isinstance(part.marginals[name], LinearGaussian) for name in hidden):
            return {}
        touching = [district for district in query.districts if set(hidden) & set(district.scope)]
        normal = GaussianIntegral(touching, hidden, set())
        if not normal.normal:
            return {}
    event: dict[str, Role] = dict(query.roles)
    drawn = {}
    for name in (name for name in query.open if name not in hidden):
        if not is_exact(part.reduce({name: AtMost([0, 1]), **event}), n):
            return {}
        count = len(part.types[name].levels)
        drawn[name] = invert(partial(log_event, part), name, 1 - rng.random(n), event, count)
        event[name] = Value(drawn[name])
    if normal:
        columns = normal.centre(event)[0] + normal.spread @ rng.standard_normal((len(hidden), n))
        drawn |= dict(zip(hidden, columns, strict=True))
    return drawn


def _by_resampling(query: ReducedQuery, n: int, rng: np.random.Generator) -> tuple[dict[str, Array], float]:
    """Draws from a pool of weighted particles, and the effective size of the pool."""
    pool = max(min(max(_POOL * n, 2**16), _VALUES_AT_ONCE // len(query.marginals)), 2 * n)
    values, shares = particles(query, pool, rng)
    if not shares.any():
        raise QueryError(f"The condition is too rare to sample from: none of {pool:,} simulations met it.")
    chosen = rng.choice(pool, n, p=shares)
    return {name: column[chosen] for name, column in values.items()}, float(effective_size(shares))


def _other_log_u(
    network: MixedNetwork, values: dict[str, Array], n: int, rng: np.random.Generator
) -> dict[str, Array]:
    """log u of the variables that have no value yet, given the u of those that have."""
    log_u: dict[str, Array] = {}
    for district in districts_of(network.marginals, network.copulas):
        known = {name: Value(values[name]) for name in district.marginals if name in values}
        others = [name for name in district.marginals if name not in values]
        if not known:
            log_u |= draw_log_u(others, district.copulas, n, rng)
        elif others:
            roles = district.unit_roles(known, values)[0]
            if district.varies_in_far_tail and district.underflows(known, roles).any():
                raise QueryError(
                    f"{others[0]} cannot be sampled given a variable of its district that is over 37 "
                    "standard deviations above its mean. Densities and probabilities can still be asked."
                )
            drawn = _unit_draws(district, others, roles, n, rng)
            log_u |= {name: np.minimum(drawn[name] * district.degrees[name], NEAREST_ONE) for name in others}
    return log_u


def _unit_draws(
    district: DistrictTerm, names: Sequence[str], roles: dict[str, Role], n: int, rng: np.random.Generator
) -> Mapping[str, Array]:
    """Draws of the district's own CDN, given roles that are the same for all draws or differ for each."""
    if not batch_of(roles):
        return draw_maxima(district.copulas, n, rng, roles, {}, {})
    drawn = {}
    for name in names:
        drawn[name] = invert(partial(log_measure, district.copulas), name, 1 - rng.random(n), roles)
        roles[name] = Value(np.minimum(drawn[name], NEAREST_ONE))
    return drawn
