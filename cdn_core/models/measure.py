"""The one route from factors to the engine: marginalise, plan, chunk, build the tables, run.

The *measure* of an event is the product of the factors, differentiated by each variable at a value and
differenced over each interval. It is a density, a probability, or a hybrid of the two. Memory stays
within about 100 MB however many points there are.

A value that only one factor holds must be reached by that factor, so it is *closed* at once: the table has no
axis for it. A Gaussian factor by itself then needs one density, not a CDF for each subset of its variables.

`log_conditional_cdfs` gives every variable's CDF given the others from one forward and one backward pass.
F(x_v | rest) is the measure of the rest with v at most x_v, over the same with v at infinity (thesis
eq. 4.17). So each axis gets a third entry, for its variable at infinity, and each variable gets a *probe*:
a table that holds the constant 1. The adjoint of v's probe then holds both measures. On a tree this is
the two sweeps of thesis Tables 4.1 and 4.2; it is exact on loops too, at 3 rather than 2 to the width.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from cdn_core.engine.backward import backward
from cdn_core.engine.plan import grid_cost, plan
from cdn_core.engine.run import Block, blocks, cut, evaluate, padded, run, runner
from cdn_core.engine.schedule import Plan
from cdn_core.errors import SingularError, TooWideError
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.log_tables import TableBuilder
from cdn_core.factors.roles import AtMost, Interval, Role, Value
from cdn_core.factors.table import Table
from cdn_core.graphs.names import in_words
from cdn_core.models.approximate import Approximate, difference
from cdn_core.models.events import Event, batch_of, map_points
from cdn_core.types import Array, Plain

NEGLIGIBLE_ERROR = 1e-9
"""A relative error below this is not reported."""

CHUNK_ENTRIES = 2**22
"""The most table entries held at once."""

_WHOLE: Block = (...,)
_MAX_KEPT_QUERIES = 8
_MIN_CLOSED_ENTRIES = 1024  # a smaller table is best left in one stack with those of its neighbours

LOG_PROBE = np.array([0.0, -np.inf, -np.inf])
"""The log table of the constant 1: its value, its derivative, and no entry at infinity."""

_work_limit: ContextVar[float] = ContextVar("work_limit", default=math.inf)


def log_measure(
    factors: Iterable[Factor], roles: Event, level_roles: Event | None = None, *, off_ties: bool = False
) -> Array:
    """Return the log of the measure of an event, in the broadcast shape of its points.

    Parameters
    ----------
    factors
        The factors to multiply. A variable that none of them has is ignored.
    roles
        The role of each variable that is not marginalised.
    level_roles
        The roles that `Table` factors see instead, where other factors read a variable on another scale.
    off_ties
        Whether to give the density away from ties, where there is no density of the whole.

    Raises
    ------
    SingularError
        If two variables at a value share a tied factor.
    TooWideError
        If the plan is past the engine's limits, or past `work_limit`.

    Examples
    --------
    >>> from cdn_core.factors.sigmoid import Sigmoid
    >>> float(np.exp(log_measure([Sigmoid(["X"]), Sigmoid(["X", "Y"])], {"X": Value(0)})).round(9))
    0.25
    """
    return _Query(factors, roles, off_ties).log_measure(roles, level_roles)


class Measure:
    """`log_measure` of the same factors at many events. Events of one pattern share their preparation."""

    def __init__(self, factors: Iterable[Factor]) -> None:
        self.factors = list(factors)
        self._queries: dict[Hashable, _Query] = {}

    def __call__(self, roles: Event, level_roles: Event) -> Array:
        pattern = (*[(name, type(role), role.shape) for name, role in roles.items()], *level_roles)
        if (query := self._queries.get(pattern)) is None:
            if len(self._queries) >= _MAX_KEPT_QUERIES:
                self._queries.clear()
            self._queries[pattern] = query = _Query(self.factors, roles)
        return query.log_measure(roles, level_roles)


class _Query:
    """All of `log_measure` that depends only on the types and shapes of the roles."""

    def __init__(self, factors: Iterable[Factor], roles: Event, off_ties: bool = False) -> None:
        self.batch = batch_of(roles)
        touched = [factor for factor in factors if not roles.keys().isdisjoint(factor.variables)]
        if not off_ties:
            require_density(touched, roles)
        closed = closed_values(touched, roles, math.prod(self.batch))
        self.chunks = _Chunks(touched, roles, closed, plain=True)
        self.error = relative_error(touched, roles, closed)
        self._run: Callable[[Sequence[Array | Plain]], Array] | None = None

    def log_measure(self, roles: Event, level_roles: Event | None) -> Array:
        value, steps = np.empty(self.batch), self.chunks.steps
        for block, tables in self.chunks(roles, level_roles):
            if block is _WHOLE:
                self._run = self._run or runner(steps, [table.shape for table in tables])
                value[...] = self._run(tables)
            else:
                value[block] = run(steps, tables)
        return Approximate(value, self.error) if self.error else value


def closed_values(factors: Sequence[Factor], roles: Event, points: int) -> set[str]:
    """The variables at a value that only one factor holds, where it pays to close them in its table."""
    holders = Counter(name for factor in factors for name in factor.variables)
    closed = set()
    for factor in factors:
        names = [name for name in factor.variables if name in roles]
        if len(names) > 2 or points << len(names) >= _MIN_CLOSED_ENTRIES:
            closed.update([name for name in names if holders[name] == 1 and isinstance(roles[name], Value)])
    return closed


def log_measure_gradient(
    factors: Iterable[Factor], roles: Event, level_roles: Event | None = None
) -> tuple[Array, list[Array]]:
    """Return `log_measure`, and for each factor its gradient by every entry of the factor's log table.

    A gradient has the table's axes and then the full batch. Its entries are shares that add up to 1 at
    each point, or are all 0 where the measure is zero.
    """
    listed, batch = list(factors), batch_of(roles)
    require_density(listed, roles)
    chunks = _Chunks(listed, roles)
    steps, value = chunks.steps, np.empty(batch)
    gradients = [np.empty((2,) * len(scope) + batch) for scope in steps.scopes]
    for block, tables in chunks(roles, level_roles):
        value[block], parts = backward(steps, tables)
        for gradient, scope, part in zip(gradients, steps.scopes, parts, strict=True):
            gradient[block] = part.reshape((2,) * len(scope) + padded(part.shape[len(scope) :], len(batch)))
    return value, gradients


@contextmanager
def work_limit(multiplications: float) -> Iterator[None]:
    """Within this block, in this thread, refuse any query that needs more work over all its points.

    A core does about a billion multiplications a second.
    """
    token = _work_limit.set(multiplications)
    try:
        yield
    finally:
        _work_limit.reset(token)


def require_affordable(steps: Plan, work: float) -> None:
    """Refuse ``work`` multiplications if they are past the `work_limit`."""
    if work > _work_limit.get():
        raise TooWideError(
            f"This query has width {steps.width} and needs {work:.1e} multiplications, past the limit of "
            f"{_work_limit.get():.0e}. Ask at fewer points, or make some variables marginalised or 'at most'."
        )


def require_affordable_event(factors: Iterable[Factor], roles: Event) -> None:
    """Refuse an event that is past the `work_limit`, without computing it."""
    chunks = _Query(factors, roles, off_ties=True).chunks
    require_affordable(chunks.steps, chunks.work)


def event_plan(factors: Sequence[Factor], roles: Event, closed: Collection[str] = ()) -> Plan:
    """Plan an event's measure, with one table for each of ``factors`` and no axis for the ``closed``."""
    require_density(factors, roles)
    scopes, intervals = axes_of(factors, {name: role for name, role in roles.items() if name not in closed})
    return plan(scopes, intervals, grid=_grid(factors, roles))


def axes_of(factors: Iterable[Factor], roles: Event) -> tuple[tuple[tuple[str, ...], ...], frozenset[str]]:
    """Return the variables that have an axis in each factor's table, and those that lie in an interval."""
    with_axis = {name for name, role in roles.items() if not isinstance(role, AtMost)}
    scopes = tuple(tuple(filter(with_axis.__contains__, factor.variables)) for factor in factors)
    return scopes, frozenset(name for name, role in roles.items() if isinstance(role, Interval))


def event_tables(
    factors: Sequence[Factor], roles: Event, level_roles: Event | None = None, closed: Collection[str] = ()
) -> list[Array]:
    """Return the factors' log tables; the arguments are those of `log_measure` and `event_plan`."""
    return _table_builder(factors, roles, level_roles, closed)(roles, level_roles)


def _table_builder(
    factors: Sequence[Factor],
    roles: Event,
    level_roles: Event | None,
    closed: Collection[str] = (),
    plain: bool = False,
) -> Callable[[Event, Event | None], list[Any]]:
    """`event_tables` for any roles of these types and shapes; some are `Plain`, if that is allowed."""
    in_levels = [isinstance(factor, Table) for factor in factors] if level_roles else []
    if not any(in_levels):
        build = TableBuilder(factors, roles, closed, plain)
        return lambda roles, _: build(roles)
    discrete = TableBuilder([f for f in factors if isinstance(f, Table)], {**roles, **(level_roles or {})})
    continuous = TableBuilder([f for f in factors if not isinstance(f, Table)], roles, closed, plain)

    def both(roles: Event, level_roles: Event | None) -> list[Any]:
        tables = iter(continuous(roles)), iter(discrete({**roles, **(level_roles or {})}))
        return [next(tables[own]) for own in in_levels]

    return both


def require_density(factors: Iterable[Factor], roles: Event) -> None:
    """Refuse values that tie through a factor: the derivative by them would not integrate to 1."""
    for factor in factors:
        if getattr(factor, "tied", False):
            tied = [name for name in factor.variables if isinstance(roles.get(name), Value)]
            if len(tied) > 1:
                raise SingularError(
                    f"{in_words(tied)} share a minimum factor, which puts mass where they are equal, so they "
                    "have no joint density. Their CDF and samples exist, as does the density of each alone."
                )


def with_accuracy(log_value: Array, factors: Iterable[Factor], roles: Event) -> Array:
    """Attach the factors' errors."""
    error = relative_error(factors, roles)
    return Approximate(log_value, error) if error else log_value


def relative_error(factors: Iterable[Factor], roles: Event, closed: Collection[str] = ()) -> float:
    """That of a measure, or 0 if negligible. Every term takes one entry from each table, so errors add."""
    error = 0.0
    for factor in factors:
        accuracy = getattr(factor, "accuracy", 0.0)
        if accuracy and isinstance(factor, Family):
            kept = tuple(i for i, name in enumerate(factor.variables) if name in roles)
            count = sum(name in closed for name in factor.variables)
            accuracy = factor._form.kernel.marginal(kept).accuracy_given(count) if kept else 0.0
        error += accuracy
    return error if error > NEGLIGIBLE_ERROR else 0.0


def _table_work(factor: Factor, roles: Event, closed: Collection[str]) -> float:
    """The multiplications in the integrals of a factor's table, at one point."""
    if not isinstance(factor, Family) or not factor.accuracy:
        return 0.0
    kept = {i: name for i, name in enumerate(factor.variables) if name in roles}
    if not kept:
        return 0.0
    kernel, kinds = factor._form.kernel.marginal(tuple(kept)), Counter(type(roles[v]) for v in kept.values())
    least = sum(name in closed for name in kept.values())
    free = kinds[Value] - least
    return 2.0 ** kinds[Interval] * sum(
        math.comb(free, k) * kernel.work_given(least + k) for k in range(free + 1)
    )


def _grid(factors: Sequence[Factor], roles: Event) -> tuple[tuple[int, ...], ...]:
    """Each table's batch shape, or nothing if all the roles have the same."""
    shapes = {name: role.shape for name, role in roles.items()}
    if len(set(shapes.values())) < 2:
        return ()
    ones = (1,) * max(map(len, shapes.values()))
    shapes = {name: padded(shape, len(ones)) for name, shape in shapes.items()}
    return tuple(
        tuple(map(max, ones, *(shapes.get(v, ones) for v in factor.variables))) for factor in factors
    )


class _Chunks:
    """The plan of an event's pattern, and its tables, few enough points at a time to bound the memory."""

    def __init__(
        self, factors: Sequence[Factor], roles: Event, closed: Collection[str] = (), plain: bool = False
    ) -> None:
        self.factors, self.closed, self.plain, self.batch = factors, closed, plain, batch_of(roles)
        self.points, grid = math.prod(self.batch), _grid(factors, roles)
        with_axis = {name: role for name, role in roles.items() if name not in closed}
        self.steps = plan(*axes_of(factors, with_axis), grid=grid)
        self.work: float = grid_cost(self.steps, grid) if grid else self.steps.cost * self.points
        counts = list(map(math.prod, grid)) if grid else [self.points] * len(factors)
        self.work += sum(n * _table_work(f, roles, closed) for f, n in zip(factors, counts, strict=True))
        # A closed variable has no axis, but its coordinates are held all the same.
        sizes = (
            (1 << len(scope)) + len(factor.variables) - len(scope)
            for scope, factor in zip(self.steps.scopes, factors, strict=True)
        )
        self.entries = sum(size * count for size, count in zip(sizes, counts, strict=True))
        self._builders: dict[tuple[int, ...], Callable[[Event, Event | None], list[Any]]] = {}

    def __call__(self, roles: Event, level_roles: Event | None) -> Iterator[tuple[Block, list[Any]]]:
        if not self.points:
            return
        require_affordable(self.steps, self.work)
        if self.entries <= CHUNK_ENTRIES:
            yield _WHOLE, self._tables(self.batch, roles, level_roles)
            return
        for block in blocks(self.batch, CHUNK_ENTRIES * self.points // self.entries):
            part = map_points(roles, partial(cut, block=block))
            levels = map_points(level_roles or {}, partial(cut, block=block))
            yield block, self._tables(batch_of(part), part, levels)

    def _tables(self, batch: tuple[int, ...], roles: Event, level_roles: Event | None) -> list[Any]:
        if batch not in self._builders:
            self._builders[batch] = _table_builder(self.factors, roles, level_roles, self.closed, self.plain)
        return self._builders[batch](roles, level_roles)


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
