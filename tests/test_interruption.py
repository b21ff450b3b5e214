"""Heavy calls reach a checkpoint often. Work is counted, so the machine's speed plays no part."""

import sys

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from benchmarks.stopping import CALLS, Enough
from cdn_core.progress import checkpoint, reporting, stage, watched_by

CALL = 100
"""A call of a function counts as this many numbers of the arrays that functions return."""
MOST_UNWATCHED = 100_000_000
"""About half a second."""


def work_between_checkpoints(call, most=MOST_UNWATCHED):
    """The most work between two checkpoints, in as much of a call as twice ``most``."""
    total = last = longest = 0

    def count(_frame, event, value):
        nonlocal total
        total += value.size if event == "return" and isinstance(value, np.ndarray) else CALL // 2
        if total - last > most:
            raise Enough

    def watch():
        nonlocal last, longest
        last, longest = total, max(longest, total - last)
        if total > 2 * most:
            raise Enough

    sys.setprofile(count)
    try:
        with watched_by(watch):
            call()
    except Enough:
        pass
    finally:
        sys.setprofile(None)
    return max(longest, total - last)


def test_the_count_finds_a_loop_without_checkpoints():
    def loop(pause):
        while True:
            np.ones(1000)
            pause()

    assert work_between_checkpoints(lambda: loop(checkpoint), 10**5) < 10**4
    assert work_between_checkpoints(lambda: loop(tuple), 10**5) > 10**5


@pytest.mark.filterwarnings("ignore:This sample is approximate")
@pytest.mark.parametrize("name", CALLS)
def test_a_heavy_call_can_be_stopped_throughout(name):
    assert work_between_checkpoints(CALLS[name]) <= MOST_UNWATCHED


def test_a_query_that_was_stopped_gives_the_right_answer_next_time():
    def model():
        return cdn.CDN(
            [
                cdn.Gaussian(list("ABCD"), cov=0.5 + np.eye(4)),
                cdn.Copula(["D", "E"], marginals=[stats.gamma(2)] * 2),
            ]
        )

    point, stopped, seen = dict.fromkeys("ABCDE", 0.5), model(), []

    def watch():
        seen.append(None)
        if len(seen) > allowed:
            raise Enough

    for allowed in range(10**4):  # noqa: B007
        seen.clear()
        try:
            with watched_by(watch):
                answer = stopped.logpdf(point)
            break
        except Enough:
            continue
    assert allowed > 5
    assert answer == model().logpdf(point)


def test_every_report_of_progress_is_a_checkpoint():
    seen = []
    with watched_by(lambda: seen.append(None)):
        stage(None)(0.0, "")
        for progress in (None, lambda *_: None):
            with reporting(progress) as report:
                report(0.0, "")
    checkpoint()
    assert len(seen) == 3


def test_a_progress_callback_can_stop_work_at_any_checkpoint_of_its_block(monkeypatch):
    monkeypatch.setattr("cdn_core.progress._PAUSE", 0.0)
    heard = []

    def progress(share, message):
        heard.append((share, message))
        checkpoint()
        if len(heard) == 3:
            raise Enough

    with pytest.raises(Enough), reporting(progress) as report:
        report(0.5, "one")
        report(0.2, "two")
        checkpoint()
    checkpoint()
    assert heard == [(0.5, "one"), (0.5, "two"), (0.5, "two")]


def test_a_tight_loop_is_reported_about_once_for_each_hundredth(monkeypatch):
    monkeypatch.setattr("cdn_core.progress._PAUSE", np.inf)
    shares = []
    with reporting(lambda share, _: shares.append(share)) as report:
        for done in range(10_000):
            report(done / 10_000, "")
    assert 95 <= len(shares) <= 100
