"""Sum-product in the Messages tab: its controls, its marks and its limits."""

import math
import re

import networkx as nx
import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.drawing.diagram import NO_MARKS
from cdn_core.graphs.views import own_diagram
from explorer.state.settings import Showing
from explorer.views.diagrams import twin_picture, twin_view
from tests.explorer.test_messages_tab import Tab, printed
from tests.explorer.test_printed_messages import LEVELS, NETWORKS, network_of


def ising(graph, levels=2, weight=1.0):
    agree = weight * (1 + np.eye(levels))
    graph = nx.convert_node_labels_to_integers(graph)
    return cdn.MarkovNetwork([cdn.Potential([f"X{a}", f"X{b}"], agree) for a, b in graph.edges])


@pytest.mark.parametrize("key", NETWORKS)
def test_each_message_flows_along_edges_that_are_drawn(key):
    tab = Tab(network_of(key, np.random.default_rng(0)))
    document, walk = tab.document, tab.walk
    drawing = own_diagram(document.model.graph, document.positions)
    diagram = drawing if key == "factor tree" else twin_picture(document).diagram
    nodes, edges = {node.id: node for node in diagram.nodes}, {edge.id: edge for edge in diagram.edges}
    for step, _ in zip(walk.steps, tab.cards(), strict=True):
        assert tab.marks.lit <= {part.id for part in (*drawing.nodes, *drawing.edges)}
        if step.kind not in ("forward", "backward"):
            continue
        marks = tab.workspace.view_marks.get(("messages", twin_view(document)), tab.marks)
        assert marks.flows and marks.lit <= nodes.keys() | edges.keys()
        assert all(end in (edges[edge].source, edges[edge].target) for edge, end in marks.flows.items())
        *separator, receiver = marks.flows.values()
        target, about = re.search(r"μ_\{\w+→(\w+)\}\((.*?)\)", tab.text).groups()
        assert marks.notes.get(receiver, receiver) == target
        assert all(set(nodes[each].refs) == set(about.split(", ")) for each in separator)


def test_a_chosen_view_stays_and_the_junction_tree_is_offered():
    document = Tab(ising(nx.cycle_graph(4))).document
    assert twin_view(document) == "junction"
    tab = Tab(Showing.changed(document, twin="markov"))
    assert twin_view(tab.document) == "markov"
    tab.press("view")
    assert twin_view(tab.document) == "junction" and "view" not in tab.controls()


def test_the_controls_edit_the_question():
    tab = Tab(network_of("polytree", np.random.default_rng(0)), cdn.Claim("A", "B"), step=-1)
    assert "The root A" in tab.text
    tab.press("add", "D")
    tab.press("point:D", "1")
    tab.press("root", "B")
    assert tab.document.claim == cdn.Claim.of("B", "A", {"D": LEVELS[1]})
    assert "The root B" in tab.text and printed(float(tab.model.logpdf({"D": 1})), 10) in tab.text
    tab.press("forget:D")
    assert tab.document.claim == cdn.Claim("B", "A") and "δ" not in tab.text
    tab.do(tab.workspace.undo)
    assert "δ" not in tab.text and tab.walk.evidence.keys() == {"D"}
    assert not re.search("copula|CDF|marginalise", tab.html)


def test_impossible_evidence_is_named_and_can_be_taken_back():
    same = cdn.MarkovNetwork([cdn.Potential(["A", "B"], np.eye(2)), cdn.Potential(["C"], [1, 2])])
    tab = Tab(same, cdn.Claim.of((), (), {"A": "0", "C": "0", "B": "1"}))
    assert "A" in tab.text and "B" in tab.text and "C =" not in tab.text and tab.marks == NO_MARKS
    tab.press("forget:A")
    assert "The plan" in tab.html


@pytest.mark.parametrize(
    "model",
    [
        ising(nx.path_graph(300), weight=1e-5),
        ising(nx.star_graph(299)),
        ising(nx.grid_2d_graph(9, 9)),
        ising(nx.cycle_graph(4), levels=40),
    ],
)
def test_large_models_stay_compact(model):
    given = dict.fromkeys(model.variables[1::2], "1")
    tab = Tab(model, cdn.Claim.of(model.variables[0], (), given))
    for key in ("next", "density", "next", "back", "back"):
        tab.press(key)
        assert len(tab.html) < 150_000
    tab.press("next")
    assert printed(float(model.logpdf(given)), 4) in tab.text
    belief = model.beliefs(given)[model.variables[0]]["1"]
    assert printed(math.log(belief), 4) in tab.text


def test_a_tree_that_is_too_wide_is_refused_with_its_size():
    assert "a clique of 24 variables" in Tab(ising(nx.complete_graph(24))).text


def test_names_and_levels_stay_text():
    model = cdn.MarkovNetwork({"<i>f": cdn.Potential(["<b>x"], [1, 2])}, {"<b>x": ["<u>a", "b"]})
    assert not any(re.search("<b>x|<u>a|<i>f", html) for html in Tab(model).cards())
