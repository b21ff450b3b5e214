"""A picture of a function of two variables, built once and then quick to update.

Examples
--------
::

    heatmap = Heatmap(workspace, "gap")              # put heatmap.pane in the layout
    drawn = surface(Axis("X", xs), Axis("Y", np.arange(2), ("no", "yes")), values, "gap", limit=0.1)
    heatmap.show(drawn)                              # `surface` may run on any thread, `show` on the page's
"""

from functools import cache
from typing import Any

import panel as pn
from bokeh.models import (
    BasicTicker,
    ColorBar,
    ColumnDataSource,
    HoverTool,
    LinearColorMapper,
    PlainText,
    Range1d,
)
from bokeh.palettes import interp_palette
from bokeh.transform import transform

from explorer.plots.axes import VariableAxis, read_out
from explorer.plots.style import colours, follow_theme, new_figure
from explorer.plots.surface import MARGIN_SHARE, NO_LAYERS, Axis, Columns, Surface, surface
from explorer.shell.visit import Visit

__all__ = ["Axis", "Heatmap", "Surface", "palette", "surface"]

# Each ramp starts at the page's background and changes steadily in lightness.
_RAMPS = {
    False: ("#d5ecea", "#93cfd0", "#4ba3c3", "#2c6cb0", "#253f86", "#171c4d"),
    True: ("#24375c", "#27598c", "#2f86ab", "#58b3b8", "#a3dbc4", "#f1f8d8"),
}
_WARM_RAMPS = {False: ("#fbdcb9", "#ee9b4f", "#b84f00"), True: ("#6b4220", "#c07a2e", "#fbc98a")}
_COOL_RAMPS = {False: ("#c3def0", "#5fa5d3", "#0a5a96"), True: ("#21486b", "#3d8bc2", "#a9daf7")}

_TOOLTIP = "@x_name = $x{custom}<br>@y_name = $y{custom}<br>@label: <b>@image{custom}</b>"


@cache
def palette(dark: bool, diverging: bool = False) -> tuple[str, ...]:
    """The colour scale. Nothing, be it no density or no difference, has the colour of the page."""
    panel = colours(dark).panel
    if diverging:
        return interp_palette((*_COOL_RAMPS[dark][::-1], panel, *_WARM_RAMPS[dark]), 129)
    return interp_palette((panel, *_RAMPS[dark]), 128)


class Heatmap:
    """Shows one :class:`Surface` at a time.

    The values are in the data source called ``name`` (columns ``image``, ``x``, ``y``, ``dw``, ``dh``), and
    the other layers in ``name:lines``, ``name:cells``, ``name:points`` and ``name:margins``. A ``thumbnail``
    has no colour bar or toolbar. Further options go to the figure.
    """

    def __init__(self, visit: Visit, name: str, *, thumbnail: bool = False, **options: Any) -> None:
        self._visit = visit
        self._diverging = False
        self._shown = dict(NO_LAYERS)
        self._sources = {
            layer: ColumnDataSource(dict(columns), name=f"{name}:{layer}" if layer else name)
            for layer, columns in NO_LAYERS.items()
        }
        bare = {"toolbar_location": None} if thumbnail else {"min_border_left": 52}
        plot = self.figure = new_figure(name, x_range=Range1d(), y_range=Range1d(), **{**bare, **options})
        plot.grid.visible = False
        ticks = 3 if thumbnail else 6
        self._x = VariableAxis(plot.xaxis[0], plot.x_range, ticks)
        self._y = VariableAxis(plot.yaxis[0], plot.y_range, ticks)
        self._colours = LinearColorMapper(palette=palette(visit.dark), low=0, high=1, nan_color="#00000000")
        self._contrast = LinearColorMapper(palette=["black", "white"], low=0, high=1)
        self._label = PlainText(text="")
        self._add_glyphs()
        if not thumbnail:
            ticker = BasicTicker(desired_num_ticks=5)
            bar = ColorBar(color_mapper=self._colours, title=self._label, ticker=ticker, width=10, padding=4)
            plot.add_layout(bar, "right")
        follow_theme(visit, plot)
        visit.watch(lambda: visit.dark, self._paint)
        self.pane = pn.pane.Bokeh(plot, sizing_mode=plot.sizing_mode, margin=0)

    def show(self, drawn: Surface | None) -> None:
        """Replace the picture; None clears it."""
        self._fill(drawn.layers if drawn else NO_LAYERS)
        if drawn is None:
            return
        room = MARGIN_SHARE if drawn.layers["margins"]["xs"] else 0.0
        self._x.show(drawn.x, room)
        self._y.show(drawn.y, room)
        self._colours.update(low=drawn.scale[0], high=drawn.scale[1])
        self._label.text = drawn.label
        if drawn.diverging != self._diverging:
            self._diverging = drawn.diverging
            self._paint()

    def _fill(self, layers: dict[str, Columns]) -> None:
        for layer, columns in layers.items():
            if columns is not self._shown[layer]:
                self._sources[layer].data = dict(columns)
        self._shown = layers

    def _add_glyphs(self) -> None:
        plot, sources, contrast = self.figure, self._sources, transform("deep", self._contrast)
        image = plot.image("image", "x", "y", "dw", "dh", source=sources[""], color_mapper=self._colours)
        self._masks = plot.patches("xs", "ys", source=sources["masks"], line_color=None).glyph
        plot.multi_line("xs", "ys", source=sources["lines"], line_color=contrast, line_alpha=0.55)
        self._margins = plot.patches("xs", "ys", source=sources["margins"], fill_alpha=0.18).glyph
        self._points = plot.scatter("x", "y", source=sources["points"], size=3.5, line_width=0.5).glyph
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_size": "12px"}
        plot.text("x", "y", "text", source=sources["cells"], text_color=contrast, **centred)
        formatters = {"$x": self._x.read_out, "$y": self._y.read_out, "@image": read_out()}
        plot.add_tools(HoverTool(renderers=[image], tooltips=_TOOLTIP, formatters=formatters, visible=False))

    def _paint(self) -> None:
        theme = colours(self._visit.dark)
        self._colours.palette = palette(self._visit.dark, self._diverging)
        self._contrast.palette = theme.ink, theme.panel
        self._masks.fill_color = theme.panel
        self._margins.update(fill_color=theme.accent, line_color=theme.accent)
        self._points.update(fill_color=theme.role_b, line_color=theme.panel)
