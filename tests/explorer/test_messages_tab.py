"""The Messages tab without a browser. What it prints is read back and checked against the factors."""

import itertools
import math
import re
from functools import partial

import htpy as h
import networkx as nx
import numpy as np
import pytest
from bokeh.document import Document as BokehDocument

from cdn_core.drawing.diagram import NO_MARKS, edge_id
from cdn_core.factors.catalogue import default_factor
from cdn_core.factors.roles import Interval, Value
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.working.network import network_at
from cdn_core.models.working.sum_product import has_tables
from explorer.shell.work import Latest
from explorer.state.edits.claim_edits import with_claim, with_evidence
from explorer.state.opening import blank, examples
from explorer.state.settings import Showing
from explorer.state.tab_settings import MessagesSettings
from explorer.state.workspace import Workspace
from explorer.tabs.messages.messages_tab import messages_tab
from explorer.tabs.messages.notation import from_log
from explorer.tabs.messages.request import WalkRequest, answer
from tests.explorer.page_driver import PageDriver
from tests.oracles.networks import CASES, on_edges
from tests.oracles.printed import check_equations, parse

DOCUMENTS = {
    **{key: document for key, document in examples().items() if not has_tables(document.model)},
    **{name: model for name, (model, _) in CASES.items()},
    "ordinal ADMG": random_model(ADMG([], [("A", "C")], [("A", "B"), ("B", "C")]), 3, rng=0),
    "DAG": random_model(ADMG([], [("A", "B")]), rng=0),
    "lone variable": CDN([], ["A"]),
}


class Tab(PageDriver):
    def __init__(self, source, claim=None, **settings):
        if not isinstance(source, Document):
            positions = {
                v: (9.0 * i, 0.0) for i, v in enumerate([*source.variables, *getattr(source, "factors", ())])
            }
            source = Document(source.graph.kind.key, source, positions)
        if claim:
            source = with_claim(source, claim)
        super().__init__(
            Workspace(MessagesSettings.changed(source, **settings)), messages_tab, tab="messages"
        )
        assert self.workspace.notice is None

    def press(self, key, value=None):
        self.use(key, value)
        assert self.workspace.notice is None

    def cards(self):
        """Step from here to the end."""
        while True:
            yield self.html
            if self.place[0] == self.place[1]:
                return
            self.press("next")

    @property
    def place(self):
        return tuple(map(int, re.search(r">(\d+) of (\d+)<", self.html).groups()))

    @property
    def text(self):
        return parse(self.html).find("card")[0].text

    @property
    def marks(self):
        return self.workspace.tab_marks["messages"]

    @property
    def walk(self):
        return answer(WalkRequest.of(self.workspace.document), None).walk


def factor_value(symbol, network):
    """What a printed symbol such as ∂_{A}Δ_{B}f(A, B, C^{−}) means, from the factor alone; else None."""
    parts = re.fullmatch(r"(?:∂_\{(.*?)\})?(?:Δ_\{(.*?)\})?(\w+)\((.*)\)", symbol)
    name = parts and (f"Φ({parts[4].removesuffix('^{−}')})" if parts[3] == "Φ" else parts[3])
    if name not in network.factors:
        return None
    factor, (derived, differenced) = (
        network.factors[name],
        (by.split(",") if by else [] for by in parts.groups()[:2]),
    )
    roles = {**network.roles, **network.level_roles} if isinstance(factor, Table) else network.roles
    arguments = dict(zip(factor.variables, parts[4].split(", "), strict=True))
    assert all(isinstance(roles[v], Value) for v in derived)
    assert all(isinstance(roles[v], Interval) for v in differenced)
    total = 0.0
    for lows in itertools.product((0, 1), repeat=len(differenced)):
        lowered = {
            *itertools.compress(differenced, lows),
            *(v for v in arguments if arguments[v].endswith("^{−}")),
        }
        x = [
            np.inf if text == "∞" else roles[v].arrays[0 if v in lowered else -1]
            for v, text in arguments.items()
        ]
        wrt = tuple(i for i, v in enumerate(factor.variables) if v in derived)
        total += (-1) ** sum(lows) * math.exp(factor.log_partial([np.reshape(at, 1) for at in x], wrt)[0])
    return total


@pytest.mark.parametrize("marginalise", [False, True])
@pytest.mark.parametrize("key", DOCUMENTS)
def test_every_printed_formula_gives_its_printed_number(key, marginalise):
    source = DOCUMENTS[key]
    model = getattr(source, "model", source)
    tab = Tab(source, absent_variables=model.variables[1:2] if marginalise else ())
    x = tab.walk.x
    network, values = network_at(model, x), {}
    left_of_goal = parse(tab.html).find("definition")[0].text.partition(" = ")[0]
    for html in tab.cards():
        assert "differs" not in html
        for symbol, value in check_equations(html):
            assert values.setdefault(symbol, value) == pytest.approx(value, rel=1e-3, abs=0), symbol
    of_factors = {symbol: factor_value(symbol, network) for symbol in values}
    of_factors = {symbol: value for symbol, value in of_factors.items() if value is not None}
    assert bool(of_factors) == bool(network.factors)
    for symbol, expected in of_factors.items():
        assert values[symbol] == pytest.approx(expected, rel=5e-4, abs=1e-14), symbol
    [density] = [value for symbol, value in values.items() if symbol == left_of_goal]
    assert density == pytest.approx(float(model.pdf(x)), rel=5e-4)
    for symbol, value in values.items():
        if (found := re.match(r"F\((\w+)( \||\))", symbol)) and not model.graph.directed:
            rest = {name: at for name, at in x.items() if name != found[1]}
            assert value == pytest.approx(float(model.cdf({found[1]: x[found[1]]}, given=rest)), rel=5e-4)


def test_a_message_lights_its_edge_and_points_along_it():
    tab = Tab(examples()["message-tree"])
    tab.press("step:3")
    edge = edge_id("plain", "g", "Y")
    assert (tab.marks.lit, tab.marks.flows) == ({"g", "Y", edge}, {edge: "Y"})
    assert "is the density of U and X" in tab.text
    tab.press("root", "U")
    routes = [tuple(tab.marks.flows.items()) for _ in tab.cards()]
    assert ((edge, "g"),) in routes


def test_clusters_are_lit_and_costed():
    tab = Tab(CASES["loop"][0])
    found = tab.walk.trace
    assert f"It takes {found.cost} multiplications" in tab.text
    assert 'data-key="root"' not in tab.html
    for cluster in found.clusters:
        tab.press("next")
        assert tab.marks.lit >= {*cluster.variables, *cluster.factors}
        assert f"in {cluster.cost} multiplication" in tab.text


@pytest.mark.parametrize("key", ["ordinal tree", "ordinal loop", "ordinal ADMG"])
def test_sum_product_stands_beside_an_ordinal_result(key):
    text = Tab(DOCUMENTS[key], step=-1).text
    assert "Sum-product on the latent factor graph" in text
    assert text.count("✓ agrees") == text.count("addition") == 2


def test_playing_is_no_undo_step_and_stops_at_the_density_or_on_leaving():
    tab = Tab(examples()["message-tree"])
    workspace = tab.workspace
    workspace.bokeh_document, booked = BokehDocument(), []
    workspace.bokeh_document.add_timeout_callback = lambda tick, _: booked.append(tick)
    tab.press("play")
    while booked:
        booked.pop()()
    assert tab.place == (6, 12)
    assert ">Play<" in tab.html
    assert not workspace.history.past

    def close_tab():
        with workspace.handling():
            workspace.show(tab="text")

    for stop in (partial(tab.press, "play"), close_tab, partial(workspace._end, None)):
        with workspace.handling():
            workspace.show(tab="messages")
        tab.press("play")
        step = MessagesSettings.of(workspace.document).step
        stop()
        booked.pop()()
        assert not booked
        assert MessagesSettings.of(workspace.document).step == step


def test_the_point_can_be_moved_and_stale_settings_are_ignored():
    tab = Tab(CASES["hybrid"][0], root_variable="gone", point_variables={"gone": 1, "B": 99}, step=999)
    assert tab.walk.x["B"] == "high"
    assert tab.place[0] == tab.place[1]
    tab.press("point:A", "0.25")
    tab.press("point:B", "1")
    assert (tab.walk.x["A"], tab.walk.x["B"]) == (0.25, "mid")
    assert not tab.workspace.history.past


def test_a_singular_model_offers_a_way_on():
    tab = Tab(CDN([default_factor("minimum", ["A", "B"]), Sigmoid(["B", "C"])]))
    assert "no joint density" in tab.text
    assert tab.marks == NO_MARKS
    tab.press("untie")
    tab.press("density")
    assert "✓ agrees" in tab.text
    assert list(tab.walk.x) == ["A", "C"]


def test_an_impossible_point_has_probability_zero_and_says_what_is_undefined():
    tab = Tab(
        CDN([Table(["A", "B"], [[0.5, 0], [0.5, 0]]), Table(["C"], [0.5, 0.5])]), point_variables={"B": 1}
    )
    shown = dict(pair for html in tab.cards() for pair in check_equations(html))
    assert shown["p(A, B, C)"] == 0
    assert "undefined" in tab.text


@pytest.mark.parametrize("far", [-1e30, -45, 9, 45, 1e30])
@pytest.mark.parametrize("key", ["tree", "loop", "hybrid", "two-copulas", "verma"])
def test_a_point_far_in_a_tail_prints_numbers(key, far):
    source = DOCUMENTS[key]
    first = getattr(source, "model", source).variables[:2]
    for html in Tab(source, point_variables=dict.fromkeys(first, far)).cards():
        assert not re.search(r"\bnan\b|differs|fault", html)


def test_empty_and_too_wide_models_say_so():
    assert "Draw a variable" in Tab(blank("admg")).html
    assert "Tick one" in Tab(CDN([], ["A"]), absent_variables=["A"]).text
    assert "exponential in the width" in Tab(on_edges(nx.complete_graph(30))).text


@pytest.mark.parametrize(
    "graph", [nx.path_graph(300), nx.star_graph(299), nx.grid_2d_graph(6, 6), nx.complete_graph(12)]
)
def test_large_models_stay_compact(graph):
    model = on_edges(graph)
    tab = Tab(model)
    for key in ("next", "density", "back"):
        tab.press(key)
        check_equations(tab.html)
        assert len(tab.html) < 100_000
    tab.press("next")
    log = float(model.logpdf(tab.walk.x))
    assert printed(log, 4) in tab.text


def printed(log, digits):
    return parse(str(h.span[from_log(log, digits)])).text


def test_numbers_beyond_a_double_keep_their_digits():
    assert printed(math.log(2.5) - 900 * math.log(10), 4) == "2.5 × 10^{−900}"


def test_names_stay_text():
    tab = Tab(CDN({"$$f$$": Sigmoid(["<b>x</b>", 'a"b\\c'])}))
    for html in tab.cards():
        assert "<b>x" not in html
        assert "&lt;b&gt;x" in html


def test_another_models_walk_is_neither_shown_nor_lit_while_this_ones_is_computed(monkeypatch):
    tab = Tab(examples()["message-tree"], step=3)
    monkeypatch.setattr(Latest, "request", lambda *_: None)
    tab.do(tab.workspace.load, Showing.changed(examples()["chain"], tab="messages"))
    assert "Working…" in tab.html and "card" not in tab.html and tab.marks == NO_MARKS


def test_the_point_and_the_root_are_the_questions():
    tab = Tab(examples()["chain"], Claim.of("X1", "X3", {"X2": 0.5}), step=-1)
    assert tab.walk.x["X2"] == 0.5 and "The root X1" in tab.text
    assert tab.marks.roles == {"X1": "a", "X3": "b", "X2": "value"}
    tab.press("point:X3", "0.25")
    assert tab.walk.x["X3"] == 0.25 and not tab.workspace.history.past
    tab.press("point:X2", "1.5")
    tab.press("root", "X3")
    assert tab.document.claim == Claim.of("X3", "X1", {"X2": 1.5}) and "The root X3" in tab.text
    point = tab.walk.x
    tab.press("root", "X2")
    assert (tab.document.claim, tab.walk.x) == (Claim("X2", "X1"), point)
    tab.do(tab.workspace.undo).edit(with_evidence, "X3", -1.0)
    assert (tab.walk.x["X2"], tab.walk.x["X3"]) == (1.5, -1)


def test_a_point_of_the_tabs_own_ignores_the_question_until_it_follows():
    claim = Claim.of("X1", "X3", {"X2": 0.5})
    tab = Tab(examples()["chain"], claim, point_variables={"X2": 2}, step=-1)
    assert tab.walk.x["X2"] == 2 and "The root X3" in tab.text
    tab.press("root", "X2")
    tab.press("point:X2", "1")
    assert tab.document.claim == claim and "The root X2" in tab.text
    tab.press("follow", True)
    point = tab.walk.x
    assert point["X2"] == 0.5 and "The root X1" in tab.text
    tab.press("follow", False)
    tab.edit(with_evidence, "X2", 3.0)
    assert tab.walk.x == point and "The root X1" in tab.text


@pytest.mark.parametrize("key", ["tree", "loop", "hybrid", "ordinal tree", "ordinal loop"])
@pytest.mark.parametrize("bounded", [slice(1, 2), slice(0, 2), slice(1, None)])
def test_a_bound_in_the_question_is_not_differentiated(key, bounded):
    model = DOCUMENTS[key]
    at_most = {v: model.levels[v][0] if v in model.levels else 0.3 for v in model.variables[bounded]}
    tab = Tab(model, Claim.of((), (), at_most=at_most))
    x, shown = tab.walk.x, {}
    assert not x.keys() & at_most.keys()
    for html in tab.cards():
        assert "differs" not in html
        shown |= check_equations(html)
    [density] = [value for symbol, value in shown.items() if symbol.startswith("p(") and "≤" in symbol]
    assert density == pytest.approx(float(model.pdf(x, at_most=at_most) * model.cdf(at_most)), rel=5e-4)
    for symbol, value in shown.items():
        if found := re.match(r"F\((\w+) \|", symbol):
            rest = {name: at for name, at in x.items() if name != found[1]}
            expected = model.cdf({found[1]: x[found[1]]}, given=rest, at_most=at_most)
            assert value == pytest.approx(float(expected), rel=5e-4)


def test_a_continuous_dag_is_its_product_of_conditionals():
    model = random_model(ADMG(list("ABC"), [("A", "C"), ("B", "C")]), {"B": 2}, rng=0)
    tab = Tab(model, Claim.of("A", "B", {"C": 0.5}))
    x, cards = tab.walk.x, list(tab.cards())
    assert "p(A, B, C) = p(A) P(B) p(C | A, B)" in parse(cards[0]).text
    assert not re.search("copula|marginal|bidirected", " ".join(parse(html).text for html in cards))
    shown = dict(check_equations(cards[1]))
    expected = model.pdf({"C": 0.5}, given={"A": x["A"], "B": x["B"]})
    assert shown["p(C | A, B)"] == pytest.approx(float(expected), rel=5e-4)
