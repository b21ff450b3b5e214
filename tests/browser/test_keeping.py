"""Undo, reload, restart, links and files: no way of leaving the page loses work."""

import json
import runpy
from xml.etree import ElementTree

from playwright.sync_api import expect

import cdn_core as cdn
from explorer.state.opening import examples
from tests.browser.serving import Served

AWKWARD = ["<b>x</b>", "$$x$$", "=1+1", 'a"b\\c']


def rename(visitor, old, new):
    visitor.node(old).dblclick()
    visitor.page.keyboard.press("ControlOrMeta+a")
    visitor.page.keyboard.type(new)
    visitor.page.keyboard.press("Enter")
    visitor.until(lambda: new in visitor.document.positions)


def upload(visitor, name, text):
    visitor.menu("Open")
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_role("button", name="A file…").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def test_undo_redo_reload_and_recovery_without_an_address(visitor):
    page = visitor.open().page
    assert page.evaluate("document.documentElement.scrollHeight") <= 900
    rename(visitor, "X1", "Rain")
    visitor.example("verma")
    expect(visitor.node("X4")).to_be_visible()
    page.keyboard.press("ControlOrMeta+z")
    expect(visitor.node("Rain")).to_be_visible()
    page.keyboard.press("ControlOrMeta+z")
    expect(visitor.node("Rain")).to_have_count(0)
    page.keyboard.press("ControlOrMeta+Shift+z")
    visitor.until(lambda: "Rain" in visitor.document.positions)

    page.reload()
    expect(visitor.ready().node("Rain")).to_be_visible()
    expect(visitor.open().node("Rain")).to_be_visible()

    # Someone else's link does not displace the visitor's own work.
    visitor.open(examples()["four-cycle"]).menu("Open")
    page.locator("[data-recent]").click()
    expect(visitor.node("Rain")).to_be_visible()


def test_a_share_link_reproduces_model_claim_and_tab_for_another_visitor(visitor, new_visitor):
    visitor.open(examples()["min-independence"]).tab("text")
    visitor.menu("Share")
    visitor.control("share").click()
    expect(visitor.notice).to_contain_text("Link copied")
    link = visitor.page.evaluate("navigator.clipboard.readText()")

    other = new_visitor().open(fragment=link.partition("#")[2])
    expect(other.control("tab:text")).to_have_attribute("aria-pressed", "true")
    assert other.document == visitor.document
    rename(other, "X1", "Mine")
    expect(visitor.node("X1")).to_be_visible()

    other.page.goto(link[:-20])
    expect(other.notice).to_contain_text("damaged")
    other.until(lambda: other.page.url != link[:-20])
    assert "Mine" in other.document.positions


def test_a_restart_of_the_server_is_shown_and_survived(new_visitor):
    with Served() as server:
        visitor = new_visitor(server.url).open()
        rename(visitor, "X1", "Rain")
        assert visitor.faults == []
        server.stop()
        expect(visitor.page.locator("#offline")).to_be_visible()
        server.start()
        expect(visitor.page.locator("#offline")).to_be_hidden()
        expect(visitor.ready().node("Rain")).to_be_visible()
        rename(visitor, "Rain", "Snow")
        visitor.page.close()
    # The browser itself logs each connection that the stopped server refused.
    visitor.faults[:] = [fault for fault in visitor.faults if "ERR_CONNECTION" not in fault]


def test_files_open_or_are_refused_with_the_work_left_alone(visitor):
    visitor.open()
    upload(visitor, "paper.dagitty", "dag { X [exposure] Y [outcome] Z [adjusted] X <- Z -> Y }")
    expect(visitor.node("Z")).to_have_attribute("aria-label", "Variable Z, adjusted")
    for text, cause in [
        ("dag { A -> B -> A }", "cycle"),
        (json.dumps({"format": "cdn-explorer", "version": 99}), "99"),
        ("x" * 13_000_000, "13.0 MB"),
    ]:
        upload(visitor, "bad.txt", text)
        expect(visitor.notice).to_contain_text(cause)
        expect(visitor.node("Z")).to_be_visible()

    visitor.page.evaluate("navigator.clipboard.writeText(`g <- dagitty('dag { P <-> Q }')`)")
    visitor.page.keyboard.press("ControlOrMeta+v")
    expect(visitor.node("P")).to_be_visible()

    dropped = visitor.page.evaluate_handle(
        """() => {
          const transfer = new DataTransfer()
          transfer.items.add(new File(["digraph { R -> S }"], "graph.dot"))
          return transfer
        }"""
    )
    visitor.page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(visitor.node("R")).to_be_visible()


def test_awkward_names_stay_text_in_every_pane_and_export(visitor, tmp_path):
    visitor.open(examples()["four-cycle"])
    for index, name in enumerate(AWKWARD, 1):
        rename(visitor, f"X{index}", name)
    for tab in ("density", "independence", "messages", "data", "text"):
        visitor.tab(tab)
        expect(visitor.page.locator("#tab .pane").first).to_be_visible()
        expect(visitor.page.locator("b", has_text="x")).to_have_count(0)
    for name in AWKWARD:
        expect(visitor.page.locator("[data-formula]")).to_contain_text(name)

    def saved(key):
        visitor.menu("Save")
        return visitor.download(visitor.control(f"save:{key}"))[1]

    for key in ("dagitty", "dot"):
        assert set(cdn.parse_graph(saved(key).decode()).nodes) == set(AWKWARD)
    assert [variable["name"] for variable in json.loads(saved("json"))["variables"]] == AWKWARD
    (tmp_path / "model.py").write_bytes(saved("py"))
    assert runpy.run_path(str(tmp_path / "model.py"))["model"] == visitor.document.model
    assert "<b>x</b>" in "".join(ElementTree.fromstring(saved("twin:svg")).itertext())
    assert saved("model:png").startswith(b"\x89PNG")
    assert b"$$x$$" not in saved("model:tex")


def test_the_text_tab_stays_in_step_both_ways(visitor):
    visitor.open(examples()["verma"]).tab("text")
    box = visitor.control("text")
    box.click()
    visitor.page.keyboard.press("ControlOrMeta+a")
    visitor.page.keyboard.type("dag {\nA -> B\nB <-> C }")
    visitor.until(lambda: visitor.document.model.graph.bidirected == (("B", "C"),))
    visitor.page.keyboard.press("ArrowLeft")
    visitor.page.keyboard.type("-> ->")
    expect(visitor.page.locator("#tab").get_by_role("alert")).to_contain_text("ine 3")
    expect(visitor.node("C")).to_be_visible()

    rename(visitor, "A", "Rain")
    visitor.until(lambda: "Rain -> B" in box.input_value())
    visitor.control("undo").click()
    expect(visitor.node("A")).to_be_visible()
    visitor.control("undo").click()
    visitor.until(lambda: visitor.document.model == examples()["verma"].model)


def test_a_lossy_switch_of_kind_asks_first_and_can_be_undone(visitor):
    visitor.open(examples()["verma"]).control("kind:bidirected").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("X1")
    visitor.page.keyboard.press("Escape")
    expect(visitor.control("kind:admg")).to_have_attribute("aria-pressed", "true")
    visitor.control("kind:bidirected").click()
    visitor.control("confirm").click()
    visitor.until(lambda: visitor.document.kind == "bidirected")
    visitor.control("undo").click()
    visitor.until(lambda: visitor.document.model == examples()["verma"].model)
