"""The log tables that a query asks of its factors, with interval entries that do not cancel.

A factor's table has a binary axis for each of its variables that is a `Value` or in an `Interval`
(see `cdn_core.factors.roles`), so d such variables cost 2 ** d entries a point. Factors of one family whose
variables have the same kinds of role are evaluated together, in stacks that fit the processor's cache.
A *closed* variable is at a value that no other factor holds: only its entry 1 is wanted, so it has no axis.
A large batch of a normal pair's tables can skip the logs, and reach the engine as `Plain` numbers.
Ordinal data repeat a few boxes over many rows, and then only the distinct ones are evaluated.

A table is first evaluated at the corners of its intervals and differenced along each. An entry that
comes out as too small a share of its upper corner has lost its digits, and is computed again from
positive terms: by a short Gauss rule across a narrow interval, or else by the kernel's `log_box`.
A user's own factor gets its kernel from its `log_partial` alone.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cdn_core.errors import ModelError
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.kernel import Form, Kernel, PlainPartials, apply_slopes, stack
from cdn_core.factors.logs import log_subtract, scaled
from cdn_core.factors.quadrature import gauss_legendre, log_integral_between
from cdn_core.factors.roles import Interval, Role, Value
from cdn_core.progress import checkpoint
from cdn_core.types import UFUNC_BUFFER, Array, Plain

_MAX_NESTING = 2  # each nested integral multiplies the cost by a hundred or more
_STACK_ENTRIES = 1 << 16
_MIN_PLAIN_POINTS = 256
LEAST_POINTS = 1500  # below this, looking for repeated rows costs more than it saves
_PROBED_ROWS = 256
_NARROW = 1e-4  # relative width, in the kernel's coordinate, below which rounding its ends would show
_FLAT = 0.02  # the most that a log integrand may vary for three nodes to give it to 1e-12
_NODES, _WEIGHTS = gauss_legendre(3)
_LOG_ONE = np.broadcast_to(0.0, ())

# glibc returns freed memory to the system once it is twice the largest block freed so far. Freeing one
# untouched block of 8 MB spares an ordinary batch its page faults, which add a quarter to its time.
np.empty(2**20)


@dataclass(frozen=True, eq=False)
class _CustomKernel(Kernel):
    """The variables at the positions ``kept`` of any object that follows the `Factor` protocol."""

    factor: Factor
    kept: tuple[int, ...]
    strict: bool = True
    """Whether NaN is an error. Quadrature reaches points at which any formula may overflow."""

    def marginal(self, kept: tuple[int, ...]) -> Kernel:
        return _CustomKernel(self.factor, tuple(self.kept[i] for i in kept))

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        subsets = [tuple(compress(slopes, bits)) for bits in product((0, 1), repeat=len(slopes))]
        table = np.array([self._log_partial(c, wrt) for wrt in subsets])
        return apply_slopes(table.reshape((2,) * len(slopes) + table.shape[1:]), list(slopes.values()))

    def _log_partial(self, c: Sequence[Array] | Array, wrt: tuple[int, ...]) -> Array:
        """Ask the factor, in flat arrays, for just those points whose answer is not plainly 0 or 1."""
        checkpoint()
        points = np.array(np.broadcast_arrays(*c))
        zero = (points == -np.inf).any(axis=0) | (points[list(wrt)] == np.inf).any(axis=0)
        asked = ~zero & (points < np.inf).any(axis=0)
        result = np.where(zero, -np.inf, 0.0)
        if asked.any():
            x = np.full((len(self.factor.variables), np.count_nonzero(asked)), np.inf)
            x[list(self.kept)] = points[:, asked]
            positions = tuple(self.kept[i] for i in wrt)
            result[asked] = self._checked(self.factor.log_partial(list(x), positions), x, positions)
        return result

    def _checked(self, answer: Array, x: Array, wrt: tuple[int, ...]) -> Array:
        title = f"{type(self.factor).__name__} factor on {', '.join(self.factor.variables)}"
        answer = np.asarray(answer, dtype=float)
        if answer.shape not in ((), x.shape[1:]):
            raise ModelError(f"{title}: log_partial must return shape {x.shape[1:]}, got {answer.shape}.")
        if self.strict and np.isnan(answer).any():
            point = x[:, np.isnan(answer).argmax()].tolist()
            raise ModelError(f"{title}: log_partial gave NaN at {point} with wrt={wrt}; a zero is -inf.")
        return answer

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        return _CustomKernel(self.factor, self.kept, strict=False)._log_box(low, high, wrt, _MAX_NESTING)

    def _log_box(self, low: Array, high: Array, wrt: tuple[int, ...], nesting: int) -> Array:
        """Take the difference along one interval; where that cancels, integrate the derivative instead."""
        spanned = np.flatnonzero((low > -np.inf).any(axis=1))
        if not spanned.size:
            return self._log_partial(high, wrt)
        i = int(spanned[0])

        def at(which: Array, x: Array, wrt: tuple[int, ...], nesting: int) -> Array:
            inner_low, inner_high = (np.repeat(end[:, which], x.shape[1], axis=1) for end in (low, high))
            inner_low[i], inner_high[i] = -np.inf, x.ravel()
            return self._log_box(inner_low, inner_high, wrt, nesting).reshape(x.shape)

        below, top = at(np.arange(low.shape[1]), np.stack([low[i], high[i]], axis=1), wrt, nesting).T
        result = log_subtract(top, below)
        lost = np.flatnonzero(result < top + np.log(self.least_share))
        if nesting and lost.size:
            deeper = tuple(sorted((*wrt, i)))
            result[lost] = log_integral_between(
                lambda which, x: at(lost[which], x, deeper, nesting - 1), low[i, lost], high[i, lost]
            )
        return result


def log_tables(factors: Iterable[Factor], roles: Mapping[str, Role]) -> list[Array]:
    """For each factor, the log of its table.

    Parameters
    ----------
    factors
        Built-in or user-defined factors.
    roles
        The role of each variable that is not marginalised.

    Returns
    -------
    list of arrays
        Each has shape ``(2,) * axes + batch``. The axes follow ``factor.variables``, and the batch is
        the broadcast shape of only those roles that the factor touches. A zero is -inf, never NaN.

    Examples
    --------
    >>> from cdn_core.factors.roles import Interval, Value
    >>> from cdn_core.factors.sigmoid import Sigmoid
    >>> [table] = log_tables([Sigmoid(["X", "Y"])], {"X": Value(0), "Y": Interval(0, np.inf)})
    >>> np.exp(table).round(3)
    array([[0.333, 0.167],
           [0.111, 0.139]])
    """
    return TableBuilder(factors, roles)(roles)


class TableBuilder:
    """`log_tables` at any roles of the same types and shapes, less the axes of the ``closed`` variables.

    If ``plain``, a table is `Plain` wherever that is quicker.
    """

    def __init__(
        self,
        factors: Iterable[Factor],
        roles: Mapping[str, Role],
        closed: Collection[str] = (),
        plain: bool = False,
    ) -> None:
        patterns = {name: (type(role), role.shape, name in closed) for name, role in roles.items()}
        long = {name for name, role in roles.items() if _is_long_row(role)} if plain else ()
        groups: dict[tuple[object, ...], list[_Member]] = defaultdict(list)
        listed = list(factors)
        for index, factor in enumerate(listed):
            names = factor.variables
            own = [name for name in names if name in roles]
            if not own:
                continue
            if isinstance(factor, Family):
                form = factor._form
            else:
                form = Form.plain(_CustomKernel(factor, tuple(range(len(names)))), len(names))
            if len(own) < len(names):
                form = form.marginal(tuple(i for i, name in enumerate(names) if name in roles))
            is_plain = len(own) == 2 and own[0] in long and own[1] in long and form.can_be_plain
            if is_plain and own[1] in closed:  # a closed variable comes first; two need only a density
                is_plain = own[0] not in closed
                form, own = form.swapped, own[::-1]
            groups[is_plain, form.stack_key, *[patterns[name] for name in own]].append(
                _Member(index, form, own)
            )
        self._count = len(listed)
        self._groups = [
            (_PlainGroup if key[0] else _Group)(members, roles, closed) for key, members in groups.items()
        ]

    def __call__(self, roles: Mapping[str, Role]) -> list[Any]:
        tables: list[Any] = [_LOG_ONE] * self._count
        with np.errstate(all="ignore"):
            np.setbufsize(UFUNC_BUFFER)
            for group in self._groups:
                for member, table in zip(group.members, group.tables(roles), strict=True):
                    tables[member.place] = table
        return tables


class _Member(NamedTuple):
    """A factor's place in the query, and its form on the variables ``names``, which all have roles."""

    place: int
    form: Form
    names: list[str]


class _Group:
    """Factors whose forms stack, and whose roles agree in type and shape."""

    def __init__(self, members: list[_Member], roles: Mapping[str, Role], closed: Collection[str]) -> None:
        pattern = [roles[name] for name in members[0].names]
        self.members, self.batches = members, [role.shape for role in pattern]
        self.values = [i for i, role in enumerate(pattern) if isinstance(role, Value)]
        self.intervals = [i for i, role in enumerate(pattern) if isinstance(role, Interval)]
        self.closed = [i for i in self.values if members[0].names[i] in closed]
        self.ndim = 1 + len(self.intervals) + max(map(len, self.batches))
        self.layouts = [(1,) * (self.ndim - 1 - len(batch)) + batch for batch in self.batches]
        # The kernel's axes are: values, forms, intervals, batch.
        labels = [*(i for i in self.values if i not in self.closed), -1, *self.intervals]
        self.axes = sorted(labels)[1:]
        self.order = (*map(labels.index, sorted(labels)), *range(len(labels), labels.index(-1) + self.ndim))
        self.shape = (2,) * len(self.axes) + np.broadcast_shapes(*self.batches)
        self.may_repeat = not self.values and len(set(self.batches)) == len(self.batches[0]) == 1
        most = max(1, _STACK_ENTRIES // max(1, math.prod(self.shape) << min(len(self.closed), 2)))
        size = math.ceil(len(members) / math.ceil(len(members) / most))
        self.stacks = [self._stack(members[first : first + size]) for first in range(0, len(members), size)]

    def _stack(self, members: list[_Member]) -> "_Stack":
        columns = list(zip(*(member.names for member in members), strict=True))
        return _Stack(members, stack([member.form for member in members], self.ndim), columns)

    def tables(self, roles: Mapping[str, Role]) -> Iterable[Array | Plain]:
        """The log table of each member."""
        if self.may_repeat and all(_has_repeats([roles[v] for v in each.names]) for each in self.members):
            return [_by_distinct_points(each.form, [roles[v] for v in each.names]) for each in self.members]
        stacks = [self._stacked_tables(each, roles) for each in self.stacks]
        if not self.shape:  # iterating would give scalars, not arrays
            return [tables[row, ...] for tables in stacks for row in range(len(tables))]
        return chain.from_iterable(stacks)

    def _stacked_tables(self, stacked: "_Stack", roles: Mapping[str, Role]) -> Array:
        """The log table of each form, along a new first axis."""
        checkpoint()
        points = self._arguments(stacked, roles)
        table = stacked.form.log_partials(points, self.values, self.closed).transpose(self.order)
        if self.intervals:
            spanned = [1 + self.axes.index(i) for i in self.intervals]
            lost = _difference(table, spanned, stacked.form.kernel.least_share)
            for row in np.flatnonzero(lost.reshape(len(table), -1).any(axis=1)).tolist():
                _, form, names = stacked.members[row]
                _repair(table[row], lost[row], form, [roles[v] for v in names], self.axes, self.closed)
        return table

    def _arguments(self, stacked: "_Stack", roles: Mapping[str, Any]) -> list[Array]:
        """Each argument of all the forms, as a new array."""
        return [
            self._ends(i, [roles[v] for v in names])
            if i in self.intervals
            else np.array([roles[v].x for v in names]).reshape(len(names), *self.layouts[i])
            for i, names in enumerate(stacked.columns)
        ]

    def _ends(self, i: int, column: Sequence[Interval]) -> Array:
        """The two ends of the intervals at position ``i``, along an axis of their own."""
        batch, shape = self.batches[i], [len(column), *self.layouts[i]]
        ends = np.empty((len(column), 2, *batch))
        for row, role in enumerate(column):
            ends[row, 0], ends[row, 1] = role.arrays
        np.maximum(ends[:, :1], ends[:, 1:], out=ends[:, 1:])
        shape[1 + self.intervals.index(i)] = 2
        return ends.reshape(shape)


class _PlainGroup(_Group):
    """Pairs whose kernel has `plain_partials`. A stack that it declines is evaluated in logs."""

    @cached_property
    def _partials(self) -> list[PlainPartials]:
        return [stacked.form.plain_partials(len(self.closed)) for stacked in self.stacks]

    def tables(self, roles: Mapping[str, Role]) -> Iterator[Array | Plain]:
        for stacked, partials in zip(self.stacks, self._partials, strict=True):
            checkpoint()
            found = partials(self._arguments(stacked, roles))
            if found is None:
                yield from self._stacked_tables(stacked, roles)
            else:
                yield from [
                    Plain(table, found.low, found.high) for table in found.entries.transpose(self.order)
                ]


def _is_long_row(role: Role) -> bool:
    return isinstance(role, Value) and role.x.ndim == 1 and role.x.size >= _MIN_PLAIN_POINTS


class _Stack(NamedTuple):
    """Members that are evaluated as one ``form``, with the names at each of its positions."""

    members: list[_Member]
    form: Form
    columns: list[tuple[str, ...]]


def _has_repeats(roles: Sequence[Role]) -> bool:
    """Whether bounds or intervals run over many rows, of which the first have few distinct ends."""
    if roles[0].shape[0] < LEAST_POINTS:
        return False
    probes = (field.ravel()[:_PROBED_ROWS] for role in roles for field in role.arrays)
    return all(2 * len(pd.unique(probe)) <= _PROBED_ROWS for probe in probes)


def _by_distinct_points(form: Form, roles: Sequence[Role]) -> Array:
    """The log table, evaluated once at each distinct point and copied to the rest."""
    shape = roles[0].shape
    codes, count = np.zeros(shape, dtype=np.intp), 1
    for field in (field for role in roles for field in reversed(role.arrays) if field.size > 1):
        known = np.empty(count)
        known[codes] = field
        if (known[codes] != field).any():  # an interval's low end seldom tells more than its high one
            own, values = pd.factorize(field)
            codes, combinations = pd.factorize(codes * len(values) + own)
            count = len(combinations)
    examples = np.empty(count, dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    distinct = [type(role)(*(np.broadcast_to(x, shape)[examples] for x in role.arrays)) for role in roles]
    return form_table(form, distinct).take(codes, axis=-1)


def form_table(form: Form, roles: Sequence[Role], closed: Sequence[bool] = ()) -> Array:
    """The log table of one form, given a role for each of its variables and which of them are ``closed``."""
    named = {str(i): role for i, role in enumerate(roles)}
    group = _Group([_Member(0, form, list(named))], named, list(compress(named, closed)))
    with np.errstate(all="ignore"):
        return group._stacked_tables(group.stacks[0], named)[0, ...]


def _difference(table: Array, axes: Sequence[int], least_share: float) -> Array:
    """Turn the values at the corners into interval entries, in place; return where they cancelled."""
    least = table + np.log(least_share)
    for axis in axes:
        checkpoint()
        ends = np.moveaxis(table, axis, 0)
        ends[1] = log_subtract(ends[1], ends[0])
    return table < least


def _repair(
    table: Array, lost: Array, form: Form, roles: Sequence[Role], axes: Sequence[int], closed: Sequence[int]
) -> None:
    """Compute the ``lost`` entries of one table again."""
    batch = table.shape[len(axes) :]
    ends = np.array([[np.broadcast_to(role.arrays[end], batch) for role in roles] for end in (0, -1)])
    ends = ends.reshape(2, len(roles), -1)
    lost = lost.reshape(*table.shape[: len(axes)], -1)
    for entry in np.argwhere(lost.any(axis=-1)):
        checkpoint()
        where = lost[tuple(entry)]
        raised = sorted([*closed, *compress(axes, entry)])
        spanned = np.array([i in raised and isinstance(role, Interval) for i, role in enumerate(roles)])
        first, last = ends[0][:, where], ends[1][:, where]
        low = np.where(spanned[:, None], first, -np.inf)
        high = np.where(spanned[:, None], last, first)
        wrt = tuple(i for i in raised if not spanned[i])
        table[(*entry, ...)][where.reshape(batch)] = _log_distinct_entries(form, low, high, wrt)


def _log_distinct_entries(form: Form, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
    """`_log_entries`, computing only once the boxes that ordinal data repeat many times."""
    boxes = np.concatenate([low, high])
    order = np.lexsort(boxes)
    is_new = np.concatenate([[True], (boxes[:, order[1:]] != boxes[:, order[:-1]]).any(axis=0)])
    distinct = order[is_new]
    result = np.empty(order.size)
    result[order] = _log_entries(form, low[:, distinct], high[:, distinct], wrt)[np.cumsum(is_new) - 1]
    return result


def _log_entries(form: Form, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
    """`Kernel.log_box` in the variables' own units."""
    c_low, c_high, slope = np.full_like(low, -np.inf), np.empty_like(high), np.zeros(low.shape[1])
    for i in range(len(low)):
        if i in wrt:
            c_high[i], own_slope = form.coordinate_and_slope(i, high[i])
            slope += own_slope
        else:
            c_low[i], c_high[i] = form.coordinate(i, low[i]), form.coordinate(i, high[i])

    result = np.full(low.shape[1], -np.inf)
    pending = np.asarray((low < high).all(axis=0))
    if form.kernel.smooth:
        narrow = (c_high - c_low < _NARROW * np.maximum(1.0, np.abs(c_high))) & np.isfinite(high - low)
        for i in np.flatnonzero(narrow.any(axis=1)).tolist():
            tried = np.flatnonzero(pending & narrow[i])
            if tried.size:
                mass, flat = _across_narrow(form, low[:, tried], high[:, tried], wrt, i)
                result[tried[flat]], pending[tried[flat]] = mass[flat], False
    pending &= (c_low < c_high).all(axis=0)
    if pending.any():
        result[pending] = form.kernel.log_box(c_low[:, pending], c_high[:, pending], wrt) + slope[pending]
    return np.fmax(result, -np.inf)


def _across_narrow(form: Form, low: Array, high: Array, wrt: tuple[int, ...], i: int) -> tuple[Array, Array]:
    """Integrate the derivative by variable ``i`` across its interval; say where the rule is adequate."""
    width = high[i] - low[i]
    node_low, node_high = np.repeat(low, _NODES.size, axis=1), np.repeat(high, _NODES.size, axis=1)
    node_low[i], node_high[i] = -np.inf, (low[i, :, None] + width[:, None] * _NODES).ravel()
    logs = _log_entries(form, node_low, node_high, tuple(sorted((*wrt, i)))).reshape(-1, _NODES.size)
    peak, values = scaled(logs)
    return peak + np.log(values @ _WEIGHTS) + np.log(width), np.ptp(logs, axis=1) < _FLAT
