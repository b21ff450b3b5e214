"""The order graphs of many observations, as arrays of edges (thesis, section 5.3).

A group of n rows has up to n^2 / 2 preferences. They are counted, never listed, and past a cap a uniform
sample stands for them, so building costs O(n log n + cap) a group.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cdn_core.types import Array


@dataclass(frozen=True, eq=False)
class Preferences:
    """Row ``winner[e]`` was preferred to row ``loser[e]`` in observation ``group[e]``.

    Observations are numbered from 0 and none is empty. ``kept`` is the share of each one's preferences
    that is listed.
    """

    winner: Array
    loser: Array
    group: Array
    kept: Array

    @cached_property
    def sizes(self) -> Array:
        """The number of listed preferences in each observation."""
        return np.bincount(self.group)

    @cached_property
    def choices(self) -> tuple[Array, Array]:
        """Number the distinct (observation, winner) pairs: each edge's number, and each number's group."""
        keys = self.group * (self.winner.max() + 1) + self.winner
        _, first, choice = np.unique(keys, return_index=True, return_inverse=True)
        return choice, self.group[first]


@dataclass(frozen=True, eq=False)
class Ordering:
    """One observation: of the ``rows``, one is preferred to another if its value is over ``gap`` higher.

    Only rows whose value is at least ``floor`` can be preferred.
    """

    rows: Array
    values: Array
    gap: float = 0.0
    floor: float = -np.inf


def members(codes: Array) -> list[Array]:
    """The rows of each group."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def preferences(orderings: Iterable[Ordering], cap: int, rng: np.random.Generator) -> Preferences | None:
    """At most ``cap`` preferences from each ordering, or None if there are none at all.

    >>> found = preferences([Ordering(np.arange(3), np.array([2, 0, 0]))], 10, np.random.default_rng(0))
    >>> found.winner.tolist(), found.loser.tolist()
    ([0, 0], [1, 2])
    """
    winners, losers, kept = [], [], []
    for ordering in orderings:
        order = np.argsort(ordering.values, kind="stable")
        rows, values = ordering.rows[order], ordering.values[order]
        beaten = np.searchsorted(values, values - ordering.gap) * (values >= ordering.floor)
        ends = np.cumsum(beaten)
        total = int(beaten.sum())
        if total:
            edges = np.arange(total) if total <= cap else np.sort(rng.choice(total, cap, replace=False))
            winner = np.searchsorted(ends, edges, side="right")
            winners.append(rows[winner])
            losers.append(rows[edges - (ends - beaten)[winner]])
            kept.append(len(edges) / total)
    if not winners:
        return None
    group = np.repeat(np.arange(len(winners)), [len(winner) for winner in winners])
    return Preferences(np.concatenate(winners), np.concatenate(losers), group, np.array(kept))
