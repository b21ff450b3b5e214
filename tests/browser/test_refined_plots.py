"""A simulated plot in Chromium: it comes rough, and gets better while it is on screen."""

import re
from itertools import pairwise

from playwright.sync_api import expect

from cdn_core import ADMG, random_model
from tests.explorer.asking import asking
from tests.oracles.disguise import disguised


def test_the_error_falls_while_the_visitor_stays(visitor):
    names = list("ABCDEFG")
    model = disguised(random_model(ADMG(names, list(pairwise(names)), [("A", "D")]), rng=0))
    visitor.open(asking(model, "C _||_ E | G = 1"))
    note = visitor.page.locator("[data-density] .note", has_text="Approximate")

    def error():
        return float(re.search(r"±(\d+\.?\d*)", note.inner_text())[1])

    expect(note).to_contain_text("It is being refined.")
    first, image = error(), visitor.until(lambda: visitor.source("density")["image"])
    visitor.until(lambda: error() < first and visitor.source("density")["image"] != image)
    expect(visitor.page.locator("[data-density]")).to_have_attribute("aria-busy", "false")
