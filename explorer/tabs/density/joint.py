"""The views "joint" and "point": one variable or two, given conditions on the others."""

from collections.abc import Mapping
from dataclasses import replace

import htpy as h
import numpy as np
from htpy import Node

from cdn_core.errors import QueryError, SingularError
from cdn_core.factors.roles import AtMost
from cdn_core.models.approximate import error_of, exp, rounded_up
from cdn_core.models.events import Event
from cdn_core.models.grids.grid import Grid, empirical, is_singular, margins_of, tabulate
from cdn_core.models.grids.overlay import steady_draws
from cdn_core.models.grids.window import windows_of
from cdn_core.models.model import Model
from cdn_core.types import Array
from explorer.plots.profile import Curves, curves
from explorer.plots.surface import Surface, surface
from explorer.shell import typeset
from explorer.tabs.density.choices import Choices
from explorer.tabs.density.settings import Held
from explorer.tabs.density.shown import Shown, Windows, cautions, function, listed, quantity, steadied

GRID_SIZE = 128
DOTS = 400
HISTOGRAM_DRAWS = 4000


def resampling_note(attrs: Mapping[object, object]) -> list[str]:
    """A caution if a sample with these attributes is not exact."""
    if attrs.get("exact", True):
        return []
    size = attrs["effective_size"]
    return [f"The samples are approximate: they are resampled from the equal of {size:,.0f} exact draws."]


def joint(choices: Choices, before: Windows, mark: Mapping[str, float] | None = None) -> Shown:
    """The chosen function of the axes. A ``mark`` singles out one point, and keeps it in view."""
    model, names, condition = choices.model, choices.variables, choices.condition
    windows = windows_of(model, names, condition)
    if mark:
        windows = {name: window.around(mark[name]) for name, window in windows.items()}
    windows = steadied(windows, before)
    grid = tabulate(model, [windows[name].axis(name, GRID_SIZE) for name in names], condition, choices.scale)
    notes = cautions([grid], windows.values())
    if not grid.singular and is_singular(model):
        notes.append("A minimum factor ties some variables, so the model as a whole has no joint density.")
    draws = None
    if choices.samples or grid.singular:
        try:
            draws = steady_draws(model, names, DOTS if len(names) == 2 else HISTOGRAM_DRAWS, condition)
            notes += resampling_note(getattr(draws, "attrs", {}))
        except QueryError as error:
            notes.append(str(error))
    picture = _curve(grid, draws, mark) if len(names) == 1 else _heatmap(model, grid, condition, draws, mark)
    heading = function(model, grid.scale, typeset.names(names), choices.held)
    return Shown(picture, heading, (), notes, _guide(choices, grid, draws is not None), windows)


def at_point(choices: Choices, before: Windows) -> Shown:
    """The density at ``choices.point``, which gives every variable, and the slice through that point."""
    model, point = choices.model, choices.point
    every = replace(
        choices, held={name: Held(relation="value", value=point[name]) for name in model.variables}
    )
    arguments = listed([typeset.name(name) for name in model.variables])
    findings, notes = [], []
    try:
        logs = model.log_conditional(every.condition, {})
        findings += [_equation(h.i["p"], exp(logs)), _equation(["log ", h.i["p"]], logs)]
    except SingularError as error:
        notes = [str(error)]
    if notes or choices.scale == "cdf":
        bounds = {name: AtMost(point[name]) for name in model.variables}
        findings.append(_equation(h.i["F"], exp(model.log_conditional(bounds, {}))))
    heading = ["At the point ", typeset.math("(", arguments, ")")]
    try:
        shown = joint(choices.sliced, before, point)
    except QueryError as error:
        return Shown(None, heading, findings, [*notes, str(error)])
    findings.append(h.span(".muted")["The picture is ", shown.heading, "."])
    notes = notes or list(shown.notes)
    guide = f"The large dot is the point. {shown.guide}"
    return replace(shown, heading=heading, findings=findings, notes=notes, guide=guide)


def _equation(symbol: Node, value: Array) -> Node:
    error = rounded_up(float(error_of(value)))
    return typeset.math(
        symbol, " = ", typeset.number(float(value), 6), error > 0 and [" ± ", typeset.number(error, 1)]
    )


def _curve(grid: Grid, draws: Mapping[str, Array] | None, mark: Mapping[str, float] | None) -> Curves:
    (axis,), label = grid.axes, quantity(grid)
    histogram = empirical(axis, draws[axis.name], grid.scale) if draws else None
    dot = None
    if mark:
        shown = np.maximum(grid.values, grid.range[0])
        dot = mark[axis.name], float(np.interp(mark[axis.name], axis.points, shown))
    return curves(axis, {label: grid.values}, label, grid.range, histogram=histogram, mark=dot)


def _heatmap(
    model: Model,
    grid: Grid,
    condition: Event,
    draws: Mapping[str, Array] | None,
    mark: Mapping[str, float] | None,
) -> Surface:
    (x, y), (along_x, along_y) = grid.axes, margins_of(model, grid, condition)
    return surface(
        x,
        y,
        grid.values,
        quantity(grid),
        scale=grid.range,
        points=(draws[x.name], draws[y.name]) if draws else None,
        mark=(mark[x.name], mark[y.name]) if mark else None,
        margins=(along_x.values, along_y.values),
    )


def _guide(choices: Choices, grid: Grid, sampled: bool) -> str:
    ordinal = sum(bool(axis.levels) for axis in grid.axes)
    if len(grid.axes) == 1:
        what = "The bars are" if ordinal else "The curve is"
        sentences = [f"{what} the {quantity(grid)} of this variable."]
        dots = f"The orange steps are the same for {HISTOGRAM_DRAWS:,} samples."
    else:
        what = ("Colour and contours show", "Each level has a curve of", "Each cell gives")[ordinal]
        sentences = [f"{what} the joint {quantity(grid)}. The marginals stand above and to the right."]
        dots = f"The orange dots are {DOTS} samples{', spread within their levels' if ordinal else ''}."
    if left_out := len(choices.model.variables) - len(grid.axes) - len(choices.held):
        others = "One other variable is" if left_out == 1 else f"{left_out} other variables are"
        sentences.append(f"{others} marginalised.")
    if sampled:
        sentences.append(dots)
    return " ".join(sentences)
