"""Cheaper messages to and from the browser, for a process that does nothing but serve the pages.

The bytes that are sent stay the same. This rests on private parts of Bokeh, Panel and Tornado, and is left
out if a later version lacks them.
"""

import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from copy import copy
from importlib import import_module
from io import BytesIO
from typing import Any

import numpy as np
from bokeh.core.serialization import Deserializer, Serializer
from bokeh.document import document as bokeh_document
from bokeh.document.models import DocumentModelManager
from bokeh.model import Model
from bokeh.server.views.ws import WSHandler
from bokeh.util.callback_manager import EventCallbackManager
from panel.io import document as panel_document
from tornado.iostream import StreamClosedError

_SINGLE = np.dtype(np.float32)
_EXACT = 2**52  # JSON holds a smaller number as it is


class PatchSerializer(Serializer):
    """Bokeh's own makes a reference to each of the page's models for every message, which names a few."""

    def __init__(self, *, references: Collection[Model] = (), **options: Any) -> None:
        super().__init__(**options)
        self._known = references

    def has_ref(self, obj: Any) -> bool:
        return self.get_ref(obj) is not None

    def get_ref(self, obj: Any) -> Any:
        return obj.ref if isinstance(obj, Model) and obj in self._known else super().get_ref(obj)

    def encode(self, obj: Any) -> Any:
        """A plot's columns, which are most of a message, need no search for their type."""
        kind = type(obj)
        if kind is str or (kind in (int, float) and abs(obj) < _EXACT):
            return obj
        if kind is list:
            return [self.encode(item) for item in obj]
        if kind is np.ndarray and obj.dtype is _SINGLE and obj.ndim and obj.flags.c_contiguous:
            array = {"type": "ndarray", "array": super().encode(obj.tobytes()), "shape": list(obj.shape)}
            return {**array, "dtype": "float32", "order": sys.byteorder}
        return super().encode(obj)


class PatchDeserializer(Deserializer):
    """It is given all the models of a document, which has already listed them by id."""

    def __init__(self, references: Sequence[Model] | None = None, **options: Any) -> None:
        document = references[0].document if references else None
        by_id = getattr(document and document.models, "_models", None)
        if by_id and len(by_id) == len(references or ()) and "_references" in Deserializer.__annotations__:
            super().__init__(**options)
            self._references = by_id.copy()
        else:
            super().__init__(references, **options)


def in_one_write(dispatch: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap Panel's sending of a message. A plot's has 25 parts, each with a system call and a task."""

    def gathered(connection: Any, *arguments: Any, **options: Any) -> Any:
        websocket = getattr(connection._socket, "ws_connection", None)
        if websocket is None or not hasattr(websocket, "_write_frame"):
            return dispatch(connection, *arguments, **options)
        framer = copy(websocket)
        frames = framer.stream = BytesIO()

        def frame(part: str | bytes, binary: bool = False) -> None:
            framer._write_frame(True, 2 if binary else 1, part.encode() if isinstance(part, str) else part)

        websocket.write_message = frame
        try:
            dispatch(connection, *arguments, **options)
        finally:
            del websocket.write_message
        with suppress(StreamClosedError):  # the visitor has gone
            websocket.stream.write(frames.getvalue())
        return []

    return gathered


def with_receipt_in_one_write(send: Callable[..., Any], dispatch: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap Bokeh's sending too, for the "OK" that answers each event."""

    async def send_message(socket: Any, message: Any) -> None:
        if message.msgtype == "OK" and hasattr(socket, "write_lock"):
            with await socket.write_lock.acquire():
                dispatch(socket.connection, msg=message)
        else:
            await send(socket, message)

    return send_message


def to_its_model_alone(trigger: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """Wrap Bokeh's delivery of an event, which it prepares for every pane before it asks whose it is."""
    return lambda model, event: trigger(model, event) if event.model is model else None


def synced_references(models: Any) -> set[Model]:
    """The models of a document that the browser has. Bokeh's own tests them one by one for each message."""
    return set(models) - models._new_models


def tune_messages() -> None:
    """Have every message of this process read, written and sent in these ways."""
    vars(import_module("bokeh.protocol.messages.patch_doc"))["Serializer"] = PatchSerializer
    vars(bokeh_document)["Deserializer"] = PatchDeserializer
    if trigger := getattr(EventCallbackManager, "_trigger_event", None):
        EventCallbackManager._trigger_event = to_its_model_alone(trigger)  # type: ignore[method-assign, assignment]
    if "_new_models" in DocumentModelManager.__annotations__:
        DocumentModelManager.synced_references = property(synced_references)  # type: ignore[method-assign, assignment]
    if dispatch := getattr(panel_document, "dispatch_tornado", None):
        vars(panel_document)["dispatch_tornado"] = gathered = in_one_write(dispatch)
        WSHandler.send_message = with_receipt_in_one_write(WSHandler.send_message, gathered)  # type: ignore[method-assign]
