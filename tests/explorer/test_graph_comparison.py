"""Compare follows the edits, asks a claim of both graphs, and keeps the held one."""

from dataclasses import replace
from pathlib import Path

import htpy as h
import pytest

import cdn_core as cdn
from cdn_core.drawing.diagram import edge_id
from cdn_core.formats.document import document_of
from cdn_core.formats.link import from_link, to_link
from cdn_core.formats.model_file import from_json, to_json
from explorer.inspector.inspector_pane import inspector
from explorer.shell.live import Live
from explorer.state.edits.graph_edits import connect, delete, rename
from explorer.state.edits.pasted_edits import PastedList, with_pasted
from explorer.state.held_graph import Held, comparing, held_in, holding
from explorer.state.opening import blank, examples
from explorer.state.workspace import Workspace
from explorer.views.diagrams import own_picture, twin_picture
from explorer.views.files import save_menu
from explorer.views.graph_panes import twin_title
from explorer.views.story import story
from tests.explorer.asking import IndependencePage, asking
from tests.explorer.page_driver import PageDriver


def page_on(text):
    return PageDriver(Workspace(document_of(cdn.parse_graph(text))), twin_title, story, inspector)


def test_the_verdict_follows_each_edit_and_a_claim_is_asked_of_both():
    page = page_on("A -> B -> C").use("twin", "compare")
    assert "The graphs are equivalent" in page.text and not page.workspace.history.past
    page.edit(delete, [edge_id("directed", "B", "C")])
    assert "Your graph implies all that the held graph does, and more." in page.text
    page.edit(connect, "C", "B", "directed")
    assert "Neither graph" in page.text
    page.use("held:0")
    own, held = own_picture(page.document).marks, twin_picture(page.document).marks
    assert str(page.document.claim) == "A _||_ C | B"
    assert "does not imply" in own.caption and own.lit and "graph implies" in held.caption and held.blocked
    assert [own.differing, held.differing] == [{edge_id("directed", *ends)} for ends in ("CB", "BC")]
    page.use("hold:text", "A <- B <- C").use("hold:typed").do(page.workspace.undo).do(page.workspace.undo)
    page.do(page.workspace.undo)
    assert "Verma constraints" in page.text


def test_the_held_graph_outlasts_a_blank_canvas_undo_and_a_link():
    page = page_on("graph { A -- B -- C -- D -- A }").use("twin", "compare")
    cycle, places = page.model.graph, page.document.positions
    page.do(page.workspace.load, blank("dag"))
    assert "no claim can be asked of both" in page.text
    page.use("held:add")
    assert page.document.positions == {name: places[name] for name in "ABCD"}
    assert "4 more" in page.text and "own:5" in page.use("own:more").controls()
    assert held_in(from_link(to_link(page.document))).graph == cycle
    page.do(page.workspace.undo).do(page.workspace.undo)
    assert comparing(page.document) and held_in(page.document).graph == cycle
    assert not comparing(page.use("hold:none").document) and not held_in(page.document)


def test_a_bad_second_graph_changes_nothing():
    page = page_on("A -> B").use("twin", "compare")
    before = page.document
    page.upload("cycle.txt", "A -> B -> A", "hold:file")
    assert "cycle" in page.workspace.notice.text and page.document == before
    assert "Use Hold" in page.edit(Held.changed, text="dag {").text


@pytest.mark.parametrize(
    "text", ['dag { "a b" -> S <- U; S [selected]; U [latent] }', "cdn { A B }", "graph { A }"]
)
def test_a_graph_is_held_whole(text):
    for source in (document_of(cdn.parse_graph(text)), examples()["ising"]):
        document = holding(examples()["chain"], source)
        assert held_in(document).graph == source.model.graph
        assert "has no X1" in twin_picture(document).marks.caption


def test_reversing_an_arrow_says_whether_the_graph_stays_equivalent():
    page = page_on("A -> B -> C").select(edge_id("directed", "A", "B")).use("reverse")
    assert "stays equivalent" in page.workspace.notice.text
    page = page_on("A -> B -> C").select(edge_id("directed", "B", "C")).use("reverse")
    said = str(h.div[page.workspace.dialog.body])
    assert "is not equivalent" in said and said.count("no longer implies A _||_ C | B") == 1


def test_a_saved_comparison_opens():
    document = from_json((Path(__file__).parents[1] / "formats/version1/held_graph.json").read_text("utf-8"))
    assert comparing(document) and held_in(document).graph == cdn.parse_graph("A <-> B <-> C")


def test_the_pag_on_screen_is_saved_as_text(monkeypatch):
    workspace, saved = page_on("A -> B <- C").use("twin", "pag").workspace, {}
    monkeypatch.setattr(workspace, "download", lambda name, text, **_: saved.update({name: text}))
    menu = PageDriver(workspace, Live(workspace, tuple, lambda form: save_menu(workspace, form, pytest.fail)))
    menu.use("save:marked:dagitty").use("save:marked:dot")
    assert "A @-> B" in saved["untitled-pag.dagitty"] and "arrowtail=odot" in saved["untitled-pag.dot"]


def test_marked_graphs_are_compared_and_drawn_in_their_classes():
    page = page_on("dag { X [exposure] Y [outcome] S [selected] X -> S <- Y }").use("twin", "pag")
    page.edit(replace, claim=cdn.Claim("X", "Y"))
    assert edge_id("circles", "X", "Y") in twin_picture(page.document).marks.lit
    page.use("twin", "compare").edit(replace, claim=cdn.Claim("X", "S"))
    assert not own_picture(page.document).marks.caption
    assert "selected" in twin_picture(page.document).marks.caption


def test_the_equivalent_view_shows_no_path_while_stepping():
    page = IndependencePage(asking("A -> C <- B <- D <- A", "A _||_ B", view="reason")).use("paths")
    (marks,) = page.workspace.view_marks.values()
    assert marks.roles == {"A": "a", "B": "b"} and not marks.lit and not marks.blocked
    assert not page.use("path:done").workspace.view_marks


def test_the_inspector_shows_a_label_from_the_text():
    document = document_of(cdn.parse_drawing('dag { A [label="Dose in mg"] A -> B }'))
    page = PageDriver(Workspace(document), inspector)
    assert "Dose in mg" in page.select("A").text and "Dose in mg" not in page.select("B").text


def test_the_held_graph_follows_renames_and_their_undoing():
    page = page_on("A -> B -> X").use("twin", "compare").use("hold:text", "A -> B -> C").use("hold:typed")
    for old, new in (("A", "Age"), ("X", "C"), ("C", "Cost"), ("Age", "Years")):
        page.edit(rename, old, new)
    assert held_in(from_link(to_link(page.document))).graph == page.model.graph
    for _ in range(4):
        page.do(page.workspace.undo)
    assert held_in(page.document).graph == cdn.parse_graph("A -> B -> C")
    assert held_in(page.edit(rename, "A", "C").document).graph == cdn.parse_graph("A -> B -> C")


def test_a_saved_list_and_comparison_keep_their_renames():
    path = Path(__file__).parents[1] / "formats/version1/compared_and_pasted.json"
    document = from_json(path.read_text("utf-8"))
    pasted = PastedList.of(document)
    assert comparing(document) and cdn.equivalent(document.model, held_in(document).graph)
    assert cdn.judge_list(document.model, pasted.text, pasted.renamed)[0].outcome == "implied"


def test_a_renamed_variable_leaves_no_unseen_name_in_a_file():
    page = page_on("Secret -> B -> C").use("twin", "compare").edit(with_pasted, "B _||_ C")
    assert "Secret" not in to_json(page.edit(rename, "Secret", "A").document)
