"""The ``cdn-explorer`` command."""

import argparse
import os
import signal
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from tornado.netutil import bind_sockets

from cdn_core.errors import CDNError
from explorer.pages.dispatcher import Dispatcher

MAX_DEFAULT_PROCESSES = 8
"""Each takes over 200 MB, and eight hold a large lecture hall."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cdn-explorer", description="Serve CDN Explorer.")
    add = parser.add_argument
    add("model", nargs="?", type=Path, help="a model file, a network such as BIF, or a graph text, to open")
    add("--port", type=int, default=5006, help="default: %(default)s")
    add("--address", default="127.0.0.1", help="where to listen; default: this machine only")
    add(
        "--allow-websocket-origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="another name under which visitors reach the server; may be repeated",
    )
    add(
        "--num-procs",
        type=int,
        default=0,
        help="server processes; default: one for each core if an address or origin is given, else one",
    )
    add("--prefix", default="", help="the path under which a proxy serves the pages")
    add("--show", action="store_true", help="open the page in a browser")
    return parser


def _usable_cores() -> int:
    from joblib import cpu_count  # it heeds affinity and a container's quota

    return cpu_count()


def process_count(address: str, origins: Sequence[str]) -> int:
    """One process for somebody alone on this machine; for a class, one for each core that may be used."""
    if address in ("127.0.0.1", "localhost", "::1") and not origins:
        return 1
    return min(_usable_cores(), MAX_DEFAULT_PROCESSES)


def _document(model: tuple[str, bytes] | None) -> Any:
    if model is None:
        return None
    from explorer.state.opening import open_file

    return open_file(*model)[0]


def _tuned_server(model: tuple[str, bytes] | None, processes: int, **options: Any) -> Any:
    # Imported late, so that --help and a mistyped option answer at once, and a dispatcher stays small.
    from explorer.pages.process_tuning import tune_process
    from explorer.pages.server import make_server
    from explorer.shell.workers import share_cores

    share_cores(_usable_cores(), processes)
    server = make_server(_document(model), **options)
    tune_process(server)
    return server


def _announce(port: int, prefix: str, show: bool) -> None:
    url = f"http://localhost:{port}{prefix}/"
    print(f"CDN Explorer is at {url}", flush=True)
    if show:
        Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def main(argv: Sequence[str] | None = None) -> None:
    """Serve both pages until interrupted."""
    parser = _parser()
    options = parser.parse_args(argv)
    if options.num_procs < 0:
        parser.error(f"--num-procs cannot be negative, got {options.num_procs}")

    # Visitors supply the parallelism. NumPy's own threads would only spin, and it reads this on import.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        model = options.model and (options.model.name, options.model.read_bytes())
        _document(model)
    except (CDNError, OSError) as error:
        parser.exit(1, f"cdn-explorer: cannot open {options.model}: {error}\n")
    address, origins = options.address, options.allow_websocket_origin
    prefix = f"/{options.prefix.strip('/')}".rstrip("/")
    count = options.num_procs or process_count(address, origins)
    make_server = partial(_tuned_server, model, count, address=address, origins=origins, prefix=prefix)
    try:
        if count == 1:
            server = make_server(port=options.port)
        else:
            listeners = bind_sockets(options.port, address, backlog=1024)
    except OSError as error:
        parser.exit(1, f"cdn-explorer: cannot listen on {address}:{options.port}: {error.strerror}\n")
    if count == 1:
        # The server has nothing to save, and an orderly stop would wait for whatever is being computed.
        signal.signal(signal.SIGINT, lambda *_: os._exit(0))
        _announce(server.port, prefix, options.show)
        server.start()
        server.io_loop.start()
    else:
        port = listeners[0].getsockname()[1]
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts deaf to it
        with suppress(KeyboardInterrupt):
            dispatcher = Dispatcher(partial(make_server, port=port, listen=False), count)
            _announce(port, prefix, options.show)
            dispatcher.run(listeners)
