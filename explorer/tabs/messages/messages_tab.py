"""The Messages tab: the engine's own run at one point, a step at a time.

The engine runs again when the model, the root or the point changes. Stepping only reads its trace.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import NO_MARKS
from cdn_core.drawing.plot_windows import Window, typical_point
from cdn_core.errors import CDNError, SingularError, TooWideError
from cdn_core.formats.document import Document
from cdn_core.models.cdn import CDN
from cdn_core.models.measure import work_limit
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.working.cross_checks import CrossCheck, compare
from cdn_core.models.working.network import possible_roots, tied_variables
from cdn_core.models.working.walk import Walk, walk
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.tab_settings import MessagesSettings, point_in, value_at
from explorer.state.workspace import Workspace
from explorer.tabs.computed import Computed
from explorer.tabs.messages.notation import listed, name
from explorer.tabs.messages.player import Player, card, step_buttons, step_list, step_marks
from explorer.tabs.value_controls import value_control, variable_picker

TAB = "messages"
MAX_LISTED = 10
"""Past this many variables, only the root and those that were changed have a row."""
MAX_WORK = 2e8
"""Multiplications in one trace. It runs in logarithms and follows sliders, so it gets less than a plot."""


@dataclass(frozen=True)
class WalkRequest:
    """The settings that the trace depends on, without stale names. ``moved`` is the point as chosen."""

    model: CDN | MixedCDN
    root: str | None
    moved: Mapping[str, float]
    absent: tuple[str, ...]

    @classmethod
    def of(cls, document: Document) -> "WalkRequest":
        """Read the document. The root is by default the last variable that can be one."""
        model, settings = document.model, MessagesSettings.of(document)
        known = model.graph.index
        absent = tuple(v for v in settings.absent_variables if v in known and isinstance(model, CDN))
        roots = possible_roots(model, absent)
        root = settings.root_variable if settings.root_variable in roots else next(reversed(roots), None)
        return cls(model, root, point_in(model, settings.point_variables), absent)

    def structure(self) -> object:
        """What is equal in two requests whose models differ in numbers only."""
        return self.model.graph, self.model.levels


@dataclass(frozen=True, eq=False)
class WalkResult:
    """The typical point and the sliders' ranges, with the walk or else the ``fault`` that prevents it."""

    request: WalkRequest
    typical: Mapping[str, float]
    windows: Mapping[str, Window]
    walk: Walk | None = None
    comparison: CrossCheck | None = None
    fault: CDNError | None = None


def answer(request: WalkRequest, before: WalkResult | None) -> WalkResult:
    """Run the engine. The typical point of the result ``before`` is reused while the model is the same."""
    model = request.model
    if before and before.request.model is model:
        typical, windows = before.typical, before.windows
    else:
        typical, windows = typical_point(model)
    x = {
        name: value_at(model, name, value)
        for name, value in {**typical, **request.moved}.items()
        if name not in request.absent
    }
    if not x:
        return WalkResult(request, typical, windows)
    try:
        with work_limit(MAX_WORK):
            found = walk(model, x, request.root)
    except CDNError as fault:
        return WalkResult(request, typical, windows, fault=fault)
    return WalkResult(request, typical, windows, found, compare(found))


class _Controls:
    """One render of the column. The ``answer`` gives defaults and ranges, and may lag behind the document."""

    def __init__(self, workspace: Workspace, form: Form, answer: WalkResult) -> None:
        self._workspace, self._form, self._answer = workspace, form, answer
        self._request = WalkRequest.of(workspace.document)
        self._point = {**answer.typical, **self._request.moved}

    def render(self) -> Node:
        """The root, a row for each variable in use, and a list that adds the others."""
        form, request, walk = self._form, self._request, self._answer.walk
        variables = request.model.variables
        used = {request.root, *request.moved, *request.absent}
        rows = [v for v in variables if len(variables) <= MAX_LISTED or v in used]
        others = len(variables) - len(rows)
        roots = {v: v for v in possible_roots(request.model, request.absent)}
        reset = partial(self._set, point_variables={}, absent_variables=())
        return h.div(".controls.stack", data_row="controls")[
            walk is not None
            and walk.trace.is_tree
            and form.select("root", "Root", roots, request.root, lambda root: self._set(root_variable=root)),
            h.div(".row", data_row="heading")[
                h.h3(".grow")["The point"],
                bool(request.moved or request.absent) and form.button("reset", "Reset", reset, class_="link"),
            ],
            [self._row(variable) for variable in rows],
            variable_picker(form, "Change another variable…", variables, rows, self._add),
            h.p(".muted.small", data_row="hint")[
                others > 0 and f"The other {others:,} are at typical values. ",
                isinstance(request.model, CDN) and "Untick a variable to marginalise it.",
            ],
        ]

    def marginalise(self, variables: Sequence[str]) -> None:
        """Leave these variables out of the point too."""
        self._set(absent_variables=(*self._request.absent, *variables))

    def _row(self, variable: str) -> Node:
        form, model, move = self._form, self._request.model, partial(self._move, variable)
        present = variable not in self._request.absent
        caption: Node = h.span(".clipped")[name(variable)]
        if isinstance(model, CDN):
            caption = form.checkbox(f"present:{variable}", caption, present, partial(self._include, variable))
        value: Node = h.span(".muted")["marginalised: at ∞"]
        if present:
            window = self._answer.windows[variable]
            value = value_control(form, "point", model, variable, self._point[variable], window, move)
        return h.div(".coordinate", data_row=f"coordinate:{variable}")[
            h.div(".clipped", title=variable)[caption], value
        ]

    def _include(self, variable: str, present: bool) -> None:
        if present:
            self._set(absent_variables=[v for v in self._request.absent if v != variable])
        else:
            self.marginalise([variable])

    def _add(self, variable: str) -> None:
        self._move(variable, self._point[variable])

    def _move(self, variable: str, value: float) -> None:
        self._set(point_variables={**self._request.moved, variable: value})

    def _set(self, **changes: Any) -> None:
        self._workspace.edit(MessagesSettings.changed, **changes)


class _MessagesTab:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._computed = Computed(
            workspace, lambda: workspace.tab == TAB, self._asked, answer, WalkRequest.structure
        )
        self._player = Player(workspace, self._walk)
        workspace.watch_in_tab(TAB, lambda: (self._walk(), self._player.number), self._mark_drawing)

    def inputs(self) -> object:
        return self._asked(), self._computed.state, self._player.number, self._player.playing

    def render(self, form: Form) -> Node:
        computed, found = self._computed, self._computed.result
        if not self._workspace.document.model.variables:
            return h.p(".padded.muted")[
                "Draw a variable or two, then watch the messages compute their density."
            ]
        if computed.error:
            return h.p(".padded.fault", role="alert")[computed.error]
        if found is None:
            return h.p(".padded.muted")["Working…"]
        controls = _Controls(self._workspace, form, found)
        if found.walk and found.comparison:
            stage = [
                step_buttons(form, found.walk, self._player),
                card(found.walk, found.comparison, self._player.number),
            ]
        else:
            stage = [h.div(".card.stack")[_why_no_walk(form, found, controls)]]
        return h.div(".messages", aria_busy=str(computed.busy).lower())[
            controls.render(),
            h.div(".stage", data_row="stage")[stage],
            found.walk is not None and step_list(form, found.walk, self._player),
        ]

    def _walk(self) -> Walk | None:
        return self._computed.result.walk if self._computed.result else None

    def _asked(self) -> WalkRequest:
        return WalkRequest.of(self._workspace.document)

    def _mark_drawing(self) -> None:
        walk = self._walk()
        self._workspace.tab_marks[TAB] = (
            step_marks(walk, walk.steps[self._player.number]) if walk else NO_MARKS
        )


def _why_no_walk(form: Form, found: WalkResult, controls: _Controls) -> Node:
    """Why there is no walk, and the way to one."""
    model, fault = found.request.model, found.fault
    if fault is None:
        return h.p(".muted")["Every variable is marginalised. Tick one to give it a value."]
    way_out: Node = None
    if isinstance(model, CDN) and isinstance(fault, SingularError):
        tied = tied_variables(model, found.request.absent)
        label = ["Marginalise ", listed(tied), " and go on"]
        way_out = h.p[form.button("untie", label, partial(controls.marginalise, tied))]
    elif isinstance(fault, TooWideError):
        untick = ", or untick variables to marginalise them" if isinstance(model, CDN) else ""
        way_out = h.p[f"The cost is exponential in the width. Remove edges that close loops{untick}."]
    return [h.p(".fault", role="alert")[str(fault)], way_out]


def messages_tab(workspace: Workspace) -> Live:
    """Build the tab."""
    tab = _MessagesTab(workspace)
    inputs = workspace.while_in_tab(TAB, tab.inputs)
    return Live(workspace, inputs, tab.render, css=("messages",), sizing_mode="stretch_both")
