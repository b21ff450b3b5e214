"""A visitor without a browser: it speaks Bokeh's protocol to a server, and costs next to nothing."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import count
from typing import Any, Self

from bokeh.core.serialization import Serializer
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

PATIENCE_SECONDS = 60


def _models(value: Any) -> Iterator[dict[str, Any]]:
    """Every model that is spelled out in a message."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if value.get("type") == "object" and "id" in value:
                yield value
            pending.extend(value.values())
        elif isinstance(value, list):
            pending.extend(value)


class Client:
    """One visit. It keeps the latest value of every property that the server has sent."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._numbers = count(1)
        self._news = asyncio.Event()
        self._models: dict[str, dict[str, Any]] = {}
        self._by_class: dict[str, dict[str, str]] = {}
        self._leaving = ExitStack()
        self.plots = 0
        """How often the density plot's data has arrived."""
        self.revealed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    async def open(self, fragment: str = "") -> Self:
        """Load the page with this hash, and wait until it would be shown."""
        page = await AsyncHTTPClient(max_clients=1000).fetch(self._url, request_timeout=PATIENCE_SECONDS)
        [token] = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())
        address = f"{self._url.replace('http', 'ws', 1)}ws"
        self._socket = await websocket_connect(address, subprotocols=["bokeh", token])
        assert self._socket.protocol
        self._socket.protocol.set_nodelay(True)  # as browsers do
        self._leaving.callback(self._socket.close)
        self._leaving.callback(asyncio.create_task(self._read()).cancel)
        await self.until(lambda: self._models)
        self._event("document_ready")
        self.tell({"type": "arrive", "fragment": fragment, "recent": []})
        await self.until(lambda: self.revealed)
        return self

    def close(self) -> None:
        """Leave."""
        self._leaving.close()

    async def until(self, condition: Callable[[], Any]) -> Any:
        """Wait for the message that makes ``condition()`` true, and return its value."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (value := condition()):
                self._news.clear()
                await self._news.wait()
        return value

    def tell(self, message: dict[str, Any]) -> None:
        """Send a message as the page's bridge does."""
        [bridge] = (key for key, _ in self._components("Bridge"))
        self._event("data_event", bridge, message)

    def pane_with(self, key: str) -> str | None:
        """The id of the pane that shows the control ``key``, if one does."""
        panes = self._components("Live")
        return next((pane for pane, data in panes if f'data-key="{key}"' in data.get("html", "")), None)

    async def use(self, key: str, value: object = None, gesture: str | None = None) -> None:
        """Work a control, and wait until the server has handled that."""
        pane, number = await self.until(lambda: self.pane_with(key)), next(self._numbers)
        self._event("data_event", pane, {"number": number, "key": key, "value": value, "gesture": gesture})
        data = dict(self._components("Live"))[pane]
        await self.until(lambda: data.get("answered") == number)

    async def draw(self, action: dict[str, Any]) -> None:
        """Make a gesture on the editor, and wait until the server has handled it."""
        [(editor, data)] = (found for found in self._components("Canvas") if found[1].get("editable"))
        serial = next(self._numbers)
        self._event("data_event", editor, {"serial": serial, "action": json.dumps(action)})
        await self.until(lambda: data.get("handled") == serial)

    def _components(self, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
        return ((key, self._models[data]) for key, data in self._by_class.get(name, {}).items())

    def _event(self, name: str, model: str | None = None, data: object = None) -> None:
        entries = [["model", {"id": model}], ["data", Serializer().encode(data)]] if model else []
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        sent = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}
        self._send("PATCH-DOC", {"events": [sent]})

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    async def _part(self) -> Any:
        part = await self._socket.read_message()
        if part is None:
            raise ConnectionError("The server closed the connection.")
        return part

    async def _read(self) -> None:
        while True:
            first, _, text = [await self._part() for _ in range(3)]
            header, content = json.loads(first), json.loads(text)
            for _ in range(2 * header.get("num_buffers", 0)):
                await self._part()
            if header["msgtype"] == "ACK":
                self._send("PULL-DOC-REQ", {})
            elif header["msgtype"] == "ERROR":
                raise ConnectionError(content["text"])
            if '"object"' in text:
                self._take_models(content)
            self._take_events(content)
            self._news.set()

    def _take_models(self, content: dict[str, Any]) -> None:
        for model in _models(content):
            values = self._models[model["id"]] = model.get("attributes", {})
            self.plots += values.get("name") == "density" and "data" in values
            if "class_name" in values:
                self._by_class.setdefault(values["class_name"], {})[model["id"]] = values["data"]["id"]

    def _take_events(self, content: dict[str, Any]) -> None:
        for event in content.get("events", ()):
            if event["kind"] == "MessageSent":
                self.revealed = self.revealed or "reveal" in json.dumps(event)
            elif model := self._models.get(event.get("model", {}).get("id")):
                model[event["attr"]] = event.get("new")
                self.plots += model.get("name") == "density" and event["attr"] == "data"
