"""The native controls, by keyboard."""

import pytest
from playwright.sync_api import expect

from explorer.state.opening import examples


def test_the_arrows_step_a_number_field_as_they_do_its_slider(visitor):
    visitor.open(examples()["chain"]).node("φ1").click()
    row = visitor.page.locator("#inspector .slider").first
    slider, field = row.locator("[type=range]"), row.locator("[data-number]")
    start, step = float(field.input_value()), float(slider.get_attribute("step"))
    before = visitor.document.model
    field.click()
    for key in "ArrowUp", "ArrowDown", "ArrowDown", "ArrowDown":
        visitor.page.keyboard.press(key)
    visitor.until(lambda: float(slider.input_value()) == pytest.approx(start - 2 * step))
    assert float(field.input_value()) == pytest.approx(start - 2 * step)
    visitor.until(lambda: visitor.document.model != before)
    expect(field).to_be_focused()
