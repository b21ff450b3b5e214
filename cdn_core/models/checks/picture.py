"""The picture of a claim: p(a, b | conditions) on a grid, the product of its marginals, and their difference.

The marginals are queries of their own, not sums over the grid, so cutting off the tails leaves no false
pattern.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cdn_core.display import Block, Displayed
from cdn_core.errors import QueryError, SingularError
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.names import Name, Phrase, joined
from cdn_core.models.approximate import error_of, exp
from cdn_core.models.axis import Axis
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.checks.gap import ROUNDING, Gap, gaps_at, measurable
from cdn_core.models.checks.probe_points import marks_of
from cdn_core.models.events import Event
from cdn_core.models.model import Model
from cdn_core.models.refinement import kept
from cdn_core.types import Array

_SIZES = range(2, 513)
_MARGIN = 0.08
_ROUGH, _FAINT = 0.05, 0.01  # shares of a colour scale
_SIGNIFICANT = 10  # an error is a 99% bound, which a few of a picture's many cells pass
_KINDS: tuple[Literal["density", "hybrid", "mass"], ...] = ("density", "hybrid", "mass")


@dataclass(frozen=True, eq=False, repr=False)
class Picture(Displayed):
    """One pair's joint distribution beside what independence would make it.

    Attributes
    ----------
    kind
        What the arrays hold. "hybrid" is a density in one variable and a mass in the other; "cdf" is used
        when the pair has no joint density.
    joint, product, error
        Arrays indexed ``[x, y]``; ``error`` is the most that computation could add to their difference.
    gap
        The gap of the whole claim, which for sets is more than this pair shows.
    """

    x: Axis
    y: Axis
    kind: Literal["density", "hybrid", "mass", "cdf"]
    joint: Array
    product: Array
    error: Array
    gap: Gap

    @property
    def difference(self) -> Array:
        """The joint less the product; NaN where its error is unknown, or above the peak."""
        return np.where(self._known, self.joint - self.product, np.nan)

    @property
    def significant(self) -> Array:
        """`difference` as it is to be drawn: 0 wherever it is within its error, and all over if `flat`."""
        difference = self.difference
        return difference * ((np.abs(difference) > self.error) & (not self.flat)) + 0.0

    @property
    def noise(self) -> float:
        """The largest error that is known."""
        return float(self.error.max(initial=0.0, where=self._known))

    @property
    def rough(self) -> bool:
        """Whether the error is large enough to hide a difference that the eye would notice."""
        return self.noise > _ROUGH * self.peak or not self._known.all()

    @property
    def peak(self) -> float:
        """The top of a colour scale for `joint` and `product`, which should share one."""
        return float(max(self.joint.max(), self.product.max()))

    @property
    def flat(self) -> bool:
        """Whether the difference is nowhere more than its error, or nowhere far more and the gap is zero."""
        return not self._exceeds(_SIGNIFICANT if self.gap.holds else 1)

    @property
    def difference_limit(self) -> float:
        """The end of a symmetric colour scale for `difference`, on which mere error stays blank."""
        limit = np.nanmax(np.abs(self.difference)) if self._exceeds(_SIGNIFICANT) else self.peak
        return float(max(limit, 5 * self.noise))

    @property
    def caption(self) -> Phrase:
        """What a reader must know so as not to misread the picture; often nothing."""
        notes, unseen = [], self.flat and not (self.gap.holds or self.rough)
        if len(self.gap.claim.a + self.gap.claim.b) > 2:
            notes.append(Phrase("Only the pair ", Name(self.x.name), ", ", Name(self.y.name), " is drawn."))
            if unseen:
                notes.append(Phrase("It shows no dependence, yet the sets are dependent."))
        elif unseen:
            notes.append(Phrase("The dependence is too slight for this grid to show."))
        if self.noise > _ROUGH * self.peak:
            notes.append(
                Phrase(f"The picture is rough: its error is up to {self.noise / self.peak:.0%} of its peak.")
            )
        if not self.flat and self.noise > _FAINT * self.difference_limit:
            notes.append(Phrase("A difference within its error is drawn as 0."))
        if not self._known.all():
            notes.append(Phrase("The difference is left blank where its error is unknown."))
        if self.kind == "cdf":
            notes.append(Phrase("There is no joint density here, so these are CDFs."))
        return joined(" ", notes)

    @property
    def _known(self) -> Array:
        return self.error <= self.peak

    def _exceeds(self, errors: float) -> bool:
        return bool((np.abs(self.difference) > errors * self.noise).any())

    def _blocks(self) -> list[Block]:
        return [
            f"The picture of {self.gap.claim}; explorer.plot_claim draws it.",
            self.gap.sentence,
            self.caption,
        ]


def claim_picture(
    model: Model,
    claim: Claim | str,
    pair: tuple[str, str] | None = None,
    size: int = 48,
    *,
    spans: Mapping[str, tuple[float, float]] | None = None,
) -> Picture:
    """Compute the picture of ``claim`` for the model's current parameters.

    Parameters
    ----------
    model
        The distribution.
    claim
        A `Claim` or its text. A condition without a value gets a typical one, as in ``picture.gap.claim``.
    pair
        One variable from each side to draw; by default the pair with the largest gap.
    size
        The number of points along a continuous axis.
    spans
        The range to draw of a continuous variable, by name; by default most of its distribution.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> chain = cdn.CDN([cdn.Sigmoid(["A", "B"]), cdn.Sigmoid(["B", "C"])])
    >>> picture = cdn.claim_picture(chain, "A _||_ C")
    >>> picture.kind, picture.joint.shape, picture.flat
    ('density', (48, 48), True)
    """
    claim = measurable(model, claim)
    if pair is not None and not (pair[0] in claim.a and pair[1] in claim.b):
        raise QueryError(f"The pair to draw takes one variable from each side of {claim}, got {pair}.")
    if size not in _SIZES:
        raise QueryError(f"An axis takes {_SIZES[0]} to {_SIZES[-1]} points, got {size}.")
    evidence = evidence_of(model, claim)
    key, model, condition = (id(model), claim), evidence.model, evidence.event
    marks = marks_of(model, claim, condition)
    gap = kept(lambda: key, lambda: gaps_at(model, claim, condition, marks)[0])  # once for all rounds
    x, y = (_axis(model, name, marks[name], size, spans or {}) for name in pair or gap.pair)
    try:
        arrays = _arrays(model, x, y, condition)
    except SingularError:
        return Picture(x, y, "cdf", *_arrays(model, x, y, condition, at_most=True), gap)
    return Picture(x, y, _KINDS[model.types[x.name].discrete + model.types[y.name].discrete], *arrays, gap)


def _axis(model: Model, name: str, marks: Array, size: int, spans: Mapping[str, tuple[float, float]]) -> Axis:
    if levels := model.types[name].levels:
        return Axis.of_levels(name, levels)
    if name in spans:
        return Axis.between(name, *spans[name], size)
    low, high = marks.min(), marks.max()
    margin = _MARGIN * (high - low)
    return Axis.between(name, low - margin, high + margin, size)


def _arrays(
    model: Model, x: Axis, y: Axis, condition: Event, at_most: bool = False
) -> tuple[Array, Array, Array]:
    across, down = {x.name: x.role(1, at_most)}, {y.name: y.role(0, at_most)}
    joint, first, second = (
        exp(model.log_conditional(event, condition, grid=True)) for event in (across | down, across, down)
    )
    with np.errstate(invalid="ignore"):  # an unknown error is infinite, and stays unknown beside a zero
        error = error_of(joint) + error_of(first) * second + first * error_of(second) + ROUNDING * joint
    return np.asarray(joint), first * second, error
