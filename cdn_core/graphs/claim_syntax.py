r"""The text of a claim, as people type it: ``A, B _||_ C | D, E = 1.5, F <= 0, G = min``.

Brackets only group, so they are dropped. A name with punctuation goes in quotes, where ``\`` escapes the next
character. One pass over the text; nothing nests.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cdn_core.errors import QueryError

LONGEST_CLAIM = 1_000_000
_EXAMPLE = "A claim looks like: A _||_ B | C, D <= 0, E = min"
_MINIMUM = ("min", "minimum")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_SIGN = r"_\|\|?_|⊥⊥?|⟂⟂?|⫫|╨|\\perp(?:(?:\\!)*\\perp)?|\\indep\b"
_LETTER = r"""(?!_\|\|?_|!=|\$\Z)[^\s,;|∣{}()\[\]"“”=<>≤≥⩽≠⊥⟂⫫╨\\∅]"""
_TOKEN = re.compile(
    rf"""(?P<skip>\s+|\\?[{{}}]|[()\[\]∅\ufeff]|\\emptyset\b|\\(?=min\b)|\A\$|\$\Z)
    |(?P<sign>{_SIGN}|(?i:(?:is\s+|are\s+)?independent\s+of)\b)
    |(?P<bar>[|∣]|\\mid\b|(?i:given)(?=\s))
    |(?P<comma>[,;])
    |(?P<at_most><=|=<|[≤⩽]|\\leq?\b)
    |(?P<equals>==?)
    |(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’)
    |(?P<word>(?!['‘])(?:{_LETTER})+(?:\((?:{_LETTER})+\))?)
    |(?P<stray>!=|.)""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """A piece of the text; ``kind`` is the name of its group in the pattern."""

    kind: str
    text: str


class TypedCondition(NamedTuple):
    """A condition as typed: ``relation`` is "=", "<=" or "min", and ``word`` is the value's own text."""

    name: str
    relation: str
    word: str
    value: float | str | None


def write_name(name: str) -> str:
    """A name as it must be typed: bare if it is one plain word, else in quotes."""
    if re.fullmatch(r"\w[\w.′*]*", name) and name.casefold() != "given":
        return name
    return _quoted(name)


def write_value(value: float | str | None) -> str:
    """A condition's value as it must be typed; ``?`` stands for a typical one."""
    if value is None:
        return "?"
    if not isinstance(value, str):
        return repr(value).removesuffix(".0")
    return (
        _quoted(value) if as_number(value) is not None or value.casefold() in _MINIMUM else write_name(value)
    )


def read_claim(text: str, known: Collection[str]) -> tuple[list[str], list[str], list[TypedCondition]]:
    """Split a claim into its two sets and its conditions; ``known`` names settle what spaces mean."""
    if len(text) > LONGEST_CLAIM:
        raise QueryError(f"The claim has {len(text):,} characters; the limit is {LONGEST_CLAIM:,}.")
    tokens = list(_tokens(text))
    if not tokens:
        return [], [], []
    first, *rest = _split(tokens, "sign")
    if len(rest) != 1:
        raise QueryError(
            f"A claim needs exactly one independence sign, _||_ or ⊥; found {len(rest)}. {_EXAMPLE}"
        )
    second, *tails = _split(rest[0], "bar")
    if len(tails) > 1:
        raise QueryError(f"A claim has at most one bar; set the conditions apart with commas. {_EXAMPLE}")
    a, b = (
        [name for item in _split(side, "comma") for name in _names(item, known)] for side in (first, second)
    )
    items = [item for tail in tails for item in _split(tail, "comma")]
    return a, b, [condition for item in items for condition in _conditions(item, known)]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def as_number(word: str) -> float | None:
    """The number that ``word`` spells, if it spells one."""
    word = word.replace("−", "-")
    return float(word) if _NUMBER.fullmatch(word) else None


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind, piece = str(match.lastgroup), match.group()
        if kind == "stray":
            raise QueryError(_about_stray(piece, match.start() + 1))
        if kind == "quoted":
            piece = re.sub(r"""\\(["'\\])""", r"\1", piece[1:-1])
        if kind != "skip":
            yield Token(kind, piece)


def _about_stray(character: str, column: int) -> str:
    if character in "\"'“‘":
        return f"The quote at character {column} is never closed."
    if character in ("<", ">", "≥", "≠", "!="):
        return f"A condition cannot use {character} (character {column}). Write X, X = 1, X <= 1 or X = min."
    return f"Unexpected {character} at character {column}; put a name with punctuation in quotes. {_EXAMPLE}"


def _split(tokens: list[Token], *kinds: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind in kinds:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _names(item: list[Token], known: Collection[str]) -> list[str]:
    """The names between two commas: words make one name, unless each is quoted or is a known name."""
    for token in item:
        if token.kind not in ("word", "quoted"):
            raise QueryError(f"Unexpected {token.text} among the claim's two sets. {_EXAMPLE}")
    joined = " ".join(token.text for token in item)
    if joined not in known and all(token.kind == "quoted" or token.text in known for token in item):
        return [token.text for token in item]
    return [joined]


def _conditions(item: list[Token], known: Collection[str]) -> list[TypedCondition]:
    left, *rights = _split(item, "equals", "at_most")
    plain = [TypedCondition(name, "=", "", None) for name in _names(left, known)]
    if not rights:
        return plain
    if len(rights) > 1 or not plain or not rights[0]:
        typed = " ".join(token.text for token in item)
        raise QueryError(f'Cannot read the condition "{typed}". Write X, X = 1, X <= 1, X <= ? or X = min.')
    name, relation = plain.pop().name, "<=" if item[len(left)].kind == "at_most" else "="
    word = " ".join(token.text for token in rights[0])
    value: float | str | None = word
    if rights[0][0].kind != "quoted":
        if word.casefold() in _MINIMUM:
            relation, value = "min", None
        elif word == "?":
            value = None
        elif (number := as_number(word.replace(" ", "", word[0] in "+-−"))) is not None:
            value = number
    return [*plain, TypedCondition(name, relation, word, value)]
