"""Sum a flat table down to some of its axes, and multiply it by a table on those.

NumPy is slow across many short axes. So a small table goes through the index of each cell in the result, and
a large one is summed one run of neighbouring axes at a time.
"""

import math
from functools import lru_cache
from itertools import groupby

import numpy as np

from cdn_core.types import Array

_MAX_INDEXED = 2**11  # cells
_SHORT = 32  # NumPy's inner loop is mostly overhead below this length


class Projection:
    """From tables of this ``shape`` to the axes that are ``kept``."""

    def __init__(self, shape: tuple[int, ...], kept: tuple[bool, ...]) -> None:
        grouped = groupby(zip(shape, kept, strict=True), key=lambda axis: axis[1])
        runs = [(math.prod(size for size, _ in axes), keep) for keep, axes in grouped]
        self._shape = tuple(size for size, _ in runs)
        self._kept_shape = tuple(size if keep else 1 for size, keep in runs)
        self._index = None
        if math.prod(shape) <= _MAX_INDEXED:
            cells = np.arange(math.prod(self._kept_shape)).reshape(self._kept_shape)
            self._index = np.broadcast_to(cells, self._shape).flatten()
        self._sums = [
            (size, math.prod(self._shape[place + 1 :])) for place, (size, keep) in enumerate(runs) if not keep
        ]

    def sum(self, table: Array) -> Array:
        """The flat table on the kept axes."""
        if self._index is not None:
            return np.bincount(self._index, table)
        for size, inner in self._sums:
            if inner == 1 and size >= _SHORT:
                table = np.einsum("ab->a", table.reshape(-1, size))
            elif size * inner <= 2 * _SHORT:
                table = table.reshape(-1, size * inner) @ _stacked_identities(size, inner)
            else:
                table = np.einsum("abc->ac", table.reshape(-1, size, inner))
        return table.ravel()

    def multiply(self, table: Array, by: Array) -> Array:
        """A new flat table: ``table`` times a flat one on the kept axes."""
        if self._index is not None:
            return table * by[self._index]
        return (table.reshape(self._shape) * by.reshape(self._kept_shape)).ravel()


@lru_cache(maxsize=256)
def _stacked_identities(count: int, size: int) -> Array:
    return np.tile(np.eye(size), (count, 1))


projection = lru_cache(maxsize=2048)(Projection)
"""A `Projection` that equal arguments share."""
