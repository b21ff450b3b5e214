"""A walk's equations, typeset in the model's own names and again in numbers."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import htpy as h
from htpy import Node

from cdn_core.graphs.names import in_words
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.working.walk import Equation, Operand, Quantity, Walk
from explorer.shell import typeset

MAX_ARGUMENTS = 6
_PLAIN_LOG = 700.0


def from_log(log: float, digits: int = 4) -> Node:
    """The number with this logarithm, even if it is beyond a double."""
    if not math.isfinite(log) or abs(log) < _PLAIN_LOG:
        return typeset.number(math.exp(log), digits)
    power, rest = divmod(log / math.log(10), 1)
    # A logarithm this large has few digits left for the mantissa, or none.
    digits = min(digits, 14 - len(f"{abs(power):.0f}"))
    mantissa = [typeset.number(10**rest, digits), " × "] if digits > 0 else None
    return [mantissa, "10", h.sup[typeset.number(power, 14)]]


def name(text: str) -> Node:
    """A name in a sentence."""
    return typeset.math(typeset.name(text))


def listed(names: Sequence[str]) -> Node:
    """Names as prose lists them."""
    known = set(names)
    return [name(part) if part in known else part for part in in_words(names).parts]


def intervention(do: Mapping[str, float | str]) -> Node:
    """Such as do(X = 1), or nothing if no variable is set."""
    terms: list[Node] = [[typeset.name(v), "\xa0=\xa0", _value(value)] for v, value in do.items()]
    return typeset.call("do", _cut(terms)) if terms else None


def _value(value: float | str) -> Node:
    return h.bdi[value] if isinstance(value, str) else typeset.number(value, 5)


def _route(source: str, target: str) -> Node:
    return [typeset.name(source), "→", typeset.name(target)]


class Notation:
    """Writes the quantities of one walk. A mixed model's copulas take each variable on the scale t."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._types = walk.model.types
        self.mixed = isinstance(walk.model, MixedCDN)
        self.of_ranks = bool(walk.model.graph.directed)
        """Whether the conditional CDFs are those of the u's, and not of the variables."""
        self.measure = "probability" if all(self._types[name].discrete for name in walk.x) else "density"

    def equation(self, equation: Equation) -> Node:
        """The left side, the right side in symbols, the same in numbers, and the result."""
        result = h.b(".result")[from_log(equation.left.log)]
        if equation.terms is None:
            what = f"a sum of {equation.count:,} products" if equation.count > 1 else "a product"
            right: Node = [h.span(".words")[f"= {what}, too long to write out"], " = ", result]
        elif not any(equation.terms):
            right = ["= ", result]
        else:
            symbols = h.span(".symbols")["= ", _sum(equation, self.quantity, " ")]
            several = sum(map(len, equation.terms)) + len(equation.over) > 1
            numbers = several and ["= ", h.span(".numbers")[_sum(equation, _number, " · ")], " "]
            right = [symbols, " ", h.span(".worked")[numbers, h.span(".term")["= ", result]]]
        return h.div(".equation.math")[h.span(".left")[self.quantity(equation.left)], h.span(".right")[right]]

    def quantity(self, quantity: Quantity) -> Node:
        """The symbol of a quantity."""
        kind, names = quantity.kind, quantity.names
        if kind == "message":
            letter = h.i["λ" if quantity.by else "μ"]
            return [letter, bool(quantity.lowered) and h.sup["−"], h.sub[_route(*names)]]
        if kind == "limit":
            return [typeset.symbol("μ", _route(*names)), "(∞)"]
        if kind in ("factor", "cluster"):
            return [self.operator(quantity.by), self.function(quantity, quantity.lowered)]
        if kind == "conditional":
            return self.conditional(*names)
        if kind == "density":
            point = _cut([*map(typeset.name, self._walk.x), *self._bounds()])
            return typeset.call(h.i["p"], point, intervention(self._walk.do))
        if kind == "share" and not self._walk.network.factors:
            return self.given_parents(*names)
        return typeset.symbol("λ" if kind == "part" else "r", typeset.name(*names))

    def conditional(self, variable: str) -> Node:
        """A variable's CDF given the others. With arrows it is a statement about the u's."""
        if self.of_ranks:
            return typeset.call(h.i["F"], self.rank(variable), ["other ", h.i["u"]])
        others = [typeset.name(v) for v in self._walk.x if v != variable] + self._bounds()
        return typeset.call(
            h.i["F"], typeset.name(variable), self._under_do(["the rest"] if len(others) > 3 else others)
        )

    def _under_do(self, given: list[Node]) -> Node:
        return typeset.joined(filter(None, [*given, intervention(self._walk.do)])) or None

    def given_parents(self, variable: str) -> Node:
        """A variable's density or probability given its parents."""
        parents = [typeset.name(v) for v in self._walk.model.graph.parents(variable)]
        letter = "P" if self._types[variable].discrete else "p"
        causes = self._walk.done.original.graph.parents(variable) if self._walk.done else ()
        do = intervention({v: value for v, value in self._walk.do.items() if v in causes})
        return typeset.call(
            h.i[letter], typeset.name(variable), _cut([*parents, do] if do else parents) or None
        )

    def value(self, variable: str) -> Node:
        """A variable's value at the point, or its bound."""
        return _value({**self._walk.x, **self._walk.at_most}[variable])

    def rank(self, variable: str) -> Node:
        """A variable's u."""
        return typeset.symbol("u", typeset.name(variable))

    def change(self, variables: Sequence[str]) -> str:
        """The word for what `operator` does."""
        words = {"finite difference" if self._types[v].discrete else "derivative" for v in variables}
        return " or ".join(sorted(words))

    def operator(self, variables: Sequence[str]) -> Node:
        """∂ for the continuous variables and Δ for the ordinal ones."""
        groups = {sign: [v for v in variables if self._types[v].discrete == (sign == "Δ")] for sign in "∂Δ"}
        return [
            [sign, h.sub[typeset.joined(map(typeset.name, group), ",")]]
            for sign, group in groups.items()
            if group
        ]

    def function(self, table: Quantity | Operand, lowered: Sequence[str] = ()) -> Node:
        """A factor or a cluster's table with its arguments. One without a value is its bound, or ∞."""
        [title] = table.names
        if table.kind == "cluster":
            symbol, scope = typeset.symbol("τ", title), self._walk.trace.clusters[int(title) - 1].scope
        else:
            drawn = self.mixed or title in self._walk.model.graph.factors
            symbol, scope = typeset.name(title) if drawn else "Φ", self._walk.network.factors[title].variables
        arguments = [[self._argument(v), v in lowered and h.sup["−"]] for v in scope]
        return typeset.call(symbol, typeset.joined(arguments)) if scope else symbol

    def _bounds(self) -> list[Node]:
        return [[typeset.name(v), " ≤ ", self.value(v)] for v in self._walk.at_most]

    def _argument(self, variable: str) -> Node:
        if variable in self._walk.at_most:
            return self.value(variable)
        if variable not in self._walk.x:
            return "∞"
        return typeset.symbol("t", typeset.name(variable)) if self.mixed else typeset.name(variable)


def _cut(parts: list[Node]) -> Node:
    return typeset.joined(parts if len(parts) <= MAX_ARGUMENTS else [parts[0], "…", parts[-1]])


def _number(quantity: Quantity) -> Node:
    return from_log(quantity.log)


def _sum(equation: Equation, write: Callable[[Quantity], Node], times: str) -> Node:
    def product(factors: Iterable[Quantity]) -> Node:
        return typeset.joined((h.span(".quantity")[write(each)] for each in factors), times)

    terms = [
        h.span(".term", data_zero=any(each.log == -math.inf for each in term))[product(term)]
        for term in equation.terms or ()
    ]
    top = typeset.joined(terms, " + ")
    return typeset.fraction(top, product(equation.over)) if equation.over else top
