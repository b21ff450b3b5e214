"""Moving a variable, adding one and undoing that, in large graphs in Chromium: a row of `benchmarks.release`.

Each is made with the mouse or a key, twice, on different variables, and the figures are the means. The delay
runs from the release of the mouse or the press of the key until the frame after the equivalent view changed.
CPU time runs on until the server is at rest, so it includes the plot; the browser's is its main thread's.
``EDITS=ADMG:300`` in the environment keeps only the graphs whose kind and size are listed.
"""

import os
from collections.abc import Callable, Iterator

import networkx as nx
import numpy as np

from benchmarks.server_cpu import cpu_at_rest
from cdn_core.formats.document import document_of
from cdn_core.graphs.graph import ADMG, Bipartite
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

SIZES = {300: 600, 500: 3000}
"""Links, by the number of variables once one is added."""
_MOVES = {"X20": (0.18, 0.14), "X150": (0.86, 0.86)}
"""Empty places, as shares of the canvas: a node that is dropped on another is connected to it instead."""
_RECORD = """(twin) => {
  window.marks = {}
  for (const type of ["pointerup", "keydown"])
    addEventListener(type, ({timeStamp}) => (marks.made = timeStamp), true)
  const painted = () => requestAnimationFrame(() => setTimeout(() => (marks.painted ??= performance.now())))
  const changes = {subtree: true, childList: true, attributeFilter: ["transform"]}
  new MutationObserver(painted).observe(twin.querySelector(".node").parentNode, changes)
}"""


def large_graph(kind: str, variables: int, links: int) -> ADMG | Bipartite:
    """A seeded graph. A fifth of an ADMG's edges are bidirected, and a CDN's factors are on pairs."""
    names = [f"X{number}" for number in range(variables)]
    count = links // 2 if kind == "CDN" else links * 5 // 6
    pairs = [(names[min(e)], names[max(e)]) for e in nx.gnm_random_graph(variables, count, 2).edges]
    if kind == "CDN":
        return Bipartite(names, {f"φ{number}": pair for number, pair in enumerate(pairs, 1)})
    return ADMG(names, [pair for place, pair in enumerate(pairs) if place % 5], pairs[::5])


def _edits(visitor: Visitor, name: str, to: tuple[float, float]) -> Iterator[tuple[str, Callable[[], None]]]:
    """Prepare each edit, and yield what completes it."""
    page = visitor.page
    x, y = visitor.centre(visitor.node(name).locator(".body"))
    page.mouse.move(x, y)
    page.mouse.down()
    box = visitor.canvas().locator(".stage").bounding_box()
    page.mouse.move(box["x"] + to[0] * box["width"], box["y"] + to[1] * box["height"], steps=2)
    yield "Move", page.mouse.up
    yield "Add", lambda: page.keyboard.press("n")
    visitor.canvas().locator(".stage").focus()
    yield "Undo", lambda: page.keyboard.press("ControlOrMeta+z")


def _figures(visitor: Visitor, server: Served) -> dict[str, list[tuple[float, float, float]]]:
    page, found = visitor.page, {}
    visitor.node("X0", "twin").wait_for(state="attached")
    visitor.canvas("twin").evaluate(_RECORD)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> np.ndarray:
        on_server, metrics = cpu_at_rest(server), session.send("Performance.getMetrics")["metrics"]
        return 1000 * np.array([on_server, next(m["value"] for m in metrics if m["name"] == "TaskDuration")])

    for name, to in _MOVES.items():
        for title, complete in _edits(visitor, name, to):
            start = cpu()
            page.evaluate("marks = {}")
            complete()
            page.wait_for_function("marks.painted", polling=100)
            found.setdefault(title, []).append((page.evaluate("marks.painted - marks.made"), *cpu() - start))
    return found


def measure() -> dict[str, float]:
    """The delay and both CPU times of each edit in each graph."""
    figures, wanted = {}, os.environ.get("EDITS")
    with Served() as server, chromium() as browser:
        for kind, size in ((kind, size) for size in SIZES for kind in ("ADMG", "CDN")):
            if wanted and f"{kind}:{size}" not in wanted:
                continue
            visitor = Visitor(browser, server.url).open(document_of(large_graph(kind, size - 1, SIZES[size])))
            for title, runs in _figures(visitor, server).items():
                units = "delay", "server CPU", "browser CPU"
                for unit, figure in zip(units, np.mean(runs, axis=0).tolist(), strict=True):
                    figures[f"{title}, {kind} of {size} with {SIZES[size]:,} links: {unit}, ms"] = figure
            assert not visitor.faults, visitor.faults
            visitor.context.close()
    return figures
