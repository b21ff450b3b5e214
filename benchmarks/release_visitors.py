"""The most visitors whose slider moves have a p95 of 300 ms, on a server given only its address and origin.

Each moves a slider twice a second. Their number grows by half until a round fails, and is then bisected to
within a tenth. The light clients run in this process, and share the machine's cores with the server.
"""

import asyncio
import sys
import time

import numpy as np

from benchmarks.bokeh_client import Client
from benchmarks.light_class import CLASS_OPTIONS, VISITORS, arrive, class_slides, visit
from tests.browser.serving import Served

P95_SECONDS = 0.3
ROUND_SECONDS = 6
MAX_ROUNDS = 11
MAX_VISITORS = 600
MOST = "Visitors at a p95 of 300 ms"
MORE_IS_BETTER = [MOST]


async def _holds(clients: list[Client]) -> bool:
    start, used = time.monotonic(), time.process_time()
    p95 = np.quantile(await class_slides(clients, ROUND_SECONDS), 0.95)
    share = (time.process_time() - used) / (time.monotonic() - start)
    print(f"{len(clients)} visitors: p95 {1000 * p95:.0f} ms; the clients took {share:.0%} of a core")
    return bool(p95 <= P95_SECONDS)


async def _search(url: str) -> dict[str, float]:
    await asyncio.gather(*(visit(url) for _ in range(4)))
    start = time.monotonic()
    clients = await arrive(url, VISITORS)
    arrival = time.monotonic() - start
    await class_slides(clients, 1)
    held, failed, number = 0, 0, VISITORS
    for _ in range(MAX_ROUNDS):
        if number > len(clients):
            clients += (new := await arrive(url, number - len(clients)))
            await class_slides(new, 1)  # a drag's first move is handled differently
        if await _holds(clients[:number]):
            held = number
        else:
            failed = number
        if held == MAX_VISITORS or (failed and failed - held <= max(1, held / 10)):
            break
        number = (held + failed) // 2 if failed else min(MAX_VISITORS, held * 3 // 2)
    if not failed:
        print("No round failed, so the figure is a lower bound.", file=sys.stderr)
    for client in clients:
        client.close()
    return {MOST: held, f"{VISITORS} visitors arrive at once, s": arrival}


def measure() -> dict[str, float]:
    with Served(*CLASS_OPTIONS) as server:
        return asyncio.run(_search(server.url))
