"""The shortcut sheet."""

from collections.abc import Iterable

import htpy as h

from explorer.canvas import SHORTCUTS
from explorer.shell.visit import Dialog


def shortcut_sheet(drawing: Iterable[tuple[str, str]], pasting: str) -> Dialog:
    """The keys for ``drawing`` with their meanings, then the page's own; ``pasting`` says what that does."""
    shortcuts = (
        *drawing,
        ("Ctrl/Cmd+Z", "Undo"),
        ("Ctrl/Cmd+Shift+Z", "Redo"),
        ("Ctrl/Cmd+V", pasting),
        ("?", "Show this sheet"),
    )
    rows = [h.div[h.dt[keys], h.dd[meaning]] for keys, meaning in shortcuts]
    return Dialog("Shortcuts", h.dl(".shortcuts", tabindex="0")[rows])


SHORTCUT_SHEET = shortcut_sheet(
    (*SHORTCUTS, ("Esc, while picking", "Stop putting clicked nodes in the question")),
    "Open the graph or link on the clipboard",
)
