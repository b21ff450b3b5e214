"""Stepping through derivative-sum-product and sum-product in the page."""

import numpy as np
import pytest
from playwright.sync_api import expect

from cdn_core.formats.document import document_of
from explorer.state.opening import examples
from explorer.state.settings import Showing
from explorer.state.tab_settings import MessagesSettings
from explorer.tabs.messages.player import STEP_MILLISECONDS
from tests.browser.accessibility import serious_faults
from tests.explorer.test_printed_messages import LEVELS, network_of
from tests.oracles.printed import check_equations, number, parse

POINT = {"U": 0.3, "X": -0.2, "Y": 0.8, "Z": 1.1}


def at_step(visitor, step):
    expect(visitor.page.locator("#tab [data-step]")).to_have_attribute("data-step", str(step))


def density(visitor):
    return number(parse(visitor.page.locator("[data-density]").inner_html()).text)


def test_stepping_reaches_the_density_and_every_conditional(visitor):
    document = examples()["message-tree"]
    page, model = visitor.page, document.model
    visitor.open(Showing.changed(document, tab="messages"))
    for name, value in POINT.items():
        visitor.type_in(visitor.control(f"point:{name}:number", "tab"), str(value))
    visitor.until(lambda: MessagesSettings.of(visitor.document).free_variables == POINT)
    expect(page.locator(".messages")).to_have_attribute("aria-busy", "false")

    shown, card = {}, page.locator("#tab .card")
    visitor.control("next", "tab").focus()
    for step, route in enumerate(["U→g", "X→g", "g→Y", "Y→h", "h→Z"], 1):
        page.keyboard.press("Enter")
        at_step(visitor, step)
        shown |= check_equations(card.inner_html())
        assert f"λ_{{{route}}}" in shown
        source, target = route.split("→")
        lit = visitor.canvas().locator("[data-edge][data-lit]")
        expect(lit).to_have_count(1)
        expect(lit).to_have_attribute("data-flow", target)
        expect(visitor.node(source)).to_have_attribute("data-lit", "true")
    page.keyboard.press("Enter")
    at_step(visitor, 6)
    assert density(visitor) == pytest.approx(float(model.pdf(POINT)), rel=1e-9)
    expect(card).to_contain_text("✓ agrees")
    assert serious_faults(page, ".messages") == []

    visitor.control("root", "tab").select_option("Y")
    expect(card).to_contain_text("The root Y")
    assert density(visitor) == pytest.approx(float(model.pdf(POINT)), rel=1e-9)

    for step in range(6, 12):
        at_step(visitor, step)
        shown |= check_equations(card.inner_html())
        visitor.control("next", "tab").click()
    for name in POINT:
        rest = {other: value for other, value in POINT.items() if other != name}
        expected = float(model.cdf({name: POINT[name]}, given=rest))
        assert shown[f"F({name} | {', '.join(rest)})"] == pytest.approx(expected, rel=5e-4)
    expect(visitor.control("step:12", "tab")).to_be_in_viewport()


def test_playing_pauses_at_the_density_and_stops_with_the_tab(visitor):
    visitor.open(
        MessagesSettings.changed(Showing.changed(examples()["message-tree"], tab="messages"), step=3)
    )
    play = visitor.control("play", "tab")
    play.click()
    expect(play).to_have_text("Pause")
    at_step(visitor, 6)
    expect(play).to_have_text("Play")
    expect(visitor.control("undo")).to_be_disabled()

    visitor.control("step:0", "tab").click()
    at_step(visitor, 0)
    play.click()
    expect(play).to_have_text("Pause")
    visitor.tab("text")
    expect(visitor.canvas().locator("[data-flow]")).to_have_count(0)
    visitor.tab("messages")
    expect(play).to_have_text("Play")
    step = visitor.page.locator("#tab [data-step]").get_attribute("data-step")
    visitor.page.wait_for_timeout(1.5 * STEP_MILLISECONDS)  # long enough for a stray tick to show
    at_step(visitor, step)


def test_sum_product_answers_the_question_on_the_junction_tree(visitor):
    model = network_of("diamond", np.random.default_rng(0))
    visitor.open(Showing.changed(document_of(model), tab="messages"))
    visitor.control("root", "tab").select_option("L")
    visitor.control("add", "tab").select_option("X")
    visitor.control("point:X", "tab").select_option(label=LEVELS[0])
    visitor.until(lambda: str(visitor.document.claim).endswith(f'X = "{LEVELS[0]}"'))
    assert visitor.document.claim.a == ("L",)
    visitor.control("next", "tab").click()
    expect(visitor.canvas("twin").locator("[data-flow]")).to_have_count(2)
    visitor.control("density", "tab").click()
    card = visitor.page.locator("#tab .card")
    expect(card).to_contain_text("✓ agrees")
    assert density(visitor) == pytest.approx(float(model.pdf({"X": LEVELS[0]})), rel=1e-9)
    assert serious_faults(visitor.page, ".messages") == []

    visitor.control("forget:X", "tab").click()
    expect(visitor.page.locator("[data-density]")).to_have_text("1")
    visitor.control("undo").click()
    expect(card).to_contain_text("| e)")
    visitor.until(lambda: visitor.document.claim.given)
    visitor.page.reload()
    visitor.ready()
    assert density(visitor) == pytest.approx(float(model.pdf({"X": LEVELS[0]})), rel=1e-9)
