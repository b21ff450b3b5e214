"""Memoising the searches of a drawing, so that an edit repeats only those whose surroundings it changed.

A memoised function is pure and is given nothing but the surroundings that it looks at. So a result from the
memo is the one that a fresh drawing would get, whichever drawing first asked for it.
"""

from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import Generic, TypeVar

from cdn_core.types import Array

Result = TypeVar("Result")

_MAX_RESULTS = 16_384  # about 5 MB, and several of the page's largest drawings


class Memoised(Generic[Result]):
    """A function of arrays that keeps its latest results, by a digest of the arguments.

    Each argument must have the same type, and the same shape past its first axis, in every call.

    Examples
    --------
    >>> import numpy as np
    >>> total = Memoised(lambda values: print("adding") or float(values.sum()))
    >>> total(np.ones(3)), total(np.ones(3))
    adding
    (3.0, 3.0)
    """

    def __init__(self, function: Callable[..., Result]) -> None:
        self.__wrapped__ = function
        self._slot = lru_cache(_MAX_RESULTS)(lambda digest: list[Result]())

    def __call__(self, *arrays: Array) -> Result:
        """The function's result."""
        parts = [array.tobytes() for array in arrays]
        parts.append(str([*map(len, parts)]).encode())
        slot = self._slot(blake2b(b"".join(parts), digest_size=16).digest())
        if not slot:
            slot.append(self.__wrapped__(*arrays))
        return slot[0]
