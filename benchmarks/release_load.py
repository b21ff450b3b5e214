"""Server CPU for a first load by a light client, from the request for the page until its plot."""

import asyncio

from benchmarks.light_class import arrive, cpu_seconds
from tests.browser.serving import Served

VISITS = 20


async def _milliseconds(server: Served) -> float:
    # Everybody stays to the end, since the trees clear up after a visitor at different times.
    clients = await arrive(server.url, 3)
    used = cpu_seconds(server)
    for _ in range(VISITS):
        clients += await arrive(server.url, 1)
    await asyncio.sleep(1)
    used = cpu_seconds(server) - used
    for client in clients:
        client.close()
    return 1000 * used / VISITS


def measure() -> dict[str, float]:
    with Served() as server:
        return {"Server CPU for a first load, ms": asyncio.run(_milliseconds(server))}
