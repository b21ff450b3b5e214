"""Server CPU for a first load by a light client, from the request for the page until its plot."""

import asyncio

from benchmarks.light_class import cpu_seconds, visit
from tests.browser.serving import Served

VISITS = 20


async def _milliseconds(server: Served) -> float:
    for _ in range(4):
        await visit(server.url)
    used = cpu_seconds(server)
    for _ in range(VISITS):
        await visit(server.url)
    await asyncio.sleep(1)
    return 1000 * (cpu_seconds(server) - used) / VISITS


def measure() -> dict[str, float]:
    with Served() as server:
        return {"Server CPU for a first load, ms": asyncio.run(_milliseconds(server))}
