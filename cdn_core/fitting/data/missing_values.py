"""Which rows a model can use exactly, and their log-likelihood when some values are missing.

In a CDN any variable marginalises exactly. In a mixed CDN a missing variable does if all its descendants are
missing too; otherwise it would have to be integrated out, and fitting drops the row.
"""

from dataclasses import dataclass

import numpy as np

from cdn_core.factors.roles import Role, Value
from cdn_core.fitting.data.dataset import Dataset, require_variation, row_keys
from cdn_core.graphs.graph import Graph
from cdn_core.models.approximate import Approximate, error_of
from cdn_core.models.events import at_level
from cdn_core.models.model import Model
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_ROWS = 100_000
"""A longer table is fitted on this many of its rows, drawn at random."""
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Rows:
    """The rows that a fit uses, how many it drops, and why."""

    data: Dataset
    dropped: int
    notes: tuple[str, ...]

    @property
    def partial(self) -> int:
        """How many of the rows have a missing value."""
        return int((~self.data.observed(self.data.names)).sum())


def exact_rows(graph: Graph, data: Dataset) -> Array:
    """A mask of the rows that hold some value, and the parents of every variable that they hold."""
    present = {name: ~np.isnan(x) for name, x in data.values.items()}
    keep = np.any(list(present.values()), axis=0)
    for parent, child in graph.directed:
        keep &= present[parent] | ~present[child]
    return keep


def usable_rows(graph: Graph, data: Dataset, rng: np.random.Generator) -> Rows:
    """The rows to fit a model on this graph to."""
    kept, notes = data.rows(exact_rows(graph, data)), []
    kept.require_rows("Fitting", data)
    if lost := len(data) - len(kept):
        why = "are empty, or lack a parent of a variable that they hold" if graph.directed else "are empty"
        notes.append(f"Dropped {lost:,} of the rows: they {why}.")
    if len(kept) > MAX_ROWS:
        notes.append(f"Used {MAX_ROWS:,} of the {len(kept):,} usable rows, drawn at random.")
        kept = kept.at_most(MAX_ROWS, rng)
    require_variation(kept)
    return Rows(kept, len(data) - len(kept), tuple(notes))


def row_log_likelihood(model: Model, data: Dataset) -> Array:
    """Each row's log density-mass, with its missing values marginalised."""
    found, errors = np.zeros((2, len(data)))
    for pattern, rows in _patterns(~np.isnan(np.column_stack(list(data.values.values())))):
        names = [name for name, there in zip(data.names, pattern, strict=True) if there]
        for part in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1) if names else ():
            checkpoint()
            logs = model.log_event({name: _role(data, name, part) for name in names})
            found[part], errors[part] = logs, error_of(logs)
    return Approximate(found, errors) if errors.any() else found


def _role(data: Dataset, name: str, rows: Array) -> Role:
    x = data.values[name][rows]
    return at_level(x) if data.types[name].discrete else Value(x)


def _patterns(present: Array) -> list[tuple[Array, Array]]:
    """Each distinct row of a boolean matrix, with the indices of the rows like it."""
    if present.all():
        return [(present[0], np.arange(len(present)))]
    keys = row_keys(present)
    order = np.argsort(keys, kind="stable")
    starts = np.unique(keys[order], return_index=True)[1]
    return [(present[rows[0]], rows) for rows in np.split(order, starts[1:])]
