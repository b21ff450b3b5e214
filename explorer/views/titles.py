"""The strips above the two canvases."""

from dataclasses import replace

import htpy as h
from htpy import Node

from cdn_core.graphs.views import view_names
from explorer.edits.converting import without_latents
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.limits import check_view_fits
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.lossy import offer
from explorer.views.pictures import twin_refusal, twin_view

MAX_TITLE = 200


def editor_title(workspace: Workspace) -> Live:
    """The model's title, which can be edited."""

    def retitle(text: str) -> None:
        workspace.edit(replace, title=text.strip())

    def render(form: Form) -> Node:
        title = workspace.document.title
        return h.div(".title.row")[
            h.h2["Lesson's model" if workspace.lent else "Your model"],
            form.text(
                "title", None, title, retitle, aria_label="Title", placeholder="Untitled", maxlength=MAX_TITLE
            ),
        ]

    return Live(workspace, lambda: (workspace.document.title, bool(workspace.lent)), render, css=("titles",))


def twin_title(workspace: Workspace) -> Live:
    """The choice of equivalent view and, where some variable is latent, the button that projects it out."""

    def marginalise() -> None:
        offer(workspace, "Marginalise the latent variables?", "Marginalise", without_latents)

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
