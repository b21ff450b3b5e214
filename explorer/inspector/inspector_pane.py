"""The inspector, put together: a picker and the comparisons above, and the part on show below."""

from collections.abc import Callable

import htpy as h
import panel as pn
from htpy import Node

from explorer.inspector.comparisons import Comparisons
from explorer.inspector.edge_parts import arrow_part, copula_part
from explorer.inspector.factor_part import factor_part
from explorer.inspector.fields import note
from explorer.inspector.render_context import Memory, RenderContext
from explorer.inspector.several_parts import several_parts
from explorer.inspector.subject import Subject, picker, subject_of
from explorer.inspector.thumbnail import placeholder, thumbnail_task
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
        workspace.watch(
            lambda: (workspace.document.model, workspace.selection, self._preferred), self._follow
        )
        workspace.watch(lambda: workspace.work, self._memory.forget_cells)
        self.bar = Live(workspace, self._bar_inputs, self._bar, css=("overlay", "inspector", "comparisons"))
        self.body = Live(workspace, self._inputs, self._body, css=("inspector",), sizing_mode="stretch_both")

    @property
    def _preferred(self) -> int:
        return self._memory.choices.get("copula", 0)

    def _follow(self) -> None:
        document = self._workspace.document
        self._subject = subject_of(document, self._workspace.selection, self._preferred)
        draw, subject = thumbnail_task(document, self._subject), self._subject
        self._pictured = draw is not None
        if draw:
            self._picture.request(lambda: (subject, draw()))

    def _bar_inputs(self) -> object:
        document = self._workspace.document
        return (
            document.model.graph.as_written,
            copula_scopes(document),
            self._subject,
            self._comparisons.inputs(),
        )

    def _bar(self, form: Form) -> Node:
        parts = picker(self._workspace, form, self._memory, self._subject)
        return [h.div(".picker.row")[parts, self._comparisons.menu(form)], self._comparisons.dialog(form)]

    def _inputs(self) -> object:
        memory = self._memory.entered, self._memory.choices
        return self._workspace.document.model, self._subject, self._picture.finished, memory

    def _body(self, form: Form) -> Node:
        context = RenderContext(self._workspace, form, self._memory, self._pictured and self._thumbnail())
        return h.div(".part.stack", data_part=self._subject.kind)[
            _PARTS[self._subject.kind](context, self._subject)
        ]

    def _thumbnail(self) -> Node:
        subject, picture = self._picture.result or (None, None)
        return picture if subject == self._subject else placeholder(self._picture.error)


def inspector(workspace: Workspace) -> pn.Column:
    """The settings of whatever is selected; with nothing selected, of the first factor or copula."""
    panes = _Inspector(workspace)
    return pn.Column(panes.bar, panes.body, sizing_mode="stretch_both", margin=0)
