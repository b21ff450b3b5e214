"""The expressions in which a lesson says what the engine is to work out.

A quantity is arithmetic on numbers and calls, such as ``P(X <= 0 | Y = 1) / 2``. A statement compares two
quantities, or is a call that is true or false, such as ``not implied(A _||_ B | C)``. The calls are in
`explorer.lessons.quantities`. Nothing is passed to ``eval``, and the work is linear in the text.
"""

import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from cdn_core.errors import CDNError, FormatError, QueryError
from cdn_core.formats.document import Document
from explorer.lessons.quantities import (
    NO_MODELS,
    Finding,
    Models,
    call_notation,
    check_call,
    find,
    models_named,
)
from explorer.shell import form

MAX_EXPRESSION = 500
"""Characters in one expression."""
ROUNDING = 1e-7
"""Two quantities are equal if they differ by this share of the larger, beyond their stated errors."""

_CALL = r"""[^\W\d]\w*\((?:"[^"]*"|[^()"]|\((?:"[^"]*"|[^()"])*\))*\)"""
_GRAMMAR = rf"""
?statement: sum COMPARISON sum -> compare | CALL -> affirm | "not" CALL -> deny
?sum: product | sum "+" product -> add | sum _MINUS product -> sub
?product: signed | product _TIMES signed -> mul | product "/" signed -> truediv
?signed: power | _MINUS signed -> neg
?power: atom | atom "^" signed -> pow
?atom: NUMBER -> number | "e" -> euler | CALL -> call | "(" sum ")"
COMPARISON: "==" | "!=" | "<" | ">"
CALL.2: /{_CALL}/
_MINUS: /[-−]/
_TIMES: /[*×·]/
%import common.NUMBER
%ignore /\s+/
"""
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "truediv": operator.truediv,
    "neg": operator.neg,
    "pow": math.pow,
}
_ORDERS = {"<": {-1}, "==": {0}, "!=": {-1, 1}, ">": {1}}


@dataclass(frozen=True)
class Evaluation:
    """An expression's ``value`` with its ``error``, and what each call in it came to."""

    text: str
    value: float
    error: float
    findings: tuple[Finding, ...]


def check_expression(text: str, *, statement: bool = False) -> str:
    """Return ``text``, or refuse it if it is not a well-formed quantity (or statement)."""
    for node in _parse(text, statement).iter_subtrees():
        if node.data in ("call", "affirm", "deny"):
            check_call(str(node.children[0]), statement=node.data != "call")
    return text


def notation(text: str, *, quoted: bool = True) -> str:
    """An expression as a student reads it. Its words are ``quoted`` for a formula."""
    written = re.sub(_CALL, lambda call: call_notation(call[0]), text).replace("==", "=")
    return written if quoted else written.replace('"', "")


def quantity(text: str, document: Document) -> Evaluation:
    """Work out a quantity in the document's model."""
    return _evaluate(text, _parse(text, False), document)


def models_in(text: str) -> list[str]:
    """The names of the models that a statement is about."""
    tree = _parse(text, True)
    return [] if tree.data == "compare" else models_named(str(tree.children[0]))


def statement(text: str, document: Document, models: Models = NO_MODELS) -> Evaluation:
    """Decide a statement about the document's model, or others by name. Its value is 1 if true, or else 0."""
    tree = _parse(text, True)
    if tree.data != "compare":
        finding = find(str(tree.children[0]), document, models)
        return Evaluation(text, float(bool(finding.value) == (tree.data == "affirm")), 0, (finding,))
    first, second = (_evaluate(text, side, document) for side in tree.children[::2])
    findings = tuple(dict.fromkeys(first.findings + second.findings))
    return Evaluation(text, float(compare(first, second) in _ORDERS[str(tree.children[1])]), 0, findings)


def compare(first: Evaluation, second: Evaluation) -> int:
    """1 if the first is the larger, -1 if the second is, and 0 if the computation cannot tell them apart."""
    slack = first.error + second.error + ROUNDING * max(abs(first.value), abs(second.value))
    difference = first.value - second.value
    return 0 if abs(difference) <= slack else 1 if difference > 0 else -1


def typed_number(text: str) -> float:
    """A student's number, who may leave the arithmetic to the page."""
    try:
        tree = _parse(text, False)
        if not any(tree.find_data("call")):
            return _value(text, tree, {})
    except FormatError:
        with suppress(CDNError):
            return form.typed_number(text)
    raise QueryError("Type a number such as 0.25, or arithmetic such as 1/4, 0.5 * 0.5 or e^-2.")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["statement", "sum"])


@lru_cache(maxsize=1024)
def _parse(text: str, is_statement: bool) -> Tree[Token]:
    if len(text) > MAX_EXPRESSION:
        raise FormatError(f"an expression can have at most {MAX_EXPRESSION} characters.")
    try:
        return _parser().parse(text, start="statement" if is_statement else "sum")
    except UnexpectedInput as error:
        sample = "P(X <= 0) < 0.5 or implied(A _||_ B | C)" if is_statement else "P(X <= 0 | Y = 1) / 2"
        rest = text[error.pos_in_stream or 0 :][:20]
        raise FormatError(f"cannot read {text!r} near {rest!r}. It should look like {sample}.") from None


def _evaluate(text: str, tree: Any, document: Document) -> Evaluation:
    calls = sorted((node.children[0] for node in tree.find_data("call")), key=lambda call: call.start_pos)
    findings = {call: find(call, document) for call in dict.fromkeys(map(str, calls))}
    values = {call: finding.value for call, finding in findings.items()}
    value = _value(text, tree, values)
    error = sum(
        abs(_value(text, tree, values | {call: finding.value + finding.error}) - value)
        for call, finding in findings.items()
        if finding.error
    )
    return Evaluation(text, value, error, tuple(findings.values()))


def _value(text: str, tree: Any, calls: dict[str, float]) -> float:
    values: dict[int, float] = {}
    try:
        for node in tree.iter_subtrees():  # children come first
            if node.data in _ARITHMETIC:
                value = _ARITHMETIC[node.data](*(values[id(child)] for child in node.children))
            elif node.data == "call":
                value = calls[str(node.children[0])]
            else:
                value = math.e if node.data == "euler" else float(node.children[0])
            if not math.isfinite(value):
                raise OverflowError
            values[id(node)] = value
    except (ArithmeticError, ValueError):
        raise QueryError(f"{text} has no finite value.") from None
    return values[id(tree)]
