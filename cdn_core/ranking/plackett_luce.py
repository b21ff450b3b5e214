"""The Plackett-Luce probability of a partial ordering: the sum over the complete ones that agree with it.

The model picks the best of the items left, each with a chance in proportion to ``exp(score)``. So for a set
S, P(S) is the sum, over its items i with none above them, of ``softmax(scores of S)[i] * P(S - i)``; and
parts of S with no preference between them are independent, so their probabilities multiply. Where no item
lies below two unordered ones, each sum has one term and this is the CDN's product (thesis, eq. 5.22). In
general the problem is #P-hard: k unordered items above another take k 2^(k-1) terms.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import prod

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.graphs.graph import ADMG
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_TERMS = 30_000


_Sum = list[tuple[int, list[int]]]
"""For each item that may come first, the parts that it leaves. A set of items is a bit mask."""


def plackett_luce_probability(order: ADMG, scores: Mapping[str, float | Array]) -> Array:
    """The probability of the ordering that has these arrows. Scores may be arrays, which broadcast."""
    table = np.array(np.broadcast_arrays(*(scores[item] for item in order.nodes)), dtype=float)
    parts, sums = _plan(order.nodes, order.directed)
    probability: dict[int, Array] = {}
    for items in sorted(sums):  # a subset has the smaller mask
        checkpoint()
        total = np.logaddexp.reduce(table[list(_members(items))])
        terms = (
            np.exp(table[i] - total) * prod(map(probability.__getitem__, rest)) for i, rest in sums[items]
        )
        probability[items] = np.asarray(sum(terms))
    return np.asarray(prod(probability[part] for part in parts))


@lru_cache(maxsize=8)
def _plan(names: tuple[str, ...], edges: tuple[tuple[str, str], ...]) -> tuple[list[int], dict[int, _Sum]]:
    """The ordering's connected parts, and the sum for each connected set that can be left."""
    index = {name: i for i, name in enumerate(names)}
    above, below = [0] * len(names), [0] * len(names)
    for winner, loser in edges:
        above[index[loser]] |= 1 << index[winner]
        below[index[winner]] |= 1 << index[loser]

    def connected(items: int) -> Iterator[int]:
        while items:
            part, new = 0, items & -items
            while new:
                part |= new
                for i in _members(new):
                    new |= above[i] | below[i]
                new &= items & ~part
            yield part
            items &= ~part

    parts = list(connected((1 << len(index)) - 1))
    sums: dict[int, _Sum] = {}
    waiting, terms = list(parts), 0
    while waiting:
        if (items := waiting.pop()) in sums:
            continue
        checkpoint()
        sums[items] = [(i, list(connected(items ^ 1 << i))) for i in _members(items) if not above[i] & items]
        if (terms := terms + len(sums[items])) > MAX_TERMS:
            raise ModelError(
                f"Summing over the complete orderings takes more than {MAX_TERMS:,} terms, the limit. "
                "Put more of the upper items in order."
            )
        waiting += [part for _, rest in sums[items] for part in rest]
    return parts, sums


def _members(items: int) -> Iterator[int]:
    while items:
        yield (lowest := items & -items).bit_length() - 1
        items ^= lowest
