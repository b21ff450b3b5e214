"""Serving the two pages: from an app script under ``panel serve``, or by a server of our own."""

import ctypes
import gc
import logging
import os
import re
import socket
import sys
import time
from collections.abc import Sequence
from typing import Any

import panel as pn
from bokeh.server.server import Server
from bokeh.util.token import generate_jwt_token, get_session_id, get_token_payload
from panel.io.server import get_server
from tornado.ioloop import PeriodicCallback
from tornado.process import task_id
from tornado.websocket import WebSocketClosedError

from cdn_core.formats.document import Document
from explorer.pages.explore_page import explore_page
from explorer.pages.rank_page import rank_page
from explorer.shell.frame import Site

TITLES = {"explore": "CDN Explorer", "rank": "Ranking lab · CDN Explorer"}
LOOPBACK = "127.0.0.1"

_SITE = Site(explore="./", rank="rank")
_DROP_SLASH = (
    "<!doctype html><link rel=icon href=data:,>"
    "<script>location.replace(location.pathname.slice(0, -1) + location.search + location.hash)</script>"
)
_CLEAN_TOKEN = "{% extends whole_page %}{% set plot_script = with_clean_token(plot_script) %}"


def page(name: str, site: Site, document: Document | None = None) -> pn.Template:
    """Build a page for one visitor. The explorer opens on ``document`` if one is given."""
    if _has_stray_slash():
        return pn.Template(_DROP_SLASH)
    return rank_page(site) if name == "rank" else explore_page(site, document)


def serve_script(default: str) -> None:
    """Serve a page from an app script: ``default``, unless the address asks for the other."""
    name = "rank" if pn.state.session_args.get("page", [default.encode()]) == [b"rank"] else "explore"
    served = page(name, Site())
    # A script cannot set the server's options, and its session's token is made before it runs.
    served.add_variable("whole_page", served.template)
    served.add_variable("with_clean_token", _with_clean_token)
    served.template = served.template.environment.from_string(_CLEAN_TOKEN)
    served.servable(title=TITLES[name])


def _has_stray_slash() -> bool:
    """Whether the address is like ``/rank/``. Bokeh answers it, but with links that suit only ``/rank``."""
    session: Any = pn.state.curdoc and pn.state.curdoc.session_context
    if not (session and session.server_context):
        return False
    return session.request.path.endswith("/") and session.server_context.application_context.url != "/"


def _with_clean_token(script: str) -> str:
    """The script that starts a page, with the request's headers and cookies taken out of its token."""

    def cleaned(match: re.Match[str]) -> str:
        token = match[0]
        payload = {**get_token_payload(token), "headers": {}, "cookies": {}}
        seconds = payload.pop("session_expiry") - int(time.time())
        signed = "." in token
        return generate_jwt_token(
            get_session_id(token), signed=signed, expiration=seconds, extra_payload=payload
        )

    return re.sub(r'(?<="token":")[^"]+', cleaned, script)


def make_server(
    document: Document | None = None,
    *,
    port: int,
    address: str = LOOPBACK,
    origins: Sequence[str] = (),
    **options: Any,
) -> Server:
    """Return a server, not yet started, with the explorer at ``/`` and the ranking lab at ``/rank``.

    Visitors may reach it as localhost, by ``address``, or by any of ``origins``. Port 0 takes a free one.
    """
    # Build each page once, so that the first visitor finds everything imported and cached. Panel's own
    # warm-up would forbid several processes.
    for name in TITLES:
        page(name, _SITE)
    port = port or _free_port(address)
    hosts = {"localhost", LOOPBACK, address}
    return get_server(
        {"/": lambda: page("explore", _SITE, document), "/rank": lambda: page("rank", _SITE)},
        title={"/": TITLES["explore"], "/rank": TITLES["rank"]},
        port=port,
        address=address,
        websocket_origin=[*(f"{host}:{port}" for host in hosts if ":" not in host), *origins],
        include_headers=[],  # Bokeh would copy a password and cookies into the page, in its token
        include_cookies=[],
        location=False,
        websocket_nodelay=True,  # Panel 1.9 ignores it
        check_unused_sessions_milliseconds=2000,
        **options,
    )


def _free_port(address: str) -> int:
    with socket.create_server((address, 0)) as probe:
        return probe.getsockname()[1]


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Panel leaves a failed write behind when a visitor goes in the middle of an update. It is no fault."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def tune_process(server: Server, started_by: int) -> None:
    """Shorten garbage collection, release memory, and exit with the first process, ``started_by``.

    This is for a process that does nothing but serve the pages. A notebook's process is left alone.
    """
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
