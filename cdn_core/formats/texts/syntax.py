"""One LALR grammar for dagitty, DOT and our CDN syntax, which differ in meaning more than in form.

Parsing takes time linear in the text and no recursion. `cdn_core.formats.texts.braces` gives the meaning.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from lark import Lark, Token, Transformer, UnexpectedToken

from cdn_core.formats.limits import MAX_NESTING
from cdn_core.formats.texts.drawing import Source, TextError, shown

_GRAMMAR = """
body: (chain | factor | setting | COMMA | _SEMICOLON)*
chain: _end (EDGE _end)* attributes
factor: name _OPEN_SCOPE (name | COMMA)* _CLOSE_SCOPE attributes
setting: name _EQUALS name
_end: name | port | group
port: name (_COLON name)+
group: SUBGRAPH? OPEN body _CLOSE
attributes: (_OPEN_LIST (attribute | COMMA | _SEMICOLON)* _CLOSE_LIST)*
attribute: name (_EQUALS name)?
name: NAME | STRING (_PLUS STRING)*

%declare NAME STRING EDGE SUBGRAPH COMMA OPEN _CLOSE _SEMICOLON _EQUALS _COLON _PLUS
%declare _OPEN_SCOPE _CLOSE_SCOPE _OPEN_LIST _CLOSE_LIST
"""

_BLANK = r"(?:[\s\u200b\ufeff]++|(?:#|//)[^\n]*+|/\*(?s:.*?)\*/)*+"
_DASH = "[-–—−]"
# Past ASCII, all but space and the marks that we read is a letter: \w would leave out combining vowels.
_LETTER = r"[^\x00-,\-/:-@\[-^`{-\x9f\s\u200b\ufeff–—−‘’“”←→↔⟵⟶⟷，；]"
_NAME = rf"-?{_LETTER}(?:-?{_LETTER}|')*+"
# In dagitty only \" and backslash-newline are escapes. In DOT a backslash pairs with whatever follows.
_DAGITTY_STRING = r'"(?:\\["\n]|[^"\n])*+"'
_DOT_STRING = r'"(?:\\(?s:.)|[^\\"])*+"'
_OTHER_STRINGS = r"'[^'\n]*+'|“[^”\n]*+”|‘[^’\n]*+’"
_TITLE = rf"{_BLANK}(?:{_NAME}|{_DOT_STRING})?{_BLANK}(?=\{{)"
_TITLE_WORD = re.compile(rf"{_BLANK}({_NAME}|{_DOT_STRING}|)")
_HTML_BREAK = re.compile(r"<(?:br|/td)\b[^<>]*+>", re.IGNORECASE)

HEADER = re.compile(rf"{_BLANK}(?P<strict>(?i:strict)\s++)?(?P<type>(?>{_NAME}))(?P<title>{_TITLE})")
"""Matches a graph's type and optional title, up to its opening brace."""

_CIRCLE_EDGE = re.compile(rf"[ \t]++(?P<EDGE>o-++[>o]|o--++|<-++o|--++o)(?=[ \t]++[\"{{]|[ \t]++{_LETTER})")
_HTML = re.compile(rf"{_BLANK}(?P<STRING><(?:[^<>]|<[^<>]*+>)*+>)")
_PUNCTUATION = {
    "COMMA": ",，",
    "_SEMICOLON": ";；",
    "OPEN": "{",
    "_CLOSE": "}",
    "_OPEN_LIST": "[",
    "_CLOSE_LIST": "]",
    "_OPEN_SCOPE": "(",
    "_CLOSE_SCOPE": ")",
    "_EQUALS": "=",
    "_COLON": ":",
    "_PLUS": "+",
}
_ARROWS = {"←": "<-", "→": "->", "↔": "<->", "⟵": "<-", "⟶": "->", "⟷": "<->"}


class NameToken(NamedTuple):
    """A name, key or value; a quoted one is never a keyword. ``source`` is a DOT string with its escapes."""

    text: str
    at: int
    quoted: bool
    source: str | None = None


Attributes: TypeAlias = dict[str, NameToken | None]
"""Values by key; a bare flag has no value."""


class EdgeToken(NamedTuple):
    """An edge as written, such as ``<->``."""

    text: str
    at: int


class Comma(NamedTuple):
    """A comma between statements, where dagitty and DOT users mean different things by it."""

    at: int


class Group(NamedTuple):
    """Statements within braces, which DOT may name as a subgraph."""

    body: list[Statement]
    at: int
    name: str


class Setting(NamedTuple):
    """An attribute of the graph itself, such as ``bb``."""

    key: NameToken
    value: NameToken


@dataclass
class Chain:
    """Ends joined by links; with no link, a node or group on its own. DOT lets an end be a list."""

    ends: list[list[NameToken | Group]]
    links: list[EdgeToken]
    attributes: Attributes


class Factor(NamedTuple):
    """A CDN function and its variables."""

    name: NameToken
    scope: list[NameToken]
    attributes: Attributes


Statement: TypeAlias = Chain | Factor | Setting | Comma


def title_of(written: str) -> str:
    """The name of a graph or subgraph, without the quotes and comments around it."""
    match = _TITLE_WORD.match(written)
    return match[1].strip('"') if match else ""


def parse(source: Source, start: int, dot: bool) -> list[Statement]:
    """The statements from ``start`` on."""
    parser = _parser(dot).parse_interactive("")
    opened: list[Token] = []
    previous = None
    try:
        for token in _tokens(source, start, dot):
            if token.type in ("OPEN", "_OPEN_LIST", "_OPEN_SCOPE"):
                opened.append(token)
            if len(opened) > MAX_NESTING:
                raise source.error(_at(token), f"braces are nested more than {MAX_NESTING} deep.")
            parser.feed_token(token)
            if token.type in ("_CLOSE", "_CLOSE_LIST", "_CLOSE_SCOPE"):
                opened.pop()
            previous = token
        return parser.feed_eof()
    except UnexpectedToken as error:
        raise _unexpected(source, error.token, previous, opened) from None


def _tokens(source: Source, offset: int, dot: bool) -> Iterator[Token]:
    text, pattern, kind = source.text, _token_pattern(dot), ""
    while True:
        # Two tokens depend on the one before: `a o-> b` holds no node o, and `label=<x>` holds no arrow.
        special = (
            _CIRCLE_EDGE if kind in ("NAME", "STRING", "_CLOSE") else _HTML if kind == "_EQUALS" else None
        )
        match = (special and special.match(text, offset)) or pattern.match(text, offset)
        assert match and match.lastgroup
        kind, offset = match.lastgroup, match.end()
        if kind == "END":
            return
        if kind == "STRAY":
            raise source.error(match.start(kind), _stray(match[kind]))
        yield Token(kind, match[kind], match.start(kind))


@cache
def _token_pattern(dot: bool) -> re.Pattern[str]:
    kinds = {
        "EDGE": rf"[<@]{_DASH}++[>@]?|{_DASH}++[>@]|--++|[{''.join(_ARROWS)}]",
        "SUBGRAPH": rf"(?i:subgraph)(?!{_LETTER}){_TITLE}",
        "NAME": _NAME,
        "STRING": f"{_DOT_STRING if dot else _DAGITTY_STRING}|{_OTHER_STRINGS}",
        **{kind: f"[{re.escape(marks)}]" for kind, marks in _PUNCTUATION.items()},
        "END": r"\Z",
        "STRAY": r"/\*|(?s:.)",
    }
    return re.compile(f"{_BLANK}(?:{'|'.join(f'(?P<{kind}>{form})' for kind, form in kinds.items())})")


@cache
def _parser(dot: bool) -> Lark:
    return Lark(_GRAMMAR, start="body", parser="lalr", lexer="basic", transformer=_Builder(dot))


def _at(token: Token) -> int:
    return token.start_pos or 0


def _stray(mark: str) -> str:
    if mark in ('"', "'", "“", "‘", "/*"):
        return f"this {mark} is never closed."
    if mark in "-–—−<>@":
        return f"{mark!r} is not an edge; write ->, <- or <->."
    return f"{mark!r} is not expected here; put a name that holds it in double quotes."


def _unexpected(source: Source, token: Token, previous: Token | None, opened: list[Token]) -> TextError:
    if previous is not None and previous.type == "EDGE":
        at = _at(previous if token.type == "$END" else token)
        return source.error(at, f"expected a name or a group after {shown(previous)}.")
    if token.type != "$END":
        hint = "An edge needs a name or a group before it." if token.type == "EDGE" else ""
        return source.error(_at(token), f"{shown(token)} is not expected here. {hint}".strip())
    if opened:
        return source.error(_at(opened[-1]), f"this {opened[-1]} is never closed.")
    return source.error(len(source.text), "the text ends in the middle of a statement.")


class _Builder(Transformer[Token, Any]):
    """Turn each rule into its value as soon as it is parsed. It keeps no state, so threads can share it."""

    def __init__(self, dot: bool) -> None:
        super().__init__()
        self._dot = dot
        self._escape = re.compile(r'\\(?:\n|(["\\]))' if dot else r'\\(?:\n|("))')

    def _unquoted(self, token: Token) -> str:
        inner = token[1:-1]
        if token[0] == "<":
            return html.unescape(re.sub(r"<[^<>]*>", "", _HTML_BREAK.sub(" ", inner))).strip()
        return self._escape.sub(r"\1", inner) if token[0] == '"' and "\\" in inner else inner

    def name(self, tokens: list[Token]) -> NameToken:
        if tokens[0].type != "STRING":
            return NameToken(tokens[0].value, _at(tokens[0]), False)
        source = "".join(token[1:-1] for token in tokens) if self._dot and tokens[0][0] != "<" else None
        return NameToken("".join(map(self._unquoted, tokens)), _at(tokens[0]), True, source)

    def port(self, names: list[NameToken]) -> NameToken:
        """In DOT ``a:n`` is a side of the node a. Elsewhere it is a name, such as a lagged variable."""
        if self._dot:
            return names[0]
        return NameToken(":".join(name.text for name in names), names[0].at, True)

    def attribute(self, names: list[NameToken]) -> tuple[str, NameToken | None]:
        return names[0].text, names[1] if len(names) == 2 else None

    def attributes(self, items: list[Any]) -> Attributes:
        return dict(item for item in items if not isinstance(item, Token))

    def setting(self, names: list[NameToken]) -> Setting:
        return Setting(*names)

    def group(self, items: list[Any]) -> Group:
        name = title_of(items[0][len("subgraph") :]) if items[0].type == "SUBGRAPH" else ""
        return Group(items[-1], _at(items[0]), name)

    def chain(self, items: list[Any]) -> Chain:
        links = [EdgeToken(_ARROWS.get(token, token.value), _at(token)) for token in items[1:-1:2]]
        return Chain([[end] for end in items[:-1:2]], links, items[-1])

    def factor(self, items: list[Any]) -> Factor:
        return Factor(items[0], [item for item in items[1:-1] if isinstance(item, NameToken)], items[-1])

    def body(self, items: list[Any]) -> list[Statement]:
        return [Comma(_at(item)) if isinstance(item, Token) else item for item in items]
