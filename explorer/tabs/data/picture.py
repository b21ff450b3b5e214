"""The table's rows over the density of the model on screen, for one variable or two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cdn_core.errors import DataError
from cdn_core.fitting.columns import Column
from cdn_core.fitting.dataset import encode
from cdn_core.models.grids.grid import empirical, margins_of, tabulate
from cdn_core.models.grids.window import windows_of
from cdn_core.models.model import Model
from explorer.plots.profile import Curves, curves
from explorer.plots.surface import NO_LAYERS, Surface, surface
from explorer.shell.typeset import counted
from explorer.tabs.density.joint import GRID_SIZE
from explorer.tabs.density.shown import cautions, quantity

MOST_DOTS = 400
"""More would hide the density."""
_IN_VIEW = 0.02, 0.98  # these quantiles of the data are on the axes, however far off the model is


@dataclass(frozen=True, eq=False)
class Picture:
    """What to draw, how to read it, and what to beware of."""

    drawn: Surface | Curves
    guide: str
    cautions: Sequence[str]


def data_over_density(model: Model, frame: pd.DataFrame, columns: Sequence[Column]) -> Picture:
    """Draw the variables of ``columns``; the model's others are marginalised."""
    for column in columns:
        if column.levels != model.levels.get(str(column.variable)):
            raise DataError(
                f"{column.variable} has another type or other levels in the model than in the table. "
                "Fitting gives it those of the table."
            )
    data = encode(frame, columns)
    names = data.names
    data = data.complete(names)
    if not len(data):
        raise DataError(f"No row holds both {' and '.join(names)}.")
    windows = windows_of(model, names, {})
    for name in names:
        for end in np.quantile(data.values[name], _IN_VIEW).tolist():
            windows[name] = windows[name].around(end)
    grid = tabulate(model, [windows[name].axis(name, GRID_SIZE) for name in names], {})
    label, rows = quantity(grid), counted(len(data), "row")

    drawn: Surface | Curves
    if len(names) == 1:
        (axis,) = grid.axes
        histogram = empirical(axis, data.values[axis.name], grid.scale)
        drawn = curves(axis, {label: grid.values}, label, grid.range, histogram=histogram)
        return Picture(drawn, f"The orange steps are the {rows}, over the model’s {label}.", cautions([grid]))

    dots = data.at_most(MOST_DOTS, np.random.default_rng(0))
    (x, y), (along_x, along_y) = grid.axes, margins_of(model, grid, {})
    points, margins = (dots.values[x.name], dots.values[y.name]), (along_x.values, along_y.values)
    drawn = surface(x, y, grid.values, label, scale=grid.range, points=points, margins=margins)
    drawn = replace(
        drawn, layers={**drawn.layers, "cells": NO_LAYERS["cells"]}
    )  # numbers would hide the dots
    which = f"the {rows}" if len(dots) == len(data) else f"a random {len(dots)} of the {rows}"
    guide = f"The orange dots are {which}, over the model’s {label}."
    if x.levels or y.levels:
        guide += " They are spread within their levels."
    if outside := len(dots) - len(drawn.layers["points"]["x"]):
        guide += f" Off the axes: {outside}."
    return Picture(drawn, guide, cautions([grid]))
