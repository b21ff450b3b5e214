"""The gap of a claim as one conditioning value moves. Min-independence is its zero at the lowest level."""

from dataclasses import dataclass, replace

import numpy as np

from cdn_core.display import Block, Displayed, Rows
from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim
from cdn_core.models.axis import Axis
from cdn_core.models.checks.evidence import evidence_of, role_at
from cdn_core.models.checks.gap import Gap, gaps_at, measurable, measure_gap
from cdn_core.models.checks.probe_points import marks_of
from cdn_core.models.checks.shifts import only_shifts
from cdn_core.models.events import Event, map_points
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS
from cdn_core.models.model import ROUGH_SIZE, Model
from cdn_core.models.weighted_samples import cdf_dimensions
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_POINTS = 15


@dataclass(frozen=True, eq=False, repr=False)
class GapCurve(Displayed):
    """The gap and its tolerance at each point of ``axis``; NaN where the conditions are impossible.

    ``relation`` is "=", "≤" or "do": how the variable stands to each point.
    """

    axis: Axis
    relation: str
    gaps: Array
    tolerances: Array

    @property
    def significant(self) -> Array:
        """The gaps as they are to be drawn: 0 wherever one is within its tolerance."""
        return np.where(self.gaps <= self.tolerances, 0.0, self.gaps)

    @property
    def noise(self) -> float:
        """The largest tolerance."""
        return float(np.nanmax([0.0, *self.tolerances]))

    def _blocks(self) -> list[Block]:
        name = self.axis.name
        head = [
            f"do({name} = …)" if self.relation == "do" else f"{name} {self.relation} …",
            "gap",
            "tolerance",
        ]
        rows = zip(self.axis.labels, self.significant, self.tolerances, strict=True)
        return [Rows(head, rows, len(self.gaps))]


def value_axis(model: Model, name: str) -> Axis:
    """The values worth trying for a condition, as on a slider: all levels, or about the middle 96%."""
    if levels := model.types[name].levels:
        return Axis.of_levels(name, levels)
    low, high = np.quantile(model.typical_sample(ROUGH_SIZE)[name], [0.02, 0.98])
    return Axis.between(name, low, high, _POINTS)


def gap_curve(model: Model, claim: Claim | str, name: str) -> GapCurve:
    """Measure the gap of a claim as one condition moves, while the others are held.

    A variable at its minimum is given at each of its levels in turn.

    Parameters
    ----------
    model
        The distribution, with its current parameters.
    claim
        A `Claim` or its text.
    name
        The conditioning variable to move.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> pmf = [[0.4, 0.1], [0.1, 0.4]]
    >>> chain = cdn.CDN([cdn.Table(["A", "B"], pmf), cdn.Table(["B", "C"], pmf)])
    >>> cdn.gap_curve(chain, "A _||_ C | B", "B").gaps.round(2).tolist()
    [0.0, 0.16]
    """
    return curve_through(model, claim, name)


def curve_through(model: Model, claim: Claim | str, name: str, known: Gap | None = None) -> GapCurve:
    """`gap_curve`, which may be spared its work by a gap that is ``known`` at any value of ``name``."""
    claim = measurable(model, claim)
    moving = next((each for each in claim.conditions if each.name == name), None)
    if moving is None:
        raise QueryError(f'"{name}" is not among the conditions of {claim}.')
    axis, evidence = value_axis(model, name), evidence_of(model, claim)
    relation = {"do": "do", "at_most": "≤"}.get(moving.kind, "=")
    condition = dict(evidence.event)
    if moving.kind != "do":
        condition[name] = role_at(model, moving, axis.points)
    slow = cdf_dimensions(evidence.model, claim.a + claim.b, condition) > LATTICE_DIMENSIONS
    if slow and only_shifts(model, claim, moving) and _possible(evidence.model, evidence.event).all():
        gap = known or measure_gap(model, claim)
        possible = np.broadcast_to(_possible(evidence.model, condition), len(axis.points))
        return GapCurve(axis, relation, *np.where(possible, [[gap.value], [gap.tolerance]], np.nan))
    if moving.kind == "do":  # each value has a model of its own
        points = []
        for value in axis.levels or axis.points.tolist():
            checkpoint()
            moved = [replace(each, value=value) if each is moving else each for each in claim.conditions]
            evidence = evidence_of(model, Claim(claim.a, claim.b, moved))
            points.append(_gaps(evidence.model, claim, evidence.event, 1, len(axis.points)))
        gaps, tolerances = np.hstack(points)
    else:
        gaps, tolerances = _gaps(evidence.model, claim, condition, len(axis.points), len(axis.points))
    return GapCurve(axis, relation, gaps, tolerances)


def _possible(model: Model, condition: Event) -> Array:
    return np.isfinite(np.atleast_1d(np.asarray(model.log_event(condition) if condition else 0.0)))


def _gaps(model: Model, claim: Claim, condition: Event, count: int, points: int) -> Array:
    """The gaps and their tolerances at the ``count`` settings of ``condition``, out of so many ``points``."""
    possible, measured = _possible(model, condition), np.full((2, count), np.nan)
    if possible.any():
        condition = map_points(condition, lambda x: x[possible] if x.ndim else x)
        found = gaps_at(model, claim, condition, marks_of(model, claim, condition), points)
        measured[:, possible] = np.array([(gap.value, gap.tolerance) for gap in found]).T
    return measured
