"""The inspector, put together: a picker and the comparisons above, and the part on show below."""

from collections.abc import Callable

import htpy as h
import panel as pn
from htpy import Node

from explorer.inspector.comparisons import Comparisons
from explorer.inspector.edge_parts import arrow_part, copula_part, several_parts
from explorer.inspector.factor_part import factor_part
from explorer.inspector.fields import Memory, RenderContext, note
from explorer.inspector.subject import Subject, asked_about, picker, subject_of
from explorer.inspector.thumbnail import thumbnail_task
from explorer.inspector.variable_part import variable_part
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.workspace import Workspace
from explorer.views.diagrams import copula_scopes

_PARTS: dict[str, Callable[[RenderContext, Subject], Node]] = {
    "nothing": lambda context, subject: note("What you select in the drawing can be edited here."),
    "factor": lambda context, subject: factor_part(context, *subject.names),
    "variable": lambda context, subject: variable_part(context, *subject.names),
    "copula": copula_part,
    "arrow": lambda context, subject: arrow_part(context, *subject.names),
    "several": lambda context, subject: several_parts(context, subject.names),
}


class _Inspector:
    """``bar`` and ``body`` are separate panes, so that a slider does not redraw the list of all parts."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._memory = workspace, Memory()
        self._subject = Subject("nothing")
        self._pictured = False
        self._picture: Latest[tuple[object, Node]] = Latest(workspace, shown=lambda: self._pictured)
        self._comparisons = Comparisons(workspace)
        followed = workspace.drag.held_back(
            lambda: (workspace.document.model, workspace.selection, self._preferred, self._about)
        )
        workspace.watch(followed, self._follow)
        workspace.watch(lambda: workspace.work, self._memory.forget_cells)
        self.bar = Live(workspace, self._bar_inputs, self._bar, css=("overlay", "inspector", "comparisons"))
        self.body = Live(
            workspace, self._inputs, self._body, css=("overlay", "inspector"), sizing_mode="stretch_both"
        )

    @property
    def _preferred(self) -> int:
        return self._memory.choices.get("copula", 0)

    @property
    def _about(self) -> tuple[str, ...]:
        return () if self._workspace.selection else asked_about(self._workspace)

    def _follow(self) -> None:
        document = self._workspace.document
        self._subject = subject_of(document, self._workspace.selection, self._preferred, self._about)
        if self._memory.open_table not in self._subject.names[-1:]:
            self._memory.open_table = ""
        draw, subject = thumbnail_task(document, self._subject), self._subject
        self._pictured = draw is not None
        if draw:
            self._picture.request(lambda: (subject, draw()))

    def _bar_inputs(self) -> object:
        document = self._workspace.document
        return (
            document.kind,
            document.model.graph.as_written,
            copula_scopes(document),
            self._subject,
            self._comparisons.inputs(),
        )

    def _bar(self, form: Form) -> Node:
        parts = picker(self._workspace, form, self._memory, self._subject)
        return [h.div(".picker.row")[parts, self._comparisons.menu(form)], self._comparisons.dialog(form)]

    def _inputs(self) -> object:
        workspace, memory = self._workspace, self._memory
        dialog = memory.open_table and (memory.open_table, workspace.notice, bool(workspace.history.past))
        model = workspace.document.kind, workspace.document.model, workspace.document.effect
        subject = self._subject, self._label()
        return model, subject, self._picture.finished, memory.entered, memory.choices, dialog

    def _label(self) -> str | None:
        """The label that a graph text gave the variable on show."""
        if self._subject.kind != "variable":
            return None
        return self._workspace.document.annotations.nodes.get(self._subject.names[0], {}).get("label")

    def _body(self, form: Form) -> Node:
        context = RenderContext(self._workspace, form, self._memory, self._pictured and self._thumbnail())
        return h.div(".part.stack", data_part=self._subject.kind)[
            (label := self._label()) and note("Label: ", label),
            _PARTS[self._subject.kind](context, self._subject),
        ]

    def _thumbnail(self) -> Node:
        subject, picture = self._picture.result or (None, None)
        if subject == self._subject:
            return picture
        # It keeps its place while there is no picture, so that nothing jumps when that comes.
        reason = self._picture.error
        return h.figure(".thumbnail", data_row="thumbnail", title=reason)[h.p(".muted")[reason]]


def inspector(workspace: Workspace) -> pn.Column:
    """The settings of whatever is selected; with nothing selected, of a part that the question is about."""
    panes = _Inspector(workspace)
    return pn.Column(panes.bar, panes.body, sizing_mode="stretch_both", margin=0)
