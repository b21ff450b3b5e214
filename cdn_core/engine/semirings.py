"""The two ways in which a product can add and multiply: on plain numbers, and on their logarithms.

NumPy's ``logaddexp`` takes one number at a time; the same sum from whole-array operations is several times
quicker. Callers silence the warnings that zeros raise on the way.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cdn_core.types import Array

_FLOOR = -700.0  # below this, exp is slow as well as negligible
_MOST_TERMS = 2**16


class Semiring(NamedTuple):
    """``plus`` and ``times`` take an optional ``out``; ``contract`` multiplies, then sums along some axes."""

    plus: Callable[..., Array]
    times: Callable[..., Array]
    contract: Callable[[Array, Array, tuple[int, ...]], Array]
    zero: float


def _contract(left: Array, right: Array, summed: tuple[int, ...]) -> Array:
    labels = list(range(left.ndim))
    kept = [label for label in labels if label not in summed]
    return np.einsum(left, labels, right, labels, kept, optimize=_crossed(left, right))


def _crossed(left: Array, right: Array) -> bool:
    """Whether rows meet columns: a matrix product, which einsum finds only if told to look."""
    return math.prod(map(max, left.shape, right.shape)) > 8 * max(left.size, right.size)


def _log_plus(a: Array, b: Array, out: Array | None = None) -> Array:
    top = np.maximum(a, b)
    gap = np.fmax(np.minimum(a, b) - top, _FLOOR)  # which also replaces the NaN of two zeros
    return np.add(top, np.log1p(np.exp(gap, out=gap), out=gap), out=out)


def _log_contract(left: Array, right: Array, summed: tuple[int, ...]) -> Array:
    if not _crossed(left, right):
        return _log_sum(left + right, summed)
    # Try the matrix product. Its entries are floored, so a result that is too near the floor is redone.
    (plain_left, left_top), (plain_right, right_top) = (_scaled(x, summed, _FLOOR / 2) for x in (left, right))
    logs = np.log(_contract(plain_left, plain_right, summed))
    doubtful = np.nonzero(logs < _FLOOR / 2 + 60)
    logs += (left_top + right_top).squeeze(summed)
    last = tuple(range(-len(summed), 0))
    lefts, rights = (np.moveaxis(x, summed, last) for x in np.broadcast_arrays(left, right))
    step = max(_MOST_TERMS // math.prod(lefts.shape[logs.ndim :]), 1)
    for start in range(0, len(doubtful[0]), step):
        where = tuple(places[start : start + step] for places in doubtful)
        logs[where] = _log_sum(lefts[where] + rights[where], last)
    return logs


def _log_sum(logs: Array, summed: tuple[int, ...]) -> Array:
    plain, top = _scaled(logs, summed, _FLOOR)
    return top.squeeze(summed) + np.log(plain.sum(summed))


def _scaled(logs: Array, summed: tuple[int, ...], floor: float) -> tuple[Array, Array]:
    """Plain numbers from ``exp(floor)`` to 1, and the log of what they were divided by."""
    top = logs.max(summed, keepdims=True)
    plain = logs - top
    return np.exp(np.fmax(plain, floor, out=plain), out=plain), top


LINEAR = Semiring(np.add, np.multiply, _contract, 0.0)
LOG = Semiring(_log_plus, np.add, _log_contract, -math.inf)
