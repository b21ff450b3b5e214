"""A function of two variables, turned into the columns that a heatmap draws.

Nothing here touches a figure, so it can run on the thread that computed the values.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from contourpy import LineType
from numpy.typing import ArrayLike

from cdn_core.models.axis import Axis
from cdn_core.types import Array
from explorer.plots.contours import contour_tracer

Columns = dict[str, Any]

CONTOURS = 8
"""Contours cut the colour scale into this many equal bands."""
MAX_LABELLED_LEVELS = 10
_ROOMY = 4  # the most columns whose cells have room for a longer number
RIDGE_HEIGHT = 0.88
_DEEP = 0.5  # beyond this share of the colour scale, lines and text take the background's colour

CELL_TEXTS = ("text", "on_pale", "on_deep")
"""A cell's number is also in one of two columns, by its background, and each of those has a plain colour.

A column of colours would fail in the browser whenever a paint falls amid an update to fewer cells.
"""
_READ_OUT = "x_name", "y_name", "x_labels", "y_labels", "label"
NO_LAYERS: dict[str, Columns] = {
    "": {key: [] for key in ("image", "x", "y", "dw", "dh", "continuous", *_READ_OUT)},
    "masks": {"xs": [], "ys": []},
    "lines": {"xs": [], "ys": [], "deep": []},
    "cells": {key: [] for key in ("x", "y", "width", "height", *CELL_TEXTS)},
    "numbers": {key: [] for key in ("x", "y", "width", "height", "text")},
    "points": {"x": [], "y": []},
    "marks": {"x": [], "y": []},
    "margins": {"xs": [], "ys": []},
}
"""A number's ``width`` and ``height`` are the room that it has, in the axes' units."""
_MARGIN, _NUMBERED_MARGIN = 0.17, 0.26  # the room for a marginal, as a share of the picture's side


@dataclass(frozen=True, eq=False)
class Surface:
    """All that a heatmap shows. ``layers`` holds the columns of each of its data sources."""

    x: Axis
    y: Axis
    label: str
    scale: tuple[float, float]
    diverging: bool
    layers: dict[str, Columns]

    @property
    def room(self) -> tuple[float, float]:
        """The shares of its width and of its height that any marginals take beside and above the picture."""
        return _rooms(self.y) if self.layers["margins"]["xs"] else (0.0, 0.0)


def surface(
    x: Axis,
    y: Axis,
    values: ArrayLike,
    label: str = "",
    *,
    scale: tuple[float, float] | None = None,
    limit: float | None = None,
    points: tuple[ArrayLike, ArrayLike] | None = None,
    mark: tuple[float, float] | None = None,
    margins: tuple[Array, Array] | None = None,
    roomy: bool = True,
) -> Surface:
    """Lay out ``values``, whose rows follow ``y`` and whose columns follow ``x``.

    Two continuous axes give contours, two ordinal ones a labelled grid, and a mixed pair one curve per level.

    Parameters
    ----------
    label
        What the values are, for the colour bar and the read-out.
    scale
        The values at the ends of the colour scale; by default 0 and the largest.
    limit
        Asks for a diverging scale from ``-limit`` to ``limit``.
    points
        The x and y of dots to lay over the picture. On an ordinal axis they are spread within their cell.
    mark
        One point to single out.
    margins
        Non-negative curves along x and along y, drawn above and beside the picture.
    roomy
        Whether a few cells are wide enough for the digits of small numbers.
    """
    grid = np.asarray(values, dtype=float)
    if limit is not None:
        scale = -limit, limit
    low, high = scale or (0.0, float(grid.max(initial=0.0, where=np.isfinite(grid))))
    if not high > low:
        low, high = (-1.0, 1.0) if limit is not None else (low, low + 1)
    share = (np.clip(grid, low, high) - low) / (high - low)
    zero = 0.0 if limit is None else 0.5

    layers = {**NO_LAYERS, "": _image(x, y, grid, label)}
    if x.levels and y.levels:
        layers["cells"] = _cells(grid, np.abs(share - zero) / (1 - zero), roomy)
    elif x.levels or y.levels:
        layers.update(_ridges(x, y, np.nan_to_num(share, nan=zero), zero))
    else:
        layers["lines"] = _contours(x, y, share, zero)
    if points is not None:
        layers["points"] = _points(x, y, *points)
    if mark is not None:
        aside = 0.36 if x.levels and y.levels else 0  # in a cell the mark takes a corner, clear of the number
        layers["marks"] = {"x": [mark[0] - aside], "y": [mark[1] + aside]}
    if margins is not None:
        layers["margins"] = _margins(x, y, *margins)
        layers["numbers"] = _margin_numbers(x, y, *margins)
    return Surface(x, y, label, (low, high), limit is not None, layers)


def single(values: ArrayLike) -> Any:
    """The values in single precision, which halves what is sent. Visitors may share them, so read-only."""
    with np.errstate(over="ignore", under="ignore"):
        array = np.array(values, dtype=np.float32, order="C", ndmin=1)
    array.flags.writeable = False
    return array


def written(value: float, decimals: int = 3, roomy: bool = True) -> str:
    """A number for a bar or a cell. If there is room, a small one keeps two digits rather than turn into 0.

    Examples
    --------
    >>> [written(x) for x in (0.25, 0, 0.0021, -0.00042, 3.1e-7)]
    ['0.250', '0.000', '0.0021', '−0.00042', '3.1e−7']
    """
    text = f"{value:z.{decimals}f}"
    if roomy and 0 < abs(value) < 0.00995:
        text = f"{value:#.2g}".replace("e-0", "e-")
    return text.replace("-", "−").replace("inf", "∞").replace("nan", "")


def bar_numbers(axis: Axis, values: Array, roomy: bool = True) -> list[str]:
    """The number on each level's bar; none for a continuous variable, or for too many levels."""
    count = len(axis.levels or ())
    return (
        [written(x, 3, roomy and count <= 6) for x in values.tolist()]
        if 0 < count <= MAX_LABELLED_LEVELS
        else []
    )


def outline(axis: Axis, heights: Array) -> tuple[Array, Array]:
    """The closed shape under a curve, or of the bars of an ordinal variable."""
    if not axis.levels:
        points = axis.points
        return np.concatenate([points[:1], points, points[-1:]]), np.concatenate([[0.0], heights, [0.0]])
    corners = axis.points[:, None] + [-0.4, -0.4, 0.4, 0.4]
    return corners.ravel(), (heights[:, None] * [0, 1, 1, 0]).ravel()


def _spread(axis: Axis, values: ArrayLike, rng: np.random.Generator) -> Array:
    """Scatter an ordinal variable's values within their cells."""
    places = np.asarray(values, dtype=float)
    return places + rng.uniform(-0.4, 0.4, places.shape) if axis.levels else places


@lru_cache(maxsize=256)  # the axes stand still while a slider moves
def _labels(points: bytes, levels: tuple[str, ...] | None) -> str:
    return json.dumps(Axis("", np.frombuffer(points), levels).labels)


def _image(x: Axis, y: Axis, grid: Array, label: str) -> Columns:
    (left, right), (bottom, top) = x.span, y.span
    place = {"x": left, "y": bottom, "dw": right - left, "dh": top - bottom}
    names = {"x_name": x.name, "y_name": y.name}
    for key, axis in (("x_labels", x), ("y_labels", y)):
        names[key] = _labels(np.asarray(axis.points, dtype=float).tobytes(), axis.levels)
    row = {"image": single(grid), **place, **names, "label": label or "value"}
    row["continuous"] = "x" * (not x.levels) + "y" * (not y.levels)  # along which the browser interpolates
    return {key: [value] for key, value in row.items()}


def _contours(x: Axis, y: Axis, share: Array, zero: float) -> Columns:
    # Each level is sought in every cell, so the blank rows and columns round the picture are left out.
    blank = (share < zero + 1 / CONTOURS) & (share > zero - 1 / CONTOURS)
    columns, rows = (_around_the_rest(blank.all(axis)) for axis in (0, 1))
    inner = np.ascontiguousarray(share[rows, columns])
    tracer = contour_tracer(x.points[columns], y.points[rows], inner, LineType.ChunkCombinedNan)
    by_depth: tuple[list[Any], list[Any]] = [], []
    for level in (step / CONTOURS for step in range(1, CONTOURS)):
        line = tracer.lines(level)[0][0] if level != zero else None
        if line is not None:
            by_depth[bool(abs(level - zero) / (1 - zero) > _DEEP)].extend([line, [[np.nan, np.nan]]])
    lines = {deep: np.concatenate(parts) for deep, parts in enumerate(by_depth) if parts}
    return {
        "xs": [single(line[:, 0]) for line in lines.values()],
        "ys": [single(line[:, 1]) for line in lines.values()],
        "deep": list(lines),
    }


def _around_the_rest(blank: Any) -> slice:
    """From just before the first place that is not blank to just after the last; all, if there is none."""
    return slice(max(int(blank.argmin()) - 1, 0), len(blank) - int(blank[::-1].argmin()) + 1)


def _cells(grid: Array, depth: Array, roomy: bool) -> Columns:
    if max(grid.shape) > MAX_LABELLED_LEVELS:
        return NO_LAYERS["cells"]
    rows, columns = np.indices(grid.shape)
    digits = 3 if grid.shape[1] <= 6 else 2
    texts = [written(value, digits, roomy and grid.shape[1] <= _ROOMY) for value in grid.ravel().tolist()]
    deep = (depth.ravel() > _DEEP).tolist()
    return {
        "x": single(columns.ravel()),
        "y": single(rows.ravel()),
        "width": [1] * len(texts),
        "height": [1] * len(texts),
        "text": texts,
        "on_pale": ["" if dark else text for text, dark in zip(texts, deep, strict=True)],
        "on_deep": [text if dark else "" for text, dark in zip(texts, deep, strict=True)],
    }


def _ridges(x: Axis, y: Axis, share: Array, zero: float) -> dict[str, Columns]:
    """One curve per level. Masks hide the level's band of colour except between the curve and its base."""
    along, curves, keys = (y, share.T, ("ys", "xs")) if x.levels else (x, share, ("xs", "ys"))
    places = single(np.concatenate([along.span[:1], along.points, along.span[1:]]))
    lines, masks = [], []
    for level, curve in enumerate(curves):
        floor = level - RIDGE_HEIGHT / 2
        ridge, base = floor + RIDGE_HEIGHT * np.pad(curve, 1, mode="edge"), floor + RIDGE_HEIGHT * zero
        lines.append(single(ridge))
        # Masks overlap at the bands' edges, so that no seam of colour shows between them.
        masks.append(single(np.pad(np.maximum(ridge, base), 1, constant_values=level + 0.53)))
        masks.append(single(np.pad(np.minimum(ridge, base), 1, constant_values=level - 0.53)))
    return {
        "lines": {keys[0]: [places] * len(lines), keys[1]: lines, "deep": [0] * len(lines)},
        "masks": {keys[0]: [np.pad(places, 1, mode="edge")] * len(masks), keys[1]: masks},
    }


def _points(x: Axis, y: Axis, xs: ArrayLike, ys: ArrayLike) -> Columns:
    # Spawned streams are the same every time, yet differ from that of any seed which drew the points.
    first, second = np.random.default_rng(0).spawn(2)
    across, up = _spread(x, xs, first), _spread(y, ys, second)
    inside = (x.span[0] <= across) & (across <= x.span[1]) & (y.span[0] <= up) & (up <= y.span[1])
    return {"x": single(across[inside]), "y": single(up[inside])}


def _rooms(y: Axis) -> tuple[float, float]:
    return _NUMBERED_MARGIN if 0 < len(y.levels or ()) <= MAX_LABELLED_LEVELS else _MARGIN, _MARGIN


def _margin_numbers(x: Axis, y: Axis, along_x: Array, along_y: Array) -> Columns:
    above, beside = bar_numbers(x, along_x), bar_numbers(y, along_y)
    if not (above or beside):
        return NO_LAYERS["numbers"]
    width, height = (np.ptp(axis.span).item() * room for axis, room in zip((x, y), _rooms(y), strict=True))
    return {
        "x": [*range(len(above)), *[x.span[1] + 0.54 * width] * len(beside)],
        "y": [*[y.span[1] + 0.54 * height] * len(above), *range(len(beside))],
        "width": [1] * len(above) + [0.92 * width] * len(beside),
        "height": [height] * len(above) + [1] * len(beside),
        "text": above + beside,
    }


def _margins(x: Axis, y: Axis, along_x: Array, along_y: Array) -> Columns:
    def beyond(other: Axis, room: float, axis: Axis, curve: Array) -> tuple[Any, Any]:
        finite = np.where(np.isfinite(curve), curve, 0.0)
        places, heights = outline(axis, finite / (finite.max() or 1.0))
        start, end = other.span
        return single(places), single(end + (end - start) * room * (0.08 + 0.88 * heights))

    beside, above = _rooms(y)
    (top_x, top_y), (side_y, side_x) = beyond(y, above, x, along_x), beyond(x, beside, y, along_y)
    return {"xs": [top_x, side_x], "ys": [top_y, side_y]}
