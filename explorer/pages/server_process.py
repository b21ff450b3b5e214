"""Tuning a process that does nothing but serve the pages. A notebook's process is left alone."""

import ctypes
import gc
import logging
import os
import sys

from bokeh.server.server import Server
from tornado.ioloop import PeriodicCallback
from tornado.process import task_id
from tornado.websocket import WebSocketClosedError


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Panel leaves a failed write behind when a visitor goes in the middle of an update. It is no fault."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def tune_process(server: Server, started_by: int) -> None:
    """Shorten garbage collection, release memory, and exit with the first process, ``started_by``."""
    logging.getLogger("asyncio").addFilter(_is_worth_logging)
    # Panel collects garbage whenever a visitor leaves. Without this, each time would scan every module.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)  # one event makes more objects than the default allows between collections
    sys.setswitchinterval(0.0005)  # between its checkpoints, slow work holds up the others a tenth as long
    # glibc keeps freed memory for the process unless it is asked to give it back.
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

    peak = 0

    def poll() -> None:
        nonlocal peak
        if task_id() is not None and os.getppid() != started_by:
            server.io_loop.stop()  # one of several, and the first has been killed
        present = len(server.get_sessions())
        peak = max(peak, present)
        if 2 * present < peak:
            peak = present
            gc.collect()
            if trim:
                trim(0)

    server.io_loop.add_callback(lambda: PeriodicCallback(poll, 1000).start())
