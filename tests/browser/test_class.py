"""Several visitors on one server, and the races between a page and its server."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.classroom import learning
from benchmarks.light_class import CLASS_OPTIONS, SLIDER, arrive, visit
from benchmarks.sliders import chain
from cdn_core.formats.document import document_of
from explorer.state.edits.claim_edits import evidence_in
from explorer.state.opening import examples
from explorer.state.settings import Showing
from tests.browser.serving import Served


def shows_its_own_density(visitor):
    """Whether the plot is that of the model in the address, up to the choice of axes."""
    source, document = visitor.source("density"), visitor.document
    if not source or not source["image"]:
        return False
    size = round(len(source["image"]) ** 0.5)
    middles = (np.arange(size) + 0.5) / size
    xs, ys = source["x"][0] + source["dw"][0] * middles, source["y"][0] + source["dh"][0] * middles
    points = {source["x_name"][0]: xs, source["y_name"][0]: ys[:, None]}
    expected = document.model.pdf(points, **evidence_in(document).keywords)
    return np.allclose(source["image"], expected.ravel(), atol=1e-5)


def test_quick_changes_of_tab_lose_no_update(visitor, server):
    logged = len(server.log)
    visitor.open(Showing.changed(next(iter(examples().values())), tab="messages"))
    visitor.page.locator("#tab button[data-key]:enabled").last.click()
    slider = visitor.control(SLIDER)
    visitor.type_in(visitor.control(f"{SLIDER}:number"), "0.85")
    expect(slider).to_have_value("0.85")
    for _ in range(4):
        for tab in ("density", "messages", "density", "text", "independence", "density"):
            visitor.control(f"tab:{tab}").click()
            slider.press("ArrowLeft")
    expect(visitor.control(f"{SLIDER}:number")).to_have_value("0.61")
    visitor.until(lambda: "0.61" in str(visitor.document.model.factors) and shows_its_own_density(visitor))
    assert "already known" not in server.log[logged:]


def test_a_large_model_is_edited_while_somebody_else_slides(new_visitor):
    other, visitor = new_visitor().open(), new_visitor()

    def keep_company():
        other.control(SLIDER).press("ArrowLeft")

    keep_company()
    visitor.open(document_of(chain(60)))
    for _ in range(3):
        keep_company()
        for _ in range(4):
            visitor.control(SLIDER).press("ArrowLeft")
    expect(visitor.control(f"{SLIDER}:number")).to_have_value("0.58")
    visitor.until(lambda: "0.58" in str(visitor.document.model.factors) and shows_its_own_density(visitor))
    keep_company()
    visitor.node("X60").focus()
    visitor.page.keyboard.press("n")
    visitor.until(lambda: len(visitor.document.model.variables) == 61)
    expect(visitor.canvas().locator("[data-node=X61]")).to_be_attached()
    other.until(lambda: shows_its_own_density(other))


def test_a_dropped_socket_brings_the_work_back(visitor):
    visitor.page.add_init_script(
        "WebSocket = class extends WebSocket { constructor(...a) { super(...a); window.socket = this } }"
    )
    visitor.open().type_in(visitor.control(f"{SLIDER}:number"), "0.84")
    visitor.until(lambda: "0.84" in str(visitor.document.model.factors))
    with visitor.page.expect_event("load"):
        visitor.page.evaluate("socket.close()")
        expect(visitor.page.locator("#offline")).to_be_visible()
    expect(visitor.ready().control(SLIDER)).to_have_value("0.84")


def test_a_reload_during_a_drag_and_going_back_keep_the_work(visitor):
    slider = visitor.open().control(SLIDER)
    x, y = visitor.centre(slider)
    visitor.page.mouse.move(x + 20, y)
    visitor.page.mouse.down()
    visitor.page.mouse.move(x - 20, y, steps=5)
    value = slider.input_value()
    visitor.until(lambda: value in str(visitor.document.model.factors))
    visitor.page.reload()
    visitor.page.mouse.up()
    expect(visitor.ready().control(SLIDER)).to_have_value(value)
    visitor.page.goto(visitor.url + "rank")
    visitor.page.go_back()
    expect(visitor.ready().control(SLIDER)).to_have_value(value)


@pytest.mark.parametrize("processes", ["1", "2"])
def test_ctrl_c_stops_the_server_and_its_job(processes):
    async def interrupt(server):
        learner = asyncio.ensure_future(learning()(server.url))
        first = psutil.Process(server.process.pid)
        async with asyncio.timeout(60):
            while not any("explorer.shell.workers" in child.cmdline() for child in first.children(True)):
                await asyncio.sleep(0.1)
        everything = [first, *first.children(recursive=True)]
        os.killpg(first.pid, signal.SIGINT)  # as a terminal does
        server.process.wait(timeout=10)
        learner.cancel()
        return everything

    with Served("--num-procs", processes) as server, ThreadPoolExecutor() as pool:
        everything = pool.submit(asyncio.run, interrupt(server)).result()  # Playwright has this thread's loop
        alive = psutil.wait_procs(everything, timeout=10)[1]
        assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
        assert server.process.returncode == 0
        assert "Traceback" not in server.log


def test_a_class_is_divided_evenly_and_a_process_that_dies_is_replaced():
    async def use(server):
        def serving():
            children = psutil.Process(server.process.pid).children()
            return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

        def sockets(process):
            return sum(each.status == psutil.CONN_ESTABLISHED for each in process.net_connections())

        clients = await arrive(server.url, 4)
        first, second = serving()
        assert sockets(first) == sockets(second) == 2
        for client in clients:
            client.close()
        first.kill()
        while first.is_running() or len(serving()) < 2:
            await asyncio.sleep(0.1)
        await visit(server.url)
        rest = serving()
        server.process.kill()
        while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in rest):
            await asyncio.sleep(0.1)

    with Served(*CLASS_OPTIONS, "--num-procs", "2") as server, ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, asyncio.wait_for(use(server), 90)).result()


def test_a_page_works_when_its_socket_reaches_a_process_that_never_saw_it(new_visitor):
    with Served() as server:
        visitor = new_visitor(server.url)
        page = visitor.context.request.get(server.url).text()
        server.stop()
        server.start()
        visitor.page.route(server.url, lambda route: route.fulfill(body=page, content_type="text/html"))
        visitor.context.grant_permissions(["local-network-access"])  # a routed page counts as a remote one
        visitor.open().until(lambda: shows_its_own_density(visitor))
        visitor.context.close()
