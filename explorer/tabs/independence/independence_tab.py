"""The Independence tab: the choice of view and its controls at the left, the view at the right."""

from collections.abc import Callable
from functools import partial
from typing import Any

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from cdn_core.graphs.separation import Verdict
from cdn_core.graphs.views import own_diagram, verdict_marks
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.tab_settings import TAB, IndependenceSettings, IndependenceView
from explorer.state.workspace import Workspace
from explorer.tabs.computed import while_shown
from explorer.tabs.independence.list_view import ListView
from explorer.tabs.independence.pair_controls import is_open
from explorer.tabs.independence.picture_view import PictureView
from explorer.tabs.independence.reason_view import ReasonView, reason
from explorer.views.question_box import question, verdict_of

_TITLES: dict[IndependenceView, str] = {"picture": "Picture", "reason": "Reason", "list": "List"}
_CSS = ("verdict", "independence")
_FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}


def _label_drawing(workspace: Workspace) -> None:
    """While the tab is open, write a word or two beside each node that opens or blocks a path."""

    def relabel() -> None:
        document = workspace.document
        verdict = verdict_of(document)
        if isinstance(verdict, Verdict):
            diagram = own_diagram(document.model.graph, document.positions)
            workspace.tab_marks[TAB] = verdict_marks(diagram, verdict, labelled=True)
        else:
            workspace.tab_marks.pop(TAB, None)

    workspace.watch_in_tab(TAB, lambda: question(workspace.document), relabel)


def independence_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    _label_drawing(workspace)
    picture, listing = PictureView(workspace), ListView(workspace)
    sides: dict[IndependenceView, PictureView | ReasonView | ListView] = {
        "picture": picture,
        "reason": ReasonView(workspace),
        "list": listing,
    }

    def current() -> IndependenceView:
        return IndependenceSettings.of(workspace.document).view

    def choose(view: IndependenceView) -> None:
        workspace.edit(IndependenceSettings.changed, view=view)

    def controls(form: Form) -> Node:
        return h.div(".controls")[
            form.segmented("view", "View", _TITLES, current(), choose),
            h.div(".stack", data_row=current())[sides[current()].controls(form)],
        ]

    def pane(
        view: IndependenceView, inputs: Callable[[], object], render: Callable[[Form], Node], **layout: Any
    ) -> Live:
        shown = partial(is_open, workspace, view)
        watched = while_shown(shown, inputs)
        return Live(workspace, watched, lambda form: render(form) if shown() else None, css=_CSS, **layout)

    views = {
        "picture": pn.Column(
            pane("picture", picture.inputs, picture.finding), picture.figures.heatmaps, **_FILL
        ),
        "reason": pane("reason", lambda: question(workspace.document), partial(reason, workspace), **_FILL),
        "list": pane("list", listing.inputs, listing.table, **_FILL),
    }
    curve = pn.Column(picture.figures.curve, styles={"flex": "1 0 0", "min-height": "42%"}, **_FILL)

    def switch() -> None:
        for key, view in views.items():
            view.visible = key == current()
        curve.visible = current() == "picture"

    workspace.watch_in_tab(TAB, current, switch)
    inputs = workspace.while_in_tab(TAB, lambda: (current(), sides[current()].inputs()))
    left = pn.Column(
        Live(workspace, inputs, controls, css=_CSS, styles={"flex": "0 1 auto", "min-height": "0"}),
        curve,
        styles={"flex": "0 0 min(30%, var(--side))", "border-right": "1px solid var(--line)"},
        **_FILL,
    )
    return pn.Row(left, *views.values(), **_FILL)
