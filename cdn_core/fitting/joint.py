"""Maximum likelihood for a district's marginals and copulas together.

The slides' two stages are consistent only if no variable shares a bidirected edge with one of its ancestors.
Otherwise a variable's noise depends on its parents, and regressing on them is biased: with ``Z -> X -> Y``
and ``X <-> Y`` it mistakes confounding for effect. The joint fit starts from the two-stage one, and a weak
pull towards that start settles whatever the data do not identify.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from cdn_core.factors.roles import Role
from cdn_core.factors.tables import log_tables
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.climb import Outcome, climb
from cdn_core.fitting.copulas import copula_range
from cdn_core.fitting.dataset import Dataset
from cdn_core.fitting.likelihood import STEP, row_slopes
from cdn_core.fitting.marginals import MarginalFit
from cdn_core.fitting.optimise import Objective
from cdn_core.graphs.admg import ADMG
from cdn_core.models.measure import log_measure, log_measure_gradient
from cdn_core.models.mixed.districts import copula_roles
from cdn_core.progress import Ticker
from cdn_core.types import Array

MOST_JOINT_PARAMETERS = 300
JOINT_ROWS = 20_000
_PULL = 0.1
_REACH = 20.0
_TOLERANCE = 3e-3


def is_confounded(graph: ADMG, district: Sequence[str]) -> bool:
    """Whether some member shares a bidirected edge with one of its ancestors."""
    return any(not graph.ancestors([name]).isdisjoint(graph.spouses(name)) for name in district)


def joint_fit(
    fits: Mapping[str, MarginalFit], copulas: Sequence[UnitCopula], data: Dataset, tick: Ticker
) -> tuple[dict[str, MarginalFit], Outcome]:
    """The marginals at the joint maximum, on rows with no missing values."""
    joint = JointObjective(fits, copulas, data, tick)
    point, _, outcome = climb(joint, _TOLERANCE)
    return joint.at(point)[0], outcome


class JointObjective:
    """The log-likelihood and its gradient by the marginals' coordinates, followed by the copulas'."""

    def __init__(
        self, fits: Mapping[str, MarginalFit], copulas: Sequence[UnitCopula], data: Dataset, tick: Ticker
    ) -> None:
        self.fits, self.rows, self.tick = fits, data.values, tick
        self.scopes = [copula.variables for copula in copulas]
        self.copulas = Objective(copulas, [], range(len(copulas)), copula_range, tick)
        self.ends = np.cumsum([fit.conditional.size for fit in fits.values()])
        least = np.concatenate([fit.conditional.least_step(fit.rows) for fit in fits.values()])
        own = np.column_stack([np.maximum(least, -_REACH), np.full(len(least), _REACH)])
        self.bounds = np.vstack([own, self.copulas.bounds])
        self.pull = _PULL * (np.arange(len(self.bounds)) < self.ends[-1])

    def at(self, point: Array) -> tuple[dict[str, MarginalFit], list]:
        """The marginals and copulas at this point."""
        *steps, rest = np.split(point, self.ends)
        fits = {name: fit.moved(step) for (name, fit), step in zip(self.fits.items(), steps, strict=True)}
        return fits, self.copulas.factors_at(rest)

    def value(self, point: Array) -> float:
        self.tick()
        fits, copulas = self.at(point)
        roles, log_rest = copula_roles({v: fit.marginal for v, fit in fits.items()}, self.scopes, self.rows)
        return float(np.sum(log_measure(copulas, roles) + log_rest) - 0.5 * self.pull @ point**2)

    def slopes(self, point: Array) -> tuple[Array, Array]:
        fits, copulas = self.at(point)
        own = {name: self._roles(name, fit) for name, fit in fits.items()}
        roles = {name: role[name] for name, (role, _) in own.items()}
        by_entry, tables = log_measure_gradient(copulas, roles)[1], log_tables(copulas, roles)
        *steps, rest = np.split(point, self.ends)
        scores = []
        for (name, start), step in zip(self.fits.items(), steps, strict=True):
            touching = [i for i, scope in enumerate(self.scopes) if name in scope]
            for nudge in STEP * np.eye(len(step)):
                role, log_rest = self._roles(name, start.moved(step + nudge))
                after = zip(touching, log_tables([copulas[i] for i in touching], roles | role), strict=True)
                through_tables = sum(row_slopes(by_entry[i], tables[i], table) for i, table in after)
                scores.append(through_tables + (log_rest - own[name][1]) / STEP)
        for i, moved in self.copulas.nudged(rest):
            self.tick()
            scores.append(row_slopes(by_entry[i], tables[i], *log_tables([moved], roles)))
        matrix = np.stack(scores)
        return matrix.sum(axis=1) - self.pull * point, matrix @ matrix.T + np.diag(self.pull)

    def _roles(self, name: str, fit: MarginalFit) -> tuple[dict[str, Role], Array]:
        self.tick()
        return copula_roles({name: fit.marginal}, self.scopes, self.rows)
