"""A dagitty text that is opened, edited and saved says all that it said."""

import math
from dataclasses import replace

import networkx as nx
import pytest

import cdn_core as cdn
from cdn_core.drawing.bends import bent, control_point
from cdn_core.drawing.diagram import edge_id
from cdn_core.drawing.scene import scene_of
from cdn_core.drawing.tikz import to_tikz
from cdn_core.formats.document import document_of
from cdn_core.formats.link import from_link, to_link
from cdn_core.formats.model_file import from_json, to_json
from cdn_core.graphs.claim_latex import claim_to_latex
from cdn_core.graphs.spelling import latex_text, plain_text
from cdn_core.graphs.views import own_diagram
from explorer.state.edits import annotation_edits, graph_edits
from explorer.state.edits.carrying_over import losses

TEXT = """mag study {
  bb="-2,-1,2,1.5"
  A [exposure, pos="-1.5,0.125", label="Dose \\"high\\"", Unit="mg"]
  B [outcome, pos="1.25,0.1"]
  C [adjusted, pos="-0.2,-0.75", checked]
  S [selected, pos="0.3,1.2"]
  A -> B [beta="-.3", pos="0.35,0.6"]
  B -> S [label="seen"]
  A <-> C [pos="-1.4,-0.9"]
}"""


def opened(text=TEXT):
    return document_of(cdn.parse_drawing(text))


def saved(document):
    return cdn.to_dagitty(document.drawing)


def test_a_text_is_written_back_as_it_was():
    assert cdn.to_dagitty(cdn.parse_drawing(TEXT)) == TEXT
    assert from_link(to_link(opened())) == opened()
    assert saved(from_json(to_json(opened()))) == TEXT


def test_an_edit_changes_only_its_own_lines():
    renamed = graph_edits.rename(opened(), "A", "Z")  # which turns the order of the arc's ends
    assert saved(renamed).replace("C <-> Z", "Z <-> C") == TEXT.replace("A ", "Z ")
    assert saved(graph_edits.delete(opened(), ["C"])).splitlines() == [
        line for line in TEXT.splitlines() if "C " not in line
    ]


def test_the_text_tab_shows_attributes_and_keeps_the_geometry():
    document = opened()
    text = cdn.to_text(
        replace(document.drawing, positions={}, annotations=document.annotations.without_geometry)
    )
    assert "pos=" not in text and "bb" not in text
    typed = graph_edits.with_drawing(document, cdn.parse_drawing(text.replace("-.3", "2")))
    assert saved(typed) == TEXT.replace("-.3", "2")


def test_the_bounding_box_grows_to_hold_a_moved_node():
    moved = cdn.parse_drawing(saved(graph_edits.move(opened(), {"B": (5000, 0)})))
    left, top, right, bottom = map(float, moved.annotations.settings["bb"].split(","))
    assert (left, bottom) == (-2, 1.5) and moved.positions["A"] == (-1.5, 0.125)
    assert all(left < x < right and top < y < bottom for x, y in moved.positions.values())


def test_a_bend_is_drawn_through_the_control_point_of_the_text():
    document = opened()
    diagram = bent(own_diagram(document.model.graph, document.positions), document.annotations.bends)
    (sx, sy), (dx, dy) = document.annotations.frame.scale, document.annotations.frame.shift
    edges = {edge.id: edge for edge in diagram.edges}
    for edge, (x, y) in (("directed", "A", "B"), (0.35, 0.6)), (("bidirected", "C", "A"), (-1.4, -0.9)):
        assert math.dist(scene_of(diagram).curve(edges[edge_id(*edge)])[1], (sx * x + dx, sy * y + dy)) < 2
    assert to_tikz(diagram).count(".. controls") == 2


def test_a_bend_by_hand_follows_its_nodes_and_is_never_written_with_x_zero():
    document = opened('dag { A [pos="-60,0"] B [pos="60,0"] A -> B }')
    document = annotation_edits.bend(document, edge_id("directed", "A", "B"), "A", (0, 0.5))
    assert 'A -> B [pos="0.01,-60"]' in saved(document)
    assert 'A -> B [pos="60,-120"]' in saved(graph_edits.move(document, {"B": (180, 0)}))
    assert "A -> B\n" in saved(annotation_edits.bend(document, edge_id("directed", "A", "B"), "A", (0, 0)))
    assert not graph_edits.lay_out(document).annotations.bends


def test_a_reversed_arrow_keeps_its_curve_and_says_that_its_attributes_go():
    before = opened('dag { A [pos="0,0"] B [pos="120,0"] A -> B [beta=2, pos="30,50"] }')
    after = graph_edits.with_graph(before, cdn.parse_graph("dag { A B A <- B }"))
    assert control_point((120, 0), (0, 0), after.annotations.bends["directed", "B", "A"]) == pytest.approx(
        (30, 50)
    )
    assert losses(before, after) == ("The attributes from the graph text (beta) go from A → B.",)


def test_the_list_after_a_group_goes_on_its_last_edge_as_in_dagitty():
    edges = cdn.parse_drawing("dag { a -> {b c} [beta=2]  b -> d -> e [w=1] }").annotations.edges
    assert {key[1:]: values for key, values in edges.items()} == {
        ("a", "c"): {"beta": "2"},
        ("b", "d"): {"w": "1"},
        ("d", "e"): {"w": "1"},
    }


def test_a_mag_is_never_taken_for_an_admg_in_silence():
    with pytest.warns(UserWarning, match="may also be confounded"):
        cdn.parse_graph("mag { X -> Y }")
    with pytest.raises(cdn.FormatError, match="may also be confounded"):
        cdn.to_gml(cdn.parse_drawing("mag { X -> Y }"))
    assert opened().model.graph.ancestral
    assert saved(annotation_edits.read_as_admg(opened())) == TEXT.replace("mag", "dag")


def test_names_that_dagitty_refuses_come_back_whole():
    drawing = cdn.parse_drawing('dag { "node" -> "graph" -> node_ -> constructor; "graph" [label="G"] }')
    text = cdn.to_dagitty(drawing)
    assert 'node__ [label="node", name="node"]' in text and "node__ -> graph_" in text
    assert cdn.parse_drawing(text) == drawing
    assert cdn.parse_drawing(text).annotations == drawing.annotations


@pytest.mark.parametrize("write", [cdn.to_dagitty, cdn.to_dot])
def test_latent_nodes_stand_for_arcs(write):
    drawing = cdn.parse_drawing("dag { U1 -> X -> Y; X <-> Y; X [exposure] }")
    back = cdn.parse_drawing(write(drawing, latent_nodes=True))
    assert not back.graph.bidirected and len(back.graph.latent) == 1 and back.exposure == ("X",)
    assert cdn.latent_projection(back.graph) == drawing.graph


def test_gml_has_a_latent_node_for_each_arc_and_comes_back_whole():
    drawing = cdn.parse_drawing(TEXT.replace("mag", "dag").replace("B ", '"größe \\"2\\"" '))
    network = nx.parse_gml(cdn.to_gml(drawing))
    assert [sorted(network[v]) for v, seen in network.nodes(data="observed") if seen == "no"] == [["A", "C"]]
    assert cdn.parse_drawing(cdn.to_gml(drawing)) == drawing


def test_circle_marks_are_written():
    pag = cdn.pag(cdn.parse_graph("a -> b <- c"))
    assert cdn.to_dagitty(pag).startswith("pag {") and "a @-> b" in cdn.to_dagitty(pag)
    assert "a -> b [dir=both, arrowtail=odot, arrowhead=normal]" in cdn.to_dot(pag)


@pytest.mark.parametrize("word", ["Ηλικία", "Φύλο", "κάπνισμα", "ΒΑΡΟΣ", "ύψος", "πρωτεΐνη", "Ο"])
def test_greek_words_become_plain_latex_that_reads_back(word):
    assert latex_text(word).isascii() and plain_text(latex_text(word)) == word
    claim = cdn.Claim.of(word, "Y")
    assert cdn.parse_claim(claim_to_latex(claim), cdn.ADMG([word, "Y"])) == claim


def test_a_mag_keeps_its_independences_and_refuses_do_and_effects():
    edited = graph_edits.delete(graph_edits.rename(opened(), "A", "Z"), ["S"])
    model = from_link(to_link(edited)).model
    assert not cdn.judge(model, "Z _||_ B")
    for ask in (
        lambda: cdn.judge(model, "B _||_ C | do(Z)"),
        lambda: cdn.adjustment_sets(model, "Z", "B"),
        lambda: cdn.identify(model.graph, "Z", "B"),
        lambda: cdn.instruments(model, "Z", "B"),
        lambda: model.do({"Z": 1}),
    ):
        with pytest.raises(cdn.QueryError, match="ancestral graph"):
            ask()
    assert cdn.to_text(model).startswith("mag {")
    assert cdn.identify(annotation_edits.read_as_admg(edited).model, "Z", "B")


def test_the_marks_of_an_undirected_graph_are_written_back():
    text = "graph { A [exposure] B [outcome] C [adjusted] S [selected] A -- C -- B -- S }"
    document = from_link(to_link(opened(text)))
    for written in (saved(document), cdn.to_dagitty(cdn.parse_drawing(text))):
        again = cdn.parse_drawing(written)
        assert again.annotations.nodes == cdn.parse_drawing(text).annotations.nodes
        assert [written.count(flag) for flag in ("exposure", "outcome", "adjusted", "selected")] == [1] * 4
    assert not document.annotations.on(cdn.ADMG(["A", "S"])).nodes


def test_calls_in_code_are_no_cdn():
    for code in ("print(a) plot(b)", "set.seed(1)\nfit(a, b)"):
        with pytest.raises(cdn.FormatError, match="no graph was found"):
            cdn.parse_graph(code)
