r"""The text of a claim, as people type it: ``A, B _||_ C | D, E = 1.5, F <= 0, G = min``.

A relation after a bracket applies to the whole group, as in ``{B, D} <= 0``; other brackets are dropped. A
name with punctuation goes in quotes, where ``\`` escapes the next character. Reading takes linear time.

The pieces of a claim's text, whether it is typed in symbols, written in English or copied from LaTeX.

Every spelling of one thing becomes one kind of token: ``\mid`` and "given" are both a bar, and "at its
minimum" is ``= min``. One pass over the text.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, cycle, pairwise
from typing import NamedTuple

from cdn_core.drawing.labels import FONT, LATEX_LETTER, plain_text
from cdn_core.errors import QueryError
from cdn_core.graphs.names import Spellings

EXAMPLE = "A claim looks like: A _||_ B | C, D <= 0, E = min"

_END = r"(?![A-Za-z])"
_ADVERB = r"(?:(?:conditionally|marginally|statistically|unconditionally)\s+)?"
_IS = r"(?:(?:is|are)\s+)?"
# The two tables are tried in this order, so a negation is met before the sign within it.
_ENGLISH = {
    "negation": rf"(?:{_IS}not|isn['’]t|aren['’]t)\s+{_ADVERB}(?:independent|[dm]-separated)",
    "sign": rf"{_IS}{_ADVERB}(?:independent\s+(?:of|from)(?!\s+each\s+other)|[dm]-separated\s+from)",
    "mutual": rf"are\s+{_ADVERB}(?:independent|[dm]-separated)(?:\s+(?:of|from)\s+each\s+other)?",
    "bar": r"(?:given|condition(?:al|ally|ed|ing)\s+on)(?:\s+that|\s+the\s+values?\s+of)?(?=[\s}])",
    "at_min": rf"{_IS}at\s+(?:its|their)\s+minim(?:um|a)",
    "at_most": rf"{_IS}at\s+most",
    "observed": rf"{_IS}observed(?=\s*(?:[,;]|and\s|\Z))",
    "typical": r"some\s+value",
    "conjunction": "and",
}
_SYMBOLS = {
    "negation": rf"\\(?:not|nperp|nindep|notindep){_END}|_\|/\|_|[⊥⟂⫫]\u0338",
    "sign": rf"""(?:_\|\|?_|[⊥⟂⫫╨⨿∐]|\\perp
        |\\(?:Perp|bot|ind|indep|independent|ci|CI|upmodels|Vbar|amalg|coprod){_END})
        (?:_(?:\{{(?:[^{{}}]|\{{\w\}})*+\}}|[A-Za-z](?=\s+[\w$\\{{])))?""",
    "bar": rf"\\?\||∣|\\(?:mid|vert|given){_END}",
    "at_most": rf"<=|=<|[≤⩽≦]|\\le(?:q|qq|qslant)?{_END}",
    "typical": rf"[·⋅](?!\w)|\\(?:cdot|bullet){_END}",
    "conjunction": rf"[∪∧]|\\(?:cup|land|wedge){_END}",
}
_KEYWORD = rf"(?i:{'|'.join(_ENGLISH.values())})"
_LETTER = r"""(?!_\|[|/]?\|?_|!=)[^\s,;|∣{}()\[\]"“”=<>≤≥⩽≦≠⊥⟂⫫╨⨿∐∪∧\\∅$~]"""
_GROUP = r"\{(?:\\.|[^\\{}]|\{(?:\\.|[^\\{}]|\{[^{}]*+\})*+\})*+\}"
# Our own LaTeX sets every name and level in \textrm, so there a keyword is a name too.
_SET_KEYWORD = rf"(?!\\textrm\{{\S){FONT}(?=\{{\s*(?:{_KEYWORD}|min)\s*\}})"
_TEXT = rf"(?!{_SET_KEYWORD}){FONT}\s*{_GROUP}"
_PIECE = rf"{_TEXT}|{LATEX_LETTER}|[_^]{_GROUP}|{_LETTER}"
_PIECES = rf"(?:{_PIECE})(?:{_PIECE}|[$~](?=\w))*+"
_SKIPPED = rf"""[\s$~∅\ufeff\u200b]+|\\[,;:!\s\\()\[\]]|\\(?=min\b)|\\mkern\s*-?[\d.]+mu
    |\\(?:hspace|begin|end)\{{[^{{}}]*\}}|{_SET_KEYWORD}
    |\\(?:emptyset|varnothing|item|q?quad|left|right|middle|[bB]igg?[lmr]?|math(?:rel|bin|op)|displaystyle
        |ensuremath(?!\{{\\[a-zA-Z]+\}})|ensuremath(?=\{{\\perp)){_END}"""


def _spellings(kind: str) -> str:
    return rf"(?P<{kind}>(?i:{_ENGLISH[kind]})(?![\w.'′*-])|{_SYMBOLS.get(kind, '(?!)')})"


_TOKEN = re.compile(
    rf"""(?P<skip>{_SKIPPED})
    |(?P<comma>[,;])
    |{"|".join(map(_spellings, _ENGLISH))}
    |(?P<open>\\?\{{|[(\[])
    |(?P<close>\\?\}}|[)\]])
    |(?P<equals>==?)
    |(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’)
    |(?P<power>(?P<digits>[-−]?[\d.]++)\s*(?:\\times|\\cdot|×)\s*10\^(?P<exponent>\{{[-−]?\d+\}}|[-−]?\d+))
    |(?P<word>(?!['‘]){_PIECES}(?:\({_PIECES}\))?)
    |(?P<stray>!=|\\[A-Za-z]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_VERDICT = re.compile(r"The graph (?:implies|does not imply) that\s(.*?)\.?", re.DOTALL)
_QUESTION = re.compile(r"(?:Is|Are)\s(.*[^\s=≤])\s*\?", re.DOTALL)
_IN_ENGLISH = re.compile(r"independent(?:\s+(?:of|from|given)|\?)|\s(?:is|are)\s+[a-z]")
_CSV_CELL = re.compile(r'"((?:[^"]|"")*+)"')
_MISTAKEN = re.compile(rf"[$~∪∧]|\s{_KEYWORD}(?!\w)|\A{_KEYWORD}\s")
_ENDS_NAME = ("word", "quoted", "close")
# At either end of a name, one of these could join a neighbouring word to make a keyword.
_HALF_KEYWORDS = {
    *("is", "are", "not", "isn't", "aren't", "that", "the", "each", "independent", "observed"),
    *("conditionally", "marginally", "statistically", "unconditionally"),
}
_NEGATED = 'A claim states an independence. Leave out the "not", and the verdict tells whether it is implied.'


class Token(NamedTuple):
    """A piece of the text; ``kind`` is the name of its group in the pattern."""

    kind: str
    text: str


def tokens_of(text: str, known: Collection[str] = ()) -> list[Token]:
    """The tokens of a claim. A ``known`` name or level stays whole even if it holds a word such as "and"."""
    text = text.strip().lstrip("✓✕").lstrip()  # the page's sign for a verdict is often copied too
    if verdict := _VERDICT.fullmatch(text):
        found = list(_scan(verdict[1], ()))  # it has quotes wherever they are needed
    else:
        found = list(_scan(_unwrapped(text, known), known))
    edge, tokens = Token("edge", ""), []
    for before, token, after in zip([edge, *found], found, [*found[1:], edge], strict=False):
        follows_name = before.kind in _ENDS_NAME
        if token.kind == "observed" and follows_name:
            tokens += [Token("equals", token.text), Token("word", "?")]
        elif token.kind == "at_min":
            tokens += [Token("equals", token.text), Token("word", "min")]
        elif token.kind == "typical":
            tokens.append(Token("word", "?"))
        elif token.kind == "observed" or (token.kind == "conjunction" and not _joins(before, after)):
            tokens.append(Token("word", token.text))
        elif not token.kind == before.kind == "sign":  # a double tack is often made of two single ones
            tokens.append(token)
    return tokens


def is_plain(text: str) -> bool:
    """Whether ``text`` reads as itself wherever it stands in a sentence, and so needs no quotes."""
    words = text.split(" ")
    if _MISTAKEN.search(f" {text} ") or {words[0].casefold(), words[-1].casefold()} & _HALF_KEYWORDS:
        return False
    found = [(match.lastgroup, match[0]) for match in _TOKEN.finditer(text) if match[0] != " "]
    return found == [("word", word) for word in words] and not re.search(r"[\\{₀-₉]|[.?]\Z", text)


def _joins(before: Token, after: Token) -> bool:
    ends = (*_ENDS_NAME, "comma", "at_min", "observed", "typical", "open")
    return before.kind in ends and after.kind in ("word", "quoted", "open", "close")


def _unwrapped(text: str, known: Collection[str]) -> str:
    """The claim within a CSV cell or a question, and without a sentence's full stop."""
    if cell := _CSV_CELL.fullmatch(text):
        return cell[1].replace('""', '"')
    if _IN_ENGLISH.search(text) and (question := _QUESTION.fullmatch(text)):
        return question[1]
    body = re.sub(r"\\end\{[^{}]*\}\Z", "", text).rstrip("$\\]) \n")
    if not body.endswith("."):
        return text
    last = re.split(r"[^\w.′*]", body)[-1]
    if last == ".":
        return body[:-1]
    # In symbols, the stop may belong to a name or a level that there is no model to vouch for.
    unvouched = not known or (re.search(r"=\s*(?!min)[^\W\d][\w.]*\Z", body) and last[:-1] not in known)
    in_name = any(map(body.endswith, known)) or (unvouched and not _IN_ENGLISH.search(text))
    return text if in_name else body[:-1]


def _is_kept_whole(name: str) -> bool:
    """Whether a name holds a keyword or a mark of LaTeX, but nothing that has to be quoted."""
    if not _MISTAKEN.search(name) or re.fullmatch(rf"\W*|{_KEYWORD}", name):
        return False
    return not re.search(r"""[,;|{}()\[\]"=<>\\]|(?i:\bgiven\b|independent\s+of)""", name)


def _scan(text: str, known: Collection[str]) -> Iterator[Token]:
    whole = sorted(filter(_is_kept_whole, known), key=len, reverse=True)
    guard = re.compile(rf"(?:{'|'.join(map(re.escape, whole)) or '(?!)'})(?!{_LETTER})")
    at = 0
    while at < len(text):
        match = guard.match(text, at) or _TOKEN.match(text, at)
        assert match is not None
        kind, piece = match.lastgroup or "quoted", match[0]
        if kind in ("stray", "negation"):
            raise QueryError(_about_stray(piece, at + 1) if kind == "stray" else _NEGATED)
        if match.lastgroup == "quoted":
            piece = re.sub(r"""\\(["'\\])""", r"\1", piece[1:-1])
        elif kind == "power":
            kind, piece = "word", f"{match['digits']}e{match['exponent'].strip('{}')}"
        elif kind == "word" and re.search(r"[\\{]", piece):
            kind, piece = "quoted" if re.match(FONT, piece) else kind, plain_text(piece)
        if kind != "skip":
            yield Token(kind, piece)
        at = match.end()


def _about_stray(piece: str, column: int) -> str:
    if piece in "\"'“‘":
        return f"The quote at character {column} is never closed."
    if piece in ("<", ">", "≥", "≠", "!=", r"\geq", r"\ge", r"\neq", r"\ne", r"\lt", r"\gt"):
        return f"A condition cannot use {piece} (character {column}). Write X, X = 1, X <= 1 or X = min."
    return f"Unexpected {piece} at character {column}; put a name with punctuation in quotes. {EXAMPLE}"


LONGEST_CLAIM = 1_000_000
_MINIMUM = ("min", "minimum")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COMMAS = ("comma", "conjunction")
_RELATIONS = ("equals", "at_most")
_COMMA = Token("comma", ",")
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


class TypedCondition(NamedTuple):
    """A condition as typed: ``relation`` is "=", "<=" or "min", and ``word`` is the value's own text."""

    name: str
    relation: str
    word: str
    value: float | str | None


def write_name(name: str) -> str:
    """A name as it must be typed: bare if it is one plain word, else in quotes."""
    bare = re.fullmatch(r"\w[\w.′*]*(?<!\.)", name) and not re.search("[₀-₉]", name)
    return name if bare and name.casefold() not in ("given", "and") else _quoted(name)


def write_value(value: float | str | None) -> str:
    """A condition's value as it must be typed; ``?`` stands for a typical one."""
    if value is None:
        return "?"
    if not isinstance(value, str):
        return repr(value).removesuffix(".0")
    return (
        _quoted(value) if as_number(value) is not None or value.casefold() in _MINIMUM else write_name(value)
    )


def show_name(name: str) -> str:
    """A name as a sentence or a typeset claim shows it: in quotes only if it could be read another way."""
    return name if is_plain(name) else _quoted(name)


def show_value(value: float | str) -> str:
    """A number or a level as a sentence or a typeset claim shows it."""
    if not isinstance(value, str):
        return write_value(value).replace("-", "−")
    return _quoted(value) if value.casefold() in _MINIMUM else show_name(value)


def as_number(word: str) -> float | None:
    """The number that ``word`` spells, if it spells one."""
    word = word.replace("−", "-")
    return float(word) if _NUMBER.fullmatch(word) else None


def read_claim(
    text: str, known: Collection[str], levels: Mapping[str, Collection[str]]
) -> tuple[list[str], list[str], list[TypedCondition]]:
    """Split a claim into its two sets and its conditions; ``known`` names settle what spaces mean."""
    if not isinstance(text, str):
        raise QueryError(f"A claim's text must be a string, got {type(text).__name__}.")
    if len(text) > LONGEST_CLAIM:
        raise QueryError(f"The claim has {len(text):,} characters; the limit is {LONGEST_CLAIM:,}.")
    tokens, spellings = tokens_of(text, {*known, *chain(*levels.values())}), Spellings(known)
    if not _unbracketed(tokens):
        return [], [], []
    first, second, given = _parts(tokens)
    a, b = (_listed(side, spellings) for side in (first, second))
    given = _unbracketed(_distributed(given, spellings))
    _refuse_loose_and(given)
    return a, b, [each for item in _split(given, *_COMMAS) for each in _conditions(item, spellings)]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _split(tokens: list[Token], *kinds: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind in kinds:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _unbracketed(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.kind not in ("open", "close")]


def _typed(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens)


def _parts(tokens: list[Token]) -> tuple[list[Token], list[Token], list[Token]]:
    """The tokens of the first set, the second set and the conditions."""
    first, *rest = _split(tokens, "sign", "mutual")
    if len(rest) != 1:
        raise QueryError(
            f"A claim needs exactly one independence sign, _||_ or ⊥; found {len(rest)}. {EXAMPLE}"
        )
    mutual = tokens[len(first)].kind == "mutual"
    second, *tails = _split(rest[0], "bar")
    if first and first[0].kind == "bar" and len(clauses := _split(first[1:], "comma")) == 2:
        tails, first = [*tails, clauses[0]], clauses[1]  # "Given C, A is independent of B"
    if len(tails) > 1:
        raise QueryError(f"A claim has at most one bar; set the conditions apart with commas. {EXAMPLE}")
    if mutual:
        if len(sides := _split(first, "conjunction")) != 2 or _unbracketed(second) not in ([], [_COMMA]):
            raise QueryError(
                f'Say which set is independent of which, as in "A and B are independent". {EXAMPLE}'
            )
        first, second = sides
        if any(_COMMA in side and side[0].kind != "open" for side in sides):
            raise QueryError('Put each set in braces, as in "{A, B} and C are independent".')
    return first, second, tails[0] if tails else []


def _listed(tokens: list[Token], spellings: Spellings) -> list[str]:
    return [name for item in _split(_unbracketed(tokens), *_COMMAS) for name in _names(item, spellings)]


def _names(item: list[Token], spellings: Spellings) -> list[str]:
    """The names between two commas: words make one name, unless each is quoted or is a known name."""
    for token in item:
        if token.kind not in ("word", "quoted"):
            raise QueryError(f"Unexpected {token.text} in a set of variables. {EXAMPLE}")
    if (joined := _typed(item)) in spellings.known:
        return [joined]
    apart = [spellings.find(token.text) or (token.text if token.kind == "quoted" else "") for token in item]
    return apart if all(apart) else [spellings.find(joined) or joined.translate(_DIGITS)]


def _distributed(tokens: list[Token], spellings: Spellings) -> list[Token]:
    """Write ``{B, D} <= 0`` as ``B <= 0, D <= 0``, and ``(B, D) = (0, 1)`` as ``B = 0, D = 1``."""
    flat: list[Token] = []
    opened: list[int] = []
    start, rest = None, iter(tokens)
    for token in rest:
        if token.kind in _RELATIONS and flat and flat[-1].kind == "close":
            if start is None:
                raise QueryError(f"The bracket before {token.text} is never opened among the conditions.")
            names, values = _listed(flat[start:], spellings), list(filter(None, _values(rest, opened)))
            if not names or len(values) not in (1, len(names)):
                raise QueryError(
                    f"A group of {len(names)} variables takes one value, or one for each; got {len(values)}."
                )
            del flat[start:]
            for name, value in zip(names, cycle(values)):
                flat += [_COMMA, Token("quoted", name), token, *value, _COMMA]
            continue
        if token.kind == "open":
            opened.append(len(flat))
        elif token.kind == "close":
            start = opened.pop() if opened else None
        flat.append(token)
    return flat


def _values(rest: Iterator[Token], opened: list[int]) -> list[list[Token]]:
    """Take a value, or a bracketed list of them, off the front of ``rest``."""
    depth, taken = 0, []
    for token in rest:
        depth += (token.kind == "open") - (token.kind == "close")
        if depth < 0 or (depth == 0 and token.kind in _COMMAS):
            del opened[len(opened) + depth :]
            break
        taken.append(token)
    return _split(_unbracketed(taken), *_COMMAS)


def _refuse_loose_and(given: list[Token]) -> None:
    """In "given B and D <= 0" the bound may or may not be meant for B too."""
    for before, after in pairwise(_split(given, "conjunction")):
        bare, related = _split(before, "comma")[-1], _split(after, "comma")[0]
        relation = next((token for token in related if token.kind in _RELATIONS), None)
        if not (relation and bare) or any(token.kind in _RELATIONS for token in bare):
            continue
        if not re.search(r"\bits\b|observed", relation.text):
            name, other = _typed(bare), _typed(related[: related.index(relation)])
            raise QueryError(
                f'Does "{relation.text}" apply to {name} as well as {other}? If so, put braces around the '
                f'two, as in {{{name}, {other}}}; if not, write "{name} observed".'
            )


def _conditions(item: list[Token], spellings: Spellings) -> list[TypedCondition]:
    left, *rights = _split(item, *_RELATIONS)
    plain = [TypedCondition(name, "=", "", None) for name in _names(left, spellings)]
    if not rights:
        return plain
    if len(rights) > 1 or not plain or not rights[0]:
        raise QueryError(
            f'Cannot read the condition "{_typed(item)}". Write X, X = 1, X <= 1, X <= ? or X = min.'
        )
    name, relation = plain.pop().name, "<=" if item[len(left)].kind == "at_most" else "="
    word = _typed(rights[0])
    value: float | str | None = word
    if rights[0][0].kind != "quoted":
        if word.casefold() in _MINIMUM:
            relation, value = "min", None
        elif word == "?":
            value = None
        elif (number := as_number(word.replace(" ", "", word[0] in "+-−"))) is not None:
            value = number
    return [*plain, TypedCondition(name, relation, word, value)]
