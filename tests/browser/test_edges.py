"""The Data tab's Edges view in the browser: knowledge, a search that keeps to it, and the bootstrap."""

from playwright.sync_api import expect

from tests.browser.accessibility import serious_faults
from tests.browser.test_data import csv_file, part, simulated

NAMES = ["Years of schooling", "Household income", "Blood pressure", "Days in hospital"]


def test_knowledge_turns_a_chain_and_the_bootstrap_is_sure_of_it(new_visitor):
    visitor = new_visitor(size=(1280, 720)).open()
    visitor.tab("data")
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_role("button", name="Upload a table").click()
    chooser.value.set_files(csv_file("clinic.csv", simulated(300, NAMES)))
    visitor.control("view:edges", "tab").click()
    visitor.control("tail", "tab").select_option(NAMES[3])
    visitor.control("head", "tab").select_option(NAMES[2])
    visitor.control("required", "tab").click()
    expect(part(visitor, "known")).to_contain_text("Days in hospital → Blood pressure is required")
    visitor.control("forbidden", "tab").click()
    expect(visitor.notice).to_contain_text("both required and forbidden")

    visitor.control("learn", "tab").click()
    part(visitor, 'figure="BIC"').wait_for()
    backwards = set(zip(NAMES[1:], NAMES, strict=False))
    visitor.until(lambda: set(visitor.document.model.graph.directed) == backwards)
    visitor.control("view:edges", "tab").click()
    visitor.control("resamples", "tab").select_option("25")
    visitor.control("run:edges", "tab").click()
    expect(part(visitor, "verdict")).to_contain_text("3 pairs joined")
    assert serious_faults(visitor.page, "#tab") == []

    visitor.control("sign", "tab").select_option("<->")
    visitor.control("head", "tab").select_option(NAMES[0])
    visitor.control("required", "tab").click()
    expect(part(visitor, "known").last).to_contain_text("Days in hospital ↔ Years of schooling is required")
    visitor.control("learn", "tab").click()
    visitor.until(lambda: {NAMES[0], NAMES[3]} in map(set, visitor.document.model.graph.bidirected))
