"""Tetrad's text format, which causal-learn also prints: ``Graph Nodes:``, then ``Graph Edges:``."""

from __future__ import annotations

import re

from cdn_core.formats.texts.drawing import Sketch, Source, end_of, shown

_SECTION = re.compile(r"(graph [a-z ]++|[a-z ]{0,30}triples[^:]*+):\s*+", re.IGNORECASE)
_EDGE = re.compile(
    r"(?:\d++\.\s++)?(?P<left>\S++)\s++(?P<mark>[-<>o.]-[-<>o.])\s++(?P<right>\S++)"
    r"(?:\s++(?:dd|nl|pd|pl)\b)*+(?:\s++[\[(].*)?"  # properties, then bootstrap probabilities
)
_OPENING = re.compile(
    r"^[^\S\n]*+(?:graph (?:nodes|edges):|\d++\.[ \t]++\S++[ \t]++[-<o]-[->o][ \t])",
    re.IGNORECASE | re.MULTILINE,
)


def is_tetrad(source: Source) -> bool:
    """Whether the text has one of Tetrad's headings or numbered edges."""
    return bool(_OPENING.search(source.text))


def read_tetrad(source: Source) -> Sketch:
    """Read Tetrad text. A section runs to the next heading, so a blank line loses no edges."""
    sketch = Sketch(source)
    headed = any(_SECTION.match(line) for _, line in source.lines())
    section, seen = "preamble" if headed else "graph edges", set()
    for at, line in source.lines():
        if heading := _SECTION.match(line):
            section = heading[1].lower()
            if section in seen and section in ("graph nodes", "graph edges"):
                raise source.error(at, "a second graph starts here. A text holds one graph.")
            seen.add(section)
            at, line = at + heading.end(), line[heading.end() :]
        if not line or line.startswith(("#", "//")):
            continue
        if section == "graph edges" or _EDGE.fullmatch(line):
            _add_edge(sketch, line, at)
        elif section == "graph nodes":
            for word in re.finditer(r"[^;,\s][^;,]*", line):
                _add_node(sketch, word[0].strip(), at + word.start())
    return sketch


def _add_node(sketch: Sketch, written: str, at: int) -> str:
    """Add a node written as ``X``, as ``(X)`` if latent, or as ``[X]`` if selected on."""
    brackets = written[0] + written[-1]
    name = written[1:-1] if brackets in ("()", "[]") else written
    if len(name.split()) > 1:
        raise sketch.source.error(
            at, f"expected names without spaces, parted by ; or , but got {shown(name)}."
        )
    sketch.add_node(name, at)
    if name != written:
        sketch.mark(name, "latent" if brackets == "()" else "conditioned")
    return name


def _add_edge(sketch: Sketch, line: str, at: int) -> None:
    edge = _EDGE.fullmatch(line)
    if not edge:
        raise sketch.source.error(at, f"expected an edge such as '1. A --> B', got {shown(line)}.")
    left, right = (_add_node(sketch, edge[side], at + edge.start(side)) for side in ("left", "right"))
    mark, at = edge["mark"], at + edge.start("mark")
    if "." in mark:
        raise sketch.source.error(
            at, f"the edge {left} {mark} {right} lacks an end mark; write -->, <-- or <->."
        )
    sketch.count_edges(1, at)
    sketch.add_edge(left, right, (end_of(mark[0]), end_of(mark[-1])), at)
