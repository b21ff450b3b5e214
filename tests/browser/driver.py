"""A visitor in Chromium, who uses the real mouse and keys and notes every fault of the page."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect, sync_playwright

from cdn_core.formats.link import from_link
from explorer.state.autosave import fragment_of
from tests.browser.chromium import on_path

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=on_path(), args=["--disable-gpu", "--disable-quic"])


class Visitor:
    """One browser profile with one page. Further options go to Playwright's ``new_context``."""

    def __init__(self, browser, url, size=(1440, 900), **options):
        self.url = url
        self.faults = []
        self.context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            permissions=["clipboard-read", "clipboard-write"],
            **options,
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on(
            "console", lambda message: message.type == "error" and self.faults.append(message.text)
        )
        self.context.on("weberror", lambda fault: self.faults.append(str(fault.error)))
        self.context.on("request", self._check_request)
        self.page = self.context.new_page()

    def _check_request(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.netloc != urlsplit(self.url).netloc:
            self.faults.append(f"outside request: {request.url}")

    def open(self, document=None, path="", fragment=""):
        """Load the page afresh, on ``document`` if one is given."""
        fragment = fragment_of(document) if document else fragment
        self.page.goto("about:blank")
        self.page.goto(self.url + path + (f"#{fragment}" if fragment else ""))
        return self.ready()

    def ready(self):
        self.page.wait_for_selector("body[data-ready]", state="attached")
        return self

    def control(self, key, region="page"):
        """The control with this key, within the region that has this id."""
        return self.page.locator(f"#{region}").locator(f"[data-key={_quoted(key)}]")

    def menu(self, name):
        self.page.locator("#header").get_by_role("button", name=name, exact=True).click()

    def example(self, key):
        self.menu("Examples")
        self.control(f"example:{key}").click()

    def tab(self, key):
        self.control(f"tab:{key}").click()
        expect(self.control(f"tab:{key}")).to_have_attribute("aria-pressed", "true")

    def canvas(self, name="editor"):
        return self.page.locator(f'[data-canvas="{name}"]')

    def node(self, name, canvas="editor"):
        return self.canvas(canvas).locator(f"[data-node={_quoted(name)}]")

    def centre(self, locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end, steps=8):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=steps)
        self.page.mouse.up()

    def type_in(self, locator, text):
        """Replace a field's content and press Enter."""
        locator.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def drop(self, name, text):
        """Drop a file on the page."""
        transfer = self.page.evaluate_handle(
            "([name, x]) => { const t = new DataTransfer(); t.items.add(new File([x], name)); return t }",
            [name, text],
        )
        self.page.dispatch_event("body", "drop", {"dataTransfer": transfer})

    def download(self, locator):
        """Click, and return the name and bytes of the file that the browser saves."""
        with self.page.expect_download() as started:
            locator.click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    @property
    def notice(self):
        return self.page.locator("[data-notice]")

    @property
    def document(self):
        """The visitor's own document, as the address holds it or, if it was fitted to a table, the tab."""
        self.page.wait_for_function("/model=|fitted=/.test(location.hash)")
        fragment = self.page.evaluate(
            """() => {
              if (location.hash.includes("model=")) return location.hash.slice(1)
              const key = Object.keys(sessionStorage).find((key) => key.endsWith("tab:explore"))
              return JSON.parse(sessionStorage[key]).fragment
            }"""
        )
        return from_link(parse_qs(fragment)["model"][0])

    def source(self, name):
        """The columns of the Bokeh data source with this name, as flat lists, or None before it exists."""
        return self.page.evaluate(
            """name => {
              // The document remembers a replaced figure for a while, so look only at what is in use.
              const inUse = Bokeh.documents[0].roots().flatMap((root) => [...root.references()])
              const source = inUse.find((model) => model.name === name)
              if (!source) return null
              const flat = (column) => Array.from(column).flatMap((x) => (x?.[Symbol.iterator] && typeof x !== "string" ? Array.from(x) : x))
              return Object.fromEntries(source.columns().map((key) => [key, flat(source.get_column(key))]))
            }""",  # noqa: E501
            name,
        )

    def until(self, condition):
        """Wait until ``condition()`` is true, and return its value."""
        for _ in range(PATIENCE_MS // 50):
            if value := condition():
                return value
            self.page.wait_for_timeout(50)
        raise AssertionError("The page never reached the expected state.")


def _quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
