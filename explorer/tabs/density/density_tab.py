"""The Density tab: controls at the left, then a picture with its caption beside or above it.

Keeps a computed picture in step with the document, off the page's thread. The latest request wins.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from cdn_core.drawing.plot_windows import sampled_windows
from explorer.plots.heatmap import Heatmap
from explorer.plots.mosaic import Mosaic, Tiles
from explorer.plots.profile import Profile, ProfileCurves
from explorer.plots.surface import Surface
from explorer.shell.assets import asset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.tab_settings import DensitySettings
from explorer.state.workspace import Workspace
from explorer.tabs.density.captions import Shown, Windows, steadied
from explorer.tabs.density.choices import Choices, allowed, choices_of
from explorer.tabs.density.density_controls import DensityControls
from explorer.tabs.density.density_views import at_point, factors, joint, order, pairs

SLOW_SECONDS = 0.25


def picture_of(choices: Choices, before: Windows, selection: tuple[str, ...] = ()) -> Shown:
    """Compute the open view, keeping the ranges ``before`` where they still suit."""
    if not choices.variables:
        return Shown(None, None, guide="Draw a variable or two, and their density appears here.")
    if choices.view == "factors":
        return factors(choices, before, selection)
    return {"joint": joint, "point": at_point, "pairs": pairs, "order": order}[choices.view](choices, before)


@dataclass(frozen=True)
class _Painted:
    work: str
    subject: object
    shown: Shown
    seconds: float


class Painter:
    """Runs two computations: the sliders' ranges, and the picture, which for a point waits for them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ranger: Latest[tuple[str, Windows]] = Latest(workspace, self._has_sliders)
        self._latest: Latest[_Painted] = Latest(workspace, lambda: workspace.tab == "density")
        self._read_from, self._read_after = workspace.document, -1
        self._choices, self._refits = choices_of(workspace.document), 0
        workspace.watch_in_tab("density", self._span_inputs, self._request_spans)
        workspace.watch_in_tab("density", self._picture_inputs, self._request_picture)

    def refit(self) -> None:
        """Let go of the axes' ranges, which otherwise stay while they can."""
        self._refits += 1

    @property
    def choices(self) -> Choices:
        """The settings, with a typical value for each coordinate of the point that they leave open."""
        document = self._workspace.document
        if document is not self._read_from or self._ranger.finished != self._read_after:
            self._read_from, self._read_after = document, self._ranger.finished
            choices, model, spans = choices_of(document), document.model, self.spans
            if choices.view == "point":
                typical = {v: allowed(model, v, spans[v].middle) for v in model.variables if v in spans}
                choices = replace(choices, point=typical | dict(choices.point))
            self._choices = choices
        return self._choices

    @property
    def spans(self) -> Windows:
        """The ranges of the variables that have sliders, as far as they are known yet."""
        work, spans = self._ranger.result or ("", {})
        return spans if work == self._workspace.work else {}

    @property
    def shown(self) -> Shown | None:
        """The newest picture; None before the open work has one, and after a failure."""
        last = self._latest.result
        return last.shown if last and last.work == self._workspace.work and not self.error else None

    @property
    def error(self) -> str:
        """Why there is no picture."""
        return (self._ranger.error if self.choices.lacks_point else "") or self._latest.error

    @property
    def waiting(self) -> bool:
        """Whether to say that a picture is on its way. A quick one of the same subject needs no word."""
        last = self._latest.result
        slow = not last or last.subject != self._subject or last.seconds > SLOW_SECONDS
        return (self._latest.busy and slow) or (self.choices.lacks_point and self._ranger.busy)

    @property
    def _subject(self) -> object:
        """What the picture is of. While this stands still, so do the axes if they can."""
        choices = self.choices
        relations = {name: held.relation for name, held in choices.held.items()}
        return self._workspace.work, choices.view, choices.variables, relations, self._refits

    @property
    def _sliding(self) -> tuple[str, ...]:
        choices = self.choices
        return choices.model.variables if choices.view == "point" else tuple(choices.held)

    def _has_sliders(self) -> bool:
        return self._workspace.tab == "density" and bool(self._sliding)

    def _span_inputs(self) -> object:
        return self._sliding and (self._sliding, self.choices.model, self._workspace.work)

    def _request_spans(self) -> None:
        names, model, work, before = self._sliding, self.choices.model, self._workspace.work, self.spans
        if names:
            self._ranger.request(lambda: (work, steadied(sampled_windows(model, names), before)))

    def _picture_inputs(self) -> object:
        selection = self._workspace.selection if self.choices.view == "factors" else ()
        return self.choices, self._subject, selection

    def _request_picture(self) -> None:
        if self.choices.lacks_point:
            return
        choices, subject, last = self.choices, self._subject, self._latest.result
        before = last.shown.windows if last and last.subject == subject else {}
        work, selection = self._workspace.work, self._workspace.selection

        def compute() -> _Painted:
            start = time.monotonic()
            return _Painted(work, subject, picture_of(choices, before, selection), time.monotonic() - start)

        self._latest.request(compute)


_FIGURES: dict[type, tuple[type, str]] = {
    Surface: (Heatmap, "density"),
    ProfileCurves: (Profile, "density-curve"),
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
        return DensityControls(self._workspace, form, self.painter.choices, self.painter.spans).render()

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
