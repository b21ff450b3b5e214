"""The whole course in one visit, with the real mouse and keys and a wrong answer in every lesson."""

from playwright.sync_api import expect

from cdn_core.drawing.diagram import edge_id
from explorer.lessons.course import course_order, units
from explorer.lessons.lesson_file import bundled
from explorer.lessons.questions import NO_SET, Ticking
from explorer.lessons.task import Task
from tests.browser.accessibility import serious_faults


def press(visitor, key, region="lesson"):
    visitor.control(key, region).click()


def connect(visitor, tail, head):
    edges = visitor.canvas().locator("[data-edge]")
    before, box = edges.count(), visitor.node(tail).locator(".body").bounding_box()
    ring = box["x"] + box["width"] / 2, box["y"] - 6
    visitor.drag(ring, visitor.centre(visitor.node(head).locator(".body")), steps=2)
    expect(edges).not_to_have_count(before)


def delete(visitor, part):
    visitor.page.mouse.click(*visitor.centre(part))
    visitor.page.keyboard.press("Delete")
    expect(part).to_have_count(0)


def draw(visitor, step):
    """Make the edges those of the solution."""
    start, wanted = step.document.model.graph, step.answered.model.graph
    for arrow in sorted({*start.directed} - {*wanted.directed}):
        delete(visitor, visitor.canvas().locator(f"[data-edge='{edge_id('directed', *arrow)}']"))
    for pair in sorted({*wanted.directed, *wanted.scopes} - {*start.directed, *start.scopes}):
        connect(visitor, *pair)


def set_number(visitor, selector, number, place=0):
    visitor.type_in(visitor.page.locator(f"#inspector input[data-number]{selector}").nth(place), number)


def join_the_causes(visitor):
    for pair in ("Battery", "Tank"), ("Battery", "Car"), ("Tank", "Car"), ("Car", "Late"):
        connect(visitor, *pair)


def put_high_first(visitor):
    for place in (2, 1):
        visitor.page.locator(f'#inspector [data-row="level:{place}"] button').first.click()
        expect(visitor.control(f"level:{place - 1}", "inspector")).to_have_value("high")


BY_HAND = {
    "bayes-rule": lambda visitor: set_number(visitor, "[data-cell]", "0.1", 2),
    "factor-graphs": join_the_causes,
    "separation": lambda visitor: delete(visitor, visitor.node("φ2")),
    "min-independence": put_high_first,
    "latent-maximum": lambda visitor: press(visitor, "add-factor", "inspector"),
    "gumbel": lambda visitor: set_number(visitor, '[data-key*="eta"]', "0.7"),
    "stochastic-order": lambda visitor: set_number(visitor, '[data-key*="sd"]', "1", 1),
    "dsp-loop": lambda visitor: delete(visitor, visitor.node("φ2")),
    "marginalising": lambda visitor: press(visitor, "marginalise", "page"),
    "Count and divide": lambda visitor: press(visitor, "fit", "tab"),
    "Let the computer search": lambda visitor: press(visitor, "learn", "tab"),
}
"""The tasks that take more than drawing the solution, by their lesson or their title."""


def expect_mark(visitor, right):
    expect(visitor.page.locator("[data-marked]")).to_have_attribute("data-marked", str(right).lower())


def do_task(visitor, key, step):
    press(visitor, "check")
    expect_mark(visitor, False)
    BY_HAND.get(key, BY_HAND.get(step.title, lambda _: draw(visitor, step)))(visitor)
    expect_mark(visitor, True)


def answer(visitor, step, right):
    question, solution = step.question, step.question.solve(step.answered).answer
    if question.choices:
        press(visitor, f"answer:{next(key for key in question.choices if (key == solution) == right)}")
    elif solution == NO_SET and right:
        press(visitor, "no-set")
    elif isinstance(question, Ticking):
        for name in solution if right else ():
            visitor.control(f"member:{name}", "lesson").press("Space")
        press(visitor, "check")
    else:
        visitor.control("number", "lesson").click()
        visitor.page.keyboard.type(f"{solution:.4g}\n" if right else "99\n")
    expect_mark(visitor, right)


def do_step(visitor, key, number):
    """A lesson goes wrong in its tasks or, if it has none, in its first answer."""
    steps = bundled(key).steps
    step = steps[number - 1]
    if isinstance(step.question, Task):
        return do_task(visitor, key, step)
    if number == 1 and "**Simulate**" in step.try_this:
        press(visitor, "simulate", "tab")
        expect(visitor.page.locator("[data-table]")).to_contain_text(
            f"rows, {len(step.document.model.variables)} columns"
        )
    return answer(visitor, step, number > 1 or any(isinstance(each.question, Task) for each in steps))


def test_every_lesson_is_completed(new_visitor):
    visitor = new_visitor(size=(1280, 720)).open()
    page, menu, keys = visitor.page, visitor.page.locator("#lessons"), course_order()
    visitor.menu("Lessons")
    page.get_by_role("button", name="Start: 1. Bayes’ rule").click()

    page.get_by_role("button", name="conditional probability").press("Enter")
    entry = page.locator("#lesson .glossary-entry:visible")
    expect(entry).to_contain_text("The bar is read “given”.")
    expect(entry).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    expect(entry).to_have_count(0)

    for key in keys:
        steps = bundled(key).steps
        for number, step in enumerate(steps, 1):
            expect(page.locator("#lesson [data-step]")).to_have_text(step.title)
            do_step(visitor, key, number)
            if number == len(steps):
                expect(page.locator("[data-score]")).to_contain_text("Lesson complete")
            if step is not bundled(keys[-1]).steps[-1]:
                press(visitor, "next")

    visitor.menu("Lessons")
    expect(menu).to_contain_text(f"{len(keys)} of {len(keys)} lessons finished.")
    expect(menu.locator("[data-unit-progress]")).to_have_text(
        [f"{len(u)} of {len(u)}" for u in units().values()]
    )
    expect(menu).to_be_in_viewport(ratio=1)
    assert menu.evaluate("menu => menu.scrollHeight <= menu.clientHeight")
    assert serious_faults(page, "#header") == []
