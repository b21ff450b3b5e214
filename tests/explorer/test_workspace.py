from dataclasses import replace
from typing import ClassVar

import pytest

import cdn_core as cdn
from explorer.edits import drawing
from explorer.shell.work import Job, Latest
from explorer.state.opening import examples, open_file
from explorer.state.settings import Settings
from explorer.state.workspace import Workspace


class Axes(Settings):
    section: ClassVar[str] = "axes"
    x_variable: str = ""
    fixed_variables: dict[str, float] = {}  # noqa: RUF012
    mode: str = "pdf"
    count: int = 3


@pytest.fixture
def workspace():
    return Workspace(examples()["chain"])


def test_a_gesture_is_one_undo_step(workspace):
    start = workspace.document
    for gesture, x in [("drag", 1), ("drag", 2), ("again", 3)]:
        with workspace.handling(gesture):
            workspace.edit(drawing.move, {"X1": (x, 0)})
    workspace.undo()
    assert workspace.document.positions["X1"] == (2, 0)
    workspace.undo()
    assert workspace.document.positions == start.positions
    workspace.redo()
    assert workspace.document.positions["X1"] == (2, 0)


def test_undo_takes_back_a_load_but_stays_in_the_open_tab(workspace):
    workspace.load(examples()["verma"])
    workspace.show(tab="text")
    workspace.undo()
    assert (workspace.document.model, workspace.tab) == (examples()["chain"].model, "text")


def test_edits_of_a_lent_document_leave_the_visitors_own_alone(workspace):
    workspace.lend(examples()["verma"])
    workspace.edit(drawing.delete, ["X1"])
    workspace.give_back()
    assert workspace.document == examples()["chain"]


def test_a_refused_edit_becomes_a_notice_and_changes_nothing(workspace):
    with workspace.handling():
        workspace.edit(drawing.rename, "X1", "X2")
    assert "taken" in workspace.notice.text
    assert not workspace.history.past


def test_a_closed_tab_catches_up_when_it_opens(workspace):
    seen = []
    workspace.watch_in_tab(
        "text", lambda: workspace.document.title, lambda: seen.append(workspace.document.title)
    )
    for title in "ab":
        with workspace.handling():
            workspace.edit(replace, title=title)
    with workspace.handling():
        workspace.show(tab="text")
    assert seen[1:] == ["b"]


def test_settings_follow_a_rename_only_where_they_hold_names():
    document = Axes.changed(examples()["chain"], x_variable="X1", fixed_variables={"X1": 1}, mode="X1")
    axes = Axes.of(drawing.rename(document, "X1", "Rain"))
    assert (axes.x_variable, axes.fixed_variables, axes.mode) == ("Rain", {"Rain": 1}, "X1")


def test_a_wrong_setting_has_its_default_and_the_others_stay():
    axes = Axes.of(replace(examples()["chain"], view={"axes": {"count": "many", "mode": "cdf"}}))
    assert (axes.count, axes.mode) == (3, "cdf")


def test_background_work_reports_why_it_failed(workspace):
    def fail(*_):
        raise cdn.QueryError("No such thing.")

    latest, job = Latest(workspace), Job(workspace)
    latest.request(lambda: 1)
    latest.request(fail)
    job.start(fail, print)
    assert (latest.result, latest.error) == (None, "No such thing.")
    assert (job.status, job.error) == (None, "No such thing.")


def test_a_graph_past_the_pages_limit_is_refused():
    with pytest.raises(cdn.GraphError, match="at most 500"):
        open_file("big.txt", " -> ".join(f"V{i}" for i in range(501)).encode())
