"""Which moves of a slider are drafts, and that everything catches up."""

from types import SimpleNamespace

import pytest

from explorer.shell import slider_drag
from explorer.shell.slider_drag import LAG_SECONDS, REST_SECONDS, SliderDrag


class Hand:
    """Moves a slider on a clock of its own, and notes what a view that is held back shows."""

    def __init__(self):
        self.now, self.timers, self.rests = 100.0, [], 0
        self.drag = SliderDrag(self, lambda event: event())
        self.moved = self.shown = None
        self.drawn = 0
        self.view = self.drag.held_back(lambda: self.moved)

    def call_later(self, wait, then):
        self.timers.append((self.now + wait, then))

    def rest(self):
        self.rests += 1
        self.shown = self.view()

    def wait(self, seconds):
        end = self.now + seconds
        while self.timers and self.timers[0][0] <= end:
            self.now, then = self.timers.pop(0)
            then()
        self.now = end

    def move(self, gesture, after):
        self.wait(after)
        with self.drag.move(gesture, self.rest):
            self.moved = self.now
            self.shown = self.view()
            self.drawn += not self.drag.skipping
            return self.drag.drafting


@pytest.fixture
def hand(monkeypatch):
    hand = Hand()
    monkeypatch.setattr(slider_drag, "time", SimpleNamespace(monotonic=lambda: hand.now))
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
