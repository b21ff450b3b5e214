"""Setting one entry of a probability mass function, exactly, while the rest keep the sum at 1."""

from collections.abc import Sequence

import numpy as np

from cdn_core.factors.parameters import PROBABILITY
from cdn_core.types import Array

_ROUNDING = 1e-14


def with_entry(pmf: Array, index: int, value: float, entered: Sequence[int] = ()) -> Array:
    """A copy of the flat ``pmf`` with ``value`` at ``index``.

    The difference is shared, in proportion, by the later entries that have not been ``entered``. If that is
    not enough the earlier ones join them, and then the entered ones, oldest first. So whoever enters a
    whole distribution, in any order, ends with just those numbers.

    Examples
    --------
    >>> with_entry(np.full(4, 0.25), 1, 0.5, entered=[0])
    array([0.25 , 0.5  , 0.125, 0.125])
    """
    result = np.array(pmf, dtype=float)
    result[index] = PROBABILITY.check(value, "A probability")
    if abs(result.sum() - 1) <= _ROUNDING:
        return result
    spare = np.setdiff1d(np.arange(len(result)), [index, *entered])
    giving = np.zeros(len(result), dtype=bool)
    reluctant = [np.array([other]) for other in entered if other != index]
    for joining in (spare[spare > index], spare, *reluctant):
        giving[joining] = True
        left = 1 - result[~giving].sum()
        if giving.any() and left >= -_ROUNDING:
            weights = result[giving] if result[giving].any() else np.ones(giving.sum())
            result[giving] = weights / weights.sum() * (left if left > _ROUNDING else 0.0)
            break
    return result
