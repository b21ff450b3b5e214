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
from cdn_core.models.checks.curve import GapCurve, value_axis
from cdn_core.models.checks.gap import Gap, measurable
from cdn_core.models.checks.picture import Picture, claim_picture
from explorer.plots.heatmap import Heatmap
from explorer.plots.profile import Profile, ProfileCurves, curves
from explorer.plots.style import LEVEL_LETTERS, save_tool
from explorer.plots.surface import CELL_TEXTS, Surface, surface
from explorer.shell.visit import Visit

_PANELS = ("joint", "product", "difference")
_FLAT_CURVE_TOP = 0.1
_VISIBLE_ERROR = 0.002
_JOINT = {"density": "density", "hybrid": "density", "mass": "table", "cdf": "CDF"}
_WIDE, _NARROW = 66, 6  # pixels of border, with and without an axis or a colour bar
_AXIS_LABEL, _LETTER = 32, 8  # pixels
_SQUAT = {"max-height": "calc(25vw * var(--taller, 1))"}  # or a tall tab would make ribbons of the pictures

# Only the browser knows how wide a cell is. Numbers that cannot fit are left to the read-out.
_FIT_CELLS = """
const {x, text} = cells[0].data_source.data
if (!text.length || !plot.inner_width) return
const ems = 0.66 * Math.max(4, ...text.map((each) => each.length))
const pixels = Math.min(Math.floor(plot.inner_width / (Math.max(...x) + 1) / ems), 13)
for (const each of cells) {
  each.visible = pixels >= 8
  each.glyph.text_font_size = `${pixels}px`
}
"""

# In a narrow tab the colour bars give way, and the read-out still tells the values. Frames stay equal.
_FIT_BARS = """
const roomy = plots.reduce((sum, plot) => sum + plot.outer_width, 0) >= least
if (plots.some((plot) => !plot.outer_width)) return
for (const bar of bars) bar.visible = roomy
for (const plot of plots.slice(1)) plot.min_border_right = roomy ? wide : narrow
const more = plots[0].min_border_left - (roomy ? wide : narrow)
grid.cols = [more ? `calc((100% + ${2 * more}px) / 3)` : "minmax(0, 1fr)", "minmax(0, 1fr)", "minmax(0, 1fr)"]
"""
_FIT_TITLE = """
const full = parseInt(plot.below[0].axis_label_text_font_size)
if (plot.inner_width) plot.title.text_font_size = `${Math.min(full, Math.floor(plot.inner_width / 10))}px`
"""
_MIN_WIDTH_FOR_BARS = 620  # pixels


@dataclass(frozen=True)
class PictureRequest:
    """All that a picture depends on."""

    model: AnyModel
    claim: Claim
    pair: tuple[str, str] | None = None

    def structure(self) -> object:
        """What is equal in two requests that differ in numbers only."""
        # To a slider, the minimum is one more value.
        roles = {name: "value" if role == "at_min" else role for name, role in self.claim.roles.items()}
        return self.model.graph, self.model.levels, roles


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
        picture = claim_picture(model, claim, request.pair)
    except CDNError as error:
        return Check(request, claim, ranges, str(error))
    remark = comparison(model, picture.gap)
    if picture.gap.holds and judge(model, claim) and not judge(model, request.claim):
        remark = "The graph implies this at these particular levels, though not at all of them."
    return Check(
        request, claim, ranges, "", picture, _surfaces(picture), remark, is_coincidence(model, picture.gap)
    )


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
        notes.append(f"The curve’s error is up to {rounded_up(error):g}, and a gap within it is drawn as 0.")
    return " ".join(notes)


def _fit_bars(grid: GridPlot, plots: list[Any]) -> None:
    bars = [bar for plot in plots for bar in plot.select(type=ColorBar)]
    sizes = {"least": _MIN_WIDTH_FOR_BARS, "wide": _WIDE, "narrow": _NARROW}
    fit = CustomJS(args={"grid": grid, "plots": plots, "bars": bars, **sizes}, code=_FIT_BARS)
    for plot in plots:
        plot.js_on_change("outer_width", fit)
    plots[0].js_on_change("min_border_left", fit)


def _fit_title(plot: Any) -> None:
    fit = CustomJS(args={"plot": plot}, code=_FIT_TITLE)
    plot.js_on_change("inner_width", fit)
    plot.title.js_on_change("text_font_size", fit)


def _fit_cells(plot: Any, source: str) -> None:
    cells = [each for each in plot.renderers if each.data_source.name == source]
    fit = CustomJS(args={"plot": plot, "cells": cells}, code=_FIT_CELLS)
    plot.js_on_change("inner_width", fit)
    cells[0].data_source.js_on_change("data", fit)


class PictureFigures:
    """The data sources are ``independence-joint``, ``-product``, ``-difference`` and ``-curve``."""

    def __init__(self, visit: Visit) -> None:
        self._titles = {key: PlainText(text="") for key in _PANELS}
        # The three share a vertical axis, and the first two a colour bar; they save as one picture.
        self._heatmaps = {
            key: Heatmap(
                visit,
                f"independence-{key}",
                thumbnail=key == "joint",
                letters=18,
                title=Title(text=title),
                toolbar_location=None,
            )
            for key, title in self._titles.items()
        }
        plots = [heatmap.figure for heatmap in self._heatmaps.values()]
        for key, plot in zip(_PANELS, plots, strict=True):
            _fit_cells(plot, f"independence-{key}:cells")
            _fit_title(plot)
            plot.yaxis.visible = plot is plots[0]
            # Equal borders give equal frames, without which equal distributions would look different.
            left, right = (_WIDE, _NARROW) if plot is plots[0] else (_NARROW, _WIDE)
            plot.update(min_border_left=left, min_border_right=right, min_border_top=4)
            plot.xaxis[0].ticker.desired_num_ticks = 4  # type: ignore[union-attr]
        grid = GridPlot(
            children=[(plot, 0, place) for place, plot in enumerate(plots)],
            cols="minmax(0, 1fr)",  # type: ignore[arg-type]
            toolbar=Toolbar(tools=[save_tool("independence")], logo=None),
            toolbar_location="right",
            sizing_mode="stretch_both",
        )
        _fit_bars(grid, plots)
        self.heatmaps = pn.Column(
            pn.pane.Bokeh(grid, margin=0), sizing_mode="stretch_both", margin=(0, 0, 0, 4), styles=_SQUAT
        )
        self._profile = Profile(visit, "independence-curve", letters=24)
        curve = self._profile.pane.object
        curve.update(min_border_left=48, min_border_top=8, toolbar_inner=True)
        curve.toolbar.autohide = True
        curve.xaxis[0].ticker.desired_num_ticks = curve.yaxis[0].ticker.desired_num_ticks = 4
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
        letters = min(max(map(len, picture.y.levels or ("",))), LEVEL_LETTERS)
        self._heatmaps["joint"].figure.min_border_left = max(_WIDE, _AXIS_LABEL + _LETTER * letters)
        for key, title in panel_titles(picture).items():
            self._titles[key].text = title
        for key, heatmap in self._heatmaps.items():
            heatmap.show(check.surfaces[key])

    def show_curve(self, curve: ProfileCurves | None) -> None:
        """Draw the gap's curve, or nothing."""
        self.curve.visible = curve is not None
        if curve is not None:
            self._profile.show(curve)
