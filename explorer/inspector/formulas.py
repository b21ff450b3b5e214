"""The formula of each family, in the model's own names and with the symbols of its sliders."""

from collections.abc import Callable, Sequence

import htpy as h
from htpy import Node

from cdn_core.factors.catalogue import family_of
from cdn_core.factors.copula import Copula
from cdn_core.factors.copulas.base import CopulaFactor
from cdn_core.factors.factor import Family
from cdn_core.factors.minimum import GUMBEL_BASE, Minimum
from cdn_core.models.mixed.editing import kind_of
from cdn_core.models.mixed.marginal import Marginal
from explorer.shell.typeset import call, fraction, joined, math, name, names, symbol

MOST_TERMS = 4

_THETA, _ETA, _MU, _SIGMA = (h.i[letter] for letter in "θημσ")
_INVERSE = ["Φ", h.sup["−1"]]


def factor_formula(title: str, factor: Family) -> Node:
    """A factor's CDF."""
    variables = factor.variables
    left = [call(name(title), _each(variables, name)), " = "]
    if isinstance(factor, Copula):
        margins = _each(variables, lambda v: call(_of("H", v), name(v)))
        return _display([left, call(h.i["C"], margins)], [h.i["C"], " = ", _copula(factor)])
    if isinstance(factor, Minimum):
        least = fraction([call("min", _each(variables, name)), " − ", _MU], _SIGMA)
        base = "Gumbel" if factor.base == GUMBEL_BASE else factor.base.name
        return _display([left, call(h.i["G"], least)], [h.i["G"], f" is the {base} CDF"])
    key = family_of(factor)
    if key == "gaussian":
        scores = _each(variables, lambda v: fraction([name(v), " − ", _of("μ", v)], _of("σ", v)))
        return _display([left, call(["Φ", len(variables) > 1 and h.sub[h.i["ρ"]]], scores)])
    if key == "sigmoid":
        terms = _each(variables, lambda v: _exp([_of("w", v), "(", name(v), " − ", _of("μ", v), ")"]), " + ")
        return _display([left, fraction("1", ["1 + ", terms])])
    if key == "gumbel":
        terms = _each(variables, lambda v: _exp(["(", name(v), " − ", _MU, ")/", _SIGMA, _ETA]), " + ")
        return _display([left, call("exp", ["−", _power(terms, _ETA)])])
    below = _each(variables, lambda v: [_of("Y", v), " ≤ ", name(v)])
    return _display([left, call(h.i["P"], below)])


def copula_formula(title: str, copula: CopulaFactor) -> Node:
    """A mixed model's copula."""
    return _display([call(name(title), _each(copula.variables, _u)), " = ", _copula(copula)])


def marginal_formula(variable: str, marginal: Marginal) -> Node:
    """A variable's distribution given its parents."""
    parents, kind = marginal.parents, kind_of(marginal)
    given = _each(parents, name)

    def line(start: Node, letter: str) -> Node:
        terms = _each(parents, lambda parent: [_of(letter, parent), " ", name(parent)], " + ")
        return joined([part for part in (start, terms) if part], " + ")

    normal = call(h.i["N"], [line([h.i["b"]], "w"), ", ", _SIGMA, h.sup["2"]])
    drawn = [name(variable), given and [" | ", given], " ~ "]
    if kind == "linear-gaussian":
        return _display([drawn, normal])
    if kind == "experts":
        gate = [h.i["π"], " ∝ ", call("exp", line([h.i["a"]], "g"))]
        return _display([drawn, "Σ", h.sub["experts"], " ", h.i["π"], " ", normal], gate)
    if kind == "table":
        return _display(call(h.i["P"], name(variable), given))
    shift = bool(parents) and [" − ", _grouped(line(None, "w"), len(parents) > 1)]
    at_most = call(h.i["P"], [name(variable), " ≤ ", h.i["k"]], given)
    return _display([at_most, " = ", call("Φ", [symbol("c", [h.i["k"]]), shift])])


def _copula(copula: CopulaFactor) -> Node:
    variables = copula.variables
    if len(variables) == 1:
        return _u(variables[0])
    if copula.family == "gaussian":
        return call(["Φ", h.sub[h.i["ρ"]]], _each(variables, lambda v: call(_INVERSE, _u(v))))
    if copula.family == "clayton":
        terms = _each(variables, lambda v: [_u(v), h.sup["−", _THETA]], " + ")
        return _power([terms, f" − {len(variables) - 1}"], ["−1/", _THETA])
    if copula.family == "gumbel":
        terms = _each(variables, lambda v: _power(["−ln ", _u(v)], _THETA), " + ")
        return call("exp", ["−", _power(terms, ["1/", _THETA])])
    top = _each(variables, lambda v: ["(", _exp([_THETA, _u(v)]), " − 1)"], "")
    bottom = [_exp(_THETA), " − 1"]
    ratio = fraction(top, _power(bottom, str(len(variables) - 1)) if len(variables) > 2 else bottom)
    return h.span(".whole")["−", fraction("1", _THETA), call("ln", ["1 + ", ratio])]


def _each(variables: Sequence[str], term: Callable[[str], Node], separator: str = ", ") -> list[Node]:
    if len(variables) <= MOST_TERMS:
        return joined(map(term, variables), separator)
    return joined([term(variables[0]), "…", term(variables[-1])], separator)


def _of(letter: str, variable: str) -> Node:
    return symbol(letter, names([variable]))


def _u(variable: str) -> Node:
    return _of("u", variable)


def _exp(negated: Node) -> Node:
    return [h.i["e"], h.sup["−", negated]]


def _power(base: Node, exponent: Node) -> Node:
    return ["(", base, ")", h.sup[exponent]]


def _grouped(terms: Node, needed: bool) -> Node:
    return ["(", terms, ")"] if needed else terms


def _display(*lines: Node) -> Node:
    attributes = {"data-row": "formula", "data-own-formula": True, "tabindex": "0"}
    return h.div(".formula", attributes)[[h.div[math(line)] for line in lines]]
