"""The Density tab: controls at the left, then a picture with its caption beside or above it."""

from collections.abc import Callable
from typing import Any

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from explorer.plots.heatmap import Heatmap
from explorer.plots.mosaic import Mosaic, Tiles
from explorer.plots.profile import Curves, Profile
from explorer.plots.surface import Surface
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.resources import asset
from explorer.state.workspace import Workspace
from explorer.tabs.density.controls import Controls
from explorer.tabs.density.painter import Painter
from explorer.tabs.density.settings import DensitySettings
from explorer.tabs.density.shown import Shown

_FIGURES: dict[type, tuple[type, str]] = {
    Surface: (Heatmap, "density"),
    Curves: (Profile, "density-curve"),
    Tiles: (Mosaic, "density-tiles"),
}


class DensityTab:
    """Shows what its painter computes. A picture and its caption always change together."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        painter = self.painter = Painter(workspace)
        self._figures: dict[type, Any] = {}
        self.controls = self._live("controls", self._control_inputs, self._render_controls)
        self.caption = self._live(
            "words", lambda: (painter.shown, painter.error, painter.waiting), self._render_caption
        )
        filling = {"sizing_mode": "stretch_both", "margin": 0}
        self.holder = pn.Column(min_width=0, min_height=0, styles={"max-height": "44vw"}, **filling)
        self._frame = pn.Column(
            self.caption, self.holder, stylesheets=[asset("css/density-frame.css")], **filling
        )
        self.layout = pn.Row(self.controls, self._frame, styles={"container-type": "size"}, **filling)
        workspace.watch(lambda: painter.shown, self._show)

    def _live(self, css_class: str, inputs: Callable[[], object], render: Callable[[Form], Node]) -> Live:
        inputs = self._workspace.while_in_tab("density", inputs)
        return Live(
            self._workspace, inputs, render, css=("density",), sizing_mode=None, css_classes=[css_class]
        )

    def _show(self) -> None:
        shown = self.painter.shown or Shown(None, None)
        place = "alone" if shown.picture is None else "above" if shown.wide else "beside"
        # Layout before data: a change of layout paints at once, which fails on glyphs that are half updated.
        if self._frame.css_classes != [place]:
            self._frame.css_classes, self.caption.css_classes = [place], ["words", place]
        panes = []
        if shown.picture:
            kind = type(shown.picture)
            if kind not in self._figures:  # most visitors need only one of them
                build, name = _FIGURES[kind]
                self._figures[kind] = build(self._workspace, name)
            self._figures[kind].show(shown.picture)
            panes = [self._figures[kind].pane]
        if self.holder.objects != panes:
            self.holder.objects = panes

    def _control_inputs(self) -> object:
        choices, document = self.painter.choices, self._workspace.document
        spans = {name: (span.low, span.high) for name, span in self.painter.spans.items()}
        scales = choices.model.variables, choices.model.levels, spans
        return DensitySettings.of(document), choices.variables, choices.point, scales

    def _render_controls(self, form: Form) -> Node:
        return Controls(self._workspace, form, self.painter.choices, self.painter.spans).render()

    def _render_caption(self, form: Form) -> Node:
        painter = self.painter
        shown = painter.shown or Shown(None, None)
        return h.div(
            ".density-caption", data_density=True, aria_busy=str(painter.waiting).lower(), tabindex="0"
        )[
            h.p(".heading")[shown.heading],
            [h.p(".finding")[finding] for finding in shown.findings],
            [h.p(".note")[note] for note in shown.notes],
            h.p(".guide.muted")[shown.guide],
            any(window.loose for window in shown.windows.values())
            and form.button("refit", "Refit the axes", painter.refit, class_="link"),
            painter.error and h.p(".fault", role="alert")[painter.error],
            painter.waiting and h.p(".waiting.muted", data_row="waiting")["Computing…"],
        ]


def density_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    return DensityTab(workspace).layout
