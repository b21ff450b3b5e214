"""Every variable's CDF given all the others, from one forward and one backward pass.

F(x_v | rest) is the measure of the rest with v at most x_v, over the same with v at infinity (thesis
eq. 4.17). So each axis gets a third entry, for its variable at infinity, and each variable gets a *probe*:
a table that holds the constant 1. The adjoint of v's probe then holds both measures. On a tree this is
the two sweeps of thesis Tables 4.1 and 4.2; it is exact on loops too, at 3 rather than 2 to the width.
"""

import math
from collections.abc import Sequence
from functools import partial

import networkx as nx
import numpy as np

from cdn_core.engine.batches import blocks, cut
from cdn_core.engine.plan import plan
from cdn_core.engine.run import evaluate, padded
from cdn_core.factors.factor import Factor
from cdn_core.factors.roles import AtMost, Interval, Role
from cdn_core.models.approximate import difference
from cdn_core.models.events import Event, batch_of, map_points
from cdn_core.models.measure import (
    CHUNK_ENTRIES,
    axes_of,
    event_tables,
    require_affordable,
    require_density,
    with_accuracy,
)
from cdn_core.types import Array

LOG_PROBE = np.array([0.0, -np.inf, -np.inf])


def log_conditional_cdfs(factors: Sequence[Factor], roles: Event, level_roles: Event) -> dict[str, Array]:
    """For each variable with an axis, the log probability of "at most its value or high end" given the rest.

    The arguments are those of `log_measure`. The result is NaN where the rest has zero probability.
    """
    require_density(factors, roles)
    scopes, intervals = axes_of(factors, roles)
    names = list(dict.fromkeys(name for scope in scopes for name in scope))
    steps = plan((*scopes, *((name,) for name in names)), intervals, limits=True)
    probes = [~(len(scopes) + place) for place in range(len(names))]

    batch = batch_of(roles)
    require_affordable(steps, 3 * steps.cost * math.prod(batch))
    measures = np.empty((len(names), 3, *batch))
    entries = sum(3 ** len(scope) for scope in steps.scopes)
    for block in blocks(batch, CHUNK_ENTRIES // entries) if measures.size else ():
        part = partial(cut, block=block)
        tables = limit_tables(factors, map_points(roles, part), map_points(level_roles, part))
        adjoints = evaluate(
            steps, steps.steps + steps.backward_steps, tables + [LOG_PROBE] * len(names), probes
        )
        for measure, adjoint in zip(measures, adjoints, strict=True):
            measure[block] = adjoint.reshape(3, *padded(adjoint.shape[1:], len(batch)))
    measures = with_accuracy(measures, factors, roles)
    with np.errstate(invalid="ignore"):
        return {name: difference(measures[i, 1], measures[i, 2]) for i, name in enumerate(names)}


def limit_tables(factors: Sequence[Factor], roles: Event, level_roles: Event) -> list[Array]:
    """The factors' log tables with an entry 2 on each axis, for its variable at infinity.

    Only one variable is ever at infinity, so entries with two such are left at zero.
    """
    scopes, _ = axes_of(factors, roles)
    tables = []
    for scope, plain in zip(scopes, event_tables(factors, roles, level_roles), strict=True):
        tables.append(np.full((3,) * len(scope) + plain.shape[len(scope) :], -np.inf))
        tables[-1][(slice(2),) * len(scope)] = plain

    # Variables of one colour share no factor, so one evaluation of the factors marginalises them all.
    graph = nx.Graph([(a, b) for scope in scopes for a in scope for b in scope])
    colours = nx.greedy_color(graph)
    for colour in set(colours.values()):
        users = [i for i, scope in enumerate(scopes) if any(colours[name] == colour for name in scope)]
        rest = (
            {v: role for v, role in own.items() if colours.get(v) != colour} for own in (roles, level_roles)
        )
        for i, marginal in zip(users, event_tables([factors[i] for i in users], *rest), strict=True):
            target = tables[i][(*(2 if colours[name] == colour else slice(2) for name in scopes[i]), ...)]
            axes = len(scopes[i]) - 1
            target[...] = marginal.reshape(
                marginal.shape[:axes] + padded(marginal.shape[axes:], target.ndim - axes)
            )
    return tables


def with_axes(event: Event) -> dict[str, Role]:
    """The same event with each "at most" written as an interval, so that every variable has an axis."""
    return {
        name: Interval(-np.inf, role.x) if isinstance(role, AtMost) else role for name, role in event.items()
    }
