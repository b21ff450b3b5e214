"""The Messages tab: the engine's own run at one point, a step at a time.

The column at the left of the Messages tab: the root and the point.

What the tab asks of the engine, and what comes back.

What the drawing lights at each step. A mixed model's copula is drawn as its bidirected edges.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import NO_MARKS, Marks, edge_id
from cdn_core.drawing.plot_windows import Window
from cdn_core.errors import CDNError, SingularError, TooWideError
from cdn_core.formats.document import Document
from cdn_core.models.cdn import CDN
from cdn_core.models.measure import work_limit
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.working.cross_checks import CrossCheck, compare
from cdn_core.models.working.messages import Message
from cdn_core.models.working.start import possible_roots, tied_variables, typical_point
from cdn_core.models.working.walk import Walk, WalkStep, walk
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.tab_settings import MAX_COORDINATE, MessagesSettings
from explorer.state.workspace import Workspace
from explorer.tabs.messages.notation import listed, name
from explorer.tabs.messages.player import Player, card, step_list, transport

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
        moved = {
            name: min(max(round(value), 0), len(model.levels[name]) - 1) if name in model.levels else value
            for name, value in settings.point_variables.items()
            if name in known
        }
        return cls(model, root, moved, absent)


@dataclass(frozen=True, eq=False)
class WalkResult:
    """The typical point and the sliders' ranges, with the walk or else the ``fault`` that prevents it."""

    question: WalkRequest
    typical: Mapping[str, float]
    windows: Mapping[str, Window]
    walk: Walk | None = None
    comparison: CrossCheck | None = None
    fault: CDNError | None = None


def answer(question: WalkRequest, before: WalkResult | None) -> WalkResult:
    """Run the engine. The answer ``before`` lends its typical point while the model is the same."""
    model = question.model
    if before and before.question.model is model:
        typical, windows = before.typical, before.windows
    else:
        typical, windows = typical_point(model)
    x = {
        name: model.levels[name][int(value)] if name in model.levels else value
        for name, value in {**typical, **question.moved}.items()
        if name not in question.absent
    }
    if not x:
        return WalkResult(question, typical, windows)
    try:
        with work_limit(MAX_WORK):
            found = walk(model, x, question.root)
    except CDNError as fault:
        return WalkResult(question, typical, windows, fault=fault)
    return WalkResult(question, typical, windows, found, compare(found))


MAX_LISTED = 10
"""Past this many variables, only the root and those that were changed have a row."""


class MessagesControls:
    """One render of the column. The ``answer`` gives defaults and ranges, and may lag behind the document."""

    def __init__(self, workspace: Workspace, form: Form, answer: WalkResult) -> None:
        self._workspace, self._form, self._answer = workspace, form, answer
        self._question = WalkRequest.of(workspace.document)
        self._point = {**answer.typical, **self._question.moved}

    def render(self) -> Node:
        """The root, a row for each variable in use, and a list that adds the others."""
        form, question, walk = self._form, self._question, self._answer.walk
        variables = [v for v in question.model.variables if v in self._answer.windows]
        used = {question.root, *question.moved, *question.absent}
        rows = [v for v in variables if len(variables) <= MAX_LISTED or v in used]
        others = {v: v for v in variables if v not in rows}
        roots = {v: v for v in possible_roots(question.model, question.absent)}
        prompt = "Change another variable…"
        return h.div(".controls.stack", data_row="controls")[
            walk is not None
            and walk.trace.is_tree
            and form.select("root", "Root", roots, question.root, lambda root: self._set(root_variable=root)),
            h.div(".row", data_row="heading")[
                h.h3(".grow")["The point"],
                bool(question.moved or question.absent)
                and form.button(
                    "reset",
                    "Reset",
                    partial(self._set, point_variables={}, absent_variables=()),
                    class_="link",
                ),
            ],
            [self._row(variable) for variable in rows],
            bool(others)
            and form.select("add", None, {"": prompt, **others}, "", self._add, aria_label=prompt),
            h.p(".muted.small", data_row="hint")[
                bool(others) and f"The other {len(others):,} are at typical values. ",
                isinstance(question.model, CDN) and "Untick a variable to marginalise it.",
            ],
        ]

    def marginalise(self, variables: Sequence[str]) -> None:
        """Leave these variables out of the point too."""
        self._set(absent_variables=(*self._question.absent, *variables))

    def _row(self, variable: str) -> Node:
        present = variable not in self._question.absent
        caption: Node = h.span(".clipped")[name(variable)]
        if isinstance(self._question.model, CDN):
            caption = self._form.checkbox(
                f"present:{variable}", caption, present, partial(self._include, variable)
            )
        return h.div(".coordinate", data_row=f"coordinate:{variable}")[
            h.div(".clipped", title=variable)[caption],
            self._value(variable) if present else h.span(".muted")["marginalised: at ∞"],
        ]

    def _value(self, variable: str) -> Node:
        key, label, value = f"point:{variable}", f"Value of {variable}", self._point[variable]
        move, window = partial(self._move, variable), self._answer.windows[variable]
        if levels := self._question.model.levels.get(variable):
            return self._form.select(key, None, dict(enumerate(levels)), int(value), move, aria_label=label)
        return self._form.slider(key, label, value, (window.low, window.high), move)

    def _include(self, variable: str, present: bool) -> None:
        if present:
            self._set(absent_variables=[v for v in self._question.absent if v != variable])
        else:
            self.marginalise([variable])

    def _add(self, variable: str) -> None:
        if variable:
            self._move(variable, self._point[variable])

    def _move(self, variable: str, value: float) -> None:
        if abs(value) > MAX_COORDINATE:
            raise CDNError(f"The value of {variable} can be at most {MAX_COORDINATE:g} in size.")
        self._set(point_variables={**self._question.moved, variable: value})

    def _set(self, **changes: Any) -> None:
        self._workspace.edit(MessagesSettings.changed, **changes)


def spotlight(walk: Walk, step: WalkStep) -> Marks:
    """The marks of one step."""
    found = walk.trace
    if step.kind in ("forward", "backward"):
        return _message(walk, walk.message(step))
    if step.kind == "cluster":
        cluster = found.clusters[step.index]
        notes = dict.fromkeys(cluster.eliminated, "eliminated") | dict.fromkeys(cluster.scope, "kept")
        lit = frozenset({*cluster.variables, *_factors(walk, cluster.factors)})
        return Marks(lit=lit, notes=notes, lit_means="cluster")
    if step.kind == "conditionals":
        of = "F(u | …)" if walk.model.graph.directed else "F"
        return Marks(notes={v: f"{of} = {cdf:.3g}" for v, cdf in found.conditional_cdfs.items() if cdf >= 0})
    if found.is_tree or step.kind == "density":
        return Marks(lit=frozenset(found.roots), notes=dict.fromkeys(found.roots, "root"), lit_means="root")
    return Marks(
        notes={v: f"step {i}" for i, cluster in enumerate(found.clusters, 1) for v in cluster.eliminated}
    )


def _message(walk: Walk, message: Message) -> Marks:
    variable = message.variable
    factor = message.target if message.from_variable else message.source
    if not isinstance(walk.model, CDN):
        note = f"to {factor}" if message.from_variable else f"from {factor}"
        lit = frozenset({variable, *_factors(walk, [factor])})
        return Marks(lit=lit, notes={variable: note}, lit_means="message")
    if factor not in walk.model.factors:
        return Marks(lit=frozenset({variable}), lit_means="message")
    edge = edge_id("plain", factor, variable)
    return Marks(lit=frozenset({factor, variable, edge}), flows={edge: message.target}, lit_means="message")


def _factors(walk: Walk, names: Iterable[str]) -> list[str]:
    """The parts of the drawing that stand for these factors."""
    if isinstance(walk.model, CDN):
        drawn = [name for name in names if name in walk.model.factors]
        return drawn + [edge_id("plain", name, v) for name in drawn for v in walk.scope(name)]
    return [edge_id("bidirected", *pair) for name in names for pair in combinations(walk.scope(name), 2)]


TAB = "messages"


class _MessagesTab:
    """The engine runs when the model, root or point changes. Stepping only reads its trace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._latest: Latest[WalkResult] = Latest(workspace, shown=lambda: workspace.tab == TAB)
        self._player = Player(workspace, self._walk)
        workspace.watch_in_tab(TAB, lambda: WalkRequest.of(workspace.document), self._ask)
        workspace.watch_in_tab(TAB, lambda: (self._walk(), self._player.number), self._light)

    def inputs(self) -> object:
        latest, player = self._latest, self._player
        return WalkRequest.of(self._workspace.document), latest.finished, player.number, player.playing

    def render(self, form: Form) -> Node:
        latest, found = self._latest, self._latest.result
        if not self._workspace.document.model.variables:
            return h.p(".padded.muted")[
                "Draw a variable or two, then watch the messages compute their density."
            ]
        if found is None:
            failed = latest.error and not latest.busy
            return (
                h.p(".padded.fault", role="alert")[latest.error]
                if failed
                else h.p(".padded.muted")["Working…"]
            )
        controls = MessagesControls(self._workspace, form, found)
        if found.walk and found.comparison:
            stage = [
                transport(form, found.walk, self._player),
                card(found.walk, found.comparison, self._player.number),
            ]
        else:
            stage = [h.div(".card.stack")[_obstacle(form, found, controls)]]
        return h.div(".messages", aria_busy=str(latest.busy).lower())[
            controls.render(),
            h.div(".stage", data_row="stage")[stage],
            found.walk is not None and step_list(form, found.walk, self._player),
        ]

    def _walk(self) -> Walk | None:
        return self._latest.result.walk if self._latest.result else None

    def _ask(self) -> None:
        self._latest.request(partial(answer, WalkRequest.of(self._workspace.document), self._latest.result))

    def _light(self) -> None:
        walk = self._walk()
        self._workspace.spotlights[TAB] = (
            spotlight(walk, walk.steps[self._player.number]) if walk else NO_MARKS
        )


def _obstacle(form: Form, found: WalkResult, controls: MessagesControls) -> Node:
    """Why there is no walk, and the way to one."""
    model, fault = found.question.model, found.fault
    if fault is None:
        return h.p(".muted")["Every variable is marginalised. Tick one to give it a value."]
    way_out: Node = None
    if isinstance(model, CDN) and isinstance(fault, SingularError):
        tied = tied_variables(model, found.question.absent)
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
