"""The inspector in Chromium, from a blank canvas to a density, a verdict and a twin."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import cdn_core as cdn
from cdn_core.formats.document import document_of
from tests.browser.accessibility import serious_faults
from tests.browser.canvas_driver import Drawer, blank
from tests.browser.test_density import shows


def sigmoid_chain(weight):
    """The density of X1 and X2 by the product rule, when the second factor has a logistic marginal."""

    def density(x, y):
        a, b = np.exp(-weight * x), np.exp(-y)
        first, second = 1 / (1 + a + b), 1 / (1 + b)
        return 2 * weight * a * b * first**3 * second + weight * a * first**2 * b * second**2

    return density


def test_a_chain_drawn_from_nothing_has_its_density_its_verdicts_and_its_twin(visitor):
    drawer, page = Drawer(visitor, blank()), visitor.page
    for across in (0.25, 0.55, 0.85):
        page.mouse.dblclick(*drawer.spot(across, 0.4))
        drawer.settle()
    drawer.connect("X1", "X2")
    drawer.connect("X2", "X3")
    assert drawer.ids() == {"X1", "X2", "X3", "φ1", "φ2"}

    for factor in ("φ2", "φ1"):
        page.mouse.click(*drawer.at(factor))
        expect(visitor.control("name", "inspector")).to_have_value(factor)
        expect(visitor.control("family")).to_have_value("gaussian")
        visitor.control("family").select_option("sigmoid")
        expect(visitor.control("parameter:weight.0")).to_have_value("1")
    visitor.until(lambda: shows(visitor, sigmoid_chain(1.0)))

    thumbnail = page.locator("#inspector .thumbnail svg")
    before, (x, y) = thumbnail.get_attribute("viewBox"), visitor.centre(visitor.control("parameter:weight.0"))
    visitor.drag((x - 30, y), (x + 15, y))
    weight = float(visitor.control("parameter:weight.0").input_value())
    assert weight > 2
    visitor.until(lambda: shows(visitor, sigmoid_chain(weight)))
    expect(thumbnail).not_to_have_attribute("viewBox", before)

    for claim, holds in [("X1 _||_ X3", "true"), ("X1 _||_ X3 | X2", "false")]:
        visitor.type_in(visitor.control("claim"), claim)
        expect(page.locator("[data-verdict]")).to_have_attribute("data-verdict", holds)
    assert drawer.ids(canvas="twin") == {"X1", "X2", "X3", "Y1", "Y2", "f1", "f2", "f3"}
    joined = {" ".join(json.loads(edge)[1:]) for edge in drawer.ids("data-edge", "twin")}
    assert joined == {"X1 f1", "X2 f2", "X3 f3", "Y1 f1", "Y1 f2", "Y2 f2", "Y2 f3"}

    expect(page.locator("[data-story]")).to_contain_text("f2: X2 = max(Y1[X2], Y2[X2])")
    visitor.tab("text")
    visitor.control("story-samples").click()
    expect(visitor.control("tab:density")).to_have_attribute("aria-pressed", "true")
    visitor.until(lambda: len((visitor.source("density:points") or {}).get("x", ())) > 100)
    assert serious_faults(visitor.page, "#inspector", "#story", "#formula") == []


def test_a_table_typed_with_the_keyboard_is_the_table(new_visitor):
    visitor = new_visitor(size=(1280, 720), color_scheme="dark")
    visitor.open(document_of(cdn.CDN([cdn.Table(["A", "B"], np.full((2, 2), 0.25))])))
    visitor.control("cell:0.0").click()
    visitor.page.keyboard.press("ControlOrMeta+a")
    # The server moves the next cell after Tab has reached it, and typing must still replace its text.
    for text, last in [("0.5", "0.1667"), ("0.05", "0.225"), ("0.15", "0.3")]:
        visitor.page.keyboard.type(text)
        visitor.page.keyboard.press("Tab")
        expect(visitor.control("cell:1.1")).to_have_value(last, timeout=20_000)
    visitor.until(lambda: np.allclose(visitor.document.model.factors["φ1"].pmf.flat, [0.5, 0.05, 0.15, 0.3]))
    assert serious_faults(visitor.page, "#inspector", "#story", "#formula") == []
    visitor.control("part").select_option("variable:A")
    visitor.type_in(visitor.control("level:0"), "<b>low</b>")
    visitor.control("later:0").click()
    visitor.control("part").select_option("factor:φ1")
    expect(visitor.page.locator("#inspector tbody th")).to_have_text(["1", "<b>low</b>"])
    expect(visitor.control("cell:1.0")).to_have_value("0.5")


def test_an_edge_is_tuned_and_the_model_compared_with_the_moebius_one(visitor):
    drawer, page = Drawer(visitor, document_of(cdn.parse_graph("dag { A <-> B <-> C }"))), visitor.page
    drawer.edge("bidirected", "B", "C").focus()
    page.keyboard.press("Space")
    expect(visitor.control("part")).to_have_value("copula:1")
    visitor.control("family").select_option("clayton")
    visitor.type_in(visitor.control("tau:number"), "0.5")
    expect(visitor.control("parameter:theta:number")).to_have_value("2")

    page.locator("#inspector").get_by_role("button", name="Rivals").click()
    visitor.control("compare:moebius").click()
    visitor.control("all-binary").click()
    expect(page.locator("[data-counts]")).to_contain_text("6 in the complete Möbius model, 5 in the richest")
    expect(page.locator("[data-holds]")).to_have_attribute("data-holds", "true")
    model = visitor.until(lambda: (model := visitor.document.model).levels and model)
    q = float(visitor.control("q:5").input_value())
    assert q == pytest.approx(model.pdf({"A": 0, "B": 0, "C": 0}), rel=1e-4)
    visitor.type_in(visitor.control("q:5"), f"{q - 0.01:.4f}")
    expect(page.locator("[data-holds]")).to_have_attribute("data-holds", "false")
    assert serious_faults(visitor.page, "#inspector", "#story", "#formula") == []
    page.keyboard.press("Escape")
    expect(page.locator("#inspector dialog")).to_have_count(0)


def test_a_present_value_and_a_fraction_are_typed_like_any_other(visitor):
    visitor.open(document_of(cdn.CDN([cdn.Table(["A", "B"], [[0.1, 0.2], [0.3, 0.4]])])))
    visitor.type_in(visitor.control("cell:1.1"), "0.4")
    expect(visitor.control("cell:1.1")).to_have_attribute("data-entered", "")
    visitor.control("cell:1.0").click()
    visitor.page.keyboard.press("ControlOrMeta+a")
    visitor.page.keyboard.type("0.3")
    visitor.type_in(visitor.control("cell:0.0"), "1/6")
    wanted = [1 / 6, 0.3 - 1 / 6, 0.3, 0.4]
    visitor.until(lambda: np.allclose(visitor.document.model.factors["φ1"].pmf.flat, wanted))
    visitor.type_in(visitor.control("cell:0.0"), "1/6th")
    expect(visitor.notice).to_contain_text("“1/6th” is not a finite number")
    expect(visitor.control("cell:0.0")).to_have_value("0.16667")
