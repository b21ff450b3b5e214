"""Jobs in processes of their own."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from cdn_core.errors import CDNError
from cdn_core.formats.graph_text import parse_drawing
from cdn_core.progress import watched_by
from explorer.shell import workers
from explorer.shell.faults import Cancelled
from explorer.shell.workers import run_in_worker


def ignore(share, doing):
    pass


def worker_id():
    return run_in_worker(lambda _: os.getpid(), ignore)


def test_a_job_runs_elsewhere_and_its_process_is_used_again():
    seen, numbers = [], [1, 2, 3]

    def job(progress):
        time.sleep(2 * workers.PROGRESS_SECONDS)
        progress(0.5, "Adding")
        print("a stray line")
        return sum(numbers)

    assert run_in_worker(job, lambda *status: seen.append(status)) == 6
    assert seen[-1] == (0.5, "Adding")
    assert worker_id() == worker_id() != os.getpid()


def test_an_error_keeps_its_words():
    with pytest.raises(CDNError) as here:
        parse_drawing("A -> -> B")
    with pytest.raises(CDNError) as there:
        run_in_worker(lambda _: parse_drawing("A -> -> B"), ignore)
    assert str(there.value) == str(here.value)
    with pytest.raises(CDNError, match="ZeroDivisionError"):
        run_in_worker(lambda _: 1 / 0, ignore)


def test_cancelling_stops_a_job_that_never_reports_again_and_not_the_next():
    started = []

    def endless(progress):
        time.sleep(2 * workers.PROGRESS_SECONDS)
        progress(0.1, os.getpid())
        while True:
            pass

    def cancel():
        if started:
            raise Cancelled

    with pytest.raises(Cancelled), watched_by(cancel):
        run_in_worker(endless, lambda share, doing: share and started.append(doing))
    assert not psutil.pid_exists(started[0])
    assert run_in_worker(lambda progress: progress(1, "") or "done", ignore) == "done"


def test_no_thread_waits_on_stdin_while_a_job_imports():
    assert run_in_worker(lambda _: threading.active_count(), ignore) == 1


SERVER_THAT_DIES = """
import os
from cdn_core.progress import checkpoint
from explorer.shell.workers import run_in_worker

def endless(progress):
    progress(0.5, os.getpid())
    while True:
        checkpoint()

run_in_worker(endless, lambda share, doing: share and (print(doing, flush=True), os._exit(0)))
"""


def test_a_job_ends_at_a_checkpoint_when_the_server_has_gone():
    # The worker shares the server's stderr, so this returns only when both have exited.
    server = subprocess.run([sys.executable, "-c", SERVER_THAT_DIES], capture_output=True, timeout=120)
    assert int(server.stdout) and server.stderr == b""


def test_a_process_that_dies_is_reported_and_replaced():
    with pytest.raises(CDNError, match="died"):
        run_in_worker(lambda _: os._exit(1), ignore)
    assert worker_id()


def test_more_jobs_than_workers_all_get_their_own_answer():
    numbers = range(2 * workers.MAX_WORKERS + 1)
    with ThreadPoolExecutor(len(numbers)) as pool:
        squares = pool.map(lambda n: run_in_worker(lambda _: time.sleep(0.1) or n * n, ignore), numbers)
    assert list(squares) == [n * n for n in numbers]
