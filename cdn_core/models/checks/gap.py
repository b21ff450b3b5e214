"""One number for how far a model is from a claim: 4 max |F(a, b | c) - F(a | c) F(b | c)|.

It is 0 under independence and at most 1, and no increasing change of scale alters it. Being made of CDFs it
serves continuous, ordinal and singular models, and sets of variables jointly. The maximum is over probes: the
levels of ordinal variables and conditional quantiles of continuous ones. An unordered variable has no CDF, so
its probes are that it equals each level. The graph's verdict plays no part.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cdn_core.display import Stated
from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, as_claim, require_both_sides
from cdn_core.graphs.names import Name, Phrase, joined, named
from cdn_core.graphs.sample_selection import require_unselected
from cdn_core.models.approximate import error_of, rounded_up
from cdn_core.models.checks.evidence import evidence_of, with_typical_values
from cdn_core.models.checks.probe_points import Probes, marks_of
from cdn_core.models.events import Event, batch_of, require_possible
from cdn_core.models.model import Model
from cdn_core.models.weighted_samples import cdf_dimensions, settings_at, weighted_samples
from cdn_core.progress import checkpoint
from cdn_core.types import Array

ROUNDING = 1e-9
"""The gap that rounding alone can leave in an exact model."""

MAX_SIDE = 20
_COARSE = 0.01
_POOR = 0.05  # a tolerance that samples can usually better
_CAREFUL_QUERIES = 6
_MANY_DIMENSIONS = 12  # past these, samples give a smaller error than an integral for each probe
_SAMPLES, _SAMPLE_SIZE, _LEAST_SAMPLE_SIZE = 16, 2**14, 2**10
_STANDARD_ERRORS = 4.0


@dataclass(frozen=True, repr=False)
class Gap(Stated):
    """How far the current parameters are from satisfying ``claim``, whose conditions all have values.

    Attributes
    ----------
    value, tolerance
        The gap, and the most that rounding or the model's stated integration error could make of zero.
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
        """Whether the tolerance comes from numerical integration."""
        return self.tolerance > 2 * ROUNDING

    @property
    def conclusive(self) -> bool:
        """False if the gap is within an integration error that is large enough to hide a real one."""
        return not self.holds or self.tolerance <= _COARSE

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
        error, tried = rounded_up(self.tolerance), "at the points tried " * (not self.exhaustive)
        if not self.holds:
            digits = 2 if error > self.value / 100 else 3
            if error >= float(f"{self.value:.2g}"):  # which would read as no dependence
                error = rounded_up(self.tolerance, 2)
            size = f"{self.value:.{digits}g}"
            # The error is that of one pair of probes. Another pair's may hide a larger difference.
            found = (
                f"the gap is at least {size} ± {error:g}" if self.approximate else f"{tried}the gap is {size}"
            )
            return Phrase(f"{where}, ", who, f" are dependent: {found}, out of 1.")
        if not self.conclusive:
            return Phrase(
                f"{where}, the gap of ",
                who,
                f" is {self.value:.1g}, within an integration error of ",
                f"{error:g}: too coarse to rule out dependence.",
            )
        finding = "are independent" if self.exhaustive and not self.approximate else "show no dependence"
        limit = f"the integration error, {error:g}" if self.approximate else "rounding"
        return Phrase(f"{where}, ", who, f" {finding}: {tried}the gap is 0, to within {limit}.")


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


def gaps_at(model: Model, claim: Claim, condition: Event, marks: Mapping[str, Array]) -> list[Gap]:
    """The gap at each setting of ``condition``, whose points lie along one axis."""
    a, b = Probes(claim.a, marks, model.types), Probes(claim.b, marks, model.types)
    log_event = model.restricted(claim.a + claim.b, condition)  # refuses impossible evidence that cancels
    places = list(range(math.prod(batch_of(condition))))
    deep = cdf_dimensions(model, claim.a + claim.b, condition) > _MANY_DIMENSIONS
    sampled = _sampled_gaps(model, claim, a, b, condition, places) if deep else {}
    if len(sampled) == len(places):
        return list(sampled.values())
    # An approximate model spends a fixed effort on each query, so several smaller ones are more accurate.
    for queries in (1, min(_CAREFUL_QUERIES, len(a))):
        parts = [
            log_event({**a.event(axis=1, rows=rows), **b.event(axis=0), **condition})
            for rows in np.array_split(np.arange(len(a)), queries)
        ]
        logs, errors = (
            np.concatenate(list(map(np.asarray, parts))),
            np.concatenate(list(map(error_of, parts))),
        )
        require_possible(logs[0, 0], condition, model.levels)
        gaps = [_gap(claim, a, b, *_differences(logs[..., k], errors[..., k])) for k in range(logs.shape[2])]
        if all(gap.conclusive for gap in gaps):
            break
    poor = [place for place in places if gaps[place].tolerance > _POOR]
    if poor and not deep:
        sampled = _sampled_gaps(model, claim, a, b, condition, poor)
    for place in sampled.keys() & poor:
        gaps[place] = min(gaps[place], sampled[place], key=lambda gap: gap.tolerance)
    return gaps


def _sampled_gaps(
    model: Model, claim: Claim, a: Probes, b: Probes, condition: Event, places: list[int]
) -> dict[int, Gap]:
    """The gaps at some settings, from weighted samples; none for those whose weights are too uneven."""
    size = max(_SAMPLE_SIZE // math.prod(batch_of(condition)), _LEAST_SAMPLE_SIZE)
    signed: dict[int, list[Array]] = {place: [] for place in places}
    seeds = range(1, _SAMPLES + 1)  # 0 chose the marks
    for samples in weighted_samples(
        model, claim.a + claim.b, settings_at(condition, np.array(places)), size, seeds
    ):
        for place, sample in zip(places, samples, strict=True):
            checkpoint()
            if sample and place in signed:
                draws, shares = sample
                joint = (a.met_by(draws, place) * shares) @ b.met_by(draws, place).T
                signed[place].append(4 * (joint - joint[:, :1] * joint[:1]))
            else:
                signed.pop(place, None)
        if not signed:
            break
    gaps = {}
    for place, each in signed.items():
        # Too few draws meet a rare pair of probes for its own scatter to tell, so all take the largest.
        error = _STANDARD_ERRORS * np.std(each, axis=0, ddof=1).max() / math.sqrt(_SAMPLES)
        differences = np.abs(np.mean(each, axis=0))
        gaps[place] = _gap(claim, a, b, differences, np.full_like(differences, ROUNDING + error))
    return gaps


def _differences(logs: Array, log_errors: Array) -> tuple[Array, Array]:
    """The gap at each pair of probes, and its error."""
    # Probe 0 bounds nothing: the corner is the condition itself; the first column and row are marginals.
    joint, relative = np.exp(logs - logs[0, 0]), np.minimum(log_errors, 1.0)
    apart = joint[:, :1] * joint[:1]
    differences = 4 * np.abs(joint - apart)
    errors = joint * relative + apart * (relative[:, :1] + relative[:1])
    errors = ROUNDING + 4 * (errors + np.abs(2 * apart - joint) * relative[0, 0])
    errors[0] = errors[:, 0] = ROUNDING  # there the two sides of the comparison are the same number
    return differences, errors


def _gap(claim: Claim, a: Probes, b: Probes, differences: Array, errors: Array) -> Gap:
    excess = np.maximum(differences - errors, 0)
    value, tolerance = differences.max(), errors.max()
    if excess.any():
        largest = np.where(excess > 0, differences, 0).argmax()
        value, tolerance = differences.flat[largest], errors.flat[largest]
    # Within the tolerance the largest pair is noise, and the picture should not jump about with it.
    row, column = np.unravel_index((excess * np.outer(a.single, b.single)).argmax(), excess.shape)
    pair = claim.a[a.choices[row].argmax()], claim.b[b.choices[column].argmax()]
    return Gap(claim, float(value), float(tolerance), pair, a.exhaustive and b.exhaustive)
