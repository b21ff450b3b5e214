"""Making a change that may lose something: it is worked out off the event loop, and says what first."""

from collections.abc import Callable

import htpy as h

from cdn_core.formats.document import Document
from explorer.shell.visit import Dialog
from explorer.shell.work import run_aside
from explorer.state.workspace import Workspace

Outcome = tuple[Document, tuple[str, ...]]


def offer(workspace: Workspace, question: str, verb: str, change: Callable[[Document], Outcome]) -> None:
    """Apply ``change`` at once if it loses nothing, and otherwise ask."""
    before, work, undone = workspace.document, workspace.work, len(workspace.history.future)

    def decide(outcome: Outcome) -> None:
        after, losses = outcome

        def apply() -> None:
            if workspace.document is before:
                workspace.edit(lambda _: after)
            # It follows further edits, but has no business on another model, or after an undo.
            elif workspace.work == work and len(workspace.history.future) <= undone:
                offer(workspace, question, verb, change)

        if losses and workspace.document is before:
            body = [h.ul[[h.li[loss] for loss in losses]], h.p(".muted")["Undo brings it all back."]]
            workspace.dialog = Dialog(question, body, verb, apply)
        else:
            apply()

    run_aside(workspace, lambda: change(before), decide)
