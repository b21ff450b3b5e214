"""Two servers behind nginx, with no sticky sessions, and one of them killed in the middle of a lesson.

Run as ``python -m benchmarks.failover``. It needs nginx, and uses the configuration in the manual. A class
of light clients slides while students in Chromium answer a lesson. Each student then answers and edits while
one server is frozen, so that its students' events are certainly unanswered, and that server is killed.
Everything is on loopback. The script fails if any work is lost.
"""

import asyncio
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.light_class import VISITORS, arrive, class_slides, processes, visit
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served, free_port

STUDENTS = 3
PREFIX = "/stats/cdn"
MANUAL = Path(__file__).parents[1] / "docs" / "serving.md"


@contextmanager
def nginx(port: int, servers: list[Served]) -> Iterator[None]:
    """Run nginx with the manual's configuration, changed only in its ports."""
    [site] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    site = site.replace("listen 80;", f"listen 127.0.0.1:{port};")
    ports = dict(zip((":5006", ":5007"), (f":{server.port}" for server in servers), strict=True))
    site = re.sub(r":500[67]\b", lambda match: ports[match[0]], site)
    with tempfile.TemporaryDirectory() as folder:
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        Path(folder, "nginx.conf").write_text(
            f"daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {paths} {site} }}"
        )
        command = ["nginx", "-e", f"{folder}/log", "-c", f"{folder}/nginx.conf"]
        subprocess.run([*command, "-t", "-q"], check=True)
        with subprocess.Popen(command) as process:
            try:
                for _ in range(100):
                    with socket.socket() as probe:
                        if probe.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.1)
                yield
            finally:
                process.terminate()


def sockets_of(server: Served) -> int:
    """How many connections the server has open."""
    connections = (each for process in processes(server) for each in process.net_connections())
    return sum(each.status == psutil.CONN_ESTABLISHED for each in connections)


async def a_class(url: str, servers: list[Served]) -> None:
    """Let a class arrive and slide, and print how it was divided."""
    before = [sockets_of(server) for server in servers]
    clients = await arrive(url)
    moves = await class_slides(clients, 2)
    shares = [sockets_of(server) - earlier for server, earlier in zip(servers, before, strict=True)]
    print(f"{VISITORS} light clients, divided {shares}, had all {len(moves)} moves answered")
    for client in clients:
        client.close()


def begin_lesson(student: Visitor) -> None:
    """Give a right answer and a wrong one, of which the second is still on screen."""
    student.open(fragment="lesson=separation&step=1")
    student.control("answer:no", "lesson").click()
    expect(student.control("step:1", "lesson")).to_have_attribute("data-mark", "right")
    student.control("next", "lesson").click()
    expect(student.page.locator("#lesson [data-step]")).to_have_text("The rule")
    student.control("answer:no", "lesson").click()
    expect(student.control("step:2", "lesson")).to_have_attribute("data-mark", "wrong")
    student.control("next", "lesson").click()
    expect(student.control("check", "lesson")).to_be_visible()
    student.page.evaluate("window.firstLoad = true")


def edit_and_answer(student: Visitor) -> None:
    """Delete a factor and ask for the mark, without waiting for the server."""
    student.node("φ2").click()
    student.page.keyboard.press("Delete")
    student.control("check", "lesson").click()


def has_lost_nothing(student: Visitor) -> None:
    """Check the edit and all three marks, and that the page still answers."""
    expect(student.page.locator("#lesson")).to_contain_text("Lesson complete: 2 of 3 right.")
    student.ready()
    for step, mark in enumerate(("right", "wrong", "right"), 1):
        expect(student.control(f"step:{step}", "lesson")).to_have_attribute("data-mark", mark)
    expect(student.node("φ1")).to_have_count(1)
    expect(student.node("φ2")).to_have_count(0)
    expect(student.page.locator("#offline")).to_be_hidden()
    expect(student.page.locator("#unkept")).to_be_hidden()
    student.tab("text")


def main() -> None:
    """Run the lesson, and print what became of it."""
    port = free_port()
    url = f"http://127.0.0.1:{port}{PREFIX}/"
    options = "--num-procs", "1", "--prefix", PREFIX, "--allow-websocket-origin", f"127.0.0.1:{port}"
    with ExitStack() as stack:
        servers = [stack.enter_context(Served(*options)) for _ in range(2)]
        stack.enter_context(nginx(port, servers))
        browser, pool = stack.enter_context(chromium()), stack.enter_context(ThreadPoolExecutor())
        students = [Visitor(browser, url) for _ in range(STUDENTS)]
        for student in students:
            begin_lesson(student)
        pool.submit(asyncio.run, a_class(url, servers)).result()  # Playwright has this thread's loop

        stopped = max(servers, key=sockets_of)
        os.killpg(stopped.process.pid, signal.SIGSTOP)
        for student in students:
            edit_and_answer(student)
        stopped.stop()
        start = time.monotonic()
        for student in students:
            has_lost_nothing(student)
        moved = sum(not student.page.evaluate("window.firstLoad") for student in students)
        print(f"{moved} of {STUDENTS} students were on the killed server; none lost an answer or the edit")
        print(f"all were checked {time.monotonic() - start:.1f} s after the kill")
        assert moved, "Nobody was on the killed server, so nothing was shown."
        pool.submit(asyncio.run, visit(url)).result()
        assert not (faults := [fault for student in students for fault in student.faults]), faults
        assert not any("Traceback" in server.log for server in servers), [server.log for server in servers]


if __name__ == "__main__":
    main()
