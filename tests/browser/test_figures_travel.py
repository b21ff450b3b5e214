"""A figure in another site's frames, and a saved web page with the network off."""

import struct
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from playwright.sync_api import expect

from explorer.state.opening import examples

_BLOCK_STORAGE = """if (window === top[1]) for (const area of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, area, {get() { throw new DOMException("Blocked", "SecurityError") }})"""


def test_figures_are_live_in_frames_and_keep_nothing(visitor, tmp_path):
    page = visitor.open(examples()["chain"]).page
    visitor.type_in(visitor.control("title"), "Mine")
    visitor.until(lambda: "Mine" in page.evaluate("JSON.stringify(localStorage)"))
    visitor.menu("Share")
    visitor.control("figure:tab").click()
    visitor.control("figure-frame").click()
    expect(visitor.notice).to_contain_text("copied")
    snippet, kept = (
        page.evaluate("navigator.clipboard.readText()"),
        page.evaluate("JSON.stringify(localStorage)"),
    )
    (tmp_path / "index.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{snippet * 2}'
    )

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        # The first frame may use the visitor's storage, and the second may not.
        page.add_init_script(_BLOCK_STORAGE)
        page.goto(address := f"http://localhost:{site.server_port}/")
        site.shutdown()
    visitor.faults.remove(f"outside request: {address}")
    first, second = (page.frame_locator("iframe").nth(place) for place in range(2))
    for frame, value in (first, "0.7"), (second, "0.4"):
        frame.locator("html.figure body[data-ready]").wait_for()
        expect(frame.locator("#tab, #inspector, #unkept").filter(visible=True)).to_have_count(0)
        visitor.type_in(frame.locator('#sliders [data-key="condition:X2:number"]'), value)
        expect(frame.locator("#ask")).to_contain_text(f"= {value}")
    second.get_by_role("button", name="Reset").click()
    expect(second.locator("#ask")).to_contain_text("= 0.1")
    expect(first.locator("#ask")).to_contain_text("= 0.7")
    assert page.frames[1].evaluate("JSON.stringify(localStorage)") == kept


def test_a_presented_plot_is_saved_and_its_web_page_works_offline(new_visitor, tmp_path):
    document, visitor = examples()["chain"], new_visitor(size=(1280, 720))
    page = visitor.open(document).page
    visitor.control("present").click()
    expect(page.locator("#inspector")).to_be_hidden()
    visitor.until(lambda: page.locator("#tab .bk-Figure").bounding_box()["height"] > 500)
    assert visitor.download(page.locator("#tab .bk-tool-icon-save"))[0] == "density.png"
    visitor.menu("Save")
    visitor.control("save:html").click()
    visitor.type_in(visitor.control("web:low:0"), "-1")
    visitor.type_in(visitor.control("web:high:0"), "1")
    (tmp_path / "page.html").write_bytes(visitor.download(visitor.control("web:save"))[1])
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.locator("#inspector")).to_be_visible()

    reader = new_visitor(offline=True)
    reader.page.goto((tmp_path / "page.html").as_uri())
    slider = reader.ready().page.get_by_role("slider")
    for key, value in ("End", 1), ("Home", -1):
        slider.press(key)
        expect(reader.page.locator("#caption")).to_contain_text(f"= {value})".replace("-", "−"))
        shown = reader.source("density")
        x, y = (
            np.linspace(shown[at][0], shown[at][0] + shown[by][0], 257)[1::2]
            for at, by in (("x", "dw"), ("y", "dh"))
        )
        wanted = document.model.pdf({"X1": x[None, :], "X3": y[:, None]}, given={"X2": value})
        np.testing.assert_allclose(shown["image"], wanted.ravel(), rtol=1e-4, atol=1e-9)

    plot = reader.page.locator(".bk-Figure").bounding_box()
    _, image = reader.download(reader.page.locator(".bk-tool-icon-save"))
    width, height = struct.unpack(">II", image[16:24])
    assert width >= 2400 and height * plot["width"] / width > plot["height"] + 4 * 19  # lines of caption
