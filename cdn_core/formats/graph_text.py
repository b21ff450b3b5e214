"""Graphs as text: dagitty (also its legacy form, and inside R code), DOT, Tetrad, and our CDN syntax.

The format is told from the text itself. Reading takes time linear in the text and the edges it stands for.

What clings to a graph that is copied from an R console, a list or a LaTeX source.

It is overwritten by blanks, so that every line and column stays where the user sees it.
"""

from __future__ import annotations

import re
import warnings
from dataclasses import replace
from pathlib import Path

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_GRAPH_TEXT, check_size, read_text, unfenced
from cdn_core.formats.texts.braces import TYPES, graph_type, read_braces
from cdn_core.formats.texts.drawing import Drawing, Sketch, Source, TextError
from cdn_core.formats.texts.legacy import is_legacy, read_legacy
from cdn_core.formats.texts.r_script import is_r_script, read_r_script
from cdn_core.formats.texts.tetrad import is_tetrad, read_tetrad
from cdn_core.formats.texts.writers import to_dagitty, to_dot, to_text
from cdn_core.graphs.graph import Graph

_PROMPT = re.compile(r"^[>+](?= |$)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++\))(?=[ \t])", re.MULTILINE)
_LATEX = re.compile(
    r"\\(?:long)?(?P<arrow>leftrightarrow|rightarrow|leftarrow|to|gets)(?![a-zA-Z])"
    r"|_\{(?P<subscript>\w++)\}(?!\w)|\$|\\[][(),;\\]|\\q?quad\b"
)
_ARROWS = {"leftrightarrow": "<->", "rightarrow": "->", "to": "->", "leftarrow": "<-", "gets": "<-"}


def without_prompts(text: str) -> str:
    """R code without the console's ``>`` and ``+``."""
    return _PROMPT.sub(" ", text) if text.lstrip().startswith("> ") else text


def plain_edges(text: str) -> str:
    """Edges with no wrapper, without their bullets or LaTeX. A text that quotes a name is left as it is."""
    if re.search("[\"'“‘]", text):
        return text
    text = _BULLET.sub(lambda bullet: " " * len(bullet[0]), text)
    is_latex = any(match["arrow"] for match in _LATEX.finditer(text))
    return _LATEX.sub(_from_latex, text) if is_latex else text


def _from_latex(match: re.Match[str]) -> str:
    plain = f"_{match['subscript']}" if match["subscript"] else _ARROWS.get(match["arrow"], "")
    return plain.ljust(len(match[0]))


__all__ = [
    "Drawing",
    "TextError",
    "parse_drawing",
    "parse_graph",
    "read_graph",
    "to_dagitty",
    "to_dot",
    "to_text",
]


def parse_drawing(text: str) -> Drawing:
    """Read a graph with its positions and marks.

    Raises
    ------
    TextError
        A `FormatError` with ``line`` and ``column``. Cycles and unmodelled edges are refused by name.

    Examples
    --------
    >>> drawing = parse_drawing('dag { X -> M -> Y  M [adjusted, pos="1,0"] }')
    >>> drawing.conditioned, drawing.positions
    (('M',), {'M': (1.0, 0.0)})
    """
    if not isinstance(text, str):
        raise FormatError(
            f"A graph text must be a string, got {type(text).__name__}. For a file, use read_graph."
        )
    check_size("The graph text", len(text), MAX_GRAPH_TEXT, "characters")
    text = unfenced(text.removeprefix("\ufeff")).replace("\r\n", "\n").replace("\r", "\n")
    source = Source(without_prompts(text))
    if graph_type(source.text) not in TYPES and is_r_script(source):
        return read_r_script(source, _read).drawing()
    return _read(source).drawing()


def _read(source: Source) -> Sketch:
    if graph_type(source.text) not in TYPES:
        if is_tetrad(source):
            return read_tetrad(source)
        if is_legacy(source):
            return read_legacy(source)
        source = replace(source, text=plain_edges(source.text))
    return read_braces(source)


def parse_graph(text: str) -> Graph:
    """Read a graph from dagitty, DOT, Tetrad or CDN text.

    Anything that was left out, or could be read another way, is told as a warning.

    Examples
    --------
    >>> graph = parse_graph("dag { A -> B <-> C }")
    >>> graph.directed, graph.bidirected
    ((('A', 'B'),), (('B', 'C'),))
    >>> parse_graph("cdn { f(X, Y) g(Y, Z) }").nodes
    ('X', 'Y', 'Z')
    """
    drawing = parse_drawing(text)
    for note in drawing.notes:
        warnings.warn(note, stacklevel=2)
    return drawing.graph


def read_graph(path: str | Path) -> Graph:
    """Read a graph from a UTF-8 file in any format that `parse_graph` reads."""
    return parse_graph(read_text(path))
