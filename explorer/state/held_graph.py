"""The second graph of a comparison. It is a way of looking: undo leaves it, and links and files hold it."""

import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar

from cdn_core.errors import CDNError, FormatError
from cdn_core.formats.document import Document
from cdn_core.formats.graph_text import parse_drawing, to_text
from cdn_core.formats.limits import MAX_VIEW
from cdn_core.formats.texts.drawing import Drawing
from explorer.state.page_limits import check_graph_fits
from explorer.state.settings import Settings, Showing
from explorer.state.table_texts import FromTable, marked_from_table

COMPARE = "compare"
"""The key of the comparison among the views of the right canvas."""

MAX_TEXT = MAX_VIEW * 3 // 4
"""Characters in a held graph's text, which leaves room for the other settings."""


class Held(Settings):
    """The held graph, as text with positions."""

    section: ClassVar[str] = "held"
    text: str = ""
    key: int = 0
    """Stays the same while variables are renamed, and so tells that from holding another graph."""


def comparing(document: Document) -> bool:
    """Whether the right canvas shows the comparison."""
    return Showing.of(document).twin == COMPARE


def held_in(document: Document) -> Drawing | None:
    """The held graph, if there is one."""
    return _read(text) if (text := Held.of(document).text) else None


@lru_cache(maxsize=32)
def _read(text: str) -> Drawing | None:
    try:
        drawing = parse_drawing(text)
        check_graph_fits(drawing.graph)
    except CDNError:  # like any setting that a hand-edited file got wrong, it has its default
        return None
    return drawing


def holding(document: Document, source: Document) -> Document:
    """The document, compared with the graph of ``source``."""
    if not source.model.variables:
        raise FormatError("That graph has no variables, so there is nothing to hold.")
    text = to_text(Drawing(source.model.graph, source.positions))
    if len(text) > MAX_TEXT:
        raise FormatError(
            f"That graph takes {len(text):,} characters to write, and the page holds at most {MAX_TEXT:,}. "
            "The Python library compares larger graphs."
        )
    document = marked_from_table(document, FromTable.of(source).variables)
    return Showing.changed(
        Held.changed(document, text=text, key=zlib.crc32(text.encode(errors="replace"))), twin=COMPARE
    )


def still_compared(document: Document, before: Document) -> Document:
    """A document that replaces ``before`` goes on with its comparison, unless it has one of its own."""
    if not comparing(before) or not (held := held_in(before)) or held_in(document):
        return document
    document = marked_from_table(
        document, (n for n in FromTable.of(before).variables if n in held.graph.nodes)
    )
    return Showing.changed(Held.changed(document, **dict(Held.of(before))), twin=COMPARE)


def renamed_in_held(document: Document, mapping: Mapping[str, str]) -> Document:
    """The document with these variables renamed in its held graph, except to a name that is taken there."""
    if not (held := held_in(document)):
        return document
    graph = held.graph
    taken = {*graph.nodes, *graph.factors}
    names = {old: new for old, new in mapping.items() if old in graph and new not in taken}
    positions = {names.get(name, name): at for name, at in held.positions.items()}
    return (
        Held.changed(document, text=to_text(Drawing(graph.renamed(names), positions))) if names else document
    )


def named_as_in(document: Document, step: Document) -> Document:
    """Undo leaves the held graph, but gives it the names that it had in ``step``."""
    now, then = Held.of(document), Held.of(step)
    return (
        Held.changed(document, text=then.text) if now.text and then.text and now.key == then.key else document
    )
