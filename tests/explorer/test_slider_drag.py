"""Which moves of a slider are drafts, and that everything catches up."""

from collections import deque
from types import SimpleNamespace

import pytest

from explorer.shell import slider_drag, throttling
from explorer.shell.slider_drag import (
    CROWDED_LAG_SECONDS,
    CROWDED_REST_SECONDS,
    LAG_SECONDS,
    REST_SECONDS,
    SliderDrag,
)


class Hand:
    """Moves a slider on a clock of its own, and notes what a view that is held back shows."""

    def __init__(self):
        self.now, self.timers, self.rests, self.visitor = 100.0, [], 0, 1
        self.drag = SliderDrag(self, lambda event: event())
        self.moved = self.shown = self.saved = None
        self.drawn = 0
        self.view = self.drag.held_back(lambda: self.moved)
        self.store = self.drag.held_back(lambda: self.moved, saves=True)

    def call_later(self, wait, then):
        self.timers.append((self.now + wait, then))
        self.timers.sort(key=lambda timer: timer[0])

    def rest(self):
        self.rests += 1
        self.shown, self.saved = self.view(), self.store()

    def wait(self, seconds):
        end = self.now + seconds
        while self.timers and self.timers[0][0] <= end:
            self.now, then = self.timers.pop(0)
            then()
        self.now = end

    def move(self, gesture, after, slider="mean"):
        self.wait(after)
        with self.drag.move(slider, gesture, self.rest):
            self.moved = self.now
            self.shown, self.saved = self.view(), self.store()
            self.drawn += not self.drag.skipping
            return self.drag.drafting


@pytest.fixture
def hand(monkeypatch):
    hand = Hand()
    for module in slider_drag, throttling:
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: hand.now))
    monkeypatch.setattr(slider_drag, "random", SimpleNamespace(uniform=max))
    monkeypatch.setattr(throttling, "_recent", deque())
    monkeypatch.setattr(throttling, "_last_seen", {})
    return hand


def test_moves_that_stand_alone_are_drawn_in_full_and_once(hand):
    for gesture, after in ("a", 0), ("b", 0.01), ("b", 1), (None, 0.01), (None, 0.01):
        assert not hand.move(gesture, after)
        assert hand.shown == hand.moved
    assert (hand.drawn, hand.timers) == (5, [])


@pytest.mark.parametrize(("gap", "drawn"), [(0.05, 12), (0.015, 4)])
def test_only_a_drag_that_outruns_the_frames_has_moves_that_are_not_drawn(hand, gap, drawn):
    for _ in range(12):
        hand.move("a", gap)
    assert hand.drawn == drawn


def test_a_drag_lags_a_little_and_catches_up_at_rest(hand):
    for drags in 1, 2:
        assert not hand.move("a", 1)
        shown = set()
        for _ in range(50):
            assert hand.move("a", 0.02)
            assert hand.moved - hand.shown <= LAG_SECONDS
            shown.add(hand.shown)
        assert len(shown) == 4
        hand.wait(REST_SECONDS + 0.001)
        assert (hand.drag.drafting, hand.shown, hand.rests, hand.timers) == (False, hand.moved, drags, [])


def work(hand, visitor, seconds):
    with throttling.quick_work(visitor):
        hand.wait(seconds)


@pytest.mark.parametrize(
    ("visitor", "seconds", "crowded"), [(2, 0.4, True), (2, 0.1, False), (1, 0.4, False)]
)
def test_only_the_others_work_holds_views_back_in_slow_moves(hand, visitor, seconds, crowded):
    for one_drag in True, False, True:
        hand.move("a", 5)
        assert hand.shown == hand.moved
        lags = []
        for step in range(20):
            work(hand, visitor, seconds)
            assert hand.move("a" if one_drag else str(step), 0.45 - seconds) == (crowded and one_drag)
            assert hand.saved == hand.moved
            lags.append(hand.moved - hand.shown)
        assert (
            (CROWDED_LAG_SECONDS - 0.5 < max(lags) <= CROWDED_LAG_SECONDS + 0.45)
            if crowded
            else not any(lags)
        )
        hand.wait(CROWDED_REST_SECONDS + 0.001)
        assert (hand.drag.drafting, hand.shown, hand.timers) == (False, hand.moved, [])


def test_a_drag_on_a_crowded_server_is_saved_and_drawn_in_full_as_soon(hand):
    hand.move("a", 0)
    work(hand, 2, 0.4)
    hand.move("a", 0)
    for _ in range(20):
        work(hand, 2, 0.05)
        assert hand.move("a", 0)
        assert hand.moved - hand.saved <= LAG_SECONDS
    assert hand.moved - hand.shown > 1
    hand.wait(REST_SECONDS + 0.001)
    assert (hand.drag.drafting, hand.shown, hand.saved, hand.rests) == (False, hand.moved, hand.moved, 1)


def test_moves_that_waited_in_line_on_a_full_server_stay_drafts_but_a_rest_ends_them(hand):
    def pause(seconds):
        for _ in range(round(seconds / 0.01)):
            work(hand, 2, 0.01)

    hand.move("a", 0)
    for _ in range(4):
        pause(2)
        assert hand.move("a", 0) and hand.saved == hand.moved
    assert hand.rests == 0
    pause(CROWDED_LAG_SECONDS + 0.05)
    assert (hand.drag.drafting, hand.shown, hand.rests, hand.timers) == (False, hand.moved, 1, [])


def test_all_views_catch_up_when_another_slider_moves(hand):
    hand.move("a", 0)
    for slider, held in ("mean", True), ("correlation", False), ("correlation", True), ("mean", False):
        work(hand, 2, 0.3)
        hand.move(None, 0, slider)
        assert (hand.shown != hand.moved) == held


@pytest.mark.parametrize(("seconds", "held"), [(0.3, False), (0.45, True)])
def test_only_a_full_server_holds_views_back_from_a_first_move(hand, seconds, held):
    hand.move("a", 0, "another")
    hand.wait(60)
    work(hand, 2, seconds)
    assert not hand.move("b", 0)
    assert (hand.shown != hand.moved, hand.saved) == (held, hand.moved)
    hand.wait(CROWDED_REST_SECONDS + 0.001)
    assert hand.shown == hand.moved
