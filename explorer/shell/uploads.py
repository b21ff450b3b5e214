"""Files that the browser sends. They are held in memory and never written to disk."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cdn_core.errors import FormatError

# In base 64 this stays under the 20 MB at which Bokeh's websocket drops a message without a word.
MAX_UPLOAD_BYTES = 12_000_000


@dataclass(frozen=True)
class KeptFile:
    """An upload for the browser to keep. ``details`` is a little JSON, such as how the file is to be read."""

    name: str
    content: bytes = field(repr=False)
    details: Mapping[str, Any] = field(default_factory=dict)


def received(upload: dict[str, Any]) -> tuple[str, bytes]:
    """Return the name and content of an upload. Of a file over the limit the browser sends only the size."""
    name, size = upload["name"], upload["size"]
    if size > MAX_UPLOAD_BYTES:
        raise FormatError(
            f"{name} is {size / 1e6:.1f} MB; the page takes files of up to {MAX_UPLOAD_BYTES / 1e6:.0f} MB."
        )
    return name, base64.b64decode(upload["content"])


def received_all(upload: dict[str, Any]) -> list[tuple[str, bytes | None]]:
    """The same for an upload of one file or several. One that the browser did not send has no content."""
    return [
        (each["name"], base64.b64decode(each["content"]) if each["content"] or not each["size"] else None)
        for each in upload.get("files", [upload])
    ]
