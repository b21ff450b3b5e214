"""The roles that a variable can have in a query. A variable with no role is marginalised.

==========  ====================  ======================
Role        Entry 0 of its axis   Entry 1
==========  ====================  ======================
`Value`     the CDF at x          its derivative by x
`Interval`  P(Y <= low)           P(low < Y <= high)
`AtMost`    no axis: x is plugged in
==========  ====================  ======================

The fields of all the roles of a query are float arrays that broadcast against each other.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.types import Array


@dataclass(frozen=True, eq=False, init=False)
class _Point:
    x: Array

    def __init__(self, x: ArrayLike) -> None:
        object.__setattr__(self, "x", np.asarray(x, dtype=float))

    @property
    def arrays(self) -> tuple[Array, ...]:
        """The fields, in the constructor's order."""
        return (self.x,)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        return self.x.shape

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and np.array_equal(self.x, other.x)


class Value(_Point):
    """The continuous variable equals ``x``."""


class AtMost(_Point):
    """The variable is at most ``x``."""


@dataclass(frozen=True, eq=False, init=False)
class Interval:
    """The variable lies in ``(low, high]``. Either end may be infinite; ``high <= low`` is empty."""

    low: Array
    high: Array

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        object.__setattr__(self, "low", np.asarray(low, dtype=float))
        object.__setattr__(self, "high", np.asarray(high, dtype=float))

    @property
    def arrays(self) -> tuple[Array, ...]:
        """The fields, in the constructor's order."""
        return (self.low, self.high)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        return np.broadcast(self.low, self.high).shape

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Interval) and all(map(np.array_equal, self.arrays, other.arrays))


Role: TypeAlias = Value | Interval | AtMost


def has_axis(role: Role | None) -> bool:
    """Whether a variable in this role gives its factors' tables an axis."""
    return isinstance(role, Value | Interval)
