"""Estimands and Verma formulas, read back from their HTML and evaluated on the joint table, agree with do."""

import math
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.graphs.effect_marks import EffectMarks
from explorer.state.workspace import Workspace
from explorer.tabs.effect.effect_tab import effect_tab
from tests.explorer.asking import IndependencePage, asking
from tests.explorer.page_driver import PageDriver
from tests.oracles.formulas import names_in
from tests.oracles.interventions import distribution
from tests.oracles.mixed import inclusion_exclusion
from tests.oracles.printed import parse

TOKEN = re.compile(r"P\([^)]*\)|∑_\{[^}]*\}|\S")
VARIABLE = re.compile(r"⟨(.*?)⟩(′*)")
CLOSING = {"[": "]", "{": "}"}


def value_of(tokens, values, probability):
    """The product of the terms up to a closing bracket, and the tokens from there on."""
    total = 1.0
    while tokens and tokens[0] not in CLOSING.values():
        divides = tokens[0] == "/"
        token, *tokens = tokens[divides:]
        if token.startswith("∑"):
            bound = VARIABLE.findall(token)
            cases = (dict(zip(bound, case, strict=True)) for case in product((0, 1), repeat=len(bound)))
            terms, rests = zip(*(value_of(tokens, values | case, probability) for case in cases), strict=True)
            return total * sum(terms), rests[0]
        if token in CLOSING:
            factor, (closing, *tokens) = value_of(tokens, values, probability)
            assert closing == CLOSING[token]
        else:
            whole, given = (
                {v: values[v, p] for v, p in VARIABLE.findall(s)} for s in (token, token.partition("|")[2])
            )
            factor = probability(whole) / probability(given)
        total = total / factor if divides else total * factor
    return total, tokens


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("X <- Z -> Y; X -> Y", ["X"]),
        ("X -> M -> Y; X <-> Y", ["X"]),
        ("W -> Z -> X -> Y; W <-> X; W <-> Y", ["X"]),
        ("X1 -> Z -> X2 -> Y; X1 -> Y; Z <-> Y", ["X1", "X2"]),
        ("X -> A -> B -> Y; X <-> B; A <-> Y", ["X"]),
    ],
)
def test_the_printed_estimand_is_the_effect(text, x):
    model = cdn.random_model(cdn.parse_graph(f"dag {{ {text} }}"), levels=2, rng=3)
    document = replace(document_of(model), effect=EffectMarks(x, "Y"))
    page = PageDriver(Workspace(document), effect_tab, tab="effect").use("view:estimand")
    [printed], [latex] = (parse(page.html).find(part) for part in ("estimand", "textarea"))
    assert latex.text == cdn.identify(model, x, "Y").latex
    left, right = printed.formula.split(" = ")
    outcome, done = re.fullmatch(r"P\((.*)\s\|\s(do\(.*\))\)", left).groups()
    joint = inclusion_exclusion(model)

    def probability(point):
        return np.sum(joint[tuple(point.get(name, slice(None)) for name in model.variables)])

    proviso = re.search(r"at any value of (.*?)\.", page.text)
    free = [*x, "Y", *(re.findall("[A-Z]", proviso[1]) if proviso else ())]
    for case in product((0, 1), repeat=len(free)):
        point = dict(zip(free, case, strict=True))
        value, rest = value_of(TOKEN.findall(right), {(v, ""): k for v, k in point.items()}, probability)
        assert not rest
        assert math.isclose(value, distribution(model, names_in(outcome), done, point)[point["Y"]])


@pytest.mark.parametrize(
    "text",
    [
        "A -> B -> C -> D; B <-> D",
        "A -> B -> C -> D; C <-> A <-> D",
        "A -> B -> C -> D -> E; B <-> E; A <-> C",
    ],
)
def test_a_printed_verma_formula_is_its_quantity_and_ignores_its_cause(text):
    model = cdn.random_model(cdn.parse_graph(f"dag {{ {text} }}"), levels=2, rng=3)
    page = IndependencePage(asking(model, view="list", group="verma"))
    joint = inclusion_exclusion(model)

    def probability(point):
        return np.sum(joint[tuple(point.get(name, slice(None)) for name in model.variables)])

    lines = [each.formula for cell in parse(page.html).find("td") for each in cell.find("p")]
    assert len(lines) == len(list(cdn.verma_constraints(model))) > 0
    for line in lines:
        left, right, cause = re.fullmatch(r"(.*) = (.*) does not depend on ⟨(.*)⟩\.", line).groups()
        outcome, *seen = names_in(left.partition("do(")[0])
        for case in product((0, 1), repeat=len(model.variables)):
            point = dict(zip(model.variables, case, strict=True))
            value, rest = value_of(TOKEN.findall(right), {(v, ""): k for v, k in point.items()}, probability)
            assert not rest
            for at in (point | {cause: 0}, point | {cause: 1}):
                table = distribution(model, [*seen, outcome], left[left.index("do(") :], at)
                row = table[tuple(at[name] for name in seen)]
                assert math.isclose(value, row[at[outcome]] / row.sum())
