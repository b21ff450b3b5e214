"""The shortcut sheet."""

import htpy as h

from explorer.canvas import SHORTCUTS
from explorer.shell.visit import Dialog

_PAGE_SHORTCUTS = (
    ("Ctrl/Cmd+Z", "Undo"),
    ("Ctrl/Cmd+Shift+Z", "Redo"),
    ("Ctrl/Cmd+V", "Open the graph or link on the clipboard"),
    ("?", "Show this sheet"),
)

SHORTCUT_SHEET = Dialog(
    "Shortcuts",
    h.table[
        [
            h.tr[h.th(scope="row")[h.kbd[keys]], h.td[meaning]]
            for keys, meaning in (*SHORTCUTS, *_PAGE_SHORTCUTS)
        ]
    ],
)
