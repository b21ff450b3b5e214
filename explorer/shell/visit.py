"""One visitor's stay on one page: who watches it, and how its errors reach the screen.

Every change happens inside :meth:`Visit.handling`. When it ends, each watcher whose inputs changed
runs once, and the browser gets all of their updates in one message.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import panel as pn
from htpy import Node
from panel.io.state import set_curdoc

from cdn_core.errors import CDNError

logger = logging.getLogger(__name__)

Level = Literal["info", "warning", "error"]
"""Information fades; the others stay until they are dismissed or the next edit succeeds."""

_UNSEEN = object()


@dataclass(frozen=True, eq=False)
class Notice:
    """A passing message. Two with the same text are still two notices."""

    text: str
    level: Level


@dataclass(frozen=True)
class Dialog:
    """A modal box. With ``on_confirm`` it is a question, and ``confirm`` labels the yes."""

    title: str
    body: Node
    confirm: str = ""
    on_confirm: Callable[[], None] | None = None


@dataclass
class _Watcher:
    inputs: Callable[[], object]
    update: Callable[[], None]
    seen: object = field(default=_UNSEEN)


def describe(error: Exception) -> str:
    """Word an error for the page. One that we did not raise on purpose is also logged."""
    if isinstance(error, CDNError):
        return str(error)
    logger.error("Unexpected error", exc_info=error)
    return f"The explorer failed here ({type(error).__name__}: {error}). Your work is unchanged."


def _server_loop(document: Any) -> asyncio.AbstractEventLoop | None:
    # Not the running loop, since newer Bokeh builds pages and runs callbacks on worker threads.
    server = document and document.session_context and document.session_context.server_context
    if not server:
        return None
    loop = server.application_context.io_loop
    return getattr(loop, "asyncio_loop", loop)


class Visit:
    """The state that both pages share, and the loop that keeps views in step with it."""

    def __init__(self) -> None:
        self.bokeh_document: Any = pn.state.curdoc
        self.dark = False
        self.presenting = False
        self.notice: Notice | None = None
        self.dialog: Dialog | None = None
        self.gesture: str | None = None
        """While a slider drag or a run of typing is handled, a name that all of its events share."""
        self.commands: list[dict[str, Any]] = []
        """What the browser has yet to be told to do."""
        self.ended = False
        self._watchers: list[_Watcher] = []
        self._depth = 0
        self._queue: deque[Callable[[], object]] = deque()
        self._loop = _server_loop(self.bokeh_document)
        if self.served:
            pn.state.onload(lambda: self.later(lambda: None))
            pn.state.on_session_destroyed(self._end)

    @property
    def served(self) -> bool:
        """Whether a browser is at the other end, rather than a test or the server's warm-up."""
        return self._loop is not None

    def watch(self, inputs: Callable[[], object], update: Callable[[], None]) -> None:
        """Run ``update`` now, and after every change to the value of ``inputs()``."""
        watcher = _Watcher(inputs, update)
        self._watchers.append(watcher)
        self._refresh(watcher)

    @contextmanager
    def handling(self, gesture: str | None = None) -> Iterator[None]:
        """Run one event: show any error as a notice, then bring the views up to date."""
        if self._depth:
            yield
            return
        self._depth += 1
        self.gesture = gesture
        with pn.io.hold(self.bokeh_document):
            try:
                yield
            except Exception as error:
                self.notify(describe(error), "error")
            finally:
                self.gesture = None
                try:
                    self._settle()
                finally:
                    self._depth -= 1  # or one failure would freeze the page for good

    def later(self, callback: Callable[[], object]) -> None:
        """Handle ``callback`` in its turn on the page. This alone may be called from other threads."""
        if self.ended:
            return
        self._queue.append(callback)
        if self._loop is None:
            self._catch_up()
        elif not self._loop.is_closed():
            # Bokeh announces a new callback by an event, which is lost if it comes from another thread
            # while the document's held events are being sent. So add it from the server's loop.
            self._loop.call_soon_threadsafe(self._wake)

    def in_turn(self, callback: Callable[[], object]) -> None:
        """Handle ``callback`` now or, if the browser is still building the page, as soon as it has."""
        self._queue.append(callback)
        self._catch_up()

    def notify(self, text: str, level: Level = "info") -> None:
        """Show a passing message."""
        self.notice = Notice(text, level)

    def download(self, name: str, text: str, *, as_png: bool = False) -> None:
        """Save ``text`` as a file on the visitor's machine. With ``as_png`` it is SVG, to be rasterised."""
        self.commands.append({"do": "png" if as_png else "download", "name": name, "text": text})

    def copy_link(self, fragment: str) -> None:
        """Copy this page's address with the given hash."""
        self.commands.append({"do": "copy_link", "fragment": fragment})

    def _wake(self) -> None:
        if self._queue and not self.ended:
            self.bokeh_document.add_next_tick_callback(self._catch_up)

    def _catch_up(self) -> None:
        with set_curdoc(self.bokeh_document):
            # Between sending the page and hearing that it is built, Panel drops changes to figures.
            if self.served and not pn.state.loaded and self.bokeh_document.session_context.session.connection_count:
                return
            while self._queue:
                with self.handling():
                    self._queue.popleft()()

    def _settle(self) -> None:
        # A watcher may change what an earlier one shows, so go round until all stand still.
        while any([self._refresh(watcher) for watcher in self._watchers]):  # noqa: C419
            pass

    def _refresh(self, watcher: _Watcher) -> bool:
        inputs = watcher.inputs()
        if inputs is watcher.seen or inputs == watcher.seen:
            return False
        watcher.seen = inputs
        try:
            watcher.update()
        except Exception as error:
            self.notify(describe(error), "error")
        return True

    def _end(self, _context: object) -> None:
        self.ended = True
        self._watchers.clear()
        self._queue.clear()
