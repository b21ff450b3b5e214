"""Turning a file, pasted text or a bundled example into a document for the page."""

from dataclasses import replace
from functools import cache
from pathlib import PurePath
from urllib.parse import parse_qs

from cdn_core.formats.document import Document, document_of
from cdn_core.formats.graph_text import parse_drawing
from cdn_core.formats.limits import decode
from cdn_core.formats.link import from_link
from cdn_core.formats.model_file import from_json, is_json
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.kinds import GRAPH_KINDS, KindKey
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from explorer.shell.assets import ASSETS
from explorer.state.page_limits import check_graph_fits


def open_link(link: str) -> Document:
    """Read the ``model`` part of an address."""
    return from_link(link, check_graph_fits)


def open_file(name: str, content: bytes) -> tuple[Document, tuple[str, ...]]:
    """Read a model file, a graph in any format, or a share link. Pasted text has no ``name``.

    Also returns the reader's notes on what it left out.
    """
    text, notes = decode(content, name or "The pasted text"), tuple[str, ...]()
    if text.startswith(("http://", "https://")) and (links := parse_qs(text.partition("#")[2]).get("model")):
        document = open_link(links[0])
    elif is_json(text):
        document = from_json(text, check_graph_fits)
    else:
        drawing = parse_drawing(text)
        check_graph_fits(drawing.graph)  # before the layout, which is the slow part
        document, notes = document_of(drawing), drawing.notes
    return replace(document, title=document.title or PurePath(name).stem), notes


def blank(kind: KindKey) -> Document:
    """An empty canvas."""
    return Document(kind, CDN([]) if GRAPH_KINDS[kind].has_factors else MixedCDN(ADMG()), {})


@cache
def examples() -> dict[str, Document]:
    """The bundled examples in menu order, by file name without its number. The page opens on the first."""
    paths = sorted((ASSETS / "examples").glob("*.json"))
    return {path.stem.partition("-")[2]: from_json(path.read_text(encoding="utf-8")) for path in paths}
