"""The formulas of factors, copulas and marginals, in the model's names and with their sliders' symbols."""

from collections.abc import Callable, Sequence

import htpy as h
from htpy import Node

from cdn_core.factors import formula_nodes
from cdn_core.factors.copula import MARGINALS
from cdn_core.factors.copulas.families import CopulaFactor
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import Family
from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import codings_of, support_of
from explorer.shell.typeset import call, fraction, joined, math, name, number, symbol
from explorer.views.terms import Indexed, after_bar

MAX_TERMS = 4


def factor_formula(title: str, factor: Family, of: Indexed) -> Node:
    """A factor's CDF."""
    first, *rest = (_typeset(line, factor.variables, of) for line in factor._formula())
    return _display([call(name(title), _each(factor.variables, name)), " = ", first], *rest)


def copula_formula(title: str, copula: CopulaFactor, of: Indexed) -> Node:
    """A mixed model's copula."""
    ranks = _each(copula.variables, lambda v: of("u", v))
    return _display([call(name(title), ranks), " = ", _typeset(copula._formula()[0], copula.variables, of)])


def marginal_formula(variable: str, model: MixedCDN, of: Indexed) -> Node:
    """A variable's distribution at given values of its parents."""
    marginal = model.marginals[variable]
    parents, kind, given = marginal.parents, marginal.key, _given(variable, model)

    codings, support = codings_of(marginal), support_of(marginal)

    def term(letter: str, parent: str) -> Node:
        if isinstance(coding := codings[parent], Support):
            return h.span(".term")[of(letter, parent), " ", _warp(coding, parent)]
        return h.span(".term")[
            call(of(letter, parent), name(parent)) if coding else [of(letter, parent), " ", name(parent)]
        ]

    def terms(letter: str, sign: str = " + ") -> Node:
        return bool(parents) and [sign, _each(parents, lambda v: term(letter, v), sign)]

    normal = call(h.i["N"], [h.i["b"], terms("w"), ", ", h.i["σ"], h.sup["2"]])
    own = name(variable) if support is None else _warp(support, variable, "*" * support.has_masses)
    drawn = [own, given and [" | ", given], " ~ "]
    if kind == "linear-gaussian":
        return _display([drawn, normal])
    if kind == "experts":
        gate = ["where ", h.i["π"], " ∝ ", call("exp", [h.i["a"], terms("g")])]
        return _display([drawn, "Σ", h.sub["experts"], " ", h.i["π"], " ", normal], gate)
    if kind == "softmax":
        chance = call(h.i["P"], [name(variable), " = ", h.i["k"]], given)
        return _display(
            [chance, " ∝ ", call("exp", [h.i["b"], terms("w")])], ["with each level’s own parameters"]
        )
    if kind == "table":
        return None  # it stands above its table
    at_most = call(h.i["P"], [name(variable), " ≤ ", h.i["k"]], given)
    return _display([at_most, " = ", call("Φ", [symbol("c", [h.i["k"]]), terms("w", " − ")])])


def _warp(support: Support, variable: str, mark: str = "") -> Node:
    """A variable's warp. The ``mark`` tells its value before it is rounded or held within its bounds."""
    x: Node = [name(variable), mark]
    start, stop = support.ends
    above = (
        [x, " − " if start > 0 else " + ", number(abs(start), 6)] if support.low is not None and start else x
    )
    if support.low is not None and support.high is not None:
        return call(
            ["Φ", h.sup["−1"]], above if stop - start == 1 else fraction(above, number(stop - start, 6))
        )
    if support.low is None and support.high is None:
        return x
    sign, distance = ("", above) if support.high is None else ("−", [number(stop, 6), " − ", x])
    if support.bend is None:
        inner: Node = call("log", distance)
    else:
        bend = number(support.bend, 6)
        inner = [bend, " ", call("log", [call("exp", fraction(distance, bend)), " − 1"])]
    return ["(", sign, inner, ")"] if sign else inner


def table_title(variable: str, model: MixedCDN) -> Node:
    """The probability that a variable's conditional table holds."""
    return call(h.i["p"], name(variable), _given(variable, model))


def _given(variable: str, model: MixedCDN) -> Node:
    parents = _each(model.marginals[variable].parents, name)
    return after_bar(parents, bool(confounded_ancestors(model.graph, variable)))


def _typeset(whole: formula_nodes.Formula, variables: Sequence[str], of: Indexed, variable: str = "") -> Node:
    """A family's formula as HTML; ``variable`` is that of the enclosing `Each`."""

    def inner(part: formula_nodes.Formula) -> Node:
        return _typeset(part, variables, of, variable)

    match whole:
        case str():
            return whole
        case list():
            return [inner(part) for part in whole]
        case formula_nodes.Argument():
            return name(variable)
        case formula_nodes.Symbol(letter, indexed, exponent):
            raised = inner(exponent) or None
            return of(letter, variable, raised) if indexed else symbol(letter, None, raised)
        case formula_nodes.Each(term, separator):
            return _each(variables, lambda own: _typeset(term, variables, of, own), separator)
        case formula_nodes.Scripts(base, below, above):
            return [inner(base), bool(below) and h.sub[inner(below)], bool(above) and h.sup[inner(above)]]
        case formula_nodes.Fraction(top, bottom):
            return fraction(inner(top), inner(bottom))
        case formula_nodes.Call(function, arguments, tall):
            return (_tall if tall else call)(inner(function), inner(arguments))
        case formula_nodes.Term(part):
            return h.span(".term")[inner(part)]
        case Distribution():  # such as "Gumbel(location 0, scale 1)"
            settings = ([f"{one.label} ", number(one.value)] for one in whole.parameters("", ()))
            return call(MARGINALS.get(whole.name, whole.name), joined(settings))


def _each(variables: Sequence[str], term: Callable[[str], Node], separator: str = ", ") -> list[Node]:
    if len(variables) <= MAX_TERMS:
        return joined(map(term, variables), separator)
    return joined([term(variables[0]), "…", term(variables[-1])], separator)


def _tall(function: Node, arguments: Node) -> Node:
    """A call whose brackets are as high as a fraction."""
    return [function, h.span(".tall")["("], arguments, h.span(".tall")[")"]]


def _display(*lines: Node) -> Node:
    return h.div(".formula", data_row="formula", tabindex="0")[[h.div[math(line)] for line in lines]]
