"""The view "order": whether one variable or set is stochastically smaller than another."""

from collections.abc import Sequence
from dataclasses import replace

import htpy as h
import numpy as np

from cdn_core.errors import QueryError
from cdn_core.models.approximate import error_of
from cdn_core.models.grids.axis import Axis
from cdn_core.models.grids.comparing import cdf_difference, compared_cdfs, shared_windows
from cdn_core.models.grids.grid import Grid, tabulate
from cdn_core.models.ordering import Ordering, stochastic_order
from explorer.plots.profile import Curves, curves
from explorer.plots.surface import Surface, surface
from explorer.shell import typeset
from explorer.tabs.density.choices import Choices
from explorer.tabs.density.joint import GRID_SIZE
from explorer.tabs.density.shown import Shown, Windows, cautions, function, steadied


def order(choices: Choices, before: Windows) -> Shown:
    """Two CDFs overlaid; for sets, their difference over the first two thresholds."""
    model, (a, b) = choices.model, choices.compared
    if not b:
        raise QueryError("Add a second variable to compare this one with.")
    ordering = stochastic_order(model, a, b, **choices.keywords)
    titles = [f"threshold for {first} and {second}" for first, second in zip(a, b, strict=True)]
    fitted = shared_windows(model, ordering, choices.condition)
    windows = steadied(dict(zip(titles, fitted, strict=True)), before)
    axes = [windows[title].axis(title, GRID_SIZE) for title in titles[:2]]

    dot, notes = (ordering.crossing or ())[:2], []
    if not all(axis.span[0] <= t <= axis.span[1] for axis, t in zip(axes, dot, strict=False)):
        dot, notes = (), ["The crossing lies far out in a tail, past the ends of the axes."]
    picture, grids = (_two_curves if len(a) == 1 else _difference)(choices, ordering, axes, dot)
    guide = [
        "Ordered sets show one colour only." if len(a) > 1 else "",
        f"The other thresholds are {'at the crossing' if ordering.crossing else 'unbounded'}." * (len(a) > 2),
        ordering.method,
    ]
    first, second = (function(model, "cdf", typeset.names(names), choices.held) for names in (a, b))
    heading, findings = [first, " against ", second], [h.strong[ordering.sentence]]
    return Shown(picture, heading, findings, notes + cautions(grids), " ".join(guide), windows)


def _two_curves(
    choices: Choices, ordering: Ordering, axes: Sequence[Axis], dot: Sequence[float]
) -> tuple[Curves | Surface, list[Grid]]:
    model, condition, mark = choices.model, choices.condition, None
    grids = {v: tabulate(model, [replace(axes[0], name=v)], condition, "cdf") for v in choices.variables}
    if dot:
        mark = dot[0], float(np.mean(compared_cdfs(model, ordering, [np.array(dot[0])], condition)))
    values = {name: grid.values for name, grid in grids.items()}
    return curves(axes[0], values, "CDF", (0, 1), mark=mark), list(grids.values())


def _difference(
    choices: Choices, ordering: Ordering, axes: Sequence[Axis], dot: Sequence[float]
) -> tuple[Curves | Surface, list[Grid]]:
    x, y = axes
    gaps = cdf_difference(choices.model, ordering, x, y, choices.condition)
    grid = Grid((x, y), np.asarray(gaps), "cdf", float(error_of(gaps).max()))
    limit, mark = np.abs(grid.values).max(), (dot[0], dot[1]) if dot else None
    return surface(x, y, grid.values, "first CDF − second", limit=limit, mark=mark), [grid]
