"""Processes for long jobs. On a thread, a job would hold the interpreter that every visitor's slider needs.

A worker is this module, run at low priority with a pipe each way. It takes one job at a time, and exits
when it has been idle for a while or the server has gone. Only the server's own objects are ever pickled.
``multiprocessing`` would not do: it forks a threaded process, or else runs the user's script again.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Lock, Semaphore, Thread, Timer
from typing import IO, Any, TypeVar

import cloudpickle

from cdn_core.errors import CDNError
from cdn_core.types import Progress
from explorer.shell.faults import Cancelled, describe

Result = TypeVar("Result")

MOST_WORKERS = max(2, min(os.cpu_count() or 1, 8))
IDLE_SECONDS = 60.0
PROGRESS_SECONDS = 0.2

_places = Semaphore(MOST_WORKERS)
_idle: dict["_Worker", Timer] = {}
_idle_lock = Lock()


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
        """Return how the job ended ("done", "failed" or "cancelled") and its result or reason."""
        _write(self._process.stdin, job)
        while True:
            kind, value = pickle.load(self._process.stdout)
            if kind != "progress":
                return kind, value
            try:
                progress(*value)
            except Cancelled:
                _write(self._process.stdin, None)

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()


def _take() -> _Worker:
    with _idle_lock:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.alive:
                return worker
            worker.stop()
    return _Worker()


def _put_back(worker: _Worker) -> None:
    def retire() -> None:
        with _idle_lock:
            if _idle.pop(worker, None):
                worker.stop()

    with _idle_lock:
        timer = _idle[worker] = Timer(IDLE_SECONDS, retire)
        timer.daemon = True
        timer.start()


def run_apart(compute: Callable[[Progress], Result], progress: Progress) -> Result:
    """Wait for a worker, and for its ``compute(progress)``. Raising `Cancelled` in ``progress`` stops it.

    ``compute`` is copied with all that it refers to, so that must be frozen values and never the page.
    """
    job = cloudpickle.dumps(compute)
    while not _places.acquire(timeout=PROGRESS_SECONDS):
        progress(0.0, "Waiting for its turn")
    try:
        progress(0.0, "Starting")
        worker = _take()
        try:
            kind, value = worker.run(job, progress)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            worker.stop()
            raise CDNError("The job's process died, perhaps for lack of memory. Try less data.") from error
        _put_back(worker)
    finally:
        _places.release()
    if kind == "cancelled":
        raise Cancelled
    if kind == "failed":
        raise CDNError(value)
    return value


def _serve() -> None:
    """Be a worker. The server sends a pickled job, or None to cancel the present one."""
    if sys.platform != "win32":
        os.nice(10)
    requests, answers = (os.fdopen(os.dup(number), mode) for number, mode in ((0, "rb"), (1, "wb")))
    os.dup2(2, 1)  # so that a stray print cannot garble the answers
    jobs: SimpleQueue[bytes] = SimpleQueue()
    cancelled, reported_at = Event(), 0.0

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                if job := pickle.load(requests):
                    cancelled.clear()
                    jobs.put(job)
                else:
                    cancelled.set()
        os._exit(0)  # the server has gone

    def progress(share: float, doing: str) -> None:
        nonlocal reported_at
        if cancelled.is_set():
            raise Cancelled
        if time.monotonic() - reported_at > PROGRESS_SECONDS:
            reported_at = time.monotonic()
            _write(answers, ("progress", (share, doing)))

    Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            try:
                _write(answers, ("done", pickle.loads(jobs.get())(progress)))
            except Cancelled:
                _write(answers, ("cancelled", None))
            except BrokenPipeError:
                raise
            except Exception as error:
                _write(answers, ("failed", describe(error)))


if __name__ == "__main__":
    _serve()
