"""An ordinal variable given ordinal parents: a probability table (slides, "Parameter learning").

Each row of the table has a Dirichlet prior centred on the variable's own frequencies, with the strength that
makes the data most likely. The table is the posterior mean, so no cell is zero and an unseen combination of
parents gets the overall frequencies. The score is the exact log marginal likelihood. One pass over the rows.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from cdn_core.fitting.conditional import Conditional
from cdn_core.fitting.dataset import Dataset
from cdn_core.models.mixed.defaults import table_fits
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.types import Array

PRIOR_COUNT = 0.25
"""The imaginary rows at each level, which keep levels that were never seen possible."""

_STRENGTHS = np.array([0.5, 1.0, 2.0, 4.0, 8.0, 16.0])


@dataclass(frozen=True, eq=False)
class TableFit(Conditional):
    """A fitted table; `pmf` has one row for each combination of the parents' levels."""

    pmf: Array

    def marginal(self, data: Dataset) -> ProbabilityTable:
        shape = [len(data.levels[name]) for name in (*self.parents, self.name)]
        return ProbabilityTable(self.parents, data.levels[self.name], self.pmf.reshape(shape))

    @property
    def size(self) -> int:
        return self.pmf[:, 1:].size

    def moved(self, step: Array, data: Dataset) -> Self:
        logits = np.log(self.pmf)
        logits[:, 1:] += step.reshape(len(logits), -1)
        return replace(self, pmf=special.softmax(logits, axis=1))

    def residuals(self, data: Dataset) -> Array:
        seen = data.values[self.name] == np.arange(self.pmf.shape[1])[:, None]
        return (seen - self.pmf[_cells(data, self.parents)].T)[1:]


def table_applies(data: Dataset, name: str, parents: tuple[str, ...]) -> bool:
    """Whether the parents are all ordinal and the table is small enough."""
    return table_fits([len(data.levels.get(parent, ())) for parent in parents], len(data.levels[name]))


def fit_table(data: Dataset, name: str, parents: tuple[str, ...]) -> TableFit:
    """The posterior mean table and its evidence."""
    family = (*parents, name)
    counts = np.bincount(_cells(data, family), minlength=math.prod(len(data.levels[v]) for v in family))
    counts = counts.reshape(-1, len(data.levels[name]))
    overall = counts.sum(axis=0) + PRIOR_COUNT
    overall /= overall.sum()
    totals = counts.sum(axis=1)
    rows, levels = np.nonzero(counts)
    strengths = _STRENGTHS[:, None]
    evidence = _log_rising(strengths * overall[levels], counts[rows, levels])
    evidence -= _log_rising(strengths, totals[totals > 0])
    strength = _STRENGTHS[np.argmax(evidence)]
    pmf = (counts + strength * overall) / (totals[:, None] + strength) if parents else overall[None]
    return TableFit(name, parents, float(special.logsumexp(evidence) - np.log(len(evidence))), True, pmf)


def _log_rising(start: Array, steps: Array) -> Array:
    return (special.gammaln(start + steps) - special.gammaln(start)).sum(axis=-1)


def _cells(data: Dataset, names: tuple[str, ...]) -> Array:
    """Each row's combination of these variables' levels, as one index."""
    index = np.zeros(len(data))
    for name in names:
        index = index * len(data.levels[name]) + data.values[name]
    return index.astype(int)
