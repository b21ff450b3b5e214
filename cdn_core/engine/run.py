"""Run a plan on tables of logarithms, with the points on their last axes. Any may be `Plain` instead.

The answer is right to rounding however far apart a table's entries are. There are three routes:

- Rescaled plain numbers, for a large batch, in blocks that fit the cache. No term is negative, so these are
  accurate unless they underflow or overflow. Each table carries bounds on its non-zero entries, and when
  those near half of a double's range they are measured, and if need be each point is divided by its largest
  entry.
- Logarithms, several times slower, for any point whose entries still span too much.
- Layers, for a few points, where NumPy's overhead per call outweighs the arithmetic. Every entry of every
  slot is a row of one array of logarithms, and all the steps that do not wait for each other are one
  gather, one sum and one grouped log-sum.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cdn_core.engine.product import LINEAR, LOG, Product
from cdn_core.engine.schedule import Plan, Step
from cdn_core.types import UFUNC_BUFFER, Array, Plain

Block: TypeAlias = tuple[Any, ...]
"""An index: a slice of each axis of the batch, after an Ellipsis for any axes before them."""

_Bounds: TypeAlias = tuple[float, float]
"""Those of a `Plain` input."""

_Layer: TypeAlias = tuple[Array, Array, Array, slice]
"""The left and the right row of each term, where each result's terms start, and the results' rows."""

_CACHE_ENTRIES = 2**19
_MEMORY_ENTRIES = 2**23
_TERMS_PER_CALL = 150  # so many terms in logarithms take as long as one call's overhead
_MAX_LAYERED_TERMS = 2**18
_SAFE = 330.0  # the product of two numbers within exp(±330), summed a billion times, is a normal double
_LEAST_SAFE = math.exp(-_SAFE)


def run(plan: Plan, log_tables: Sequence[Array | Plain]) -> Array:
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
    return runner(plan, [table.shape for table in log_tables])(log_tables)


def runner(plan: Plan, shapes: Sequence[tuple[int, ...]]) -> Callable[[Sequence[Array | Plain]], Array]:
    """`run` for tables of these shapes, with its route already chosen."""
    axes = [len(scope) for scope in plan.scopes]
    batches = [shape[count:] for count, shape in zip(axes, shapes, strict=True)]
    batch = np.broadcast_shapes(*set(batches))
    terms = (plan.cost + len(shapes)) * math.prod(batch)
    if plan.steps and 0 < terms <= min(_TERMS_PER_CALL * plan.calls, _MAX_LAYERED_TERMS):
        layout = _layers(plan, tuple(shape[:count] for count, shape in zip(axes, shapes, strict=True)))
        return partial(_run_layers, plan, layout, batch)
    return lambda tables: sum(evaluate(plan, plan.steps, tables, plan.roots), np.zeros(batch))


def _aligned(plan: Plan, log_tables: Sequence[Array]) -> tuple[list[Array], tuple[int, ...]]:
    """Give all the tables' batches the same number of axes; return them and their common shape."""
    batches = [table.shape[len(scope) :] for scope, table in zip(plan.scopes, log_tables, strict=True)]
    tables = list(log_tables)
    if len(distinct := set(batches)) == 1:
        return tables, batches[0]
    batch = np.broadcast_shapes(*distinct)
    for slot, (table, own) in enumerate(zip(log_tables, batches, strict=True)):
        if len(own) < len(batch):
            tables[slot] = table.reshape(table.shape[: table.ndim - len(own)] + padded(own, len(batch)))
    return tables, batch


def padded(shape: tuple[int, ...], length: int) -> tuple[int, ...]:
    """Lengthen a shape as broadcasting does."""
    return (1,) * (length - len(shape)) + shape


def evaluate(
    plan: Plan, steps: Sequence[Step], log_tables: Sequence[Array | Plain], wanted: Sequence[int]
) -> list[Array]:
    """Run ``steps`` and return the logs of the ``wanted`` slots, with their axes in the plan's order.

    A wanted input comes back with its own batch; every other slot has the full batch.
    """
    bounds = {slot: (t.low, t.high) for slot, t in enumerate(log_tables) if isinstance(t, Plain)}
    tables, batch = _aligned(plan, [t.entries if isinstance(t, Plain) else t for t in log_tables])
    # An added axis keeps every view an array, even of a single point.
    full = batch or (1,)
    inputs = {}
    for slot, (table, order) in enumerate(zip(tables, plan.permutations, strict=True)):
        table = table if batch else table[..., None]
        inputs[slot] = table.transpose(*order, *range(len(order), table.ndim))
    inputs[plan.one] = np.zeros((1,) * len(full))
    shapes = {step.out: step.product.shapes[2] for step in steps}
    results = {slot: np.empty(shapes[slot] + full) for slot in wanted if slot in shapes}
    if results and math.prod(full):
        held = sum(plan.sizes) if len(steps) > len(plan.steps) else 4 * max(plan.sizes)
        most = min(max(_CACHE_ENTRIES // max(plan.sizes), 256), _MEMORY_ENTRIES // held)
        if math.prod(full) <= most:
            _evaluate_block(steps, inputs, bounds, results, len(full))
        else:
            for block in blocks(full, most * _broadcast_saving(plan, inputs, full)):
                part = {slot: cut(table, block, table.ndim - len(full)) for slot, table in inputs.items()}
                _evaluate_block(
                    steps, part, bounds, {slot: r[block] for slot, r in results.items()}, len(full)
                )
    found = inputs | results | {slot: np.log(inputs[slot]) for slot in wanted if slot in bounds}
    return [found[slot] if batch else found[slot][..., 0] for slot in wanted]


def _broadcast_saving(plan: Plan, inputs: dict[int, Array], batch: tuple[int, ...]) -> int:
    """How many times smaller the largest table is than it would be if none were broadcast."""
    batches = [table.shape[-len(batch) :] for table in inputs.values()]
    if len(set(batches[:-1])) == 1:
        return 1
    for step in plan.steps:
        batches.append(tuple(map(max, batches[step.left], batches[step.right])))
    largest = max(size * math.prod(own) for size, own in zip(plan.sizes, batches[len(inputs) :], strict=True))
    return max(plan.sizes) * math.prod(batch) // largest if largest <= _CACHE_ENTRIES else 1


def _evaluate_block(
    steps: Sequence[Step],
    inputs: dict[int, Array],
    bounds: dict[int, _Bounds],
    results: dict[int, Array],
    ndim: int,
) -> None:
    """Fill ``results`` in plain numbers, then recompute the lost points in logarithms."""
    batch = next(iter(results.values())).shape[-ndim:]
    plain = _Rescaling(batch)
    with np.errstate(divide="ignore", invalid="ignore", under="ignore", over="ignore"):
        np.setbufsize(UFUNC_BUFFER)
        found = _execute(plain, steps, inputs, bounds, list(results), ndim)
        # Picking out points broadcasts a grid's rows and columns, so past a share it is quicker to redo all.
        if np.count_nonzero(plain.lost) > (0.6 if ndim == 1 else 0.05) * plain.lost.size:
            found, plain.lost[...] = _execute(_Logs(), steps, inputs, bounds, list(results), ndim), False
        for slot, logs in found.items():
            results[slot][...] = logs
        if not np.count_nonzero(plain.lost):
            return
        points = np.argwhere(plain.lost)
        most = max(_CACHE_ENTRIES // max(s.product.folded_cost for s in steps), 16)
        for start in range(0, len(points), most):
            lost: Block = (..., *points[start : start + most].T)
            again = {
                slot: np.ascontiguousarray(np.broadcast_to(table, table.shape[:-ndim] + batch)[lost])
                for slot, table in inputs.items()
            }
            for slot, logs in _execute(_Logs(), steps, again, bounds, list(results), 1).items():
                results[slot][lost] = logs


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


class _Logs:
    """Tables of logarithms."""

    def load(self, table: Array, axes: int, bounds: _Bounds | None) -> Array:
        """Take in a table with ``axes`` axes before its points. It is in logs, unless it has ``bounds``."""
        return np.log(table) if bounds else table

    def multiply(self, product: Product, left: Array, right: Array) -> Array:
        """Run one step."""
        return product(left, right, LOG)

    def log(self, table: Array) -> Array:
        """Give a table back as logarithms."""
        return table


class _Scaled(NamedTuple):
    """The table ``entries * exp(scale)``; the log of each non-zero entry is from ``low`` to ``high``."""

    entries: Array
    scale: Array | None
    low: float
    high: float


def _measured(entries: Array, scale: Array | None) -> _Scaled | None:
    """The table with its true bounds, if it has no zero and is within the safe range."""
    flat = entries.ravel("K")
    low, high = flat.item(flat.argmin()), flat.item(flat.argmax())  # twice as quick as min and max
    if low > _LEAST_SAFE and high < 1 / _LEAST_SAFE:
        return _Scaled(entries, scale, math.log(low), math.log(high))
    return None


class _Rescaling:
    """Tables of plain numbers, with the methods of `_Logs`. ``lost`` marks the points that went wrong."""

    def __init__(self, batch: tuple[int, ...]) -> None:
        self.lost = np.zeros(batch, dtype=bool)

    def load(self, table: Array, axes: int, bounds: _Bounds | None) -> _Scaled:
        if bounds and bounds[0] > -_SAFE and bounds[1] < _SAFE:
            return _Scaled(table, None, *bounds)
        log_table = np.log(table) if bounds else table
        entries = np.exp(log_table)
        if measured := _measured(entries, None):
            return measured
        own = tuple(range(axes))
        top = log_table.max(own)
        top = np.where(top == -np.inf, 0.0, top)
        shifted = log_table - top
        least = shifted.min(own, where=shifted != -np.inf, initial=0.0)
        return self._without_lost(np.exp(np.maximum(shifted, -2 * _SAFE)) * (shifted != -np.inf), top, least)

    def multiply(self, product: Product, left: _Scaled, right: _Scaled) -> _Scaled:
        entries = product(left.entries, right.entries, LINEAR)
        scale = left.scale
        if right.scale is not None:
            scale = right.scale if scale is None else scale + right.scale
        low, high = left.low + right.low, left.high + right.high + product.growth
        if low > -_SAFE and high < _SAFE:
            return _Scaled(entries, scale, low, high)
        if measured := _measured(entries, scale):  # bounds that were added up are often far too wide
            return measured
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

    def log(self, table: _Scaled) -> Array:
        logs = np.log(table.entries)
        return logs if table.scale is None else logs + table.scale

    def _without_lost(self, entries: Array, scale: Array, least: Array) -> _Scaled:
        """Wrap entries of at most 1, given the log of each point's least non-zero one."""
        safe = least > -_SAFE
        if not safe.all():
            self.lost |= ~safe
            entries = np.where(safe, entries, 1.0)
        return _Scaled(entries, scale, float(least.min(where=safe, initial=0.0)), 0.0)


def _execute(
    numbers: _Logs | _Rescaling,
    steps: Sequence[Step],
    inputs: dict[int, Array],
    bounds: dict[int, _Bounds],
    wanted: list[int],
    ndim: int,
) -> dict[int, Array]:
    """The engine's loop. A table is loaded when first read, and dropped when last read."""
    reads = Counter([*wanted, *[step.left for step in steps], *[step.right for step in steps]])
    held: dict[int, Any] = {}

    def read(slot: int) -> Any:
        if (table := held.pop(slot, None)) is None:
            table = numbers.load(inputs[slot], inputs[slot].ndim - ndim, bounds.get(slot))
        if reads[slot] > 1:
            reads[slot] -= 1
            held[slot] = table
        return table

    for product, left, right, out in steps:
        held[out] = numbers.multiply(product, read(left), read(right))
    return {slot: numbers.log(read(slot)) for slot in wanted}


def _run_layers(
    plan: Plan, layout: tuple[list[_Layer], Array, int], batch: tuple[int, ...], log_tables: Sequence[Any]
) -> Array:
    """Return the log coefficient, from the rows that `_layers` lays out."""
    (layers, roots, size), count = layout, math.prod(batch)
    if count > 1:
        aligned, _ = _aligned(plan, [np.log(t.entries) if isinstance(t, Plain) else t for t in log_tables])
        log_tables = [np.broadcast_to(t, t.shape[: -len(batch)] + batch) for t in aligned]
    inputs = np.concatenate(log_tables, axis=None)
    rows: Array = np.zeros(size * count)  # the row after the inputs is the constant 1
    rows[: inputs.size] = inputs
    if count > 1:
        rows = rows.reshape(size, count)
    with np.errstate(invalid="ignore"):
        for left, right, starts, out in layers:
            np.logaddexp.reduceat(rows[left] + rows[right], starts, out=rows[out])
        return (rows[roots[0]] if len(roots) == 1 else rows[roots].sum(axis=0)).reshape(batch)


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
        layers.append((lefts, rights, np.searchsorted(outs, np.arange(start, end)), slice(start, end)))
    return layers, np.array([rows[root][0] for root in plan.roots], dtype=np.intp), end


def _by_depth(plan: Plan) -> list[list[Step]]:
    depths = [0] * (plan.one + 1)
    groups = defaultdict(list)
    for step in plan.steps:
        depths.append(1 + max(depths[step.left], depths[step.right]))
        groups[depths[-1]].append(step)
    return [groups[depth] for depth in sorted(groups)]
