"""Model formulas as edges, as ggdag's ``dagify`` reads them: ``y ~ x + z`` is x -> y <- z, ``x ~~ y`` an arc.

Any other operator is refused, since ``*``, ``:`` and ``=~`` mean different graphs in different packages.
"""

from itertools import product

from cdn_core.formats.texts.drawing import DrawingBuilder, TextError, shown
from cdn_core.formats.texts.r_code import RCode, RToken


def has_formula(code: RCode) -> bool:
    """Whether the code has a tilde, and before it no arrow, brace or LaTeX."""
    marks = [token.text for token in code.tokens if token.kind == "mark"]
    return "~" in marks and not {">", "<-", "{", "\\"}.intersection(marks[: marks.index("~")])


def read_formulas(code: RCode) -> DrawingBuilder:
    """Read a text of formulas alone, one a line or parted by commas or semicolons."""
    builder, tokens, index = DrawingBuilder(code.source), code.tokens, 0
    while index < len(tokens):
        if tokens[index].text in (",", ";"):
            index += 1
            continue
        index = add_formula(builder, code, index, len(tokens))
        if index < len(tokens) and tokens[index].text not in (",", ";"):
            new_line = "\n" in code.source.text[tokens[index - 1].at : tokens[index].at]
            if not new_line:
                raise unexpected(code, index)
    return builder


def add_formula(builder: DrawingBuilder, code: RCode, start: int, end: int) -> int:
    """Add the formula that starts here, and return where it stops."""
    lefts, index = _terms(code, start, end)
    if not code.reads(index, "~"):
        raise unexpected(code, index)
    arc, at = code.reads(index + 1, "~"), code.tokens[index].at
    rights, index = _terms(code, index + 1 + arc, end)
    rights = [term for term in rights if arc or term.text not in ("0", "1")]  # an intercept is no variable
    builder.count_edges(len(lefts) * len(rights), at)
    for term in (*lefts, *rights):
        builder.add_node(code.text_of(term), term.at)
    for left, right in product(map(code.text_of, lefts), map(code.text_of, rights)):
        if not (arc and left == right):  # which is a variance
            builder.add_edge(left, right, ("arrow", "arrow" if arc else "tail"), at)
    return index


def _terms(code: RCode, index: int, end: int) -> tuple[list[RToken], int]:
    terms = []
    while True:
        if index >= end or code.tokens[index].kind not in ("word", "string") or code.reads(index, "."):
            raise unexpected(code, index)
        if code.tokens[index].text[0] in "+-":
            raise unexpected(code, index)
        terms.append(code.tokens[index])
        if not code.reads(index + 1, "+"):
            return terms, index + 1
        index += 2


def unexpected(code: RCode, index: int) -> TextError:
    """The error for a token that no formula has here."""
    form = "Write y ~ x + z for arrows and x ~~ y for an arc, with `backticks` around an unusual name."
    if index >= len(code.tokens):
        return code.source.error(code.tokens[-1].at, f"the formula ends too soon. {form}")
    token = code.tokens[index]
    return code.source.error(token.at, f"{shown(token.text)} is not read in a formula. {form}")
