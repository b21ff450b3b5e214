"""Run a plan on tables of logarithms, with the points on their last axes.

Batches run in blocks that fit the cache, in plain numbers; any point that loses accuracy there runs again
in logarithms. So the answer is right to rounding however far apart a table's entries are.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from cdn_core.engine.arithmetic import Logs, Rescaling
from cdn_core.engine.batches import Block, blocks, cut
from cdn_core.engine.layers import run_layers
from cdn_core.engine.schedule import Plan, Step
from cdn_core.types import Array

_CACHE_ENTRIES = 2**19
_MEMORY_ENTRIES = 2**23
_TERMS_PER_CALL = 150  # so many terms in logarithms take as long as one call's overhead
_MOST_LAYERED_TERMS = 2**18


def run(plan: Plan, log_tables: Sequence[Array]) -> Array:
    """Return the log of the coefficient of all the symbols in the product of the tables.

    Each table has shape ``(2,) * len(scope) + batch``, and the batches broadcast.

    Examples
    --------
    The product rule, (fg)' = f g' + f' g:

    >>> from cdn_core.engine.plan import plan
    >>> f, g = np.log([2.0, 3.0]), np.log([5.0, 7.0])
    >>> float(np.exp(run(plan((("x",), ("x",))), [f, g])).round(9))
    29.0
    """
    tables, batch = aligned(plan, log_tables)
    terms = (plan.cost + len(tables)) * math.prod(batch)
    if plan.steps and 0 < terms <= min(_TERMS_PER_CALL * plan.calls, _MOST_LAYERED_TERMS):
        with np.errstate(invalid="ignore"):
            return run_layers(plan, tables, batch)
    return sum(evaluate(plan, plan.steps, log_tables, plan.roots), np.zeros(batch))


def aligned(plan: Plan, log_tables: Sequence[Array]) -> tuple[list[Array], tuple[int, ...]]:
    """Give all the tables' batches the same number of axes; return them and their common shape."""
    batches = [table.shape[len(scope) :] for scope, table in zip(plan.scopes, log_tables, strict=True)]
    batch = np.broadcast_shapes(*set(batches))
    tables = [
        table
        if len(own) == len(batch)
        else table.reshape(table.shape[: len(scope)] + padded(own, len(batch)))
        for scope, table, own in zip(plan.scopes, log_tables, batches, strict=True)
    ]
    return tables, batch


def padded(shape: tuple[int, ...], length: int) -> tuple[int, ...]:
    """Lengthen a shape as broadcasting does."""
    return (1,) * (length - len(shape)) + shape


def evaluate(
    plan: Plan, steps: Sequence[Step], log_tables: Sequence[Array], wanted: Sequence[int]
) -> list[Array]:
    """Run ``steps`` and return the logs of the ``wanted`` slots, with their axes in the plan's order.

    A wanted input comes back with its own batch; every other slot has the full batch.
    """
    tables, batch = aligned(plan, log_tables)
    # An added axis keeps every view an array, even of a single point.
    full = batch or (1,)
    inputs = {
        slot: (table if batch else table[..., None]).transpose(
            *order, *range(len(order), len(order) + len(full))
        )
        for slot, (table, order) in enumerate(zip(tables, plan.permutations, strict=True))
    }
    inputs[plan.one] = np.zeros((1,) * len(full))
    shapes = {step.out: step.product.shapes[2] for step in steps}
    results = {slot: np.empty(shapes[slot] + full) for slot in wanted if slot in shapes}
    if results and math.prod(full):
        held = sum(plan.sizes) if len(steps) > len(plan.steps) else 4 * max(plan.sizes)
        most = min(max(_CACHE_ENTRIES // max(plan.sizes), 256), _MEMORY_ENTRIES // held)
        for block in blocks(full, most * _thinning(plan, inputs, full)):
            part = {slot: cut(table, block, table.ndim - len(full)) for slot, table in inputs.items()}
            _evaluate_block(steps, part, {slot: r[block] for slot, r in results.items()}, len(full))
    found = inputs | results
    return [found[slot] if batch else found[slot][..., 0] for slot in wanted]


def _thinning(plan: Plan, inputs: dict[int, Array], batch: tuple[int, ...]) -> int:
    """How many times smaller the largest table is than it would be if none were broadcast."""
    batches = [table.shape[-len(batch) :] for table in inputs.values()]
    if len(set(batches[:-1])) == 1:
        return 1
    for step in plan.steps:
        batches.append(tuple(map(max, batches[step.left], batches[step.right])))
    largest = max(size * math.prod(own) for size, own in zip(plan.sizes, batches[len(inputs) :], strict=True))
    return max(plan.sizes) * math.prod(batch) // largest if largest <= _CACHE_ENTRIES else 1


def _evaluate_block(
    steps: Sequence[Step], inputs: dict[int, Array], results: dict[int, Array], ndim: int
) -> None:
    """Fill ``results`` in plain numbers, then mend the lost points in logarithms."""
    batch = next(iter(results.values())).shape[-ndim:]
    plain = Rescaling(batch)
    with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
        found = _execute(plain, steps, inputs, list(results), ndim)
        # Picking out points spells out a grid's rows and columns, so past a share it is quicker to redo all.
        if plain.lost.mean() > (0.6 if ndim == 1 else 0.05):
            found, plain.lost[...] = _execute(Logs(), steps, inputs, list(results), ndim), False
        for slot, logs in found.items():
            results[slot][...] = logs
        points = np.argwhere(plain.lost)
        most = max(_CACHE_ENTRIES // max(s.product.folded_cost for s in steps), 16) if len(points) else 1
        for start in range(0, len(points), most):
            lost: Block = (..., *points[start : start + most].T)
            again = {
                slot: np.ascontiguousarray(np.broadcast_to(table, table.shape[:-ndim] + batch)[lost])
                for slot, table in inputs.items()
            }
            for slot, logs in _execute(Logs(), steps, again, list(results), 1).items():
                results[slot][lost] = logs


def _execute(
    numbers: Logs | Rescaling, steps: Sequence[Step], inputs: dict[int, Array], wanted: list[int], ndim: int
) -> dict[int, Array]:
    """The engine's loop. A table is loaded when first read, and dropped when last read."""
    reads = Counter([*wanted, *(step.left for step in steps), *(step.right for step in steps)])
    held: dict[int, Any] = {}

    def read(slot: int) -> Any:
        if slot not in held:
            held[slot] = numbers.load(inputs[slot], inputs[slot].ndim - ndim)
        reads[slot] -= 1
        return held[slot] if reads[slot] else held.pop(slot)

    for product, left, right, out in steps:
        held[out] = numbers.multiply(product, read(left), read(right))
    return {slot: numbers.log(read(slot)) for slot in wanted}
