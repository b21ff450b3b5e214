"""The two graph texts that are read line by line, each in linear time.

DAGitty's legacy format has variable lines, a blank line, then adjacency lists or a 0/1 matrix. Tetrad's,
which causal-learn also prints, has ``Graph Nodes:``, then ``Graph Edges:``.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile, islice, takewhile
from operator import not_
from urllib.parse import unquote

from cdn_core.formats.limits import MAX_NAME
from cdn_core.formats.texts.drawing import DrawingBuilder, Mark, Source, end_of, shown

_LEGACY_VARIABLE = re.compile(r"(?P<name>\S++)(?:\s++(?P<status>[EOAUS]++|\d++))?(?:\s*+@(?P<position>.*))?")
_LEGACY_MARKS: Mapping[str, Mark] = {
    "E": "exposure",
    "O": "outcome",
    "A": "conditioned",
    "S": "selected",
    "U": "latent",
}
_TETRAD_SECTION = re.compile(r"(graph [a-z ]++|[a-z ]{0,30}triples[^:]*+):\s*+", re.IGNORECASE)
_TETRAD_EDGE = re.compile(
    r"(?:\d++\.\s++)?(?P<left>\S++)\s++(?P<mark>[-<>o.]-[-<>o.])\s++(?P<right>\S++)"
    r"(?:\s++(?:dd|nl|pd|pl)\b)*+(?:\s++[\[(].*)?"  # properties, then bootstrap probabilities
)
_TETRAD_MARK = re.compile(r"(?<=\s)[-<>o.]-[-<>o.](?=\s)")
_TETRAD_NUMBER = re.compile(r"(?:\d++\.\s++)?")
_TETRAD_SUFFIX = re.compile(r"\s(?:(?:dd|nl|pd|pl)(?!\S)|[\[(])")
_TETRAD_OPENING = re.compile(
    r"^[^\S\n]*+(?:graph (?:nodes|edges):|\d++\.[ \t]++\S[^\n]*?[ \t][-<o]-[->o][ \t])",
    re.IGNORECASE | re.MULTILINE,
)

_Lines = list[tuple[int, str]]


def is_legacy(source: Source) -> bool:
    """Whether the text has none of the newer syntax, and opens with a status or with a block of names."""
    if re.search(r"->|<-|\{|[←→↔]", source.text):
        return False
    lines = dropwhile(not_, (line for _, line in source.lines() if not line.startswith("#")))
    declared = [_LEGACY_VARIABLE.fullmatch(line) for line in takewhile(bool, lines)]
    if declared and declared[0] and declared[0]["status"]:
        return True
    names, words = {each["name"] for each in declared if each}, next(filter(None, lines), "").split()
    is_edges = len(words) > 1 and (words[0] in names or set(words) <= {"0", "1"})
    return all(declared) and is_edges


def read_legacy(source: Source) -> DrawingBuilder:
    """Read the legacy format, in which an edge listed in both directions is bidirected."""
    builder, rest = DrawingBuilder(source), []
    lines = ((at, line) for at, line in source.lines() if not line.startswith("#"))
    for at, line in lines:
        if line:
            _add_legacy_variable(builder, line, at)
        elif builder.nodes:
            rest = [(at, line) for at, line in lines if line]
    arrows: dict[tuple[str, str], int] = {}
    bends: dict[tuple[str, str], str] = {}
    edges = _matrix(builder, rest) if _is_matrix(builder, rest) else _lists(builder, rest, bends)
    for parent, child, at in edges:
        builder.count_edges(1, at)
        arrows.setdefault((parent, child), at)
    for (parent, child), at in arrows.items():
        key = builder.add_edge(parent, child, ("arrow" if (child, parent) in arrows else "tail", "arrow"), at)
        if (parent, child) in bends:
            builder.keep(key, {"pos": bends[parent, child]}, at)
    return builder


def _add_legacy_variable(builder: DrawingBuilder, line: str, at: int) -> None:
    match = _LEGACY_VARIABLE.fullmatch(line)
    if not match:
        raise builder.source.error(
            at,
            f"expected a name and its status (1, E, O, A or U), got {shown(line)}. "
            "In DAGitty's legacy format a blank line comes before the edges.",
        )
    name = unquote(match["name"])
    if name in builder.nodes:
        raise builder.source.error(at, f"{name} is declared twice. A blank line comes before the edges.")
    builder.add_node(name, at)
    for letter in match["status"] or "":
        if letter in _LEGACY_MARKS:
            builder.mark(name, _LEGACY_MARKS[letter])
    if match["position"] is not None:
        builder.place(name, match["position"], at + match.start("position"))


def _is_matrix(builder: DrawingBuilder, lines: _Lines) -> bool:
    """Rows of 0 and 1 are a matrix, unless they fit better as lists of variables with those names."""
    rows = [line.split() for _, line in lines]
    words = {word for row in rows for word in row}
    square = all(len(row) == len(rows) == len(builder.nodes) for row in rows)
    return bool(rows) and words <= {"0", "1"} and (square or not words <= builder.nodes.keys())


def _matrix(builder: DrawingBuilder, lines: _Lines) -> Iterator[tuple[str, str, int]]:
    names = list(builder.nodes)
    for index, (at, line) in enumerate(lines):
        row = line.split()
        if not len(row) == len(lines) == len(names):
            raise builder.source.error(at, f"the matrix must have {len(names)} rows of {len(names)} entries.")
        yield from (
            (names[index], child, at) for child, entry in zip(names, row, strict=True) if entry == "1"
        )


def _lists(
    builder: DrawingBuilder, lines: _Lines, bends: dict[tuple[str, str], str]
) -> Iterator[tuple[str, str, int]]:
    """Each parent's children. A position after a child bends that edge, and goes into ``bends``."""
    for start, line in lines:
        words: list[re.Match[str]] = []
        for word in re.finditer(r"\S+", line):
            if not word[0].startswith("@"):
                words.append(word)
            elif len(words) > 1:
                bends[unquote(words[0][0]), unquote(words[-1][0])] = word[0][1:]
        names = [(unquote(word[0]), start + word.start()) for word in words]
        for name, at in names:
            if name not in builder.nodes:
                builder.add_node(name, at)
                builder.note(at, f"{name} is not among the declared variables, and was added.")
        yield from ((names[0][0], child, at) for child, at in names[1:])


def is_tetrad(source: Source) -> bool:
    """Whether the text has one of Tetrad's headings or numbered edges."""
    return bool(_TETRAD_OPENING.search(source.text))


def read_tetrad(source: Source) -> DrawingBuilder:
    """Read Tetrad text. A section runs to the next heading, so a blank line loses no edges."""
    builder = DrawingBuilder(source)
    headed = any(_TETRAD_SECTION.match(line) for _, line in source.lines())
    listed: set[str] = set()
    section, seen = "preamble" if headed else "graph edges", set()
    for at, line in source.lines():
        if heading := _TETRAD_SECTION.match(line):
            section = heading[1].lower()
            if section in seen and section in ("graph nodes", "graph edges"):
                raise source.error(at, "a second graph starts here. A text holds one graph.")
            seen.add(section)
            at, line = at + heading.end(), line[heading.end() :]
        if not line or line.startswith(("#", "//")):
            continue
        if section == "graph edges" or _TETRAD_EDGE.fullmatch(line):
            _add_tetrad_edge(builder, line, at, declared="graph nodes" in seen)
        elif section == "graph nodes":
            for word in re.finditer(r"[^;,\s][^;,]*", line):
                listed.add(_add_tetrad_node(builder, word[0].strip(), at + word.start()))
    joined = {name for pair in (*builder.directed, *builder.bidirected) for name in pair}
    undeclared = joined - listed
    for name, at in builder.nodes.items():
        if name not in joined and len(words := name.split()) > 1 and undeclared.intersection(words):
            raise source.error(at, f"expected names parted by ; or , but got {shown(name)}.")
    return builder


def _add_tetrad_node(builder: DrawingBuilder, written: str, at: int) -> str:
    """Add a node written as ``X``, as ``(X)`` if latent, or as ``[X]`` if selected on."""
    brackets = written[0] + written[-1]
    name = written[1:-1] if brackets in ("()", "[]") else written
    builder.add_node(name, at)
    if name != written:
        builder.mark(name, "latent" if brackets == "()" else "selected")
    return name


def _add_tetrad_edge(builder: DrawingBuilder, line: str, at: int, declared: bool) -> None:
    """Names may have spaces. After the second come properties and bootstrap probabilities."""
    found, number = _TETRAD_MARK.search(line), _TETRAD_NUMBER.match(line)
    assert number
    rest = line[found.end() :].strip() if found else ""
    cuts = [suffix.start() for suffix in islice(_TETRAD_SUFFIX.finditer(rest), MAX_NAME)] + [len(rest)]
    readings = [rest[:cut].rstrip() for cut in cuts if cut <= MAX_NAME] or [rest]
    second = next((name for name in reversed(readings) if name in builder.nodes), readings[0])
    first = line[number.end() : found.start()].strip() if found else ""
    if not (found and first and second) or _TETRAD_MARK.search(second):
        raise builder.source.error(at, f"expected an edge such as '1. A --> B', got {shown(line)}.")
    for name in (first, second):
        if (
            declared
            and len(name.split()) > 1
            and name not in builder.nodes
            and name[1:-1] not in builder.nodes
        ):
            raise builder.source.error(
                at, f"expected an edge such as '1. A --> B', but {shown(name)} is not among the nodes."
            )
    left = _add_tetrad_node(builder, first, at + number.end())
    right = _add_tetrad_node(builder, second, at + len(line) - len(rest))
    mark, at = found[0], at + found.start()
    if "." in mark:
        raise builder.source.error(
            at, f"the edge {left} {mark} {right} lacks an end mark; write -->, <-- or <->."
        )
    builder.count_edges(1, at)
    builder.add_edge(left, right, (end_of(mark[0]), end_of(mark[-1])), at)
