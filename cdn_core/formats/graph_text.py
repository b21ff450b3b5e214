"""Graphs as text: dagitty (also its legacy form, and inside R code), DOT, Tetrad, and our CDN syntax.

The format is told from the text itself. Reading takes time linear in the text and the edges it stands for.
Console prompts, bullets and LaTeX around a pasted graph are overwritten by blanks, so that an error's line
and column are the ones that the user sees. What is written reads back as the same drawing.
"""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_EDGES, MAX_GRAPH_TEXT, check_size, unfenced
from cdn_core.formats.texts.braces import TYPES, graph_type, read_braces
from cdn_core.formats.texts.drawing import Drawing, DrawingBuilder, Source, TextError, drawing_of
from cdn_core.formats.texts.line_formats import is_legacy, is_tetrad, read_legacy, read_tetrad
from cdn_core.formats.texts.r_script import is_r_script, read_r_script
from cdn_core.graphs.graph import FactorGraph, Graph, HasGraph
from cdn_core.graphs.structure import count_pairs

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

_PROMPT = re.compile(r"^[>+](?= |$)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++\))(?=[ \t])", re.MULTILINE)
_LATEX = re.compile(
    r"\\(?:long)?(?P<arrow>leftrightarrow|rightarrow|leftarrow|to|gets)(?![a-zA-Z])"
    r"|_\{(?P<subscript>\w++)\}(?!\w)|\$|\\[][(),;\\]|\\q?quad\b"
)
_ARROWS = {"leftrightarrow": "<->", "rightarrow": "->", "to": "->", "leftarrow": "<-", "gets": "<-"}
_KEYWORDS = {"graph", "digraph", "subgraph", "node", "edge", "strict", "o"}
_DAGITTY_BARE = re.compile(r"[A-Za-z0-9_.]+")
_CDN_BARE = re.compile(r"[\w.]+")
_DOT_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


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
    if graph_type(source.text) not in TYPES and is_r_script(source):
        return read_r_script(source, _read).drawing()
    return _read(source).drawing()


def parse_graph(text: str) -> Graph:
    """Read a graph from dagitty, DOT, Tetrad or CDN text.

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


def to_text(drawing: Drawing | Graph | HasGraph) -> str:
    """The graph as one would type it: dagitty for an ADMG, and our own syntax for factors.

    Parameters
    ----------
    drawing
        A graph, a model, or a drawing from `parse_drawing`, whose positions and marks are written too.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> print(cdn.to_text(cdn.Bipartite(factors={"f": ("X", "Y")})))
    cdn {
      X
      Y
      f(X, Y)
    }
    """
    drawing = drawing_of(drawing)
    graph = drawing.graph
    if not graph.kind.has_factors:
        return to_dagitty(drawing)
    if graph.undirected and not graph.factors:  # nothing but DOT's title can say what it is
        return to_dot(drawing)
    attributes = _attributes(drawing)
    written = {name: _quoted(name, _CDN_BARE, dot=graph.undirected) for name in attributes}
    lines = [written[name] + attributes[name] for name in graph.nodes]
    for name, scope in graph.factors.items():
        lines.append(f"{written[name]}({', '.join(written[v] for v in scope)}){attributes[name]}")
    return _block("graph" if graph.undirected else "cdn", lines)


def to_dagitty(drawing: Drawing | Graph | HasGraph) -> str:
    """The graph as DAGitty reads it.

    DAGitty has no factors, so a CDN is written as its bidirected graph, and a factor graph as its
    Markov network.

    Parameters
    ----------
    drawing
        A graph, a model, or a drawing from `parse_drawing`, whose positions and marks are written too.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> print(cdn.to_dagitty(cdn.parse_graph("cdn { f(X, Y) }")))
    dag {
      X
      Y
      X <-> Y
    }
    """
    drawing = drawing_of(drawing)
    graph, attributes = drawing.graph, _attributes(drawing)
    if graph.factors:
        name = "Markov network" if graph.undirected else "CDN's bidirected graph"
        check_size(f"The {name}", count_pairs(graph.scopes), MAX_EDGES, "edges")
    written = {name: _quoted(name, _DAGITTY_BARE, dot=graph.undirected) for name in graph.nodes}
    lines = [written[name] + attributes[name] for name in graph.nodes]
    if isinstance(graph, FactorGraph):
        return _block(
            "graph", lines + [f"{written[left]} -- {written[right]}" for left, right in graph.pairs]
        )
    lines += [f"{written[parent]} -> {written[child]}" for parent, child in graph.directed]
    lines += [f"{written[left]} <-> {written[right]}" for left, right in graph.bidirected]
    return _block("dag", lines)


def to_dot(drawing: Drawing | Graph | HasGraph) -> str:
    """The graph for Graphviz; ``neato -n`` keeps the positions. Bidirected edges have ``dir=both``.

    Parameters
    ----------
    drawing
        A graph, a model, or a drawing from `parse_drawing`, whose positions and marks are written too.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> print(cdn.to_dot(cdn.parse_graph("X <-> Y")))
    digraph {
      X
      Y
      X -> Y [dir=both, style=dashed]
    }
    """
    drawing = drawing_of(drawing)
    graph, attributes = drawing.graph, _attributes(drawing, dot=True)
    written = {name: _quoted(name, _DOT_BARE, dot=True) for name in attributes}
    lines = [written[name] + attributes[name] for name in attributes]
    if graph.kind.has_factors:
        lines += [f"{written[name]} -- {written[v]}" for name, v in graph.edges["plain"]]
        return _block("graph factors" if graph.undirected else "graph cdn", lines)
    lines += [f"{written[parent]} -> {written[child]}" for parent, child in graph.directed]
    lines += [f"{written[a]} -> {written[b]} [dir=both, style=dashed]" for a, b in graph.bidirected]
    return _block("digraph", lines)


def _block(kind: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{kind} {{", *(f"  {line}" for line in lines), "}"])


def _attributes(drawing: Drawing, dot: bool = False) -> dict[str, str]:
    """The bracketed list, or nothing, for each variable and factor."""
    graph = drawing.graph
    lists: dict[str, list[str]] = {name: [] for name in graph.nodes}
    flags = {
        "latent": graph.latent,
        "exposure": drawing.exposure,
        "outcome": drawing.outcome,
        "adjusted": drawing.adjusted,
        "selected": graph.selected,
    }
    for flag, names in flags.items():
        for name in lists.keys() & names:
            lists[name].append(f"{flag}=true" if dot else flag)
    for name in graph.latent if dot else ():
        lists[name].append("style=dashed")
    factor = ["potential=true", "shape=square"] if graph.undirected else ["factor=true", "shape=diamond"]
    lists.update({name: factor.copy() if dot else [] for name in graph.factors})
    for name in lists.keys() & drawing.positions.keys():
        x, y = drawing.positions[name]
        lists[name].append(f'pos="{_number(x)},{_number(-y if dot else y)}"')
    return {name: f" [{', '.join(items)}]" if items else "" for name, items in lists.items()}


def _number(value: float) -> str:
    """The shortest exact digits, with no exponent: DAGitty misreads those."""
    return np.format_float_positional(value + 0.0, trim="-")


def _quoted(name: str, bare: re.Pattern[str], dot: bool = False) -> str:
    if bare.fullmatch(name) and name.lower() not in _KEYWORDS:
        return name
    if "\n" in name or "\r" in name:
        raise FormatError(f"The name {name!r} holds a line break, which a graph text cannot; rename it.")
    inner = (name.replace("\\", "\\\\") if dot else name).replace('"', '\\"')
    if not dot and inner.endswith("\\"):
        inner += "\\\n"  # dagitty drops this pair, which keeps the last backslash off the closing quote
    return f'"{inner}"'
