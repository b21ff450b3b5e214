"""Every way of starting the server gives a working page."""

import socket
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import cdn_core as cdn
from explorer.notebook import explore
from tests.browser.serving import SCRIPTS, Served

ROOT = Path(__file__).parents[2]


def follow_links_between_the_pages(visitor):
    expect(visitor.node("X1")).to_be_visible()
    with visitor.context.expect_page() as opened:
        visitor.page.get_by_role("link", name="Ranking lab").click()
    lab = opened.value
    lab.wait_for_selector("body[data-page=rank][data-ready]", state="attached")
    back = lab.locator("#header").get_by_role("link").first.evaluate("link => link.href")
    lab.goto(back)
    lab.wait_for_selector("body[data-page=explore][data-ready]", state="attached")


def test_plain_panel_serve_gives_both_pages(new_visitor):
    with Served("serve", "apps/explore.py", command=[SCRIPTS / "panel"], path="/explore", cwd=ROOT) as server:
        visitor = new_visitor(server.url).open()
        follow_links_between_the_pages(visitor)
        visitor.context.close()
        assert "Traceback" not in server.log


def test_several_processes_serve_under_a_prefix(new_visitor):
    with Served("--num-procs", "2", "--prefix", "/stats/cdn", path="/stats/cdn/") as server:
        visitor = new_visitor(server.url).open()
        follow_links_between_the_pages(visitor)
        visitor.context.close()
        assert "Traceback" not in server.log


def test_the_command_opens_a_file_and_listens_on_loopback_alone(new_visitor, tmp_path):
    (tmp_path / "rain.dagitty").write_text("dag { Rain -> Mud }")
    with Served(tmp_path / "rain.dagitty") as server:
        visitor = new_visitor(server.url).open()
        expect(visitor.node("Mud")).to_be_visible()
        visitor.context.close()
        # A server on every address would hold this port on the rest of the loopback range too.
        with pytest.raises(OSError):
            socket.create_connection(("127.0.0.2", server.port), timeout=2)


def test_the_command_names_a_file_that_it_cannot_open(tmp_path):
    (tmp_path / "loop.txt").write_text("A -> B -> A")
    run = subprocess.run([SCRIPTS / "cdn-explorer", tmp_path / "loop.txt"], capture_output=True, text=True)
    assert run.returncode == 1
    assert "cycle" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_notebook_opens_the_explorer_on_a_graph(new_visitor):
    explorer = explore(cdn.parse_graph("Rain -> Mud <-> Slip"))
    try:
        assert f'src="{explorer.url}"' in explorer._repr_html_()
        visitor = new_visitor(explorer.url).open()
        expect(visitor.node("Slip")).to_be_visible()
        visitor.context.close()
    finally:
        explorer.stop()
