"""The editor and its twin, tied to the workspace."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cdn_core.formats.document import Document
from cdn_core.graphs.pictures.diagram import Marks
from explorer.canvas import Canvas
from explorer.edits import drawing
from explorer.edits.asking import with_role
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.lossy import edit_aside, edit_or_ask
from explorer.views.pictures import copula_scopes, own_picture, twin_picture

Action = dict[str, Any]

_EDITS: dict[str, Callable[[Document, Action], Document]] = {
    "add_variable": lambda d, a: drawing.add_variable(d, _point(a["at"]), a.get("from"), a.get("edge", "")),
    "add_factor": lambda d, a: drawing.add_factor(d, a["variables"]),
    "connect": lambda d, a: drawing.connect(d, a["source"], a["target"], a["edge"]),
    "move": lambda d, a: drawing.move(d, {name: _point(at) for name, at in a["positions"].items()}),
    "rename": lambda d, a: drawing.rename(d, a["id"], a["name"]),
    "delete": lambda d, a: drawing.delete(d, a["ids"]),
    "toggle_latent": lambda d, a: drawing.toggle_latent(d, a["ids"]),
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
            edit_aside(workspace, drawing.lay_out)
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
    canvas = Canvas(partial(act, workspace), workspace.in_turn, canvas_id="editor", editable=True)

    def inputs() -> object:
        spotlight = workspace.spotlights.get(workspace.tab)
        marks = spotlight, workspace.posed
        return _structure(workspace.document), workspace.selection, workspace.picking, marks

    def show() -> None:
        picture = own_picture(workspace.document)
        marks = workspace.spotlights.get(workspace.tab, picture.marks)
        if workspace.posed and marks == Marks():
            shown = workspace.document.model.graph.index
            marks = Marks({name: role for name, role in workspace.posed.items() if name in shown})
        canvas.show(picture.diagram, marks, workspace.selection, workspace.document.kind, workspace.picking)

    workspace.watch(inputs, show)
    workspace.watch(lambda: workspace.work, canvas.fit)
    return canvas


def twin(workspace: Workspace) -> Canvas:
    """The canvas with an equivalent view of the model."""
    canvas = Canvas(partial(act, workspace), workspace.in_turn, canvas_id="twin", editable=False)

    def inputs() -> object:
        document = workspace.document
        view = Showing.of(document).twin, copula_scopes(document)
        return _structure(document), view, workspace.selection, workspace.picking

    def show() -> None:
        picture = twin_picture(workspace.document)
        kind = workspace.document.kind
        canvas.show(picture.diagram, picture.marks, workspace.selection, kind, workspace.picking)

    workspace.watch(inputs, show)
    workspace.watch(lambda: (workspace.work, Showing.of(workspace.document).twin), canvas.fit)
    return canvas
