"""Several server processes behind one port.

The first process only accepts connections, and passes each socket on. A visitor's websocket goes to the
process with the fewest visitors. Processes that shared the port would divide a class unevenly, and Tornado
makes them by forking, which Windows lacks and macOS does not make safe.
"""

import multiprocessing
import os
import pickle
import re
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from threading import Lock, Thread
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream

_CONTEXT = multiprocessing.get_context("spawn")
_WEBSOCKET = re.compile(rb"GET [^ ?]*/ws[ ?]")
_SILENT_SECONDS = 60.0
"""After this long, a connection that has asked for nothing is closed."""


class _VisitorStream(IOStream):
    """A websocket's stream, which adds one to ``departures`` when it closes."""

    departures: Any

    def close_fd(self) -> None:
        self.departures.value += 1
        super().close_fd()


def _serve(make_server: Callable[[], Any], pipe: Any, departures: Any) -> None:
    """Be a server process: serve the sockets that come through ``pipe``, and exit when that closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process
    server = make_server()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Panel has set a handler of its own
    http = HTTPServer(server._tornado)
    _VisitorStream.departures = departures

    def take(connection: socket.socket, address: tuple[Any, ...], is_visitor: bool) -> None:
        connection.setblocking(False)
        http.handle_stream((_VisitorStream if is_visitor else IOStream)(connection), address)

    def receive() -> None:
        with suppress(EOFError, OSError):
            pipe.send("ready")
            while True:
                message = pipe.recv_bytes()
                with suppress(EOFError, OSError, RuntimeError):  # out of files: only this socket is lost
                    server.io_loop.add_callback(take, *pickle.loads(message))
        os._exit(0)

    server.start()
    Thread(target=receive, name="sockets", daemon=True).start()
    server.io_loop.start()


class _Process:
    """The dispatcher's end of one server process."""

    def __init__(self, make_server: Callable[[], Any]) -> None:
        self.pipe, theirs = _CONTEXT.Pipe()
        self.arrivals, self._departures = 0, _CONTEXT.RawValue("q", 0)
        self.process = _CONTEXT.Process(
            target=_serve, args=(make_server, theirs, self._departures), daemon=True
        )
        self.process.start()
        theirs.close()

    @property
    def visitors(self) -> int:
        return self.arrivals - self._departures.value

    def ready(self) -> "_Process":
        """Wait until it serves."""
        try:
            self.pipe.recv()
        except EOFError:
            sys.exit("cdn-explorer: a server process could not start. Try a lower --num-procs.")
        return self


class Dispatcher:
    """Starts ``count`` processes, each with the Bokeh server from ``make_server``, which is pickled."""

    def __init__(self, make_server: Callable[[], Any], count: int) -> None:
        self._make_server, self._lock = make_server, Lock()
        starting = [_Process(make_server) for _ in range(count)]
        self._processes = [process.ready() for process in starting]

    def run(self, listeners: list[socket.socket]) -> None:
        """Pass on the connections that come to ``listeners``, for ever. A process that dies is replaced."""
        for listener in listeners:
            listener.setblocking(True)
            Thread(target=self._accept, args=(listener,), daemon=True).start()
        while True:
            # With a timeout, or Windows would not notice Ctrl-C.
            wait([each.process.sentinel for each in self._processes], timeout=0.5)
            if ended := [each for each in self._processes if not each.process.is_alive()]:
                self._processes = [each for each in self._processes if each not in ended]
                print("cdn-explorer: a server process died; starting another.", file=sys.stderr, flush=True)
                for process in [_Process(self._make_server) for _ in ended]:
                    self._processes.append(process.ready())

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                Thread(target=self._pass_on, args=listener.accept(), daemon=True).start()
            except (OSError, RuntimeError):  # out of files or threads, for the moment
                time.sleep(0.1)

    def _pass_on(self, connection: socket.socket, address: tuple[Any, ...]) -> None:
        with connection, suppress(OSError):
            connection.settimeout(_SILENT_SECONDS)
            start = connection.recv(1024, socket.MSG_PEEK)
            is_visitor = bool(_WEBSOCKET.match(start))
            with self._lock:
                chosen = min(self._processes, key=lambda each: each.visitors, default=None)
                if start and chosen:
                    chosen.arrivals += is_visitor
                    chosen.pipe.send((connection, address, is_visitor))
