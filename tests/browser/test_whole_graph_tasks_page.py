"""A counterexample in the student's own drawing, with the real mouse and keys."""

from playwright.sync_api import expect

from cdn_core.formats.link import packed

LESSON = """title = "Whole graphs"
models.blank = 'dag { Burglary [pos="0,0"] Quake [pos="240,0"] Alarm [pos="120,120"] }'
[[step]]
title = "Two causes"
text = "Drag from the ring of one variable to another."
model = "blank"
question = { kind = "task", ask = "Draw a DAG.", implies_exactly = ["Burglary _||_ Quake"], within = "dag" }
"""


def connect(visitor, tail, head):
    box = visitor.node(tail).locator(".body").bounding_box()
    ring = box["x"] + box["width"] / 2, box["y"] + box["height"] + 8
    visitor.drag(ring, visitor.centre(visitor.node(head).locator(".body")))


def test_the_counterexample_follows_the_drawing(visitor):
    page = visitor.open(fragment=f"lesson-text={packed(LESSON)}").page
    words, lit = page.locator("[data-counterexample]"), visitor.canvas().locator("[data-edge][data-lit]")
    visitor.control("check", "lesson").click()
    expect(words).to_contain_text("That does not follow from the list. No path joins them.")
    connect(visitor, "Burglary", "Alarm")
    expect(words).to_contain_text("Quake is independent of Alarm")
    connect(visitor, "Alarm", "Quake")
    expect(words).to_contain_text("Burglary → Alarm → Quake is open")
    expect(lit).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(lit).to_have_count(0)
    connect(visitor, "Quake", "Alarm")
    expect(page.locator("[data-marked]")).to_have_attribute("data-marked", "true")
    expect(words).to_have_count(0)
