"""Which of a model's texts came from a visitor's table, and the question that shows them before they leave.

The mark is part of the document, so it outlasts a reload, the table's removal and a rename.
"""

from collections.abc import Callable, Iterable
from typing import ClassVar

import htpy as h

from cdn_core.formats.document import Document
from explorer.shell import typeset
from explorer.shell.visit import Dialog
from explorer.state.settings import Settings


class FromTable(Settings):
    """The variables that have been fitted to a table which was not simulated."""

    section: ClassVar[str] = "from_table"
    undoable: ClassVar[bool] = True
    variables: tuple[str, ...] = ()


def marked_from_table(document: Document, names: Iterable[str]) -> Document:
    """The document with these variables marked too."""
    marked = tuple(dict.fromkeys((*FromTable.of(document).variables, *names)))
    return FromTable.changed(document, variables=marked) if marked else document


def table_texts(document: Document) -> dict[str, tuple[str, ...]]:
    """Each marked variable's name, with its levels."""
    levels = document.model.levels
    return {name: tuple(levels.get(name) or ()) for name in FromTable.of(document).variables}


def leaving_dialog(
    texts: dict[str, tuple[str, ...]], holder: str, verb: str, go: Callable[[], None]
) -> Dialog:
    """The question before a link or a file leaves the page. ``holder`` opens its title."""
    rows = [
        h.tr[h.th(scope="row")[h.bdi[name]], h.td[typeset.joined((h.bdi[each] for each in levels), " · ")]]
        for name, levels in texts.items()
    ]
    body = [
        h.p[
            "Whoever gets it can read them. The rows stay here, but the parameters of a rare level can give "
            "away the few rows that have it."
        ],
        h.table(".table-texts")[h.thead[h.tr[h.th["Variable"], h.th["Levels"]]], h.tbody[rows]],
        h.p(".muted")["To keep a text back, rename it or delete its variable."],
    ]
    return Dialog(f"{holder} these texts from the table", body, verb, go)
