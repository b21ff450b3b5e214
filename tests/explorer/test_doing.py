"""do on the page: no view takes it for seeing or drops it, and an edit that must drop it says so."""

from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats.link import from_link, to_link
from cdn_core.formats.script import to_python
from explorer.lessons.quantities import find
from explorer.state.edits import graph_edits
from explorer.state.edits.carrying_over import losses
from explorer.state.edits.claim_edits import with_pin
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.diagrams import twin_picture
from explorer.views.story import story
from tests.explorer import test_density_tab, test_messages_tab
from tests.explorer.asking import IndependencePage, asking
from tests.explorer.page_driver import PageDriver
from tests.explorer.test_beliefs_view import LEVELS, Editor

Z, X = np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.2, 0.8]])
Y = np.array([[[0.9, 0.1], [0.6, 0.4]], [[0.5, 0.5], [0.1, 0.9]]])  # by Z, then X
CONFOUNDED = cdn.MixedCDN(
    cdn.parse_graph("dag { Z -> X -> Y; Z -> Y }"),
    {
        "Z": cdn.ProbabilityTable([], LEVELS, Z),
        "X": cdn.ProbabilityTable(["Z"], LEVELS, X),
        "Y": cdn.ProbabilityTable(["Z", "X"], LEVELS, Y),
    },
)
DOING, SEEING = Z @ Y[:, 1, 1], (Z * X[:, 1]) @ Y[:, 1, 1] / (Z @ X[:, 1])
LINEAR = cdn.MixedCDN(
    cdn.parse_graph("dag { Z -> X -> Y; Z -> Y }"),
    {"X": cdn.LinearGaussian(["Z"], 0, [1], 1), "Y": cdn.LinearGaussian(["Z", "X"], 0, [1, 2], 1)},
)


def normal(x):
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)


def test_cards_tell_doing_from_seeing_and_a_set_variable_stays_set():
    page = Editor(asking(CONFOUNDED)).observe("X", "yes")
    assert page.yes("Y") == f"{SEEING:.3f}" and not page.sent("marking")["cut"]
    page.act(type="role", ids=["X"], role="do")
    assert (page.yes("Y"), page.yes("Z")) == (f"{DOING:.3f}", "0.700")
    assert page.sent("marking")["cut"] == ['["directed", "Z", "X"]']
    assert page.sent("beliefs")["legend"] == [["before", "before do(X = yes)"]]
    assert page.observe("X", "no").yes("Y") == f"{Z @ Y[:, 0, 1]:.3f}"
    assert page.act(type="evidence", id="X", value="yes", kind="value").yes("Y") == f"{SEEING:.3f}"


@pytest.mark.parametrize("view", ["joint", "conditional", "point"])
def test_the_density_is_that_of_the_cut_equations_whoever_holds_the_do(view):
    tab = test_density_tab.Tab(asking(LINEAR, "Y _||_ Z | do(X = 1)"), view=view, samples=True)
    for follow in (True, False):
        tab.use("follow", follow)
        for x in (1, -0.5):
            tab.use("point:X" if view == "point" else "held:X", str(x))
            y, z = tab.points
            expected = normal(y - z - 2 * x) * (1 if view == "conditional" else normal(z))
            assert tab.data()["image"][0] == pytest.approx(expected, rel=1e-5, abs=1e-12)
            assert f"do(X\xa0=\xa0{x})".replace("-", "−") in tab.text
    assert str(tab.document.claim) == "Y _||_ Z | do(X = -0.5)"


def test_the_density_controls_set_a_level_and_the_order_follows():
    tab = test_density_tab.Tab(asking(CONFOUNDED, "Y _||_ Z"), view="order").use("held:X", "3")
    assert str(tab.document.claim) == "Y _||_ Z | do(X = yes)" and "F(Y | do(X\xa0=\xa0yes))" in tab.text
    assert Z[1] < DOING and "Y is stochastically larger than Z" in tab.text
    assert "Y is stochastically smaller than Z" in tab.use("held:X", "1").text


def test_sum_product_runs_on_the_mutilated_graph():
    tab = test_messages_tab.Tab(asking(CONFOUNDED, "Z _||_ {} | do(X = yes), Y = yes"))
    assert np.exp(tab.walk.trace.log_normaliser) == pytest.approx(DOING)
    assert np.exp(tab.walk.log_belief("Z")) == pytest.approx(Z * Y[:, 1, 1] / DOING)
    assert "P(e | do(X = yes))" in " ".join(tab.text.split()) and all(tab.cards())


def test_the_junction_tree_on_screen_is_the_one_that_the_messages_use():
    graph = cdn.parse_graph("dag { A -> B -> D; A -> C -> D; D -> E -> G; D -> F -> G }")
    tab = test_messages_tab.Tab(asking(cdn.random_model(graph, 2, rng=0), "A _||_ G | do(D)"))
    drawn = twin_picture(Showing.changed(tab.document, twin="junction")).diagram.nodes
    assert [set(node.refs) for node in drawn if node.shape == "clique"] == [*map(set, tab.walk.tree.cliques)]


def test_the_trace_at_a_point_leaves_out_the_set_variable():
    tab = test_messages_tab.Tab(asking(LINEAR, "Y _||_ Z | do(X = 1)"), free_variables={"Y": 2.5, "Z": 0.2})
    assert np.exp(tab.walk.trace.log_value) == pytest.approx(normal(0.2) * normal(0.3))
    assert "p(Z, Y | do(X = 1)) = p(Z) p(Y | Z, do(X = 1))" in " ".join(tab.text.split())
    tab.press("point:X", "2")
    assert str(tab.document.claim) == "Y _||_ Z | do(X = 2)"


def test_the_picture_and_its_curve_keep_the_do():
    page = IndependencePage(asking(cdn.random_model(cdn.parse_graph("dag { A -> X <- B }"), None, rng=0)))
    page.use("claim", "A _||_ B | do(X)").use("value:X", "0")
    assert page.document.claim.do == ("X",) and page.marked("holds") == page.marked("verdict") == ["true"]
    assert "Setting X cuts the edges into it." in page.text
    assert page.column("curve", "y").size and not np.any(page.column("curve", "y"))
    page.use("claim", "P(A | do(X = 1))")
    assert page.document.claim == cdn.Claim.of("A", (), do={"X": 1})


def test_the_selection_is_seen_after_the_do_in_both_tabs():
    model = cdn.MixedCDN(replace(CONFOUNDED.graph, selected="Y"), CONFOUNDED.marginals)
    tab = test_density_tab.Tab(asking(model, "Z _||_ {}"))
    assert "p(Z | Y\xa0=\xa0yes)" in tab.text and tab.controls()["held:Y"]["options"] == ["0", "1"]
    assert "p(Z | do(X\xa0=\xa0yes), Y\xa0=\xa0yes)" in tab.use("held:X", "3").text
    messages = test_messages_tab.Tab(tab.document)
    assert np.exp(messages.walk.log_belief("Z")) == pytest.approx(Z * Y[:, 1, 1] / DOING)
    assert "point:Y" in messages.controls() and "forget:Y" not in messages.controls()


def test_the_story_sets_the_variable_instead_of_drawing_it():
    page = PageDriver(Workspace(asking(LINEAR, "Y _||_ Z | do(X)")), story)
    assert "X set by do" in page.text and "p(X" not in page.text


def test_do_is_offered_only_beside_an_arrow():
    assert "pick:do" in IndependencePage(asking("dag { A -> B }"), tab="text").controls()
    assert (
        "pick:do" not in IndependencePage(replace(asking("dag { A <-> B }"), kind="admg"), "text").controls()
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: graph_edits.as_kind(document, "factor")[0],
        lambda document: graph_edits.as_kind(document, "cdn")[0],
        lambda document: graph_edits.toggle_latent(document, ["X"]),
    ],
)
def test_an_edit_that_loses_a_do_says_so_and_never_makes_it_seeing(edit):
    before = asking(CONFOUNDED, "Y _||_ Z | do(X = yes)")
    after = edit(before := with_pin(before, before.claim))
    assert (after.claim, *after.pinned) == (cdn.Claim("Y", "Z"),) * 2
    assert sum("do(X = yes) becomes Y _||_ Z." in loss for loss in losses(before, after)) == 2


def test_do_survives_links_scripts_and_lessons(capsys):
    document = asking(CONFOUNDED, "Y _||_ Z | do(X = yes)")
    assert from_link(to_link(document)).claim == document.claim
    exec(to_python(document), names := {})
    assert names["done"] == CONFOUNDED.do({"X": "yes"}) and "given do(X = yes)" in capsys.readouterr().out
    assert find("P(Y = yes | do(X = yes))", document).value == pytest.approx(DOING)
