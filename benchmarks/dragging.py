"""Frame rate while dragging on the real page, and the time that automatic layout takes.

Run as ``python -m benchmarks.dragging``. Headless Chromium draws without a GPU. The pointer makes one
move a frame; a frame's interval is the time between two animation callbacks, and its work is the CPU
time of the page's main thread, which other load on the machine does not inflate.
"""

import math
import time
from itertools import pairwise

import networkx as nx
import numpy as np

from cdn_core.drawing.layout import place
from cdn_core.graphs.graph import ADMG
from tests.browser.canvas_driver import Drawer, drawn
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

MOVES = 240
_RECORD_FRAMES = """() => {
  window.frameTimes = []
  const tick = (time) => { frameTimes.push(time); requestAnimationFrame(tick) }
  requestAnimationFrame(tick)
}"""


def random_graph(count: int, directed: bool) -> ADMG:
    """A seeded graph with three edges for every two nodes."""
    edges = [
        (f"X{min(edge)}", f"X{max(edge)}") for edge in nx.gnm_random_graph(count, count * 3 // 2, 1).edges
    ]
    names = [f"X{number}" for number in range(count)]
    return ADMG(names, directed=edges) if directed else ADMG(names, bidirected=edges)


def drag(drawer: Drawer, name: str) -> str:
    """Drag a node in circles, and describe the frames."""
    page = drawer.page
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def work() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    x, y = drawer.at(name)
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate("frameTimes = []")
    sent, before = len(drawer.sent), work()
    for step in range(MOVES):
        page.mouse.move(x + 40 * math.sin(step / 10), y + 40 * (1 - math.cos(step / 10)))
    intervals = [later - earlier for earlier, later in pairwise(page.evaluate("frameTimes"))]
    per_move, messages = 1000 * (work() - before) / MOVES, len(drawer.sent) - sent
    drawer.keys("Escape")
    page.mouse.up()
    return (
        f"{1000 / np.mean(intervals):.1f} fps, p95 interval {np.quantile(intervals, 0.95):.1f} ms, "
        f"{per_move:.1f} ms of work a move, {messages} messages"
    )


def main() -> None:
    """Print the figures."""
    for count in (36, 100, 1000):
        for directed in (True, False):
            graph, start = random_graph(count, directed), time.process_time()
            place(graph)
            kind = "directed" if directed else "bidirected"
            print(f"layout of {count} nodes, {kind}: {time.process_time() - start:.2f} s of CPU")

    with Served() as server, chromium() as browser:
        drawer = Drawer(Visitor(browser, server.url), drawn(random_graph(100, directed=True)))
        drawer.page.evaluate(_RECORD_FRAMES)
        print("dragging one node of 100:", drag(drawer, "X50"))
        drawer.keys("ControlOrMeta+a")
        drawer.settle()
        print("dragging all 100:", drag(drawer, "X50"))


if __name__ == "__main__":
    main()
