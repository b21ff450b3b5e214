"""The tab, put together: the choice of view and its controls at the left, the view at the right.

The verdict's reason in full, and what the same drawing would say if it were an undirected model.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.contrast import contrast
from cdn_core.graphs.names import Name, Phrase
from cdn_core.graphs.separation import SOURCES, Verdict
from cdn_core.graphs.views import own_diagram, verdict_marks
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.tab_settings import TAB, IndependenceSettings, IndependenceView
from explorer.state.workspace import Workspace
from explorer.tabs.independence.list_view import ListView
from explorer.tabs.independence.pair_controls import invitation, is_open, while_open
from explorer.tabs.independence.picture_view import PictureView
from explorer.tabs.independence.separators import Separators
from explorer.views.question_box import question, verdict_line, verdict_of
from explorer.views.wording import phrase, sign


def reason(workspace: Workspace, form: Form) -> Node:
    """The verdict, what each variable does to the paths, the result that applies, and the contrast."""
    verdict = verdict_of(workspace.document)
    if not isinstance(verdict, Verdict):
        return invitation(form, workspace)
    roles, other = (
        workspace.document.claim.roles,
        contrast(workspace.document.model, workspace.document.claim),
    )
    notes = [
        h.tr(data_note=note.name)[h.th(scope="row")[note.label], h.td[phrase(note.text, roles)]]
        for note in verdict.notes
    ]
    return h.div(".reason.padded", tabindex="0", role="group", aria_label="The reason")[
        h.div(".stack")[
            verdict_line(verdict),
            _restated(workspace.document.claim, verdict),
            h.p[phrase(verdict.summary, roles)],
            notes and h.table(".notes")[notes],
        ],
        h.div(".stack")[
            h.h3["The result" if verdict else "Not the same as dependent"],
            h.p(data_result=verdict.result)[
                verdict.reach, verdict.result and h.span(".muted")[f" See the {SOURCES[verdict.result]}."]
            ],
            h.h3["For contrast"],
            h.div(".verdict.contrast", data_contrast=str(bool(other)).lower())[
                sign(bool(other)), h.p[phrase(other.sentence, roles)]
            ],
        ],
    ]


def _restated(claim: Claim, verdict: Verdict) -> Node:
    """Why the verdict words a condition at either end of an ordinal scale differently from the claim."""
    roles, judged = claim.roles, verdict.claim.roles
    remarks = [
        Phrase("The lowest level of ", Name(name), " is its minimum. ")
        if name in judged
        else Phrase("Being at most its highest level says nothing of ", Name(name), ". ")
        for name, role in roles.items()
        if judged.get(name) != role
    ]
    return remarks and h.p(".muted")[phrase(Phrase(*remarks), roles)]


def label_drawing(workspace: Workspace) -> None:
    """While the tab is open, write a word or two beside each node that opens or blocks a path."""

    def relabel() -> None:
        document = workspace.document
        verdict = verdict_of(document)
        if isinstance(verdict, Verdict):
            diagram = own_diagram(document.model.graph, document.positions)
            workspace.spotlights[TAB] = verdict_marks(diagram, verdict, labelled=True)
        else:
            workspace.spotlights.pop(TAB, None)

    workspace.watch_in_tab(TAB, lambda: question(workspace.document), relabel)


_TITLES: dict[IndependenceView, str] = {"picture": "Picture", "reason": "Reason", "list": "List"}
_CSS = ("verdict", "independence")
_FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}


def independence_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    label_drawing(workspace)
    picture, listing = PictureView(workspace), ListView(workspace)
    sides: dict[IndependenceView, PictureView | Separators | ListView] = {
        "picture": picture,
        "reason": Separators(workspace),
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
