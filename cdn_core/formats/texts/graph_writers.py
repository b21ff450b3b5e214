"""Graphs written as dagitty, DOT or CDN text. What is written reads back as the same drawing."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from cdn_core.drawing.bends import control_point, edge_key
from cdn_core.drawing.diagram import Point
from cdn_core.errors import FormatError
from cdn_core.formats.annotations import MARK_FLAGS, Annotations, Values
from cdn_core.formats.limits import MAX_EDGES, check_size
from cdn_core.formats.texts.drawing import Drawing, drawing_of
from cdn_core.formats.texts.graphviz import ENTITY
from cdn_core.formats.texts.latent_nodes import with_latent_nodes
from cdn_core.graphs.ancestral import MarkedGraph
from cdn_core.graphs.graph import ADMG, FactorGraph, Graph, HasGraph
from cdn_core.graphs.structure import count_pairs

_KEYWORDS = {"graph", "digraph", "subgraph", "node", "edge", "strict", "o"}
_DAGITTY_BARE = re.compile(r"[A-Za-z0-9_.]+")
_CDN_BARE = re.compile(r"[\w.]+")
_DOT_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# DAGitty refuses the first two, and mistakes the others for what every JavaScript object has.
_NOT_IN_DAGITTY = {"graph", "node", "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"}
_NOT_IN_DAGITTY |= {"toLocaleString", "toString", "valueOf", "__proto__"}
_NOT_IN_DAGITTY |= {"__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__"}
_DOT_ENDS = {"tail": "none", "head": "normal", "circle": "odot"}
_DAGITTY_EDGES = dict(
    zip(
        product(_DOT_ENDS, repeat=2),
        ("--", "->", "--@", "<-", "<->", "<-@", "@--", "@->", "@-@"),
        strict=True,
    )
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def to_text(drawing: Drawing | Graph | HasGraph | MarkedGraph) -> str:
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
    if isinstance(drawing, MarkedGraph):
        return marked_text(drawing, {})
    drawing = drawing_of(drawing)
    graph = drawing.graph
    if not graph.kind.has_factors:
        return _dagitty(drawing, {})
    if graph.undirected and not graph.factors:  # nothing but DOT's title can say what it is
        return to_dot(drawing)
    attributes = _attributes(replace(drawing, annotations=Annotations()))
    written = {name: _quoted(name, _CDN_BARE, dot=graph.undirected) for name in attributes}
    lines = [written[name] + attributes[name] for name in graph.nodes]
    for name, scope in graph.factors.items():
        lines.append(f"{written[name]}({', '.join(written[v] for v in scope)}){attributes[name]}")
    return _block("graph" if graph.undirected else "cdn", lines)


def to_dagitty(drawing: Drawing | Graph | HasGraph | MarkedGraph, *, latent_nodes: bool = False) -> str:
    """The graph as DAGitty reads it.

    DAGitty has no factors, so a CDN is written as its bidirected graph, and a factor graph as its
    Markov network. A name that it cannot read, such as ``node``, becomes the label of ``node_``.

    Parameters
    ----------
    drawing
        A graph, a model, or a drawing from `parse_drawing`, whose positions, marks and annotations
        are written too.
    latent_nodes
        Whether to write a latent parent in place of each bidirected edge or CDN function, for programs such
        as DoWhy that drop ``<->``.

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
    if isinstance(drawing, MarkedGraph):
        return marked_text(drawing, {})
    drawing = with_latent_nodes(drawing) if latent_nodes else drawing_of(drawing)
    return _dagitty(drawing, _stand_ins(drawing.graph))


def marked_text(graph: MarkedGraph, positions: Mapping[str, Point], dot: bool = False) -> str:
    """A CPDAG, MAG or PAG as dagitty or as DOT."""
    drawing = Drawing(ADMG(graph.nodes), positions)
    written, lines = _node_lines(drawing, {} if dot else _stand_ins(drawing.graph), dot, for_graphviz=dot)
    for left, near, far, right in graph.edges:
        if dot:
            ends = f"[dir=both, arrowtail={_DOT_ENDS[near]}, arrowhead={_DOT_ENDS[far]}]"
            lines.append(f"{written[left]} -> {written[right]} {ends}")
        else:
            lines.append(f"{written[left]} {_DAGITTY_EDGES[near, far]} {written[right]}")
    return _block("digraph" if dot else graph.kind.removeprefix("c"), lines)


def _stand_ins(graph: Graph) -> dict[str, str]:
    """An identifier for each name that DAGitty cannot read."""
    found = {}
    for name in _NOT_IN_DAGITTY.intersection(graph.nodes):
        found[name] = name + "_"
        while found[name] in graph.index:
            found[name] += "_"
    return found


def _node_lines(
    drawing: Drawing, stand_ins: Mapping[str, str], dot: bool, for_graphviz: bool = False
) -> tuple[dict[str, str], list[str]]:
    """How each variable is written, and the lines that declare them. ``dot`` asks for DOT's quoting."""
    kept, names = drawing.annotations, drawing.graph.nodes
    nodes = {**kept.nodes, **{v: {"label": v, **kept.nodes.get(v, {}), "name": v} for v in stand_ins}}
    attributes = _attributes(replace(drawing, annotations=replace(kept, nodes=nodes)), for_graphviz)
    bare = _DOT_BARE if for_graphviz else _DAGITTY_BARE
    written = {name: _quoted(stand_ins.get(name, name), bare, dot) for name in names}
    return written, [written[name] + attributes[name] for name in names]


def stands_in(identifier: str, name: str) -> bool:
    """Whether `to_dagitty` may have written this identifier for a name that DAGitty cannot read."""
    return name in _NOT_IN_DAGITTY and identifier != name and identifier.rstrip("_") == name.rstrip("_")


def _dagitty(drawing: Drawing, stand_ins: dict[str, str]) -> str:
    graph = drawing.graph
    if graph.factors:
        name = "Markov network" if graph.undirected else "CDN's bidirected graph"
        check_size(f"The {name}", count_pairs(graph.scopes), MAX_EDGES, "edges")
    kept = drawing.annotations
    kind = "graph" if graph.undirected else kept.type_of(graph)
    marked = graph.latent or drawing.conditioned or drawing.exposure or drawing.outcome
    if not graph.undirected and kind in ("digraph", "graph"):
        # Without syntax that only DAGitty writes, the text would come back as DOT.
        kind = kind if marked or graph.bidirected or "bb" in kept.settings else "dag"
    dot = kind in ("digraph", "graph")
    written, declared = _node_lines(drawing, stand_ins, dot)
    lines = [*_listed(kept.settings, dot), *declared]
    edges = (
        [("plain", "--", graph.pairs)]
        if isinstance(graph, FactorGraph)
        else [("directed", "->", graph.directed), ("bidirected", "<->", graph.bidirected)]
    )
    for edge_kind, sign, pairs in edges:
        for left, right in pairs:
            values = _listed(_edge_values(drawing, edge_kind, left, right), dot)
            lines.append(f"{written[left]} {sign} {written[right]}{_bracketed(values)}")
    named = re.fullmatch(r"\w+", kept.name, re.ASCII) and kind != "graph"  # it reads no other title
    return _block(f"{kind} {kept.name}" if named else kind, lines)


def _edge_values(drawing: Drawing, kind: str, left: str, right: str) -> Values:
    """An edge's attributes, with its bend as the control point ``pos``."""
    key = edge_key(kind, left, right)
    values, bend = drawing.annotations.edges.get(key, {}), drawing.annotations.bends.get(key)
    start, end = map(drawing.positions.get, key[1:])
    if not (bend and any(bend) and start and end and start != end):
        return values
    digits = 4 - math.floor(math.log10(math.dist(start, end)))
    # A point that was read keeps its digits, and any other gets as many as can be seen.
    x, y = (
        round(value, 7)
        if math.isclose(round(value, 7), value, rel_tol=0, abs_tol=1e-11)
        else round(value, digits)
        for value in control_point(start, end, bend)
    )
    return {**values, "pos": f"{_number(x or 10.0**-digits)},{_number(y)}"}  # DAGitty takes x = 0 for no bend


def to_dot(drawing: Drawing | Graph | HasGraph | MarkedGraph, *, latent_nodes: bool = False) -> str:
    """The graph for Graphviz; ``neato -n`` keeps the positions. Bidirected edges have ``dir=both``.

    Parameters
    ----------
    drawing
        A graph, a model, or a drawing from `parse_drawing`, whose positions and marks are written too.
    latent_nodes
        Whether to write a latent parent in place of each bidirected edge or CDN function, for programs such
        as DoWhy that drop ``<->``.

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
    if isinstance(drawing, MarkedGraph):
        return marked_text(drawing, {}, dot=True)
    drawing = with_latent_nodes(drawing) if latent_nodes else drawing_of(drawing)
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
    kept = {} if dot else drawing.annotations.nodes
    for flag, names in flags.items():
        for name in lists.keys() & names:
            if flag != "latent" and not kept.get(name, {}).keys().isdisjoint(MARK_FLAGS):
                continue  # it is written as it was read
            lists[name].append(f"{flag}=true" if dot else flag)
    for name in graph.latent if dot else ():
        lists[name].append("style=dashed")
    factor = ["potential=true", "shape=square"] if graph.undirected else ["factor=true", "shape=diamond"]
    lists.update({name: factor.copy() if dot else [] for name in graph.factors})
    for name in lists.keys() & drawing.positions.keys():
        x, y = drawing.positions[name]
        lists[name].append(f'pos="{_number(x)},{_number(-y if dot else y)}"')
    for name in lists.keys() & kept.keys():
        lists[name] += _listed(kept[name], graph.undirected)
    return {name: _bracketed(items) for name, items in lists.items()}


def _listed(values: Values, dot: bool) -> list[str]:
    return [
        _quoted(key, _DAGITTY_BARE, dot)
        + ("" if value is None else f"={_string(_CONTROL.sub(' ', value), dot)}")
        for key, value in values.items()
    ]


def _bracketed(items: list[str]) -> str:
    return f" [{', '.join(items)}]" if items else ""


def _number(value: float) -> str:
    """The shortest exact digits, with no exponent: DAGitty misreads those."""
    return np.format_float_positional(value + 0.0, trim="-")


def _quoted(name: str, bare: re.Pattern[str], dot: bool = False) -> str:
    if bare.fullmatch(name) and name.lower() not in _KEYWORDS:
        return name
    if "\n" in name or "\r" in name:
        raise FormatError(f"The name {name!r} holds a line break, which a graph text cannot; rename it.")
    return _string(ENTITY.sub(lambda entity: f"&amp;{entity[0][1:]}", name) if dot else name, dot)


def _string(text: str, dot: bool) -> str:
    inner = (text.replace("\\", "\\\\") if dot else text).replace('"', '\\"')
    if not dot and inner.endswith("\\"):
        inner += "\\\n"  # dagitty drops this pair, which keeps the last backslash off the closing quote
    return f'"{inner}"'
