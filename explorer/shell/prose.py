r"""Prose: ``$formulas$``, ``**controls**``, ``*emphasis*``, ```things to type``` and ``[[terms]]``.

A term, or ``[[term|other words]]``, opens its entry of the glossary. One that has none is shown as typed.

Everything else is text, and ``\`` makes the next sign text too. Stars open only before a word and close only
after one, so those of ``2*3 and 4*5`` are text. No HTML is ever read. Each text takes one pass,
and nothing nests beyond one index.
"""

import re
import zlib

import htpy as h
from htpy import Node

from cdn_core.errors import FormatError
from explorer.shell import typeset
from explorer.shell.glossary import look_up, require_entry

_PROSE = re.compile(
    r"""\\(?P<escaped>[$*`\\]|\[(?=\[))
    |(?!\$\d[^$]*\$\d)\$(?P<formula>[^$]+)\$  # not two prices
    |`(?P<code>[^`]+)`
    |(?<![\w)*])\*\*(?!\s)(?P<strong>[^*$`]+)(?<!\s)\*\*(?!\d)
    |(?<![\w)*])\*(?!\s)(?P<emphasis>[^*$`]+)(?<!\s)\*(?!\d)
    |\[\[(?P<term>[^\W\d_][\w\s'’-]{,60}(?:\|[^][$`*|]{1,80})?\]\][.,;:?’]*)
    |(?P<unclosed>[$`])
    |(?P<text>[^\\$`*[]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_SIGNS = {
    "<->": "↔",
    "->": "→",
    "<-": "←",
    "<=": "≤",
    ">=": "≥",
    "==": "=",
    "!=": "≠",
    "-": "−",
    "*": "·",
    "inf": "∞",
    "prod": "∏",
    "sum": "Σ",
    "mu": "μ",
    "lambda": "λ",
}
_FORMULA = re.compile(
    r"""(?P<independent>\s*_\|\|_\s*)
    |(?P<index>[_^])(?:\{(?P<braced>[^{}]*)\}|(?P<bare>\*|[^\W_]+(?:\.\d+)?))
    |"(?P<quoted>[^"]*)"
    |(?P<word>[^\W\d_][^\W_]*)
    |(?P<other><->|->|<-(?![\d.])|[<>=!]=|[\d.]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_UNBROKEN = re.compile(r'\A[^"]{,14}\Z|\([^()"]{,22}\)')
"""Where a line should not break: in a short formula, or within short brackets."""


def check_prose(text: str) -> str:
    """Return ``text``, or refuse it if a formula or a piece of code is never closed."""
    for piece in _PROSE.finditer(text):
        if sign := piece["unclosed"]:
            raise FormatError(f"a {sign} is never closed. For the sign itself, write '\\{sign}'.")
    return text


def check_terms(text: str) -> None:
    """Refuse a text with a term that the glossary lacks."""
    for piece in _PROSE.finditer(text):
        if piece["term"]:
            require_entry(_term_parts(piece)[0])


def prose(text: str, *, links: bool = True) -> Node:
    """Typeset one paragraph. Within a button, it can have no ``links``."""
    return [_piece(piece.lastgroup or "", piece, links) for piece in _PROSE.finditer(text)]


def term(name: str, words: Node = None, place: str = "") -> Node:
    """A link that opens an entry of the glossary beside itself. Two in one pane need different ``place``s."""
    entry = require_entry(name)
    key = f"term-{zlib.crc32(f'{entry.title} {place}'.encode()):x}"
    return [
        h.button(".link.term", type="button", popovertarget=key, data_term=entry.title)[words or name],
        h.span(".menu.glossary-entry", id=key, popover="auto", role="note", data_row=key)[
            h.strong[entry.title], " ", prose(entry.text, links=False)
        ],
    ]


def paragraphs(text: str) -> Node:
    """Typeset a text in which blank lines part the paragraphs."""
    return [h.p[prose(part.strip())] for part in re.split(r"\n\s*\n", text) if part.strip()]


def formula(text: str) -> Node:
    """Typeset what stands between dollar signs."""
    return typeset.math(_symbols(_UNBROKEN.sub(lambda part: re.sub(r"\s+", "\u00a0", part[0]), text)))


def _term_parts(piece: re.Match[str]) -> tuple[str, str, str]:
    """A term's name, its words, and the punctuation that must stay on their line."""
    inside, _, after = piece["term"].partition("]]")
    name, _, words = inside.partition("|")
    return name, words or name, after


def _piece(kind: str, piece: re.Match[str], links: bool) -> Node:
    if kind == "term":
        name, words, after = _term_parts(piece)
        if not look_up(name):
            return piece[0]
        if not links:
            return [words, after]
        return h.span(".linked")[term(name, words, f"{piece.start()} {piece.string}"), after]
    if kind == "formula":
        return formula(piece[kind])
    tags = {"code": h.code, "strong": h.strong, "emphasis": h.em}
    return tags[kind][piece[kind]] if kind in tags else piece[kind]


def _symbols(text: str) -> Node:
    return [_symbol(token) for token in _FORMULA.finditer(text)]


def _symbol(token: re.Match[str]) -> Node:
    if token["independent"]:
        return typeset.INDEPENDENT
    if token["index"]:
        index = token["braced"] or token["bare"] or ""
        return (h.sub if token["index"] == "_" else h.sup)["∗" if index == "*" else _symbols(index)]
    if token[0] in _SIGNS:
        return _SIGNS[token[0]]
    return token["other"] or typeset.name(token["word"] or token["quoted"])
