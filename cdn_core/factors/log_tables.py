"""The log tables that a query asks of its factors.

A factor's table has a binary axis for each of its variables that is a `Value` or in an `Interval`
(see `cdn_core.factors.roles`). Factors of one family whose variables have the same kinds of role are
evaluated together, in stacks small enough to stay in the processor's cache.

Ordinal data repeat a few boxes over many rows, so a factor's table is needed only at the distinct ones.

The kernel of a user's factor, built from its `log_partial` alone.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, product

import numpy as np
import pandas as pd

from cdn_core.errors import ModelError
from cdn_core.factors.entries import stacked_tables
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.kernel import Form, Kernel, apply_slopes
from cdn_core.factors.logs import log_subtract
from cdn_core.factors.quadrature import log_integral_between
from cdn_core.factors.roles import Role, Value, has_axis
from cdn_core.progress import checkpoint
from cdn_core.types import Array

LEAST_POINTS = 1500
_GLANCE = 256


def has_repeats(roles: Sequence[Role]) -> bool:
    """Whether the roles are bounds or intervals over many rows, and a glance finds few distinct ends."""
    shape = roles[0].shape
    if len(shape) != 1 or shape[0] < LEAST_POINTS:
        return False
    if any(isinstance(role, Value) or role.shape != shape for role in roles):
        return False
    glances = (field.ravel()[:_GLANCE] for role in roles for field in role.arrays)
    return all(2 * len(pd.unique(glance)) <= _GLANCE for glance in glances)


def distinct_points(roles: Sequence[Role]) -> tuple[list[Role], Array]:
    """The roles at their distinct points, and each point's place among those."""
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
    return [type(role)(*(np.broadcast_to(x, shape)[examples] for x in role.arrays)) for role in roles], codes


_MAX_NESTING = 2  # each nested integral multiplies the cost by a hundred or more


def custom_form(factor: Factor) -> Form:
    """The form of any object that follows the `Factor` protocol."""
    arity = len(factor.variables)
    return Form.plain(_CustomKernel(factor, tuple(range(arity))), arity)


@dataclass(frozen=True, eq=False)
class _CustomKernel(Kernel):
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


_STACK_ENTRIES = 1 << 16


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
    tables: dict[int, Array] = {}
    groups: dict[tuple[object, ...], list[tuple[int, Form, list[Role]]]] = defaultdict(list)
    for index, factor in enumerate(factors):
        names = factor.variables
        own = [roles[name] for name in names if name in roles]
        if not own:
            tables[index] = np.zeros(())
            continue
        form = factor.form if isinstance(factor, Family) else custom_form(factor)
        if len(own) < len(names):
            form = form.marginal(tuple(i for i, name in enumerate(names) if name in roles))
        groups[form.stack_key, *[(type(role), role.shape) for role in own]].append((index, form, own))

    with np.errstate(all="ignore"):
        for members in groups.values():
            if all(has_repeats(own) for _, _, own in members):
                tables.update((index, _by_distinct_points(form, own)) for index, form, own in members)
                continue
            pattern = members[0][2]
            points = math.prod(np.broadcast_shapes(*(role.shape for role in pattern)))
            size = max(1, _STACK_ENTRIES // max(1, points << sum(map(has_axis, pattern))))
            size = math.ceil(len(members) / math.ceil(len(members) / size))
            for first in range(0, len(members), size):
                checkpoint()
                indices, forms, own_roles = zip(*members[first : first + size], strict=True)
                stacked = stacked_tables(forms, own_roles)
                tables.update((index, stacked[row, ...]) for row, index in enumerate(indices))
    return [tables[index] for index in range(len(tables))]


def _by_distinct_points(form: Form, roles: list[Role]) -> Array:
    distinct, places = distinct_points(roles)
    return stacked_tables([form], [distinct])[0].take(places, axis=-1)
