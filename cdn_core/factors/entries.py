"""The log tables of forms that can be stacked, with interval entries that do not cancel.

A table is first evaluated at the corners of its intervals and differenced along each. An entry that
comes out as too small a share of its upper corner has lost its digits, and is computed again from
positive terms: by a short Gauss rule across a narrow interval, or else by the kernel's `log_box`.
"""

from collections.abc import Sequence

import numpy as np

from cdn_core.factors.kernel import Form, stack
from cdn_core.factors.logs import log_subtract, scaled
from cdn_core.factors.quadrature import gauss_legendre
from cdn_core.factors.roles import Interval, Role, Value
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_NARROW = 1e-4  # relative width, in the kernel's coordinate, below which rounding its ends would show
_FLAT = 0.02  # the most that a log integrand may vary for three nodes to give it to 1e-12
_NODES, _WEIGHTS = gauss_legendre(3)


def stacked_tables(forms: Sequence[Form], roles: Sequence[Sequence[Role]]) -> Array:
    """The log table of each form, along a new first axis.

    ``roles`` has a role for every variable of every form; they agree in type and shape across forms.
    """
    pattern = roles[0]
    values = [i for i, role in enumerate(pattern) if isinstance(role, Value)]
    intervals = [i for i, role in enumerate(pattern) if isinstance(role, Interval)]
    ndim = 1 + len(intervals) + max(len(role.shape) for role in pattern)
    form = stack(forms, ndim)

    coordinates, slopes = [], {}
    for i, column in enumerate(zip(*roles, strict=True)):
        x = _stacked_points(column, ndim, 1 + intervals.index(i) if i in intervals else 0)
        if i in values:
            c, slopes[i] = form.coordinate_and_slope(i, x)
        else:
            c = form.coordinate(i, x)
        coordinates.append(c)
    table = form.kernel.log_partials(coordinates, slopes)
    np.fmax(table, -np.inf, out=table)

    # The kernel's axes are: values, forms, intervals, batch.
    axes = sorted(values + intervals)
    labels = [*values, -1, *intervals]
    table = table.transpose(*(labels.index(i) for i in [-1, *axes]), *range(len(labels), table.ndim))
    if intervals:
        lost = _difference(table, [1 + axes.index(i) for i in intervals], form.kernel.least_share)
        for row in np.flatnonzero(lost.reshape(len(forms), -1).any(axis=1)).tolist():
            _repair(table[row], lost[row], forms[row], roles[row], axes)
    return table


def _stacked_points(column: Sequence[Role], ndim: int, corner_axis: int) -> Array:
    """One variable's arguments in all the forms; the two ends of an interval lie along ``corner_axis``."""
    batch = column[0].shape
    shape = [len(column), *(1,) * (ndim - 1 - len(batch)), *batch]
    if not corner_axis:
        return np.array([role.arrays[0] for role in column]).reshape(shape)
    ends = np.empty((len(column), 2, *batch))
    for row, role in enumerate(column):
        ends[row, 0], ends[row, 1] = role.arrays
    np.maximum(ends[:, :1], ends[:, 1:], out=ends[:, 1:])
    shape[corner_axis] = 2
    return ends.reshape(shape)


def _difference(table: Array, axes: Sequence[int], least_share: float) -> Array:
    """Turn the values at the corners into interval entries, in place; return where they cancelled."""
    least = table + np.log(least_share)
    for axis in axes:
        checkpoint()
        ends = np.moveaxis(table, axis, 0)
        ends[1] = log_subtract(ends[1], ends[0])
    return table < least


def _repair(table: Array, lost: Array, form: Form, roles: Sequence[Role], axes: Sequence[int]) -> None:
    """Compute the ``lost`` entries of one table again."""
    batch = table.shape[len(axes) :]
    ends = np.array([[np.broadcast_to(role.arrays[end], batch) for role in roles] for end in (0, -1)])
    ends = ends.reshape(2, len(roles), -1)
    lost = lost.reshape(*table.shape[: len(axes)], -1)
    for entry in np.argwhere(lost.any(axis=-1)):
        checkpoint()
        where = lost[tuple(entry)]
        raised = [i for i, bit in zip(axes, entry, strict=True) if bit]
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
