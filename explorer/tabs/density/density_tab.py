"""The Density tab: controls at the left, then a plot with its caption beside or above it.

Two results follow the document: the sliders' ranges and typical values, and the plot, which in Point needs
those first.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, NamedTuple

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from cdn_core.drawing.plot_windows import same_marginals, sampled_windows
from cdn_core.editing.editor import AnyModel
from cdn_core.graphs.claims import Claim
from cdn_core.models.checks.evidence import likely_levels
from explorer.plots.figure_holder import FigureHolder
from explorer.plots.zoom import Zoom
from explorer.shell.assets import asset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.computed import Computed
from explorer.state.opening import examples
from explorer.state.tab_settings import DensitySettings, Held, nearest_coordinate, point_in
from explorer.state.workspace import Workspace
from explorer.tabs.density.captions import Shown, Windows, steadied, unanswered
from explorer.tabs.density.choices import Choices, choices_of, held_evidence
from explorer.tabs.density.density_controls import DensityControls
from explorer.tabs.density.density_views import DRAFTED, plot_of
from explorer.tabs.density.full_conditions import in_full
from explorer.views.pane_layout import tab_columns

SLOW_SECONDS = 0.25
"""A plot that took longer is announced while it is computed again."""

_FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}


class _PlotRequest(NamedTuple):
    """While ``axes_key`` stays the same, so do the axes' ranges if they can."""

    choices: Choices
    axes_key: object
    selection: tuple[str, ...]
    draft: bool

    def structure(self) -> object:
        return self.choices.model.graph, self.choices.model.levels


@dataclass(frozen=True)
class _TimedPlot:
    request: _PlotRequest
    shown: Shown
    seconds: float
    in_full: Node


_opening_plots: deque[_TimedPlot] = deque(maxlen=1)


def _timed_plot(request: _PlotRequest, earlier: _TimedPlot | None) -> _TimedPlot:
    """A first plot of the example on which the page opens is the same for everybody, and is kept."""
    if earlier or request.choices.model is not next(iter(examples().values())).model:
        return _new_plot(request, earlier)
    plot = next((kept for kept in tuple(_opening_plots) if kept.request == request), None)
    _opening_plots.append(plot := plot or _new_plot(request, None))
    return plot


def _new_plot(request: _PlotRequest, earlier: _TimedPlot | None) -> _TimedPlot:
    before = earlier.shown.windows if earlier and earlier.request.axes_key == request.axes_key else {}
    start = time.monotonic()
    shown = plot_of(request.choices, before, request.selection, request.draft)
    return _TimedPlot(request, shown, time.monotonic() - start, in_full(request.choices))


class _SliderRequest(NamedTuple):
    model: AnyModel
    names: tuple[str, ...]
    evidence: Claim
    point: bool


class _Sliders(NamedTuple):
    """The range of each slider, and each condition of the question with its value filled in.

    For a point, ``levels`` are some that can occur together.
    """

    model: AnyModel | None = None
    spans: Windows = MappingProxyType({})
    held: Mapping[str, Held] = MappingProxyType({})
    levels: Mapping[str, float] = MappingProxyType({})


def _sliders(request: _SliderRequest, earlier: _Sliders | None) -> _Sliders:
    (model, names, evidence, point), earlier = request, earlier or _Sliders()
    spans = earlier.spans
    if spans.keys() != set(names) or not (earlier.model and same_marginals(earlier.model, model, names)):
        spans = steadied(sampled_windows(model, names), spans) if names else {}
    return _Sliders(
        model, spans, held_evidence(model, evidence), likely_levels(model, evidence) if point else {}
    )


def _with_typical_values(choices: Choices, sliders: _Sliders) -> Choices:
    """The choices, with a typical value for each condition or coordinate that they leave open."""
    roles = choices.evidence.roles
    filled = {
        name: Held.model_construct(
            relation=one.relation, value=nearest_coordinate(choices.model, name, one.value)
        )
        for name, one in sliders.held.items()
        if roles.get(name) == one.relation
    }
    if choices.view != "point":
        return replace(choices, held={**filled, **choices.held}) if filled else choices
    typical = {name: span.middle for name, span in sliders.spans.items()} | dict(sliders.levels)
    typical |= {name: one.value for name, one in filled.items() if one.relation in ("value", "do")}
    return replace(choices, point={**point_in(choices.model, typical), **choices.point})


class DensityTab:
    """The tab's ``layout``. A plot and its caption always change together."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._refits = workspace, 0
        self._read_from, self._saved_choices = workspace.document, choices_of(workspace.document)
        self._zoom = Zoom(workspace, lambda: (workspace.work, self._settings.view, self._settings.variables))

        def is_open() -> bool:
            return workspace.tab == "density"

        spans = workspace.drag.held_back(self._span_request, lambda: self._settings.view in DRAFTED)
        self._spans = Computed(workspace, is_open, spans, _sliders, lambda _: None)
        self._plot = Computed(workspace, is_open, self._plot_request, _timed_plot, _PlotRequest.structure)
        controls = workspace.drag.held_back(self._control_inputs)
        self.controls = self._live("controls", controls, self._render_controls)
        self.caption = self._live(
            "words",
            lambda: (self._captioned, self._error, self._waiting, unanswered(self._settings)),
            self._render_caption,
        )
        self.holder = pn.Column(
            min_width=0, min_height=0, styles={"max-height": "calc(44vw * var(--taller, 1))"}, **_FILL
        )
        self._figure = FigureHolder(workspace, "density", self.holder, self._zoom)
        self._frame = pn.Column(
            self.caption, self.holder, stylesheets=[asset("css/density-frame.css")], **_FILL
        )
        self.layout = tab_columns(self.controls, self._frame, styles={"container-type": "size"})
        workspace.watch_in_tab("density", lambda: (self.shown, bool(self._error)), self._show)

    @property
    def shown(self) -> Shown | None:
        """The newest plot, unless it is of another graph or there is an error."""
        return self._plot.result.shown if self._plot.result else None

    @property
    def _captioned(self) -> object:
        """What the caption is of. Plots share one while nothing that it mentions changes."""
        plot = self._plot.result
        if not plot or plot.in_full or plot.shown.findings or plot.shown.tables:
            return self.shown
        return plot.shown.heading, plot.shown.notes, plot.shown.guide, self._may_refit

    @property
    def _may_refit(self) -> bool:
        windows = self.shown.windows.values() if self.shown else ()
        return not self._zoom.spans and any(window.loose for window in windows)

    @property
    def _error(self) -> str:
        return self._spans.error if self._lacks_point else self._plot.error

    @property
    def _waiting(self) -> bool:
        """Whether to say that a plot is being computed. A quick one on the same axes needs no word."""
        last = self._plot.result
        if self._plot.busy and (
            not last or last.request.axes_key != self._axes_key or last.seconds > SLOW_SECONDS
        ):
            return True
        return self._spans.busy and self._lacks_point

    @property
    def _lacks_point(self) -> bool:
        return self._settings.view == "point" and self._choices.lacks_point

    @property
    def _settings(self) -> Choices:
        if (document := self._workspace.document) is not self._read_from:
            self._read_from, self._saved_choices = document, choices_of(document)
        return self._saved_choices

    @property
    def _choices(self) -> Choices:
        return _with_typical_values(self._settings, self._spans.result or _Sliders())

    @property
    def _axes_key(self) -> object:
        choices = self._settings
        relations = {name: held.relation for name, held in choices.held.items()}
        return choices.view, choices.variables, {**choices.evidence.roles, **relations}, self._refits

    def _span_request(self) -> _SliderRequest | None:
        choices = self._settings
        model, evidence = choices.model, choices.evidence
        moving = (name for name in {**choices.held, **evidence.roles} if not model.types[name].discrete)
        point = choices.view == "point"
        names = model.variables if point else tuple(sorted(moving))
        if not point and all(each.value is not None for each in evidence.conditions):
            evidence = Claim()
        return _SliderRequest(model, names, evidence, point) if names or evidence.names else None

    def _plot_request(self) -> _PlotRequest | None:
        # The plot fills in typical values for itself, so that it never shows those of an earlier model.
        choices = self._choices if self._settings.view == "point" else self._settings
        # The rest of the question changes no plot.
        choices = replace(choices, asked=choices.evidence, zoom=self._zoom.spans)
        selection = self._workspace.selection if choices.view == "factors" else ()
        draft = self._workspace.drag.drafting and choices.view in DRAFTED
        return None if choices.lacks_point else _PlotRequest(choices, self._axes_key, selection, draft)

    def _refit(self) -> None:
        self._refits += 1

    def _live(self, css_class: str, inputs: Callable[[], object], render: Callable[[Form], Node]) -> Live:
        inputs = self._workspace.while_in_tab("density", inputs)
        return Live(
            self._workspace, inputs, render, css=("density",), sizing_mode=None, css_classes=[css_class]
        )

    def _show(self) -> None:
        shown = self.shown or Shown(None, None)
        # Until the next plot comes the figure is only hidden, which spares the browser building it again.
        pending = self.shown is None and not self._error
        if self.holder.styles.get("visibility") != (visibility := "hidden" if pending else "inherit"):
            self.holder.styles = {**self.holder.styles, "visibility": visibility}
        if pending and self.holder.objects:
            return
        place = "alone" if shown.picture is None else "above" if shown.wide else "beside"
        # Layout before data: a change of layout paints at once, which fails on glyphs that are half updated.
        if self._frame.css_classes != [place]:
            self._frame.css_classes, self.caption.css_classes = [place], ["words", place]
        self._figure.show(shown.picture)

    def _control_inputs(self) -> object:
        choices, document = self._choices, self._workspace.document
        spans = {name: (span.low, span.high) for name, span in self._ranges.items()}
        scales = choices.model.graph, choices.model.variables, dict(choices.model.types), document.kind, spans
        return (
            DensitySettings.of(document),
            choices.asked,
            choices.variables,
            choices.held,
            choices.point,
            scales,
        )

    @property
    def _ranges(self) -> Windows:
        return (self._spans.result or _Sliders()).spans

    def _render_controls(self, form: Form) -> Node:
        return DensityControls(self._workspace, form, self._choices, self._ranges).render()

    def _render_caption(self, form: Form) -> Node:
        shown = self.shown or Shown(None, None)
        busy = str(self._waiting).lower()
        return h.div(
            ".density-caption", data_density=True, data_plot_caption=True, aria_busy=busy, tabindex="0"
        )[
            h.p(".heading")[shown.heading],
            [h.p(".finding")[finding] for finding in shown.findings],
            h.div(hidden=True)[h.p[self._plot.result.in_full if self._plot.result else None]],
            [h.p(".note")[note] for note in shown.notes],
            h.p(".note")[unanswered(self._settings) if self.shown else ""],
            shown.tables and h.div(".tables", data_row="tables")[shown.tables],
            h.p(".guide.muted")[shown.guide],
            self._may_refit and form.button("refit", "Refit the axes", self._refit, class_="link"),
            self._error and h.p(".fault", role="alert")[self._error],
            self._waiting and h.p(".waiting.muted", data_row="waiting")["Computing…"],
        ]


def density_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    return DensityTab(workspace).layout
