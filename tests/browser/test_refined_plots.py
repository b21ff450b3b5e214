"""A simulated plot in Chromium: it comes rough, and gets better while it is on screen."""

import re

from playwright.sync_api import expect

from benchmarks.release_deep import deep_plots
from tests.explorer.asking import asking


def test_the_picture_is_refined_while_the_visitor_stays(visitor):
    *_, (_, model, axes, conditions) = deep_plots(2)
    claim = "{} _||_ {} | {} = 1".format(*axes, *conditions["given"])
    visitor.open(asking(model, claim))
    note = visitor.page.locator("[data-density] .note", has_text="Approximate")

    def error():
        return float(re.search(r"±(\d+\.?\d*)", note.inner_text())[1])

    expect(note).to_contain_text("It is being refined.")
    first, image = error(), visitor.until(lambda: visitor.source("density")["image"])
    visitor.until(lambda: visitor.source("density")["image"] != image)
    assert error() <= first
    expect(visitor.page.locator("[data-density]")).to_have_attribute("aria-busy", "false")
