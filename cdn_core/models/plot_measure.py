"""The measure for a plot, which keeps the small tables of a few factors.

A plot asks for its grid, two marginals and the condition, and asks again at each move of a slider. Most of
those tables are the same every time, and a small one costs far more to set up than to compute.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from cdn_core.engine.run import run
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.kernel import Form
from cdn_core.factors.log_tables import form_table
from cdn_core.factors.table import Table
from cdn_core.models.events import Event, batch_of
from cdn_core.models.measure import Measure, closed_values, event_plan, require_affordable
from cdn_core.types import Array

_MAX_FACTORS = 8  # more are quicker in stacks
_MAX_ARITY = 3
_MAX_POINTS = 512
_KEPT_TABLES = 256  # of at most 32 kB each

_Argument: TypeAlias = tuple[int, bool, Any, tuple[tuple[tuple[int, ...], bytes], ...]]
"""A variable's position in its factor, whether it is closed, its role's class, and the role's arrays."""


class PlotMeasure(Measure):
    """A `Measure` that reuses recent tables if its factors are few and exact, and their tables small."""

    def __init__(self, factors: Iterable[Factor]) -> None:
        super().__init__(factors)
        self._reuses = len(self.factors) <= _MAX_FACTORS and all(map(_is_small_and_exact, self.factors))

    def __call__(self, roles: Event, level_roles: Event) -> Array:
        if not self._reuses:
            return super().__call__(roles, level_roles)
        touched: list[Any] = [each for each in self.factors if not roles.keys().isdisjoint(each.variables)]
        sizes = {name: math.prod(role.shape) for name, role in roles.items()}
        if not all(0 < math.prod([sizes.get(v, 1) for v in f.variables]) <= _MAX_POINTS for f in touched):
            return super().__call__(roles, level_roles)
        logs = np.empty(batch_of(roles))
        closed = closed_values(touched, roles, logs.size)
        steps = event_plan(touched, roles, closed)
        require_affordable(steps, steps.cost * logs.size)
        points: dict[str, Any] = {
            name: (name in closed, type(role), tuple([(x.shape, x.tobytes()) for x in role.arrays]))
            for name, role in roles.items()
        }
        tables = [
            _table(f._form, tuple([(i, *points[v]) for i, v in enumerate(f.variables) if v in roles]))
            for f in touched
        ]
        logs[...] = run(steps, tables)
        return logs


def _is_small_and_exact(factor: Factor) -> bool:
    if not isinstance(factor, Family) or isinstance(factor, Table):
        return False
    return len(factor.variables) <= _MAX_ARITY and not factor.accuracy


@lru_cache(maxsize=_KEPT_TABLES)
def _table(form: Form, arguments: tuple[_Argument, ...]) -> Array:
    """Forms are equal only if they are the same object, which an unchanged factor keeps."""
    kept, closed, kinds, arrays = zip(*arguments, strict=True)
    roles = [
        kind(*[np.frombuffer(data).reshape(shape) for shape, data in own])
        for kind, own in zip(kinds, arrays, strict=True)
    ]
    table = form_table(form if len(kept) == len(form.loc) else form.marginal(kept), roles, closed)
    table.flags.writeable = False
    return table
