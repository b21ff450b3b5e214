"""The definitions, sentences and tables of Messages, against finite differences of the factors' CDFs."""

import math
import re
from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from tests.explorer.test_messages_tab import Tab
from tests.oracles.formulas import names_in
from tests.oracles.mixed import frank_cdf
from tests.oracles.printed import check_equations, number, parse

STEP = 0.01
GRAPHS = [
    "dag { X -> M -> Y; X <-> Y }",
    "dag { Z -> X -> Y; X <-> Y <-> W }",
    "dag { A <-> B <-> C <-> D <-> A; A -> C }",
    "dag { A <-> B <-> C; D }",
]


class Calculus:
    """Functions of a point, which maps each variable to its coordinate. A level has a ``below`` one too."""

    def __init__(self, tab):
        model, x = tab.walk.model, tab.walk.x
        self.model, self.point, self.below, self.shares = model, {}, {}, {}
        if isinstance(model, cdn.CDN):
            self.functions = {name: partial(sigmoid, factor) for name, factor in model.factors.items()}
            for name, at in x.items():
                ends = [-np.inf, *model.ordinal[name].cutpoints, np.inf] if name in model.levels else None
                self.place(name, ends[int(at) : int(at) + 2] if ends else [at])
            return
        self.functions = {f"C{i}": partial(frank, copula) for i, copula in enumerate(model.copulas, 1)}
        self.ranks, self.degrees = {}, {v: sum(v in c.variables for c in model.copulas) for v in x}
        for name, marginal in model.marginals.items():
            ranks, density = conditional(marginal, float(x[name]), [float(x[v]) for v in marginal.parents])
            degree, self.ranks[name] = self.degrees[name], ranks[-1]
            self.shares[name] = (1 if len(ranks) > 1 else density / ranks[0] / degree) if degree else density
            if degree:
                self.place(name, [math.log(u) / degree if u else -np.inf for u in ranks])

    def place(self, name, ends):
        self.point[name] = ends[-1]
        self.below |= {name: ends[0]} if len(ends) > 1 else {}

    def changed(self, function, by, point):
        """The derivative or difference by each of these variables."""
        if not by:
            return function(point)
        name, at = by[0], point[by[0]]
        step = STEP * (1 if isinstance(self.model, cdn.CDN) else min(-at, 1))
        ends, width = (
            ((self.below[name], at), 1) if name in self.below else ((at - step, at + step), 2 * step)
        )
        low, high = (self.changed(function, by[1:], point | {name: end}) for end in ends)
        return (high - low) / width

    def product(self, names):
        return lambda point: math.prod(self.functions[name](point) for name in names)

    def read(self, text):
        """The function that is printed as, say, ∂_{A}[φ1(A, B) τ_{1}(A)]."""
        operators, inside = re.search(r"((?:[∂Δ]_\{.*?\})+)\[(.*)\]", text).groups()
        for sign, names in re.findall(r"([∂Δ])_\{(.*?)\}", operators):
            assert all((name in self.below) == (sign == "Δ") for name in names_in(names))
        tables = [name.strip("⟨⟩") for name in re.findall(r"(⟨\w+⟩|τ_\{\d+\})(?=\(| |$)", inside)]
        return partial(self.changed, self.product(tables), names_in(operators))


def sigmoid(factor, point):
    return 1 / (1 + np.exp(-np.multiply(factor.weights, [point[v] for v in factor.variables])).sum())


def frank(copula, point):
    return frank_cdf([math.exp(point[v]) for v in copula.variables], copula.theta)


def conditional(marginal, x, parents):
    """The u of a value, or both ends of a level's, and the density or mass."""
    if hasattr(marginal, "pmf"):
        cdf = [0, *np.cumsum(marginal.probabilities[*map(int, parents)])]
    elif hasattr(marginal, "cutpoints"):
        cdf = [0, *stats.norm.cdf(np.subtract(marginal.cutpoints, np.dot(marginal.weights, parents))), 1]
    else:
        normal = stats.norm(marginal.intercept + np.dot(marginal.weights, parents), marginal.scale)
        return [normal.cdf(x)], normal.pdf(x)
    return cdf[int(x) : int(x) + 2], cdf[int(x) + 1] - cdf[int(x)]


def model_of(seed):
    rng = np.random.default_rng(seed)
    if seed % 3:
        graph = cdn.parse_graph(GRAPHS[seed % 4])
        return cdn.random_model(graph, {name: 3 for name in graph.nodes if rng.random() < 0.4}, rng)
    scopes = ["ABC", "CD", "B"] if seed % 2 else ["AB", "BC", "CD", "DA"]
    levels = {name: cdn.Ordinal(3) for name in "ABCD" if rng.random() < 0.4}
    return cdn.CDN([cdn.Sigmoid(list(s), rng.uniform(0.5, 2, len(s))) for s in scopes], ordinal=levels)


def near(value):
    return pytest.approx(value, rel=3e-3, abs=1e-7)


def rows_of(card, label):
    tables = [table for table in card.find("table") if table.attributes["aria-label"] == label]
    return [row.children for table in tables for row in table.find("tbody")[0].find("tr")]


@pytest.mark.parametrize("seed", range(18))
def test_every_definition_sentence_and_table_is_true(seed):
    tab = Tab(model_of(seed))
    calculus, seen = Calculus(tab), set()
    for html in tab.cards():
        [card], shown = parse(html).find("card"), dict(check_equations(html))
        for check in (definitions, meaning, marginals, conditionals):
            seen |= {check} if check(calculus, card, shown, tab.walk) else set()
    assert seen >= {definitions, conditionals}
    assert (meaning in seen, marginals in seen) == (tab.walk.trace.is_tree, bool(calculus.shares))


def definitions(calculus, card, shown, walk):
    """The goal, and each cluster's table with the entries that follow from it."""
    for line in card.find("definition"):
        left, right = line.formula.split(" = ")
        function = calculus.read(right)
        if left.startswith("p("):
            shares = math.prod(calculus.shares.values()) if right.startswith("(∏_{v} r_{v})") else 1
            assert shares * function(calculus.point) == near(float(walk.model.pdf(walk.x)))
            continue
        calculus.functions[left.partition("(")[0]] = function
        for entry in (equation.find("left")[0] for equation in card.find("equation")):
            operators, _, arguments = entry.formula.partition("τ")
            lowered = {v: calculus.below[v] for v in re.findall(r"⟨(\w+)⟩\}?\^\{−\}", arguments)}
            value = calculus.changed(function, names_in(operators), calculus.point | lowered)
            assert shown[entry.text] == near(value)
    return card.find("definition")


def meaning(calculus, card, shown, walk):
    """What a factor's message is said to be."""
    said = re.search(r"μ is the \w+ of (.*) at the point, jointly with ⟨(\w+)⟩ at most", card.formula)
    if said:
        mu, lam = (equation.find("left")[0] for equation in card.find("equation")[:2])
        factor, variable = names_in(mu.formula)
        tree = nx.Graph([(name, v) for name, f in walk.network.factors.items() for v in f.variables])
        tree.remove_edge(factor, variable)
        side = calculus.product(nx.node_connected_component(tree, factor) & calculus.functions.keys())
        assert shown[mu.text] == near(calculus.changed(side, names_in(said[1]), calculus.point))
        assert shown[lam.text] == near(calculus.changed(side, [said[2], *names_in(said[1])], calculus.point))
        if below := re.search(r"with μ\^\{−\} = (.*)\.", card.text):
            assert number(below[1]) + shown[lam.text] == near(shown[mu.text])
    return said


def marginals(calculus, card, shown, walk):
    rows = [[cell.text for cell in row] for row in rows_of(card, "Marginals")]
    for name, degree, t, share in rows:
        assert (int(degree), number(share)) == (calculus.degrees[name], near(calculus.shares[name]))
        ends = [number(end.replace("∞", "inf")) for end in t.strip("(]–").split(", ") if end]
        assert ends == near([own[name] for own in (calculus.below, calculus.point) if name in own])
    return rows


def conditionals(calculus, card, shown, walk):
    """Each conditional CDF, and the value of its own argument at which it is listed."""
    rows = rows_of(card, "Conditional CDFs")
    top = np.inf if isinstance(walk.model, cdn.CDN) else 0
    for symbol, at, value, _ in rows:
        name = names_in(symbol.formula)[0]
        others = [v for v in calculus.point if v != name]
        joint = partial(calculus.changed, calculus.product(walk.network.factors), others)
        assert number(value.text) == near(joint(calculus.point) / joint(calculus.point | {name: top}))
        if symbol.text.startswith("F(u_"):
            rank, own = re.fullmatch(rf"u_\{{{name}\}} = (\S+) where {name} is (\S+)", at.text).groups()
            assert (number(rank), number(own)) == near((calculus.ranks[name], float(walk.x[name])))
        else:
            assert number(at.text) == near(float(walk.x[name]))
    return rows
