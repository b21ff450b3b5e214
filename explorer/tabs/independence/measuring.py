"""The numbers behind the picture, laid out for the figures. All of this runs off the page's thread."""

from dataclasses import dataclass, field, replace

import numpy as np

from cdn_core.errors import CDNError
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.separation import judge
from cdn_core.models.approximate import rounded_up
from cdn_core.models.cdn import CDN
from cdn_core.models.checks.breaking import comparison, is_coincidence
from cdn_core.models.checks.curve import GapCurve, value_axis
from cdn_core.models.checks.gap import Gap, measurable
from cdn_core.models.checks.picture import Picture, claim_picture
from cdn_core.models.mixed.model import MixedCDN
from explorer.plots.heatmap import Axis, Surface, surface
from explorer.plots.profile import Curves, curves

PANELS = ("joint", "product", "difference")
_FLAT_CURVE_TOP = 0.1
_VISIBLE_ERROR = 0.002


@dataclass(frozen=True)
class Question:
    """All that a picture depends on."""

    model: CDN | MixedCDN
    claim: Claim
    pair: tuple[str, str] | None = None

    def is_like(self, other: "Question") -> bool:
        """Whether the two differ in numbers only, so that one's picture can briefly stand for the other's."""
        return self._outline == other._outline

    @property
    def _outline(self) -> object:
        # To a slider, the minimum is one more value.
        roles = {name: "value" if role == "at_min" else role for name, role in self.claim.roles.items()}
        return self.model.graph, self.model.levels, roles


@dataclass(frozen=True, eq=False)
class Check:
    """A claim measured. Without a picture it has a ``fault``, and still the sliders that may mend it.

    Attributes
    ----------
    claim
        The question's claim, with a value for every condition.
    ranges
        The values worth trying for each condition.
    """

    question: Question
    claim: Claim
    ranges: dict[str, Axis]
    fault: str = ""
    picture: Picture | None = None
    surfaces: dict[str, Surface] = field(default_factory=dict)
    remark: str = ""
    coincidence: bool = False


def check(question: Question, earlier: Check | None = None) -> Check:
    """Measure a claim. What does not depend on its values is taken from ``earlier``."""
    model = question.model
    claim = measurable(model, question.claim)
    known = earlier.ranges if earlier and earlier.question.model is model else {}
    ranges = {each.name: known.get(each.name) or value_axis(model, each.name) for each in claim.conditions}
    try:
        picture = claim_picture(model, claim, question.pair)
    except CDNError as error:
        return Check(question, claim, ranges, str(error))
    remark = comparison(model, picture.gap)
    if picture.gap.holds and judge(model, claim) and not judge(model, question.claim):
        remark = "The graph implies this at these particular levels, though not at all of them."
    return Check(
        question, claim, ranges, "", picture, _surfaces(picture), remark, is_coincidence(model, picture.gap)
    )


def _surfaces(picture: Picture) -> dict[str, Surface]:
    x, y, shared = picture.x, picture.y, (0.0, picture.peak)
    drawn = {
        "joint": surface(x, y, picture.joint.T, scale=shared),
        "product": surface(x, y, picture.product.T, scale=shared),
        "difference": surface(x, y, picture.significant.T, limit=picture.difference_limit),
    }
    return {key: _without_leading_zeros(each) for key, each in drawn.items()}


def _without_leading_zeros(drawn: Surface) -> Surface:
    """Three tables side by side have narrow cells."""
    cells = drawn.layers["cells"]
    if not cells["text"]:
        return drawn
    texts = [text.replace("0.", ".") for text in cells["text"]]
    return replace(drawn, layers={**drawn.layers, "cells": {**cells, "text": texts}})


def without_value(claim: Claim, name: str) -> Claim:
    """The claim as a curve over ``name`` sees it, which does not change as that slider moves."""
    conditions = [
        replace(each, kind="at_most" if each.kind == "at_most" else "value", value=None)
        if each.name == name
        else each
        for each in claim.conditions
    ]
    return Claim(claim.a, claim.b, conditions)


def drawn_curve(curve: GapCurve, gap: Gap) -> Curves:
    """The curve with ``gap`` marked on it, where a gap within its error is drawn as 0."""
    axis = curve.axis
    value = next(each.value for each in gap.claim.conditions if each.name == axis.name)
    place = axis.levels.index(value) if axis.levels and isinstance(value, str) else float(value or 0)
    real = np.append(curve.gaps[curve.gaps > curve.tolerances], [] if gap.holds else [gap.value])
    error = np.nanmax([gap.tolerance, *curve.tolerances])
    top = max(real.max() if real.size else _FLAT_CURVE_TOP, min(5 * error, 1.0))
    named = replace(axis, name=f"{'value of' if curve.relation == '=' else 'bound on'} {axis.name}")
    gaps, height = np.where(curve.gaps <= curve.tolerances, 0.0, curve.gaps), 0.0 if gap.holds else gap.value
    return curves(named, {"gap": gaps}, "gap", (0.0, float(top)), mark=(place, height))


def curve_notes(curve: GapCurve) -> str:
    """What a reader must know so as not to misread the curve; often nothing."""
    notes, error = [], np.nanmax([0.0, *curve.tolerances])
    if np.isnan(curve.gaps).any():
        notes.append("The curve is missing where the conditions cannot occur.")
    if error >= _VISIBLE_ERROR:
        notes.append(f"The curve’s error is up to {rounded_up(error):g}, and a gap within it is drawn as 0.")
    return " ".join(notes)
