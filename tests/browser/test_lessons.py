"""Lessons and practice, with the real mouse and keys."""

from playwright.sync_api import expect

from cdn_core.graphs.practice import question
from explorer.lessons.lesson_file import texts
from explorer.state.opening import examples
from tests.browser.accessibility import serious_faults

OWN_LESSON = """title = "Mine <b>x</b>"
models.river = 'dag { Rain -> River <-> Flood }'
[[step]]
title = "A collider"
text = "It costs \\\\$5 to ask whether $Rain _||_ Flood$."
model = "river"
question = { kind = "number", ask = "How many districts?", value = "count(districts)" }
"""


def control(visitor, key):
    return visitor.control(key, "lesson")


def expect_mark(visitor, right):
    marking = visitor.page.locator("[data-marked]")
    expect(marking).to_have_attribute("data-marked", str(right).lower())
    expect(marking.locator(".headline")).to_be_in_viewport()


def copied_link(visitor):
    control(visitor, "copy-link").click()
    expect(visitor.notice).to_contain_text("Link copied")
    return visitor.page.evaluate("navigator.clipboard.readText()")


def test_a_lesson_is_completed_beside_the_visitors_own_model(new_visitor):
    own = examples()["verma"]
    visitor = new_visitor(size=(1280, 720)).open(own)
    page, pane = visitor.page, visitor.page.locator("#lesson")
    assert pane.bounding_box()["width"] == 0
    visitor.menu("Lessons")
    expect(page.locator("[data-lesson]")).to_have_count(len(texts()))
    page.locator('[data-lesson="separation"]').click()
    expect(pane).to_contain_text("Which operation mixes the factors?")
    assert 280 < pane.bounding_box()["width"] < 320

    control(visitor, "answer:no").click()
    expect_mark(visitor, True)
    expect(page.locator("#ask [data-verdict]")).to_have_attribute("data-verdict", "false")
    control(visitor, "next").click()
    expect(pane.locator("[data-step]")).to_have_text("The rule")
    control(visitor, "answer:no").click()
    expect_mark(visitor, False)
    control(visitor, "next").click()

    page.wait_for_function("location.hash.includes('step=3')")
    page.reload()
    visitor.ready()
    control(visitor, "check").click()
    expect_mark(visitor, False)
    visitor.node("φ2").click()
    page.keyboard.press("Delete")
    expect(visitor.node("φ2")).to_have_count(0)
    control(visitor, "check").click()
    expect_mark(visitor, True)
    expect(pane).to_contain_text("Lesson complete: 2 of 3 right.")
    assert serious_faults(visitor.page, "#lesson") == []
    assert copied_link(visitor).endswith("#lesson=separation&step=3")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    control(visitor, "close").click()
    expect(visitor.control("title")).to_have_value(own.title)
    assert visitor.document.model == own.model
    visitor.until(lambda: pane.bounding_box()["width"] == 0)


def test_work_is_kept_through_a_reload_a_second_tab_and_a_later_visit(new_visitor):
    visitor = new_visitor().open(fragment="lesson=separation&step=3")
    first = visitor.page
    visitor.node("φ2").click()
    first.keyboard.press("Delete")
    expect(visitor.node("φ2")).to_have_count(0)
    control(visitor, "check").click()
    expect_mark(visitor, True)

    visitor.page = visitor.context.new_page()
    visitor.open(fragment="lesson=separation&step=1&marks=rrr")
    expect(control(visitor, "step:3")).to_have_attribute("data-mark", "right")
    control(visitor, "answer:yes").click()
    expect_mark(visitor, False)
    expect(first.locator('[data-key="step:1"]').first).to_have_attribute("data-mark", "wrong")
    visitor.page.close()

    visitor.page = first
    first.reload()
    visitor.ready()
    expect_mark(visitor, True)
    expect(visitor.node("φ1")).to_have_count(1)
    expect(visitor.node("φ2")).to_have_count(0)

    first.evaluate("localStorage.setItem('cdn-explorer:stored:lesson:separation:step', '{')")
    visitor.open()
    visitor.menu("Lessons")
    entry = first.locator('[data-lesson="separation"]')
    expect(entry).to_contain_text("2 of 3 done")
    entry.click()
    expect_mark(visitor, False)
    expect(control(visitor, "answer:yes")).to_have_attribute("aria-pressed", "true")

    control(visitor, "afresh").click()
    first.get_by_role("dialog").get_by_role("button", name="Start afresh").click()
    expect(first.locator("[data-marked]")).to_have_count(0)
    expect(entry).not_to_contain_text("done")
    first.reload()
    visitor.ready()
    expect(control(visitor, "step:3")).to_have_attribute("data-mark", "")


def test_a_lecturers_lesson_reaches_a_student_who_then_practises(new_visitor):
    visitor = new_visitor().open()
    page, pane = visitor.page, visitor.page.locator("#lesson")
    visitor.menu("Lessons")
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Open your own lesson…").click()
    choosing.value.set_files({"name": "mine.toml", "mimeType": "text/plain", "buffer": OWN_LESSON.encode()})
    expect(pane).to_contain_text("Mine <b>x</b>")
    link = copied_link(visitor)
    assert "model=" not in link

    visitor.open(fragment=link.partition("#")[2])
    expect(pane).to_contain_text("It costs $5")
    visitor.type_in(control(visitor, "number"), "4/2")
    expect_mark(visitor, True)

    page.evaluate("location.hash = 'practice=3&seed=11'")
    for number in (1, 2):
        asked = question(3, number, 11)
        expect(pane.locator("[data-question]")).to_have_text(f"Question {number}")
        expect(page.locator("#ask [data-verdict]")).to_have_count(0)
        control(visitor, "answer:yes" if asked.verdict else "answer:no").press("Enter")
        expect_mark(visitor, True)
        expect(page.locator("#ask [data-verdict]")).to_have_attribute(
            "data-verdict", str(bool(asked.verdict)).lower()
        )
        control(visitor, "next").click()
    expect(pane.locator("[data-score]")).to_have_text("2 of 2 right")
    assert serious_faults(visitor.page, "#lesson") == []
    name, content = visitor.download(control(visitor, "worksheet"))
    assert name == "practice-level-3-set-11.tex" and rb"\section*{Solutions}" in content
    visitor.example("chain")
    expect(control(visitor, "close")).to_have_count(0)

    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'a.toml')); return d }",
        OWN_LESSON,
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(pane).to_contain_text("A collider")
