"""The inspector, put together: a picker and the comparisons above, and the part on show below.

The list of all of a model's parts, so that the inspector works without the canvas.
"""

from collections.abc import Callable

import htpy as h
import panel as pn
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from explorer.inspector.comparisons import Comparisons
from explorer.inspector.edge_parts import arrow_part, copula_part, several_parts
from explorer.inspector.factor_part import factor_part
from explorer.inspector.fields import note
from explorer.inspector.render_context import Memory, RenderContext, Subject, subject_of
from explorer.inspector.thumbnail import painter, placeholder
from explorer.inspector.variable_part import variable_part
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.parts import factors_of
from explorer.state.workspace import Workspace
from explorer.views.diagrams import copula_scopes
from explorer.views.terms import arcs_of, copula_causes


def picker(workspace: Workspace, form: Form, memory: Memory, subject: Subject) -> Node:
    """A drop-down list with the key ``part``. A value is ``kind:id``, or ``copula:index``."""
    graph, causes = workspace.document.model.graph, copula_causes(workspace.document)
    groups = {
        "Factors": {
            f"factor:{f}": f"Factor {f}({', '.join(scope)})" for f, scope in factors_of(graph).items()
        },
        "Copulas": {
            f"copula:{index}": f"Copula {cause.factor}: {' ↔ '.join(cause.scope)}"
            for index, cause in enumerate(causes)
            if len(cause.scope) > 1
        },
        "Variables": {f"variable:{name}": f"Variable {name}" for name in graph.nodes},
        "Arrows": {f"arrow:{edge_id('directed', *e)}": f"Arrow {' → '.join(e)}" for e in graph.directed},
    }

    def pick(value: str) -> None:
        kind, _, part = value.partition(":")
        if not any(value in options for options in groups.values()):
            return
        if kind == "copula":
            memory.choose("copula", int(part))
        workspace.select(arcs_of(causes[int(part)].scope) if kind == "copula" else [part])

    shown = _value(subject)
    blank = {"nothing": "Nothing is drawn yet", "several": f"{len(subject.names)} parts selected"}
    return h.select(".grow", form.on("part", pick), aria_label="Part to inspect")[
        subject.kind in blank and h.option(value="", selected=True)[blank[subject.kind]],
        [
            h.optgroup(label=title)[[h.option(value=v, selected=v == shown)[t] for v, t in options.items()]]
            for title, options in groups.items()
            if options
        ],
    ]


def _value(subject: Subject) -> str:
    if subject.kind == "copula":
        return f"copula:{subject.copula}"
    if subject.kind == "arrow":
        return f"arrow:{edge_id('directed', *subject.names)}"
    return f"{subject.kind}:{''.join(subject.names)}"


_PARTS: dict[str, Callable[[RenderContext, Subject], Node]] = {
    "nothing": lambda desk, subject: note("What you select in the drawing can be edited here."),
    "factor": lambda desk, subject: factor_part(desk, *subject.names),
    "variable": lambda desk, subject: variable_part(desk, *subject.names),
    "copula": copula_part,
    "arrow": lambda desk, subject: arrow_part(desk, *subject.names),
    "several": lambda desk, subject: several_parts(desk, subject.names),
}


class Inspector:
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
        paint, place = painter(document, self._subject), self._subject
        self._pictured = paint is not None
        if paint:
            self._picture.request(lambda: (place, paint()))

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
        desk = RenderContext(self._workspace, form, self._memory, self._pictured and self._thumbnail())
        return h.div(".part.stack", data_part=self._subject.kind)[
            _PARTS[self._subject.kind](desk, self._subject)
        ]

    def _thumbnail(self) -> Node:
        place, picture = self._picture.result or (None, None)
        return picture if place == self._subject else placeholder(self._picture.error)


def inspector(workspace: Workspace) -> pn.Column:
    """The settings of whatever is selected; with nothing selected, of the first factor or copula."""
    panes = Inspector(workspace)
    return pn.Column(panes.bar, panes.body, sizing_mode="stretch_both", margin=0)
