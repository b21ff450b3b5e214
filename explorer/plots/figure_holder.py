"""A place on the page for a heatmap, a profile or a mosaic, whichever the picture needs."""

from typing import Any

import panel as pn

from explorer.plots.heatmap import Heatmap
from explorer.plots.mosaic import Mosaic, Tiles
from explorer.plots.profile import Profile, ProfileCurves
from explorer.plots.surface import Surface
from explorer.shell.visit import Visit

_FIGURES = {Surface: (Heatmap, ""), ProfileCurves: (Profile, "-curve"), Tiles: (Mosaic, "-tiles")}


class FigureHolder:
    """Fills ``column`` with one of the figures ``name``, ``name-curve`` and ``name-tiles``."""

    def __init__(self, visit: Visit, name: str, column: pn.Column) -> None:
        self._visit, self._name, self._column = visit, name, column
        self._figures: dict[type, Any] = {}

    def show(self, drawn: Surface | ProfileCurves | Tiles | None) -> None:
        """Replace the picture; None leaves the column empty."""
        panes = []
        if drawn:
            kind = type(drawn)
            if kind not in self._figures:  # most visitors need only one of them
                build, suffix = _FIGURES[kind]
                self._figures[kind] = build(self._visit, self._name + suffix)
            self._figures[kind].show(drawn)
            panes = [self._figures[kind].pane]
        if self._column.objects != panes:
            self._column.objects = panes
