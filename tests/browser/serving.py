"""A real server in a process of its own."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCRIPTS = Path(sys.executable).parent
START_SECONDS = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Served:
    """Runs ``cdn-explorer``, or another command that takes ``--port``, for the length of a with-block."""

    def __init__(self, *arguments, command=(SCRIPTS / "cdn-explorer",), path="/", cwd=None):
        self.port = free_port()
        self.url = f"http://localhost:{self.port}{path}"
        self._command, self._cwd = [*command, *arguments, "--port", str(self.port)], cwd

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile("a")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def start(self):
        self.process = subprocess.Popen(
            self._command, stdout=self._log, stderr=subprocess.STDOUT, cwd=self._cwd, start_new_session=True
        )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def stop(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # the group, for --num-procs
        self.process.wait()
