"""Sum out open ordinal variables by variable elimination on log tables.

A table has an axis for each variable of its scope, then one for the points. The cost is exponential only in
the width of the elimination order, which greedily makes the smallest table next.
"""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from cdn_core.interruption import checkpoint
from cdn_core.models.mixed.cubature import normalised
from cdn_core.types import Array

Scope: TypeAlias = tuple[str, ...]


def elimination_order(scopes: Sequence[Scope], sizes: Mapping[str, int]) -> tuple[list[str], int]:
    """An order for the variables in ``sizes``, and how many cells its tables have in all."""
    around: dict[str, set[str]] = {name: {name} for name in sizes}
    for scope in scopes:
        for name in scope:
            around[name].update(scope)
    cells = {name: math.prod(map(sizes.__getitem__, near)) for name, near in around.items()}
    order, total = [], 0
    while cells:
        checkpoint()
        order.append(name := min(cells, key=cells.__getitem__))
        total += cells.pop(name)
        neighbours = around.pop(name) - {name}
        for other in neighbours:
            around[other] = (around[other] | neighbours) - {name}
            cells[other] = math.prod(map(sizes.__getitem__, around[other]))
    return order, total


def log_sum(order: Sequence[str], scopes: Sequence[Scope], log_tables: Sequence[Array]) -> Array:
    """The log of the product of the tables, summed over the variables in ``order``."""
    turn = {name: place for place, name in enumerate(order)}
    buckets: list[list[tuple[Scope, Array]]] = [[] for _ in range(len(order) + 1)]

    def file(scope: Scope, table: Array) -> None:
        buckets[min(map(turn.__getitem__, scope), default=-1)].append((scope, table))

    for scope, table in zip(scopes, log_tables, strict=True):
        file(scope, table)
    for bucket in buckets[:-1]:
        checkpoint()
        joint = sorted({name for scope, _ in bucket for name in scope}, key=turn.__getitem__)
        product = sum((_aligned(table, scope, joint) for scope, table in bucket), np.zeros(()))
        file(tuple(joint[1:]), normalised(np.moveaxis(product, 0, -1))[0])
        bucket.clear()
    return sum((table for _, table in buckets[-1]), np.zeros(1))


def _aligned(table: Array, scope: Scope, joint: Sequence[str]) -> Array:
    """The table with one axis for each variable of ``joint``, in that order."""
    axes = [scope.index(name) for name in joint if name in scope]
    return np.expand_dims(
        table.transpose(*axes, -1), [i for i, name in enumerate(joint) if name not in scope]
    )
