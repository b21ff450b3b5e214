"""The tab, put together: the choice of view and its controls at the left, the view at the right."""

from collections.abc import Callable
from functools import partial
from typing import Any

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.workspace import Workspace
from explorer.tabs.independence.following import is_open, while_open
from explorer.tabs.independence.listing import ListView
from explorer.tabs.independence.picture import PictureView
from explorer.tabs.independence.reason import label_drawing, reason
from explorer.tabs.independence.separators import Separators
from explorer.tabs.independence.settings import TAB, Independence, View
from explorer.views.ask import question

_TITLES: dict[View, str] = {"picture": "Picture", "reason": "Reason", "list": "List"}
_CSS = ("verdict", "independence")
_FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}


def independence_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    label_drawing(workspace)
    picture, listing = PictureView(workspace), ListView(workspace)
    sides: dict[View, PictureView | Separators | ListView] = {
        "picture": picture,
        "reason": Separators(workspace),
        "list": listing,
    }

    def current() -> View:
        return Independence.of(workspace.document).view

    def choose(view: View) -> None:
        workspace.edit(Independence.changed, view=view)

    def controls(form: Form) -> Node:
        return h.div(".controls")[
            form.segmented("view", "View", _TITLES, current(), choose),
            h.div(".stack", data_row=current())[sides[current()].controls(form)],
        ]

    def pane(view: View, inputs: Callable[[], object], render: Callable[[Form], Node], **layout: Any) -> Live:
        def when_open(form: Form) -> Node:
            return render(form) if is_open(workspace, view) else None

        return Live(workspace, while_open(workspace, view, inputs), when_open, css=_CSS, **layout)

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
