"""A picture of a function of two variables, built once and then quick to update.

Examples
--------
::

    heatmap = Heatmap(workspace, "gap")  # put heatmap.pane in the layout
    drawn = surface(Axis("X", xs), Axis("Y", np.arange(2), ("no", "yes")), values, "gap", limit=0.1)
    heatmap.show(drawn)  # `surface` may run on any thread, `show` only on the page's
"""

from typing import Any

import panel as pn
from bokeh.models import BasicTicker, PlainText, Range1d
from bokeh.models.annotations.legends import ColorBar

from cdn_core.models.grids.axis import Axis
from explorer.plots.axes import VariableAxis
from explorer.plots.layers import Sources, SurfaceGlyphs, palette
from explorer.plots.style import follow_theme, new_figure
from explorer.plots.surface import MARGIN_SHARE, NO_LAYERS, Surface, surface
from explorer.shell.visit import Visit

__all__ = ["Axis", "Heatmap", "Surface", "palette", "surface"]


class Heatmap:
    """Shows one :class:`Surface` at a time.

    The values are in the data source called ``name`` (columns ``image``, ``x``, ``y``, ``dw``, ``dh``), and
    the other layers in ``name:lines``, ``name:cells``, ``name:points`` and ``name:margins``. A ``thumbnail``
    has no colour bar or toolbar. Further options go to the figure.
    """

    def __init__(self, visit: Visit, name: str, *, thumbnail: bool = False, **options: Any) -> None:
        # Borders with room to spare keep the picture still while the ticks' labels change.
        borders = {"min_border_top": 12, "min_border_left": 60, "min_border_right": 108}
        bare = {"toolbar_location": None} if thumbnail else borders
        plot = self.figure = new_figure(name, x_range=Range1d(), y_range=Range1d(), **{**bare, **options})
        plot.grid.visible = False
        ticks = 3 if thumbnail else 6
        self._x = VariableAxis(plot.xaxis[0], plot.x_range, ticks)
        self._y = VariableAxis(plot.yaxis[0], plot.y_range, ticks)
        self._sources = Sources(name, NO_LAYERS)
        self._glyphs = SurfaceGlyphs(visit, plot, self._sources)
        self._label = PlainText(text="")
        if not thumbnail:
            look: dict[str, Any] = {"ticker": BasicTicker(desired_num_ticks=5), "width": 10, "padding": 4}
            plot.add_layout(ColorBar(color_mapper=self._glyphs.colours, title=self._label, **look), "right")
        follow_theme(visit, plot)
        self.pane = pn.pane.Bokeh(plot, sizing_mode=plot.sizing_mode, margin=0)

    def show(self, drawn: Surface | None) -> None:
        """Replace the picture; None clears it."""
        self._sources.fill(drawn.layers if drawn else {})
        if drawn is None:
            return
        room = MARGIN_SHARE if drawn.layers["margins"]["xs"] else 0.0
        self.figure.outline_line_alpha = 0.0 if room else 1.0
        self._x.show(drawn.x, room)
        self._y.show(drawn.y, room)
        self._glyphs.colours.update(low=drawn.scale[0], high=drawn.scale[1])
        self._glyphs.diverge(drawn.diverging)
        self._label.text = drawn.label
