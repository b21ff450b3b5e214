"""MAGs, PAGs and CPDAGs as pictures, and two graphs side by side."""

from dataclasses import replace
from random import Random

import cdn_core as cdn
from cdn_core.drawing.diagram import ENDS, Marks, edge_id, legend_of
from cdn_core.drawing.side_by_side import differing_edges, matched_positions
from cdn_core.drawing.svg import to_svg
from cdn_core.drawing.tikz import to_tikz
from cdn_core.graphs.views import own_diagram, verdict_marks, view_diagram, view_names
from tests.oracles.equivalence import claims_on
from tests.oracles.separation import random_admg


def test_each_view_draws_its_marks_and_the_graphs_verdict():
    rng = Random(0)
    for seed in range(18):
        graph = random_admg(rng, 6, 0.35, 0.1 * (seed % 2))
        graph = replace(
            graph, latent=graph.nodes[4:5] * (seed % 3 > 0), selected=graph.nodes[5:] * (seed % 3 > 1)
        )
        for key in view_names(graph).keys() & {"cpdag", "mag", "pag"}:
            diagram, drawn = view_diagram(graph, key), {}
            for edge in diagram.edges:
                drawn[edge.target, edge.source], drawn[edge.source, edge.target] = ENDS[edge.kind]
            assert drawn == getattr(cdn, key)(graph).marks
            for claim in claims_on(graph.nodes[:4]):
                marks = verdict_marks(diagram, verdict := cdn.judge(graph, claim))
                lit = [edge for edge in diagram.edges if edge.id in marks.lit]
                assert len(marks.lit) == (0 if verdict else 2 * len(lit) + 1) and not marks.caption


def test_a_bound_is_not_judged_on_a_pag():
    chain = cdn.parse_graph("A <-> B <-> C")
    marks = verdict_marks(view_diagram(chain, "pag"), cdn.judge(chain, "A _||_ C | B <= 0"))
    assert not marks.lit | marks.blocked and "given values" in marks.caption


def test_circles_and_differences_are_exported():
    diagram = view_diagram(cdn.parse_graph("A -> C <- B  D -> E"), "pag")
    assert to_svg(diagram).count("<circle") == 4 and "circles" in legend_of(diagram, Marks())
    assert [to_tikz(diagram).count(rf"\draw[{kind}]") for kind in ("circle_head", "circles")] == [2, 1]
    arrow = edge_id("directed", "A", "B")
    picture = own_diagram(cdn.parse_graph("A -> B")), Marks(notes={arrow: "≠"}, differing=frozenset([arrow]))
    assert "differing edge" in to_svg(*picture, legend=True)
    assert r"\draw[directed, differing]" in to_tikz(*picture) and to_tikz(*picture).isascii()


def test_a_factor_differs_only_where_its_pairs_do():
    cdn_graph = cdn.parse_graph("cdn { f(A, B, C) g(A) }")
    assert differing_edges(cdn_graph, cdn.parse_graph("B <-> A <-> C")) == {
        edge_id("plain", "f", v) for v in "BC"
    }
    assert len(differing_edges(cdn_graph, cdn.FactorGraph(factors=cdn_graph.factors))) == 3


def test_shared_variables_and_scopes_stand_where_they_do_in_the_other_graph():
    held, own = cdn.parse_graph("cdn { f(A, B) g(B, C) }"), cdn.parse_graph("cdn { h(B, A) }")
    theirs = {"A": (0, 0), "B": (200, 0), "h": (100, 60)}
    found = matched_positions(held, dict.fromkeys("ABCfg", (200, 0)), own, theirs)
    assert [found[name] for name in "ABf"] == list(theirs.values()) and len(set(found.values())) == 5
