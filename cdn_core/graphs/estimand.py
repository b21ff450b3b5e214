"""Estimands: sums, products and ratios of observed conditionals, and how they are written.

A variable stands for its value. A `Sum` may bind a variable that already has a value outside it, as the
front-door formula does with the exposure; the inner one is written with a prime.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from cdn_core.graphs.claim_latex import name_to_latex
from cdn_core.graphs.names import Phrase, joined
from cdn_core.graphs.separation import name_in_claim


@dataclass(frozen=True)
class Probability:
    """The observed conditional P(``of`` | ``given``)."""

    of: tuple[str, ...]
    given: tuple[str, ...] = ()
    free: frozenset[str] = field(init=False, repr=False, compare=False)
    size = 1

    def __post_init__(self) -> None:
        vars(self)["free"] = frozenset(self.of + self.given)


@dataclass(frozen=True)
class Sum:
    """The sum of ``body`` over the variables ``over``; for a continuous one, the integral."""

    over: tuple[str, ...]
    body: "Product"
    free: frozenset[str] = field(init=False, repr=False, compare=False)
    size: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        vars(self).update(free=self.body.free.difference(self.over), size=self.body.size)

    def __hash__(self) -> int:
        return hash((self.over, self.free, self.size))  # sums share parts, so a walk could take very long


Term: TypeAlias = Probability | Sum


@dataclass(frozen=True)
class Product:
    """The product of the terms ``above`` over the product of those ``below``."""

    above: tuple[Term, ...] = ()
    below: tuple[Term, ...] = ()

    @property
    def free(self) -> frozenset[str]:
        """The variables that its value may depend on."""
        return frozenset().union(*(term.free for term in self.above + self.below))

    @property
    def size(self) -> int:
        """How many conditionals it has when it is written out."""
        return sum(term.size for term in self.above + self.below)


class Notation(NamedTuple):
    """How to write a name, a prime and a bar, and what surrounds a sum's variables, a group and a ratio."""

    name: Callable[[str], str]
    prime: str
    bar: str
    do: str
    space: str
    sum_of_one: tuple[str, str]
    sum: tuple[str, str]
    group: tuple[str, str]
    ratio: tuple[str, str, str]
    probability: str = "P"


TEXT = Notation(
    name_in_claim, "′", " | ", "do", " ", ("Σ_", " "), ("Σ_{", "} "), ("[", "]"), ("[", "] / [", "]")
)
LATEX = Notation(
    name_to_latex,
    "'",
    r" \mid ",
    r"\mathrm{do}",
    r" \, ",
    (r"\sum_{", "} "),
    (r"\sum_{", "} "),
    (r"\left[", r"\right]"),
    (r"\frac{", "}{", "}"),
)


def write_effect(x: Iterable[str], y: Iterable[str], notation: Notation = TEXT) -> Phrase:
    """Such as P(Y | do(X))."""
    exposures, outcomes = (joined(", ", map(notation.name, names)) for names in (x, y))
    return Phrase(notation.probability, "(", outcomes, notation.bar, notation.do, "(", exposures, "))")


def write(estimand: Product, outer: Collection[str], taken: Collection[str], notation: Notation) -> Phrase:
    """Write an estimand in which ``outer`` have values. No primed variable reads as a name in ``taken``."""

    def listed(names: Iterable[str], primes: Mapping[str, int]) -> Phrase:
        return joined(", ", (Phrase(notation.name(name), notation.prime * primes[name]) for name in names))

    def term(one: Term, primes: Mapping[str, int]) -> Phrase:
        if isinstance(one, Probability):
            given = Phrase(notation.bar, listed(one.given, primes)) if one.given else ""
            return Phrase(notation.probability, "(", listed(one.of, primes), given, ")")
        inner = dict(primes)
        for name in one.over:
            inner[name] = primes.get(name, -1) + 1
            while inner[name] and any(name + mark * inner[name] in taken for mark in "′'"):
                inner[name] += 1
        start, end = notation.sum if one.over[1:] or not one.over[0].isalnum() else notation.sum_of_one
        return Phrase(start, listed(one.over, inner), end, product(one.body, inner))

    def row(terms: tuple[Term, ...], primes: Mapping[str, int]) -> Phrase:
        pieces = [term(one, primes) for one in terms]
        for place, one in enumerate(terms[:-1]):  # a sum reaches as far to the right as it can
            if isinstance(one, Sum):
                pieces[place] = Phrase(notation.group[0], pieces[place], notation.group[1])
        return joined(notation.space, pieces or ["1"])

    def product(one: Product, primes: Mapping[str, int]) -> Phrase:
        if not one.below:
            return row(one.above, primes)
        start, middle, end = notation.ratio
        return Phrase(start, row(one.above, primes), middle, row(one.below, primes), end)

    return product(estimand, dict.fromkeys(outer, 0))
