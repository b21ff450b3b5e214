"""One visitor's session on one page: its state, the watchers of that state, and how errors are shown.

Every change happens inside :meth:`Visit.handling`. When it ends, each watcher whose inputs changed
runs once, and the browser gets all of their updates in one message. Only an event that is
handled ``in_two_steps`` sends two, so that what the visitor is looking at need not wait for the rest.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import Any, Literal

import panel as pn
from htpy import Node

from cdn_core.progress import checkpoint
from explorer.shell.event_queue import EventQueue
from explorer.shell.faults import describe
from explorer.shell.slider_drag import SliderDrag
from explorer.shell.uploads import KeptFile

Level = Literal["info", "warning", "error"]
"""Information fades; the others stay until they are dismissed or the next edit succeeds."""

_UNSEEN = object()
MAX_ROUNDS = 50
"""How often the watchers may run after one event. A handful of rounds is usual."""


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
    seen: object = _UNSEEN
    urgent: Callable[[], bool] = lambda: False


class Visit:
    """The state that both pages share, and the loop that keeps views in step with it."""

    def __init__(self) -> None:
        self.bokeh_document = pn.state.curdoc
        self.dark = False
        self.presenting = False
        self.type_scale = 1.0
        """How much larger than usual the page's type is, as the browser reports it. Plots follow it."""
        self.notice: Notice | None = None
        self.dialog: Dialog | None = None
        self.gesture: str | None = None
        """While a slider drag or a run of typing is handled, a name that all of its events share."""
        self.slider: str | None = None
        """The key of the slider whose move is being handled and drawn, if one is."""
        self.in_two_steps = False
        """Whether the event that is being handled is answered in two messages."""
        self.commands: list[dict[str, Any]] = []
        """What the browser has yet to be told to do."""
        self.stored: dict[str, Any] = {}
        """Named JSON values that the browser keeps, for all its tabs. Replace a value; never alter one."""
        self.files: dict[str, KeptFile] = {}
        """By slot, the files that the browser keeps while this tab is open. They return after arrival."""
        self.stoppable: frozenset[Event] = frozenset()
        """The stop signal of each piece of work that has kept the visitor waiting."""
        self.answered = 0
        """The number that the browser gave to the last of its events to be handled."""
        self.events = EventQueue(self.bokeh_document)
        self.drag = SliderDrag(self.events, self.later)
        self.expects_slow = False
        """Whether a result that is on its way may be slow to draw, such as a file that has been read."""
        self._watchers: list[_Watcher] = []
        self._senders: list[Callable[[], None]] = []
        self._results: deque[Callable[[], object]] = deque()
        self._depth = 0
        if self.events.served:
            pn.state.on_session_destroyed(self._end)

    @property
    def large(self) -> bool:
        """Whether there is so much on the page that any event may be slow."""
        return False

    def watch(self, inputs: Callable[[], object], update: Callable[[], None]) -> None:
        """Run ``update`` now, and after every change to the value of ``inputs()``."""
        watcher = _Watcher(inputs, update)
        self._watchers.append(watcher)
        self._refresh(watcher)

    @contextmanager
    def urgent_views(self, when: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """The watchers added in this block make the first step of an event that has two, if ``when()``."""
        start = len(self._watchers)
        yield
        for watcher in self._watchers[start:]:
            watcher.urgent = when

    def after_each_event(self, send: Callable[[], None]) -> None:
        """Run ``send`` now, and each time that no watcher has more to do."""
        self._senders.append(send)
        send()

    @contextmanager
    def handling(self, gesture: str | None = None, *, in_two_steps: bool = False) -> Iterator[None]:
        """Run one event: show any error as a notice, then bring the views up to date.

        With ``in_two_steps`` only the `urgent_views` are, and the others follow as the next event.
        """
        if self._depth:
            yield
            return
        self._depth += 1
        self.gesture, self.in_two_steps = gesture, in_two_steps
        with pn.io.hold(self.bokeh_document):
            try:
                yield
            except Exception as error:
                self.notify(describe(error), "error")
            finally:
                self.gesture = None
                try:
                    self._settle(only_urgent=self.in_two_steps)
                finally:
                    slider, self.slider = self.slider, None
                    self._depth -= 1  # or one failure would freeze the page for good
        if self.in_two_steps:
            self.later(lambda: setattr(self, "slider", slider))

    def enqueue(self, event: Callable[[], object], number: int = 0, *, slow: bool = False) -> None:
        """Run an event from the browser, which does its own `handling`, after earlier ones."""

        def numbered() -> None:
            self.answered = number or self.answered
            event()

        self.events.add(numbered, slow or self.large)

    def later(self, callback: Callable[[], object]) -> None:
        """Queue ``callback`` as an event of the page. This alone may be called from other threads."""
        self._results.append(callback)
        self.events.add_threadsafe(self._take_results, self.expects_slow or self.large)

    def notify(self, text: str, level: Level = "info") -> None:
        """Show a passing message."""
        self.notice = Notice(text, level)

    def download(self, name: str, text: str, *, as_png: bool = False) -> None:
        """Save ``text`` as a file on the visitor's machine. With ``as_png`` it is SVG, to be rasterised."""
        self.commands.append({"do": "png" if as_png else "download", "name": name, "text": text})

    def copy_link(self, fragment: str, frame: dict[str, str] | None = None) -> None:
        """Copy this page's address with the given hash, or the HTML of an iframe with these attributes."""
        self.commands.append({"do": "copy_link", "fragment": fragment, **({"frame": frame} if frame else {})})

    def _take_results(self) -> None:
        self.expects_slow = False
        while self._results:
            with self.handling():
                while self._results:  # those that came together are drawn together
                    self._results.popleft()()

    def _settle(self, only_urgent: bool) -> None:
        # A watcher may change what an earlier one shows, so go round until none changes.
        changed: list[_Watcher] = []
        for _ in range(MAX_ROUNDS):
            if self.drag.skipping or not (changed := self._refresh_all(only_urgent, *changed[-1:])):
                break
        else:
            names = ", ".join(getattr(each.update, "__qualname__", "a view") for each in changed)
            fault = RuntimeError(f"these views still changed after {MAX_ROUNDS} rounds: {names}")
            self.notify(describe(fault), "error")
            self._refresh_all()  # to show that
        for send in () if only_urgent else self._senders:
            send()

    def _refresh_all(self, only_urgent: bool = False, last: _Watcher | None = None) -> list[_Watcher]:
        """Those that changed. Those after the ``last`` to change have seen all, unless another changes."""
        changed = []
        for each in self._watchers:
            if (not only_urgent or each.urgent()) and self._refresh(each):
                changed.append(each)
            if each is last and not changed:
                break
        return changed

    def _refresh(self, watcher: _Watcher) -> bool:
        inputs = watcher.inputs()
        if inputs is watcher.seen or inputs == watcher.seen:
            return False
        checkpoint()
        watcher.seen = inputs
        try:
            watcher.update()
        except Exception as error:
            self.notify(describe(error), "error")
        return True

    def _end(self, _context: object) -> None:
        self.events.end()
        self._watchers.clear()
        self._senders.clear()
        self._results.clear()
