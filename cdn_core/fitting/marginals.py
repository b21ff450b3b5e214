"""The first stage of fitting a mixed CDN: each variable's marginal given its parents.

A marginal uses every row that holds its variable and its parents. The number of experts is chosen on at most
`SEARCH_ROWS` of them, and the final parameters are fitted to all.
"""

from dataclasses import dataclass, replace

import numpy as np

from cdn_core.fitting import experts
from cdn_core.fitting.conditional import Conditional
from cdn_core.fitting.dataset import Dataset
from cdn_core.fitting.experts import ExpertsFit
from cdn_core.fitting.probit import fit_probit
from cdn_core.fitting.selection import Selector
from cdn_core.fitting.tables import TableFit, fit_table, table_applies
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.progress import Ticker
from cdn_core.types import Array

SEARCH_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class MarginalFit:
    """A conditional with the rows that it was fitted to, which fix its units."""

    conditional: Conditional
    rows: Dataset
    keep_experts: bool = False

    @property
    def marginal(self) -> Marginal:
        if self.keep_experts and isinstance(self.conditional, ExpertsFit):
            return self.conditional.experts(self.rows)
        return self.conditional.marginal(self.rows)

    @property
    def is_floored(self) -> bool:
        """Whether some variance sits on the floor."""
        fit = self.conditional
        return isinstance(fit, ExpertsFit) and bool(
            np.exp(2 * fit.mixture.log_scales.min()) < 1.001 * self.rows.floor[fit.name]
        )

    def moved(self, step: Array) -> "MarginalFit":
        """See `Conditional.moved`."""
        return replace(self, conditional=self.conditional.moved(step, self.rows))


def choose_marginal(
    rows: Dataset,
    name: str,
    parents: tuple[str, ...],
    most_experts: int,
    rng: np.random.Generator,
    tick: Ticker,
) -> MarginalFit:
    """The family and number of experts that score best."""
    selector = Selector(rows.at_most(SEARCH_ROWS, rng), tick, most_experts)
    return finish_marginal(rows, selector.resized(selector.simplest(name, parents)), tick)


def can_keep(like: Marginal, rows: Dataset, name: str) -> bool:
    """Whether this marginal's family suits the types of these columns."""
    if isinstance(like, ProbabilityTable):
        return name in rows.levels and table_applies(rows, name, like.parents)
    return isinstance(like, OrderedProbit if name in rows.levels else LinearGaussian | Experts)


def keep_marginal(
    rows: Dataset, name: str, like: Marginal, rng: np.random.Generator, tick: Ticker
) -> MarginalFit:
    """The family of `like`, with as many experts."""
    if isinstance(like, ProbabilityTable):
        return MarginalFit(fit_table(rows, name, like.parents), rows)
    if isinstance(like, OrderedProbit):
        return MarginalFit(fit_probit(rows, name, like.parents, tick), rows)
    sample = rows.at_most(SEARCH_ROWS, rng)
    fit = experts.fit_linear(sample, name, like.parents)
    while isinstance(like, Experts) and len(fit.mixture) < len(like.scales):
        fit = experts.grown(sample, fit, tick)
    return replace(finish_marginal(rows, fit, tick), keep_experts=isinstance(like, Experts))


def finish_marginal(rows: Dataset, chosen: Conditional, tick: Ticker) -> MarginalFit:
    """The chosen family, fitted to convergence on all the rows."""
    if isinstance(chosen, ExpertsFit):
        return MarginalFit(experts.polished(rows, chosen, tick), rows)
    if isinstance(chosen, TableFit):
        return MarginalFit(fit_table(rows, chosen.name, chosen.parents), rows)
    return MarginalFit(fit_probit(rows, chosen.name, chosen.parents, tick), rows)
