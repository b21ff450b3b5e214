"""Ordinal data repeat a few boxes over many rows, so a factor's table is needed only at the distinct ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cdn_core.factors.roles import Role, Value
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
