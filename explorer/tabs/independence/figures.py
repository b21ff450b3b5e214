"""The picture's figures: three heatmaps, and the gap's curve."""

from typing import Any

import panel as pn
from bokeh.models import CustomJS, GridPlot, PlainText, SaveTool, Toolbar
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import ColorBar

from explorer.plots.heatmap import Heatmap
from explorer.plots.profile import Curves, Profile
from explorer.shell.visit import Visit
from explorer.tabs.independence.measuring import PANELS, Check

_JOINT = {"density": "density", "hybrid": "density", "mass": "table", "cdf": "CDF"}
_WIDE, _NARROW = 66, 6  # pixels of border, with and without an axis or a colour bar
_SQUAT = {"max-height": "25vw"}  # an enlarged tab would stretch the pictures into ribbons

# Only the browser knows how wide a cell is. Numbers that cannot fit are left to the read-out.
_FIT_CELLS = """
const {x, text} = cells.data_source.data
if (!text.length || !plot.inner_width) return
const ems = text.some((each) => each.startsWith("−")) ? 3.3 : 2.6
const pixels = Math.min(Math.floor(plot.inner_width / (Math.max(...x) + 1) / ems), 13)
cells.visible = pixels >= 8
cells.glyph.text_font_size = `${pixels}px`
"""

# In a narrow tab the colour bars give way, and the read-out still tells the values. Frames stay equal.
_FIT_BARS = """
const roomy = plots.reduce((sum, plot) => sum + plot.outer_width, 0) >= least
if (roomy === bars[0].visible || plots.some((plot) => !plot.outer_width)) return
for (const bar of bars) bar.visible = roomy
for (const plot of plots.slice(1)) plot.min_border_right = roomy ? wide : narrow
const first = roomy ? "minmax(0, 1fr)" : `calc((100% + ${2 * (wide - narrow)}px) / 3)`
grid.cols = [first, "minmax(0, 1fr)", "minmax(0, 1fr)"]
"""
_FIT_TITLE = """
const full = parseInt(plot.below[0].axis_label_text_font_size)
if (plot.inner_width) plot.title.text_font_size = `${Math.min(full, Math.floor(plot.inner_width / 10))}px`
"""
_LEAST_FOR_BARS = 620  # pixels


def _fit_bars(grid: GridPlot, plots: list[Any]) -> None:
    bars = [bar for plot in plots for bar in plot.select(type=ColorBar)]
    sizes = {"least": _LEAST_FOR_BARS, "wide": _WIDE, "narrow": _NARROW}
    fit = CustomJS(args={"grid": grid, "plots": plots, "bars": bars, **sizes}, code=_FIT_BARS)
    for plot in plots:
        plot.js_on_change("outer_width", fit)


def _fit_title(plot: Any) -> None:
    fit = CustomJS(args={"plot": plot}, code=_FIT_TITLE)
    plot.js_on_change("inner_width", fit)
    plot.title.js_on_change("text_font_size", fit)


def _fit_cells(plot: Any, source: str) -> None:
    (cells,) = [each for each in plot.renderers if each.data_source.name == source]
    fit = CustomJS(args={"plot": plot, "cells": cells}, code=_FIT_CELLS)
    plot.js_on_change("inner_width", fit)
    cells.data_source.js_on_change("data", fit)


class Figures:
    """The data sources are ``independence-joint``, ``-product``, ``-difference`` and ``-curve``."""

    def __init__(self, visit: Visit) -> None:
        self._titles = {key: PlainText(text="") for key in PANELS}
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
        plots = [heatmap.figure for heatmap in self._heatmaps.values()]
        for key, plot in zip(PANELS, plots, strict=True):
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
            toolbar=Toolbar(tools=[SaveTool(filename="independence")], logo=None),
            toolbar_location="right",
            sizing_mode="stretch_both",
        )
        _fit_bars(grid, plots)
        self.heatmaps = pn.Column(
            pn.pane.Bokeh(grid, margin=0), sizing_mode="stretch_both", margin=(0, 0, 0, 4), styles=_SQUAT
        )
        self._profile = Profile(visit, "independence-curve")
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
            heatmap.show(check.surfaces[key])
        self._titles["joint"].text = f"Joint {_JOINT[picture.kind]}"
        self._titles["product"].text = "Product of marginals"
        flat = "Equal within error" if picture.rough else "No difference seen"
        self._titles["difference"].text = flat if picture.flat else "Difference"

    def show_curve(self, curve: Curves | None) -> None:
        """Draw the gap's curve, or nothing."""
        self.curve.visible = curve is not None
        if curve is not None:
            self._profile.show(curve)
