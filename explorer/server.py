"""The server behind the command and the notebook."""

import socket
from collections.abc import Sequence
from typing import Any

from bokeh.server.server import Server
from panel.io.server import get_server

from cdn_core.formats.document import Document
from explorer.pages import TITLES, page
from explorer.shell.site import Site

LOOPBACK = "127.0.0.1"
_SITE = Site(explore="./", rank="rank")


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
