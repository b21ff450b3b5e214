"""Drawing on the editor's canvas as a visitor does."""

import json
import signal
from contextlib import contextmanager
from dataclasses import replace

from playwright.sync_api import expect

from cdn_core.drawing.diagram import edge_id
from cdn_core.formats.document import document_of
from cdn_core.graphs.graph import ADMG, Bipartite

TRIANGLE = {"A": (0, 0), "B": (220, 0), "C": (110, 130)}


def drawn(graph, positions=None, **fields):
    document = document_of(graph)
    return replace(document, positions={**document.positions, **(positions or {})}, **fields)


def blank():
    return drawn(Bipartite())


def admg(directed=(("A", "B"),), bidirected=(), **fields):
    return drawn(ADMG(list(TRIANGLE), directed, bidirected), TRIANGLE, kind="admg", **fields)


def chain(**fields):
    return drawn(Bipartite(factors={"f": ("A", "B"), "g": ("B", "C")}), **fields)


@contextmanager
def paused(server):
    """The tests' own server answers nothing for the length of the block."""
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


class Drawer:
    def __init__(self, visitor, document):
        self.visitor, self.page = visitor, visitor.page
        self.sent = []
        self.page.on("websocket", lambda socket: socket.on("framesent", self._note))
        visitor.open(document)
        self.canvas, self.node = visitor.canvas(), visitor.node
        self.stage = self.canvas.locator(".stage")
        self.hint = self.canvas.locator(".hint")
        expect(self.canvas.locator("[data-node]")).to_have_count(len(document.positions))
        self.settle()

    def _note(self, frame):
        for event in json.loads(frame).get("events", ()) if isinstance(frame, str) else ():
            self.sent += _actions_in(event)

    def settle(self):
        """Wait until every action is answered and the answer is on screen."""
        expect(self.page.locator("[data-canvas][data-busy]")).to_have_count(0)
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def at(self, name, canvas="editor"):
        return self.visitor.centre(self.node(name, canvas).locator(".body"))

    def ring(self, name):
        """A point on the ring just below a node."""
        box = self.node(name).locator(".body").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] + 8

    def spot(self, across, down):
        """The point at these shares of the stage's width and height."""
        box = self.stage.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def edge(self, kind, source, target, canvas="editor"):
        name = json.dumps(edge_id(kind, source, target), ensure_ascii=False)
        return self.visitor.canvas(canvas).locator(f"[data-edge={name}]")

    def tool(self, name):
        return self.canvas.locator(f'[data-tool="{name}"]')

    def connect(self, source, target):
        self.visitor.drag(self.ring(source), self.at(target))
        self.settle()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def ids(self, attribute="data-node", canvas="editor"):
        """The ids of the nodes and edges that have this attribute, once all is answered."""
        self.settle()
        parts = self.visitor.canvas(canvas).locator(f"[{attribute}]")
        return set(parts.evaluate_all("parts => parts.map(({dataset}) => dataset.node ?? dataset.edge)"))

    def edges(self):
        return {tuple(json.loads(edge)) for edge in self.ids("data-edge")}

    def all_in_view(self):
        stage = self.stage.bounding_box()
        return all(
            0 <= box[start] - stage[start] <= stage[size] - box[size]
            for box in (body.bounding_box() for body in self.stage.locator(".body").all())
            for start, size in (("x", "width"), ("y", "height"))
        )


def _actions_in(value):
    """The canvas's actions within one of Bokeh's serialised events."""
    if isinstance(value, list) and len(value) == 2 and value[0] == "action":
        return [json.loads(value[1])]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [action for child in children for action in _actions_in(child)]
