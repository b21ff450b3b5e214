"""A lesson is handed in from two browser profiles, and marked in a third."""

import csv
from pathlib import Path

from playwright.sync_api import expect

from cdn_core.formats.link import packed
from explorer.state.opening import examples
from tests.browser.accessibility import serious_faults

LESSON = Path(__file__).parents[1] / "formats" / "homework1" / "lesson.toml"


def hand_in(student, name):
    """Return the file, as a file chooser takes it."""
    student.control("hand-in").click()
    student.control("student").click()
    student.page.keyboard.insert_text(name)
    file, content = student.download(student.control("save-homework"))
    return {"name": file, "mimeType": "application/json", "buffer": content}


def test_two_students_hand_in_and_the_lecturer_marks(new_visitor):
    link = f"lesson-text={packed(LESSON.read_text(encoding='utf-8'))}"
    first = new_visitor().open(fragment=link)
    expect(first.page.locator("[data-counts]")).to_contain_text("first answer")
    first.control("answer:yes").click()
    first.control("step:5").click()
    first.node("Quake").click()
    first.page.keyboard.press("Delete")
    expect(first.node("Quake")).to_have_count(0)
    one = hand_in(first, "学生 <b>一</b>")
    first.page.close()

    second = new_visitor().open(fragment=link)
    second.control("answer:no").click()
    second.control("step:3").click()
    second.type_in(second.control("number"), "4/2")
    expect(second.page.locator("[data-marked]")).to_have_attribute("data-marked", "true")
    other = hand_in(second, "=Student B")
    second.page.close()

    own = examples()["verma"]
    lecturer = new_visitor(size=(1280, 720)).open(own)
    page = lecturer.page
    transfer = page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer()
          for (const [name, text] of files) transfer.items.add(new File([text], name))
          return transfer
        }""",
        [[one["name"], one["buffer"].decode()], ["essay.pdf", "%PDF-1.7"]],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})
    expect(page.locator("#lesson")).to_contain_text("Drop your file of that lesson")
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Add files…").click()
    choosing.value.set_files(
        [other, {"name": "lesson.toml", "mimeType": "text/plain", "buffer": LESSON.read_bytes()}]
    )
    summary = page.locator("[data-summary]")
    expect(summary).to_have_text("2 marked, 1 set aside.")

    page.reload()
    lecturer.ready()
    expect(summary).to_have_text("2 marked, 1 set aside.")
    page.locator('[data-student="学生 <b>一</b>"]').get_by_role("button", name="Step 5: wrong").click()
    expect(lecturer.node("Alarm")).to_have_count(1)
    expect(lecturer.node("Quake")).to_have_count(0)
    assert serious_faults(page, "#lesson") == []
    _, content = lecturer.download(lecturer.control("marks-csv"))
    rows = list(csv.reader(content.decode("utf-8-sig").splitlines()))
    assert [row[:7] for row in rows[1:]] == [
        ["'=Student B", "2", "4", "right", "right", "unanswered", "unanswered"],
        ["学生 <b>一</b>", "0", "4", "wrong", "unanswered", "unanswered", "wrong"],
    ]
    lecturer.control("close", "lesson").click()
    expect(lecturer.control("title")).to_have_value(own.title)
    assert lecturer.document.model == own.model
