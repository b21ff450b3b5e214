"""Type aliases and an array setting that all layers share."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | None

Progress: TypeAlias = Callable[[float, str], None]
"""Long work calls this with the share done and what it is doing. Raise from it to cancel the work."""


class Plain(NamedTuple):
    """A table of positive numbers in place of their logs, all of which lie from ``low`` to ``high``."""

    entries: Array
    low: float
    high: float

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the table."""
        return self.entries.shape


UFUNC_BUFFER = 512
"""For `numpy.setbufsize` in an `errstate` block, which restores it. NumPy copies rows that are shorter."""
