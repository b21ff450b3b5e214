"""Write a drawing as dagitty, DOT or our CDN syntax. What is written reads back as the same drawing."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_EDGES, check_size
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.graphs.graph import Bipartite, Graph, graph_of
from cdn_core.graphs.structure import count_pairs

_KEYWORDS = {"graph", "digraph", "subgraph", "node", "edge", "strict", "o"}
_DAGITTY_BARE = re.compile(r"[A-Za-z0-9_.]+")
_CDN_BARE = re.compile(r"[\w.]+")
_DOT_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def to_text(drawing: Drawing | Graph) -> str:
    """The graph as one would type it: dagitty for an ADMG, and our own syntax for a CDN.

    Examples
    --------
    >>> print(to_text(Bipartite(factors={"f": ("X", "Y")})))
    cdn {
      X
      Y
      f(X, Y)
    }
    """
    drawing = _drawing(drawing)
    graph = drawing.graph
    if not isinstance(graph, Bipartite):
        return to_dagitty(drawing)
    attributes = _attributes(drawing)
    written = {name: _quoted(name, _CDN_BARE) for name in attributes}
    lines = [written[name] + attributes[name] for name in graph.nodes]
    for name, scope in graph.factors.items():
        lines.append(f"{written[name]}({', '.join(written[v] for v in scope)}){attributes[name]}")
    return _block("cdn", lines)


def to_dagitty(drawing: Drawing | Graph) -> str:
    """The graph as DAGitty reads it. DAGitty has no factors, so a CDN is written as its bidirected graph."""
    drawing = _drawing(drawing)
    graph, attributes = drawing.graph, _attributes(drawing)
    if isinstance(graph, Bipartite):
        check_size("The CDN's bidirected graph", count_pairs(graph.scopes), MAX_EDGES, "edges")
    written = {name: _quoted(name, _DAGITTY_BARE) for name in graph.nodes}
    lines = [written[name] + attributes[name] for name in graph.nodes]
    lines += [f"{written[parent]} -> {written[child]}" for parent, child in graph.directed]
    lines += [f"{written[left]} <-> {written[right]}" for left, right in graph.bidirected]
    return _block("dag", lines)


def to_dot(drawing: Drawing | Graph) -> str:
    """The graph for Graphviz; ``neato -n`` keeps the positions. Bidirected edges have ``dir=both``."""
    drawing = _drawing(drawing)
    graph, attributes = drawing.graph, _attributes(drawing, dot=True)
    written = {name: _quoted(name, _DOT_BARE, dot=True) for name in attributes}
    lines = [written[name] + attributes[name] for name in attributes]
    if isinstance(graph, Bipartite):
        lines += [f"{written[name]} -- {written[v]}" for name, scope in graph.factors.items() for v in scope]
        return _block("graph cdn", lines)
    lines += [f"{written[parent]} -> {written[child]}" for parent, child in graph.directed]
    lines += [f"{written[a]} -> {written[b]} [dir=both, style=dashed]" for a, b in graph.bidirected]
    return _block("digraph", lines)


def _drawing(drawing: Drawing | Graph) -> Drawing:
    return drawing if isinstance(drawing, Drawing) else Drawing(graph_of(drawing))


def _block(kind: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{kind} {{", *(f"  {line}" for line in lines), "}"])


def _attributes(drawing: Drawing, dot: bool = False) -> dict[str, str]:
    """The bracketed list, or nothing, for each variable and factor."""
    graph = drawing.graph
    factors = graph.factors if isinstance(graph, Bipartite) else {}
    lists: dict[str, list[str]] = {name: [] for name in graph.nodes}
    flags = {
        "latent": graph.latent,
        "exposure": drawing.exposure,
        "outcome": drawing.outcome,
        "adjusted": drawing.conditioned,
    }
    for flag, names in flags.items():
        for name in lists.keys() & names:
            lists[name].append(f"{flag}=true" if dot else flag)
    for name in graph.latent if dot else ():
        lists[name].append("style=dashed")
    lists.update({name: ["factor=true", "shape=diamond"] if dot else [] for name in factors})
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
