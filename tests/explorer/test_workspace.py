from dataclasses import replace
from typing import ClassVar

import pytest

import cdn_core as cdn
from explorer.shell.visit import MAX_ROUNDS
from explorer.shell.work import Job, Latest
from explorer.state.edits import graph_edits
from explorer.state.opening import examples, open_file
from explorer.state.settings import Settings
from explorer.state.workspace import Workspace
from explorer.views import files


class Axes(Settings):
    section: ClassVar[str] = "axes"
    x_variable: str = ""
    fixed_variables: dict[str, float] = {}  # noqa: RUF012
    mode: str = "pdf"
    count: int = 3


class Scores(Settings):
    section: ClassVar[str] = "scores"
    undoable: ClassVar[bool] = True
    best: int = 0


@pytest.fixture
def workspace():
    return Workspace(examples()["chain"])


def test_a_gesture_is_one_undo_step(workspace):
    start = workspace.document
    for gesture, x in [("drag", 1), ("drag", 2), ("again", 3)]:
        with workspace.handling(gesture):
            workspace.edit(graph_edits.move, {"X1": (x, 0)})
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


def test_looking_around_is_no_undo_step_and_leaves_redo_alone(workspace):
    workspace.load(examples()["verma"])
    workspace.edit(graph_edits.move, {"X1": (1, 0)})
    workspace.edit(Axes.changed, mode="cdf", x_variable="X2")
    workspace.undo()
    assert workspace.document.positions == examples()["verma"].positions
    assert Axes.of(workspace.document) == Axes(mode="cdf", x_variable="X2")
    workspace.edit(Axes.changed, mode="pdf")
    workspace.redo()
    assert workspace.document.positions["X1"] == (1, 0)
    assert Axes.of(workspace.document) == Axes(x_variable="X2")
    workspace.undo()
    workspace.edit(Axes.changed, count=7)
    workspace.undo()
    assert (workspace.document.model, Axes.of(workspace.document)) == (examples()["chain"].model, Axes())


def test_undoing_a_rename_keeps_the_view_and_the_variable_on_the_axis(workspace):
    workspace.edit(Axes.changed, x_variable="X1", fixed_variables={"X2": 1})
    workspace.edit(graph_edits.rename, "X1", "Rain")
    workspace.edit(Axes.changed, mode="cdf")
    workspace.undo()
    assert Axes.of(workspace.document) == Axes(x_variable="X1", fixed_variables={"X2": 1}, mode="cdf")
    workspace.redo()
    assert Axes.of(workspace.document).x_variable == "Rain"


def test_a_section_that_is_part_of_the_work_is_undone(workspace):
    workspace.edit(Scores.changed, best=1)
    workspace.undo()
    assert Scores.of(workspace.document).best == 0


def test_views_that_never_come_to_rest_are_named_and_the_page_goes_on(workspace):
    count, shown = [0], []

    def restless():
        count[0] += 1

    workspace.watch(lambda: workspace.notice, lambda: shown.append(workspace.notice))
    workspace.watch(lambda: count[0], restless)
    with workspace.handling():
        workspace.edit(graph_edits.delete, ["X1"])
    assert "restless" in shown[-1].text
    assert count[0] <= MAX_ROUNDS + 2
    assert "X1" not in workspace.document.positions


def test_edits_of_a_lent_document_leave_the_visitors_own_alone(workspace):
    workspace.show_lesson_model(examples()["verma"])
    workspace.edit(graph_edits.delete, ["X1"])
    workspace.show_own_model()
    assert workspace.document == examples()["chain"]


def test_a_refused_edit_becomes_a_notice_and_changes_nothing(workspace):
    with workspace.handling():
        workspace.edit(graph_edits.rename, "X1", "X2")
    assert "taken" in workspace.notice.text
    assert not workspace.history.past


def test_a_notice_goes_with_the_model_that_it_spoke_of(workspace):
    for change in (lambda: workspace.load(examples()["burglary"]), workspace.undo, workspace.redo):
        workspace.notify("The same drawing, read as a factor graph.")
        change()
        assert workspace.notice is None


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
    axes = Axes.of(graph_edits.rename(document, "X1", "Rain"))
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


def test_a_file_that_is_still_being_read_gives_way_to_a_later_choice(workspace, monkeypatch):
    def overtaken(name, content):
        workspace.load(examples()["verma"])
        return open_file(name, content)

    files.open_upload(workspace, "quick.txt", b"A -> B")
    assert workspace.document.title == "quick"
    monkeypatch.setattr(files, "open_file", overtaken)
    files.open_upload(workspace, "slow.txt", b"C -> D")
    assert workspace.document == examples()["verma"]


def test_a_graph_past_the_pages_limit_is_refused():
    with pytest.raises(cdn.GraphError, match="at most 500"):
        open_file("big.txt", " -> ".join(f"V{i}" for i in range(501)).encode())
