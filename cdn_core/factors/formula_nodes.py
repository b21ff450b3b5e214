"""A family's formula as plain data, for a page to typeset.

A formula is a string, which is set upright, one of the nodes below, or a list of formulas side by side.
It does not name the variables: within `Each`, `ARGUMENT` and an indexed `Symbol` stand for each in turn.

Examples
--------
The product of exp(-w_i x_i):

>>> formula = Each(exp_minus([Symbol("w", indexed=True), " ", ARGUMENT]), " ")
"""

from dataclasses import dataclass
from typing import TypeAlias

from cdn_core.factors.distribution import Distribution

Formula: TypeAlias = (
    "str | Argument | Symbol | Each | Scripts | Fraction | Call | Term | Distribution | list[Formula]"
)


class Argument:
    """The variable of the enclosing `Each`."""


@dataclass(frozen=True)
class Symbol:
    """An italic letter. If ``indexed``, it belongs to the variable of the enclosing `Each`."""

    letter: str
    indexed: bool = False
    exponent: Formula = ""


@dataclass(frozen=True)
class Each:
    """``term`` once for each variable, with a separator between."""

    term: Formula
    separator: str = ", "


@dataclass(frozen=True)
class Scripts:
    """``base`` with a subscript or a superscript."""

    base: Formula
    below: Formula = ""
    above: Formula = ""


@dataclass(frozen=True)
class Fraction:
    """``top`` over ``bottom``."""

    top: Formula
    bottom: Formula


@dataclass(frozen=True)
class Call:
    """``function(arguments)``. The brackets are ``tall`` enough for a fraction if asked."""

    function: Formula
    arguments: Formula
    tall: bool = False


@dataclass(frozen=True)
class Term:
    """A part that moves to the next line whole."""

    formula: Formula


ARGUMENT = Argument()
LOCATION, SCALE = Symbol("μ"), Symbol("σ")


def power(base: Formula, exponent: Formula) -> Formula:
    """``base`` in brackets, raised to ``exponent``."""
    return Scripts(["(", base, ")"], above=exponent)


def exp_minus(exponent: Formula) -> Formula:
    """e to the power of minus ``exponent``."""
    return Symbol("e", exponent=["−", exponent])
