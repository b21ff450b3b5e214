"""The independence question and its verdict, always on screen."""

import htpy as h
from htpy import Node

from cdn_core.graphs.claims import parse_claim
from cdn_core.graphs.separation import judge
from explorer.edits.asking import with_claim
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.workspace import Workspace


def ask(workspace: Workspace) -> Live:
    """The claim as text, and what the graph says of it."""

    def retype(text: str) -> None:
        workspace.edit(with_claim, parse_claim(text, workspace.document.model))

    def render(form: Form) -> Node:
        claim = workspace.document.claim
        verdict = judge(workspace.document.model, claim) if claim.a and claim.b else None
        return h.div(".padded.stack")[
            h.h2["Independence"],
            form.text("claim", None, str(claim), retype, aria_label="Claim"),
            verdict is not None and h.p(data_verdict=str(bool(verdict)).lower())[str(verdict)],
        ]

    def inputs() -> object:
        return workspace.document.model.graph, workspace.document.claim

    return Live(workspace, inputs, render, sizing_mode="stretch_both")
