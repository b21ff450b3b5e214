"""The Effect tab, used through its controls."""

from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.drawing.diagram import edge_id
from cdn_core.formats.document import document_of
from cdn_core.formats.link import from_link, to_link
from cdn_core.graphs.effect_marks import EffectMarks
from cdn_core.graphs.kinds import GRAPH_KINDS
from explorer.state.edits.carrying_over import with_model
from explorer.state.opening import examples
from explorer.state.workspace import Workspace
from explorer.tabs.effect.effect_tab import effect_tab
from tests.explorer.page_driver import PageDriver


def page_on(source, **marks):
    document = examples().get(source) or document_of(cdn.parse_drawing(source))
    if marks:
        document = replace(document, effect=EffectMarks(**marks))
    return PageDriver(Workspace(document), effect_tab, tab="effect")


def means(page):
    return dict(zip(page.marked("curve"), map(float, page.marked("mean")), strict=True))


def lit(page):
    return page.workspace.tab_marks["effect"]


def arrows(*pairs):
    return {edge_id("directed", *pair.split()) for pair in pairs}


def slope(page, curve):
    drawn = page.source(f"effect-means:{curve}")
    return np.polyfit(drawn["x"], drawn["y"], 1)[0]


def test_only_kinds_with_arrows_have_the_tab():
    assert [key for key, kind in GRAPH_KINDS.items() if "effect" in kind.tabs] == ["dag", "admg"]


def test_the_marks_are_chosen_in_the_tab_and_a_click_tries_a_set():
    page = page_on("dag { X <- A -> B -> Y; X -> M -> Y; X -> Y }")
    assert "Mark an exposure and an outcome." in page.text
    assert "Mark an outcome." in page.use("exposure", "X").text
    assert "The biasing path X ← A → B → Y is open." in page.use("outcome", "Y").text
    assert lit(page).lit == {"X", "A", "B", "Y", *arrows("A X", "A B", "B Y")}
    assert lit(page).causal == arrows("X M", "M Y", "X Y")
    assert abs(means(page)["do"] - means(page)["given"]) > 0.05

    assert page.use("set:1").document.effect.adjusted == ("B",)
    assert page.marked("valid") == ["true"] and not lit(page).lit
    assert np.allclose(page.source("effect:adjusted")["y"], page.source("effect:do")["y"])
    assert "M is a mediator" in page.use("adjusted", "M").text
    assert page.use("kind:direct").marked("valid") == ["true"] and lit(page).causal == arrows("X Y")
    line = page.model.marginals["Y"]
    assert slope(page, "adjusted") == pytest.approx(line.weights[line.parents.index("X")])
    assert page.use("adjusted:M").marked("valid") == ["false"]
    assert page.do(page.workspace.undo).marked("valid") == ["true"]


@pytest.mark.parametrize(
    ("key", "slopes"),
    [
        ("reversal", {"do": -0.6, "given": -0.6 + 1.6 * 0.8}),
        ("mediator", {"do": 0.92, "given": 0.92, "adjusted": 0.2}),
        # Cov(Y - X / 2, C) = 0.63 and Cov(X, C) = 0.63, Var X = 1.0125, Var C = 1.07.
        ("m-bias", {"do": 0.5, "given": 0.5, "adjusted": 0.5 - 0.63**2 / (1.0125 * 1.07 - 0.63**2)}),
    ],
)
def test_the_examples_miss_as_their_titles_say(key, slopes):
    page = page_on(key)
    assert page.marked("valid") == ["false"]
    assert {curve: slope(page, curve) for curve in means(page)} == pytest.approx(slopes)
    found = means(page.use("set:0"))
    assert found.get("adjusted", found["given"]) == pytest.approx(found["do"])


def test_the_curves_follow_the_exposure_and_the_parameters_and_a_link_keeps_them():
    page = page_on("reversal").use("at:Exercise", "-2")
    assert means(page)["do"] == pytest.approx(1.2) and "mean 1.20" in page.text
    line = replace(page.model.marginals["Cholesterol"], weights=[1, 0])
    page.edit(with_model, cdn.MixedCDN(page.model.graph, {**page.model.marginals, "Cholesterol": line}))
    assert means(page) == pytest.approx({"do": -2, "given": -2})
    assert means(PageDriver(Workspace(from_link(to_link(page.document))), effect_tab)) == means(page)


def test_levels_are_chosen_by_name():
    page = page_on("simpson").use("set:0").use("level", "yes").use("at:Treatment", "0")
    assert means(page) == pytest.approx({"do": 0.7, "given": 0.58, "adjusted": 0.7})
    assert page.source("effect-means:given-levels")["y"] == pytest.approx([0.58, 0.7])


def test_selection_bends_what_is_seen_and_its_value_is_the_question_s():
    page = page_on("dag { X [exposure]; Y [outcome]; S [selected]; X -> Y -> S }")
    assert page.marked("valid") == ["false"] and page.marked("sets") == ["none"]
    before = means(page)
    after = means(page.use("at:S", "2"))
    assert page.document.claim.given == ("S",)
    assert after["do"] == before["do"] and after["given"] > before["given"] + 0.3
    assert page.use("identify").marked("identified") == ["false"] and lit(page).lit == {"Y", "S"}


def test_simulated_means_come_with_their_error():
    page = page_on("verma", exposure="X2", outcome="X4")
    assert "Approximate" in page.text and " ± " in page.text


def test_sets_are_listed_a_few_at_a_time():
    page = page_on("; ".join(f"X <- A{k} -> B{k} -> Y" for k in range(5)), exposure="X", outcome="Y")
    assert sum(key.startswith("set:") for key in page.controls()) == 12
    assert sum(key.startswith("set:") for key in page.use("more").controls()) == 32
    assert "more" not in page.controls()


def test_a_hedge_is_lit_through_its_latent_variables_and_an_instrument_has_its_set():
    page = page_on("schooling")
    assert page.marked("instrument") == ["Distance"] and "Distance {Region}" in page.text
    assert page.use("view:estimand").marked("identified") == ["false"]
    edges = arrows("Ability Schooling", "Ability Wage", "Schooling Wage")
    assert lit(page).lit == {"Schooling", "Wage", "Ability", *edges}


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"exposure": "X", "outcome": "X"}, "X is both an exposure and an outcome"),
        ({"exposure": "U1", "outcome": "Y"}, "U1 is latent, so it cannot be an exposure"),
        ({"exposure": "X", "outcome": "Y", "adjusted": "Y"}, "Y is both an outcome and adjusted for"),
    ],
)
def test_marks_that_ask_nothing_are_refused_by_name(marks, message):
    page = page_on("m-bias", **marks)
    assert message in page.text and not page.marked("curve")


def test_an_ancestral_graph_says_nothing_of_effects_until_it_is_read_as_an_admg():
    page = page_on("mag { X [exposure]; Y [outcome]; X -> Y }")
    assert list(page.controls()) == ["admg"] and not lit(page).causal
    assert page.use("admg").marked("valid") == ["true"]


def test_names_stay_text():
    page = page_on('dag { "<b>x" [exposure]; Y [outcome]; "<b>x" <- "<i>z" -> Y; "<b>x" -> Y }')
    for view in ("adjustment", "estimand", "instruments"):
        assert "<b>x" in page.use(f"view:{view}").text and "<b>" not in page.html
