"""Work that ends after the page has moved on, and work that gives way."""

import sys
import time

from explorer.edits import drawing
from explorer.shell import courtesy
from explorer.shell.work import Latest
from explorer.state.opening import blank
from explorer.state.workspace import Workspace
from explorer.views.lossy import offer


def add(document):
    return drawing.add_variable(document, (100.0 * len(document.positions), 0.0), None, "")


def offered(meanwhile):
    """The variables after one edit, and a second that lands only after ``meanwhile``."""
    workspace, waiting = Workspace(blank("admg")), []
    workspace.edit(add)
    workspace.later = waiting.append
    offer(workspace, "", "", lambda document: (add(document), ()))
    del workspace.later
    meanwhile(workspace)
    workspace.later(*waiting)
    return len(workspace.document.model.variables)


def test_a_late_change_follows_an_edit_but_not_an_undo_or_another_model():
    assert offered(lambda workspace: None) == 2
    assert offered(lambda workspace: workspace.edit(add)) == 3
    assert offered(Workspace.undo) == 0
    assert offered(lambda workspace: workspace.load(blank("cdn"))) == 0


def test_only_a_repeat_of_a_quick_slider_is_computed_at_once():
    workspace, waiting = Workspace(blank("cdn")), []
    latest = Latest(workspace)
    workspace.later = waiting.append

    def at_once(slider, seconds=0.0):
        def compute():
            end = time.thread_time() + seconds
            while time.thread_time() < end:
                pass

        workspace.slider = slider
        latest.request(compute)
        done = not latest.busy
        while waiting:
            waiting.pop()()
        return done

    assert [at_once(key) for key in (None, None, "a", "a", "b", "b")] == [0, 0, 0, 1, 0, 1]
    at_once("b", 0.05)
    assert not at_once("b")


def test_slow_work_gives_way_only_to_somebody_else(monkeypatch):
    monkeypatch.setattr(courtesy, "_last_seen", {})
    with courtesy.quick_work(1), courtesy.slow_work(1):
        assert sys.getprofile() is None
    with courtesy.quick_work(2):
        start = time.monotonic()
        courtesy.give_way(1)
        assert time.monotonic() - start >= 0.04
        with courtesy.slow_work(1):
            assert sys.getprofile() is not None
    assert sys.getprofile() is None
    courtesy.forget(2)
    assert not courtesy.has_company(1)
