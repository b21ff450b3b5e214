"""The product of two tables, the engine's one operation.

A table is a polynomial in one symbol ``e`` per variable, with an axis for each. A `Rule` says how a
variable's entries multiply. When no other table holds a variable, the product *closes* it: only the
coefficient of its symbol is kept. No term is negative, so nothing cancels.

All tables order their axes alike, so a product is a short loop over views. It costs one multiplication
per term: a factor of 2 for each unshared axis, and of 2 to 4 for each shared one.

A product runs in either `Semiring`: on plain numbers, or on their logarithms. The latter avoids NumPy's
``logaddexp``, which is several times slower. Callers silence the warnings that zeros raise.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cdn_core.progress import checkpoint
from cdn_core.types import Array

_FLOOR = -700.0  # below this, exp is slow as well as negligible
_MAX_TERMS = 2**16

Index: TypeAlias = tuple[Any, ...]
_WHOLE = slice(None)
_PASSES = ((..., ..., ...),)  # the picks of an axis that is taken whole
_MAX_KEPT_TERMS = 1024
_MIN_FOLDS = 3


class Semiring(NamedTuple):
    """``plus`` and ``times`` take an optional ``out``; ``contract`` multiplies, then sums along some axes."""

    plus: Callable[..., Array]
    times: Callable[..., Array]
    contract: Callable[[Array, Array, tuple[int, ...]], Array]
    zero: float


def _contract(left: Array, right: Array, summed: tuple[int, ...]) -> Array:
    labels = list(range(left.ndim))
    kept = [label for label in labels if label not in summed]
    return np.einsum(left, labels, right, labels, kept, optimize=_is_matrix_product(left, right))


def _is_matrix_product(left: Array, right: Array) -> bool:
    """Whether the operands vary along different axes; einsum uses BLAS for that only with ``optimize``."""
    return math.prod(map(max, left.shape, right.shape)) > 8 * max(left.size, right.size)


def _log_plus(a: Array, b: Array, out: Array | None = None) -> Array:
    top = np.maximum(a, b)
    gap = np.fmax(np.minimum(a, b) - top, _FLOOR)  # which also replaces the NaN of two zeros
    return np.add(top, np.log1p(np.exp(gap, out=gap), out=gap), out=out)


def _log_contract(left: Array, right: Array, summed: tuple[int, ...]) -> Array:
    if not _is_matrix_product(left, right):
        return _log_sum(left + right, summed)
    # Try the matrix product. Its entries are floored, so a result that is too near the floor is redone.
    (plain_left, left_top), (plain_right, right_top) = (_scaled(x, summed, _FLOOR / 2) for x in (left, right))
    logs = np.log(_contract(plain_left, plain_right, summed))
    doubtful = np.nonzero(logs < _FLOOR / 2 + 60)
    logs += (left_top + right_top).squeeze(summed)
    last = tuple(range(-len(summed), 0))
    lefts, rights = (np.moveaxis(x, summed, last) for x in np.broadcast_arrays(left, right))
    step = max(_MAX_TERMS // math.prod(lefts.shape[logs.ndim :]), 1)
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


class Rule(NamedTuple):
    """An axis of ``size`` entries; ``(i, j, k)`` in ``terms`` says that entry i times j adds to k."""

    size: int
    terms: tuple[tuple[int, int, int], ...]

    def with_limit(self) -> "Rule":
        """Add an entry 2 for the variable at infinity, which multiplies only with itself."""
        return Rule(3, (*self.terms, (2, 2, 2)))


VALUE = Rule(2, ((0, 0, 0), (0, 1, 1), (1, 0, 1)))
"""A function and its derivative: ``e * e = 0``, the product rule."""

INTERVAL = Rule(2, (*VALUE.terms, (1, 1, 1)))
"""The mass below an interval and inside it: ``e * e = e``, since a maximum may be reached twice."""


class Axis(NamedTuple):
    """One variable's part in a product; each triple is for the left, right and resulting table."""

    size: int
    held: tuple[bool, ...]
    picks: tuple[Index, ...]

    def transposed(self, operand: int, other: int) -> "Axis":
        """Its part in the product from the result's adjoint and ``operand`` to the ``other`` adjoint."""
        reordered = itemgetter(2, operand, other)
        return Axis(self.size, reordered(self.held), tuple(map(reordered, self.picks)))


@lru_cache(maxsize=64)
def axis(rule: Rule, left: bool, right: bool, kept: bool) -> Axis:
    """Describe a variable that the ``left`` or ``right`` table holds, and that is ``kept`` or closed."""
    picks: tuple[Index, ...]
    if left and right:
        picks = tuple(term for term in rule.terms if kept or term[2])
    elif kept:
        picks = _PASSES
    else:
        picks = ((1, 1, 1),)
    return Axis(rule.size, (left, right, kept), picks)


@dataclass(frozen=True, eq=False)
class Product:
    """The pattern of a product, shared by all steps that look alike. Build it with `product`."""

    axes: tuple[Axis, ...]

    @cached_property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        """The shapes of the left, right and resulting table."""
        return tuple(tuple(a.size for a in self.axes if a.held[side]) for side in range(3))

    @cached_property
    def calls(self) -> int:
        """The number of array operations."""
        return math.prod(len(a.picks) for a in self.axes)

    @cached_property
    def cost(self) -> int:
        """The number of multiplications per point."""
        return self.calls * math.prod(a.size for a in self._whole)

    @cached_property
    def folded_cost(self) -> int:
        """The `cost` of a large batch, where many closing axes share their multiplications."""
        return self._paired.cost

    @cached_property
    def growth(self) -> float:
        """A bound on the log of the number of terms in one entry of the result."""
        return math.log(self.calls * math.prod(self._whole[place].size for place in self._summed))

    @cached_property
    def transposes(self) -> tuple["Product", ...]:
        """The products that take the result's adjoint and one operand to the other operand's adjoint."""
        return tuple(product(tuple(a.transposed(*sides) for a in self.axes)) for sides in ((1, 0), (0, 1)))

    @property
    def entries(self) -> Array:
        """Every term as flat positions in the three tables, shape (3, cost), sorted by the result's."""
        return self._kept_entries if self.cost <= _MAX_KEPT_TERMS else self._entries()

    @cached_property
    def _kept_entries(self) -> Array:
        return self._entries()

    def _entries(self) -> Array:
        flat = np.zeros((3, 1), dtype=np.intp)
        for a in self.axes:
            picks = np.array([(i, i, i) for i in range(a.size)] if a.picks == _PASSES else a.picks).T
            held = np.array(a.held)[:, None, None]
            flat = (flat[:, :, None] * np.where(held, a.size, 1) + held * picks[:, None, :]).reshape(3, -1)
        return flat[:, np.argsort(flat[2], kind="stable")]

    def __call__(self, left: Array, right: Array, semiring: Semiring) -> Array:
        """Multiply two tables whose trailing axes hold the points, and broadcast."""
        if self._folds:
            return self._paired(left, self._folded(right, semiring), semiring)
        batch, other = left.shape[len(self.shapes[0]) :], right.shape[len(self.shapes[1]) :]
        if batch != other:
            batch = np.broadcast_shapes(batch, other)
        plus, times, contract, zero = semiring
        shape = self.shapes[2] + batch
        result = np.empty(shape) if self._fills_result else np.full(shape, zero)
        scratch = None
        for i, j, k, is_first in self._kept_terms or self._terms():
            checkpoint()
            target = result[k]
            if self._summed:
                term = contract(left[i], right[j], self._summed).reshape(target.shape)
                target[...] = term if is_first else plus(target, term)
            elif is_first:
                times(left[i], right[j], out=target)
            else:
                scratch = times(left[i], right[j], out=scratch)
                plus(target, scratch, out=target)
        return result

    def _folded(self, right: Array, semiring: Semiring) -> Array:
        """Along each closing axis, add up the entries of ``right`` that meet each left entry."""
        for place, a in enumerate(a for a in self.axes if a.held[1]):
            if a in self._folds:
                entries = np.moveaxis(right, place, 0)
                partners = [[entries[j] for i, j, _ in a.picks if i == own] for own in range(a.size)]
                right = np.stack([reduce(semiring.plus, own) for own in partners], axis=place)
        return right

    @cached_property
    def _paired(self) -> "Product":
        """This product once the right table is `_folded`: its closing axes are then one contraction."""
        return product(tuple(a._replace(picks=_PASSES) if a in self._folds else a for a in self.axes))

    @cached_property
    def _folds(self) -> list[Axis]:
        """The shared axes that close, if there are enough of them for `_folded` to pay."""
        closing = [a for a in self.axes if a.held == (True, True, False) and len(a.picks) > 1]
        return closing if len(closing) >= _MIN_FOLDS else []

    @cached_property
    def _whole(self) -> list[Axis]:
        """The axes that pass through whole, by broadcasting."""
        return [a for a in self.axes if a.picks == _PASSES]

    @cached_property
    def _summed(self) -> tuple[int, ...]:
        return tuple(place for place, a in enumerate(self._whole) if not a.held[2])

    @cached_property
    def _fills_result(self) -> bool:
        picked = (a for a in self.axes if a.held[2] and a not in self._whole)
        return all(len({pick[2] for pick in a.picks}) == a.size for a in picked)

    @cached_property
    def _kept_terms(self) -> list[tuple[Index, Index, Index, bool]]:
        return list(self._terms()) if self.calls <= _MAX_KEPT_TERMS else []

    def _terms(self) -> Iterator[tuple[Index, Index, Index, bool]]:
        """Yield an index into each table, and whether this is the first term of its result."""
        for term in itertools.product(*map(_views, self.axes)):
            i, j, k, firsts = zip(*term, strict=True) if term else ((), (), (), ())
            yield sum(i, ()), sum(j, ()), sum(k, ()), all(firsts)


def _views(a: Axis) -> list[tuple[Any, ...]]:
    """One axis's share of each index of `Product._terms`."""
    if a.picks == _PASSES:
        return [(*((_WHOLE if held else None,) for held in a.held), True)]
    targets = [pick[2] if a.held[2] else 0 for pick in a.picks]
    return [
        (*((entry,) if held else () for entry, held in zip(pick, a.held, strict=True)), targets.index(k) == n)
        for n, (pick, k) in enumerate(zip(a.picks, targets, strict=True))
    ]


@lru_cache(maxsize=2048)
def product(axes: tuple[Axis, ...]) -> Product:
    """Return the shared `Product` with these axes."""
    return Product(axes)
