"""An order for the levels of each unordered variable that a CDF needs one for (thesis section 6.1.1).

A copula or a factor joins a variable to its neighbours through its CDF, so the order to want is one along
which they rise. It is the order with the most likely ordered probit on the neighbours' normal scores. The
search starts from the first canonical correlation, and then swaps adjacent levels while that gains. An order
and its reverse are equally likely there, so the variable is turned to rise with its first neighbour, as
every family can.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cdn_core.fitting.columns import Column
from cdn_core.fitting.data.dataset import Dataset, normal_scores, orthonormal
from cdn_core.fitting.marginals.ordinal_fit import fit_probit
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.types import Array

_MAX_ROWS = 3000
_MAX_SWAPS = 60


def with_chosen_orders(
    graph: Graph, data: Dataset, columns: Sequence[Column]
) -> tuple[Dataset, tuple[Column, ...]]:
    """The rows and columns with those orders. The variables stay in ``data.unordered``, to enter by level."""
    chosen: list[str] = []
    for name in (name for name in graph.nodes if name in data.unordered):
        if isinstance(graph, ADMG):
            others = list(graph.spouses(name))
            if not others:
                continue
        else:
            others = list(
                {v: 0 for scope in graph.factors.values() if name in scope for v in scope if v != name}
            )
        if others:
            data = _reordered(data, name, _best_order(graph, data, name, others, chosen))
        chosen.append(name)
    return data, tuple(
        replace(c, levels=data.levels[c.variable], order_chosen=True) if c.variable in chosen else c
        for c in columns
    )


def _reordered(data: Dataset, name: str, order: Array) -> Dataset:
    x = data.values[name]
    places = np.r_[np.argsort(order), np.nan][np.nan_to_num(x, nan=-1).astype(int)]
    levels = tuple(data.levels[name][k] for k in order)
    return replace(data, values={**data.values, name: places}, levels={**data.levels, name: levels})


def _best_order(
    graph: Graph, data: Dataset, name: str, others: Sequence[str], ordered: Sequence[str]
) -> Array:
    rows, count = (
        data.rows(data.observed([name])).at_most(_MAX_ROWS, np.random.default_rng(0)),
        len(data.levels[name]),
    )
    level = rows.values[name].astype(int)
    blocks = [
        _noise(graph, rows, other, other in data.unordered and other not in ordered) for other in others
    ]
    features = orthonormal(np.vstack(blocks))
    if not len(features):
        return np.arange(count)
    sizes = np.bincount(level, minlength=count) + 1e-9
    sums = np.array([np.bincount(level, row, count) for row in features])
    direction = np.linalg.svd(sums / np.sqrt(sizes))[0][:, 0]
    order = np.argsort(direction @ sums / sizes, kind="stable")
    scores = {f"score {k}": row for k, row in enumerate(features)}
    table = Dataset({**scores, "level": rows.values[name]}, {"level": data.levels[name]})

    def likelihood(trial: Array) -> float:
        return fit_probit(_reordered(table, "level", trial), "level", tuple(scores)).score

    best, place = likelihood(order), 1
    for _ in range(_MAX_SWAPS if count > 2 else 0):
        trial = np.r_[order[: place - 1], order[place], order[place - 1], order[place + 1 :]].astype(int)
        if (value := likelihood(trial)) > best + 1e-6:
            order, best, place = trial, value, max(place - 1, 1)
        elif (place := place + 1) == count:
            break
    return order if np.argsort(order)[level] @ blocks[0][0] >= 0 else order[::-1]


def _noise(graph: Graph, rows: Dataset, name: str, by_level: bool) -> Array:
    """A neighbour's normal scores or contrasts, less what its parents explain; 0 where it is missing."""
    parents = graph.parents(name) if isinstance(graph, ADMG) else ()
    seen = rows.observed([name, *parents])
    if seen.sum() < 2:
        return np.zeros((1, len(rows)))
    own = rows.complete([name, *parents])
    scores = own.block(name) if by_level else normal_scores(own.values[name])[None]
    design = orthonormal(own.design(parents))
    found = np.zeros((len(scores), len(rows)))
    found[:, seen] = scores - scores @ design.T @ design
    return found
