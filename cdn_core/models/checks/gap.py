"""One number for how far a model is from a claim: 4 max |F(a, b | c) - F(a | c) F(b | c)|.

It is 0 under independence and at most 1, and no increasing change of scale alters it. Being made of CDFs it
serves continuous, ordinal and singular models, and sets of variables jointly. The maximum is over probes: the
levels of ordinal variables and conditional quantiles of continuous ones. An unordered variable has no CDF, so
its probes are that it equals each level. The graph's verdict plays no part.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context

import numpy as np

from cdn_core.display import Stated
from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, as_claim, require_both_sides
from cdn_core.graphs.names import Name, Phrase, joined, named
from cdn_core.graphs.sample_selection import require_unselected
from cdn_core.models.approximate import error_of, rounded_up
from cdn_core.models.approximate import joined as concatenated
from cdn_core.models.checks.evidence import evidence_of, with_typical_values
from cdn_core.models.checks.probe_points import Probes, marks_of
from cdn_core.models.checks.sampled_gaps import Differences, sampled_differences
from cdn_core.models.events import Event, LogEvent, batch_of, require_possible
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS
from cdn_core.models.model import Model
from cdn_core.models.weighted_samples import cdf_dimensions, settings_at
from cdn_core.types import Array

ROUNDING = 1e-9
"""The gap that rounding alone can leave in an exact model."""

MAX_SIDE = 20
_COARSE = 0.01
_CAREFUL_QUERIES = 6
_UNKNOWN = 1.0  # past this error, a log tells nothing


@dataclass(frozen=True, repr=False)
class Gap(Stated):
    """How far the current parameters are from satisfying ``claim``, whose conditions all have values.

    Attributes
    ----------
    value, tolerance
        The gap, and its error from rounding, integration or sampling. The largest difference at the probes
        lies within ``value ± tolerance``.
    pair
        The variable from each side whose own gap is largest. ``value`` is for the sets jointly.
    exhaustive
        Whether every cell of a table was compared, so that a zero proves the claim at these values.
    """

    claim: Claim
    value: float
    tolerance: float
    pair: tuple[str, str]
    exhaustive: bool

    @property
    def holds(self) -> bool:
        """Whether the gap is zero, as far as the computation can tell."""
        return self.value <= self.tolerance

    @property
    def approximate(self) -> bool:
        """Whether the tolerance comes from numerical integration or sampling."""
        return self.tolerance > 2 * ROUNDING

    @property
    def conclusive(self) -> bool:
        """False if the gap is within an error that is large enough to hide a real one."""
        return not self.holds or self.tolerance <= _COARSE

    @property
    def least(self) -> float:
        """The least that the gap can be, rounded down to one digit."""
        return float(Context(prec=1, rounding=ROUND_DOWN).create_decimal(max(self.value - self.tolerance, 0)))

    @property
    def sentence(self) -> Phrase:
        """The number and what it means."""
        a, b = self.claim.a, self.claim.b
        sides = [
            named(side) if len(side) == 1 else Phrase("{", joined(", ", map(Name, side)), "}")
            for side in (a, b)
        ]
        who = Phrase(sides[0], " and ", sides[1], ", checked jointly," if len(a + b) > 2 else "")
        where = "With these parameters and values" if self.claim.conditions else "With these parameters"
        tried, most = "at the points tried " * (not self.exhaustive), self.value + self.tolerance
        if not self.holds:
            return Phrase(f"{where}, ", who, f" are dependent: {tried}the gap is {self._size}, out of 1.")
        if not self.conclusive:
            found = f" is between 0 and {min(rounded_up(most), 1):g}: too coarse to rule out dependence."
            return Phrase(f"{where}, the gap of ", who, found)
        finding = "are independent" if self.exhaustive and not self.approximate else "show no dependence"
        limit = f"an error of {rounded_up(most):g}" if self.approximate else "rounding"
        return Phrase(f"{where}, ", who, f" {finding}: {tried}the gap is 0, to within {limit}.")

    @property
    def _size(self) -> str:
        """A gap that is not zero, with an error that also covers the rounding of its digits."""
        size = f"{self.value:.{2 if self.tolerance > self.value / 30 else 3}g}"
        if not self.approximate:
            return size
        error = rounded_up(self.tolerance + abs(float(size) - self.value))
        if error < float(size):
            return f"{size} ± {error:g}"
        # With ± it would read as no dependence.
        return f"between {self.least:g} and {min(rounded_up(self.value + self.tolerance, 2), 1):g}"


def measure_gap(model: Model, claim: Claim | str) -> Gap:
    """Measure the gap of ``claim``; a condition without a value gets a typical one.

    Parameters
    ----------
    model
        The distribution, with its current parameters.
    claim
        A `Claim` or its text.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> chain = cdn.CDN([cdn.Sigmoid(["A", "B"]), cdn.Sigmoid(["B", "C"])])
    >>> cdn.measure_gap(chain, "A _||_ C | B <= 0").holds
    True
    >>> cdn.measure_gap(chain, "A _||_ C | B").holds
    False
    """
    claim = measurable(model, claim)
    evidence = evidence_of(model, claim)
    model, condition = evidence.model, evidence.event
    return gaps_at(model, claim, condition, marks_of(model, claim, condition))[0]


def measurable(model: Model, claim: Claim | str) -> Claim:
    """Check that a claim can be measured, and give its conditions values."""
    if not isinstance(model, Model):
        raise QueryError(
            f"A numeric check needs a model, got {type(model).__name__}. For a graph, random_model gives one."
        )
    claim = as_claim(claim, model)
    require_both_sides(claim)
    require_unselected((*claim.a, *claim.b), model.graph)
    if (size := max(len(claim.a), len(claim.b))) > MAX_SIDE:
        raise QueryError(f"A numeric check takes at most {MAX_SIDE} variables on a side, got {size}.")
    return with_typical_values(model, claim)


def gaps_at(
    model: Model, claim: Claim, condition: Event, marks: Mapping[str, Array], points: int = 1
) -> list[Gap]:
    """The gap at each setting of ``condition``, whose points lie along one axis.

    Those of a curve of so many ``points`` share its effort.
    """
    a, b = Probes(claim.a, marks, model.types), Probes(claim.b, marks, model.types)
    log_event = model.restricted(claim.a + claim.b, condition)  # refuses impossible evidence that cancels
    places = range(math.prod(batch_of(condition)))
    # Past the dimensions of a lattice, samples give a far smaller error than an integral for each probe.
    deep = (dimensions := cdf_dimensions(model, claim.a + claim.b, condition)) > LATTICE_DIMENSIONS
    found = sampled_differences(model, a, b, condition, places, points) if deep else {}
    if missing := [place for place in places if place not in found]:
        # An approximate model spends a fixed effort on each query, so several smaller ones are more accurate.
        # A coarse lattice is better mended by samples.
        for queries in [1] if dimensions and not deep else sorted({1, min(_CAREFUL_QUERIES, len(a))}):
            logs = _probed(log_event, a, b, condition, missing, queries)
            require_possible(np.asarray(logs)[0, 0], settings_at(condition, missing), model.levels)
            found |= {place: _differences(logs[..., k]) for k, place in enumerate(missing)}
            if all(_gap(claim, a, b, found[place]).tolerance <= _COARSE for place in missing):
                break
    gaps = [_gap(claim, a, b, found[place]) for place in places]
    if not deep and (poor := [place for place in places if gaps[place].tolerance > _COARSE]):
        for place, sampled in sampled_differences(model, a, b, condition, poor, points).items():
            better = sampled.errors < found[place].errors
            gaps[place] = _gap(claim, a, b, Differences(*np.where(better, sampled, found[place])))
    return gaps


def _probed(
    log_event: LogEvent, a: Probes, b: Probes, condition: Event, places: list[int], queries: int
) -> Array:
    """The log measure of each pair of probes at some settings, from so many queries."""
    events = (
        {**a.event(axis=1, rows=rows), **b.event(axis=0), **condition}
        for rows in np.array_split(np.arange(len(a)), queries)
    )
    return concatenated([log_event(settings_at(event, places)) for event in events])


def _differences(logs: Array) -> Differences:
    # Probe 0 bounds nothing: the corner is the condition itself; the first column and row are marginals.
    joint, relative = np.exp(np.asarray(logs - logs[0, 0])), np.minimum(error_of(logs), _UNKNOWN)
    apart = joint[:, :1] * joint[:1]
    values = np.minimum(4 * np.abs(joint - apart), 1)
    errors = joint * relative + apart * (relative[:, :1] + relative[:1])
    errors = 4 * (errors + np.abs(2 * apart - joint) * relative[0, 0])
    unknown = relative >= _UNKNOWN
    errors[unknown | unknown[:, :1] | unknown[:1] | unknown[0, 0]] = 1.0
    # Whatever the joint CDF is, a probe that is rare or nearly certain leaves little room for a difference.
    slack = np.where(unknown | unknown[0, 0], 1.0, joint * (relative + relative[0, 0]))
    rarer = np.clip(np.minimum(joint, 1 - joint) + slack, 0, 1 / 4)
    room = 4 * np.minimum(rarer[:, :1], rarer[:1])
    errors = np.minimum(errors, np.maximum(values, room - values))
    errors[0] = errors[:, 0] = 0  # there the two sides of the comparison are the same number
    return Differences(values, errors)


def _gap(claim: Claim, a: Probes, b: Probes, differences: Differences) -> Gap:
    values, errors = differences.values, differences.errors + ROUNDING
    excess = np.maximum(values - errors, 0)
    value, tolerance = values.max(), errors.max()
    if excess.any():  # the maximum lies between the largest of the lower bounds and that of the upper
        least, most = excess.max(), min((values + errors).max(), 1 + ROUNDING)
        value, tolerance = (most + least) / 2, (most - least) / 2
    # Within the tolerance the largest pair is noise, and the picture should not jump about with it.
    row, column = np.unravel_index((excess * np.outer(a.single, b.single)).argmax(), excess.shape)
    pair = claim.a[a.choices[row].argmax()], claim.b[b.choices[column].argmax()]
    return Gap(claim, float(value), float(tolerance), pair, a.exhaustive and b.exhaustive)
