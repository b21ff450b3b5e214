"""Setting entries of a probability mass function, exactly, while the rest keep the sum at 1."""

from collections.abc import Mapping, Sequence

import numpy as np

from cdn_core.factors.parameters import PROBABILITY
from cdn_core.types import Array

_ROUNDING = 1e-14


def with_entry(pmf: Array, index: int, value: float, entered: Sequence[int] = ()) -> Array:
    """A copy of the flat ``pmf`` with ``value`` at ``index``.

    The difference is shared, in proportion, by the later entries that have not been ``entered``. If that is
    not enough the earlier ones join them; once all those are 0, the entered ones give way, oldest first.
    So whoever enters a whole distribution, in any order, ends with just those numbers.

    Examples
    --------
    >>> with_entry(np.full(4, 0.25), 1, 0.5, entered=[0])
    array([0.25 , 0.5  , 0.125, 0.125])
    """
    result = np.array(pmf, dtype=float)
    result[index] = PROBABILITY.check(value, "A probability")
    if abs(result.sum() - 1) <= _ROUNDING:
        return result
    free = np.setdiff1d(np.arange(len(result)), [index, *entered])
    typed = [np.array([other]) for other in entered if other != index]
    later = free[free > index]
    enough = later.size and result.sum() - result[later].sum() <= 1 + _ROUNDING
    for adjusted in (later if enough else free, *typed):
        weights = result[adjusted] if result[adjusted].any() else np.ones(adjusted.size)
        result[adjusted] = 0
        left = 1 - result.sum()
        if adjusted.size and left >= -_ROUNDING:
            result[adjusted] = weights / weights.sum() * (left if left > _ROUNDING else 0.0)
            break
    return result


def with_entries(rows: Array, entries: Mapping[int, float]) -> Array:
    """A copy of ``rows``, each a PMF, with ``entries`` at their flat indices. They come oldest first.

    An older entry that had to give way comes back as soon as there is room for it.

    Examples
    --------
    >>> with_entries(np.array([[0.1, 0.9, 0.0], [0.2, 0.2, 0.6]]), {0: 0.5, 1: 0.25})
    array([[0.5 , 0.25, 0.25],
           [0.2 , 0.2 , 0.6 ]])
    """
    result, width = np.array(rows, dtype=float), rows.shape[1]
    for row in {index // width for index in entries}:
        own = {index % width: value for index, value in entries.items() if index // width == row}
        result[row, list(own)] = list(own.values())
        *earlier, last = own
        result[row] = with_entry(result[row], last, own[last], earlier)
    return result
