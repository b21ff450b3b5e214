"""Maximum likelihood for a district's marginals and copulas together.

The slides' two stages are consistent only if no variable shares a bidirected edge with one of its ancestors.
Otherwise a variable's noise depends on its parents, and regressing on them is biased: with ``Z -> X -> Y`` and
``X <-> Y`` it mistakes confounding for effect. The joint fit starts from the two-stage one, and a weak pull
towards that start settles whatever the data do not identify.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from cdn_core.factors.tables import log_tables
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.copulas import copula_range
from cdn_core.fitting.dataset import Dataset
from cdn_core.fitting.likelihood import row_changes
from cdn_core.fitting.marginals import MarginalFit
from cdn_core.fitting.optimise import STEP, Objective, Outcome, climb
from cdn_core.fitting.ticker import Ticker
from cdn_core.graphs.admg import ADMG
from cdn_core.models.measure import log_measure_gradient
from cdn_core.models.mixed.districts import copula_roles
from cdn_core.types import Array

MOST_JOINT_PARAMETERS = 300
JOINT_ROWS = 20_000
_PULL = 0.1


def is_confounded(graph: ADMG, district: Sequence[str]) -> bool:
    """Whether some member shares a bidirected edge with one of its ancestors."""
    return any(not graph.ancestors([name]).isdisjoint(graph.spouses(name)) for name in district)


def joint_fit(
    fits: Mapping[str, MarginalFit], copulas: Sequence[UnitCopula], data: Dataset, tick: Ticker
) -> tuple[dict[str, MarginalFit], list[UnitCopula], float, Outcome]:
    """The marginals, the copulas and their log-likelihood, on rows with no missing values."""
    joint = JointObjective(fits, copulas, data, tick)
    point, value, outcome = climb(joint, joint.bounds, len(data), tolerance=1e-4)
    return *joint.at(point), value, outcome


class JointObjective:
    """The log-likelihood and its gradient by the marginals' coordinates, followed by the copulas'."""

    def __init__(
        self, fits: Mapping[str, MarginalFit], copulas: Sequence[UnitCopula], data: Dataset, tick: Ticker
    ) -> None:
        self.fits, self.rows, self.tick = fits, data.values, tick
        self.scopes = [copula.variables for copula in copulas]
        self.copulas = Objective(copulas, [], range(len(copulas)), copula_range, tick)
        self.ends = np.cumsum([fit.conditional.size for fit in fits.values()])
        self.bounds = np.vstack([np.tile([-10.0, 10.0], (self.ends[-1], 1)), self.copulas.bounds])

    def at(self, point: Array) -> tuple[dict[str, MarginalFit], list]:
        """The marginals and copulas at this point."""
        *steps, rest = np.split(point, self.ends)
        fits = {name: fit.moved(step) for (name, fit), step in zip(self.fits.items(), steps, strict=True)}
        return fits, self.copulas.factors_at(rest)

    def __call__(self, point: Array) -> tuple[float, Array]:
        fits, copulas = self.at(point)
        roles, log_rest = copula_roles(
            {name: fit.marginal for name, fit in fits.items()}, self.scopes, self.rows
        )
        values, gradients = log_measure_gradient(copulas, roles)
        *steps, rest = np.split(point, self.ends)
        differences = []
        for (name, fit), step in zip(self.fits.items(), steps, strict=True):
            touching = [i for i, scope in enumerate(self.scopes) if name in scope]
            for nudge in STEP * np.eye(len(step)):
                self.tick()
                sides = [
                    copula_roles({name: fit.moved(step + s * nudge).marginal}, self.scopes, self.rows)
                    for s in (-1, 1)
                ]
                before, after = (log_tables([copulas[i] for i in touching], roles | own) for own, _ in sides)
                through_tables = sum(map(row_changes, (gradients[i] for i in touching), before, after))
                differences.append(np.sum(through_tables + sides[1][1] - sides[0][1]))
        for index, *pair in self.copulas.moves(rest):
            self.tick()
            differences.append(row_changes(gradients[index], *log_tables(pair, roles)).sum())
        pulled = np.r_[point[: self.ends[-1]], np.zeros_like(rest)]
        value = float(np.sum(np.asarray(values) + log_rest) - 0.5 * _PULL * pulled @ pulled)
        return value, np.array(differences) / (2 * STEP) - _PULL * pulled
