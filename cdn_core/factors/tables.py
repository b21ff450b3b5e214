"""The log tables that a query asks of its factors.

A factor's table has a binary axis for each of its variables that is a `Value` or in an `Interval`
(see `cdn_core.factors.roles`). Factors of one family whose variables have the same kinds of role are
evaluated together, in stacks small enough to stay in the processor's cache.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from cdn_core.factors.custom import custom_form
from cdn_core.factors.entries import stacked_tables
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.form import Form
from cdn_core.factors.repeats import distinct_points, has_repeats
from cdn_core.factors.roles import Role, has_axis
from cdn_core.interruption import checkpoint
from cdn_core.types import Array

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
