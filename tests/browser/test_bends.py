"""Bending edges, and a dagitty file's way through the page."""

import pytest
from playwright.sync_api import expect

from tests.browser.canvas_driver import Drawer, admg
from tests.formats.test_exchange import TEXT

ARROW = ("directed", "A", "B")


def test_an_edge_is_bent_by_mouse_and_keys_straightened_and_undone(visitor):
    drawer = Drawer(visitor, admg())
    grip = drawer.edge(*ARROW).locator(".grip")
    x, y = visitor.centre(grip)
    visitor.drag((x, y), (x + 15, y - 40))
    visitor.until(lambda: visitor.document.annotations.bends)
    assert [action["type"] for action in drawer.sent] == ["bend"]
    dragged = visitor.document.annotations.bends[ARROW]
    assert dragged[0] > 0 and dragged[1] > 0
    assert visitor.centre(grip) == pytest.approx((x + 15, y - 40), abs=9)
    visitor.page.mouse.dblclick(*visitor.centre(grip))
    visitor.until(lambda: visitor.document.annotations.bends[ARROW] == (0, 0))
    drawer.keys("Shift+ArrowDown")
    visitor.until(lambda: visitor.document.annotations.bends[ARROW][1] < 0)
    drawer.keys("|")
    visitor.until(lambda: visitor.document.annotations.bends[ARROW] == (0, 0))
    drawer.keys(*["ControlOrMeta+z"] * 3)
    visitor.until(lambda: visitor.document.annotations.bends[ARROW] == dragged)


def test_a_dagitty_file_is_opened_edited_reloaded_and_saved_whole(visitor):
    visitor.open(admg())
    visitor.drop("study.dagitty", TEXT)
    expect(visitor.notice).to_contain_text("ancestral graph")
    visitor.tab("effect")
    expect(visitor.page.get_by_role("button", name="Read it as an ADMG")).to_be_visible()
    visitor.tab("text")
    box = visitor.page.get_by_label("The graph as text")
    box.fill(box.input_value().replace("seen", "kept"))
    visitor.until(lambda: "kept" in str(visitor.document.annotations))
    visitor.page.reload()
    visitor.ready()
    visitor.menu("Save")
    _, content = visitor.download(visitor.control("save:dagitty"))
    assert content.decode() == TEXT.replace("seen", "kept")
