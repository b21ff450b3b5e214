"""Two ways to hold the tables while a plan runs: as logarithms, and as rescaled plain numbers.

Logarithms are always right. Plain numbers are several times quicker, and right to rounding as long as
nothing underflows or overflows, because no term is negative. So each plain table carries bounds on its
non-zero entries. When they near half of a double's range, each point is divided by its largest entry;
a point whose entries still span too much is marked as lost, to be redone in logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from cdn_core.engine.product import Product
from cdn_core.engine.semirings import LINEAR, LOG
from cdn_core.types import Array

_SAFE = 330.0  # the product of two numbers within exp(±330), summed a billion times, is a normal double


class Logs:
    """Tables of logarithms."""

    def load(self, log_table: Array, axes: int) -> Array:
        """Take in a table of logarithms that has ``axes`` axes before its points."""
        return log_table

    def multiply(self, product: Product, left: Array, right: Array) -> Array:
        """Run one step."""
        return product(left, right, LOG)

    def log(self, table: Array) -> Array:
        """Give a table back as logarithms."""
        return table


class Scaled(NamedTuple):
    """The table ``entries * exp(scale)``; the log of each non-zero entry is from ``low`` to ``high``."""

    entries: Array
    scale: Array | None
    low: float
    high: float


class Rescaling:
    """Tables of plain numbers, with the methods of `Logs`. ``lost`` marks the points that went wrong."""

    def __init__(self, batch: tuple[int, ...]) -> None:
        self.lost = np.zeros(batch, dtype=bool)

    def load(self, log_table: Array, axes: int) -> Scaled:
        low, high = float(log_table.min()), float(log_table.max())
        if low > -_SAFE and high < _SAFE:
            return Scaled(np.exp(log_table), None, low, high)
        own = tuple(range(axes))
        top = log_table.max(own)
        top = np.where(top == -np.inf, 0.0, top)
        shifted = log_table - top
        least = shifted.min(own, where=shifted != -np.inf, initial=0.0)
        return self._without_lost(np.exp(np.maximum(shifted, -2 * _SAFE)) * (shifted != -np.inf), top, least)

    def multiply(self, product: Product, left: Scaled, right: Scaled) -> Scaled:
        entries = product(left.entries, right.entries, LINEAR)
        scale = left.scale
        if right.scale is not None:
            scale = right.scale if scale is None else scale + right.scale
        low, high = left.low + right.low, left.high + right.high + product.growth
        if low > -_SAFE and high < _SAFE:
            return Scaled(entries, scale, low, high)
        own = tuple(range(len(product.shapes[2])))
        top = entries.max(own)
        top = np.where(top == 0, 1.0, top)
        least = entries.min(own)
        if not least.all():
            least = np.minimum(entries.min(own, where=entries > 0, initial=math.inf), top)
        entries *= 1 / top
        log_top = np.log(top)
        return self._without_lost(
            entries, log_top if scale is None else scale + log_top, np.log(least) - log_top
        )

    def log(self, table: Scaled) -> Array:
        logs = np.log(table.entries)
        return logs if table.scale is None else logs + table.scale

    def _without_lost(self, entries: Array, scale: Array, least: Array) -> Scaled:
        """Wrap entries of at most 1, given the log of each point's least non-zero one."""
        safe = least > -_SAFE
        if not safe.all():
            self.lost |= ~safe
            entries = np.where(safe, entries, 1.0)
        return Scaled(entries, scale, float(least.min(where=safe, initial=0.0)), 0.0)
