"""An estimand as tables, for one choice of nodes.

Each conditional becomes a table of logs, with one axis for the points and one for each summed variable, and a
sum eliminates its axes, smallest product first. A discrete variable's axis holds its levels, and a continuous
one's holds the nodes of a rule. Beside its value a cell has bounds, which carry the model's own errors.

A conditional whose condition is impossible is undefined, and so is all that uses it, except a product with
zero.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import logsumexp

from cdn_core.errors import QueryError, TooWideError
from cdn_core.factors.roles import Role, Value
from cdn_core.graphs.estimand import Probability, Product, Sum, Term
from cdn_core.graphs.names import in_words, require_known
from cdn_core.models.approximate import error_of
from cdn_core.models.events import LogEvent, at_level, describe, map_points
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.model import Model
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_CELLS = 2**22
"""The most cells in one table."""
_POINTS = 0  # the axis of the points

_Scope: TypeAlias = Mapping[str, tuple[int, Array]]
"""Each variable's axis, and its values along that."""
Known: TypeAlias = tuple[tuple[str, float], ...]
"""The values, among the points, on which a variable's conditional is taken."""
Nodes: TypeAlias = list[tuple[Mapping[str, Array], Array]]
"""For each axis, its variables' values and its log weights."""
Rule: TypeAlias = Callable[[Mapping[str, Known]], Nodes]


@dataclass(frozen=True)
class _Table:
    """``logs`` stacks the value with its lower and upper bounds. ``fault`` is 0 where it is defined."""

    axes: tuple[int, ...]
    logs: Array
    fault: Array

    def along(self, axes: Sequence[int]) -> "_Table":
        missing = [place for place, axis in enumerate(axes) if axis not in self.axes]
        logs = np.expand_dims(self.logs, [place + 1 for place in missing])
        return _Table(tuple(axes), logs, np.expand_dims(self.fault, missing))


class Result(NamedTuple):
    """The values and the model's errors in them, and how well any integrals were resolved.

    ``missed`` is the largest share of a conditional's mass that the nodes lose or add, and ``step`` their
    largest spacing in standard deviations of an integrand's peak.
    """

    value: Array
    error: Array
    integrated: bool
    missed: float
    step: float


class _SplitError(Exception):
    """The points must go in two batches: those of the mask that is its argument, and the others."""


def tabulate(
    estimand: Product,
    model: Model,
    points: Mapping[str, Array],
    arbitrary: Mapping[str, float | None],
    rule: Rule,
    max_cells: int,
) -> Result:
    """One evaluation. An ``arbitrary`` variable is at its value or, for None, averaged over its levels."""
    size = len(next(iter(points.values())))
    try:
        return _Evaluation(model, rule, max_cells, size).result(estimand, points, arbitrary)
    except _SplitError as split:
        masks = split.args[0], ~split.args[0]
    value, error, parts = np.empty(size), np.empty(size), []
    for mask in masks:
        part = tabulate(estimand, model, {v: x[mask] for v, x in points.items()}, arbitrary, rule, max_cells)
        value[mask], error[mask] = part.value, part.error
        parts.append(part)
    return Result(value, error, part.integrated, max(p.missed for p in parts), max(p.step for p in parts))


class _Evaluation:
    """The tables of one run. With an integral, none may have over ``max_cells`` for each point."""

    def __init__(self, model: Model, rule: Rule, max_cells: int, points: int) -> None:
        self.model, self.rule, self.max_cells = model, rule, max_cells
        self.sizes, self.new_axis = {_POINTS: points}, count(_POINTS + 1)
        self.log_weights: dict[int, Array] = {}  # of the continuous axes
        self.faults: list[Callable[[int], str]] = []
        self.missed = self.step = 0.0

    def result(
        self, estimand: Product, points: Mapping[str, Array], arbitrary: Mapping[str, float | None]
    ) -> Result:
        scope, shares = {name: (_POINTS, x) for name, x in points.items()}, []
        require_known(arbitrary, self.model.types, QueryError)
        for name in arbitrary:
            if levels := self.model.types[name].levels:
                scope[name] = self._axis(len(levels)), np.arange(len(levels), dtype=float)
                shares.append(self._conditional(Probability((name,)), scope))
            else:
                scope[name] = self._axis(1), np.array([arbitrary[name]])
        table = self._multiplied([self._constant(_POINTS, 0.0), *self._factors(estimand, scope), *shares])
        share = self._multiplied([self._constant(_POINTS, 0.0), *shares]).along(table.axes).logs[0]
        flat = (self.sizes[_POINTS], -1)
        fault, usable = table.fault.reshape(flat), (table.fault == 0) & (share > -np.inf)
        for row in fault[~usable.reshape(flat).any(axis=1)]:
            term, cell = divmod(int(row.max()) - 1, MAX_CELLS)
            raise QueryError(self.faults[term](cell))
        total = np.where(usable, np.exp(share), 0.0).reshape(flat).sum(axis=1)
        with np.errstate(over="ignore"):
            value, low, high = np.where(usable, np.exp(table.logs), 0.0).reshape(3, *flat).sum(axis=2) / total
        return Result(
            value, np.maximum(high - value, value - low), bool(self.log_weights), self.missed, self.step
        )

    def _factors(self, product: Product, scope: _Scope) -> list[_Table]:
        above = [self._term(term, scope) for term in product.above]
        if not product.below:
            return above
        # The ratio is one factor, so that 0 / 0 is undefined and not zero.
        top, bottom = self._multiplied(above), self._multiplied([self._term(t, scope) for t in product.below])
        axes = self._axes([top.axes, bottom.axes])
        top, bottom = top.along(axes), bottom.along(axes)
        names = in_words(sorted(Product(product.below).free)) or "nothing"
        message = f"Positivity fails: the estimand's denominator, a function of {names}, is zero."
        empty = np.where(bottom.logs[0] == -np.inf, self._faults(lambda _: message), 0)
        fault = np.maximum(np.maximum(top.fault, bottom.fault), empty)
        with np.errstate(invalid="ignore"):
            return [_defined_where(axes, top.logs - bottom.logs[[0, 2, 1]], fault)]

    def _term(self, term: Term, scope: _Scope) -> _Table:
        checkpoint()
        return self._sum(term, scope) if isinstance(term, Sum) else self._conditional(term, scope)

    def _sum(self, term: Sum, scope: _Scope) -> _Table:
        require_known(term.over, self.model.types, QueryError)
        levels, inner, tables = self.model.levels, dict(scope), []
        for name in filter(levels.__contains__, term.over):
            inner[name] = self._axis(len(levels[name])), np.arange(len(levels[name]), dtype=float)
        continuous = {name: _known(name, term, scope) for name in term.over if name not in levels}
        for values, log_weights in self.rule(continuous) if continuous else ():
            axis = self._axis(len(log_weights))
            self.log_weights[axis] = log_weights
            inner |= {name: (axis, x) for name, x in values.items()}
            tables.append(self._constant(axis, log_weights))
        tables += self._factors(term.body, inner)
        left = sorted({inner[name][0] for name in term.over})

        def cost(axis: int) -> int:
            joined = {other for table in tables if axis in table.axes for other in table.axes}
            return math.prod(map(self.sizes.__getitem__, joined))

        while left:
            checkpoint()
            left.remove(axis := min(left, key=cost))
            joint = self._multiplied([table for table in tables if axis in table.axes])
            place, axes = joint.axes.index(axis), tuple(other for other in joint.axes if other != axis)
            if axis in self.log_weights:
                self.step = max(self.step, _step(joint, axis))
            summed = _defined_where(axes, _log_sum(joint.logs, place + 1), joint.fault.max(axis=place))
            tables = [table for table in tables if axis not in table.axes] + [summed]
        return self._multiplied(tables)

    def _conditional(self, term: Probability, scope: _Scope) -> _Table:
        model, axes = self.model, self._axes([[scope[name][0] for name in term.free]])
        shape = tuple(self.sizes[axis] for axis in axes)
        if isinstance(model, Intervened):
            model.require_density(term.of)

        def role(name: str) -> Role:
            x = scope[name][1].reshape([-1 if axis == scope[name][0] else 1 for axis in axes])
            return at_level(x) if name in model.levels else Value(x)

        event, condition = ({name: role(name) for name in names} for names in (term.of, term.given))
        log_event: LogEvent = model.log_event
        with suppress(QueryError):  # it refuses a condition that is impossible at any one point
            log_event = model.restricted(term.of, condition)
        joint, given = log_event(event | condition), log_event(condition) if condition else np.zeros(())

        def explain(cell: int) -> str:
            point = map_points(condition, lambda x: np.broadcast_to(x, shape).flat[cell])
            words = ", ".join(describe(name, one, model.levels.get(name)) for name, one in point.items())
            return (
                f"Positivity fails: the estimand needs P({', '.join(term.of)} | {words}), which is undefined "
                "because its condition has zero probability."
            )

        cells = self._faults(explain) + np.arange(math.prod(shape)).reshape(shape)
        fault = np.where(np.asarray(given) == -np.inf, cells, 0)
        with np.errstate(invalid="ignore"):
            value, error = np.asarray(joint) - np.asarray(given), error_of(joint) + error_of(given)
            logs = np.stack([np.broadcast_to(value + side, shape) for side in (0, -error, error)])
        table = _defined_where(axes, logs, fault)
        self.missed = max(self.missed, self._missed_mass(table, term, scope, np.asarray(given)))
        return table

    def _missed_mass(self, table: _Table, term: Probability, scope: _Scope, log_given: Array) -> float:
        """How far a conditional's integral over the nodes is from 1, on average over its conditions."""
        own = {scope[name][0] for name in term.of}
        alone = all(name in term.of for name, (axis, _) in scope.items() if axis in own)
        if not alone or _POINTS in own or own.isdisjoint(self.log_weights):
            return 0.0

        def log_weights(axes: Iterable[int]) -> Array:
            tables = (self._constant(axis, self.log_weights.get(axis, 0.0)) for axis in axes)
            return sum((one.along(table.axes).logs[0] for one in tables), np.zeros([1] * len(table.axes)))

        others = set(table.axes) - own - {_POINTS}
        inside, outside = (tuple(map(table.axes.index, axes)) for axes in (own, others))
        with np.errstate(all="ignore"):
            missed = np.abs(np.expm1(logsumexp(table.logs[0] + log_weights(own), inside, keepdims=True)))
            chance = log_given + log_weights(others)
            chance = np.exp(chance - chance.max(outside, keepdims=True))
            return float(np.nan_to_num((missed * chance).sum(outside) / chance.sum(outside)).max())

    def _multiplied(self, tables: Sequence[_Table]) -> _Table:
        axes = self._axes(table.axes for table in tables)
        tables = [table.along(axes) for table in tables]
        with np.errstate(invalid="ignore"):
            logs = reduce(np.add, (table.logs for table in tables))
        fault = reduce(np.maximum, (table.fault for table in tables))
        return _defined_where(axes, logs, np.where(logs[0] == -np.inf, 0, fault))

    def _axis(self, size: int) -> int:
        self.sizes[axis := next(self.new_axis)] = size
        return axis

    def _axes(self, groups: Iterable[Iterable[int]]) -> tuple[int, ...]:
        """Those of a new table, if it is small enough."""
        axes = tuple(sorted({axis for group in groups for axis in group}))
        cells = math.prod(self.sizes[axis] for axis in axes if axis != _POINTS)
        limit = MAX_CELLS if self.log_weights.keys().isdisjoint(axes) else self.max_cells
        if cells > limit:
            raise TooWideError(f"This estimand needs a table of {cells:,} cells; the limit is {limit:,}.")
        if _POINTS in axes and cells * self.sizes[_POINTS] > MAX_CELLS:
            raise _SplitError(np.arange(self.sizes[_POINTS]) < self.sizes[_POINTS] // 2)
        return axes

    def _constant(self, axis: int, logs: Array | float) -> _Table:
        size = self.sizes[axis]
        return _Table((axis,), np.broadcast_to(logs, (3, size)), np.zeros(size, dtype=int))

    def _faults(self, explain: Callable[[int], str]) -> int:
        """The fault of a new table's first cell; its other cells' follow."""
        self.faults.append(explain)
        return (len(self.faults) - 1) * MAX_CELLS + 1


def _known(name: str, term: Sum, scope: _Scope) -> Known:
    """What places the nodes of ``name``. Points that differ in it go in separate batches."""
    own = (one for one in term.body.above if isinstance(one, Probability) and name in one.of)
    outer = [v for one in own for v in one.given if v not in term.over and scope[v][0] == _POINTS]
    for x in (scope[v][1] for v in outer):
        if len(distinct := np.unique(x)) > 1:
            raise _SplitError(x < distinct[len(distinct) // 2])
    return tuple((v, float(scope[v][1][0])) for v in outer)


def _step(table: _Table, axis: int) -> float:
    """The spacing of a grid in standard deviations of the widest peak along it, at the worst point.

    A normal peak's logs have the second difference -(step / deviation) ** 2.
    """
    logs = np.moveaxis(table.logs[0], table.axes.index(axis), -1)
    peak = logs.argmax(axis=-1, keepdims=True)
    centre = np.clip(peak, 1, logs.shape[-1] - 2)
    with np.errstate(invalid="ignore"):
        bend = np.take_along_axis(logs, centre + np.arange(-1, 2), -1) @ [-1, 2, -1]
    bend = np.where((peak == centre)[..., 0] & np.isfinite(bend), bend, np.inf)
    least = bend.reshape(len(logs) if _POINTS in table.axes else 1, -1).min(axis=1)
    return math.sqrt(least[np.isfinite(least)].max(initial=0.0))


def _defined_where(axes: tuple[int, ...], logs: Array, fault: Array) -> _Table:
    """A table whose undefined cells hold log 1. Only a bound can be NaN, as zero times infinity."""
    return _Table(axes, np.where(fault > 0, 0.0, np.where(np.isnan(logs), -np.inf, logs)), fault)


def _log_sum(logs: Array, axis: int) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return logsumexp(logs, axis)
