"""Typing a factor graph or a DAG, and the undirected views of each."""

from dataclasses import replace

from playwright.sync_api import expect

import cdn_core as cdn
from cdn_core.formats.document import document_of
from explorer.state.opening import blank


def test_a_typed_edge_keeps_its_table_when_another_is_typed_before_it(visitor):
    tables = [cdn.Potential(["A", "B"], [[1, 2], [3, 4]]), cdn.Potential(["B", "C"], [[5, 6], [7, 8]])]
    visitor.open(document_of(cdn.MarkovNetwork(tables))).tab("text")
    visitor.type_in(visitor.control("text"), "graph { D -- A -- B -- C }")
    visitor.until(lambda: len(visitor.document.model.factors) == 3)
    assert [visitor.document.model.factors[name] for name in ("ψ1", "ψ2")] == tables
    expect(visitor.canvas("twin").locator("[data-node]")).to_have_count(4)


def test_a_typed_dag_stays_one(visitor):
    visitor.open(blank("dag")).tab("text")
    visitor.type_in(visitor.control("text"), "dag { Rain -> Wet <- Hose }")
    expect(visitor.node("Hose")).to_be_visible()
    visitor.until(lambda: len(visitor.document.model.levels) == 3)
    assert visitor.document.kind == "dag"


def test_the_moral_graph_says_what_it_hides(visitor):
    document = document_of(cdn.parse_graph("A -> C <- B  C -> D"))
    visitor.open(replace(document, claim=cdn.parse_claim("A _||_ B")))
    visitor.control("twin").select_option("moral")
    expect(visitor.canvas("twin").locator('[data-kind="married"]')).to_have_count(1)
    expect(visitor.page.get_by_text("this view hides that").first).to_be_visible()
    visitor.control("twin").select_option("junction")
    expect(visitor.node("separator:0:1", "twin")).to_have_text("C")
