"""Processes for long jobs. On a thread, a job would hold the interpreter that every visitor's slider needs.

A worker is this module, run at low priority with a pipe each way. It takes one job at a time, is killed if
that is cancelled, and exits when it has been idle for a while or the server has gone. Only the server's own
objects are ever pickled.

No library's pool will do. ``multiprocessing``, and Pebble on top of it, fork a threaded process or else run
the user's script again. loky does neither, but cannot stop one running job without all the others. And none
of them carries reports of progress.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Semaphore, Thread, Timer
from typing import IO, Any, TypeVar

import cloudpickle

from cdn_core.errors import CDNError
from cdn_core.progress import checkpoint, watched_by
from cdn_core.types import Progress
from explorer.shell.faults import describe

Result = TypeVar("Result")

MAX_WORKERS = max(2, min(os.cpu_count() or 1, 8))
IDLE_SECONDS = 60.0
PROGRESS_SECONDS = 0.2

_slots = Semaphore(MAX_WORKERS)
_idle: dict["_Worker", Timer] = {}
_idle_lock = Lock()


def share_cores(cores: int, servers: int) -> None:
    """Before any job: run only this server's share of the jobs that ``cores`` can take, and at least two."""
    global _slots
    _slots = Semaphore(max(2, min(cores // servers, MAX_WORKERS)))


def _write(pipe: IO[bytes], message: object) -> None:
    pipe.write(cloudpickle.dumps(message))
    pipe.flush()


class _Worker:
    """The server's end of one process."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            # Ctrl-C is for the server. In a session of its own, Linux would ignore the worker's low priority.
            process_group=0,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: bytes, progress: Progress) -> tuple[str, Any]:
        """Return how the job ended ("done" or "failed") and its result or reason."""
        messages: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        Thread(target=self._exchange, args=(job, messages.put), daemon=True).start()
        while True:
            checkpoint()
            with suppress(Empty):
                kind, value = messages.get(timeout=PROGRESS_SECONDS)
                if kind != "progress":
                    return kind, value
                progress(*value)

    def _exchange(self, job: bytes, deliver: Callable[[tuple[str, Any]], None]) -> None:
        kind = "progress"
        try:
            _write(self._process.stdin, job)
            while kind == "progress":
                kind, value = pickle.load(self._process.stdout)
                deliver((kind, value))
        except Exception:  # a pipe broke or closed, perhaps half way through a message
            self.stop()
            deliver(("failed", "The job's process died, perhaps for lack of memory. Try less data."))

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


def _acquire() -> _Worker:
    with _idle_lock:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.alive:
                return worker
            worker.stop()
    return _Worker()


def _release(worker: _Worker) -> None:
    def expire() -> None:
        with _idle_lock:
            if _idle.pop(worker, None):
                worker.stop()

    with _idle_lock:
        timer = _idle[worker] = Timer(IDLE_SECONDS, expire)
        timer.daemon = True
        timer.start()


def run_in_worker(compute: Callable[[Progress], Result], progress: Progress) -> Result:
    """Wait for a worker, and for its ``compute(progress)``. The wait has checkpoints, which can stop the job.

    ``compute`` is copied with all that it refers to, so that must be frozen values and never the page.
    """
    job = cloudpickle.dumps(compute)
    while not _slots.acquire(timeout=PROGRESS_SECONDS):
        checkpoint()
        progress(0.0, "Waiting for its turn")
    try:
        progress(0.0, "Starting")
        worker = _acquire()
        try:
            kind, value = worker.run(job, progress)
        except BaseException:
            worker.stop()
            raise
        _release(worker)
    finally:
        _slots.release()
    if kind == "failed":
        raise CDNError(value)
    return value


def _serve() -> None:
    """Be a worker, on one thread: on Windows, importing SciPy hangs while another thread waits on stdin."""
    if sys.platform != "win32":
        os.nice(10)
    requests, answers = (os.fdopen(os.dup(number), mode) for number, mode in ((0, "rb"), (1, "wb")))
    os.dup2(2, 1)  # so that a stray print cannot garble the answers
    status, due = (0.0, "Starting"), 0.0

    def send(kind: str, value: object) -> None:
        try:
            _write(answers, (kind, value))
        except OSError:
            os._exit(0)  # the server has gone

    def report() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + PROGRESS_SECONDS
            send("progress", status)

    def progress(share: float, doing: str) -> None:
        nonlocal status
        status = share, doing
        report()

    while True:
        try:
            job, status = pickle.load(requests), (0.0, "Starting")
        except (EOFError, pickle.UnpicklingError):
            return  # the server has gone, perhaps half way through sending a job
        try:
            with watched_by(report):
                send("done", pickle.loads(job)(progress))
        except Exception as error:
            send("failed", describe(error))


if __name__ == "__main__":
    _serve()
