"""The engine's answer by multiplying out the whole polynomial, in arithmetic that cannot underflow."""

from collections import defaultdict
from itertools import compress

import mpmath
import numpy as np


def log_coefficient(scopes, intervals, log_tables):
    """The log coefficient of all the symbols, for tables at one point."""
    polynomial = {frozenset(): mpmath.mpf(1)}
    for scope, table in zip(scopes, log_tables, strict=True):
        terms = [(frozenset(compress(scope, i)), mpmath.exp(float(log))) for i, log in np.ndenumerate(table)]
        product = defaultdict(mpmath.mpf)
        for symbols, coefficient in polynomial.items():
            for more, entry in terms:
                if symbols & more <= intervals:
                    product[symbols | more] += coefficient * entry
        polynomial = product
    return float(mpmath.log(polynomial[frozenset(name for scope in scopes for name in scope)]))


def random_tables(seed, spread, batches, zeros=0.0):
    """A small random hypergraph, its interval variables, and log tables with one of ``batches`` each."""
    rng = np.random.default_rng(seed)
    names = list("abcdef"[: rng.integers(3, 7)])
    scopes = tuple(
        tuple(rng.permutation(names)[: rng.integers(4)].tolist()) for _ in range(rng.integers(1, 8))
    )
    intervals = frozenset(name for name in names if rng.random() < 0.4)
    tables = []
    for scope in scopes:
        shape = (2,) * len(scope) + batches[rng.integers(len(batches))]
        tables.append(np.where(rng.random(shape) < zeros, -np.inf, spread * rng.normal(size=shape)))
    return scopes, intervals, tables


def at_point(scopes, log_tables, index):
    """The tables at one point of their common batch."""
    points = []
    for scope, table in zip(scopes, log_tables, strict=True):
        batch = table.shape[len(scope) :]
        own = index[len(index) - len(batch) :]
        points.append(
            table[(..., *(i if length > 1 else 0 for i, length in zip(own, batch, strict=True)))].copy()
        )
    return points
