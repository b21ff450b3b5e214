"""A class of light clients, and what it costs the server. It imports no product, so it suits any release."""

import asyncio
import math
import time
from itertools import repeat

import numpy as np
import psutil

from benchmarks.bokeh_client import Client
from tests.browser.serving import Served

VISITORS = 30
MOVE_SECONDS = 0.5
LEAVING_SECONDS = 6
"""Long enough for the server to notice that a visitor has gone, and to collect the garbage."""
SLIDER = "parameter:correlation.0.1"
TABS = "independence", "messages", "data", "text"
CLASS_OPTIONS = "--address", "127.0.0.1", "--allow-websocket-origin", "localhost"


def processes(server: Served) -> list[psutil.Process]:
    """The server's process, and all that it started."""
    first = psutil.Process(server.process.pid)
    return [first, *first.children(recursive=True)]


def cpu_seconds(server: Served) -> float:
    """The processor time that the server has used."""
    return sum(sum(process.cpu_times()[:2]) for process in processes(server))


def megabytes(server: Served) -> float:
    """The server's resident memory."""
    return sum(process.memory_info().rss for process in processes(server)) / 1e6


async def _enter(url: str) -> Client:
    client = await Client(url).open()
    await client.until(lambda: client.plots)
    return client


async def visit(url: str) -> None:
    """Open the page, see its plot, and leave."""
    (await _enter(url)).close()


async def arrive(url: str, number: int = VISITORS) -> list[Client]:
    """Let a whole class open the page at once."""
    return await asyncio.gather(*(_enter(url) for _ in range(number)))


async def slide(client: Client, start: float, seconds: float, one_drag: bool = False) -> list[float]:
    """Move a slider on schedule. As in the page, moves that fall due meanwhile are sent as one.

    Only the moves of ``one_drag`` can be answered by drafts.
    """
    due = list(np.arange(start, start + seconds, MOVE_SECONDS))
    delays: list[float] = []
    while due:
        await asyncio.sleep(due[0] - time.monotonic())
        now, plots = max(time.monotonic(), due[0]), client.plots
        await client.use(SLIDER, f"{0.8 * math.sin(now):.6f}", f"move {start if one_drag else now}")
        await client.until(lambda plots=plots: client.plots > plots)  # type: ignore[misc]
        delays += [time.monotonic() - moment for moment in due if moment <= now]
        due = [moment for moment in due if moment > now]
    return delays


async def class_slides(clients: list[Client], seconds: float, one_drag: bool = False) -> list[float]:
    """Everybody slides, each to their own beat."""
    starts = time.monotonic() + np.random.default_rng(0).uniform(0, MOVE_SECONDS, len(clients))
    delays = await asyncio.gather(*map(slide, clients, starts, repeat(seconds), repeat(one_drag)))
    return [delay for own in delays for delay in own]


async def come_and_go(server: Served, visits: int) -> None:
    """Print the memory as visitors come, five at a time, move a slider, open another tab and leave."""

    async def one(number: int) -> None:
        async with Client(server.url) as client:
            await client.open()
            await client.until(lambda: client.plots)
            await slide(client, time.monotonic(), MOVE_SECONDS / 2)
            await client.use(f"tab:{TABS[number % len(TABS)]}")

    print(f"memory at the start: {megabytes(server):.0f} MB")
    for done in range(5, visits + 1, 5):
        await asyncio.gather(*map(one, range(done - 5, done)))
        if done == 50 or done % 100 == 0:
            print(f"  after {done} visits: {megabytes(server):.0f} MB", flush=True)
    await asyncio.sleep(LEAVING_SECONDS)
    print(f"  {LEAVING_SECONDS} s after the last: {megabytes(server):.0f} MB")
