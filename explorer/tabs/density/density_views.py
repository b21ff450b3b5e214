"""The Density tab's plots. Each asks the library for grids, and lays them out with a caption.

"joint" and "point" show one variable or two under conditions, "order" compares CDFs, and "factors" and
"pairs" are several small plots. They use only frozen values, so they run off the event loop.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import htpy as h
import numpy as np
from htpy import Node

from cdn_core.drawing.plot_grids import (
    Grid,
    cdf_difference,
    compared_cdfs,
    empirical,
    is_singular,
    marginal_grid,
    marginal_variables,
    margins_of,
    pieces_of,
    seeded_draws,
    shared_windows,
    summed_margins,
    tabulate,
    windows_and_margins,
)
from cdn_core.drawing.plot_windows import Window, sampled_windows, windows_of
from cdn_core.errors import QueryError, SingularError
from cdn_core.factors.roles import AtMost
from cdn_core.models.approximate import error_of, exp, rounded_up
from cdn_core.models.axis import Axis
from cdn_core.models.cdn import CDN
from cdn_core.models.events import Event
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.models.ordering import Ordering
from cdn_core.types import Array
from explorer.plots.mosaic import Tile, tiles
from explorer.plots.profile import ProfileCurves, curves
from explorer.plots.surface import Surface, surface
from explorer.plots.zoom import zoomed_axis
from explorer.shell import typeset
from explorer.tabs.density.captions import Shown, Windows, cautions, function, listed, quantity, steadied
from explorer.tabs.density.choices import Choices, is_tabular
from explorer.tabs.density.conditional_view import conditional
from explorer.tabs.density.order_verdict import order_verdict
from explorer.tabs.density.table_views import own_tables

GRID_SIZE = 128
DRAFT_SIZE = 64
DRAFTED = ("joint",)
"""The views that have a draft: a coarser grid, on the axes of the picture before."""
DOTS = 400
HISTOGRAM_DRAWS = 4000
MAX_PIECES = 4
PIECE_SIZE = 64
_MATRIX_CELLS = 200  # along the whole matrix's side
_NORMAL = Window(-3.2, 3.2, 0.0, (-1.6, 1.6))
_CDN_GUIDE = (
    "Each factor is a distribution of its own, on its own colour scale. Their CDFs multiply, so each "
    "variable is the largest of its factors' draws."
)
_DAG_GUIDE = (
    "Each factor is a variable's distribution given its parents; any not drawn are at typical values."
)
_MIXED_GUIDE = "Copulas are drawn with normal marginals, and any further parents are at typical values."


def plot_of(choices: Choices, before: Windows, selection: Collection[str], draft: bool = False) -> Shown:
    """Compute the open view, keeping the ranges ``before`` where they still suit."""
    if not choices.model.variables:
        return Shown(None, None, guide="Draw a variable or two, and their distribution appears here.")
    if not choices.variables:
        return Shown(
            None, None, guide="Every variable that could be drawn is given. Take some evidence back."
        )
    choices = choices.filled()
    if choices.view == "factors":
        tabular = is_tabular(choices.model, choices.view, choices.variables)
        return own_tables(choices, selection) if tabular else factors(choices, before, selection)
    views: dict[str, Callable[[Choices, Windows], Shown]] = {
        "joint": partial(_joint, draft=draft),
        "conditional": conditional if len(choices.variables) > 1 else _joint,
        "point": _at_point,
        "pairs": _pairs,
        "order": _order,
    }
    return views[choices.view](choices, before)


def resampling_note(attrs: Mapping[object, object]) -> list[str]:
    """A caution if a sample with these attributes is not exact."""
    if attrs.get("exact", True):
        return []
    size = attrs["effective_size"]
    return [f"The samples are approximate: they are worth about {size:,.0f} exact draws."]


def _joint(
    choices: Choices, before: Windows, mark: Mapping[str, float] | None = None, draft: bool = False
) -> Shown:
    """The chosen function of the axes. A ``mark`` singles out one point, and keeps it in view."""
    (model, condition), names = choices.query, choices.variables
    margins: list[Grid] = []
    if draft and before.keys() == set(names):
        windows, size = dict(before), DRAFT_SIZE if len(names) == 2 else GRID_SIZE
    else:
        size = GRID_SIZE
        windows, margins = windows_and_margins(model, names, condition, before, size)
        if mark:
            windows = {name: window.around(mark[name]) for name, window in windows.items()}
        windows = steadied(windows, before)
    axes = [zoomed_axis(name, windows[name], size, choices.zoom) for name in names]
    grid = tabulate(model, axes, condition, choices.scale)
    if size == DRAFT_SIZE:
        margins = summed_margins(grid)
    notes = cautions([grid], windows.values())
    if not grid.singular and is_singular(model):
        notes.append("A minimum factor ties some variables, so the model as a whole has no joint density.")
    draws, remarks = overlaid_draws(model, grid, condition, choices.samples)
    notes += remarks
    picture = grid_picture(model, grid, condition, draws, mark, margins)
    heading = function(choices.model, grid.scale, typeset.names(names), choices.held)
    return Shown(picture, heading, (), notes, _guide(choices, grid, draws is not None), windows)


def overlaid_draws(
    model: Model, grid: Grid, condition: Event, wanted: bool
) -> tuple[Mapping[str, Array] | None, list[str]]:
    """Draws to lay over a grid, if they are ``wanted`` or it has no density, and any cautions about them."""
    if not (wanted or grid.singular):
        return None, []
    names = [axis.name for axis in grid.axes]
    try:
        draws = seeded_draws(model, names, DOTS if len(names) == 2 else HISTOGRAM_DRAWS, condition)
    except QueryError as error:
        return None, [str(error)]
    return draws, resampling_note(getattr(draws, "attrs", {}))


def _at_point(choices: Choices, before: Windows) -> Shown:
    """The density at ``choices.point``, which gives every variable, and the slice through that point."""
    point, every = choices.point, choices.at_point(choices.model.variables)
    model, event = every.query
    arguments = listed([typeset.name(name) for name in model.variables])
    findings, notes = [], []
    try:
        logs = model.log_conditional(event, {})
        findings += [_equation(h.i["p"], exp(logs)), _equation(["log ", h.i["p"]], logs)]
    except SingularError as error:
        notes = [str(error)]
    if notes or choices.scale == "cdf":
        bounds = {name: AtMost(point[name]) for name in model.variables}
        findings.append(_equation(h.i["F"], exp(model.log_conditional(bounds, {}))))
    heading = ["At the point ", typeset.math("(", arguments, ")")]
    if done := [typeset.name(name) for name in choices.model.variables if name in choices.done]:
        heading += [" under ", typeset.math(typeset.call("do", listed(done)))]
    try:
        shown = _joint(choices.sliced, before, point)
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


def grid_picture(
    model: Model,
    grid: Grid,
    condition: Event,
    draws: Mapping[str, Array] | None,
    mark: Mapping[str, float] | None = None,
    known_margins: Sequence[Grid] = (),
) -> ProfileCurves | Surface:
    """A curve with a histogram of the ``draws``, or a heatmap with its marginals and the draws as dots."""
    label = quantity(grid)
    if len(grid.axes) == 1:
        (axis,), dot = grid.axes, None
        histogram = empirical(axis, draws[axis.name], grid.scale) if draws else None
        if mark:
            shown = np.maximum(grid.values, grid.range[0])
            dot = mark[axis.name], float(np.interp(mark[axis.name], axis.points, shown))
        return curves(
            axis, {label: grid.values}, label, grid.range, histogram=histogram, mark=dot, numbered=True
        )
    (x, y), (along_x, along_y) = grid.axes, margins_of(model, grid, condition, known_margins)
    return surface(
        x,
        y,
        grid.values,
        label,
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


def _order(choices: Choices, before: Windows) -> Shown:
    """Two CDFs overlaid; for sets, their difference over the first two thresholds."""
    (model, condition), (a, b) = choices.query, choices.compared
    if not b:
        raise QueryError("Add a second variable to compare this one with.")
    ordering = order_verdict(choices)
    refused = ordering.relation == "undecided"
    titles = [f"threshold for {first} and {second}" for first, second in zip(a, b, strict=True)]
    fitted = shared_windows(model, ordering, condition)
    windows = steadied(dict(zip(titles, fitted, strict=True)), before)
    axes = [windows[title].axis(title, GRID_SIZE) for title in titles[:2]]

    dot, notes = (ordering.crossing or ())[:2], [ordering.method] * refused
    if not all(axis.span[0] <= t <= axis.span[1] for axis, t in zip(axes, dot, strict=False)):
        dot, notes = (), ["The crossing lies far out in a tail, past the ends of the axes."]
    axes = [zoomed_axis(title, windows[title], GRID_SIZE, choices.zoom) for title in titles[:2]]
    picture, grids = (_two_curves if len(a) == 1 else _difference)(choices, ordering, axes, dot)
    guide = [
        "If one set is the smaller, the picture has one colour." if len(a) > 1 else "",
        f"The other thresholds are {'at the crossing' if ordering.crossing else 'unbounded'}." * (len(a) > 2),
        ordering.method * (not refused),
    ]
    first, second = (function(choices.model, "cdf", typeset.names(names), choices.held) for names in (a, b))
    heading, findings = [first, " against ", second], [h.strong[ordering.sentence]]
    return Shown(picture, heading, findings, notes + cautions(grids), " ".join(guide), windows)


def _two_curves(
    choices: Choices, ordering: Ordering, axes: Sequence[Axis], dot: Sequence[float]
) -> tuple[ProfileCurves | Surface, list[Grid]]:
    (model, condition), mark = choices.query, None
    grids = {v: tabulate(model, [replace(axes[0], name=v)], condition, "cdf") for v in choices.variables}
    if dot:
        mark = dot[0], float(np.mean(compared_cdfs(model, ordering, [np.array(dot[0])], condition)))
    values = {name: grid.values for name, grid in grids.items()}
    return curves(axes[0], values, "CDF", (0, 1), mark=mark), list(grids.values())


def _difference(
    choices: Choices, ordering: Ordering, axes: Sequence[Axis], dot: Sequence[float]
) -> tuple[ProfileCurves | Surface, list[Grid]]:
    (model, condition), (x, y) = choices.query, axes
    gaps = cdf_difference(model, ordering, x, y, condition)
    grid = Grid((x, y), np.asarray(gaps), "cdf", float(error_of(gaps).max()))
    limit, mark = np.abs(grid.values).max(), (dot[0], dot[1]) if dot else None
    return surface(x, y, grid.values, "first CDF − second", limit=limit, mark=mark), [grid]


def factors(choices: Choices, before: Windows, selection: Collection[str] = ()) -> Shown:
    """The joint of the axes beside the pieces that hold them. Of too many pieces, selected ones are kept."""
    model, names = choices.model, choices.variables
    assert isinstance(model, CDN | MixedCDN)
    every = pieces_of(model, names)
    marginals = (
        [marginal_variables(model, name, names) for name in names] if isinstance(model, MixedCDN) else []
    )
    first = sorted(every, key=lambda piece: piece.name not in selection)[: MAX_PIECES - len(marginals)]
    pieces = [piece for piece in every if piece in first]

    # A variable has one range in all the tiles, so that they can be compared.
    parents = [parent for name in names for parent in model.graph.parents(name)] if marginals else []
    windows = windows_of(model, list(dict.fromkeys([*names, *parents])), {})
    for piece in (piece for piece in pieces if piece.kind == "factor"):
        for name, own in windows_of(piece.model, piece.shown, {}).items():
            windows[name] = windows.get(name, own).joined(own)
    windows = steadied(windows, before)
    axes = {name: window.axis(name, PIECE_SIZE) for name, window in windows.items()}

    grids = [("joint", tabulate(model, [axes[name] for name in names], {}, choices.scale))]
    for piece in pieces:
        scales = [axes[v] if piece.kind == "factor" else _NORMAL.axis(v, PIECE_SIZE) for v in piece.shown]
        grids.append((piece.name, tabulate(piece.model, scales, {}, choices.scale)))
    if isinstance(model, MixedCDN):
        discrete = [name for name in parents if model.types[name].discrete]
        modes = sampled_windows(model, discrete) if discrete else {}
        middles = {name: window.middle for name, window in (windows | modes).items()}
        for shown in marginals:
            grid = marginal_grid(model, [axes[name] for name in shown], middles, choices.scale)
            grids.append((" given ".join(reversed(shown)), grid))

    notes = cautions([grid for _, grid in grids], windows.values())
    if hidden := len(every) - len(pieces):
        hint = "" if marginals else " Select one in the drawing to bring it in."
        notes.append(f"There is no room for {hidden} more of the factors on these variables.{hint}")
    heading = [function(model, grids[0][1].scale, typeset.names(names), {}), " beside its factors"]
    guide = _CDN_GUIDE if not marginals else _MIXED_GUIDE if every else _DAG_GUIDE
    return Shown(tiles(_in_a_row(choices, grids)), heading, (), notes, guide, windows, wide=True)


def _in_a_row(choices: Choices, grids: Sequence[tuple[str, Grid]]) -> list[Tile]:
    dots = None
    if len(choices.variables) == 2 and (choices.samples or grids[0][1].singular):
        draws = seeded_draws(choices.model, choices.variables, DOTS // 2, {})
        dots = draws[choices.variables[0]], draws[choices.variables[1]]
    return [
        Tile(
            grid,
            quantity(grid),
            f"{title} (CDF)" if grid.singular else title,
            points=None if place else dots,
        )
        for place, (title, grid) in enumerate(grids)
    ]


def _pairs(choices: Choices, before: Windows) -> Shown:
    """Every pair of the chosen variables below the diagonal, and each one's marginal on it."""
    model, names = choices.model, choices.variables
    count = len(names)
    windows = steadied(windows_of(model, names, {}), before)
    axes = [windows[name].axis(name, min(max(_MATRIX_CELLS // count, 33), PIECE_SIZE)) for name in names]
    cells = [(place, place) for place in range(count)] + list(combinations(range(count), 2))
    grids = [tabulate(model, [axes[i] for i in dict.fromkeys(cell)], {}, choices.scale) for cell in cells]
    draws = seeded_draws(model, names, DOTS // max(count - 1, 1), {})
    drawn = [
        Tile(
            grid,
            quantity(grid),
            title=names[row] if row == column == 0 else "",
            cell=(column, row),
            points=(draws[names[column]], draws[names[row]]) if choices.samples or grid.singular else None,
        )
        for (column, row), grid in zip(cells, grids, strict=True)
    ]
    notes = cautions(grids, windows.values())
    if any(grid.singular for grid in grids):
        notes.append("Such pairs show their CDF and samples.")
    total = len(model.variables)
    heading = (
        "Every pair of variables" if count == total else f"Every pair among {count} of {total} variables"
    )
    guide = (
        "Each picture is the joint distribution of one pair with all else marginalised, on its own colour "
        "scale. The diagonal holds the marginals."
    )
    return Shown(tiles(drawn), heading, (), notes, guide, windows)
