"""R code as tokens, and the literals in it.

Nothing is evaluated: only strings, numbers, ``c(...)``, ``list(...)``, data frames of those, and names bound
to them are read.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cdn_core.formats.texts.drawing import Source

_TOKEN = re.compile(
    r"""\#[^\n]*+
    | (?P<raw>[rR]["'][(\[{])
    | (?P<string>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`[^`]*+`)
    | (?P<word>[-+]?[\d.]++(?:[eE][-+]?\d++)?L?(?![\w.])|[\w.]++)
    | (?P<mark><-|\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{?([0-9a-fA-F]{4})\}?|(.))", re.DOTALL)
_COLLECTIONS = ("c", "list", "data.frame", "tibble")
_MAX_DEPTH = 4


class RToken(NamedTuple):
    """A word, string or mark, and where it starts."""

    kind: str
    text: str
    at: int


Items = list[tuple[tuple[str, ...], RToken]]
"""A literal, flattened: each string or number, with the keys that lead to it."""


class RCode:
    """A script, read by the index of its tokens."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = list(_tokens(source.text))
        indices = range(len(self.tokens))
        self.bindings = {self.tokens[index].text: index + 2 for index in indices if self._binds(index)}

    def reads(self, index: int, *texts: str) -> bool:
        """Whether these tokens come next."""
        return tuple(token.text for token in self.tokens[index : index + len(texts)]) == texts

    def calls(self, functions: Collection[str]) -> list[int]:
        """Where any of these functions is called."""
        return [
            i for i, token in enumerate(self.tokens) if token.text in functions and self.reads(i + 1, "(")
        ]

    def arguments(self, call: int) -> Iterator[tuple[str, int, int]]:
        """The keyword, if any, the start and the end of each argument of a call."""
        depth, start = 0, call + 2
        for index in range(start, len(self.tokens)):
            text = self.tokens[index].text
            if depth == 0 and text in (",", ")"):
                if self.reads(start + 1, "=") and start < index:
                    yield self.text_of(self.tokens[start]), start + 2, index
                elif start < index:
                    yield "", start, index
                if text == ")":
                    return
                start = index + 1
            depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        raise self.source.error(self.tokens[call + 1].at, "this ( is never closed.")

    def _binds(self, index: int) -> bool:
        if self.tokens[index].kind != "word" or index + 1 == len(self.tokens):
            return False
        is_argument = index > 0 and self.tokens[index - 1].text in ("(", ",")
        return self.tokens[index + 1].text in (("<-",) if is_argument else ("<-", "="))

    def settings(self, setters: Collection[str]) -> Iterator[tuple[RToken, Items | None]]:
        """The last ``setter(g) <- value`` of each kind; the value is None if it is not a literal."""
        last = {
            token.text: index
            for index, token in enumerate(self.tokens)
            if token.text in setters
            and self.reads(index + 1, "(")
            and (self.reads(index + 3, ")", "<-") or self.reads(index + 3, ")", "="))
        }
        return ((self.tokens[index], self.literal(index + 5)) for index in last.values())

    def literal(self, index: int) -> Items | None:
        """The literal that starts here, or that the name here is bound to."""
        if index < len(self.tokens) and not self.reads(index + 1, "("):
            index = self.bindings.get(self.tokens[index].text, index)
        items: Items = []
        path: list[tuple[str, ...]] = []
        keys: tuple[str, ...] = ()
        while index < len(self.tokens) and len(path) <= _MAX_DEPTH:
            token, step = self.tokens[index], 1
            if path and self.reads(index + 1, "="):
                keys, step = (*path[-1], self.text_of(token)), 2
            elif token.text in _COLLECTIONS and self.reads(index + 1, "("):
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

    def text_of(self, token: RToken) -> str:
        """What a name or a string says."""
        return token.text if token.kind in ("word", "mark") else self.inner(token).text

    def inner(self, token: RToken) -> Source:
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


def _tokens(text: str) -> Iterator[RToken]:
    offset = 0
    while match := _TOKEN.search(text, offset):
        offset = match.end()
        if match.lastgroup == "raw":
            end = text.find({"(": ")", "[": "]", "{": "}"}[match[0][2]] + match[0][1], offset)
            offset = end + 2
            if end < 0:
                return
        elif match[0] in ('"', "'", "`"):  # never closed, so the rest of the text is inside it
            yield RToken("mark", match[0], match.start())
            return
        if match.lastgroup:
            yield RToken(match.lastgroup, text[match.start() : offset], match.start())
