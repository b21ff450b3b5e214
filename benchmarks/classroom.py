"""One server and a class of 30, all on loopback.

Run as ``python -m benchmarks.classroom [load] [sliders] [memory]``; with no names it runs all three parts,
in about five minutes. Pages load in Chromium. The class is light clients, which share the machine with the
server. A move is timed from when it was due until a plot that includes it has arrived.
"""

import asyncio
import math
import os
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count

import numpy as np
import psutil

from benchmarks.bokeh_client import Client
from benchmarks.dragging import random_graph
from cdn_core.formats.document import document_of
from explorer.state.autosave import fragment_of
from explorer.state.opening import examples
from explorer.state.tab_settings import DataSettings
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

VISITORS = 30
MOVE_SECONDS = 0.5
ROUND_SECONDS = 7
LEAVING_SECONDS = 6
"""Long enough for the server to notice that a visitor has gone, and to collect the garbage."""
SLIDER = "parameter:correlation.0.1"
TABS = "independence", "messages", "data", "text"
CLASS_OPTIONS = "--address", "127.0.0.1", "--allow-websocket-origin", "localhost"

Nuisance = Callable[[str], Awaitable[None]]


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


def first_load() -> None:
    """Print how long a browser with an empty cache waits for the page and its plot."""
    with Served() as server, chromium() as browser:
        for title in ("the very first visitor", "the second", "the third"):
            visitor = Visitor(browser, server.url)
            start, used = time.monotonic(), cpu_seconds(server)
            visitor.page.goto(server.url, wait_until="commit")
            visitor.ready().node("X1").wait_for()
            visitor.until(lambda visitor=visitor: visitor.source("density"))  # type: ignore[misc]
            seconds, used = time.monotonic() - start, cpu_seconds(server) - used
            print(f"first load, {title}: {seconds:.2f} s (server CPU {used:.2f} s)")
            visitor.context.close()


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


async def slide(client: Client, start: float, seconds: float) -> list[float]:
    """Move a slider on schedule. As in the page, moves that fall due meanwhile are sent as one."""
    due = list(np.arange(start, start + seconds, MOVE_SECONDS))
    delays: list[float] = []
    while due:
        await asyncio.sleep(due[0] - time.monotonic())
        now, plots = max(time.monotonic(), due[0]), client.plots
        await client.use(SLIDER, f"{0.8 * math.sin(now):.6f}", "drag")
        await client.until(lambda plots=plots: client.plots > plots)  # type: ignore[misc]
        delays += [time.monotonic() - moment for moment in due if moment <= now]
        due = [moment for moment in due if moment > now]
    return delays


async def class_slides(clients: list[Client], seconds: float) -> list[float]:
    """Everybody slides, each to their own beat."""
    starts = time.monotonic() + np.random.default_rng(0).uniform(0, MOVE_SECONDS, len(clients))
    delays = await asyncio.gather(*map(slide, clients, starts, [seconds] * len(clients)))
    return [delay for own in delays for delay in own]


def on_a_wide_graph() -> Nuisance:
    """Somebody opens a link to 300 variables and 450 bidirected edges, and adds a variable every second."""
    fragment = fragment_of(document_of(random_graph(300, directed=False)))

    async def work(url: str) -> None:
        async with Client(url) as client:
            await client.open(fragment)
            for number in count():
                await client.draw(
                    {"type": "add_variable", "at": [-80, 60 * number], "from": "X0", "edge": "plain"}
                )
                await asyncio.sleep(1)

    return work


def learning() -> Nuisance:
    """Somebody simulates 5,000 rows and runs Learn on them, again and again."""
    fragment = fragment_of(DataSettings.changed(examples()["verma"], rows=5000))

    async def work(url: str) -> None:
        async with Client(url) as client:
            await client.open(fragment)
            await client.use("tab:data")
            await client.use("simulate")
            await client.until(lambda: client.pane_with("view:fit"))
            while True:
                await client.use("learn")
                await client.until(lambda: client.pane_with("job:cancel"))
                await client.until(lambda: client.pane_with("learn"))

    return work


async def sliders(server: Served, nuisances: dict[str, Nuisance]) -> None:
    """Print the delays of a class by itself, and beside each nuisance."""
    start, used = time.monotonic(), cpu_seconds(server)
    clients = await arrive(server.url)
    each = 1000 * (cpu_seconds(server) - used) / VISITORS
    print(f"  {VISITORS} arrive at once in {time.monotonic() - start:.1f} s (server CPU {each:.0f} ms each)")
    for title, nuisance in {"by themselves": None, **nuisances}.items():
        other = nuisance and asyncio.ensure_future(nuisance(server.url))
        used = cpu_seconds(server)
        delays = await class_slides(clients, ROUND_SECONDS)
        middle, high, most = 1000 * np.quantile(delays, [0.5, 0.95, 1])
        line = f"  {title}: median {middle:.0f} ms, p95 {high:.0f} ms, longest {most:.0f} ms"
        if other:
            other.cancel()
            with suppress(asyncio.CancelledError):
                await other
        else:
            each = 1000 * (cpu_seconds(server) - used) / sum(client.plots - 1 for client in clients)
            line += f" (server CPU {each:.1f} ms a plot)"
        print(line)
    for client in clients:
        client.close()


def busy_class() -> None:
    """Print the delays with one server process, and with two."""
    nuisances = {"beside Learn": learning(), "beside a wide graph": on_a_wide_graph()}
    for number in (1, 2):
        print(f"sliders, --num-procs {number}:")
        with Served("--num-procs", str(number)) as server:
            asyncio.run(visit(server.url))  # the port opens before the processes behind it are ready
            asyncio.run(sliders(server, nuisances))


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


def memory(visits: int = 1000) -> None:
    """Print whether memory stays level."""
    with Served() as server:
        asyncio.run(come_and_go(server, visits))


def main() -> None:
    """Print the figures."""
    parts = {"load": first_load, "sliders": busy_class, "memory": memory}
    print(f"load average before: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
