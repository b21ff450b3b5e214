"""The formula of each family, in the model's own names and with the symbols of its sliders."""

from collections.abc import Callable, Sequence

import htpy as h
from htpy import Node

from cdn_core.factors.catalogue import family_of
from cdn_core.factors.copula import MARGINALS, Copula
from cdn_core.factors.copulas.families import CopulaFactor
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import Family
from cdn_core.factors.minimum import Minimum
from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.models.mixed.editing import kind_of
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from explorer.shell.typeset import call, fraction, joined, math, name, number, symbol
from explorer.views.terms import Indexed, after_bar

MAX_TERMS = 4

_THETA, _ETA, _MU, _SIGMA = (h.i[letter] for letter in "θημσ")
_INVERSE = ["Φ", h.sup["−1"]]


def factor_formula(title: str, factor: Family, of: Indexed) -> Node:
    """A factor's CDF."""
    variables, key = factor.variables, family_of(factor)
    left = [call(name(title), _each(variables, name)), " = "]
    if isinstance(factor, Copula):
        margins = _each(variables, lambda v: [of("u", v), " = ", call(of("H", v), name(v))])
        return _display([left, _copula(factor, of)], ["where ", margins])
    if isinstance(factor, Minimum):
        least = fraction([call("min", _each(variables, name)), " − ", _MU], _SIGMA)
        base = ["where ", h.i["G"], " is the CDF of ", _distribution(factor.base)]
        return _display([left, _tall(h.i["G"], least)], base)
    if key == "gaussian":
        scores = _each(variables, lambda v: fraction([name(v), " − ", of("μ", v)], of("σ", v)))
        return _display([left, _tall(["Φ", len(variables) > 1 and h.sub[h.i["ρ"]]], scores)])
    if key == "sigmoid":
        terms = _each(variables, lambda v: _exp([of("w", v), "(", name(v), " − ", of("μ", v), ")"]), " + ")
        return _display([left, _power(["1 + ", terms], "−1")])
    if key == "gumbel":
        terms = _each(variables, lambda v: _exp(["(", name(v), " − ", _MU, ")/(", _SIGMA, _ETA, ")"]), " + ")
        return _display([left, call("exp", ["−", _power(terms, _ETA)])])
    return _display([left, "the sum of the cells up to (", _each(variables, name), ")"])


def copula_formula(title: str, copula: CopulaFactor, of: Indexed) -> Node:
    """A mixed model's copula."""
    ranks = _each(copula.variables, lambda v: of("u", v))
    return _display([call(name(title), ranks), " = ", _copula(copula, of)])


def marginal_formula(variable: str, model: MixedCDN, of: Indexed) -> Node:
    """A variable's distribution at given values of its parents."""
    marginal = model.marginals[variable]
    parents, kind = marginal.parents, kind_of(marginal)
    given = after_bar(_each(parents, name), bool(confounded_ancestors(model.graph, variable)))

    def terms(letter: str, sign: str = " + ") -> Node:
        return bool(parents) and [
            sign,
            _each(parents, lambda v: h.span(".term")[of(letter, v), " ", name(v)], sign),
        ]

    normal = call(h.i["N"], [h.i["b"], terms("w"), ", ", _SIGMA, h.sup["2"]])
    drawn = [name(variable), given and [" | ", given], " ~ "]
    if kind == "linear-gaussian":
        return _display([drawn, normal])
    if kind == "experts":
        gate = ["where ", h.i["π"], " ∝ ", call("exp", [h.i["a"], terms("g")])]
        return _display([drawn, "Σ", h.sub["experts"], " ", h.i["π"], " ", normal], gate)
    if kind == "table":
        return _display(call(h.i["P"], name(variable), given))
    at_most = call(h.i["P"], [name(variable), " ≤ ", h.i["k"]], given)
    return _display([at_most, " = ", call("Φ", [symbol("c", [h.i["k"]]), terms("w", " − ")])])


def _distribution(distribution: Distribution) -> Node:
    """Such as "Gumbel(location 0, scale 1)"."""
    settings = ([f"{one.label} ", number(one.value)] for one in distribution.parameters("", ()))
    return call(MARGINALS.get(distribution.name, distribution.name), joined(settings))


def _copula(copula: CopulaFactor, of: Indexed) -> Node:
    variables = copula.variables
    if len(variables) == 1:
        return of("u", variables[0])
    if copula.family == "gaussian":
        return call(["Φ", h.sub[h.i["ρ"]]], _each(variables, lambda v: call(_INVERSE, of("u", v))))
    if copula.theta == 0:  # the limit of Frank's and Clayton's formulas, which would divide by it
        return _each(variables, lambda v: of("u", v), " ")
    if copula.family == "clayton":
        terms = _each(variables, lambda v: of("u", v, ["−", _THETA]), " + ")
        return _power([terms, f" − {len(variables) - 1}"], ["−1/", _THETA])
    if copula.family == "gumbel":
        terms = _each(variables, lambda v: _power(["−ln ", of("u", v)], _THETA), " + ")
        return h.span(".term")[call("exp", ["−", _power(terms, ["1/", _THETA])])]
    top = _each(variables, lambda v: ["(", _exp([_THETA, of("u", v)]), " − 1)"], "")
    bottom = [_exp(_THETA), " − 1"]
    ratio = fraction(top, _power(bottom, str(len(variables) - 1)) if len(variables) > 2 else bottom)
    return h.span(".term")["−", fraction("1", _THETA), _tall("ln", ["1 + ", ratio])]


def _each(variables: Sequence[str], term: Callable[[str], Node], separator: str = ", ") -> list[Node]:
    if len(variables) <= MAX_TERMS:
        return joined(map(term, variables), separator)
    return joined([term(variables[0]), "…", term(variables[-1])], separator)


def _exp(negated: Node) -> Node:
    return [h.i["e"], h.sup["−", negated]]


def _power(base: Node, exponent: Node) -> Node:
    return ["(", base, ")", h.sup[exponent]]


def _tall(function: Node, arguments: Node) -> Node:
    """A call whose brackets are as high as a fraction."""
    return [function, h.span(".tall")["("], arguments, h.span(".tall")[")"]]


def _display(*lines: Node) -> Node:
    return h.div(".formula", data_row="formula", tabindex="0")[[h.div[math(line)] for line in lines]]
