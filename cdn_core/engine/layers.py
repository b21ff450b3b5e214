"""Run a plan on a few points, where NumPy's overhead per call outweighs the arithmetic.

Every entry of every slot gets a row in one array of logarithms. Steps that do not wait for each other
form a layer, and a layer is one gather, one sum and one grouped log-sum, however many steps it has.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cdn_core.engine.schedule import Plan, Step
from cdn_core.types import Array


class _Layer(NamedTuple):
    left: Array
    right: Array
    starts: Array
    out: slice


def run_layers(plan: Plan, log_tables: Sequence[Array], batch: tuple[int, ...]) -> Array:
    """Return the log coefficient; each table's batch has as many axes as ``batch``."""
    layers, roots, size = _layers(plan, tuple(t.shape[: t.ndim - len(batch)] for t in log_tables))
    count = math.prod(batch)
    if count > 1:
        log_tables = [np.broadcast_to(t, t.shape[: -len(batch)] + batch) for t in log_tables]
    inputs = np.concatenate([*log_tables, np.zeros(count)], axis=None)
    rows: Array = np.empty(size * count)
    rows[: inputs.size] = inputs
    if count > 1:
        rows = rows.reshape(size, count)
    for left, right, starts, out in layers:
        rows[out] = np.logaddexp.reduceat(rows[left] + rows[right], starts)
    return rows[roots].sum(axis=0).reshape(batch)


@lru_cache(maxsize=32)
def _layers(plan: Plan, shapes: tuple[tuple[int, ...], ...]) -> tuple[list[_Layer], Array, int]:
    """Lay out the rows, and return the layers, the rows of the roots and the number of rows."""
    sizes = [*map(math.prod, shapes), 1]
    offsets = list(itertools.accumulate(sizes, initial=0))
    rows = {
        slot: np.arange(offsets[slot], offsets[slot + 1]).reshape(shape).transpose(permutation).ravel()
        for slot, (shape, permutation) in enumerate(zip((*shapes, ()), (*plan.permutations, ()), strict=True))
    }
    layers, end = [], offsets[-1]
    for steps in _by_depth(plan):
        start, terms = end, []
        for product, left, right, out in steps:
            i, j, k = product.entries
            rows[out] = np.arange(end, end + k[-1] + 1)
            terms.append((rows[left][i], rows[right][j], end + k))
            end += len(rows[out])
        lefts, rights, outs = np.concatenate(terms, axis=1)
        layers.append(_Layer(lefts, rights, np.searchsorted(outs, np.arange(start, end)), slice(start, end)))
    return layers, np.array([rows[root][0] for root in plan.roots], dtype=np.intp), end


def _by_depth(plan: Plan) -> list[list[Step]]:
    depths = [0] * (plan.one + 1)
    groups = defaultdict(list)
    for step in plan.steps:
        depths.append(1 + max(depths[step.left], depths[step.right]))
        groups[depths[-1]].append(step)
    return [groups[depth] for depth in sorted(groups)]
