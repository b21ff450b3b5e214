"""A picture of a function of two variables, built once and then quick to update.

A heatmap draws one surface, and a mosaic several with the same `SurfaceGlyphs`.

Examples
--------
::

    heatmap = Heatmap(workspace, "gap")  # put heatmap.pane in the layout
    drawn = surface(Axis("X", xs), Axis("Y", np.arange(2), ("no", "yes")), values, "gap", limit=0.1)
    heatmap.show(drawn)  # `surface` may run on any thread, `show` only on the page's
"""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cache
from typing import Any

import panel as pn
from bokeh.core.property.vectorization import value
from bokeh.models import (
    BasicTicker,
    ColumnDataSource,
    CustomJSTransform,
    HoverTool,
    Image,
    LinearColorMapper,
    MultiLine,
    PlainText,
    Range1d,
    Scatter,
    Text,
    Transform,
)
from bokeh.models.annotations.legends import ColorBar
from bokeh.models.glyph import Glyph
from bokeh.models.glyphs import Patches
from bokeh.models.renderers.glyph_renderer import GlyphRenderer
from bokeh.palettes import interp_palette
from bokeh.plotting import figure
from bokeh.transform import transform

from explorer.plots.style import (
    FONT,
    VariableAxis,
    cell_format,
    colours,
    follow_theme,
    new_figure,
    number_format,
)
from explorer.plots.surface import NO_LAYERS, Columns, Surface
from explorer.shell.assets import asset
from explorer.shell.visit import Visit

SAMPLE_COLOUR = "#e8710a"
"""An orange that shows on both ends of both themes' colour scales."""

# Each ramp starts at the page's background and changes steadily in lightness.
_RAMPS = {
    False: ("#d5ecea", "#93cfd0", "#4ba3c3", "#2c6cb0", "#253f86", "#171c4d"),
    True: ("#24375c", "#27598c", "#2f86ab", "#58b3b8", "#a3dbc4", "#f1f8d8"),
}
_WARM_RAMPS = {False: ("#fbdcb9", "#ee9b4f", "#b84f00"), True: ("#6b4220", "#c07a2e", "#fbc98a")}
_COOL_RAMPS = {False: ("#c3def0", "#5fa5d3", "#0a5a96"), True: ("#21486b", "#3d8bc2", "#a9daf7")}


@cache
def palette(dark: bool, diverging: bool = False) -> tuple[str, ...]:
    """The colour scale. Nothing, be it no density or no difference, has the colour of the page."""
    panel = colours(dark).panel
    if diverging:
        return interp_palette((*_COOL_RAMPS[dark][::-1], panel, *_WARM_RAMPS[dark]), 129)
    return interp_palette((panel, *_RAMPS[dark]), 128)


def _copied(columns: Columns) -> Columns:
    """Bokeh changes a column in place when a browser asks, and visitors share the opening plot."""
    return {name: copy(column) for name, column in columns.items()}


class Sources(dict[str, ColumnDataSource]):
    """A figure's data sources by layer. The layer "" is called ``name``, and the others ``name:layer``.

    A source is made when it is first asked for or given data, since each Bokeh model slows a first load.
    In the second case ``on_first_data`` is then called with the layer.
    """

    def __init__(self, name: str, empty: Mapping[str, Columns]) -> None:
        self._name = name
        self._empty = self._shown = empty
        self.on_first_data: Callable[[str], None] = lambda _: None

    def __missing__(self, layer: str) -> ColumnDataSource:
        name = f"{self._name}:{layer}" if layer else self._name
        self[layer] = ColumnDataSource(_copied(self._shown[layer]), name=name)
        return self[layer]

    def fill(self, layers: Mapping[str, Columns]) -> None:
        """Show these layers and empty the rest. One that stays empty costs nothing."""
        before, self._shown = self._shown, {**self._empty, **layers}
        for layer, columns in self._shown.items():
            if layer not in self:
                if any(map(len, columns.values())):
                    self.on_first_data(layer)
            elif columns is not before[layer]:
                self[layer].data = _copied(columns)


class SurfaceGlyphs:
    """Draws the layers of `surface` on a figure. The read-out shows the images' column ``hovered``.

    ``moves`` may hold a transform for the coordinates "x", and one for "y".
    """

    def __init__(
        self, visit: Visit, plot: figure, sources: Sources, hovered: str = "image", **moves: Transform
    ) -> None:
        point, path = (
            dict[str, Any](
                {key + end: transform(key + end, moves[key]) if moves else key + end for key in "xy"}
            )
            for end in ("", "s")
        )
        self._visit, self._diverging = visit, False
        self.colours = LinearColorMapper(palette=palette(visit.dark), low=0, high=1, nan_color="#00000000")
        self._contrast = LinearColorMapper(palette=["black", "white"], low=0, high=1)
        contrast = transform("deep", self._contrast)
        # Glyphs are added bare: the figure's own methods would make three more copies of each.
        placed = {"dw": "dw", "dh": "dh", "color_mapper": self.colours, **point}
        # The read-out tells computed values, so it reads an unseen image that is not smoothed.
        image = plot.add_glyph(sources[""], Image(image="image", global_alpha=0, **placed))
        smoothing = CustomJSTransform(
            args={"source": sources[""], "colours": self.colours}, v_func=asset("plots/smoothing.js")
        )
        plot.add_glyph(sources[""], Image(image=transform("image", smoothing), **placed))
        self._masks = Patches(**path, line_color=None)
        self._margins = Patches(**path, fill_alpha=0.18)
        self._points = Scatter(**point, size=4, line_width=0.5, fill_alpha=0.9)
        self._marks = Scatter(**point, size=13, line_width=2)
        centred: dict[str, Any] = {
            "text_align": "center",
            "text_baseline": "middle",
            "text_font_size": "12px",
        }
        self._on_pale, self._on_deep, self._numbers = (
            Text(**point, text=column, text_font=value(FONT), **centred)
            for column in ("on_pale", "on_deep", "text")
        )
        self._plot, self._sources = plot, sources
        self._above_image: list[tuple[str, Glyph]] = [
            ("masks", self._masks),
            ("lines", MultiLine(**path, line_color=contrast, line_alpha=0.5)),
            ("margins", self._margins),
            ("points", self._points),
            ("marks", self._marks),
            ("cells", self._on_pale),
            ("numbers", self._numbers),
            ("cells", self._on_deep),
        ]
        sources.on_first_data = self.add_layer
        plot.add_tools(read_out(image, hovered))
        visit.watch(lambda: visit.dark, self._paint)

    def add_layer(self, new: str) -> None:
        """Draw a layer from now on, in its place among those that are drawn already."""
        source, renderers = self._sources[new], list(self._plot.renderers)
        in_use = (each for each in self._above_image if each[0] in self._sources)
        for place, (layer, glyph) in enumerate(in_use, 2):
            if layer == new:
                renderers.insert(place, GlyphRenderer(data_source=source, glyph=glyph))
        self._plot.renderers = renderers

    def diverge(self, diverging: bool) -> None:
        """Choose between the colours for signed values and those for a density."""
        if diverging != self._diverging:
            self._diverging = diverging
            self._paint()

    def outline_margins(self, outlined: bool) -> None:
        """Draw the marginals with an outline, or without one that would cross their numbers."""
        self._margins.line_alpha = float(outlined)

    def _paint(self) -> None:
        theme = colours(self._visit.dark)
        self.colours.palette = palette(self._visit.dark, self._diverging)
        self._contrast.palette = theme.ink, theme.panel
        self._masks.fill_color = theme.panel
        self._numbers.text_color = self._on_pale.text_color = theme.ink
        self._on_deep.text_color = theme.panel
        self._margins.update(fill_color=theme.accent, line_color=theme.accent)
        self._points.update(fill_color=SAMPLE_COLOUR, line_color=theme.panel)
        self._marks.update(fill_color=theme.lit, line_color=theme.panel)


def read_out(image: Any, hovered: str = "image") -> HoverTool:
    """The tool that tells where the pointer is on an image, and the value of the column ``hovered`` there."""
    cell = cell_format()
    return HoverTool(
        renderers=[image],
        tooltips=tooltip(
            f"@x_name = @x_labels{{i}}<br>@y_name = @y_labels{{j}}<br>@label: <b>@{hovered}{{0}}</b>"
        ),
        formatters={"@x_labels": cell, "@y_labels": cell, f"@{hovered}": number_format()},
        visible=False,
    )


def tooltip(template: str) -> str:
    """A read-out in the page's type. Its box is white in both themes."""
    return f'<div style="font: 12px {FONT}; color: {colours(False).ink}">{template}</div>'


class Heatmap:
    """Shows one :class:`Surface` at a time.

    The values are in the data source called ``name`` (columns ``image``, ``x``, ``y``, ``dw``, ``dh``), and
    the other layers in ``name:lines``, ``name:cells``, ``name:points``, ``name:margins`` and
    ``name:numbers``. A ``thumbnail`` has no colour bar or toolbar.
    Further options go to the figure.
    """

    def __init__(self, visit: Visit, name: str, *, thumbnail: bool = False, **options: Any) -> None:
        # Borders with room to spare keep the picture still while the ticks' labels change.
        borders = {"min_border_top": 12, "min_border_left": 60, "min_border_right": 108}
        bare = {"toolbar_location": None} if thumbnail else borders
        plot = self._plot = new_figure(name, x_range=Range1d(), y_range=Range1d(), **{**bare, **options})
        plot.grid.visible = False
        self._x = VariableAxis(plot.xaxis[0], plot.x_range)
        self._y = VariableAxis(plot.yaxis[0], plot.y_range)
        self._sources = Sources(name, NO_LAYERS)
        self._glyphs = SurfaceGlyphs(visit, plot, self._sources)
        self._label = PlainText(text="")
        self._look: object = None
        if not thumbnail:
            look: dict[str, Any] = {"ticker": BasicTicker(desired_num_ticks=5), "width": 10, "padding": 4}
            plot.add_layout(ColorBar(color_mapper=self._glyphs.colours, title=self._label, **look), "right")
        follow_theme(visit, plot)
        self.pane = pn.pane.Bokeh(plot, sizing_mode=plot.sizing_mode, margin=0)

    @property
    def figure(self) -> Any:
        """The figure, for a caller to adapt. So that it can, every layer is drawn from now on."""
        for layer in NO_LAYERS.keys() - self._sources.keys():
            self._glyphs.add_layer(layer)
        return self._plot

    def show(self, drawn: Surface | None) -> None:
        """Replace the picture; None clears it."""
        if drawn is not None:
            self.lay_out(drawn)
        self._sources.fill(drawn.layers if drawn else {})

    def lay_out(self, drawn: Surface) -> None:
        """Set the axes and the scale. A new layout paints at once, so it must come before any new data."""
        wider, taller = drawn.room
        outlined = not drawn.layers["numbers"]["text"]
        if (look := (bool(wider), outlined, drawn.label)) != self._look:
            self._look = look
            self._plot.outline_line_alpha = 0.0 if wider else 1.0
            self._glyphs.outline_margins(outlined)
            self._label.text = drawn.label
        self._x.show(drawn.x, wider)
        self._y.show(drawn.y, taller)
        for end, height in zip(("low", "high"), drawn.scale, strict=True):
            if getattr(self._glyphs.colours, end) != height:
                setattr(self._glyphs.colours, end, height)
        self._glyphs.diverge(drawn.diverging)
