"""Wall time of the page's actions in Chromium, on graphs of three sizes: ``python -m benchmarks.actions``.

Each is timed once, from the click or key until its effect is in the page, after a warm-up on a small graph.
"""

import time
from collections.abc import Iterator

from playwright.sync_api import expect

from benchmarks.dragging import random_graph
from cdn_core.formats.graph_text import to_text
from cdn_core.formats.texts.drawing import Drawing
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

SIZES = (4, 30, 300)


def actions(visitor: Visitor, size: int) -> Iterator[str]:
    """Perform each action, and yield its name once it has shown."""
    page, tab = visitor.page, visitor.page.locator("#tab")
    text = to_text(Drawing(random_graph(size, directed=True)))
    visitor.control("file").set_input_files({"name": "g.txt", "mimeType": "", "buffer": text.encode()})
    expect(visitor.node("X0", "twin")).to_be_attached()
    yield "Open a graph"
    visitor.control("claim").fill("X0 _||_ X1 | X2")
    page.keyboard.press("Enter")
    expect(page.locator("#ask [data-verdict]")).to_be_visible()
    yield "Ask a claim"
    visitor.node("X0").focus()
    page.keyboard.press("n")
    expect(visitor.node(f"X{size}", "twin")).to_be_attached()
    yield "Add a variable"
    visitor.control("undo").click()
    expect(visitor.node(f"X{size}", "twin")).to_have_count(0)
    yield "Undo"
    visitor.control("twin").select_option("moral")
    expect(visitor.node("f1", "twin")).to_have_count(0)
    yield "Change the equivalent view"
    for key, sign in (("messages", "The plan"), ("data", "From a table to a model"), ("text", "Syntax")):
        visitor.tab(key)
        expect(tab.get_by_text(sign).first).to_be_visible()
        yield f"Open the {key.capitalize()} tab"
    for key, name in (("json", "the model file"), ("model:png", "a PNG")):
        visitor.menu("Save")
        visitor.download(visitor.control(f"save:{key}"))
        yield f"Save {name}"
    page.reload()
    expect(visitor.ready().node("X0")).to_be_attached()
    yield "Reload"


def main() -> None:
    times: dict[str, dict[int, float]] = {}
    with Served() as server, chromium() as browser:
        for size in (SIZES[0], *SIZES):
            visitor = Visitor(browser, server.url).open()
            start = time.perf_counter()
            for name in actions(visitor, size):
                times.setdefault(name, {})[size] = time.perf_counter() - start
                start = time.perf_counter()
            visitor.context.close()
    print(f"| Action, ms | {' | '.join(f'{size} variables' for size in SIZES)} |\n|---|---|---|---|")
    for name, seconds in times.items():
        print(f"| {name} | {' | '.join(f'{1000 * seconds[size]:,.0f}' for size in SIZES)} |")


if __name__ == "__main__":
    main()
