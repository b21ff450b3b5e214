"""What is on screen after many small updates is what a reload draws."""

import random
import sys

from playwright.sync_api import expect

from benchmarks.release_edits import large_graph
from cdn_core.formats.document import document_of
from tests.browser.canvas_driver import Drawer, drawn
from tests.browser.serving import Served
from tests.explorer.test_drawing_delta import seeded

_PARTS = """(canvas) => {
  const passing = /^(aria-pressed|data-selected|data-hovered)$/
  const written = (element) => [
    element.tagName,
    element.children.length ? [...element.children].map(written) : element.textContent,
    [...element.attributes].filter(({name}) => !passing.test(name)).map((a) => `${a.name}=${a.value}`).sort(),
  ]
  const parts = [...canvas.querySelectorAll("[data-node], [data-edge]")]
  return Object.fromEntries(parts.map((part) => [part.dataset.node ?? part.dataset.edge, written(part)]))
}"""
_FAR_NAMES = """(canvas) => [...canvas.querySelectorAll(".overview:not(.pointed) .far-name")].map(
  (name) => [name.textContent, name.parentNode.getAttribute("transform").split(" ")[0]],
).sort()"""
_ALL_IN_VIEW = """(canvas) => {
  const room = canvas.querySelector(".stage").getBoundingClientRect()
  return [...canvas.querySelectorAll("[data-node] .body")].map((body) => body.getBoundingClientRect()).every(
    (box) => box.left >= room.left && box.right <= room.right && box.top >= room.top && box.bottom <= room.bottom,
  )
}"""  # noqa: E501


def test_a_walk_of_edits_leaves_the_drawing_that_a_reload_gives(visitor):
    drawer, rng = Drawer(visitor, drawn(seeded("admg", 24))), random.Random(0)
    for keys in (
        ["Shift+ArrowDown", "n", "Escape"],
        ["l", "Shift+ArrowLeft", "ControlOrMeta+z"],
        ["Delete", "ControlOrMeta+z", "ControlOrMeta+Shift+z"],
        ["Shift+ArrowUp"],
    ):
        x, y = drawer.at(rng.choice(sorted(drawer.ids())))
        visitor.drag((x, y), (x + 20, y - 12), steps=2)
        for key in keys:
            drawer.settle()
            drawer.keys(key)
    visitor.page.wait_for_timeout(600)  # a move by keys ends by itself
    drawer.settle()

    def parts():
        return [visitor.canvas(name).evaluate(_PARTS) for name in ("editor", "twin")]

    edited = parts()
    visitor.page.reload()
    expect(visitor.ready().canvas("twin").locator("[data-node], [data-edge]")).to_have_count(len(edited[1]))
    assert parts() == edited


def test_a_large_twin_keeps_its_zoom_through_a_small_edit_and_shows_everything(visitor):
    page = visitor.open(document_of(large_graph("ADMG", 110, 200))).page
    twin = visitor.canvas("twin")
    visitor.node("X0", "twin").wait_for(state="attached")
    visitor.canvas().locator(".stage").focus()
    zooms = []
    for key in "n", "ControlOrMeta+z", "ControlOrMeta+Shift+z":
        count = twin.locator("[data-node]").count()
        page.keyboard.press(key)
        expect(twin.locator("[data-node]")).not_to_have_count(count)
        zooms.append(twin.locator(".stage > g").get_attribute("transform"))
        assert twin.evaluate(_ALL_IN_VIEW)
    assert zooms[1] == zooms[2]


def test_a_far_drawing_and_its_names_follow_edits_undo_and_a_reload(visitor):
    drawer = Drawer(visitor, document_of(large_graph("ADMG", 110, 200)))

    def names():
        drawer.settle()
        return visitor.canvas().evaluate(_FAR_NAMES)

    opened = names()
    name = opened[0][0]
    x, y = drawer.at(name)
    visitor.drag((x, y), (x + 9, y + 7), steps=2)
    moved = names()
    assert moved != opened
    drawer.keys("ControlOrMeta+z")
    visitor.until(lambda: names() == opened)
    drawer.keys("ControlOrMeta+Shift+z")
    visitor.until(lambda: names() == moved)

    drawer.keys("n")
    visitor.until(lambda: len(visitor.document.model.variables) == 111)
    expect(visitor.page.locator("#story")).to_contain_text("110")
    edited = [visitor.canvas(name).evaluate(_PARTS) for name in ("editor", "twin")]
    visitor.page.reload()
    expect(visitor.ready().canvas("twin").locator("[data-node], [data-edge]")).to_have_count(len(edited[1]))
    assert [visitor.canvas(name).evaluate(_PARTS) for name in ("editor", "twin")] == edited


def test_a_drag_ends_in_the_full_picture_and_is_stored(visitor):
    page = visitor.open().page
    visitor.until(lambda: visitor.source("density"))
    slider, field = (visitor.control(f"parameter:mean.0{end}", "inspector") for end in ("", ":number"))
    slider.scroll_into_view_if_needed()
    x, y = visitor.centre(slider)
    visitor.drag((x, y), (x + 25, y), steps=20)
    value = float(slider.input_value())
    assert value != 0
    visitor.until(lambda: next(iter(visitor.document.model.factors.values())).mean[0] == value)
    visitor.until(lambda: len(visitor.source("density")["image"]) == 128**2)
    assert float(slider.input_value()) == float(field.input_value()) == value
    thumbnail = page.locator("#inspector .thumbnail")
    shown = thumbnail.inner_html()
    page.reload()
    visitor.ready().until(lambda: thumbnail.inner_html() == shown)


def test_the_long_list_of_parts_follows_choices_and_edits(visitor):
    page = visitor.open(document_of(large_graph("ADMG", 70, 140))).page
    picker = visitor.control("part", "inspector")

    def listed():
        options = picker.evaluate("(list) => [...list.options].map((option) => option.value)")
        return options, picker.input_value()

    before = listed()[0]
    arrow = before[-1]
    for part in "variable:X3", arrow:
        picker.select_option(part)
        expect(page.locator(f'#inspector [data-part="{part.partition(":")[0]}"]')).to_be_attached()
        assert listed() == (before, part)
    visitor.canvas().locator(".stage").focus()
    page.keyboard.press("Delete")
    visitor.until(lambda: listed()[0] == before[:-1])
    page.keyboard.press("ControlOrMeta+z")
    visitor.until(lambda: listed() == (before, arrow))


_CROWDED = """
from explorer.command import main
from explorer.shell import slider_drag
slider_drag.others_load = lambda visitor: 0.9
slider_drag.CROWDED_LAG_SECONDS = 1000  # so no slider ever rests
main()
"""


def test_on_a_full_server_a_field_follows_its_slider_and_a_typed_number_ends_the_drafts(new_visitor):
    def cells():
        return len(visitor.source("density")["image"])

    with Served(command=(sys.executable, "-c", _CROWDED)) as server:
        visitor = new_visitor(server.url).open()
        visitor.until(lambda: visitor.source("density"))
        slider, field = (visitor.control(f"parameter:mean.0{end}", "inspector") for end in ("", ":number"))
        for mean in 0.1, 0.2, 0.3:
            slider.press("ArrowRight")
            visitor.until(lambda mean=mean: visitor.document.model.factors["φ1"].mean[0] == mean)
            assert float(field.input_value()) == mean

        x, y = visitor.centre(slider)
        visitor.page.mouse.move(x, y)
        visitor.page.mouse.down()
        for step in 10, 20, 30:
            visitor.page.mouse.move(x + step, y)
            visitor.page.wait_for_timeout(300)
        visitor.page.mouse.up()
        assert cells() == 64**2
        visitor.type_in(field, "0.5")
        visitor.until(lambda: visitor.document.model.factors["φ1"].mean[0] == 0.5)
        visitor.until(lambda: cells() == 128**2)
        visitor.context.close()
