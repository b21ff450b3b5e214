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
        sizes, kept_sizes = [size for size, _ in runs], [size if keep else 1 for size, keep in runs]
        self._sums = [(size, math.prod(sizes[at + 1 :])) for at, (size, keep) in enumerate(runs) if not keep]
        # The last runs become one axis, as long as its index may be.
        cut = next(at for at in range(len(runs) + 1) if math.prod(sizes[at:]) <= _MAX_INDEXED)
        cells = np.arange(math.prod(kept_sizes[cut:])).reshape(kept_sizes[cut:])
        self._index = np.broadcast_to(cells, sizes[cut:]).flatten()
        self._shape, self._kept_shape = (*sizes[:cut], -1), (*kept_sizes[:cut], -1)
        self._small = not cut

    def sum(self, table: Array) -> Array:
        """The flat table on the kept axes."""
        if self._small:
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
        if self._small:
            return table * by[self._index]
        return (table.reshape(self._shape) * by.reshape(self._kept_shape).take(self._index, -1)).ravel()


@lru_cache(maxsize=256)
def _stacked_identities(count: int, size: int) -> Array:
    return np.tile(np.eye(size), (count, 1))


projection = lru_cache(maxsize=2048)(Projection)
"""A `Projection` that equal arguments share."""
