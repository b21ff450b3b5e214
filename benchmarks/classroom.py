"""One server and a class of 30, all on loopback.

Run as ``python -m benchmarks.classroom [load] [sliders] [memory]``; with no names it runs all three parts,
in about five minutes. Pages load in Chromium. The class is light clients, which share the machine with the
server. A move is timed from when it was due until a plot that includes it has arrived.
"""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count

import numpy as np

from benchmarks.bokeh_client import Client
from benchmarks.dragging import random_graph
from benchmarks.light_class import VISITORS, arrive, class_slides, come_and_go, cpu_seconds, visit
from cdn_core.formats.document import document_of
from explorer.state.autosave import fragment_of
from explorer.state.opening import examples
from explorer.state.tab_settings import DataSettings
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

ROUND_SECONDS = 7

Nuisance = Callable[[str], Awaitable[None]]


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
