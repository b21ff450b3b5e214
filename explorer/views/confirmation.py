"""Making an edit: at once if it loses nothing that it does not name, and otherwise after saying what."""

from collections.abc import Callable
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.formats.document import Document
from explorer.shell.visit import Dialog
from explorer.shell.work import run_in_background
from explorer.state.edits.carrying_over import Outcome, losses
from explorer.state.workspace import Workspace

_QUESTION, _VERB = "Make this change?", "Change"


def edit_or_ask(workspace: Workspace, change: Callable[..., Document], *arguments: Any) -> None:
    """Apply ``change(document, *arguments)``, or ask first."""
    offer(workspace, _QUESTION, _VERB, lambda document: (change(document, *arguments), ()), background=False)


def edit_in_background(workspace: Workspace, change: Callable[..., Document], *arguments: Any) -> None:
    """Like `edit_or_ask`, for a change that can take long on a large model."""
    offer(workspace, _QUESTION, _VERB, lambda document: (change(document, *arguments), ()))


def offer(
    workspace: Workspace,
    question: str,
    verb: str,
    change: Callable[[Document], Outcome],
    background: bool = True,
    remark: Callable[[Document, Outcome], str] | None = None,
) -> None:
    """Apply a change that knows some of its losses, or ask first. It is worked out in the ``background``.

    A ``remark`` on the document and the outcome heads the question, or else follows the change.
    """
    before, work, undone = workspace.document, workspace.work, len(workspace.history.future)

    def wanted() -> bool:
        """It follows further edits, but has no business on another model, or after an undo."""
        return workspace.work == work and len(workspace.history.future) <= undone

    def compute() -> tuple[Outcome, str]:
        after, known = change(before)
        outcome = after, (*known, *losses(before, after))
        return outcome, remark(before, outcome) if remark else ""

    def decide(found: tuple[Outcome, str]) -> None:
        (after, lost), said = found

        def apply() -> None:
            if workspace.document is before:
                workspace.edit(lambda _: after)
                if said and not lost:
                    workspace.notify(said)
            elif wanted():
                offer(workspace, question, verb, change, background, remark)

        if lost and workspace.document is before:
            workspace.dialog = Dialog(question, [bool(said) and h.p[said], list_of_losses(lost)], verb, apply)
        else:
            apply()

    if background:
        run_in_background(workspace, compute, decide, wanted)
    else:
        decide(compute())


def list_of_losses(lost: tuple[str, ...]) -> Node:
    """The losses, as they are put to the visitor."""
    return [h.ul[[h.li[loss] for loss in lost]], h.p(".muted")["Undo brings it all back."]]
