"""Many small pictures in one figure, which costs the page little more than one and saves as one file.

The figure is the unit square. Each tile is laid out in its variables' own units and then moved to its place.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
from bokeh.core.property.vectorization import field, value
from bokeh.models import Quad, Range1d, Text
from numpy.typing import ArrayLike

from cdn_core.drawing.plot_grids import Grid
from cdn_core.models.axis import Axis
from cdn_core.types import Array
from explorer.plots.heatmap import Sources, SurfaceGlyphs
from explorer.plots.style import FONT, clipped, colours, follow_theme, new_figure
from explorer.plots.surface import NO_LAYERS, Columns, bar_numbers, outline, single, surface
from explorer.shell.visit import Visit

Box = tuple[float, float, float, float]
"""Left, bottom, width and height."""

_LABEL_FIELDS = ("x", "y", "text", "anchor", "dx", "dy", "angle")
_NO_LAYERS: dict[str, Columns] = {
    **NO_LAYERS,
    "": {**NO_LAYERS[""], "values": []},
    "margins": {"xs": [], "ys": []},
    "frames": {"left": [], "bottom": [], "right": [], "top": []},
    "names": {key: [] for key in _LABEL_FIELDS},
    "ticks": {key: [] for key in _LABEL_FIELDS},
}
_CELL = 0.065, 0.045  # the least width and height of a cell with a number, as shares of the figure
_LETTER_PIXELS = 7


@dataclass(frozen=True, eq=False)
class Tile:
    """A grid of one or two variables, its place, and which of its sides are labelled."""

    grid: Grid
    box: Box
    label: str
    title: str = ""
    x_labelled: bool = True
    y_labelled: bool = True
    points: tuple[Array, Array] | None = None
    scale: tuple[float, float] | None = None
    """The ends of its colour scale, if they are not the grid's own."""


@dataclass(frozen=True, eq=False)
class Tiles:
    """All that a mosaic shows."""

    layers: dict[str, Columns]


def tiles(all_tiles: Sequence[Tile]) -> Tiles:
    """Lay out the tiles. By default each has its own colour scale, from nothing to its peak."""
    layers: dict[str, Columns] = {}
    for tile in all_tiles:
        left, bottom, width, height = tile.box
        frame = {"left": [left], "bottom": [bottom], "right": [left + width], "top": [bottom + height]}
        drawn = _curve(tile) if len(tile.grid.axes) == 1 else _surface(tile)
        for layer, columns in {**drawn, "frames": frame, **_labels(tile)}.items():
            for key, column in columns.items():
                layers.setdefault(layer, {}).setdefault(key, []).extend(column)
    for layer in layers.keys() & {"points", "cells"}:
        layers[layer] |= {key: single(layers[layer][key]) for key in "xy"}
    return Tiles(layers)


def _placed(tile: Tile, side: int, values: ArrayLike) -> Array:
    """Where values of the tile's first axis (side 0) or its second (side 1) lie in the figure."""
    low, high = tile.grid.axes[side].span
    return tile.box[side] + tile.box[side + 2] * (np.asarray(values, dtype=float) - low) / (high - low)


def _curve(tile: Tile) -> dict[str, Columns]:
    (axis,), (low, high) = tile.grid.axes, tile.grid.range
    xs, ys = outline(axis, (np.clip(tile.grid.values, low, high) - low) / (high - low))
    heights = tile.box[1] + tile.box[3] * ys / 1.1
    layers: dict[str, Columns] = {"margins": {"xs": [single(_placed(tile, 0, xs))], "ys": [single(heights)]}}
    if _is_roomy(tile) and (texts := bar_numbers(axis, tile.grid.values, roomy=False)):
        middle = [tile.box[1] + tile.box[3] / 2] * len(texts)
        layers["numbers"] = {"x": _placed(tile, 0, axis.points).tolist(), "y": middle, "text": texts}
    return layers


def _is_roomy(tile: Tile) -> bool:
    """Whether each cell or bar has room for its number."""
    rows, columns = (1, *tile.grid.values.shape)[-2:]
    return tile.box[2] / columns >= _CELL[0] and tile.box[3] / rows >= _CELL[1]


def _surface(tile: Tile) -> dict[str, Columns]:
    grid, (low, high) = tile.grid, tile.scale or tile.grid.range
    x, y = grid.axes[:2]
    drawn = surface(x, y, grid.values, tile.label, scale=(low, high), points=tile.points, roomy=False).layers
    kept = ("", "masks", "lines", "points", *(["cells"] if _is_roomy(tile) else []))
    layers = {layer: dict(drawn[layer]) for layer in kept}
    image = layers[""]
    image.update(values=image["image"], image=[single((grid.values - low) / (high - low))])
    for side, key in enumerate("xy"):
        for columns in layers.values():
            if key in columns:
                columns[key] = _placed(tile, side, columns[key]).tolist()
            else:
                columns[f"{key}s"] = [single(_placed(tile, side, line)) for line in columns[f"{key}s"]]
    image.update(dw=[tile.box[2]], dh=[tile.box[3]])
    return layers


def _ticks(axis: Axis, most: int, letters: int = 5) -> list[tuple[float, str]]:
    if axis.levels:
        step = -(-len(axis.levels) // (most + 1))
        return [(i, clipped(level, letters)) for i, level in enumerate(axis.levels) if i % step == 0]
    low, high = axis.span
    inset = 0.06 * (high - low)
    rough = (high - low) / most
    step = min(s for s in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
    places = step * np.arange(np.ceil((low + inset) / step), np.floor((high - inset) / step) + 1)
    return [(place, f"{place + 0.0:.10g}".replace("-", "−")) for place in places]


def _labels(tile: Tile) -> dict[str, Columns]:
    """The tile's texts, each with the fields of `_LABEL_FIELDS`."""
    (left, bottom, width, height), axes = tile.box, tile.grid.axes
    letters = max(round(90 * width), 4)
    names = [(left + width / 2, bottom + height, clipped(tile.title, letters), "bottom", 0, -4, 0.0)]
    ticks = []
    if tile.x_labelled:
        names.append((left + width / 2, bottom, clipped(axes[0].name, letters), "top", 0, 18, 0.0))
        for x, text in _ticks(axes[0], 4, min(max(letters // min(len(axes[0].points), 5), 3), 14)):
            ticks.append((float(_placed(tile, 0, x)), bottom, text, "top", 0, 3, 0.0))
    if tile.y_labelled and len(axes) > 1:
        rungs = _ticks(axes[1], 4 if height > 0.12 else 2)
        ticks += [(left, float(_placed(tile, 1, y)), text, "right", -3, 0, 0.0) for y, text in rungs]
        upright = clipped(axes[1].name, max(round(36 * height), 3))
        clearance = 5 + _LETTER_PIXELS * max([2, *(len(text) for _, text in rungs)])
        names.append((left, bottom + height / 2, upright, "bottom", -clearance, 0, np.pi / 2))
    return {
        layer: dict(zip(_LABEL_FIELDS, zip(*rows, strict=True), strict=True))
        for layer, rows in (("names", names), ("ticks", ticks))
        if rows
    }


class Mosaic:
    """Shows one :class:`Tiles` at a time. The column ``values`` of the source ``name`` has their values."""

    def __init__(self, visit: Visit, name: str) -> None:
        self._visit, self._sources = visit, Sources(name, _NO_LAYERS)
        # The labels of the outer tiles stand in the figure's border.
        borders = {"min_border_left": 56, "min_border_bottom": 40, "min_border_top": 24}
        bare = {"x_axis_type": None, "y_axis_type": None, "outline_line_alpha": 0}
        plot = new_figure(
            name,
            x_range=Range1d(start=-0.002, end=1.01),
            y_range=Range1d(start=-0.004, end=1.004),
            **borders,
            **bare,
        )
        SurfaceGlyphs(visit, plot, self._sources, hovered="values")
        self._frames = Quad(left="left", bottom="bottom", right="right", top="top", fill_color=None)
        plot.add_glyph(self._sources["frames"], self._frames)
        fields: dict[str, Any] = {key: key for key in ("x", "y", "text", "angle")}
        self._texts = {
            layer: Text(**fields, x_offset="dx", y_offset="dy", anchor=field("anchor"), text_font=value(FONT))
            for layer in ("names", "ticks")
        }
        for layer, glyph in self._texts.items():
            plot.add_glyph(self._sources[layer], glyph, level="overlay")
        follow_theme(visit, plot)
        visit.watch(lambda: (visit.dark, visit.presenting), self._paint)
        self.pane = pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0)

    def show(self, drawn: Tiles) -> None:
        """Replace the picture."""
        self._sources.fill(drawn.layers)

    def _paint(self) -> None:
        theme, larger = colours(self._visit.dark), 2 * self._visit.presenting
        self._frames.line_color = theme.line
        self._texts["names"].update(text_color=theme.ink, text_font_size=f"{12 + larger}px")
        self._texts["ticks"].update(text_color=theme.muted, text_font_size=f"{10 + larger}px")
