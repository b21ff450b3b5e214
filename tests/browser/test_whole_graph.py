"""The shading, the paths and a pasted list, worked with the mouse and keys."""

from playwright.sync_api import expect

from explorer.state.settings import Showing
from tests.explorer.asking import asking


def test_shading_paths_and_a_pasted_list(new_visitor):
    document = asking("A -> C <- B -> D; C -> F", "", view="list")
    visitor = new_visitor(size=(1280, 720)).open(Showing.changed(document, tab="independence"))
    page, shaded = visitor.page, visitor.canvas().locator("[data-shaded]")
    for role, name, count in (("a", "A", 2), ("value", "F", 3)):
        visitor.control(f"pick:{role}").click()
        expect(visitor.control(f"pick:{role}")).to_have_attribute("aria-pressed", "true")
        visitor.node(name).click()
        expect(shaded).to_have_count(count)
    expect(visitor.canvas().locator("li[data-sign=shaded]")).to_be_visible()

    visitor.control("source").select_option("pasted")
    visitor.control("pasted").click()
    page.keyboard.insert_text("1. $A \\perp D$,\n2. A is independent of Z.")
    expect(page.locator("[data-outcome='not read']")).to_contain_text('no variable named "Z"')
    visitor.control("pasted:0").click()
    expect(visitor.control("claim")).to_have_value("A _||_ D")

    visitor.control("view:reason").click()
    visitor.control("paths").click()
    expect(page.locator("[data-path]")).to_contain_text("blocked at C")
    expect(visitor.canvas().locator("[data-edge][data-lit]")).to_have_count(3)
