"""One visitor's stay on one page: who watches it, and how its errors reach the screen.

Every change happens inside :meth:`Visit.handling`. When it ends, each watcher whose inputs changed
runs once, and the browser gets all of their updates in one message.
"""

import logging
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


class Visit:
    """The state that both pages share, and the loop that keeps views in step with it."""

    def __init__(self) -> None:
        self.bokeh_document = pn.state.curdoc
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
        if self.served:
            pn.state.on_session_destroyed(self._end)

    @property
    def served(self) -> bool:
        """Whether a browser is at the other end, rather than a test."""
        return self.bokeh_document is not None and self.bokeh_document.session_context is not None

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
                self._settle()
                self._depth -= 1

    def later(self, callback: Callable[[], object]) -> None:
        """Handle ``callback`` on the page's own thread. This alone may be called from other threads."""

        def handle() -> None:
            with set_curdoc(self.bokeh_document), self.handling():
                callback()

        if self.ended:
            return
        if self.bokeh_document is not None and self.served:
            # Bokeh announces a new callback by an event, which can be lost if it comes from another thread
            # while the document's held events are being sent. So add the callback from the server's loop.
            document: Any = self.bokeh_document
            loop = document.session_context.server_context.application_context.io_loop
            loop.add_callback(lambda: self.ended or document.add_next_tick_callback(handle))
        else:
            with self.handling():
                callback()

    def notify(self, text: str, level: Level = "info") -> None:
        """Show a passing message."""
        self.notice = Notice(text, level)

    def download(self, name: str, text: str, *, as_png: bool = False) -> None:
        """Save ``text`` as a file on the visitor's machine. With ``as_png`` it is SVG, to be rasterised."""
        self.commands.append({"do": "png" if as_png else "download", "name": name, "text": text})

    def copy_link(self, fragment: str) -> None:
        """Copy this page's address with the given hash."""
        self.commands.append({"do": "copy_link", "fragment": fragment})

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
