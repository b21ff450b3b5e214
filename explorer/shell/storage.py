"""What the browser keeps for a visit: named values in its local storage, and files for one tab.

Views change ``visit.stored`` and ``visit.files``; :class:`Storage` tells the browser what changed.
"""

import base64
import hashlib
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.shell.uploads import KeptFile
from explorer.shell.visit import Visit


def _ciphered(content: bytes, key: str) -> bytes:
    """Encrypt or decrypt, with a key that serves for one file. On plain HTTP a browser has no cipher.

    Only a browser's database has room for a file, and it outlives the tab. The key does not.
    """
    stream = hashlib.shake_256(key.encode()).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()


class Storage:
    """Keeps the browser's copies equal to the visit's. ``send`` gives the browser a command."""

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
            content = _ciphered(base64.b64decode(message["content"]), message["key"])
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
                key = secrets.token_hex()
                command |= {"key": key, "content": base64.b64encode(_ciphered(file.content, key)).decode()}
            self._send(command)
