"""What the browser keeps: the latest work, unanswered edits and files. It promises no more than that."""

import re
import signal
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import Error, expect

from cdn_core.formats.link import from_link
from explorer.state.opening import examples
from tests.browser.canvas_driver import paused
from tests.browser.serving import Served

RECENT = "JSON.parse(localStorage.getItem('cdn-explorer:recent:explore')) ?? []"
KEPT_FILES = "Object.values(JSON.parse(sessionStorage.getItem('cdn-explorer:files:explore')) ?? {})"
NO_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, {get() { throw new DOMException("Denied", "SecurityError") }})"""


@pytest.fixture(scope="module")
def own_server():
    with Served() as served:
        yield served


@contextmanager
def crashing(server, visitor):
    """The server stalls during the block, then dies. Afterwards ``server.start()`` brings it back."""
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.stop()
    expect(visitor.page.locator("#offline")).to_contain_text("connection to the server is lost")


def restart(server, visitor):
    with visitor.page.expect_event("load"):
        server.start()
    returned(visitor)


def returned(visitor):
    visitor.ready()
    # The browser logs each connection that the stopped server refused, and Bokeh each message to it.
    visitor.faults[:] = [
        fault for fault in visitor.faults if not re.search("ERR_CONNECTION|not connected", fault)
    ]


def delete(visitor, name):
    visitor.node(name).click()
    visitor.page.keyboard.press("Delete")


def stored(visitor):
    return [set(from_link(entry["link"]).model.variables) for entry in visitor.page.evaluate(RECENT)]


def test_the_bare_address_resumes_what_undo_brought_back(visitor):
    page = visitor.open().page
    everything = set(visitor.document.model.variables)
    for _ in range(2):
        page.reload()
        delete(visitor.ready(), "X1")
        visitor.until(lambda: stored(visitor) == [everything - {"X1"}])
        visitor.control("undo").click()
        visitor.until(lambda: stored(visitor) == [everything])
    expect(visitor.open().node("X1")).to_be_visible()


def test_an_opened_graph_is_stored_at_once_and_another_tab_never_overwrites_it(visitor):
    visitor.open().drop("paper.dot", "digraph { P -> Q -> R }")
    visitor.until(lambda: stored(visitor) == [set("PQR")])
    visitor.page = visitor.context.new_page()
    delete(visitor.open(), "P")
    visitor.until(lambda: stored(visitor) == [set("QR"), set("PQR")])
    visitor.control("undo").click()
    visitor.until(lambda: stored(visitor) == [set("PQR")])
    visitor.control("redo").click()
    visitor.until(lambda: stored(visitor) == [set("QR"), set("PQR")])


def test_a_reload_has_the_edit_that_the_address_had_yet_to_show(visitor):
    page = visitor.open().page
    page.evaluate("history.replaceState = () => {}")
    delete(visitor, "X1")
    expect(visitor.control("undo")).to_be_enabled()
    page.reload()
    visitor.until(lambda: "X1" not in visitor.ready().document.positions)


def test_back_returns_from_a_link_to_the_edited_work(visitor):
    page = visitor.open(examples()["verma"]).page
    link = page.url
    delete(visitor, "X1")
    visitor.until(lambda: page.url != link)
    page.goto(link)
    expect(visitor.node("X1")).to_be_visible()
    page.go_back()
    expect(visitor.node("X1")).to_have_count(0)


def test_a_stall_is_shown_and_its_edits_are_made_once(visitor, server):
    count = len(visitor.open().document.model.variables)
    visitor.node("X1").click()
    with paused(server):
        visitor.page.keyboard.press("n")
        expect(visitor.page.locator("#offline")).to_contain_text("not answering")
    expect(visitor.page.locator("#offline")).to_be_hidden()
    visitor.page.reload()
    visitor.ready().until(lambda: len(visitor.document.model.variables) > count)  # the address lags a little
    assert len(visitor.document.model.variables) == count + 1


def test_edits_to_a_stalled_server_are_made_after_its_restart(new_visitor, own_server):
    visitor = new_visitor(own_server.url).open(examples()["chain"])
    page, model = visitor.page, visitor.document.model
    second = list(model.factors)[1]
    visitor.node(second).click()
    expect(visitor.control("name", "inspector")).to_have_value(second)
    with crashing(own_server, visitor):
        visitor.type_in(visitor.control("name", "inspector"), "mine")
        delete(visitor, "X1")
    expect(page.locator("#offline")).to_contain_text("Kept in this tab: your model and your last changes.")
    restart(own_server, visitor)
    visitor.until(lambda: "X1" not in visitor.document.positions)
    assert visitor.document.model.factors["mine"] == model.factors[second]

    visitor.tab("text")
    visitor.control("text").click()
    with crashing(own_server, visitor):
        visitor.control("undo").click()
        visitor.control("text").click()
        page.keyboard.press("ControlOrMeta+End")
        page.keyboard.press("ArrowLeft")
        page.keyboard.type("extra(X2, Rain)")
    expect(page.locator("#offline")).to_contain_text("Not kept: your last Undo or Redo")
    restart(own_server, visitor)
    visitor.until(lambda: "Rain" in visitor.document.positions)
    expect(page.locator("#unkept")).to_contain_text("One of your last changes never reached the server")


def test_a_drag_survives_a_reload_while_the_server_is_down(new_visitor, own_server):
    visitor = new_visitor(own_server.url).open()
    slider = visitor.page.locator("#inspector input[type=range]").first
    start, (x, y) = slider.input_value(), visitor.centre(slider)
    with crashing(own_server, visitor):
        visitor.drag((x, y), (x + 35, y))
        dragged = slider.input_value()
    assert dragged != start
    with pytest.raises(Error, match="ERR_CONNECTION_REFUSED"):
        visitor.page.reload()
    own_server.start()
    visitor.page.reload()
    returned(visitor)
    expect(slider).to_have_value(dragged)


def test_without_storage_the_page_says_so_once_and_promises_only_the_address(new_visitor, own_server):
    visitor = new_visitor(own_server.url)
    visitor.context.add_init_script(NO_STORAGE)
    warning = visitor.open().page.locator("#unkept")
    warning.get_by_role("button").click()
    delete(visitor, "X1")
    visitor.until(lambda: "X1" not in visitor.document.positions)
    expect(warning).to_be_hidden()
    with crashing(own_server, visitor):
        delete(visitor, "X2")
    expect(visitor.page.locator("#offline")).to_contain_text("your model. Not kept: your last changes")
    restart(own_server, visitor)
    assert "X1" not in visitor.document.positions


def test_full_storage_is_said(visitor):
    page = visitor.open().page
    expect(page.locator("#unkept")).to_be_hidden()
    page.evaluate(
        """() => {
          for (let size = 1 << 22; size; size >>= 1)
            try { localStorage.setItem(size, "x".repeat(size)) } catch {}
        }"""
    )
    delete(visitor, "X1")
    expect(page.locator("#unkept")).to_contain_text("full")


def test_without_a_clipboard_share_shows_the_whole_link(visitor):
    visitor.context.add_init_script(
        "window.board = navigator.clipboard; delete Navigator.prototype.clipboard"  # as on plain HTTP
    )
    page = visitor.open().page
    visitor.drop("long.txt", " -> ".join(f"V{i * 7919}" for i in range(120)))
    visitor.until(lambda: "V0" in visitor.document.positions)
    visitor.menu("Share")
    visitor.control("share").click()
    field = page.get_by_role("dialog").get_by_role("textbox")
    link = field.input_value()
    assert len(link) > 2000
    assert link == page.url
    assert field.evaluate("(field) => field.selectionEnd - field.selectionStart") == len(link)
    page.get_by_role("button", name="Copy", exact=True).click()
    assert page.evaluate("board.readText()") == link


def test_a_table_returns_to_its_own_tab_alone_and_goes_with_it(new_visitor, own_server):
    visitor = new_visitor(own_server.url).open()
    page = visitor.page
    visitor.drop("clinic.csv", "age,dose\n" + "".join(f"{i},{i * i % 17}\n" for i in range(60)))
    visitor.until(lambda: page.evaluate(KEPT_FILES))
    with crashing(own_server, visitor):
        pass
    expect(page.locator("#offline")).to_contain_text("Kept in this tab: your model and clinic.csv.")
    restart(own_server, visitor)
    expect(page.locator("#tab")).to_contain_text("dose")

    visitor.page = visitor.context.new_page()
    visitor.open().tab("data")
    assert visitor.page.evaluate(KEPT_FILES) == []
    assert visitor.page.evaluate("indexedDB.databases()") == []
    assert "clinic" not in visitor.page.evaluate("JSON.stringify(localStorage)")
    expect(visitor.control("upload", "tab").first).to_be_attached()
    expect(visitor.page.locator("#tab")).not_to_contain_text("clinic")


def test_a_table_that_has_no_room_is_named_and_the_others_are_kept(visitor):
    page = visitor.open().page
    visitor.drop("small.csv", "age,dose\n" + "".join(f"{i},{i * i % 17}\n" for i in range(60)))
    visitor.until(lambda: page.evaluate(KEPT_FILES))
    rows = np.random.default_rng(0).random((200_000, 2)).tolist()
    visitor.drop("large.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
    expect(visitor.notice).to_contain_text("no room to keep large.csv")
    page.reload()
    expect(visitor.ready().notice).to_contain_text("no longer has large.csv")
    expect(page.locator("#tab")).to_contain_text("small.csv")
    expect(page.locator("#unkept")).to_be_hidden()
