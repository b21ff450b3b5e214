"""Follow the manual's walks in Chromium and take their pictures, and the README's: ``make pictures``.

What is typed, pasted or expected here must stand in the walk's own text, so neither can change alone.
"""

import io
import re
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import Visitor, chromium
from tests.browser.legibility_walk import Walk
from tests.browser.serving import Served

DOCS = Path(__file__).parents[1]
WINDOW = 1280, 800
PIXEL_RATIO = 1.5
MARGIN = 16


class Reader:
    """A newcomer who has closed the tour, and follows one page of the manual."""

    def __init__(self, browser, url, page):
        self.source = (DOCS / page).read_text(encoding="utf-8")
        self.prose = " ".join(self.source.split())
        self.visitor = Visitor(browser, url, WINDOW, device_scale_factor=PIXEL_RATIO)
        self.page, self.settle = self.visitor.page, Walk(self.visitor).settle
        self.visitor.open().control("tour:close").click()
        self.settle()

    def stated(self, text):
        assert text in self.prose, f"The walk does not say {text!r}."
        return text

    def press(self, label, region):
        self.page.locator(f"#{region}").get_by_role("button", name=self.stated(label), exact=True).click()
        self.settle()

    def open_example(self, title):
        self.visitor.menu(self.stated("Examples"))
        self.page.locator("[data-example]", has_text=self.stated(title)).click()
        self.settle()

    def ask(self, claim):
        self.visitor.type_in(self.visitor.control("claim"), self.stated(claim))
        self.settle()

    def paste(self, block):
        """Paste the walk's text block with this index."""
        text = textwrap.dedent(re.findall(r"(?s)```text\n(.*?) *```", self.source)[block])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("ControlOrMeta+v")

    def yes_bar(self, variable):
        return self.visitor.node(self.stated(variable)).locator('[data-level="yes"]')

    def click_yes(self, variable):
        self.yes_bar(variable).click()
        self.settle()

    def number_after(self, words):
        (number,) = re.findall(rf"{re.escape(words)} ((?:≈ )?\d+(?:\.\d+)?)", self.prose)
        return number

    def sees_belief(self, variable, after):
        expect(self.yes_bar(variable).locator(".number")).to_have_text(self.number_after(after))

    def sees_gap(self, after):
        expect(self.page.locator("#tab [data-gap] strong")).to_have_text(self.number_after(after))

    def sees(self, text, region):
        found = self.page.locator(f"#{region}").get_by_text(self.stated(text))
        expect(found.first).to_be_in_viewport()

    def sees_verdict(self, implied):
        expect(self.page.locator("#ask [data-verdict]")).to_have_attribute(
            "data-verdict", str(implied).lower()
        )

    def picture(self, *regions):
        """The smallest part of the window that holds these regions."""
        self.page.mouse.move(0, 0)
        self.settle()
        boxes = [self.page.locator(f"#{region}").bounding_box() for region in regions]
        clip = {}
        for start, size in ("x", "width"), ("y", "height"):
            clip[start] = min(box[start] for box in boxes)
            clip[size] = max(box[start] + box[size] for box in boxes) - clip[start]
        return Image.open(io.BytesIO(self.page.screenshot(clip=clip))).convert("RGB")


def first_screen(reader):
    yield "explorer.png", reader.picture("page")


def explaining_away(reader):
    reader.open_example("Burglary")
    reader.press("Clear evidence", "ask")
    reader.sees_belief("Burglary", after="a burglary reads")
    reader.sees("The graph implies that Burglary is independent of Earthquake", "ask")

    reader.click_yes("Alarm")
    reader.sees_belief("Burglary", after="Burglary jumps to")
    reader.sees_belief("Earthquake", after="Earthquake to")
    reader.sees_verdict(False)
    before = reader.picture("editor")

    reader.click_yes("Radio report")
    reader.sees_belief("Burglary", after="Burglary falls to")
    yield "walks/explaining-away.png", side_by_side(before, reader.picture("editor"))

    reader.click_yes("Alarm")
    reader.sees_belief("Burglary", after="Burglary returns to")

    reader.click_yes("Neighbour calls")
    reader.press("Why?", "ask")
    reader.sees_verdict(False)
    reader.sees("Alarm is a collider", "tab")


def check_a_claim(reader):
    visitor = reader.visitor
    reader.paste(0)
    reader.sees("Genes", "editor")

    reader.ask("Diet _||_ Diabetes | Weight")
    reader.sees("The graph does not imply", "ask")

    reader.press("Why?", "ask")
    reader.sees("Diet → Weight ← Genes → Diabetes", "tab")
    yield "walks/open-path.png", trimmed(reader.picture("editor_title", "tab"))

    reader.sees("Minimal separators", "tab")
    reader.press("{Weight, Genes}", "tab")
    reader.sees("The graph implies", "ask")

    reader.press("List", "tab")
    visitor.control("source").select_option(label=reader.stated("Pasted from a paper"))
    visitor.control("pasted").click()
    reader.paste(1)
    reader.sees("2 implied, 1 not implied", "tab")
    yield "walks/pasted-claims.png", trimmed(reader.picture("tab"))

    reader.press("Pin all", "tab")
    visitor.drag(*(visitor.centre(visitor.node(name).locator(".body")) for name in ("Genes", "Income")))
    reader.sees("Pinned and no longer implied", "overlay")
    expect(reader.page.locator("[data-pin][data-changed]")).to_contain_text(re.compile("Income.*Genes"))


def what_is_a_cdn(reader):
    reader.open_example("A chain of three")
    expect(reader.visitor.control("twin").locator(":checked")).to_have_text(
        reader.stated("Latent factor graph")
    )
    yield "walks/chain.png", reader.picture("editor_title", "story")

    reader.ask("X1 _||_ X3")
    reader.sees("The graph implies", "ask")

    reader.ask("X1 _||_ X3 | X2 = 0.1")
    reader.sees("The graph does not imply", "ask")

    reader.press("Check with numbers", "ask")
    reader.sees_gap(after="to 1, reads")
    yield "walks/dependence.png", reader.picture("tab")

    reader.ask("X1 _||_ X3 | X2 <= 0.1")
    reader.sees_verdict(True)
    reader.sees_gap(after="and the gap reads")
    reader.sees("is guaranteed only for CDNs", "ask")

    reader.open_example("Min-independence")
    reader.sees_verdict(True)
    reader.stated("three levels")
    assert set(map(len, reader.visitor.document.model.levels.values())) == {3}
    reader.sees("at its minimum", "ask [data-verdict]")


WALKS = {
    "../README.md": first_screen,
    "walks/explaining-away.md": explaining_away,
    "walks/check-a-claim.md": check_a_claim,
    "walks/what-is-a-cdn.md": what_is_a_cdn,
}


def side_by_side(left, right):
    both = Image.new("RGB", (left.width + right.width, max(left.height, right.height)), "white")
    both.paste(left)
    both.paste(right, (left.width, 0))
    return both


def trimmed(picture):
    """Without the empty rows at its foot."""
    rows = np.asarray(picture)[:-MARGIN]
    last = np.flatnonzero((rows != rows[-1]).any(axis=(1, 2)))[-1]
    return picture.crop((0, 0, picture.width, last + MARGIN))


def follow(browser, url, page):
    """The pictures of one page, by their paths in docs. It fails at a step whose result does not show."""
    reader = Reader(browser, url, page)
    with reader.visitor.context:
        pictures = dict(WALKS[page](reader))
    assert reader.visitor.faults == []
    return pictures


if __name__ == "__main__":
    with Served() as server, chromium() as browser:
        for page in WALKS:
            for path, picture in follow(browser, server.url, page).items():
                picture.save(DOCS / path, optimize=True)
