"""The Effect tab in a browser: paths are lit, a set is tried, the curves follow, and LaTeX is copied."""

import pytest
from playwright.sync_api import expect

from explorer.state.opening import examples
from tests.browser.accessibility import serious_faults


def test_a_set_is_tried_and_lands_on_the_truth(visitor):
    page = visitor.open(examples()["reversal"]).page
    canvas = visitor.canvas()
    expect(canvas.locator(".edge[data-lit]")).to_have_count(2)
    expect(canvas.locator(".edge[data-causal]")).to_have_count(1)
    expect(canvas.locator('li[data-sign="lit"]')).to_have_text("biasing path")
    visitor.control("set:0").click()
    expect(canvas.locator(".edge[data-lit]")).to_have_count(0)
    visitor.type_in(visitor.control("at:Exercise:number"), "-2")
    expect(page.locator('[data-curve="adjusted"]')).to_contain_text("mean 1.20")
    assert visitor.source("effect:adjusted")["y"] == pytest.approx(visitor.source("effect:do")["y"])

    assert page.locator("#tab .bk-Figure").first.evaluate(
        "plot => plot.checkVisibility({opacityProperty: true})"
    )
    assert serious_faults(page, "#tab") == []

    visitor.control("view:estimand").click()
    page.get_by_role("button", name="Copy LaTeX").click()
    assert page.evaluate("navigator.clipboard.readText()").count(r"\sum") == 1
