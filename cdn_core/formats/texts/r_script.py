"""A graph still inside R's ``dagitty('...')``, with the marks and coordinates that the script sets on it.

Nothing is evaluated: only strings, numbers, ``c(...)``, ``list(...)`` and names bound to those are read.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from cdn_core.formats.texts.drawing import DrawingBuilder, Mark, Source, shown

_TOKEN = re.compile(
    r"""\#[^\n]*+
    | (?P<raw>[rR]["'][(\[{])
    | (?P<string>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`[^`]*+`)
    | (?P<word>[-+]?[\d.]++(?:[eE][-+]?\d++)?L?(?![\w.])|[\w.]++)
    | (?P<mark><-|\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{?([0-9a-fA-F]{4})\}?|(.))", re.DOTALL)
_SETTERS: Mapping[str, Mark] = {
    "latents": "latent",
    "exposures": "exposure",
    "outcomes": "outcome",
    "adjustedNodes": "conditioned",
}
_MAX_DEPTH = 4


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


_Items = list[tuple[tuple[str, ...], _Token]]
"""A literal, flattened: each string or number, with the keys that lead to it."""


def is_r_script(source: Source) -> bool:
    """Whether the text calls ``dagitty(`` outside its comments and strings."""
    return "dagitty" in source.text and bool(_Script(source).calls)


def read_r_script(source: Source, read: Callable[[Source], DrawingBuilder]) -> DrawingBuilder:
    """Read the graph in the script's one ``dagitty`` call with ``read``, then apply the script's setters."""
    script = _Script(source)
    if len(script.calls) > 1:
        raise source.error(
            script.tokens[script.calls[1]].at, "a second graph starts here. A text holds one graph."
        )
    start = script.calls[0] + 2
    if script.reads(start, "x", "="):
        start += 2
    items = script.literal(start)
    if not items or len(items) > 1 or items[0][1].kind == "word":
        raise source.error(
            script.tokens[script.calls[0]].at, "dagitty( must be followed by one quoted string."
        )
    builder = read(script.inner(items[0][1]))
    outer = DrawingBuilder(source)
    for setter, items in script.settings():
        if setter.text == "coordinates":
            _set_coordinates(builder, outer, setter, items)
        else:
            _set_marks(script, builder, setter, items)
    builder.positions.update(outer.positions)
    builder.notes += outer.notes
    return builder


def _set_marks(script: _Script, builder: DrawingBuilder, setter: _Token, items: _Items | None) -> None:
    if items is None:
        raise script.source.error(setter.at, f'{setter.text}() must be set to names, as in c("U", "V").')
    mark = _SETTERS[setter.text]
    builder.marks[mark].clear()  # as in R, setting replaces
    for _, token in items:
        name = script.text_of(token)
        if name not in builder.nodes:
            raise script.source.error(
                token.at, f"{setter.text}() names {shown(name)}, which is not in the graph."
            )
        builder.mark(name, mark)


def _set_coordinates(
    builder: DrawingBuilder, outer: DrawingBuilder, setter: _Token, items: _Items | None
) -> None:
    numbers = {keys: token.text.rstrip("L") for keys, token in items or ()}
    for name in builder.nodes:
        if ("x", name) in numbers and ("y", name) in numbers:
            outer.place(name, f"{numbers['x', name]},{numbers['y', name]}", setter.at)
    if not outer.positions:
        outer.note(setter.at, "the coordinates were left out; write them as list(x=c(A=0), y=c(A=1)).")


class _Script:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = list(_tokens(source.text))
        indices = range(len(self.tokens))
        self.calls = [i for i in indices if self.tokens[i].text == "dagitty" and self.reads(i + 1, "(")]
        self.bindings = {self.tokens[index].text: index + 2 for index in indices if self._binds(index)}

    def reads(self, index: int, *texts: str) -> bool:
        return tuple(token.text for token in self.tokens[index : index + len(texts)]) == texts

    def _binds(self, index: int) -> bool:
        if self.tokens[index].kind != "word" or index + 1 == len(self.tokens):
            return False
        is_argument = index > 0 and self.tokens[index - 1].text in ("(", ",")
        return self.tokens[index + 1].text in (("<-",) if is_argument else ("<-", "="))

    def settings(self) -> Iterator[tuple[_Token, _Items | None]]:
        """The last ``setter(g) <- value`` of each kind; the value is None if it is not a literal."""
        last = {
            token.text: index
            for index, token in enumerate(self.tokens)
            if (token.text in _SETTERS or token.text == "coordinates")
            and self.reads(index + 1, "(")
            and (self.reads(index + 3, ")", "<-") or self.reads(index + 3, ")", "="))
        }
        return ((self.tokens[index], self.literal(index + 5)) for index in last.values())

    def literal(self, index: int) -> _Items | None:
        """The literal that starts here, or that the name here is bound to."""
        if index < len(self.tokens) and not self.reads(index + 1, "("):
            index = self.bindings.get(self.tokens[index].text, index)
        items: _Items = []
        path: list[tuple[str, ...]] = []
        keys: tuple[str, ...] = ()
        while index < len(self.tokens) and len(path) <= _MAX_DEPTH:
            token, step = self.tokens[index], 1
            if path and self.reads(index + 1, "="):
                keys, step = (*path[-1], self.text_of(token)), 2
            elif token.text in ("c", "list") and self.reads(index + 1, "("):
                path.append(keys)
                step = 2
            elif token.text == "," and path:
                keys = path[-1]
            elif token.text == ")" and path:
                path.pop()
            elif token.kind in ("string", "raw") or re.match(r"[-+]?\.?\d", token.text):
                items.append((keys, token))
            elif token.text != "NULL":
                return None
            if not path:
                return items
            index += step
        return None

    def text_of(self, token: _Token) -> str:
        return token.text if token.kind in ("word", "mark") else self.inner(token).text

    def inner(self, token: _Token) -> Source:
        """A string's contents, with each character traced to its place in the script."""
        text = self.source.text
        opening, closing = (3, 2) if token.kind == "raw" else (1, 1)
        start, end = token.at + opening, token.at + len(token.text) - closing
        pieces: list[str] = []
        offsets: list[int] = []
        for escape in _ESCAPE.finditer(text, start, end) if token.kind == "string" else ():
            plain = {"n": "\n", "t": "\t", "r": " "}.get(escape[2], escape[2])
            pieces += text[start : escape.start()], chr(int(escape[1], 16)) if escape[1] else plain
            offsets += range(start, escape.start() + 1)
            start = escape.end()
        return Source("".join(pieces) + text[start:end], text, [*offsets, *range(start, end + 1)])


def _tokens(text: str) -> Iterator[_Token]:
    offset = 0
    while match := _TOKEN.search(text, offset):
        offset = match.end()
        if match.lastgroup == "raw":
            end = text.find({"(": ")", "[": "]", "{": "}"}[match[0][2]] + match[0][1], offset)
            offset = end + 2
            if end < 0:
                return
        elif match[0] in ('"', "'", "`"):  # never closed, so the rest of the text is inside it
            return
        if match.lastgroup:
            yield _Token(match.lastgroup, text[match.start() : offset], match.start())
