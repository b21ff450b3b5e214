"""Beliefs on the canvas, by mouse, keys and touch."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import cdn_core as cdn
from explorer.state.opening import examples
from explorer.state.settings import Showing
from tests.browser.canvas_driver import Drawer, blank, drawn
from tests.explorer.test_beliefs_view import rain


def bar(drawer, name, level):
    return drawer.node(name).locator(f'[data-level="{level}"]')


def expect_yes(drawer, name, probability):
    expect(bar(drawer, name, "yes").locator(".number")).to_have_text(f"{probability:.3f}")


def along(drawer, name, share):
    box = drawer.node(name).locator(".plot").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def test_explaining_away_from_a_blank_canvas_takes_under_20_actions(new_visitor):
    drawer = Drawer(visitor := new_visitor(size=(1280, 720)), blank())
    page, first, second, effect = drawer.page, 0.1, 0.2, np.array([[0.01, 0.8], [0.9, 0.98]])

    def type_number(value):
        page.keyboard.type(f"{value}\n")

    actions = [
        lambda: (visitor.control("kind:dag").click(), expect(drawer.tool("factor")).to_be_hidden()),
        lambda: page.mouse.dblclick(*drawer.spot(0.3, 0.25)),
        lambda: visitor.control("cell:1").click(),
        lambda: type_number(first),
        lambda: page.mouse.dblclick(*drawer.spot(0.8, 0.25)),
        lambda: visitor.control("cell:1").click(),
        lambda: type_number(second),
        lambda: visitor.drag(drawer.ring("X1"), drawer.spot(0.55, 0.8)),
        lambda: drawer.connect("X2", "X3"),
        lambda: visitor.control("cell:0.0.1").click(),
        *(lambda value=value: type_number(value) for value in effect.flat),
        lambda: visitor.control("beliefs").click(),
        lambda: bar(drawer, "X3", "yes").click(),
    ]
    for action in actions:
        action()
        drawer.settle()
    joint = np.outer([1 - first, first], [1 - second, second]) * effect
    expect_yes(drawer, "X1", joint[1].sum() / joint.sum())
    bar(drawer, "X2", "yes").click()
    expect_yes(drawer, "X1", joint[1, 1] / joint[:, 1].sum())
    assert len(actions) + 1 < 20

    row = bar(drawer, "X1", "yes")
    before, track = (float(row.locator(part).get_attribute("width")) for part in (".before", ".track"))
    assert before / track == pytest.approx(joint[1].sum() / joint.sum(), abs=1e-3)
    assert drawer.all_in_view()


def test_x3_stands_still_when_x1_is_observed_and_moves_once_x2_is_too(visitor):
    drawer = Drawer(visitor, replace(examples()["chain"], claim=cdn.Claim()))
    visitor.control("beliefs").click()
    curve, legend = drawer.node("X3").locator(".density[d]"), drawer.canvas.locator(".legend")
    prior = curve.get_attribute("d")
    visitor.drag(along(drawer, "X1", 0.3), along(drawer, "X1", 0.625))
    expect(legend).to_contain_text("before X1 = 1")
    drawer.settle()
    assert (curve.get_attribute("d"), visitor.document.claim.given) == (prior, ("X1",))

    drawer.page.mouse.click(*along(drawer, "X2", 0.5))
    expect(legend).to_contain_text("before X2")
    assert curve.get_attribute("d") != prior == drawer.node("X3").locator(".before").get_attribute("d")
    drawer.page.mouse.click(*along(drawer, "X2", 0.5))
    expect(curve).to_have_attribute("d", prior)
    for _ in range(3):  # the two clicks, and the whole drag
        visitor.control("undo").click()
    expect(visitor.control("undo")).to_be_disabled()


def test_keys_and_touch_set_evidence_and_cards_can_still_be_edited(new_visitor):
    drawer = Drawer(visitor := new_visitor(has_touch=True), Showing.changed(drawn(rain()), beliefs=True))
    expect_yes(drawer, "Rain", 0.2)
    bar(drawer, "Wet", "yes").tap()
    expect_yes(drawer, "Rain", 0.5)
    drawer.node("Wet").locator(".name").tap()
    drawer.keys("2")
    expect_yes(drawer, "Rain", 0.2)
    drawer.keys("]")
    expect(bar(drawer, "Wet", "no")).to_have_attribute("data-given", "true")

    at = visitor.centre(bar(drawer, "Rain", "yes"))
    drawer.page.mouse.click(*at)
    expect(drawer.canvas.locator(".remark")).to_contain_text("Impossible evidence")
    drawer.page.mouse.click(*at)
    expect(drawer.canvas.locator(".remark")).to_be_empty()

    drawer.node("Rain").locator(".name").dblclick()
    drawer.page.keyboard.type("Storm\n")
    expect(bar(drawer, "Storm", "no").locator(".number")).to_have_text("1")
    visitor.until(lambda: "Storm" in visitor.document.positions)
    drawer.page.reload()
    expect(bar(drawer, "Wet", "no")).to_have_attribute("data-given", "true")
