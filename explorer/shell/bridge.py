"""The page's link to the browser itself: address, storage, clipboard, downloads, keys and dropped files."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

import htpy as h
import param

from explorer.shell.assets import PLOT_SCRIPTS, asset
from explorer.shell.component import Component
from explorer.shell.uploads import MAX_UPLOAD_BYTES, KeptFile
from explorer.shell.visit import Dialog, Visit

_SCRIPTS = (
    "upload",
    "storage",
    "files",
    "autosave",
    "journal",
    "saving",
    "plot_saving",
    "connection",
    "dividers",
    "bridge",
)
_LONG_LINK = 2500  # characters: about 50 variables


class Storage:
    """Keeps the browser's copies of ``visit.stored`` and ``visit.files`` equal to the visit's.

    Values go to local storage, and files, compressed, to the tab's session storage. ``send`` gives the
    browser a command.
    """

    def __init__(self, visit: Visit, send: Callable[[dict[str, Any]], None]) -> None:
        self._visit, self._send = visit, send
        self._values: dict[str, Any] = {}
        self._files: dict[str, KeptFile] = {}
        visit.watch(lambda: dict(visit.stored), self._send_values)
        visit.watch(lambda: dict(visit.files), self._send_files)

    def take_values(self, message: dict[str, Any]) -> None:
        """Take the values that were there on arrival, or that another tab has changed."""
        for values in self._values, self._visit.stored:
            for name, value in message["stored"].items():
                if value is None:
                    values.pop(name, None)
                else:
                    values[name] = value

    def take_file(self, message: dict[str, Any]) -> None:
        """Take a file that the tab had before it was reloaded, unless a newer one has its place."""
        if message["slot"] not in self._visit.files:
            content = zlib.decompressobj().decompress(base64.b64decode(message["content"]), MAX_UPLOAD_BYTES)
            file = KeptFile(message["name"], content, message["details"])
            self._files[message["slot"]] = self._visit.files[message["slot"]] = file

    def _send_values(self) -> None:
        before, self._values = self._values, dict(self._visit.stored)
        for name in before | self._values:
            if before.get(name) != self._values.get(name):
                self._send({"do": "store", "name": name, "value": self._values.get(name)})

    def _send_files(self) -> None:
        before, self._files = self._files, dict(self._visit.files)
        for slot in before.keys() - self._files.keys():
            self._send({"do": "forget_file", "slot": slot})
        for slot, file in self._files.items():
            if file == before.get(slot):
                continue
            command = {"do": "keep_file", "slot": slot, "name": file.name, "details": dict(file.details)}
            if slot not in before or before[slot].content != file.content:
                command["content"] = base64.b64encode(zlib.compress(file.content, level=1)).decode()
            self._send(command)


class Bridge(Component):
    """An invisible component. ``listeners`` maps each type of message from the browser to its handler.

    ========== ==================================================================================
    arrive     the page is ready: ``fragment`` is its hash, ``recent`` the stored work, and
               after a reload ``work`` is the id that the tab stored under
    navigate   the visitor changed the hash, or followed a link to another one: ``fragment``
    recent     another tab changed the stored work, or this one did: ``recent``
    stored     named values, just before arrival and when another tab changes them: ``stored``
    kept_file  a file that this tab had before it was reloaded
    focus      unanswered events are about to be replayed: what `keep_focus` was last given
    look       the theme and type size that the browser has stored: ``dark``, ``presenting``
    type_scale the page's type has this ``scale``, which its style sheets choose
    notify     a notice to show: ``text``, ``level``
    show_link  the clipboard would not take this ``link``
    save_plot  the button of a plot was pressed, and the browser has painted the file ``name``
    undo, redo the keys for them were pressed outside a text field
    help       "?" was pressed
    drop       a file was dropped or pasted on the page: an upload; pasted text is one with no name
    ========== ==================================================================================
    """

    look = param.Dict(default={}, doc="Theme and type size, once the visitor has chosen them.")
    upload_limit = param.Integer(default=MAX_UPLOAD_BYTES)

    _esm = asset(*PLOT_SCRIPTS, *(f"shell/{name}.js" for name in _SCRIPTS))

    def __init__(self, visit: Visit) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._visit = visit
        storage = Storage(visit, self._send_msg)
        self.listeners: dict[str, Callable[[dict[str, Any]], object]] = {
            "look": self._take_look,
            "type_scale": lambda message: setattr(visit, "type_scale", float(message["scale"])),
            "stored": storage.take_values,
            "kept_file": storage.take_file,
            "show_link": self._show_link,
            "notify": lambda message: visit.notify(message["text"], message["level"]),
        }
        visit.watch(lambda: len(visit.commands), self._send_commands)
        visit.watch(lambda: (visit.dark, visit.presenting), self._send_look)
        # An event stays in the browser's journal until its effect has been stored, which a drag puts off.
        visit.watch(visit.drag.held_back(lambda: visit.answered, saves=True), self._send_answered)

    def keep(self, fragment: str, shown: str, work: str, entry: dict[str, str] | None) -> None:
        """Have the tab keep a hash, with ``shown`` in its address. Store any ``entry`` for the ``work``."""
        self._send_msg({"do": "keep", "fragment": fragment, "shown": shown, "work": work, "entry": entry})

    def keep_focus(self, focus: dict[str, Any]) -> None:
        """Have the tab remember what its next events refer to, in case they go unanswered."""
        self._send_msg({"do": "focus", "focus": focus})

    def _handle_msg(self, data: dict[str, Any]) -> None:
        def event() -> None:
            with self._visit.handling():
                if listener := self.listeners.get(data["type"]):
                    listener(data)
            if data["type"] == "arrive":
                self._send_msg({"do": "reveal"})

        links = (data.get("fragment", ""), *(str(entry) for entry in data.get("recent", ())[:1]))
        slow = "fragment" in data and max(map(len, links)) > _LONG_LINK
        self._visit.enqueue(event, data.get("event", 0), slow=slow)

    def _take_look(self, message: dict[str, Any]) -> None:
        self._visit.dark, self._visit.presenting = bool(message["dark"]), bool(message["presenting"])

    def _show_link(self, message: dict[str, Any]) -> None:
        field = h.textarea(readonly=True, autofocus=True, rows=6, aria_label="The link")[message["link"]]
        copy = h.button(".primary", type="button", data_copies=True)["Copy"]
        self._visit.dialog = Dialog("Copy this link", h.div(".stack.link-box")[field, copy])

    def _send_answered(self) -> None:
        if self._visit.answered:
            self._send_msg({"do": "answered", "number": self._visit.answered})

    def _send_look(self) -> None:
        self.look = {"dark": self._visit.dark, "presenting": self._visit.presenting}

    def _send_commands(self) -> None:
        while self._visit.commands:
            self._send_msg(self._visit.commands.pop(0))
