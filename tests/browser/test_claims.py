"""Claims, pins and equivalent views, as a visitor meets them."""

from playwright.sync_api import expect

from cdn_core import ADMG
from tests.explorer.asking import asking


def copy_and_paste(visitor, source):
    """Copy all that ``source`` shows, clear the claim, and paste the copy as the new one."""
    source.evaluate("element => getSelection().selectAllChildren(element)")
    visitor.page.keyboard.press("ControlOrMeta+c")
    field = visitor.control("claim")
    visitor.control("clear", "ask").click()
    expect(field).to_have_value("")
    field.click()
    visitor.page.keyboard.press("ControlOrMeta+v")
    visitor.page.keyboard.press("Enter")


def test_a_claim_copied_from_the_page_pastes_back(visitor):
    visitor.open(asking('X1 <-> X_1 <-> "salt and pepper" <-> "blood pressure" <-> D'))
    field, typed = visitor.control("claim"), 'X1 _||_ "salt and pepper" | D = ?, X_1 <= -0.123456'
    visitor.type_in(field, r"$X_{1} \perp \text{salt and pepper} \,|\, D, X\_1 \leq -0.123456$")
    expect(field).to_have_value(typed)
    visitor.control("pin").click()
    for source in ("[data-verdict]", "[data-pin] button.link"):
        copy_and_paste(visitor, visitor.page.locator(source))
        expect(field).to_have_value(typed)


def test_a_flipped_pin_keeps_its_flag(visitor):
    visitor.open(asking("A -> B <- C", "A _||_ C"))
    flagged = visitor.page.locator("[data-pin][data-changed]")
    visitor.type_in(visitor.control("claim"), "A _||_ Q")
    expect(visitor.control("pin")).to_be_disabled()
    visitor.type_in(visitor.control("claim"), "A _||_ C")
    visitor.control("pin").click()
    visitor.drag(visitor.centre(visitor.node("A")), visitor.centre(visitor.node("C")))
    expect(flagged).to_contain_text("no longer implied")
    visitor.until(lambda: visitor.document.view.get("pins"))
    visitor.page.reload()
    visitor.ready()
    expect(flagged).to_contain_text("no longer implied")
    visitor.control("unpin:0").click()
    expect(flagged).to_have_count(0)
    visitor.control("undo").click()
    expect(flagged).to_contain_text("no longer implied")


def test_a_view_that_is_too_large_is_refused(visitor):
    visitor.open(asking(ADMG(directed=[("H", f"V{number}") for number in range(60)], latent="H")))
    visitor.control("twin").select_option("projection")
    expect(visitor.notice).to_contain_text("The latent projection has 1,770 edges")
    expect(visitor.control("twin")).to_have_value("factor")
