"""The CPU time of a served page's processes."""

import time
from contextlib import suppress

import psutil

from tests.browser.serving import Served

_REST_SECONDS = 0.3


def server_cpu(server: Served) -> float:
    """The seconds of CPU that the server and its children have used."""
    first, total = psutil.Process(server.process.pid), 0.0
    for process in (first, *first.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def cpu_at_rest(server: Served) -> float:
    """The same, once it has stopped growing."""
    before, now = -1.0, server_cpu(server)
    while now > before:
        time.sleep(_REST_SECONDS)
        before, now = now, server_cpu(server)
    return now
