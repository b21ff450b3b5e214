"""Doing less while a slider is on the move, and making up for it as soon as the slider rests.

A move that closely follows another of the same drag is a draft. Plots may then be coarser, and the views that
are `held_back` catch up only a few times a second. A move by itself, such as one key press, is no draft.
On a crowded server those views wait for longer, and in slower moves too, so that every plot comes promptly.
A slower drag then has drafts as well: its moves may only seem slow, for having waited in line.
"""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from explorer.shell.event_queue import EventQueue
from explorer.shell.throttling import others_load

Inputs = TypeVar("Inputs")

REST_SECONDS = 0.2
"""A slider that has not moved for so long is at rest."""
FRAME_SECONDS = 0.04
"""The least time from one drawn move to the next. A move that comes sooner only changes the document."""
LAG_SECONDS = 0.3
"""How far the views that are held back may fall behind."""
CROWDED_REST_SECONDS, CROWDED_LAG_SECONDS = 0.8, 4.0
"""Rest and lag on a crowded server. They do not apply to saving, nor to the rest after a quick move."""
CROWDED_LOAD, FULL_LOAD = 0.5, 0.75
"""The others' share of the time. On a full server the rest is as long as the lag, or else moves that had
waited in line would be drawn in full, and lengthen the line."""


class SliderDrag:
    """Follows the sliders of the page that has these ``events``. ``later`` queues an event of that page."""

    def __init__(self, events: EventQueue, later: Callable[[Callable[[], None]], None]) -> None:
        self._after, self._later, self._visitor = events.call_later, later, events.visitor
        self._slider: object = None
        self._gesture: str | None = None
        self._moved_at = self._drawn_at = self._saved_at = self._due_at = 0.0
        self._on_rest: Callable[[], None] = lambda: None
        self._rest_after: float | None = None
        """The pause after which to make up for what was left out, if anything was."""
        self._timer = 0
        self._unsaved = False
        self.drafting = False
        """Whether plots may be drafts. It ends by itself, or with an edit that is no slider's."""
        self.holding = False
        """Whether the event at hand is a move that the views which are held back sit out."""
        self.skipping = False
        """Whether it is one that every view sits out."""

    @contextmanager
    def move(self, slider: object, gesture: str | None, on_rest: Callable[[], None]) -> Iterator[None]:
        """Handle and draw one move within this block. If it leaves anything out, ``on_rest`` runs at rest."""
        now = time.monotonic()
        pause = now - self._moved_at
        same_drag = gesture is not None and gesture == self._gesture
        quick = same_drag and pause < REST_SECONDS
        crowded = slider == self._slider and pause < self._crowded_rest()
        self.drafting = quick or (same_drag and crowded)
        self._slider, self._gesture, self._moved_at, self._on_rest = slider, gesture, now, on_rest
        self._unsaved = quick and now - self._saved_at < LAG_SECONDS
        if self._rest_after is None:  # no view is behind
            crowded = crowded or others_load(self._visitor) > FULL_LOAD
            self._put_off(now)
        self.holding = self._unsaved or (crowded and now < self._due_at)
        self.skipping = self._unsaved and now - self._drawn_at < FRAME_SECONDS
        if not self.skipping:
            self._drawn_at = now
        rest_after = (
            REST_SECONDS if quick else CROWDED_REST_SECONDS if self.holding or self.drafting else None
        )
        try:
            yield
        finally:
            self._moved_at = time.monotonic()
            if not self._unsaved:
                self._saved_at = self._moved_at
            if not self.holding:
                self._put_off(self._moved_at)
            self.holding = self.skipping = self._unsaved = False
            if rest_after != self._rest_after:
                self._rest_after, self._timer = rest_after, self._timer + 1
                if rest_after:
                    self._after(rest_after, partial(self._look, self._timer))

    def held_back(
        self, inputs: Callable[[], Inputs], applies: Callable[[], bool] = lambda: True, *, saves: bool = False
    ) -> Callable[[], Inputs]:
        """Wrap a watcher's ``inputs`` so that its value stands still in the moves that are sat out.

        A watcher that ``saves`` the visitor's work waits no longer on a crowded server.
        """
        last: list[Inputs] = []

        def latest() -> Inputs:
            if not (last and (self._unsaved if saves else self.holding) and applies()):
                last[:] = [inputs()]
            return last[0]

        return latest

    def _put_off(self, now: float) -> None:
        # At random, or a class that started together would all catch up together.
        self._due_at = now + CROWDED_LAG_SECONDS * random.uniform(0.5, 1)

    def _crowded_rest(self) -> float:
        load = others_load(self._visitor)
        return CROWDED_LAG_SECONDS if load > FULL_LOAD else CROWDED_REST_SECONDS if load > CROWDED_LOAD else 0

    def _look(self, timer: int) -> None:
        # Looking is no event, since every view catches up after one.
        if timer != self._timer or not (rest_after := self._rest_after):
            return
        pause = max(rest_after, self._crowded_rest()) if rest_after > REST_SECONDS else rest_after
        if (wait := self._moved_at + pause - time.monotonic()) > 0:
            self._after(min(wait, rest_after), partial(self._look, timer))
        else:
            self._later(self._rest)

    def _rest(self) -> None:
        if self._rest_after:
            self.drafting, self._rest_after = False, None
            self._on_rest()
