"""What a server process keeps, and what it does only once."""

import asyncio
import gc
import os
import re
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from threading import get_ident
from types import SimpleNamespace

import htpy as h
import numpy as np
import panel as pn
import pytest
from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.core.serialization import Deserializer, Serializer
from bokeh.document import Document
from bokeh.events import ButtonClick
from bokeh.model import Model
from bokeh.models import Button, ColumnDataSource, Line, Plot
from bokeh.plotting import figure
from bokeh.server.views.ws import WSHandler
from bokeh.themes import Theme
from bokeh.util.token import get_session_id
from markupsafe import Markup
from panel.io import document as panel_document
from tornado.httpclient import AsyncHTTPClient
from tornado.iostream import IOStream

from benchmarks.bokeh_client import Client
from benchmarks.light_class import SLIDER
from cdn_core.models.axis import Axis
from explorer.command import process_count
from explorer.pages.cached_page import TOKEN
from explorer.pages.html_tuning import tune_html
from explorer.pages.message_tuning import (
    PatchDeserializer,
    PatchSerializer,
    in_one_write,
    synced_references,
    to_its_model_alone,
    with_receipt_in_one_write,
)
from explorer.pages.process_tuning import (
    MAX_UNCOLLECTED,
    Collector,
)
from explorer.pages.property_tuning import check_columns_quickly, remember_bokeh_defaults
from explorer.pages.server import make_server
from explorer.plots.heatmap import Heatmap
from explorer.plots.surface import NO_LAYERS, surface
from explorer.shell.live import Live
from explorer.shell.visit import Visit


def served(use):
    """Run ``use(server, url)`` beside a server in this process."""

    async def run():
        server = make_server(port=0)
        server.start()
        try:
            await asyncio.wait_for(use(server, f"http://localhost:{server.port}/"), 60)
        finally:
            server.stop()

    with ThreadPoolExecutor() as pool:  # Playwright may have this thread's loop
        pool.submit(asyncio.run, run()).result()


def live_objects():
    gc.collect()
    kinds = Visit, Document, Model, pn.viewable.Viewable
    return sum(issubclass(type(each), kinds) for each in gc.get_objects()) + len(pn.state._fake_roots)


def test_a_visit_leaves_no_objects_behind(caplog):
    caplog.set_level("WARNING", "panel")  # pytest would keep each event that is logged, with its model

    async def visit(server, url):
        async with Client(url) as client:
            await client.open()
            await client.until(lambda: client.plots)
            await client.use(SLIDER, "0.3")
            await client.use("tab:independence")
            during = live_objects()
        while sessions := server.get_sessions():
            for session in sessions:
                session.request_expiration()
            await asyncio.sleep(0.05)
        return during, live_objects()

    async def use(server, url):
        _, before = await visit(server, url)
        during, after = await visit(server, url)
        assert during > before + 100
        assert after <= before

    served(use)


def test_only_the_first_request_for_a_page_builds_it():
    async def use(server, url):
        paths = "?theme=dark", "", "", "rank", "rank"
        pages = [(await AsyncHTTPClient().fetch(url + path)).body.decode() for path in paths]
        assert len({get_session_id(TOKEN.search(page)[0]) for page in pages}) == len(pages)
        assert len({TOKEN.sub("", page) for page in pages}) == 2
        assert 'data-page="explore"' in pages[2] and 'data-page="rank"' in pages[4]
        assert len(server.get_sessions()) <= 2
        assert get_session_id(TOKEN.search(pages[0])[0]) not in pages[1]

    served(use)


def test_a_page_whose_token_is_not_found_is_not_kept(monkeypatch):
    monkeypatch.setattr("explorer.pages.cached_page.TOKEN", re.compile("written in some other way"))

    async def use(server, url):
        pages = [(await AsyncHTTPClient().fetch(url)).body.decode() for _ in range(2)]
        assert len({get_session_id(TOKEN.search(page)[0]) for page in pages}) == 2

    served(use)


def test_changing_one_visitors_data_source_leaves_a_shared_picture_alone():
    x = np.linspace(0, 1, 20)
    drawn, heatmap = surface(Axis("X", x), Axis("Y", x), np.outer(x, x), "f"), Heatmap(Visit(), "a")
    heatmap.show(drawn)
    source = heatmap.figure.select_one({"name": "a"})
    source.patch({"label": [(0, "g")]})
    heatmap.figure.select_one({"name": "a:marks"}).stream({"x": [1], "y": [1]})
    with pytest.raises(ValueError, match="read-only"):
        source.patch({"image": [((0, 1, 1), [9.0])]})
    assert drawn.layers[""]["label"] == ["f"] and NO_LAYERS["marks"]["x"] == []


def test_html_is_the_same_when_tuned(monkeypatch):
    def written():
        given = {
            "title": '"<&',
            "a": 1,
            "b": True,
            "c": False,
            "d": None,
            "e": "",
            "f": Markup("&"),
            "g": "&" * 200,
        }
        field = h.input("#i.c.d", given, data_x="1"), h.b(class_=["x", {"y": True, "<": 1}]), h.b(class_="")
        return str(h.p["<", Markup("<br>"), [("&", 1), None, map(str, "<>")], h.i["a"], field])

    expected = written()
    for name in "_render_sync.HasHtml", "_elements.attrs_string", "_elements.id_class_names_from_css_str":
        monkeypatch.setattr(f"htpy.{name}", attrgetter(name)(h))  # to be restored
    plain = h._elements.attrs_string
    tune_html()
    assert h._elements.attrs_string is not plain and written() == written() == expected
    assert expected.startswith(
        '<p>&lt;<br>&amp;1&lt;&gt;<i>a</i><input id="i" class="c d" title="&#34;&lt;&amp;"'
    )


def test_columns_that_are_checked_quickly_are_still_checked(monkeypatch):
    columns = ColumnDataSource.lookup("data").property
    monkeypatch.setattr(columns, "validate", columns.validate)  # to be restored
    check_columns_quickly()
    source = ColumnDataSource({"x": [1], "y": np.ones(1)})
    source.data = {"x": [2.0]}
    for wrong in {"x": 1}, {1: [1]}, [1]:
        with pytest.raises(ValueError):
            source.data = wrong
    assert source.data == {"x": [2.0]}


def test_an_event_reaches_its_own_model_alone(monkeypatch):
    monkeypatch.setattr(Button, "_trigger_event", to_its_model_alone(Button._trigger_event))
    document, buttons, heard = Document(), [Button(), Button()], []
    for button in buttons:
        button.on_click(lambda button=button: heard.append(button))
        document.add_root(button)
    document.callbacks.trigger_event(ButtonClick(buttons[1]))
    assert heard == buttons[1:]


def test_garbage_is_collected_under_steady_traffic(monkeypatch):
    present, collections = [], []
    monkeypatch.setattr(gc, "collect", lambda: collections.append(present[0].id))
    collector = Collector(SimpleNamespace(get_sessions=lambda: present))
    for first in range(3 * MAX_UNCOLLECTED + 1):
        present[:] = [SimpleNamespace(id=first + i) for i in range(5)]
        collector.poll()
    assert collections == [MAX_UNCOLLECTED * i for i in (1, 2, 3)]


def test_remembered_defaults_are_bokehs_own(monkeypatch):
    def values():
        plot = figure()
        plot.scatter([1], [2])
        plot.text([1], [2], ["a"])
        return {
            (type(model), name, repr(value))
            for model in plot.references()
            for name, value in model.properties_with_values().items()
            if "id=" not in repr(value)
        }

    expected = values()
    for name in "_get_default", "has_unstable_default", "instance_default":
        monkeypatch.setattr(PropertyDescriptor, name, getattr(PropertyDescriptor, name))  # to be restored
    monkeypatch.setattr(HasProps, "themed_values", HasProps.themed_values)
    remember_bokeh_defaults()
    assert values() == values() == expected
    assert Plot().tags is not Plot().tags and Plot().toolbar is not Plot().toolbar
    changed, heard = Line(), []
    changed.on_change("tags", lambda attr, old, new: heard.append(new))
    changed.tags.append(1)
    assert heard == [[1]] and Line().tags == []
    plain, themed = Line(), Line()
    assert plain.line_cap == themed.line_cap == "butt"
    Theme(json={"attrs": {"Line": {"line_cap": "round"}}}).apply_to_model(themed)
    assert (plain.line_cap, themed.line_cap) == ("butt", "round")


def test_layers_are_stacked_alike_in_whatever_order_they_come():
    def stack(plot):
        return [each.data_source.name for each in plot.renderers]

    x = np.linspace(0, 1, 20)
    heatmap = Heatmap(Visit(), "a")
    heatmap.show(surface(Axis("X", x), Axis("Y", x), np.outer(x, x), "f"))
    assert stack(heatmap.pane.object) == ["a", "a", "a:lines"]  # the read-out has an image of its own
    above = "masks", "lines", "margins", "points", "marks", "cells", "numbers", "cells"
    assert stack(heatmap.figure) == ["a", "a", *(f"a:{layer}" for layer in above)]
    assert {"", *above} == NO_LAYERS.keys()


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs processor affinity")
def test_a_class_gets_the_usable_cores_and_a_lone_user_one_process(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    assert process_count("127.0.0.1", []) == 1
    assert process_count("0.0.0.0", []) == process_count("127.0.0.1", ["stats.example.edu"]) == 3
    monkeypatch.undo()
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    assert process_count("0.0.0.0", []) == 1


def test_an_event_runs_where_bokeh_delivers_it_though_panel_has_threads(monkeypatch):
    pane, threads = Live(Visit(), lambda: 0, lambda _: None), []
    monkeypatch.setattr(pane, "_process_event", lambda _: threads.append(get_ident()))
    monkeypatch.setenv("PANEL_NUM_THREADS", "1")
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(pn.state, "_thread_pool", pool)
        pane._server_event(Document(), None)
    assert threads == [get_ident()]


def test_a_message_sent_in_one_write_arrives_whole(monkeypatch):
    gathered = in_one_write(panel_document.dispatch_tornado)
    monkeypatch.setattr(panel_document, "dispatch_tornado", gathered)
    monkeypatch.setattr(
        WSHandler, "send_message", with_receipt_in_one_write(WSHandler.send_message, gathered)
    )

    async def use(server, url):
        async with Client(url) as client:
            await client.open()
            plots, writes, write = await client.until(lambda: client.plots), [], IOStream.write
            monkeypatch.setattr(IOStream, "write", lambda *given: writes.append(given[1]) or write(*given))
            await client.use(SLIDER, "0.3")
            await client.until(lambda: client.plots > plots)
            assert b"PATCH-DOC" in max(writes, key=len)[:200] and len(max(writes, key=len)) > 4 * 128**2
            assert any(b'"OK"' in each and each.endswith(b"{}\x81\x02{}") for each in writes)

    served(use)


def test_a_patch_is_written_and_read_as_bokeh_does():
    document, known, new = Document(), figure(), ColumnDataSource({"x": np.arange(3.0)})
    document.add_root(known)
    single = np.arange(6, dtype=np.float32).reshape(2, 3)
    arrays = [single, single.T, single[0, :0], np.array(single[0, 1]), single.astype(">f4"), np.arange(3)]
    rest = ["a", np.nan, -np.inf, None, True, 3, -0.5, 1e300, np.float64(2), [[], [1]]]
    content = {"models": [known, known.x_range, new, new], "arrays": arrays, "rest": rest}
    ours, theirs = (
        kind(references=set(document.models), deferred=False) for kind in (PatchSerializer, Serializer)
    )
    written = ours.encode(content)
    assert written == theirs.encode(content)
    assert [ours.has_ref(each) for each in (known, new, Line(), "a")] == [True, True, False, False]

    document.models.flush_synced()
    document.add_root(Line())
    assert synced_references(document.models) == document.models.synced_references == known.references()

    count = len(document.models)
    for kind in PatchDeserializer, Deserializer:
        reader = kind(list(document.models), setter=None)
        first, second, third, fourth = reader.deserialize(written)["models"]
        assert (first, second, third.id) == (known, known.x_range, new.id) and third is fourth
        assert reader.has_ref(third) and len(document.models) == count
