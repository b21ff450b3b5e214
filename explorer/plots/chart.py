"""A pane for plots that do not follow a slider, drawn by HoloViews in the page's look.

HoloViews takes a second to import and a tenth of one to render, so both happen off the event loop,
and only once a chart is shown.
"""

import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.models import Plot, SaveTool

from explorer.plots.style import Colours, colours, paint
from explorer.shell.visit import Visit
from explorer.shell.work import Latest

Drawing = Callable[[ModuleType, Colours], Any]
"""Makes a HoloViews element or overlay, given the ``holoviews`` module and the theme."""

# HoloViews keeps every element's options in one global store.
_STORE_LOCK = threading.Lock()


def render(drawing: Drawing, filename: str, dark: bool = False, presenting: bool = False) -> Plot:
    """Turn a drawing into a Bokeh figure that fills its place and saves as ``filename``.png."""
    with _STORE_LOCK:
        import holoviews as hv
        import holoviews.plotting.bokeh

        element = drawing(hv, colours(dark)).opts(responsive=True, show_title=False, backend="bokeh")
        # `hv.render` would use Bokeh's current document, which on a work thread is some other visitor's.
        plot: Plot = hv.renderer("bokeh").instance(mode="server").get_plot(element, doc=Document()).state
    plot.update(name=filename, sizing_mode="stretch_both", toolbar_location="right")
    plot.toolbar.update(logo=None, tools=[SaveTool(filename=filename)], active_drag=None, active_scroll=None)
    paint(plot, dark, presenting)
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
        visit.watch(lambda: (inputs(), visit.dark, visit.presenting), self._request)

    def _request(self) -> None:
        drawing, look = self._drawing(), (self._visit.dark, self._visit.presenting)
        self._latest.request(lambda: None if drawing is None else render(drawing, self._filename, *look))

    def _show(self) -> None:
        self.pane.object = self._latest.result
        if self._latest.error:
            self._visit.notify(self._latest.error, "error")
