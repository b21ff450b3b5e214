"""Verma constraints, the shading, the blanket, the paths and a pasted list, on the page."""

import csv
import io
from itertools import combinations

import pytest

import cdn_core as cdn
from cdn_core.drawing.diagram import edge_id
from cdn_core.drawing.svg import to_svg
from cdn_core.drawing.tikz import to_tikz
from cdn_core.formats.link import from_link, to_link
from cdn_core.formats.script import to_python
from explorer.state.edits import claim_edits, graph_edits
from explorer.state.opening import examples
from explorer.state.tab_settings import TAB
from explorer.views.diagrams import own_picture
from tests.explorer.asking import IndependencePage, asking

DIAMOND = "dag { A -> C <- B; A -> D -> E -> B; C -> F }"


def binary(text):
    return cdn.random_model(cdn.parse_graph(text), levels=2, rng=0)


def test_the_verma_example_lists_its_constraint():
    page = IndependencePage(asking(examples()["verma"], "", view="list"))
    assert page.marked("statement")[-1] == "X1 _||_ X4 | do(X3)"
    page.use("group", "verma")
    page.use("csv")
    (row,) = csv.DictReader(io.StringIO(page.workspace.commands[0]["text"]))
    assert (row["group"], row["do"]) == ("Verma", "X3")
    assert row["equality"].startswith("P(X4 | X1, do(X3)) = Σ_X2")


@pytest.mark.parametrize("text", ["A -> B -> C -> D; B <-> D", "A -> B -> C -> D; C <-> A <-> D"])
def test_a_verma_constraint_is_checked_by_picture(text):
    page = IndependencePage(asking(binary(text), view="list", group="verma"))
    page.use("statement:1")
    page.use("view:picture")
    assert page.marked("holds") == ["true"] and not page.column("curve", "y").any()
    page.edit(graph_edits.connect, "B" if "C <->" in text else "A", "D", "directed")
    assert page.marked("holds") == ["false"]


def test_the_shading_follows_each_click_until_the_blanket_leaves_none():
    page = IndependencePage(asking("dag { A -> C <- B -> D; C -> F }"))
    for name, role, shaded in (("A", "a", "CF"), ("F", "value", "BCD"), ("B", "value", "C")):
        page.edit(claim_edits.with_role, [name], role)
        assert own_picture(page.document).marks.shaded == set(shaded)
    assert all("can depend" in write(*own_picture(page.document), legend=True) for write in (to_svg, to_tikz))
    page.use("blanket")
    assert set(page.document.claim.given) == {"B", "C"} and not own_picture(page.document).marks.shaded
    assert "can depend on no other variable" in page.text


def test_a_path_stays_on_show_while_a_condition_opens_it():
    page = IndependencePage(asking(DIAMOND, "A _||_ B", view="reason"))
    page.use("paths")
    marks = page.workspace.tab_marks[TAB]
    assert (marks.blocked, marks.lit_means, page.marked("path")) == ({"C"}, "blocked path", ["blocked"])
    assert marks.lit >= set("ACB") and "Path 1 of 2" in page.text
    page.edit(claim_edits.with_role, ["F"], "value")
    assert page.marked("path") == ["open"] and page.workspace.tab_marks[TAB].notes == {"C": "opened by F"}
    page.use("path:next")
    assert page.workspace.tab_marks[TAB].lit >= set("ADEB")
    page.edit(graph_edits.delete, ["E"])
    assert page.marked("path") == []


def test_the_paths_of_a_dense_graph_are_found_as_they_are_read():
    names = [f"V{k}" for k in range(14)]
    page = IndependencePage(asking(cdn.ADMG(names, combinations(names, 2)), "V0 _||_ V1", view="reason"))
    page.use("paths")
    for _ in range(17):
        page.use("path:next")
    assert "Path 18 of 32+" in page.text


def test_a_pasted_list_follows_edits_and_can_be_asked_pinned_and_saved():
    page = IndependencePage(asking("dag { A -> B -> C }", view="list"))
    page.use("source", "pasted")
    page.use("pasted", "1. A ⊥ C | B\n2. A is not independent of C\n3. <b>A</b>")
    assert page.marked("outcome") == ["implied", "allowed", "not read"] and "<b>A</b>" in page.text
    page.edit(graph_edits.rename, "B", "M")
    page.edit(graph_edits.connect, "A", "C", "directed")
    assert page.marked("outcome") == ["not implied", "allowed", "not read"]
    page.use("pasted:0")
    page.use("pasted:pin")
    assert page.document.claim == page.document.pinned[0] == cdn.parse_claim("A _||_ C | M")
    page.use("pasted:csv")
    assert len(page.workspace.commands[0]["text"].splitlines()) == 4


def test_a_verma_constraint_with_its_cause_set_is_typed_pinned_and_rechecked():
    text = "do(B) _||_ D | C"
    page = IndependencePage(asking(binary("A -> B -> C -> D; C <-> A <-> D"), view="picture"))
    page.use("claim", text)
    page.use("pin")
    assert page.marked("verdict") == page.marked("holds") == ["true"] and page.marked("pin") == [text]
    assert from_link(to_link(page.document)).pinned == page.document.pinned
    page.use("why")
    page.use("paths")
    assert page.marked("contrast") == ["false"] and page.marked("path") == ["blocked"]
    assert page.workspace.tab_marks[TAB].cut == {edge_id("directed", "A", "B")} and "lowest" not in page.text
    page.use("check")
    assert repr(text) in to_python(page.document)
    page.edit(graph_edits.connect, "B", "D", "directed")
    assert page.marked("verdict") == page.marked("holds") == ["false"] and "no longer implied" in page.text
    assert edge_id("directed", "B", "D") in own_picture(page.document).marks.lit
    assert not graph_edits.as_kind(page.document, "cdn")[0].pinned


def test_the_selection_outlasts_a_new_question_until_it_is_deleted():
    start = asking(binary("A -> S -> B -> C -> D; S [selected]"), "A _||_ B | S = 0", view="list")
    page = IndependencePage(start)
    page.use("statement:1")
    page.use("statement:1")
    assert str(page.document.claim).endswith('S = "0"') and page.marked("verdict") == ["true"]
    page.use("claim", "B _||_ D")
    assert str(page.document.claim) == 'B _||_ D | S = "0"'
    page.use("claim", "B _||_ D")
    assert not page.document.claim.conditions
