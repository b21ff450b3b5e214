"""Plots that do not follow a slider, drawn by HoloViews in the page's theme.

``Chart(visit, "error", inputs, lambda: Curves((Curve("Elo", x, y),), "game", "error"))`` shows labelled
curves in its ``pane``. Each curve's data source is named ``<name>:<index>``.

HoloViews takes a second to import and a tenth of one to render, so both happen off the event loop, and only
once a chart is shown.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import panel as pn
from bokeh.document import Document
from bokeh.models import BasicTicker, NumeralTickFormatter, PlainText, Plot
from bokeh.models.annotations.legends import Legend, LegendItem
from numpy.typing import ArrayLike

from explorer.plots.style import Colours, colours, paint, save_tool
from explorer.shell.visit import Visit
from explorer.shell.work import Latest

DASHES = ("solid", "dashed", "dotted", "dashdot")
_COMPACT: dict[str, Any] = {"padding": 4, "spacing": 0, "margin": 6}
_OUTSIDE: dict[str, tuple[str, dict[str, Any]]] = {
    "right": ("right", {"location": "top"}),
    "below": ("below", {"location": "center", "ncols": 2, "label_width": 110, "border_line_alpha": 0}),
}

Drawing = Callable[[ModuleType, Colours], Any]
"""Makes a HoloViews element or overlay, given the ``holoviews`` module and the theme."""

# HoloViews keeps every element's options in one global store.
_STORE_LOCK = threading.Lock()


def render(drawing: Drawing, filename: str, dark: bool = False, type_scale: float = 1.0) -> Plot:
    """Turn a drawing into a Bokeh figure that fills its place and saves as ``filename``.png."""
    with _STORE_LOCK:
        import holoviews as hv
        import holoviews.plotting.bokeh

        element = drawing(hv, colours(dark)).opts(responsive=True, show_title=False, backend="bokeh")
        # `hv.render` would use Bokeh's current document, which on a work thread is some other visitor's.
        plot: Plot = hv.renderer("bokeh").instance(mode="server").get_plot(element, doc=Document()).state
    plot.update(name=filename, sizing_mode="stretch_both", toolbar_location="right")
    plot.output_backend = "canvas"  # HoloViews chooses WebGL, which cannot be saved at print resolution
    plot.toolbar.update(logo=None, tools=[save_tool(filename)], active_drag=None, active_scroll=None)
    paint(plot, dark, type_scale)
    return plot


class Chart:
    """Shows ``drawing()`` in ``pane``, and again when the theme or the value of ``inputs()`` changes.

    ``drawing`` is called on the page's thread and returns None for an empty pane. What it returns runs on
    another thread, so it must use only frozen values. Titles belong in a `Live` pane above the chart.
    """

    def __init__(
        self, visit: Visit, filename: str, inputs: Callable[[], object], drawing: Callable[[], Drawing | None]
    ) -> None:
        self.pane = pn.pane.Bokeh(None, sizing_mode="stretch_both", margin=0)
        self._visit, self._filename, self._drawing = visit, filename, drawing
        self._latest: Latest[Plot | None] = Latest(visit)
        visit.watch(lambda: self._latest.finished, self._show)
        visit.watch(lambda: (inputs(), visit.dark, visit.type_scale), self._request)

    def _request(self) -> None:
        drawing, look = self._drawing(), (self._visit.dark, self._visit.type_scale)
        self._latest.request(lambda: None if drawing is None else render(drawing, self._filename, *look))

    def _show(self) -> None:
        self.pane.object = self._latest.result
        if self._latest.error:
            self._visit.notify(self._latest.error, "error")


@dataclass(frozen=True, eq=False)
class Curve:
    """One line. Its ``colour`` (an index into `Colours.series`) and ``dash`` default to its place's own.

    With an empty ``label`` it stays out of the legend.
    """

    label: str
    x: ArrayLike
    y: ArrayLike
    colour: int | None = None
    dash: str | None = None
    width: float = 2


@dataclass(frozen=True, eq=False)
class Curves:
    """At least one curve, with the axes' labels. All labels may be users' text.

    ``legend`` is a corner such as "top_right", or "right" or "below" for outside the plot. ``whole_x`` keeps
    the ticks of x on whole numbers, and ``percent_y`` writes shares as percentages.
    """

    curves: tuple[Curve, ...]
    x_label: str
    y_label: str
    name: str = "curve"
    legend: str = "top_right"
    x_range: tuple[float | None, float | None] = (None, None)
    y_range: tuple[float | None, float | None] = (None, None)
    whole_x: bool = False
    percent_y: bool = False

    def __call__(self, hv: ModuleType, theme: Colours) -> Any:
        """Draw the curves as an overlay."""
        lines = [
            hv.Curve((np.asarray(curve.x, float), np.asarray(curve.y, float))).opts(
                color=theme.series[(place if curve.colour is None else curve.colour) % len(theme.series)],
                line_dash=curve.dash or DASHES[place % len(DASHES)],
                line_width=curve.width,
                backend="bokeh",
            )
            for place, curve in enumerate(self.curves)
        ]
        limits = {"xlim": self.x_range, "ylim": self.y_range}
        return hv.Overlay(lines).opts(
            show_grid=True, show_legend=False, hooks=[self._label], backend="bokeh", **limits
        )

    def _label(self, rendered: Any, _overlay: object) -> None:
        # HoloViews would read labels as format strings, and Bokeh those with $$ as TeX.
        plot = rendered.state
        plot.xaxis.axis_label = PlainText(text=self.x_label)
        plot.yaxis.axis_label = PlainText(text=self.y_label)
        if self.whole_x:
            plot.xaxis.ticker = BasicTicker(min_interval=1)
            plot.xaxis.formatter = NumeralTickFormatter(format="0,0")
        if self.percent_y:
            plot.yaxis.formatter = NumeralTickFormatter(format="0.[0]%")
        items = []
        for place, (curve, line) in enumerate(zip(self.curves, plot.renderers, strict=True)):
            line.data_source.name = f"{self.name}:{place}"
            if curve.label:
                items.append(LegendItem(label={"value": curve.label}, renderers=[line]))
        if items:
            side, options = _OUTSIDE.get(self.legend, ("center", {"location": self.legend}))
            plot.add_layout(Legend(items=items, **_COMPACT, **options), side)
