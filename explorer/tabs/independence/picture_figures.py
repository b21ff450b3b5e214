"""The figures of the Picture view: three heatmaps, and the gap's curve.

`check` has a claim measured and lays the result out, off the event loop. `PictureFigures` draws it.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import CustomJS, GridPlot, PlainText, Toolbar
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import ColorBar

from cdn_core.editing.editor import AnyModel
from cdn_core.errors import CDNError
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.separation import judge
from cdn_core.models.approximate import rounded_up
from cdn_core.models.axis import Axis
from cdn_core.models.checks.breaking import comparison, is_coincidence
from cdn_core.models.checks.curve import GapCurve, curve_through, value_axis
from cdn_core.models.checks.gap import Gap, measurable
from cdn_core.models.checks.picture import Picture, claim_picture
from explorer.plots.heatmap import Heatmap
from explorer.plots.profile import Profile, ProfileCurves, curves
from explorer.plots.style import save_tool
from explorer.plots.surface import CELL_TEXTS, Surface, surface
from explorer.plots.zoom import Spans, Zoom
from explorer.shell.visit import Visit

_PANELS = ("joint", "product", "difference")
_FLAT_CURVE_TOP = 0.1
_VISIBLE_ERROR = 0.002
_JOINT = {"density": "density", "hybrid": "density", "mass": "table", "cdf": "CDF"}
_WIDE, _NARROW = 66, 6  # pixels of border, with and without a colour bar
# Or a tall tab would make ribbons of the pictures.
_SQUAT = {"max-height": "max(320px, 25vw * var(--taller, 1))"}

# In a narrow tab the colour bars give way, and the read-out still tells the values. The frames are kept
# equal, or equal distributions would look different.
_FIT_FRAMES = """
if (plots.some((plot) => !plot.outer_width)) return
const here = {sync: false}
const roomy = plots.reduce((sum, plot) => sum + plot.outer_width, 0) >= least
for (const bar of bars) bar.setv({visible: roomy}, here)
for (const plot of plots.slice(1)) plot.setv({min_border_right: roomy ? wide : narrow}, here)
const borders = plots.map((plot) => plot.outer_width - plot.inner_width)
const all = borders.reduce((sum, border) => sum + border)
if (plots.some((plot) => Math.abs(plot.inner_width - plots[0].inner_width) > 1)) {
  grid.setv({cols: borders.map((border) => `calc((100% - ${all}px) / 3 + ${border}px)`)}, here)
}
"""
_MIN_WIDTH_FOR_BARS = 620  # pixels


@dataclass(frozen=True)
class PictureRequest:
    """All that a picture depends on."""

    model: AnyModel
    claim: Claim
    pair: tuple[str, str] | None = None
    spans: Spans = field(default_factory=dict)

    def structure(self) -> object:
        """What is equal in two requests that differ in numbers only."""
        # To a slider, the minimum is one more value.
        roles = {name: "value" if role == "at_min" else role for name, role in self.claim.roles.items()}
        return self.model.graph, self.model.levels, roles


@dataclass(frozen=True)
class CurveRequest:
    """The curve of a claim over the condition ``name``, and the ``gap`` at whichever value was pictured."""

    pictured: PictureRequest
    name: str
    gap: Gap = field(compare=False)

    def structure(self) -> object:
        """What is equal in two requests that differ in numbers only."""
        return self.pictured.structure(), self.name


@dataclass(frozen=True, eq=False)
class Check:
    """A claim measured. Without a picture it has a ``fault``, and still the sliders that may mend it.

    Attributes
    ----------
    claim
        The request's claim, with a value for every condition.
    ranges
        The values worth trying for each condition.
    """

    request: PictureRequest
    claim: Claim
    ranges: dict[str, Axis]
    fault: str = ""
    picture: Picture | None = None
    surfaces: dict[str, Surface] = field(default_factory=dict)
    remark: str = ""
    coincidence: bool = False


def check(request: PictureRequest, earlier: Check | None = None) -> Check:
    """Measure a claim. What does not depend on its values is taken from ``earlier``."""
    model = request.model
    claim = measurable(model, request.claim)
    known = earlier.ranges if earlier and earlier.request.model is model else {}
    ranges = {each.name: known.get(each.name) or value_axis(model, each.name) for each in claim.conditions}
    try:
        picture = claim_picture(model, claim, request.pair, spans=request.spans)
    except CDNError as error:
        return Check(request, claim, ranges, str(error))
    remark = comparison(model, picture.gap)
    if picture.gap.holds and judge(model, claim) and not judge(model, request.claim):
        remark = "The graph implies this at these particular levels, though not at all of them."
    return Check(
        request, claim, ranges, "", picture, _surfaces(picture), remark, is_coincidence(model, picture.gap)
    )


def check_curve(request: CurveRequest, _earlier: object = None) -> GapCurve:
    """Measure a curve."""
    return curve_through(request.pictured.model, request.pictured.claim, request.name, request.gap)


def _surfaces(picture: Picture) -> dict[str, Surface]:
    x, y, shared = picture.x, picture.y, (0.0, picture.peak)
    drawn = {
        "joint": surface(x, y, picture.joint.T, scale=shared),
        "product": surface(x, y, picture.product.T, scale=shared),
        "difference": surface(x, y, picture.significant.T, limit=picture.difference_limit),
    }
    return {key: _without_leading_zeros(each) for key, each in drawn.items()}


def panel_titles(picture: Picture) -> dict[str, str]:
    """The title of each of the three heatmaps."""
    flat = "Equal within error" if picture.rough else "No difference seen"
    return {
        "joint": f"Joint {_JOINT[picture.kind]}{' under do' * bool(picture.gap.claim.do)}",
        "product": "Product of marginals",
        "difference": flat if picture.flat else "Difference",
    }


def _without_leading_zeros(drawn: Surface) -> Surface:
    """Three tables side by side have narrow cells."""
    cells = drawn.layers["cells"]
    if not cells["text"]:
        return drawn
    texts = {key: [text.replace("0.", ".") for text in cells[key]] for key in CELL_TEXTS}
    return replace(drawn, layers={**drawn.layers, "cells": {**cells, **texts}})


def without_value(claim: Claim, name: str) -> Claim:
    """The claim as a curve over ``name`` sees it, which does not change as that slider moves."""
    conditions = [
        replace(each, kind="value" if each.kind == "at_min" else each.kind, value=None)
        if each.name == name
        else each
        for each in claim.conditions
    ]
    return Claim(claim.a, claim.b, conditions)


def drawn_curve(curve: GapCurve, gap: Gap) -> ProfileCurves:
    """The curve with ``gap`` marked on it, where a gap within its error is drawn as 0."""
    axis = curve.axis
    value = next(each.value for each in gap.claim.conditions if each.name == axis.name)
    place = axis.levels.index(value) if axis.levels and isinstance(value, str) else float(value or 0)
    gaps, height = curve.significant, 0.0 if gap.holds else gap.value
    error = max(gap.tolerance, curve.noise)
    top = max(np.nanmax([height, *gaps]) or _FLAT_CURVE_TOP, min(5 * error, 1.0))
    title = {"=": f"value of {axis.name}", "do": f"value that {axis.name} is set to"}
    named = replace(axis, name=title.get(curve.relation, f"bound on {axis.name}"))
    return curves(named, {"gap": gaps}, "gap", (0.0, float(top)), mark=(place, height))


def curve_notes(curve: GapCurve) -> str:
    """What a reader must know so as not to misread the curve; often nothing."""
    notes, error = [], curve.noise
    if np.isnan(curve.gaps).any():
        notes.append("The curve is missing where the conditions cannot occur.")
    if error >= _VISIBLE_ERROR:
        most = rounded_up(error, 2)
        notes.append(f"The curve’s gaps have errors of up to {most:g}. One within its error is drawn as 0.")
    return " ".join(notes)


def _fit_frames(grid: GridPlot, plots: list[Any]) -> None:
    bars = [bar for plot in plots for bar in plot.select(type=ColorBar)]
    sizes = {"least": _MIN_WIDTH_FOR_BARS, "wide": _WIDE, "narrow": _NARROW}
    fit = CustomJS(args={"grid": grid, "plots": plots, "bars": bars, **sizes}, code=_FIT_FRAMES)
    for plot in plots:
        plot.js_on_change("outer_width", fit)
        plot.js_on_change("inner_width", fit)


class PictureFigures:
    """The data sources are ``independence-joint``, ``-product``, ``-difference`` and ``-curve``."""

    def __init__(self, visit: Visit, zoom: Zoom) -> None:
        self._zoom = zoom
        self._titles = {key: PlainText(text="") for key in _PANELS}
        # The three share a vertical axis, and the first two a colour bar; they save as one picture.
        self._heatmaps = {
            key: Heatmap(
                visit,
                f"independence-{key}",
                thumbnail=key == "joint",
                title=Title(text=title),
                toolbar_location=None,
            )
            for key, title in self._titles.items()
        }
        plots = [heatmap.pane.object for heatmap in self._heatmaps.values()]
        for plot in plots:
            zoom.attach(plot)
            plot.yaxis.visible = plot is plots[0]
            left, right = (0, _NARROW) if plot is plots[0] else (_NARROW, _WIDE)
            plot.update(min_border_left=left, min_border_right=right, min_border_top=4)
        grid = GridPlot(
            children=[(plot, 0, place) for place, plot in enumerate(plots)],
            cols="minmax(0, 1fr)",  # type: ignore[arg-type]
            toolbar=Toolbar(tools=[save_tool("independence")], logo=None),
            toolbar_location="right",
            sizing_mode="stretch_both",
        )
        _fit_frames(grid, plots)
        self.heatmaps = pn.Column(
            pn.pane.Bokeh(grid, margin=0), sizing_mode="stretch_both", margin=(0, 0, 0, 4), styles=_SQUAT
        )
        self._profile = Profile(visit, "independence-curve")
        curve = self._profile.pane.object
        curve.update(min_border_left=48, min_border_top=8, toolbar_inner=True)
        curve.toolbar.autohide = True
        self.curve = pn.Column(
            self._profile.pane, sizing_mode="stretch_both", margin=(0, 6, 0, 2), styles=_SQUAT, visible=False
        )

    def show(self, check: Check | None) -> None:
        """Draw a check's picture, or nothing."""
        picture = check.picture if check else None
        self.heatmaps.visible = picture is not None
        if check is None or picture is None:
            return
        for key, heatmap in self._heatmaps.items():
            heatmap.lay_out(check.surfaces[key])
            self._zoom.show(heatmap.pane.object, [picture.x, picture.y])
        for key, title in panel_titles(picture).items():
            self._titles[key].text = title
        for key, heatmap in self._heatmaps.items():
            heatmap.show(check.surfaces[key])

    def show_curve(self, curve: ProfileCurves | None) -> None:
        """Draw the gap's curve, or nothing."""
        self.curve.visible = curve is not None
        if curve is not None:
            self._profile.show(curve)
