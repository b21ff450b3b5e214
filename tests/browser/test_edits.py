"""Edits that keep what they do not name, or say first what they lose."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from cdn_core.formats.document import document_of
from cdn_core.graphs.claims import Claim
from explorer.state.edits.claim_edits import with_pin
from explorer.state.opening import examples
from tests.models.test_conversion import kidney_stones


def replace_words(visitor, box, old, new):
    """Select each ``old`` in the box and type over it."""
    while (start := box.input_value().find(old)) >= 0:
        box.evaluate("(box, ends) => box.setSelectionRange(...ends)", [start, start + len(old)])
        visitor.page.keyboard.type(new, delay=60)


def test_renames_typed_one_after_another_keep_everything(visitor):
    before = with_pin(examples()["two-copulas"], examples()["two-copulas"].claim)
    visitor.open(before).tab("text")
    box = visitor.control("text")
    box.click()
    mapping = dict(zip(before.positions, ["rain", "sun", "wind", "hail", "fog", "dew"], strict=False))
    for old, new in mapping.items():
        replace_words(visitor, box, old, new)
    visitor.until(lambda: visitor.document.model == before.model.renamed(mapping))
    after = visitor.document
    assert (after.claim, after.pinned) == (before.claim.renamed(mapping), (before.claim.renamed(mapping),))
    assert after.positions == {mapping[name]: at for name, at in before.positions.items()}


def test_a_typed_change_of_kind_waits_for_a_click(visitor):
    before = examples()["chain"]
    visitor.open(before).tab("text")
    for choice in ("discard", "apply"):
        visitor.type_in(visitor.control("text"), "X1 <-> X2")
        expect(visitor.page.locator("#tab .losses")).to_contain_text("from a CDN to a bidirected graph")
        expect(visitor.node("φ2")).to_be_visible()
        visitor.control(choice).click()
        expect(visitor.control("apply")).to_have_count(0)
    expect(visitor.control("kind:bidirected")).to_have_attribute("aria-pressed", "true")
    visitor.control("undo").click()
    visitor.until(lambda: visitor.document.model == before.model)


def test_marginalising_keeps_the_rates_and_asks_about_a_claim_on_the_latent(visitor):
    visitor.open(replace(document_of(kidney_stones()), claim=Claim.of("Treat", "Cure", "Size")))
    visitor.control("marginalise").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("The claim Treat _||_ Cure | Size goes.")
    visitor.control("confirm").click()
    visitor.until(lambda: len(visitor.document.model.variables) == 2)
    rates = visitor.document.model.pdf({"Cure": "yes"}, given={"Treat": ["A", "B"]})
    assert rates == pytest.approx([273 / 350, 289 / 350])
