"""The view "order": whether one variable or set is stochastically smaller than another."""

from dataclasses import replace

import htpy as h
import numpy as np

from cdn_core.errors import QueryError
from cdn_core.models.grids.comparing import cdf_difference, compared_cdfs, shared_windows
from cdn_core.models.grids.grid import tabulate
from cdn_core.models.ordering import stochastic_order
from explorer.plots.profile import curves
from explorer.plots.surface import surface
from explorer.shell import typeset
from explorer.tabs.density.choices import Choices
from explorer.tabs.density.joint import GRID_SIZE
from explorer.tabs.density.shown import Shown, Windows, cautions, function, steadied


def order(choices: Choices, before: Windows) -> Shown:
    """Two CDFs overlaid; for sets, their difference over the first two thresholds."""
    model, (a, b), condition = choices.model, choices.compared, choices.condition
    if not b:
        raise QueryError("Add a second variable to compare this one with.")
    ordering = stochastic_order(model, a, b, **choices.keywords)
    titles = [f"threshold for {first} and {second}" for first, second in zip(a, b, strict=True)]
    windows = steadied(dict(zip(titles, shared_windows(model, ordering, condition), strict=True)), before)
    axes = [windows[title].axis(title, GRID_SIZE // len(a[:2])) for title in titles[:2]]
    crossing = ordering.crossing
    seen = crossing and all(
        axis.span[0] <= t <= axis.span[1] for axis, t in zip(axes, crossing, strict=False)
    )
    notes = (
        ["The crossing lies far out in a tail, past the ends of the axes."] if crossing and not seen else []
    )
    sides = [function(model, "cdf", typeset.names(names), choices.held) for names in (a, b)]
    shown = Shown(
        None,
        [sides[0], " against ", sides[1]],
        [h.strong[ordering.sentence]],
        notes,
        ordering.method,
        windows,
    )

    if len(a) > 1:
        gaps = cdf_difference(model, ordering, axes[0], axes[1], condition)
        dot = (crossing[0], crossing[1]) if crossing and seen else None
        picture = surface(
            axes[0], axes[1], gaps, "first CDF − second", limit=max(np.abs(gaps).max(), 1e-3), mark=dot
        )
        rest = f" The other thresholds are {'at the crossing' if crossing else 'unbounded'}." * (len(a) > 2)
        return replace(
            shown, picture=picture, guide=f"Ordered sets show one colour only.{rest} {shown.guide}"
        )

    grids = {name: tabulate(model, [replace(axes[0], name=name)], condition, "cdf") for name in a + b}
    dot = None
    if crossing and seen:
        dot = crossing[0], float(np.mean(compared_cdfs(model, ordering, [np.array(crossing[0])], condition)))
    lines = curves(axes[0], {name: grid.values for name, grid in grids.items()}, "CDF", (0, 1), mark=dot)
    return replace(shown, picture=lines, notes=[*notes, *cautions(list(grids.values()))])
