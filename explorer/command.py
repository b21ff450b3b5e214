"""The ``cdn-explorer`` command."""

import argparse
import os
import signal
from collections.abc import Sequence
from pathlib import Path

from cdn_core.errors import CDNError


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
    add("--num-procs", type=int, default=1, help="server processes; default: %(default)s")
    add("--prefix", default="", help="the path under which a proxy serves the pages")
    add("--show", action="store_true", help="open the page in a browser")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    """Serve both pages until interrupted."""
    parser = _parser()
    options = parser.parse_args(argv)

    # Visitors supply the parallelism. NumPy's own threads would only spin, and it reads this on import.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Imported late, so that --help and a mistyped option answer at once.
    from tornado.process import task_id

    from explorer.pages.server import make_server, tune_process
    from explorer.state.opening import open_file

    first_process = os.getpid()
    try:
        document = options.model and open_file(options.model.name, options.model.read_bytes())[0]
    except (CDNError, OSError) as error:
        parser.exit(1, f"cdn-explorer: cannot open {options.model}: {error}\n")
    try:
        server = make_server(
            document,
            port=options.port,
            address=options.address,
            origins=options.allow_websocket_origin,
            num_procs=options.num_procs,
            prefix=options.prefix,
        )
    except KeyboardInterrupt:
        return  # with several processes, the first only waits here for the others
    except OSError as error:
        parser.exit(1, f"cdn-explorer: cannot listen on {options.address}:{options.port}: {error.strerror}\n")
    tune_process(server, first_process)
    if not task_id():
        print(f"CDN Explorer is at http://localhost:{server.port}{server.prefix}/", flush=True)
        if options.show:
            server.io_loop.add_callback(server.show, "/")
    # The server has nothing to save, and an orderly stop would wait for whatever is being computed.
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    server.start()
    server.io_loop.start()
