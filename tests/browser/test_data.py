"""From a table to a shared model, in the browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from cdn_core.fitting.learn import learn
from cdn_core.formats.document import document_of
from cdn_core.graphs.graph import ADMG
from tests.browser.accessibility import serious_faults


def simulated(rows, columns):
    """Each column is the one before it plus noise."""
    values = np.random.default_rng(0).normal(size=(rows, len(columns))).cumsum(axis=1)
    return pd.DataFrame(values.round(4), columns=columns)


def csv_file(name, frame):
    return {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}


def part(visitor, name):
    return visitor.page.locator("#tab").locator(f"[data-{name}]")


def drop(visitor, name, text):
    transfer = visitor.page.evaluate_handle(
        "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name)); return t }",
        [name, text],
    )
    visitor.page.dispatch_event("body", "drop", {"dataTransfer": transfer})


def test_a_newcomer_uploads_learns_and_shares(new_visitor):
    frame = simulated(300, ["height", "<b>mass</b>", "$$pulse$$"])
    visitor = new_visitor(size=(1280, 720)).open()
    visitor.tab("data")
    before = visitor.document.model
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_role("button", name="Upload a table").click()
    chooser.value.set_files(csv_file("clinic.csv", frame))
    expect(part(visitor, "table")).to_contain_text("300 rows, 3 columns")
    assert serious_faults(visitor.page, "#tab") == []

    visitor.page.locator("#tab button.primary").click()
    expected = learn(frame, 0)
    expect(part(visitor, 'figure="BIC"')).to_have_text(f"{expected.report.bic:,.1f}")
    expect(visitor.node("<b>mass</b>")).to_be_in_viewport()
    dots = visitor.until(lambda: (source := visitor.source("data:points")) and source["x"] and source)
    axes = [visitor.control(axis, "tab").input_value() for axis in "xy"]
    assert len(dots["x"]) > 290
    assert set(zip(dots["x"], dots["y"], strict=True)) <= set(
        map(tuple, frame[axes].to_numpy("float32").tolist())
    )
    assert serious_faults(visitor.page, "#tab") == []

    visitor.page.locator("#tab button.primary").click()
    expect(visitor.page.locator("dialog")).to_contain_text("<b>mass</b>")
    assert "model=" not in visitor.page.url
    visitor.page.locator("dialog").get_by_role("button", name="Copy link").click()
    expect(visitor.notice).to_contain_text("Link copied")
    link = visitor.page.evaluate("navigator.clipboard.readText()")
    assert "clinic" not in visitor.page.evaluate("JSON.stringify(localStorage)")
    friend = new_visitor().open(fragment=link.partition("#")[2])
    assert friend.document.model == expected
    friend.until(lambda: (source := friend.source("density")) and source["image"])
    friend.tab("data")
    expect(friend.control("learn", "tab")).to_be_disabled()

    visitor.control("undo").click()
    expect(part(visitor, "outdated")).to_be_visible()
    visitor.until(lambda: visitor.document.model == before)


def test_dropped_and_opened_tables_are_checked_against_the_drawing(new_visitor):
    frame = simulated(400, ["A", "B", "C"])
    visitor = new_visitor(size=(1280, 720), color_scheme="dark")
    visitor.open(document_of(ADMG(["A", "B", "C"], bidirected=[("A", "B"), ("B", "C")])))
    drop(visitor, "walk.tsv", frame.to_csv(index=False, sep="\t"))
    expect(part(visitor, "table")).to_contain_text("walk.tsv")
    drop(visitor, "bad.csv", "a,a\n1,2\n3,4\n")
    expect(part(visitor, "failure")).to_contain_text("each headed 'a'")
    expect(part(visitor, "table")).to_contain_text("walk.tsv")
    assert serious_faults(visitor.page, "#tab") == []

    visitor.control("view:claims", "tab").click()
    visitor.control("run:claims").click()
    expect(part(visitor, "verdict")).to_contain_text("contradict 1 of 1 claim")
    visitor.control("claim:0", "tab").click()
    visitor.until(lambda: set(visitor.document.claim.names) == {"A", "C"})
    assert serious_faults(visitor.page, "#tab") == []

    visitor.tab("text")
    wide = simulated(3000, [f"v{k}" for k in range(40)])
    visitor.control("file", "header").set_input_files(csv_file("wide.csv", wide))
    expect(part(visitor, "table")).to_contain_text("wide.csv")
    # The list of columns scrolls by itself, and leaves the steps where they are.
    steps = visitor.control("learn", "tab").bounding_box()
    visitor.control("variable:39").select_option("")
    part(visitor, 'column="v39"').scroll_into_view_if_needed()
    assert visitor.control("learn", "tab").bounding_box() == pytest.approx(steps)

    visitor.control("learn", "tab").click()
    visitor.control("job:cancel").click()
    expect(visitor.control("learn", "tab")).to_be_enabled()
    assert visitor.document.model.variables == ("A", "B", "C")


def test_a_table_outlasts_a_simulation_and_a_reload_until_it_is_removed(visitor):
    visitor.open().tab("data")
    drop(visitor, "walk.csv", simulated(200, ["A", "B", "C"]).to_csv(index=False))
    visitor.control("variable:2").select_option("")
    visitor.control("simulate").click()
    expect(part(visitor, "table")).to_contain_text("1,000 rows")
    visitor.control("table:source").select_option(label="walk.csv")
    expect(part(visitor, "table")).to_contain_text("200 rows")
    visitor.page.reload()
    expect(part(visitor.ready(), "table")).to_contain_text("200 rows")
    expect(visitor.control("variable:2")).to_have_value("")
    visitor.control("table:remove").click()
    visitor.page.get_by_role("button", name="Remove", exact=True).click()
    expect(part(visitor, "table")).not_to_contain_text("walk.csv")
    visitor.page.reload()
    expect(part(visitor.ready(), "table")).to_contain_text("Simulated")
    expect(part(visitor, "table")).not_to_contain_text("walk.csv")
