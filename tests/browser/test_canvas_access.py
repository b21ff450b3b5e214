"""The canvas by keyboard alone, by touch, and to assistive technology."""

import math

import pytest
from playwright.sync_api import expect

from cdn_core.graphs.claims import Claim, Condition
from tests.browser.accessibility import serious_faults
from tests.browser.canvas_driver import Drawer, admg, blank, chain, paused


def tab_into(drawer):
    for _ in range(40):
        drawer.keys("Tab")
        if drawer.stage.evaluate("stage => stage.matches(':focus')"):
            return
    raise AssertionError("Tab never reached the canvas.")


def test_a_cdn_is_drawn_by_keys_alone(visitor):
    drawer = Drawer(visitor, blank())
    tab_into(drawer)
    drawer.keys("n", "n", "c", "ArrowLeft", "Enter")
    assert drawer.edges() == {("plain", "X1", "φ1"), ("plain", "X2", "φ1")}
    drawer.keys("F2", *"Rain", "Enter")
    expect(drawer.node("Rain")).to_be_focused()
    drawer.keys("c", "n")
    assert drawer.ids() == {"Rain", "X1", "X2", "φ1", "φ2"}
    drawer.keys("l")
    assert drawer.ids("data-latent") == {"X1"}
    drawer.keys("ControlOrMeta+a", "f")
    assert len(drawer.edges()) == 7
    assert drawer.all_in_view()


def test_keys_typed_ahead_of_a_slow_server_reach_the_new_node(visitor, server):
    drawer = Drawer(visitor, blank())
    tab_into(drawer)
    with paused(server):
        drawer.keys("n", "Enter", *"Raim", "Backspace", "n", "Enter", "c", "n", "Enter", *"Wet", "Enter")
    expect(drawer.node("Wet")).to_be_focused()
    assert drawer.edges() == {("plain", "Rain", "φ1"), ("plain", "Wet", "φ1")}


def test_keys_draw_arcs_move_nodes_and_delete_edges(visitor):
    drawer = Drawer(visitor, admg())
    tab_into(drawer)
    drawer.keys("ArrowRight")
    expect(drawer.node("A")).to_be_focused()
    drawer.keys("t", "c", "ArrowDown", "Enter")
    assert ("bidirected", "A", "C") in drawer.edges()
    visitor.page.keyboard.down("Shift")
    drawer.keys("ArrowRight", "ArrowRight", "ArrowUp")
    visitor.page.keyboard.up("Shift")
    drawer.settle()
    assert drawer.sent[1:] == [{"type": "move", "positions": {"C": [130, 120]}}]
    drawer.keys("e", "Delete")
    assert drawer.edges() == {("directed", "A", "B")}
    expect(drawer.stage).to_be_focused()


class Fingers:
    """Real touches, through Chromium's own input."""

    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)

    def _send(self, kind, points):
        touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def tap(self, point, times=1):
        for _ in range(times):
            self._send("touchStart", [point])
            self._send("touchEnd", [])

    def slide(self, *strokes, hold=0):
        self._send("touchStart", [start for start, _ in strokes])
        self.page.wait_for_timeout(hold)
        for share in (0.25, 0.5, 0.75, 1):
            points = [[a + share * (b - a) for a, b in zip(*stroke, strict=True)] for stroke in strokes]
            self._send("touchMove", points)
        self._send("touchEnd", [])


def test_fingers_add_connect_move_rename_and_delete(new_visitor):
    drawer = Drawer(new_visitor(has_touch=True), admg())
    fingers = Fingers(drawer.page)
    fingers.tap(drawer.spot(0.88, 0.8), times=2)
    assert "X1" in drawer.ids()
    fingers.tap(drawer.at("B"))
    fingers.slide((drawer.ring("B"), drawer.at("X1")))
    drawer.tool("connect").tap()
    fingers.tap(drawer.at("A"))
    fingers.tap(drawer.at("C"))
    drawer.tool("connect").tap()
    assert drawer.edges() == {("directed", "A", "B"), ("directed", "B", "X1"), ("directed", "A", "C")}
    fingers.slide((drawer.at("C"), target := drawer.spot(0.33, 0.65)))
    assert drawer.at("C") == pytest.approx(target, abs=2)
    fingers.tap(target, times=2)
    expect(drawer.canvas.locator(".renamer")).to_be_focused()
    drawer.keys("D", "Enter")
    assert drawer.ids("data-selected") == {"D"}
    drawer.tool("delete").tap()
    assert drawer.ids() == {"A", "B", "X1"}


def test_fingers_pinch_pan_and_select_a_box(new_visitor):
    drawer = Drawer(new_visitor(has_touch=True), admg())
    fingers, spot = Fingers(drawer.page), drawer.spot
    width = math.dist(drawer.at("A"), drawer.at("B"))
    fingers.slide((spot(0.2, 0.6), spot(0.35, 0.6)), (spot(0.8, 0.6), spot(0.65, 0.6)))
    assert math.dist(drawer.at("A"), drawer.at("B")) == pytest.approx(width / 2, abs=2)
    (x, y), start = drawer.at("A"), spot(0.9, 0.9)
    fingers.slide((start, (start[0] - 30, start[1] - 20)))
    assert drawer.at("A") == pytest.approx((x - 30, y - 20), abs=2)
    fingers.slide((spot(0.95, 0.95), spot(0.15, 0.05)), hold=600)
    assert drawer.ids("data-selected") == {"A", "B", "C"}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_parts_have_names_and_axe_finds_nothing_serious(new_visitor, scheme):
    claim = Claim(("A",), ("C",), (Condition("B", "value"),))
    drawer = Drawer(new_visitor(color_scheme=scheme), chain(claim=claim))
    expect(drawer.node("A")).to_have_accessible_name("Variable A, set A, on the open path")
    expect(drawer.edge("plain", "f", "A")).to_have_accessible_name("edge between f and A, on the open path")
    drawer.node("B").dblclick()
    assert serious_faults(drawer.page, "[data-canvas]", passing="button-name") == []
