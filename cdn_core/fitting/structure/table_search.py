"""A second look at the graph of a table of levels that has many rows for each cell.

Regression misses an edge whose trend cancels along another path, though the edge still shows in the cells of
the contingency table. That table's likelihood alone is too noisy to orient edges. So the two scores are
blended, and the search may now also close a triangle. A cell costs a little more than the half nat that it
gains by chance.
"""

import math
from functools import cache
from itertools import combinations

import numpy as np

from cdn_core.fitting.structure.ancestral_search import AncestralSearch, MaskGraph
from cdn_core.fitting.structure.local_score import members
from cdn_core.types import Progress

_TABLE_SHARE = 0.25
_CELL_COST = 0.6
_ROWS_A_CELL = 8
_MAX_VARIABLES = 30


class TableSearch(AncestralSearch):
    """The same moves under the blended score. In a `resampled` table chance gains twice as much."""

    def __init__(self, first: AncestralSearch, resampled: bool) -> None:
        super().__init__(first.score, first.constraints, first.order, first.most_width)
        self._cell_cost = _CELL_COST * (2 if resampled else 1)
        self._sizes = [len(own.levels) for own in self.score.basis.types]
        self._joint = cache(self._find_joint)

    def applies(self, dag: MaskGraph) -> bool:
        """Whether the variables are few and have levels, no cell is blank, and each family has rows."""
        if len(self._sizes) > _MAX_VARIABLES or not (all(self._sizes) and self.score.basis.observed.all()):
            return False
        cells = max(self._cells(parents | 1 << v) for v, parents in enumerate(dag.parents))
        return _ROWS_A_CELL * cells <= self.score.rows

    def refined(self, graph: MaskGraph, progress: Progress) -> MaskGraph:
        """The best graph found from this one, by the usual moves and by new edges."""
        for _ in graph.parents:
            graph = self.run(graph, progress)
            near = [graph.neighbours(v) for v in range(len(graph.parents))]
            pairs = [(u, v) for u, v in combinations(range(len(near)), 2) if u not in near[v]]
            moves = [[(u, new, v)] for u, v in pairs if near[u] & near[v] for new in ("->", "<-", "<->")]
            best = max([graph, *map(graph.changed, moves)], key=lambda trial: round(self.value(trial), 3))
            if best is graph:
                break
            graph = best
        return graph

    def family(self, v: int, parents: int) -> float:
        """The blend of the regression's score and the table's."""
        table = self._joint(parents | 1 << v) - self._joint(parents) - self._joint(1 << v)
        table -= self.score.parent_cost * parents.bit_count()
        return _TABLE_SHARE * table + (1 - _TABLE_SHARE) * super().family(v, parents)

    def _cells(self, variables: int) -> int:
        return math.prod(self._sizes[v] for v in members(variables))

    def _find_joint(self, variables: int) -> float:
        """The log-likelihood of these variables' full table, less the cost of its cells."""
        keys = np.zeros(self.score.rows)
        for v in members(variables):
            keys = keys * self._sizes[v] + self.score.basis.filled[v]
        counts = np.unique(keys, return_counts=True)[1]
        return float(counts @ np.log(counts / len(keys))) - self._cell_cost * (self._cells(variables) - 1)
