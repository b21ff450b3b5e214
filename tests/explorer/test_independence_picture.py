"""The picture and the reason: they agree with the verdict, and the numbers do not rest on it."""

from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pytest

from cdn_core import CDN, Gaussian, Table
from cdn_core.factors.catalogue import default_factor
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.implied import GROUPS, implied_independencies
from cdn_core.models.checks.curve import gap_curve
from cdn_core.models.mixed.random_model import random_model
from explorer.state.edits import graph_edits
from explorer.state.opening import examples
from explorer.state.tab_settings import TAB
from explorer.tabs.independence import picture_view
from explorer.tabs.independence.picture_figures import PictureRequest, check, check_curve, drawn_curve
from tests.explorer.asking import IndependencePage, asking


@pytest.mark.parametrize("key", examples())
def test_every_example_fills_every_view(key):
    page = IndependencePage(examples()[key])
    assert page.marked("holds") == (["true"] if key == "two-copulas" else page.marked("verdict"))
    page.use("view:reason")
    assert page.marked("contrast")
    assert page.marked("separators")
    page.use("view:list")
    while "next" in page.controls():
        page.use("next")
    assert "data-end" in page.html
    assert page.workspace.notice is None


def test_the_heatmaps_hold_the_conditional_density_and_follow_the_slider():
    page = IndependencePage(asking(examples()["chain"], "X1 _||_ X3 | X2"))
    page.use("value:X2", "-0.5")
    assert str(page.document.claim) == "X1 _||_ X3 | X2 = -0.5"
    joint, product, difference = (page.column(key, "image") for key in ("joint", "product", "difference"))
    x, y = (
        page.column("joint", start) + page.column("joint", side) * (np.arange(len(joint)) + 0.5) / len(joint)
        for start, side in (("x", "dw"), ("y", "dh"))
    )
    density, given = page.document.model.pdf, {"X2": -0.5}
    assert joint == pytest.approx(density({"X1": x[None, :], "X3": y[:, None]}, given=given), abs=1e-6)
    assert product == pytest.approx(
        np.outer(density({"X3": y}, given=given), density({"X1": x}, given=given)), abs=1e-6
    )
    assert difference == pytest.approx(joint - product, abs=1e-6)
    assert page.column("curve:marks", "x") == -0.5


def test_min_independence_is_a_zero_at_the_lowest_level_alone():
    page = IndependencePage(examples()["min-independence"])
    gaps = page.column("curve", "value")[::4]
    assert gaps[0] < 1e-9 < 0.1 < gaps[1:].min()
    for place, holds in (("1", "false"), ("0", "true")):
        page.use("value:X2", place)
        assert page.marked("verdict") == page.marked("holds") == [holds]
        assert float(page.marked("gap")[0]) == pytest.approx(gaps[int(place)], abs=1e-6)
    page.use("view:reason")
    assert "The lowest level of X2 is its minimum" in page.text


def test_a_slider_does_not_recompute_its_own_curve_and_a_closed_tab_computes_nothing(monkeypatch):
    calls = []
    monkeypatch.setattr(picture_view, "check_curve", lambda *a: calls.append("curve") or check_curve(*a))
    monkeypatch.setattr(picture_view, "check", lambda *a: calls.append("check") or check(*a))
    page = IndependencePage(examples()["chain"])
    calls.clear()
    page.use("value:X2", "0.3")
    with page.workspace.handling():
        page.workspace.show(tab="text")
    page.use("claim", "X1 _||_ X2")
    assert calls == ["check"]


def test_a_coincidence_is_named_and_can_be_broken_and_undone():
    page = IndependencePage(examples()["two-copulas"])
    before = page.document.model
    assert "other parameters can break it" in page.text
    page.use("break")
    assert (page.marked("holds"), page.document.model.graph) == (["false"], before.graph)
    assert "break" not in page.marked("key")
    page.workspace.undo()
    assert page.document.model == before


def test_a_typical_level_at_which_the_claim_is_implied_does_not_contradict_the_verdict():
    levels = dict.fromkeys("ABC", ("no", "yes"))
    page = IndependencePage(
        asking(random_model(ADMG("A", [("A", "B"), ("B", "C")]), levels, 0), "A _||_ C | B <= ?")
    )
    assert (page.marked("verdict"), page.marked("holds")) == (["false"], ["true"])
    assert "at these particular levels" in page.text


def test_sets_are_checked_jointly_and_the_drawn_pair_is_named():
    exclusive_or = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]]]) / 4
    page = IndependencePage(asking(CDN([Table(["A", "B", "C"], exclusive_or)]), "A, B _||_ C"))
    page.use("pair:a", "B")
    assert page.marked("holds") == ["false"]
    assert "Only the pair B, C is drawn. It shows no dependence, yet the sets are dependent." in page.text


def test_a_gap_claims_to_be_the_maximum_only_if_every_cell_was_compared():
    probed = IndependencePage(asking(CDN([Gaussian(["A", "B"], cov=[[1, 0.5], [0.5, 1]])]), "A _||_ B"))
    assert "Gap≈ 0.33" in probed.text and "at the points tried the gap is 0.333," in probed.text
    table = IndependencePage(asking(CDN([Table(["A", "B"], [[0.4, 0.1], [0.1, 0.4]])]), "A _||_ B"))
    assert "Gap0.6" in table.text and "tried" not in table.html and "≈" not in table.text


def test_an_impossible_condition_leaves_the_slider_that_mends_it():
    pmf = [[0.4, 0, 0.1], [0.1, 0, 0.4]]
    page = IndependencePage(asking(CDN([Table(["A", "B"], pmf), Table(["C", "B"], pmf)]), "A _||_ C | B = 1"))
    assert "No picture" in page.text
    assert "zero probability" in page.text
    page.use("value:B", "2")
    assert page.marked("holds") == ["false"]
    assert "missing where the conditions cannot occur" in page.text


def test_an_unknown_or_large_error_is_not_drawn_as_a_pattern():
    exact = check(PictureRequest(examples()["two-gaussians"].model, Claim("X", "Y"))).picture
    error = exact.error.copy()
    error[0], error[-1] = np.inf, 1e308
    holed = replace(exact, error=error)
    assert holed.difference_limit == exact.difference_limit
    assert np.isnan(holed.difference[0]).all()
    assert "left blank" in holed.caption
    rough = replace(exact, error=exact.error + exact.peak / 2)
    assert rough.flat and not rough.significant.any()
    doubtful = replace(exact, error=exact.error + exact.difference_limit / 4)
    assert doubtful.difference_limit == exact.peak > exact.difference_limit
    within = np.abs(exact.difference) <= doubtful.error
    assert 0 < within.mean() < 1 and "drawn as 0" in doubtful.caption
    np.testing.assert_array_equal(doubtful.significant, np.where(within, 0, exact.difference))
    assert "up to 50% of its peak" in rough.caption


def test_the_reason_goes_node_by_node_and_labels_the_drawing():
    page = IndependencePage(asking("A -> B <- C -> D; B -> E", "A _||_ D | E", view="reason"))
    assert page.marked("note") == ["B", "C"]
    assert page.workspace.tab_marks[TAB].notes == {"B": "opened by E", "C": "open fork"}
    page.edit(graph_edits.delete, ["E"])
    assert page.workspace.tab_marks[TAB].notes == {"B": "collider, not given"}
    assert (page.marked("result"), page.marked("contrast")) == (["d-separation"], ["false"])
    page.use("clear")
    assert TAB not in page.workspace.tab_marks


@pytest.mark.parametrize(
    ("graph", "found", "words"),
    [
        ("P <-> Q <-> R <-> S; Q -> S; R -> P", "none", "None exists. They are not adjacent"),
        ("P -> S", "none", "None exists. They are adjacent"),
        ("P -> Q <- S", "empty", "The empty set"),
        ("P -> Q -> R -> S", "some", "{Q}"),
    ],
)
def test_the_empty_separator_is_not_no_separator(graph, found, words):
    page = IndependencePage(asking(graph, "P _||_ S", view="reason"))
    assert page.marked("separators") == [found]
    assert words in page.text
    if found != "none":
        page.use("separator:0")
        assert page.marked("verdict") == ["true"]


def random_network(seed):
    rng, names = np.random.default_rng(seed), list("ABCDE")

    def some_pairs(share):
        return [pair for pair in combinations(names, 2) if rng.random() < share]

    if seed % 2:
        levels = {name: ("low", "mid", "high") for name in names if rng.random() < 0.6}
        return random_model(ADMG(names, some_pairs(0.2), some_pairs(0.3)), levels, rng)
    families = ["gaussian", "sigmoid", "gumbel", "minimum", "copula-clayton"]
    return CDN([default_factor(rng.choice(families), pair) for pair in some_pairs(0.35)], names)


@pytest.mark.parametrize("seed", range(12))
def test_what_the_graph_implies_is_drawn_blank(seed):
    model = random_network(seed)
    claims = list(islice(implied_independencies(model, GROUPS), 6))
    assert claims
    for claim in claims:
        found = check(PictureRequest(model, claim))
        assert found.picture.gap.holds
        assert np.abs(found.picture.difference).max() <= found.surfaces["difference"].scale[1] / 5
        assert not found.surfaces["difference"].layers[""]["image"][0].any()
        for condition in claim.conditions[:1]:
            if condition.kind != "at_min":
                curve = gap_curve(model, found.claim, condition.name)
                assert np.nanmax(curve.gaps) <= drawn_curve(curve, found.picture.gap).scale[1] / 5
