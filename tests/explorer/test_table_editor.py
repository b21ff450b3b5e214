"""The inspector on a DAG and a factor graph, and the blocks that its tables take from a spreadsheet."""

from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.models.ordinal import VariableType
from explorer.state.edits.graph_edits import connect
from explorer.views.confirmation import edit_or_ask
from tests.explorer.test_inspector import InspectorPage

YES = [[0.001, 0.29], [0.94, 0.95]]
CLEAN = "0.999\t0.001\n0.71\t0.29\n0.06\t0.94\n0.05\t0.95"
SAME = [
    CLEAN,
    CLEAN.replace("\n", "\r\n").replace(".", ",") + "\r\n\r\n",
    CLEAN.replace("\t", ","),
    CLEAN.replace("\t", "  "),
    CLEAN.replace("\t", ";").replace(".", ","),
    "99.9%\t0.1%\n71 %\t29 %\n6%\t94%\n1/20\t19/20",
    "99.9\t0.1\n71\t29\n6\t94\n5\t95",
    "0,001\n0,29\n0,94\n0,95",
    "no\tyes\n" + CLEAN,
    "TRUE\tFALSE\n0.001\t0.999\n0.29\t0.71\n0.94\t0.06\n0.95\t0.05",
    "B\tE\tP(A = yes | B, E)\nT\tT\t.95\nT\tF\t.94\nF\tT\t.29\nF\tF\t.001",
    "E\tB\tP(A=no)\n0\t0\t.999\n0\t1\t.06\n1\t0\t.71\n1\t1\t.05",
    "\t\tA\t\nB\tE\tno\tyes\nno\tno\t.999\t.001\n\tyes\t.71\t.29\nyes\tno\t.06\t.94\n\tyes\t.05\t.95",
    "E=no, B=no\t.001\nE=no, B=yes\t.94\nE=yes, B=no\t.29\nE=yes, B=yes\t.95",
]
REFUSED = {
    "0.5\t0.5\n0.5\t0.5": "has 2 rows and 2 columns of numbers, but the table has 4 rows and 2 columns",
    "0.5\t0.5\n" + CLEAN: "has 5 rows",
    ".999\t.71\t.06\t.05\n.001\t.29\t.94\t.95": "Transpose",
    CLEAN.replace("\n", "\t0\n") + "\t0": "3 columns",
    "1\t0\t0\n1\t0\t0\n0\t1\t0\n0\t0\t1": "3 columns",
    CLEAN.replace("0.71", "0.61"): "Row 2 of the numbers sums to 0.9",
    CLEAN.replace("0.29", "x"): "Row 2, column 2",
    CLEAN.replace("0.29", ""): "Row 2, column 2",
    "0.1\n-0.2\n0.3\n0.4": "negative",
    "0.1\n20\n0.3\n0.4": "at most 1",
    "maybe\tyes\n" + CLEAN: "“maybe”",
    "no\tno\t.1\nno\tno\t.2\nyes\tno\t.3\nyes\tyes\t.4": "twice",
    "\t\n": "empty",
}


def page_of(text, *selection, levels=("no", "yes")):
    model = cdn.random_model(cdn.parse_graph(text), VariableType(levels, ordered=False), 0)
    return InspectorPage(document_of(model), *selection)


def pasting(block):
    page = page_of("dag { B -> A <- E }", "A")
    page.use("open-table")
    return page, page.model, page.use("paste", {"text": block, "cell": 1}).model


@pytest.mark.parametrize("block", SAME)
def test_a_block_as_people_copy_it_is_the_table_in_one_step(block):
    page, before, after = pasting(block)
    assert after.pdf({"A": "yes"}, {"B": [[0], [1]], "E": [0, 1]}) == pytest.approx(np.array(YES))
    assert after.types == before.types
    assert page.use("undo-cell").model == before


@pytest.mark.parametrize("block", REFUSED)
def test_a_wrong_block_is_refused_with_its_cause(block):
    page, before, after = pasting(block)
    assert after is before and REFUSED[block] in page.text


def test_what_was_assumed_of_a_block_is_said():
    assert "taken as they stand" in pasting("quiet\tloud\n" + CLEAN)[0].text
    page = page_of("dag { A }", levels=("a", "b", "c")).use("paste", {"text": ".33\t.33\t.33", "cell": 0})
    assert page.model.marginals["A"].pmf == pytest.approx([1 / 3] * 3)
    assert "scaled" in page.workspace.notice.text


@pytest.mark.parametrize("levels", [("yes", "no"), ("no", "yes"), ("True", "False")])
@pytest.mark.parametrize("heading", ["P(A)", "Pr(A | B)", "A"])
def test_a_textbooks_column_is_the_chance_of_true_wherever_it_is_pasted(levels, heading):
    true, false = sorted(levels, key=("yes", "True").__contains__, reverse=True)
    for cell in (0, 1):
        page = page_of("dag { B -> A }", "A", levels=levels)
        page.use("paste", {"text": f"B\t{heading}\nt\t.9\nf\t.2", "cell": cell})
        chances = [page.model.pdf({"A": true}, {"B": level}) for level in (true, false)]
        assert chances == pytest.approx([0.9, 0.2])
        assert f"chances of A = {true}" in page.workspace.notice.text


@pytest.mark.parametrize(("levels", "cell"), [("yes no", "0.0"), ("no yes", "0.1"), ("mild severe", "0.1")])
def test_the_roomy_editor_starts_at_yes_or_else_at_the_second_level(levels, cell):
    page = page_of("dag { B -> A }", "A", levels=tuple(levels.split())).use("open-table")
    assert [key for key, control in page.controls().items() if "autofocus" in control] == [f"cell:{cell}"]


@pytest.mark.parametrize(
    ("block", "yes"),
    [("0.3\n0.7", 0.7), ("yes\t70%\nno\t30%", 0.7), ("A\tp\nno\t.3\nyes\t.7", 0.7), ("no\t0\nyes\t1", 1)],
)
def test_a_variable_without_parents_takes_its_levels_down_the_page(block, yes):
    page = page_of("dag { A }").use("paste", {"text": block, "cell": 1})
    assert page.model.pdf({"A": "yes"}) == pytest.approx(yes)


def test_a_dag_speaks_of_no_copulas_and_a_binary_row_takes_one_number():
    page = page_of("dag { A -> B }", "B")
    page.use("cell:0.0", "0.3").use("cell:0.1", "1/4")
    assert page.model.marginals["B"].pmf[0] == (0.75, 0.25) and "does not sum" not in page.text
    for scale in ("ordinal", "continuous", "unordered"):
        page.use(f"scale-kind:{scale}")
        assert not any(word in page.text.lower() for word in ("marginal", "copula", "rank", "compare"))
    assert page.model.types["B"] == VariableType(("0", "1"), ordered=False)


def test_an_unordered_parent_stays_so_when_its_child_becomes_continuous():
    page = page_of("dag { A -> B }", "B", levels=("x", "y", "z")).use("scale-kind:continuous")
    assert page.workspace.dialog is None and "B" not in page.model.levels
    assert page.model.types["A"] == VariableType(("x", "y", "z"), ordered=False)


def test_the_page_offers_to_make_a_variable_ordinal():
    page = page_of("dag { A; B }", levels=("x", "y", "z"))
    page.edit(replace, kind="admg")
    page.do(edit_or_ask, page.workspace, connect, "A", "B", "bidirected")
    assert "A and B become ordinal" in str(page.workspace.dialog.body[1][0])
    assert page.confirm().model.types["A"].ordinal


def test_a_factor_takes_any_weights_that_are_not_negative():
    page = (
        page_of("graph { A -- B }").use("paste", {"text": "30\t5\n1\t10", "cell": 0}).use("cell:1.0", "3/2")
    )
    assert page.model.factors["ψ1"].values.tolist() == [[30, 5], [1.5, 10]]
    assert "at least 0" in page.use("cell:1.0", "-1").workspace.notice.text


def test_a_large_table_shows_the_rows_of_chosen_levels():
    page = page_of("dag { {A B C D} -> E }", "E", levels=tuple("abcdefgh")).use("open-table")
    page.use("rows:0", "7").use("rows:2", "3")
    assert sum(key.startswith("cell:") for key in page.controls()) == 64
    page.use("cell:7.0.3.2.1", "0.5")
    assert page.model.marginals["E"].probabilities[7, 0, 3, 2, 1] == 0.5
