"""Graphs as text: dagitty (also its legacy form), DOT, GML, Tetrad, R code and formulas, and our CDN syntax.

The format is told from the text itself. Reading takes time linear in the text and the edges it stands for.
Console prompts, bullets and LaTeX around a pasted graph are overwritten by blanks, so that an error's line
and column are the ones that the user sees.
"""

import re
import warnings
from dataclasses import replace
from pathlib import Path

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_GRAPH_TEXT, check_size, unfenced
from cdn_core.formats.texts.braces import TYPES, graph_type, read_braces
from cdn_core.formats.texts.drawing import Drawing, DrawingBuilder, Source, TextError
from cdn_core.formats.texts.gml import is_gml, read_gml, to_gml
from cdn_core.formats.texts.graph_writers import to_dagitty, to_dot, to_text
from cdn_core.formats.texts.line_formats import is_legacy, is_tetrad, read_legacy, read_tetrad
from cdn_core.formats.texts.r_script import is_r_script, read_r_script
from cdn_core.graphs.graph import Graph

__all__ = [
    "Drawing",
    "TextError",
    "parse_drawing",
    "parse_graph",
    "read_graph",
    "to_dagitty",
    "to_dot",
    "to_gml",
    "to_text",
]

_PROMPT = re.compile(r"^[>+](?= |$)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++\))(?=[ \t])", re.MULTILINE)
_LATEX = re.compile(
    r"\\(?:long)?(?P<arrow>leftrightarrow|rightarrow|leftarrow|to|gets)(?![a-zA-Z])"
    r"|_\{(?P<subscript>\w++)\}(?!\w)|\$|\\[][(),;\\]|\\q?quad\b"
)
_ARROWS = {"leftrightarrow": "<->", "rightarrow": "->", "to": "->", "leftarrow": "<-", "gets": "<-"}


def parse_drawing(text: str) -> Drawing:
    """Read a graph with its positions and marks.

    Parameters
    ----------
    text
        In any format that `parse_graph` reads.

    Raises
    ------
    TextError
        A `FormatError` with ``line`` and ``column``. Cycles and unmodelled edges are refused by name.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> drawing = cdn.parse_drawing('dag { X -> M -> Y  M [adjusted, pos="1,0"] }')
    >>> drawing.adjusted, drawing.positions
    (('M',), {'M': (1.0, 0.0)})
    """
    if not isinstance(text, str):
        raise FormatError(
            f"A graph text must be a string, got {type(text).__name__}. For a file, use read_graph."
        )
    check_size("The graph text", len(text), MAX_GRAPH_TEXT, "characters")
    text = unfenced(text.removeprefix("\ufeff")).replace("\r\n", "\n").replace("\r", "\n")
    from_r_console = text.lstrip().startswith("> ")
    source = Source(_PROMPT.sub(" ", text) if from_r_console else text)
    if is_gml(source):
        return read_gml(source)
    if graph_type(source.text) not in TYPES and is_r_script(source):
        return read_r_script(source, _read).drawing()
    return _read(source).drawing()


def parse_graph(text: str) -> Graph:
    """Read a graph from dagitty, DOT, GML, Tetrad or CDN text, R code, or formulas such as ``y ~ x``.

    Anything that was left out, or could be read another way, is told as a warning.

    Parameters
    ----------
    text
        The graph. Bare edges such as ``A -> B <-> C`` need no ``dag { }`` around them.
        ``graph { A -- B  f(B, C, D) }`` is an ordinary factor graph, in which each edge is a factor.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> graph = cdn.parse_graph("dag { A -> B <-> C }")
    >>> graph.directed, graph.bidirected
    ((('A', 'B'),), (('B', 'C'),))
    >>> cdn.parse_graph("cdn { f(X, Y) g(Y, Z) }").nodes
    ('X', 'Y', 'Z')
    """
    drawing = parse_drawing(text)
    for note in drawing.notes:
        warnings.warn(note, stacklevel=2)
    return drawing.graph


def read_graph(path: str | Path) -> Graph:
    """Read a graph from a file.

    Parameters
    ----------
    path
        A UTF-8 file in any format that `parse_graph` reads, or a network file that `load_model` reads.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import cdn_core as cdn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "chain.txt")
    ...     _ = path.write_text("dag { A -> B -> C }")
    ...     cdn.read_graph(path).nodes
    ('A', 'B', 'C')
    """
    # Imported here because it loads the models, which reading a graph text does not need.
    from cdn_core.formats.network_file import read_network_or_text

    found = read_network_or_text(path)
    return parse_graph(found) if isinstance(found, str) else found.model.graph


def _read(source: Source) -> DrawingBuilder:
    if graph_type(source.text) not in TYPES:
        if is_tetrad(source):
            return read_tetrad(source)
        if is_legacy(source):
            return read_legacy(source)
        source = replace(source, text=_plain_edges(source.text))
    return read_braces(source)


def _plain_edges(text: str) -> str:
    """Edges with no wrapper, without their bullets or LaTeX. A text that quotes a name is left as it is."""
    if re.search("[\"'“‘]", text):
        return text
    text = _BULLET.sub(lambda bullet: " " * len(bullet[0]), text)
    is_latex = any(match["arrow"] for match in _LATEX.finditer(text))
    return _LATEX.sub(_from_latex, text) if is_latex else text


def _from_latex(match: re.Match[str]) -> str:
    plain = f"_{match['subscript']}" if match["subscript"] else _ARROWS.get(match["arrow"], "")
    return plain.ljust(len(match[0]))
