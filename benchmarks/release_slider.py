"""The server's CPU time for a move of a slider on the opening page: a row of `benchmarks.release`.

A client without a browser makes each move once the last is answered. The time is the
whole server's, and runs on until it is at rest, so a drag pays for the full picture that follows it.
"""

import asyncio
import time

import numpy as np

from benchmarks.bokeh_client import Client
from benchmarks.server_cpu import cpu_at_rest
from tests.browser.serving import Served

MEAN, CORRELATION = "parameter:mean.0", "parameter:correlation.0.1"
DRAGS = {
    "60 moves at 60 a second": (MEAN, 60, 60, 3),
    "10 moves at 60 a second": (MEAN, 10, 60, 8),
    "30 moves at 15 a second": (MEAN, 30, 15, 3),
    "a move by itself": (MEAN, 1, 60, 100),
    "the correlation, 30 moves at 15 a second": (CORRELATION, 30, 15, 3),
    "the correlation, a move by itself": (CORRELATION, 1, 60, 100),
}
"""The slider, the moves in each drag, their greatest rate, and how often the drag is made."""


async def _figures(server: Served) -> dict[str, float]:
    values, figures = iter((0.9 * np.sin(np.arange(1000) / 15)).round(4).tolist()), {}

    async def drag(client: Client, key: str, moves: int, rate: int) -> None:
        gesture = str(time.monotonic())
        for _ in range(moves):
            await asyncio.gather(client.use(key, str(next(values)), gesture), asyncio.sleep(1 / rate))
        await asyncio.sleep(0.3 if moves > 1 else 0.05)

    async with Client(server.url) as client:
        await client.open()
        client._socket.protocol.set_nodelay(True)  # as a browser does
        await drag(client, MEAN, 20, 60)
        for title, (key, moves, rate, times) in DRAGS.items():
            start = await asyncio.to_thread(cpu_at_rest, server)
            for _ in range(times):
                await drag(client, key, moves, rate)
            spent = await asyncio.to_thread(cpu_at_rest, server) - start
            figures[f"Server CPU for a slider's move: {title}, ms"] = 1000 * spent / (moves * times)
    return figures


def measure() -> dict[str, float]:
    """The cost of a move in fast drags, in a slow one, and alone."""
    with Served() as server:
        return asyncio.run(_figures(server))
