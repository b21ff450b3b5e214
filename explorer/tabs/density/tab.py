"""The Density tab: controls at the left, a picture in the middle and its caption beside or above it.

Pictures are computed off the page's thread, and the latest request wins. A picture and its caption always
change together.
"""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from cdn_core.models.grids.window import sampled_windows
from explorer.plots.heatmap import Heatmap
from explorer.plots.mosaic import Mosaic, Tiles
from explorer.plots.profile import Curves, Profile
from explorer.plots.surface import Surface
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.resources import asset
from explorer.shell.work import Latest
from explorer.state.workspace import Workspace
from explorer.tabs.density.choices import Choices, allowed, choices_of
from explorer.tabs.density.controls import Controls
from explorer.tabs.density.joint import at_point, joint
from explorer.tabs.density.order import order
from explorer.tabs.density.panels import factors, pairs
from explorer.tabs.density.shown import Shown, Windows, steadied

SLOW_SECONDS = 0.25

_FIGURES = {
    Surface: (Heatmap, "density"),
    Curves: (Profile, "density-curve"),
    Tiles: (Mosaic, "density-tiles"),
}


def picture_of(choices: Choices, before: Windows, selection: tuple[str, ...] = ()) -> Shown:
    """Compute the open view, keeping the ranges ``before`` where they still suit."""
    if not choices.variables:
        return Shown(None, None, ["Double-click the canvas to add a variable, and its density appears here."])
    if choices.view == "factors":
        return factors(choices, before, selection)
    return {"joint": joint, "point": at_point, "pairs": pairs, "order": order}[choices.view](choices, before)


class DensityTab:
    """Follows the document. ``layout`` is what goes on the page."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._document, self._settled = workspace.document, choices_of(workspace.document)
        self._spanner: Latest[tuple[str, Windows]] = Latest(workspace)
        self._painter: Latest[tuple[object, float, Shown]] = Latest(workspace)
        self._figures: dict[type, Any] = {}
        self.holder = pn.Column(sizing_mode="stretch_both", margin=0, min_width=0, min_height=0)

        workspace.watch_in_tab("density", self._span_inputs, self._request_spans)
        workspace.watch_in_tab("density", self._picture_inputs, self._request_picture)
        in_tab = partial(workspace.while_in_tab, "density")
        self.controls = Live(
            workspace,
            in_tab(self._control_inputs),
            self._render_controls,
            css=("density",),
            sizing_mode=None,
            css_classes=["controls"],
        )
        self.caption = Live(
            workspace,
            in_tab(self._caption_inputs),
            self._render_caption,
            css=("density",),
            sizing_mode=None,
            css_classes=["words"],
        )
        workspace.watch(lambda: self._painter.finished, self._show)
        self.layout = pn.Row(
            self.controls,
            pn.Column(
                self.caption,
                self.holder,
                sizing_mode="stretch_both",
                margin=0,
                css_classes=["beside"],
                stylesheets=[asset("css/density-frame.css")],
            ),
            sizing_mode="stretch_both",
            margin=0,
            styles={"container-type": "size"},
        )

    @property
    def shown(self) -> Shown | None:
        """What is on screen."""
        return self._painter.result[2] if self._painter.result else None

    @property
    def _spans(self) -> Windows:
        work, spans = self._spanner.result or ("", {})
        return spans if work == self._workspace.work else {}

    @property
    def _choices(self) -> Choices:
        """The settings, with a typical value for each coordinate of the point that they leave open."""
        if self._document is not self._workspace.document:
            self._document = self._workspace.document
            self._settled = choices_of(self._document)
        choices, model = self._settled, self._settled.model
        if choices.view != "point":
            return choices
        typical = {
            v: allowed(model, v, span.middle) for v, span in self._spans.items() if v in model.variables
        }
        return replace(choices, point={**typical, **choices.point})

    @property
    def _subject(self) -> object:
        """What the picture is of. While this stands still, so do the axes if they can."""
        choices = self._choices
        relations = {name: held.relation for name, held in choices.held.items()}
        return self._workspace.work, choices.view, choices.variables, relations

    def _span_inputs(self) -> tuple[object, ...]:
        choices = self._choices
        names = choices.model.variables if choices.view == "point" else tuple(choices.held)
        return (names, choices.model, self._workspace.work) if names else ()

    def _request_spans(self) -> None:
        if inputs := self._span_inputs():
            (names, model, work), before = inputs, self._spans
            self._spanner.request(lambda: (work, steadied(sampled_windows(model, names), before)))

    def _picture_inputs(self) -> object:
        choices = self._choices
        return choices, self._subject, self._workspace.selection if choices.view == "factors" else ()

    @property
    def _lacks_point(self) -> bool:
        choices = self._choices
        return choices.view == "point" and len(choices.point) < len(choices.model.variables)

    def _request_picture(self) -> None:
        if self._lacks_point:
            return
        choices, subject, selection, last = (
            self._choices,
            self._subject,
            self._workspace.selection,
            self._painter.result,
        )
        before = last[2].windows if last and last[0] == subject else {}

        def compute() -> tuple[object, float, Shown]:
            start = time.monotonic()
            shown = picture_of(choices, before, selection)
            return subject, time.monotonic() - start, shown

        self._painter.request(compute)

    def _show(self) -> None:
        picture = self.shown and self.shown.picture
        panes = []
        if picture:
            kind = type(picture)
            if kind not in self._figures:
                build, name = _FIGURES[kind]
                self._figures[kind] = build(self._workspace, name)
            self._figures[kind].show(picture)
            panes = [self._figures[kind].pane]
        if self.holder.objects != panes:
            self.holder.objects = panes
        self.caption.css_classes = ["words"] if panes else ["words", "alone"]

    def _control_inputs(self) -> object:
        choices = self._choices
        spans = {name: (span.low, span.high) for name, span in self._spans.items()}
        model = choices.model
        return replace(choices, model=None), model.variables, dict(model.levels), spans

    def _render_controls(self, form: Form) -> Node:
        return Controls(self._workspace, form, self._choices, self._spans).render()

    @property
    def _waiting(self) -> bool:
        """Whether to say that a picture is on its way. A quick one of the same subject needs no word."""
        last = self._painter.result
        slow = not last or last[0] != self._subject or last[1] > SLOW_SECONDS
        return (self._painter.busy and slow) or (self._lacks_point and self._spanner.busy)

    def _caption_inputs(self) -> object:
        return self._painter.finished, self._waiting, self._lacks_point and self._spanner.error

    def _render_caption(self, form: Form) -> Node:
        shown = self.shown or Shown(None, None)
        fault = (self._lacks_point and self._spanner.error) or self._painter.error
        return h.div(
            ".density-caption",
            class_=None if shown.picture else "alone",
            data_density=True,
            aria_busy=str(self._waiting).lower(),
            tabindex="0",
        )[
            h.p(".heading")[shown.heading],
            [h.p(".finding")[finding] for finding in shown.findings],
            [h.p(".note")[note] for note in shown.notes],
            h.p(".guide.muted")[shown.guide],
            fault and h.p(".fault", role="alert")[fault],
            self._waiting and h.p(".waiting.muted", data_row="waiting")["Computing…"],
        ]


def density_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    return DensityTab(workspace).layout
