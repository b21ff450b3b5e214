"""The most visitors whose slider moves have a p95 of 300 ms, on a server given only its address and origin.

Each moves a slider twice a second, in one drag or in separate moves. Their number grows by half until a round
fails, and is then bisected to within a twentieth. The light clients run in this process, and share the
machine's cores with the server.
"""

import asyncio
import gc
import math
import sys
import time

import numpy as np

from benchmarks.bokeh_client import Client
from benchmarks.light_class import CLASS_OPTIONS, VISITORS, arrive, class_slides, cpu_seconds, visit
from tests.browser.serving import Served

P95_SECONDS = 0.3
ROUND_SECONDS = 6
MAX_ROUNDS = 12
MAX_VISITORS = 600
REST_SECONDS = 2
WAYS = {"in one drag": True, "in separate moves": False}
MOST = "Visitors at a p95 of 300 ms, {}"
MORE_IS_BETTER = [MOST.format(way) for way in WAYS]


async def _round(server: Served, clients: list[Client], one_drag: bool) -> tuple[bool, float]:
    """Whether the class is served in time, and the server's milliseconds of CPU for each plot."""

    def counts() -> np.ndarray:
        plots = sum(client.plots for client in clients)
        return np.array([time.monotonic(), time.process_time(), cpu_seconds(server), plots])

    await asyncio.sleep(REST_SECONDS)  # the last round's drags end
    gc.freeze()  # or a search of all the clients' pages for garbage would count as the server's delay
    start = counts()
    p95 = np.quantile(await class_slides(clients, ROUND_SECONDS, one_drag), 0.95)
    seconds, on_clients, on_server, plots = counts() - start
    print(
        f"{len(clients)} visitors: p95 {1000 * p95:.0f} ms; "
        f"the server took {on_server / seconds:.2f} cores and the clients {on_clients / seconds:.2f}"
    )
    return bool(p95 <= P95_SECONDS), 1000 * on_server / plots


async def _search(server: Served, clients: list[Client], one_drag: bool) -> tuple[int, float]:
    """The most visitors, and the cost of a move among them. Any who are needed are added to ``clients``."""
    held, failed, number, cost = 0, 0, VISITORS, math.nan
    for _ in range(MAX_ROUNDS):
        if number > len(clients):
            clients += (new := await arrive(server.url, number - len(clients)))
            await class_slides(new, 1)  # a slider's first move is handled differently
        in_time, spent = await _round(server, clients[:number], one_drag)
        held, failed, cost = (number, failed, spent) if in_time else (held, number, cost)
        if held == MAX_VISITORS or (failed and failed - held <= max(1, held / 20)):
            break
        number = (held + failed) // 2 if failed else min(MAX_VISITORS, held * 3 // 2)
    if not failed:
        print("No round failed, so the figure is a lower bound.", file=sys.stderr)
    return held, cost


async def _figures(server: Served) -> dict[str, float]:
    await asyncio.gather(*(visit(server.url) for _ in range(4)))
    await asyncio.sleep(1)
    start = time.monotonic()
    clients = await arrive(server.url, VISITORS)
    figures = {f"{VISITORS} visitors arrive at once, s": time.monotonic() - start}
    await class_slides(clients, 1)
    for way, one_drag in WAYS.items():
        most, cost = await _search(server, clients, one_drag)
        figures |= {MOST.format(way): most, f"Server CPU for a move among them, {way}, ms": cost}
    for client in clients:
        client.close()
    return figures


def measure() -> dict[str, float]:
    with Served(*CLASS_OPTIONS) as server:
        return asyncio.run(_figures(server))
