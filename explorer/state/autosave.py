"""Autosave: keeping the work in the browser, and restoring it from there.

The address's hash is a query string: ``model`` holds the visitor's own document, and the rest is the
workspace's ``address``. Work that has been edited also goes to local storage, one entry for each model.

People copy an address, and browsers sync their history, with no question asked. So a model that holds texts
from a table stays out of the address, and a reload takes it from the tab's own storage.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qsl, urlencode

from cdn_core.display import counted
from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.formats.link import to_link
from cdn_core.graphs.names import in_words
from explorer.shell.bridge import Bridge
from explorer.state.opening import open_link
from explorer.state.table_texts import FromTable
from explorer.state.workspace import HistoryStep, Workspace

Arrival = Literal["bare", "reload", "link"]
"""How a visitor came: by an address that holds nothing, by reloading, or by any other address."""

_WITHHELD = "fitted"
_NOT_IN_ADDRESS = (
    "That address does not hold its model, which was fitted to a table. Earlier work in this browser is "
    "under Open. To pass a model on, use Share."
)


@dataclass(frozen=True)
class Stored:
    """An entry of the browser's local storage. Its ``summary`` tells it from others of the same title."""

    id: str
    title: str
    link: str
    time: str
    summary: str


def fragment_of(document: Document) -> str:
    """The hash of a link that opens ``document``."""
    return urlencode({"model": to_link(document)})


def _summary(document: Document) -> str:
    graph, kind = document.model.graph, document.graph_kind
    edges = len(graph.directed) + len(graph.bidirected)
    joins = counted(len(graph.factors), "factor") if kind.has_factors else counted(edges, "edge")
    return f"{kind.title}, {counted(len(graph.nodes), 'variable')}, {joins}"


class Autosave:
    """Ties a workspace to the browser's address and storage.

    With ``recover``, a visitor who comes with no model in the address gets their latest stored work.
    ``address_listeners`` are told what else an address holds, each time that the visitor comes by one, and
    ``arrival_listeners`` how they came.
    """

    def __init__(self, workspace: Workspace, bridge: Bridge, *, recover: bool) -> None:
        self._workspace, self._bridge, self._recover = workspace, bridge, recover
        self.recent: tuple[Stored, ...] = ()
        self.address_listeners: list[Callable[[dict[str, str]], None]] = []
        self.arrival_listeners: list[Callable[[Arrival], None]] = []
        bridge.listeners.update(
            arrive=self._arrive, navigate=self._navigate, recent=self._take_recent, focus=self._take_focus
        )
        self._visits = 0
        workspace.watch(workspace.drag.held_back(self._inputs, saves=True), self._keep)
        workspace.watch(lambda: self._visits and self._focus(), self._keep_focus)

    def reopen(self, entry: Stored) -> None:
        """Go back to stored work."""
        self._workspace.load(open_link(entry.link), edited=True)

    def _inputs(self) -> object:
        return self._visits, self._workspace.own.present, dict(self._workspace.address)

    def _keep(self) -> None:
        if not self._visits:
            return  # the address may hold work that has not been read yet
        step = self._workspace.own.present
        document = step.document
        link = to_link(document)
        title = document.title or in_words(document.model.graph.nodes[:6]) or "Blank canvas"
        entry = {"id": step.work, "title": title, "link": link, "summary": _summary(document)}
        address = self._workspace.address
        fragment = urlencode({**address, "model": link})
        shown = (
            urlencode({**address, _WITHHELD: "in-this-tab"}) if FromTable.of(document).variables else fragment
        )
        self._bridge.keep(fragment, shown, step.work, entry if step.edited else None)

    def _focus(self) -> dict[str, Any]:
        workspace = self._workspace
        return {
            "in_lesson": workspace.lesson_history is not None,
            "selection": list(workspace.selection),
            "picking": workspace.picking,
            "can_undo": bool(workspace.history.past),
            "can_redo": bool(workspace.history.future),
        }

    def _keep_focus(self) -> None:
        if self._visits:
            self._bridge.keep_focus(self._focus())

    def _take_focus(self, message: dict[str, Any]) -> None:
        self._workspace.select(message["selection"])
        self._workspace.picking = message["picking"]

    def _take_recent(self, message: dict[str, Any]) -> None:
        fields = Stored.__dataclass_fields__
        self.recent = tuple(
            Stored(*(str(entry.get(key, "")) for key in fields)) for entry in message["recent"]
        )

    def _arrive(self, message: dict[str, Any]) -> None:
        self._visits += 1
        self._take_recent(message)
        address = dict(parse_qsl(message["fragment"]))
        link = address.pop("model", None)
        if not (link and self._resume(link, message.get("work"))) and self._recover and self.recent:
            self._resume(self.recent[0].link)
        reloaded = message.get("work") and not address
        self._follow(address, "reload" if reloaded else "link" if link or address else "bare")

    def _resume(self, link: str, work: str | None = None) -> bool:
        try:
            # Only a reload goes on with its entry, so that two tabs never overwrite each other.
            document = open_link(link)
            self._workspace.resume(HistoryStep(document, work) if work else HistoryStep(document))
        except CDNError as error:
            self._workspace.notify(str(error), "error")
            return False
        return True

    def _navigate(self, message: dict[str, Any]) -> None:
        self._visits += 1  # so that the address is written again even if this one is refused
        address = dict(parse_qsl(message["fragment"]))
        link = address.pop("model", None)
        if link and (document := open_link(link)) != self._workspace.own.present.document:
            self._workspace.show_own_model()
            self._workspace.load(document)
        self._follow(address, "link")

    def _follow(self, address: dict[str, str], arrival: Arrival) -> None:
        if address.pop(_WITHHELD, None):
            self._workspace.notify(_NOT_IN_ADDRESS, "warning")
        for listener in self.address_listeners:
            listener(address)
        for greet in self.arrival_listeners:
            greet(arrival)
