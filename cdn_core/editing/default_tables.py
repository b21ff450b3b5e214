"""The tables of a network that is being drawn: round numbers, in which every neighbour plainly matters.

A table that still equals its default holds nobody's work, so an edit may replace it by the default of its
new shape. Any other keeps its numbers.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import MAX_TABLE_CELLS
from cdn_core.graphs.graph import Bipartite
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.ordinal import VariableType
from cdn_core.types import Array

BINARY = VariableType(("no", "yes"), ordered=False)
"""The type of a new variable in a DAG or a factor graph."""


def default_conditional(shape: Sequence[int]) -> Array:
    """A conditional table in which each parent makes later levels likelier, and explains the others away.

    It is a noisy OR squeezed into [0.1, 0.9], so that the parents are dependent at every level of the child.

    Examples
    --------
    >>> default_conditional([2, 2, 2])[..., 1]
    array([[0.1 , 0.7 ],
           [0.8 , 0.87]])
    """
    *counts, count = shape
    if not counts:
        return np.full(count, 1 / count)
    spared = np.ones(())
    for place, parent_count in enumerate(counts):
        spared = np.multiply.outer(spared, 1 - max(7 - place, 3) / 8 * np.linspace(0, 1, parent_count))
    chance, level = 0.9 - 0.8 * spared[..., None], np.arange(count)
    pmf = special.comb(count - 1, level) * chance**level * (1 - chance) ** level[::-1]
    pmf = pmf if count == 2 else 0.9 * pmf + 0.1 / count
    digits = 2 if count <= 5 else 6
    return np.diff((pmf.cumsum(axis=-1) + 1e-12).round(digits), prepend=0).round(digits)


def default_potential(shape: Sequence[int]) -> Array:
    """A factor's table that favours agreement by 4 to 1. On one variable it favours the later levels."""
    if len(shape) == 1:
        return np.arange(1.0, shape[0] + 1)
    values = np.ones(shape)
    values[(np.arange(min(shape)),) * len(shape)] = 4.0
    return values


def default_network(graph: Bipartite, types: Mapping[str, VariableType] | None = None) -> MarkovNetwork:
    """A Markov network on the drawing of ``graph``. A variable that is not in ``types`` is binary."""
    own = {name: (types or {}).get(name, BINARY) for name in graph.nodes}
    factors = {}
    for name, scope in graph.factors.items():
        shape = [len(own[variable].levels) for variable in scope]
        check_cells(f"The table of {name}", shape)
        factors[name] = Potential(scope, default_potential(shape))
    return MarkovNetwork(factors, own, graph.latent)


def check_cells(table: str, shape: Sequence[int], present: int = 0) -> None:
    """Refuse to make a table past `MAX_TABLE_CELLS`, unless it is no larger than one that is ``present``."""
    if (cells := math.prod(shape)) > max(MAX_TABLE_CELLS, present):
        raise ModelError(
            f"{table} would have {cells:,} cells, and an edit makes at most {MAX_TABLE_CELLS:,}. "
            "Use fewer levels or edges."
        )
