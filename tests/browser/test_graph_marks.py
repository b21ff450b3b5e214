"""Exposure, outcome, adjusted and selected, set by mouse and by keys."""

from playwright.sync_api import expect

from cdn_core.formats.document import document_of
from cdn_core.formats.graph_text import parse_graph


def test_marks_are_set_on_the_canvas_and_outlive_a_question_and_a_reload(visitor):
    page = visitor.open(document_of(parse_graph("Z -> X -> S <- Y"))).page
    visitor.node("X").click(button="right")
    page.get_by_role("menuitemcheckbox", name="Exposure").click()
    visitor.node("Y").click()
    visitor.canvas().locator('[data-tool="mark"]').click()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    for name, key in (("Z", "j"), ("S", "s")):
        visitor.node(name).click()
        page.keyboard.press(key)
    visitor.type_in(visitor.control("claim"), "Z _||_ Y")
    expect(page.locator("[data-verdict]").first).to_contain_text("in the sample selected on S")
    marked = {"exposure": ("X",), "outcome": ("Y",), "adjusted": ("Z",), "selected": ("S",)}
    visitor.until(lambda: visitor.document.marked == marked and visitor.document.claim.a)
    page.reload()
    expect(visitor.canvas().locator(".node .tag")).to_have_count(4)
    expect(visitor.canvas().locator(".legend")).to_contain_text("selected")
