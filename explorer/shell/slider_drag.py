"""Doing less while a slider is on the move, and making up for it as soon as the slider rests.

A move that closely follows another of the same drag is a draft. Plots may then be coarser, and the views that
are `held_back` catch up only a few times a second. A move by itself, such as an arrow key's, is no draft.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from explorer.shell.event_queue import EventQueue

Inputs = TypeVar("Inputs")

REST_SECONDS = 0.2
"""A slider that has not moved for so long is at rest."""
FRAME_SECONDS = 0.04
"""The least time from one drawn move to the next. A move that comes sooner only changes the document."""
LAG_SECONDS = 0.3
"""How far the views that are held back may fall behind."""


class SliderDrag:
    """Follows the sliders of the page that has these ``events``. ``later`` queues an event of that page."""

    def __init__(self, events: EventQueue, later: Callable[[Callable[[], None]], None]) -> None:
        self._after, self._later = events.call_later, later
        self._gesture: str | None = None
        self._moved_at = self._drawn_at = self._caught_up_at = 0.0
        self._on_rest: Callable[[], None] = lambda: None
        self.drafting = False
        """Whether plots may be drafts. It ends by itself."""
        self.holding = False
        """Whether the event at hand is a move that the views which are held back sit out."""
        self.skipping = False
        """Whether it is one that every view sits out."""

    @contextmanager
    def move(self, gesture: str | None, on_rest: Callable[[], None]) -> Iterator[None]:
        """Handle and draw one move within this block. If it is a draft, ``on_rest`` runs when drafts end."""
        now = time.monotonic()
        follows = gesture is not None and gesture == self._gesture and now - self._moved_at < REST_SECONDS
        self._gesture, self._moved_at, self._on_rest = gesture, now, on_rest
        self.holding = follows and now - self._caught_up_at < LAG_SECONDS
        self.skipping = self.holding and now - self._drawn_at < FRAME_SECONDS
        if not self.skipping:
            self._drawn_at = now
        starts, self.drafting = follows and not self.drafting, follows
        try:
            yield
        finally:
            self._moved_at = time.monotonic()
            if not self.holding:
                self._caught_up_at = self._moved_at
            self.holding = self.skipping = False
            if starts:
                self._after(REST_SECONDS, self._look)

    def held_back(
        self, inputs: Callable[[], Inputs], applies: Callable[[], bool] = lambda: True
    ) -> Callable[[], Inputs]:
        """Wrap a watcher's ``inputs`` so that its value stands still in the moves that are sat out."""
        last: list[Inputs] = []

        def latest() -> Inputs:
            if not (last and self.holding and applies()):
                last[:] = [inputs()]
            return last[0]

        return latest

    def _look(self) -> None:
        # Looking is no event, since every view catches up after one.
        if (wait := self._moved_at + REST_SECONDS - time.monotonic()) > 0:
            self._after(wait, self._look)
        else:
            self._later(self._rest)

    def _rest(self) -> None:
        if self.drafting:
            self.drafting = False
            self._on_rest()
