"""DAGitty's legacy format: variable lines, a blank line, then adjacency lists or a 0/1 matrix."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from cdn_core.formats.texts.drawing import Mark, Sketch, Source, shown

_VARIABLE = re.compile(r"(?P<name>\S++)\s++(?P<status>[EOAUS]++|\d++)(?:\s*+@(?P<position>.*))?")
_MARKS: Mapping[str, Mark] = {
    "E": "exposure",
    "O": "outcome",
    "A": "conditioned",
    "S": "conditioned",
    "U": "latent",
}

_Lines = list[tuple[int, str]]


def is_legacy(source: Source) -> bool:
    """Whether the text opens with a variable line and has none of the newer syntax."""
    first = next((line for _, line in source.lines() if line and not line.startswith("#")), "")
    return bool(_VARIABLE.fullmatch(first)) and not re.search(r"->|<-|\{|[←→↔]", source.text)


def read_legacy(source: Source) -> Sketch:
    """Read the legacy format, in which an edge listed in both directions is bidirected."""
    sketch, rest = Sketch(source), []
    lines = ((at, line) for at, line in source.lines() if not line.startswith("#"))
    for at, line in lines:
        if line:
            _add_variable(sketch, line, at)
        elif sketch.nodes:
            rest = [(at, line) for at, line in lines if line]
    arrows: dict[tuple[str, str], int] = {}
    for parent, child, at in _matrix(sketch, rest) if _is_matrix(sketch, rest) else _lists(sketch, rest):
        sketch.count_edges(1, at)
        arrows.setdefault((parent, child), at)
    for (parent, child), at in arrows.items():
        sketch.add_edge(parent, child, ("arrow" if (child, parent) in arrows else "tail", "arrow"), at)
    return sketch


def _add_variable(sketch: Sketch, line: str, at: int) -> None:
    match = _VARIABLE.fullmatch(line)
    if not match:
        raise sketch.source.error(
            at,
            f"expected a name and its status (1, E, O, A or U), got {shown(line)}. "
            "In DAGitty's legacy format a blank line comes before the edges.",
        )
    name = unquote(match["name"])
    if name in sketch.nodes:
        raise sketch.source.error(at, f"{name} is declared twice. A blank line comes before the edges.")
    sketch.add_node(name, at)
    for letter in match["status"]:
        if letter in _MARKS:
            sketch.mark(name, _MARKS[letter])
    if match["position"] is not None:
        sketch.place(name, match["position"], at + match.start("position"))


def _is_matrix(sketch: Sketch, lines: _Lines) -> bool:
    """Rows of 0 and 1 are a matrix, unless they fit better as lists of variables with those names."""
    rows = [line.split() for _, line in lines]
    words = {word for row in rows for word in row}
    square = all(len(row) == len(rows) == len(sketch.nodes) for row in rows)
    return bool(rows) and words <= {"0", "1"} and (square or not words <= sketch.nodes.keys())


def _matrix(sketch: Sketch, lines: _Lines) -> Iterator[tuple[str, str, int]]:
    names = list(sketch.nodes)
    for index, (at, line) in enumerate(lines):
        row = line.split()
        if not len(row) == len(lines) == len(names):
            raise sketch.source.error(at, f"the matrix must have {len(names)} rows of {len(names)} entries.")
        yield from (
            (names[index], child, at) for child, entry in zip(names, row, strict=True) if entry == "1"
        )


def _lists(sketch: Sketch, lines: _Lines) -> Iterator[tuple[str, str, int]]:
    for start, line in lines:
        # A position after a child bends that edge, which we do not keep.
        words = [word for word in re.finditer(r"\S+", line) if not word[0].startswith("@")]
        names = [(unquote(word[0]), start + word.start()) for word in words]
        for name, at in names:
            if name not in sketch.nodes:
                sketch.add_node(name, at)
                sketch.note(at, f"{name} is not among the declared variables, and was added.")
        yield from ((names[0][0], child, at) for child, at in names[1:])
