"""The list: its pages, filters and files, and that no graph can make it run on."""

import csv
import io
from itertools import islice, pairwise

import pytest

from cdn_core.graphs.claims import parse_claim
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.implied import GROUPS, implied_independencies
from explorer.state.edits import graph_edits
from explorer.state.opening import examples
from explorer.tabs.independence import list_view
from explorer.tabs.independence import list_view as statement_search
from explorer.tabs.independence.list_view import PAGE_ROWS
from tests.explorer.asking import IndependencePage, asking

CHAIN = ADMG(directed=pairwise("ABCDEFGH"))
# Each of the 30 routes from S to T can be cut in two places.
ROUTES = ADMG(["S", "T"], [edge for k in range(30) for edge in pairwise(["S", f"U{k}", f"V{k}", "T"])])


def listed(graph, **options):
    return [str(claim) for claim in islice(implied_independencies(graph, GROUPS, **options), 200)]


def test_the_pages_hold_the_whole_list_and_a_row_asks_its_claim():
    page, wanted = IndependencePage(asking(CHAIN, view="list")), listed(CHAIN)
    rows = page.marked("statement")
    assert f"1–{PAGE_ROWS} of {len(wanted)}" in page.text
    page.use("next")
    assert rows + page.marked("statement") == wanted
    page.use(f"statement:{len(wanted)}")
    assert (str(page.document.claim), page.marked("verdict")) == (wanted[-1], ["true"])
    assert page.marked("statement") == wanted[PAGE_ROWS:]
    page.edit(graph_edits.connect, "A", "H", "directed")
    assert page.marked("statement") == listed(page.document.model)[:PAGE_ROWS]


def test_filters_by_variable_survive_its_deletion():
    page = IndependencePage(asking(CHAIN, view="list"))
    page.use("first_variable", "D")
    page.use("second_variable", "A")
    assert page.marked("statement") == listed(CHAIN, involving=["A", "D"])
    page.edit(graph_edits.delete, ["D"])
    assert page.marked("statement") == listed(page.document.model, involving="A")


@pytest.mark.parametrize(
    ("group", "rows"),
    [
        ("marginal", ["X1 _||_ X3"]),
        ("conditional", []),
        ("at-most", ["X1 _||_ X3 | X2 <= ?"]),
        ("min", ["X1 _||_ X3 | X2 = min"]),
    ],
)
def test_groups(group, rows):
    page = IndependencePage(asking(examples()["min-independence"], "", view="list"))
    page.use("group", group)
    assert page.marked("statement") == rows
    assert ("CDNs only" in page.text) == (group in ("at-most", "min"))
    assert ("no statement" in page.text) == (not rows)


def test_a_billion_separators_are_paged_and_their_file_says_where_it_stops(monkeypatch):
    monkeypatch.setattr(statement_search, "MAX_STATEMENTS", 100)
    page = IndependencePage(asking(ROUTES, "S _||_ T", view="reason"))
    page.use("all")
    page.use("next")
    assert page.marked("statement") == listed(ROUTES, involving=["S", "T"])[PAGE_ROWS : 2 * PAGE_ROWS]
    page.use("tex")
    (file,) = page.workspace.commands
    assert (file["name"], file["text"].count(r"\item")) == ("independencies-first-100.tex", 100)
    assert "only the first 100" in file["text"]
    assert page.workspace.notice.level == "warning"


def test_a_search_that_finds_nothing_pauses_and_says_how_far_it_came(monkeypatch):
    monkeypatch.setattr(statement_search, "SLICE_SECONDS", -1)
    monkeypatch.setattr(list_view, "MAX_UNASKED_SECONDS", 0)
    page = IndependencePage(asking(CHAIN, view="list", group="marginal"))
    assert "Searched 1 of 28 pairs" in page.text
    assert "no statement" not in page.text
    monkeypatch.setattr(list_view, "MAX_UNASKED_SECONDS", 60)
    page.use("further")
    assert "There is no statement" in page.text


def test_the_csv_parses_back_and_holds_no_formula():
    graph = ADMG(bidirected=[("=1+1", "b, c"), ("b, c", "Ω")])
    page = IndependencePage(asking(graph, view="list"))
    page.use("csv")
    (file,) = page.workspace.commands
    rows = list(csv.DictReader(io.StringIO(file["text"])))
    assert [parse_claim(row["claim"], graph) for row in rows] == list(
        implied_independencies(page.document.model, GROUPS)
    )
    assert [(row["a"], row["at_most"], row["holds_for"]) for row in rows] == [
        ("'=1+1", "", "every distribution on the graph"),
        ("'=1+1", '"b, c"', "CDNs only"),
    ]
