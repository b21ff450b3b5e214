"""Cut a batch of points into blocks, without spelling out the axes along which an array is constant."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, TypeAlias

from cdn_core.types import Array

Block: TypeAlias = tuple[Any, ...]
"""An index: a slice of each axis of the batch, after an Ellipsis for any axes before them."""


def blocks(batch: tuple[int, ...], most: int) -> Iterator[Block]:
    """Tile ``batch`` with blocks of near-equal size, each of at most ``most`` points.

    >>> list(blocks((5,), 4))
    [(Ellipsis, slice(0, 3, None)), (Ellipsis, slice(3, 6, None))]
    """
    cuts = []
    for length in reversed(batch):
        step = math.ceil(length / math.ceil(length / max(most, 1)))
        cuts.append([slice(start, start + step) for start in range(0, length, step)])
        most //= step
    return itertools.product([...], *reversed(cuts))


def cut(array: Array, block: Block, axes: int = 0) -> Array:
    """Take a block of the points of ``array``, which come after its first ``axes`` axes and broadcast."""
    lengths = array.shape[axes:]
    parts = zip(block[len(block) - len(lengths) :], lengths, strict=True)
    own: Block = (..., *(part if length > 1 else slice(None) for part, length in parts))
    return array[own]
