"""Settings for a process that does nothing but serve the pages. A notebook's process is left alone."""

import ctypes
import gc
import logging
import sys

from bokeh.server.server import Server
from bokeh.settings import settings
from tornado.ioloop import PeriodicCallback
from tornado.websocket import WebSocketClosedError

from explorer.pages.html_tuning import tune_html
from explorer.pages.message_tuning import tune_messages
from explorer.pages.property_tuning import check_columns_quickly, remember_bokeh_defaults

MAX_UNCOLLECTED = 10
"""How many ended visits may await garbage collection; or half as many as are present, if that is more."""


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Panel leaves a failed write behind when a visitor goes in the middle of an update. It is no fault."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def _spare_repeated_searches() -> None:
    """Stop searches whose results nobody sees."""
    # Panel probes models for attributes, and Bokeh would look for similar names to suggest each time.
    settings.perform_error_diagnostics = False
    settings.simple_ids = True  # the default, but otherwise sought in the environment for each array sent
    settings.pretty = False  # and this for each message


class Collector:
    """Frees ended visits, which are cycles of objects that only a full garbage collection finds.

    Python seldom runs one, and Panel puts its own off for as long as visitors keep leaving. A collection
    takes time in proportion to those present, so it waits for a number of departures in that proportion.
    Python reuses the memory that is freed, but hardly ever returns it. So a process stays as large as it was
    with the most visits in memory, and ended ones must not linger.
    """

    def __init__(self, server: Server) -> None:
        self._server = server
        self._seen: set[str] = set()
        # glibc keeps freed memory for the process unless it is asked to give it back.
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

    def poll(self) -> None:
        """Collect, if enough visitors have left since the last time, or the last one has."""
        present = {str(session.id) for session in self._server.get_sessions()}
        self._seen |= present
        ended = len(self._seen) - len(present)
        if ended >= (max(MAX_UNCOLLECTED, len(present) / 2) if present else 1):
            self._seen = present
            gc.collect()
            if self._trim:
                self._trim(0)


def tune_process(server: Server) -> None:
    """Shorten garbage collection, release memory, and spare the libraries repeated work."""
    logging.getLogger("asyncio").addFilter(_is_worth_logging)
    remember_bokeh_defaults()
    _spare_repeated_searches()
    check_columns_quickly()
    tune_html()
    tune_messages()
    gc.collect()
    gc.freeze()  # or each collection would scan every module
    gc.set_threshold(20_000)  # one event makes more objects than the default allows between collections
    sys.setswitchinterval(0.0005)  # between its checkpoints, slow work holds up the others a tenth as long
    server.io_loop.add_callback(lambda: PeriodicCallback(Collector(server).poll, 250).start())
