"""One number for how far a model is from a claim: 4 max |F(a, b | c) - F(a | c) F(b | c)|.

It is 0 under independence and at most 1, and no increasing change of scale alters it. Being made of CDFs it
serves continuous, ordinal and singular models, and sets of variables jointly. The maximum is over probes: the
levels of ordinal variables and conditional quantiles of continuous ones. The graph's verdict plays no part.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from cdn_core.errors import QueryError
from cdn_core.factors.roles import AtMost
from cdn_core.graphs.claims import Claim, require_both_sides
from cdn_core.graphs.phrases import Name, Phrase, joined, named
from cdn_core.models.approximate import error_of, exp
from cdn_core.models.checks.conditions import condition_event, with_typical_values
from cdn_core.models.events import Event, batch_of, require_possible
from cdn_core.models.inversion import invert
from cdn_core.models.model import Model
from cdn_core.types import Array

ROUNDING = 1e-9
"""The gap that rounding alone can leave in an exact model."""

LARGEST_SIDE = 20
SHARES = np.array([0.01, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.99])
_MOST_LEVELS = 32
_MOST_PROBES = 100


@dataclass(frozen=True)
class Gap:
    """How far the current parameters are from satisfying ``claim``, whose conditions all have values.

    Attributes
    ----------
    value, tolerance
        The gap, and the most that rounding or the model's stated integration error could make of zero.
    pair
        The variable from each side whose own gap is largest. ``value`` is for the sets jointly.
    exhaustive
        Whether every cell of an ordinal table was compared, so that a zero proves the claim at these values.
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
    def sentence(self) -> Phrase:
        """The number and what it means."""
        a, b = self.claim.a, self.claim.b
        sides = [
            named(side) if len(side) == 1 else Phrase("{", joined(", ", map(Name, side)), "}")
            for side in (a, b)
        ]
        who = Phrase(sides[0], " and ", sides[1], ", checked jointly," if len(a + b) > 2 else "")
        where = "With these parameters and values" if self.claim.conditions else "With these parameters"
        if not self.holds:
            error = f" ± {self.tolerance:.1g}" if self.approximate else ""
            return Phrase(f"{where}, ", who, f" are dependent: the gap is {self.value:.3g}{error}, out of 1.")
        finding = "are independent" if self.exhaustive and not self.approximate else "show no dependence"
        limit = f"the integration error, {self.tolerance:.1g}" if self.approximate else "rounding"
        return Phrase(f"{where}, ", who, f" {finding}: the gap of {self.value:.1g} is within {limit}.")


def measure_gap(model: Model, claim: Claim) -> Gap:
    """Measure the gap of ``claim``; a condition without a value gets a typical one.

    Examples
    --------
    >>> from cdn_core import CDN, Sigmoid
    >>> chain = CDN([Sigmoid(["A", "B"]), Sigmoid(["B", "C"])])
    >>> measure_gap(chain, Claim.of("A", "C", at_most="B")).holds
    True
    >>> measure_gap(chain, Claim.of("A", "C", given="B")).holds
    False
    """
    claim = measurable(model, claim)
    condition = condition_event(model, claim)
    return gaps_at(model, claim, condition, marks_of(model, claim, condition))[0]


def measurable(model: Model, claim: Claim) -> Claim:
    """Check that a claim can be measured, and give its conditions values."""
    require_both_sides(claim)
    if (size := max(len(claim.a), len(claim.b))) > LARGEST_SIDE:
        raise QueryError(f"A numeric check takes at most {LARGEST_SIDE} variables on a side, got {size}.")
    return with_typical_values(model, claim)


def marks_of(model: Model, claim: Claim, condition: Event) -> dict[str, Array]:
    """Where to probe each variable of the two sides: an array (marks, settings of the condition)."""
    count, marks = math.prod(batch_of(condition)), {}
    for name in claim.a + claim.b:
        if name in model.levels:
            cuts = len(model.levels[name]) - 1
            points = np.linspace(0, cuts - 1, min(cuts, _MOST_LEVELS)).round()[:, None]
        else:
            log_event = model.restricted([name], condition)
            if condition:
                require_possible(log_event(condition), condition, model.levels)
            points = invert(log_event, name, SHARES[:, None], condition)
        marks[name] = np.broadcast_to(points, (len(points), count))
    return marks


def gaps_at(model: Model, claim: Claim, condition: Event, marks: Mapping[str, Array]) -> list[Gap]:
    """The gap at each setting of ``condition``, whose points lie along one axis, by a single query."""
    (rows, all_rows), (columns, all_columns) = (
        _probes([len(marks[name]) for name in side]) for side in (claim.a, claim.b)
    )
    event = {}
    for side, probes, axis in ((claim.a, rows, 1), (claim.b, columns, 0)):
        for name, chosen in zip(side, probes.T, strict=True):
            with_infinity = np.pad(marks[name], ((1, 0), (0, 0)), constant_values=np.inf)
            event[name] = AtMost(np.expand_dims(with_infinity[chosen], axis))
    cdf = exp(model.log_conditional(event, condition))
    joint, error = np.asarray(cdf), error_of(cdf)
    # Probe 0 bounds nothing, so the first column and row are the two sides' own CDFs, and the corner is 1.
    differences = 4 * np.abs(joint * joint[0, 0] - joint[:, :1] * joint[:1])
    errors = 4 * (error + joint * error[0, 0] + error[:, :1] * joint[:1] + joint[:, :1] * error[:1])
    alone = np.outer(*((probes > 0).sum(axis=1) == 1 for probes in (rows, columns)))
    exhaustive = all_rows and all_columns
    exhaustive &= all(len(marks[name]) + 1 == len(model.levels.get(name, ())) for name in marks)
    gaps = []
    for difference, slack in zip(np.moveaxis(differences, 2, 0), np.moveaxis(errors, 2, 0), strict=True):
        tolerance = ROUNDING + float(slack.max())
        # Below the tolerance the largest pair is noise, and the picture should not jump about with it.
        row, column = np.unravel_index((difference * alone * (difference > tolerance)).argmax(), alone.shape)
        pair = claim.a[rows[row].argmax()], claim.b[columns[column].argmax()]
        gaps.append(Gap(claim, float(difference.max()), tolerance, pair, exhaustive))
    return gaps


def _probes(counts: list[int]) -> tuple[Array, bool]:
    """Rows of one mark for each variable, from 1 (0 leaves it free), and whether these are all there are."""
    if math.prod(count + 1 for count in counts) <= _MOST_PROBES:
        return np.array(list(product(*(range(count + 1) for count in counts)))), True
    rng, size = np.random.default_rng(0), len(counts)
    alone = [
        np.outer(np.ceil(count * np.array([0.25, 0.5, 0.75])), np.eye(size)[place])
        for place, count in enumerate(counts)
    ]
    # An event on all of many variables is too rare to show a gap, so a probe bounds about three of them.
    together = np.ceil(rng.random((_MOST_PROBES // 2, size)) * counts)
    together *= rng.random(together.shape) < 3 / size
    return np.unique(np.vstack([np.zeros(size), *alone, together]).astype(int), axis=0), False
