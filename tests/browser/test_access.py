"""Every tab of both pages: axe-core finds nothing serious, and the page fits the screen."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG
from explorer.pages.rank_page import TABS as LAB_TABS
from explorer.shell.assets import ASSETS
from explorer.state.opening import examples
from explorer.tabs.registry import TABS
from tests.browser.accessibility import serious_faults
from tests.browser.canvas_driver import drawn

SIZES = [(1440, 900), (1280, 720)]
PAGES = {"": sorted(TABS, key=lambda key: key == "effect"), "rank": LAB_TABS}
# What shows that a tab has its results: a text, or so many figures.
TEXTS = {"messages": "The plan", "data": "From a table to a model", "text": "Syntax"}
FIGURES = {
    "density": 1,
    "independence": 4,
    "effect": 2,
    "orderings": 1,
    "skill": 2,
    "learning": 3,
    "motifs": 3,
}

_OVERFLOW = """() => [document.documentElement, document.body].flatMap((box) =>
  [box.scrollWidth - innerWidth, box.scrollHeight - innerHeight].filter((excess) => excess > 0))"""


def faults(page):
    rules = serious_faults(page, "#page", passing="color-contrast")
    return [(rule["id"], node["html"][:160]) for rule in rules for node in rule["nodes"]]


def open_tab(visitor, key):
    visitor.tab(key)
    tab = visitor.page.locator("#tab")
    if key in TEXTS:
        expect(tab.get_by_text(TEXTS[key]).first).to_be_visible()
    else:
        expect(tab.locator(".bk-Figure:visible")).to_have_count(FIGURES[key])


def resize(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("path", PAGES, ids=["explorer", "lab"])
def test_every_tab_is_accessible_and_fits(new_visitor, path, scheme):
    visitor = new_visitor(color_scheme=scheme).open(path=path)
    found = {}
    for key in PAGES[path]:
        if key == "effect":  # only a graph with arrows has it
            visitor.open(examples()["reversal"])
        open_tab(visitor, key)
        for size in SIZES:
            resize(visitor.page, size)
            assert visitor.page.evaluate(_OVERFLOW) == [], (key, size)
        found[key] = faults(visitor.page)  # at the smaller size, where more panes scroll
    visitor.control("help").click()
    expect(visitor.page.get_by_role("dialog")).to_be_visible()
    found["shortcuts"] = faults(visitor.page)
    assert {key: each for key, each in found.items() if each} == {}


def test_large_type_fits_a_small_screen(new_visitor):
    visitor = new_visitor(size=SIZES[1]).open()
    visitor.control("present").click()
    expect(visitor.page.locator("html.presenting")).to_have_count(1)
    first, last = (visitor.centre(visitor.control(key))[1] for key in ("undo", "help"))
    assert first == pytest.approx(last, abs=2)
    assert visitor.page.evaluate(_OVERFLOW) == []

    visitor.menu("Open")
    visitor.control("file").set_input_files(next((ASSETS / "lessons").glob("*-separation.toml")))
    expect(visitor.page.locator("#lesson")).to_contain_text("Separation in reverse")
    visitor.page.keyboard.press("Escape")  # closes the menu, and goes on presenting
    open_tab(visitor, "density")
    expect(visitor.page.locator("html.presenting")).to_have_count(1)
    frames = """() => Bokeh.documents[0].roots().flatMap((root) => [...root.references()])
      .filter((model) => model.type === "Figure").map((plot) => plot.inner_width)"""
    visitor.until(lambda: min(visitor.page.evaluate(frames)) > 200)
    visitor.type_in(visitor.control("claim"), "X1 _||_ X3 | X2")
    visitor.tab("independence")
    visitor.until(lambda: sum(width > 100 for width in visitor.page.evaluate(frames)) >= 3)


def test_a_part_can_take_the_room_of_all_three(visitor):
    names = [f"X{number}" for number in range(1, 9)]
    wide = {name: (120 * place, 0) for place, name in enumerate(names)}
    page = visitor.open(drawn(ADMG(names, list(pairwise(names))), wide, claim=Claim.of("X1", "X8"))).page
    parts = {part: page.locator(f"#{part}") for part in ("editor", "twin", "tab")}
    before = {part: region.bounding_box() for part, region in parts.items()}
    node = visitor.node("X1", "twin").locator(".body")
    small = node.bounding_box()["width"]
    for part, region in parts.items():
        visitor.control(f"enlarge:{part}").click()
        for other in parts.keys() - {part}:
            expect(parts[other]).to_be_hidden()
        box = region.bounding_box()
        assert box["width"] == before["tab"]["width"]
        assert box["height"] > 1.7 * before[part]["height"]
        if part == "twin":
            visitor.until(lambda: node.bounding_box()["width"] > 1.8 * small)
        visitor.control(f"enlarge:{part}").click()
        for each in parts.values():
            expect(each).to_be_visible()
    assert {part: region.bounding_box() for part, region in parts.items()} == before

    visitor.control("enlarge:editor").click()
    expect(parts["tab"]).to_be_hidden()
    visitor.control("why").click()
    expect(page.get_by_role("group", name="The reason")).to_be_visible()
