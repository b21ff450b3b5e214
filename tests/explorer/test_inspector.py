"""The inspector, driven through the controls that it renders."""

import random
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from markupsafe import Markup

import cdn_core as cdn
from cdn_core.drawing.diagram import edge_id
from cdn_core.formats.document import document_of
from cdn_core.formats.link import from_link, to_link
from cdn_core.graphs.claims import parse_claim
from cdn_core.graphs.views import own_diagram, view_names
from explorer.inspector.inspector_pane import Inspector
from explorer.state.workspace import Workspace
from explorer.views.formula import formula
from explorer.views.story import story
from tests.formats.documents import awkward_names, every_family, every_marginal

CHAIN = cdn.CDN([cdn.Gaussian(["A", "B"]), cdn.Sigmoid(["B", "C"])])
DIAMOND = "dag { A <-> B <-> C <-> A  B <-> D <-> C }"


def graph(text):
    return document_of(cdn.parse_graph(text))


class Controls(HTMLParser):
    """The attributes of each enabled control, by key; a list has its ``options``."""

    def __init__(self, html):
        super().__init__()
        self.found = {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "option":
            self.last["options"].append(attributes["value"])
        elif "data-key" in attributes and "disabled" not in attributes:
            assert attributes["data-key"] not in self.found
            self.last = self.found[attributes["data-key"]] = {"tag": tag, "options": [], **attributes}


class Bench:
    def __init__(self, document, *selection):
        self.workspace = Workspace(document)
        self.workspace.select(selection)
        inspector = Inspector(self.workspace)
        self.panes = [inspector.bar, inspector.body, formula(self.workspace), story(self.workspace)]

    @property
    def model(self):
        return self.workspace.document.model

    @property
    def text(self):
        return " ".join(Markup(pane.html).striptags() for pane in self.panes[:2])

    def controls(self):
        return {key: (pane, one) for pane in self.panes for key, one in Controls(pane.html).found.items()}

    def use(self, key, value=None):
        self.controls()[key][0]._handle_msg({"number": 1, "key": key, "value": value})

    def select(self, *parts):
        with self.workspace.handling():
            self.workspace.select(parts)

    def confirm(self):
        dialog, self.workspace.dialog = self.workspace.dialog, None
        with self.workspace.handling():
            if dialog.on_confirm:
                dialog.on_confirm()


def some_value(control, rng):
    kind = control.get("type")
    if control["tag"] == "select":
        return rng.choice(control["options"])
    if kind == "range":
        low, high = float(control["min"]), float(control["max"])
        return str(rng.choice([low, high, rng.uniform(low, high)]))
    if "data-number" in control:
        return rng.choice(["0", "1", "0.25", "0.6", "-3", "150", "0.001", ""])
    if kind == "text":
        return rng.choice(["<b>x</b>", "", " C1 ", "Y1", "7", "血压", 'a"b\\c', "1"])
    return "checked" not in control


STARTS = {
    "chain": lambda: document_of(CHAIN),
    "families": every_family,
    "marginals": every_marginal,
    "names": awkward_names,
    "diamond": lambda: graph(DIAMOND),
    "bow": lambda: graph("dag { Z -> X -> Y  X <-> Y  Z -> Y  Y <-> W }"),
    "one": lambda: graph("dag { A }"),
}


@pytest.mark.parametrize("start", STARTS)
def test_any_use_of_any_control_leaves_a_document_that_survives_a_link(start, caplog, seed=0, steps=70):
    bench, rng, changes = Bench(STARTS[start]()), random.Random(seed), 0
    workspace = bench.workspace
    for _ in range(steps):
        before = workspace.document
        if rng.random() < 0.3:
            diagram = own_diagram(before.model.graph, before.positions)
            parts = [part.id for part in (*diagram.nodes, *diagram.edges)]
            workspace.show(twin=rng.choice(list(view_names(before.model.graph))))
            bench.select(*rng.sample(parts, min(len(parts), rng.choice([0, 1, 1, 1, 3]))))
        controls, kinds = bench.controls(), {}
        for key in controls:
            kinds.setdefault(key.partition(":")[0], []).append(key)
        key = rng.choice(kinds[rng.choice(sorted(kinds))])
        bench.use(key, some_value(controls[key][1], rng))
        if workspace.dialog:
            bench.confirm()
        assert not caplog.records, key
        assert not any("<b>x" in pane.html for pane in bench.panes)
        assert from_link(to_link(workspace.document)) == workspace.document, key
        changes += workspace.document.model != before.model
        if not bench.model.variables:
            workspace.undo()
            bench.select()
    assert changes > steps // 10


def test_with_nothing_selected_the_first_factor_has_sliders_and_a_thumbnail():
    bench = Bench(document_of(CHAIN))
    picture = bench.panes[1].html.partition("<svg")[2].partition("</svg>")[0]
    bench.use("parameter:correlation.0.1", "-0.8")
    bench.use("parameter:mean.1:number", "150")
    assert bench.model.factors["φ1"] == cdn.Gaussian(["A", "B"], [0, 150], [[1, -0.8], [-0.8, 1]])
    assert "<path" in picture
    assert picture not in bench.panes[1].html
    assert float(bench.controls()["parameter:mean.1"][1]["max"]) == 500
    bench.use("parameter:sd.0:number", "0")
    assert "above 0" in bench.workspace.notice.text


def test_a_plain_edge_shows_its_factor_whose_arguments_can_change():
    bench = Bench(document_of(CHAIN), edge_id("plain", "φ2", "C"))
    bench.use("argument", "A")
    bench.use("remove:B")
    bench.use("name", "g")
    assert bench.model.factors["g"] == cdn.Sigmoid(["C", "A"])
    assert bench.workspace.selection == ("g",)


def test_a_gaussian_of_four_variables_states_its_accuracy():
    assert (
        "relative error" in Bench(document_of(cdn.CDN([cdn.Gaussian(list("ABCD"), cov=np.eye(4) + 1)]))).text
    )
    assert "relative error" not in Bench(document_of(CHAIN)).text


def test_a_table_ends_as_it_was_typed_and_goes_only_with_consent():
    bench = Bench(document_of(CHAIN))
    bench.use("family", "table")
    assert list(bench.model.levels) == ["A", "B"]
    wanted = np.array([[0.3, 0.05, 0], [0.1, 0.1, 0.05], [0, 0.15, 0.25]])
    for (column, row), value in np.ndenumerate(wanted.T):
        bench.use(f"cell:{row}.{column}", str(value))
    np.testing.assert_allclose(bench.model.factors["φ1"].pmf, wanted, atol=1e-14)
    bench.select("A")
    assert "cutpoint:0" not in bench.controls()
    bench.use("scale-kind:continuous")
    assert "A" in bench.model.levels
    bench.confirm()
    assert isinstance(bench.model.factors["φ1"], cdn.Gaussian)


def test_too_large_a_table_is_refused():
    bench = Bench(document_of(cdn.CDN([cdn.Sigmoid(list("ABCDEFGHI"))])))
    bench.use("family", "table")
    assert "19,683 cells" in bench.workspace.notice.text


@pytest.mark.parametrize("document", [document_of(CHAIN), graph("dag { A <-> B -> C }")])
def test_a_claim_follows_its_level(document):
    bench = Bench(document, "B")
    bench.use("scale-kind:ordinal")
    claim = parse_claim("A _||_ C | B = 1", bench.model)
    bench.workspace.edit(replace, claim=claim, pinned=(claim,))
    bench.use("level:1", "mid")
    bench.use("later:1")
    bench.use("add-level")
    assert bench.model.levels["B"] == ("0", "2", "mid", "3")
    document = bench.workspace.document
    assert [str(one) for one in (document.claim, *document.pinned)] == ["A _||_ C | B = mid"] * 2
    bench.use("drop:2")
    bench.confirm()
    assert str(bench.workspace.document.claim) == "A _||_ C | B"


def test_marginals_of_every_kind_and_an_arrow():
    bench = Bench(graph("dag { P -> X }"), "X")
    bench.use("marginal", "experts")
    bench.use("experts", "3")
    bench.use("expert:2")
    bench.use("parameter:weight.2.0", "-1.5")
    assert bench.model.marginals["X"].weights[2] == (-1.5,)
    bench.select("P", "X")
    bench.use("binary")
    bench.select("X")
    bench.use("marginal", "table")
    bench.use("cell:1.1", "0.9")
    assert bench.model.pdf({"X": 1}, given={"P": 1}) == pytest.approx(0.9)
    bench.use("marginal", "probit")
    bench.select(edge_id("directed", "P", "X"))
    bench.use("parameter:weight.0", "0")
    assert bench.model.pdf({"X": 1}, given={"P": 1}) == pytest.approx(bench.model.pdf({"X": 1}))
    bench.use("reverse")
    bench.confirm()
    assert bench.model.graph.directed == (("X", "P"),)
    assert bench.workspace.selection == (edge_id("directed", "X", "P"),)


@pytest.mark.parametrize(("edges", "warned"), [("P -> X  P <-> X", True), ("P -> X <-> Q <-> P", False)])
def test_a_marginal_says_when_it_is_not_the_conditional(edges, warned):
    bench = Bench(graph(f"dag {{ {edges} }}"), "X")
    own = np.exp(bench.model.marginals["X"].log_pdf(0.3, {"P": 1.0}))
    assert (bench.model.pdf({"X": 0.3}, given={"P": 1.0}) != pytest.approx(own)) == warned
    assert ("only observed" in bench.text) == warned


def test_an_edge_in_two_cliques_offers_both_copulas():
    bench = Bench(graph(DIAMOND), edge_id("bidirected", "B", "C"))
    bench.use("cover:cliques")
    assert "2 copulas hold this edge" in bench.text
    first = bench.model.copulas[0]
    bench.use("copula", "1")
    bench.use("tau", "0.5")
    bench.use("family", "clayton")
    assert bench.model.copulas[0] == first
    assert (bench.model.copulas[1].family, bench.model.copulas[1].theta) == ("clayton", pytest.approx(2))


def test_the_four_cycle_beside_the_gaussian_and_moebius_models():
    bench = Bench(graph("dag { A <-> B <-> C <-> D <-> A }"))
    bench.use("compare:gaussian")
    assert "It has 12 parameters" in bench.text
    assert bench.panes[0].html.count("number zero") == 4
    bench.use("compare:moebius")
    bench.use("all-binary")
    assert "13 in the complete Möbius model, 8 in the richest CDN" in bench.text
    assert bench.text.count(": holds") == 5
    mass = bench.model.pdf({"A": 0, "B": 1, "C": 1, "D": 0})
    assert f"{mass:.5f}" in bench.text
    model, q = bench.model, float(bench.controls()["q:12"][1]["value"])
    bench.use("q:12", str(q + 0.002))
    assert bench.text.count("not a CDN") == 1
    bench.use("q:12", "0.9")
    assert "so they are no model" in bench.text
    assert bench.model is model
