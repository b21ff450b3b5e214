"""The editor and the equivalent view beside it, tied to the workspace, and the title above each."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.card_faces import marked_values
from cdn_core.drawing.cut_edges import with_cut_edges
from cdn_core.drawing.diagram import Marks
from cdn_core.formats.document import Document
from cdn_core.graphs.kinds import ConditionKind
from cdn_core.graphs.views import view_names
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.edits import annotation_edits, graph_edits
from explorer.state.edits.claim_edits import with_evidence, with_role, without_evidence
from explorer.state.edits.effect_edits import with_mark
from explorer.state.held_graph import COMPARE, Held, comparing, held_in
from explorer.state.page_limits import check_view_fits
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.beliefs import Spread, computed_beliefs, computed_evidence, with_values
from explorer.views.canvas import Canvas
from explorer.views.confirmation import edit_in_background, edit_or_ask, offer
from explorer.views.diagrams import (
    LastLayout,
    copula_scopes,
    own_picture,
    structure_of,
    twin_picture,
    twin_view,
    view_refusal,
)
from explorer.views.graph_comparison import HoldMenu

Action = dict[str, Any]

MAX_TITLE = 200
_EDITS: dict[str, Callable[[Document, Action], Document]] = {
    "add_variable": lambda d, a: graph_edits.add_variable(
        d, _point(a["at"]), a.get("from"), a.get("edge", "")
    ),
    "add_factor": lambda d, a: graph_edits.add_factor(d, a["variables"]),
    "connect": lambda d, a: graph_edits.connect(d, a["source"], a["target"], a["edge"]),
    "move": lambda d, a: graph_edits.move(d, {name: _point(at) for name, at in a["positions"].items()}),
    "bend": lambda d, a: annotation_edits.bend(d, a["id"], a["source"], a["bend"]),
    "rename": lambda d, a: graph_edits.rename(d, a["id"], a["name"]),
    "delete": lambda d, a: graph_edits.delete(d, a["ids"]),
    "toggle_latent": lambda d, a: graph_edits.toggle_latent(d, a["ids"]),
    "mark": lambda d, a: with_mark(d, a["ids"], a["mark"]),
    "role": lambda d, a: with_role(d, [name for name in a["ids"] if name in d.model.graph.index], a["role"]),
}


def _point(at: list[float]) -> tuple[float, float]:
    return round(float(at[0]), 1), round(float(at[1]), 1)


def _observed(
    document: Document, name: str, value: float | str | None, kind: ConditionKind | None = None
) -> Document:
    """Set or take back the evidence on ``name``, as the latest.

    Unless a ``kind`` is asked for, a do stays a do, and a bound that is dragged stays a bound.
    """
    rest = without_evidence(document, name)
    bound = name in document.claim.at_most and name not in document.model.levels
    kind = kind or ("do" if name in document.claim.do else "at_most" if bound else "value")
    return rest if value is None else with_evidence(rest, name, value, kind)


def act(workspace: Workspace, action: Action) -> None:
    """Carry out a gesture that was made on a canvas."""
    with workspace.handling(action.get("gesture"), in_two_steps=action["type"] == "evidence"):
        if action["type"] == "select":
            workspace.select(action["ids"])
        elif action["type"] == "evidence":
            workspace.slider = "evidence"  # like a slider's moves, quick answers need no thread
            workspace.edit(_observed, action["id"], action["value"], action.get("kind"))
        elif action["type"] == "layout":
            edit_in_background(workspace, graph_edits.lay_out)
        else:
            before = workspace.document
            workspace.draw_first()
            edit_or_ask(workspace, _EDITS[action["type"]], action)
            # What has just been made is selected, so that the inspector shows it.
            if made := [name for name in workspace.document.positions if name not in before.positions]:
                workspace.select(made[:1])


def _structure(document: Document) -> object:
    return comparing(document) and Held.of(document), structure_of(document), document.claim, document.effect


def editor(workspace: Workspace) -> Canvas:
    """The canvas that the visitor draws on."""
    layout, spread = LastLayout(), Spread()
    beliefs, evidence = computed_beliefs(workspace), computed_evidence(workspace)

    def act_unspread(action: Action) -> None:
        if "at" in action:
            action["at"] = spread.saved(action["at"])
        if "positions" in action:
            action["positions"] = {name: spread.saved(at) for name, at in action["positions"].items()}
        act(workspace, action)

    canvas = Canvas(act_unspread, workspace.enqueue, canvas_id="editor", editable=True)

    def framing() -> tuple[str, bool]:
        return workspace.work, Showing.of(workspace.document).beliefs

    def inputs() -> object:
        spotlight = workspace.tab_marks.get(workspace.tab)
        marks = spotlight, workspace.posed, workspace.counterexample, evidence(), framing()
        return _structure(workspace.document), workspace.selection, workspace.picking, marks

    def show() -> None:
        document, (diagram, marks) = workspace.document, own_picture(workspace.document, layout)
        wrong = None if workspace.picking else workspace.counterexample
        compared, marks = marks, wrong or workspace.tab_marks.get(workspace.tab, marks)
        if workspace.posed and replace(marks, differing=frozenset(), notes={}) == Marks():
            shown = document.model.graph.index
            marks = Marks({name: role for name, role in workspace.posed.items() if name in shown})
        if comparing(document):
            signs = dict.fromkeys(sorted(compared.differing), "≠") | dict(marks.notes)
            caption = marks.caption or compared.caption * (marks.roles == compared.roles)
            marks = replace(marks, differing=compared.differing, notes=signs, caption=caption)
        marks = with_cut_edges(marks, diagram, document.model.graph)
        diagram, cards = spread.drawn(diagram, document) if Showing.of(document).beliefs else (diagram, None)
        marks = with_values(marks, () if wrong else evidence(), on_cards=bool(cards))
        canvas.show(diagram, marks, workspace.selection, document.kind, workspace.picking, cards)

    def show_beliefs() -> None:
        document, picture = workspace.document, beliefs.result
        if not Showing.of(document).beliefs:
            canvas.show_beliefs()
            return
        given, fault = marked_values(evidence(), document.model), picture.fault if picture else beliefs.error
        canvas.show_beliefs(picture.faces if picture else None, given, fault, busy=beliefs.busy)

    workspace.watch(framing, spread.reset)
    workspace.watch(inputs, show)
    workspace.watch(lambda: framing()[1] and (beliefs.state, evidence()), show_beliefs)
    workspace.watch(framing, canvas.fit)
    return canvas


def twin(workspace: Workspace) -> Canvas:
    """The canvas with an equivalent view of the model."""
    canvas = Canvas(partial(act, workspace), workspace.enqueue, canvas_id="twin", editable=False)
    layout = LastLayout()

    def inputs() -> object:
        document = workspace.document
        spotlights = {
            view: marks for (tab, view), marks in workspace.view_marks.items() if tab == workspace.tab
        }
        view = Showing.of(document).twin, copula_scopes(document), spotlights
        return _structure(document), view, workspace.selection, workspace.picking

    def show() -> None:
        diagram, marks = twin_picture(workspace.document, layout)
        if workspace.view_marks and not comparing(workspace.document):
            marks = workspace.view_marks.get((workspace.tab, twin_view(workspace.document)), marks)
            marks = with_cut_edges(marks, diagram, workspace.document.model.graph)
        canvas.show(diagram, marks, workspace.selection, workspace.document.kind, workspace.picking)

    workspace.watch(inputs, show)

    def framing() -> object:
        return workspace.work, Showing.of(workspace.document).twin, Held.of(workspace.document)

    workspace.watch(framing, canvas.fit)
    return canvas


def editor_title(workspace: Workspace) -> Live:
    """The model's title, which can be edited, and the switch that shows beliefs."""

    def retitle(text: str) -> None:
        workspace.edit(replace, title=text.strip())

    def switch(on: bool) -> None:
        workspace.edit(Showing.changed, beliefs=on)

    def inputs() -> object:
        document = workspace.document
        return document.title, bool(workspace.lesson_history), Showing.of(document).beliefs

    def render(form: Form) -> Node:
        title, on = workspace.document.title, Showing.of(workspace.document).beliefs
        field = form.text(
            "title", None, title, retitle, aria_label="Title", placeholder="Untitled", maxlength=MAX_TITLE
        )
        return h.div(".title.row")[
            h.h2["Lesson’s model" if workspace.lesson_history else "Your model"],
            h.div(".wrapping", title=title)[field, h.span(aria_hidden="true", data_plot_context=True)[title]],
            h.div(title="Show each variable's distribution on its node, given the evidence")[
                form.checkbox("beliefs", "Beliefs", on, switch)
            ],
        ]

    return Live(workspace, inputs, render, css=("titles",))


def twin_title(workspace: Workspace) -> Live:
    """The choice of an equivalent view or the comparison, and the button that goes with it."""
    hold = HoldMenu(workspace)

    def marginalise() -> None:
        offer(workspace, "Marginalise the latent variables?", "Marginalise", graph_edits.without_latents)

    def choose(key: str) -> None:
        check_view_fits(workspace.document.model.graph, key)
        if key == COMPARE and workspace.document.model.variables and not held_in(workspace.document):
            hold.hold_present()
        workspace.show(twin=key)

    def leave_outgrown_view() -> None:
        document = workspace.document
        chosen = Showing.of(document).twin
        if chosen != twin_view(document) and (refusal := view_refusal(document, chosen)):
            workspace.show(twin="")
            workspace.notify(f"The first equivalent view is shown instead. {refusal}", "warning")

    def render(form: Form) -> Node:
        graph = workspace.document.model.graph
        view = twin_view(workspace.document)
        hint = "Replace the model by its latent projection"
        return h.div(".title.row")[
            h.h2["Held graph" if view == COMPARE else "Equivalent"],
            form.select(
                "twin",
                None,
                view_names(graph, workspace.document.graph_kind) | {COMPARE: "Compare"},
                view,
                choose,
                aria_label="Equivalent view",
            ),
            h.span(".grow"),
            hold.render(form)
            if view == COMPARE
            else bool(graph.latent) and form.button("marginalise", "Marginalise", marginalise, title=hint),
        ]

    def inputs() -> object:
        document = workspace.document
        view = Showing.of(document).twin, Held.of(document), hold.typed
        return document.kind, document.model.graph, document.model.levels, view

    workspace.watch(inputs, leave_outgrown_view)
    return Live(workspace, inputs, render, css=("titles",))
