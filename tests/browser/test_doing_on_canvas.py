"""Setting a variable by do, with the real mouse and keys."""

from playwright.sync_api import expect

from explorer.state.settings import Showing
from tests.browser.canvas_driver import Drawer
from tests.browser.test_beliefs import bar, expect_yes
from tests.explorer.asking import asking
from tests.explorer.test_doing import CONFOUNDED, DOING, SEEING


def test_a_bar_is_seen_or_set_and_the_cut_edges_fade(visitor):
    drawer = Drawer(visitor, Showing.changed(asking(CONFOUNDED), beliefs=True, tab="text"))
    cut = drawer.canvas.locator("[data-cut] .line")
    bar(drawer, "X", "yes").click()
    expect_yes(drawer, "Y", SEEING)
    bar(drawer, "X", "yes").click(modifiers=["Alt"])
    expect_yes(drawer, "Y", DOING)
    expect(cut).to_have_css("opacity", "0.25")
    expect(visitor.canvas("twin").locator("[data-cut]")).to_have_count(1)
    expect(drawer.canvas.locator('.legend [data-sign="do"]')).to_contain_text("set by do")

    visitor.control("pick:value").click()
    expect(drawer.canvas).to_have_attribute("data-picking", "value")
    bar(drawer, "X", "yes").click()
    expect_yes(drawer, "Y", SEEING)
    expect(cut).to_have_count(0)
    visitor.control("pick:done").click()
    expect(drawer.canvas).not_to_have_attribute("data-picking", "value")
    drawer.node("X").locator(".name").click()
    visitor.page.keyboard.press("d")
    expect(drawer.node("X")).to_have_attribute("data-role", "do")
    expect_yes(drawer, "Y", DOING)
