"""The editor and the equivalent view beside it, tied to the workspace, and the title above each."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import Marks
from cdn_core.formats.document import Document
from cdn_core.graphs.views import view_names
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.edits import graph_edits
from explorer.state.edits.claim_edits import with_role
from explorer.state.page_limits import check_view_fits
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.canvas import Canvas
from explorer.views.confirmation import edit_in_background, edit_or_ask, offer
from explorer.views.diagrams import copula_scopes, own_picture, twin_picture, twin_refusal, twin_view

Action = dict[str, Any]

MAX_TITLE = 200
_EDITS: dict[str, Callable[[Document, Action], Document]] = {
    "add_variable": lambda d, a: graph_edits.add_variable(
        d, _point(a["at"]), a.get("from"), a.get("edge", "")
    ),
    "add_factor": lambda d, a: graph_edits.add_factor(d, a["variables"]),
    "connect": lambda d, a: graph_edits.connect(d, a["source"], a["target"], a["edge"]),
    "move": lambda d, a: graph_edits.move(d, {name: _point(at) for name, at in a["positions"].items()}),
    "rename": lambda d, a: graph_edits.rename(d, a["id"], a["name"]),
    "delete": lambda d, a: graph_edits.delete(d, a["ids"]),
    "toggle_latent": lambda d, a: graph_edits.toggle_latent(d, a["ids"]),
    "role": lambda d, a: with_role(d, [name for name in a["ids"] if name in d.model.graph.index], a["role"]),
}


def _point(at: list[float]) -> tuple[float, float]:
    return round(float(at[0]), 1), round(float(at[1]), 1)


def act(workspace: Workspace, action: Action) -> None:
    """Carry out a gesture that was made on a canvas."""
    with workspace.handling():
        if action["type"] == "select":
            workspace.select(action["ids"])
        elif action["type"] == "layout":
            edit_in_background(workspace, graph_edits.lay_out)
        else:
            before = workspace.document
            edit_or_ask(workspace, _EDITS[action["type"]], action)
            # What has just been made is selected, so that the inspector shows it.
            if made := [name for name in workspace.document.positions if name not in before.positions]:
                workspace.select(made[:1])


def _structure(document: Document) -> object:
    model = document.model
    return document.kind, model.graph.as_written, document.positions, document.claim, model.levels


def editor(workspace: Workspace) -> Canvas:
    """The canvas that the visitor draws on."""
    canvas = Canvas(partial(act, workspace), workspace.enqueue, canvas_id="editor", editable=True)

    def inputs() -> object:
        spotlight = workspace.tab_marks.get(workspace.tab)
        marks = spotlight, workspace.posed
        return _structure(workspace.document), workspace.selection, workspace.picking, marks

    def show() -> None:
        picture = own_picture(workspace.document)
        marks = workspace.tab_marks.get(workspace.tab, picture.marks)
        if workspace.posed and marks == Marks():
            shown = workspace.document.model.graph.index
            marks = Marks({name: role for name, role in workspace.posed.items() if name in shown})
        canvas.show(picture.diagram, marks, workspace.selection, workspace.document.kind, workspace.picking)

    workspace.watch(inputs, show)
    workspace.watch(lambda: workspace.work, canvas.fit)
    return canvas


def twin(workspace: Workspace) -> Canvas:
    """The canvas with an equivalent view of the model."""
    canvas = Canvas(partial(act, workspace), workspace.enqueue, canvas_id="twin", editable=False)

    def inputs() -> object:
        document = workspace.document
        view = Showing.of(document).twin, copula_scopes(document)
        return _structure(document), view, workspace.selection, workspace.picking

    def show() -> None:
        diagram, marks = twin_picture(workspace.document)
        canvas.show(diagram, marks, workspace.selection, workspace.document.kind, workspace.picking)

    workspace.watch(inputs, show)
    workspace.watch(lambda: (workspace.work, Showing.of(workspace.document).twin), canvas.fit)
    return canvas


def editor_title(workspace: Workspace) -> Live:
    """The model's title, which can be edited."""

    def retitle(text: str) -> None:
        workspace.edit(replace, title=text.strip())

    def render(form: Form) -> Node:
        title = workspace.document.title
        return h.div(".title.row")[
            h.h2["Lesson's model" if workspace.lesson_history else "Your model"],
            form.text(
                "title", None, title, retitle, aria_label="Title", placeholder="Untitled", maxlength=MAX_TITLE
            ),
        ]

    return Live(
        workspace, lambda: (workspace.document.title, bool(workspace.lesson_history)), render, css=("titles",)
    )


def twin_title(workspace: Workspace) -> Live:
    """The choice of equivalent view and, where some variable is latent, the button that projects it out."""

    def marginalise() -> None:
        offer(workspace, "Marginalise the latent variables?", "Marginalise", graph_edits.without_latents)

    def choose(key: str) -> None:
        check_view_fits(workspace.document.model.graph, key)
        workspace.show(twin=key)

    def leave_outgrown_view() -> None:
        if refusal := twin_refusal(workspace.document):
            workspace.show(twin="")
            workspace.notify(f"The equivalent view is back at the latent factor graph. {refusal}", "warning")

    def render(form: Form) -> Node:
        graph = workspace.document.model.graph
        view = twin_view(workspace.document)
        hint = "Replace the model by its latent projection"
        return h.div(".title.row")[
            h.h2["Equivalent"],
            form.select("twin", None, view_names(graph), view, choose, aria_label="Equivalent view"),
            h.span(".grow"),
            bool(graph.latent) and form.button("marginalise", "Marginalise", marginalise, title=hint),
        ]

    def inputs() -> object:
        return workspace.document.model.graph, Showing.of(workspace.document).twin

    workspace.watch(inputs, leave_outgrown_view)
    return Live(workspace, inputs, render, css=("titles",))
