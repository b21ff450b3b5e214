"""The inspector's pane."""

import htpy as h
from htpy import Node

from explorer.edits.parts import factors_of
from explorer.inspector.desk import Desk, Memory
from explorer.inspector.factor import factor_part
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.workspace import Workspace


def inspector(workspace: Workspace) -> Live:
    """The selected factor, or else the first."""
    memory = Memory()

    def render(form: Form) -> Node:
        factors = factors_of(workspace.document.model.graph)
        name = next((part for part in (*workspace.selection, *factors) if part in factors), None)
        return name and h.div(".part.stack")[factor_part(Desk(workspace, form, memory), name)]

    def inputs() -> object:
        return workspace.document.model, workspace.selection

    return Live(workspace, inputs, render, css=("inspector",), sizing_mode="stretch_both")
