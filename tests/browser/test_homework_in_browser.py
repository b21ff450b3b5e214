"""A lesson is written in the page, handed in from two other browser profiles, and marked in a fourth."""

import csv

from playwright.sync_api import expect

from explorer.state.opening import examples
from tests.browser.accessibility import serious_faults


def hand_in(student, name):
    """Return the file, as a file chooser takes it."""
    student.control("hand-in").click()
    student.control("student").click()
    student.page.keyboard.insert_text(name)
    file, content = student.download(student.control("save-homework"))
    return {"name": file, "mimeType": "application/json", "buffer": content}


def write_lesson(author):
    """Return the link for students and the saved file."""
    page = author.page
    answer = page.locator("[data-answer]")

    def add_step(title, kind):
        author.control("add-step").click()
        author.type_in(author.control("write:title"), title)
        author.control("write:kind").select_option(kind)

    author.menu("Lessons")
    author.control("write-lesson").click()
    author.type_in(author.control("write-lesson:title"), "Week 2: colliders")
    author.example("burglary")
    expect(author.node("Alarm")).to_be_visible()
    page.get_by_role("checkbox", name="Beliefs").click()
    add_step("Two causes", "implied")
    author.type_in(author.control("write:text"), "Nothing joins them but the $Alarm$.")
    author.type_in(author.control("write:question.claim"), "Burglary _||_ Quack")
    expect(page.locator('[data-fault="question.claim"]')).to_contain_text("Quack")
    author.type_in(author.control("write:question.claim"), "Burglary _||_ Earthquake | Alarm")
    expect(answer).to_have_text("Answer: Not implied")
    page.reload()
    author.ready()
    expect(answer).to_have_text("Answer: Not implied")
    assert serious_faults(page, "#lesson") == []
    author.control("step-done").click()

    add_step("Draw it", "implies_exactly")
    author.control("no-edges").click()
    expect(answer).to_contain_text("Your solution is right")
    author.control("step-done").click()
    add_step("Counting", "number")
    author.type_in(author.control("write:question.ask"), "How many variables are there?")
    author.type_in(author.control("write:question.value"), "count(variables)")
    expect(answer).to_have_text("Answer: 5")
    author.control("step-done").click()
    author.control("up:3").click()
    expect(author.control("edit:3")).to_have_text("2. Counting")

    _, content = author.download(author.control("save-lesson"))
    author.control("lesson-link").click()
    link = author.until(lambda: page.evaluate("navigator.clipboard.readText()").partition("#lesson-text=")[2])
    page.close()
    return f"lesson-text={link}", content


def test_a_lesson_is_written_handed_in_twice_and_marked(new_visitor):
    link, lesson = write_lesson(new_visitor().open())
    first = new_visitor().open(fragment=link)
    expect(first.page.locator("[data-counts]")).to_contain_text("first answer")
    first.control("answer:yes").click()
    first.control("step:3").click()
    expect(first.control("solution")).to_be_visible()
    first.node("Radio report").click()
    first.page.keyboard.press("Delete")
    expect(first.node("Radio report")).to_have_count(0)
    one = hand_in(first, "学生 <b>一</b>")
    first.page.close()

    second = new_visitor().open(fragment=link)
    second.control("answer:no").click()
    second.control("step:2").click()
    second.type_in(second.control("number"), "10/2")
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
    choosing.value.set_files([other, {"name": "lesson.toml", "mimeType": "text/plain", "buffer": lesson}])
    summary = page.locator("[data-summary]")
    expect(summary).to_have_text("2 marked, 1 set aside.")

    page.reload()
    lecturer.ready()
    expect(summary).to_have_text("2 marked, 1 set aside.")
    page.locator('[data-student="学生 <b>一</b>"]').get_by_role("button", name="Step 3: wrong").click()
    expect(lecturer.node("Alarm")).to_have_count(1)
    expect(lecturer.node("Radio report")).to_have_count(0)
    assert serious_faults(page, "#lesson") == []
    _, content = lecturer.download(lecturer.control("marks-csv"))
    rows = list(csv.reader(content.decode("utf-8-sig").splitlines()))
    assert [row[:6] for row in rows[1:]] == [
        ["'=Student B", "2", "3", "right", "right", "unanswered"],
        ["学生 <b>一</b>", "0", "3", "wrong", "unanswered", "wrong"],
    ]
    lecturer.control("close", "lesson").click()
    expect(lecturer.control("title")).to_have_value(own.title)
    assert lecturer.document.model == own.model
