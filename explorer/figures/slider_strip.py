"""The sliders that stand in for the inspector and the tab's controls, in Presenting and in figures."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.editing.editor import editor_of
from cdn_core.errors import CDNError
from cdn_core.factors.table import Table
from cdn_core.formats.document import Document
from cdn_core.models.markov_network import Potential
from explorer.figures.adjustables import Adjustable, Conditions, condition_values, of_conditions, of_part
from explorer.inspector.fields import Memory, RenderContext
from explorer.inspector.subject import Subject, picker, subject_of
from explorer.inspector.table_editor import grid
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.computed import Computed, while_shown
from explorer.state.tab_settings import MAX_COORDINATE
from explorer.state.workspace import Workspace

MAX_PARAMETERS = 32


def part_key(document: Document, subject: Subject) -> str | int | None:
    """The part that holds the subject's parameters. For a variable among factors, that is its first."""
    if subject.kind in ("nothing", "several"):
        return None
    if subject.kind == "copula":
        return subject.copula
    name, factors = subject.names[-1], document.model.graph.factors
    if subject.kind == "variable" and document.graph_kind.has_factors:
        return next((key for key, scope in factors.items() if name in scope), None)
    return name


class _Strip:
    def __init__(self, workspace: Workspace, shown: Callable[[], bool]) -> None:
        self._workspace, self._shown, self._memory = workspace, shown, Memory()
        self._values = Computed(workspace, shown, self._conditions, condition_values, Conditions.structure)
        workspace.watch(lambda: workspace.work, self._memory.forget_cells)

    def _conditions(self) -> Conditions | None:
        conditions = Conditions.of(self._workspace.document, plotted=self._workspace.tab == "density")
        return conditions if conditions.own or conditions.evidence.conditions else None

    def inputs(self) -> object:
        workspace, memory = self._workspace, self._memory
        dialog = memory.open_table and (memory.open_table, workspace.notice)
        typed = memory.entered, memory.choices, dialog
        return workspace.document.model, workspace.selection, self._values.finished, self._conditions(), typed

    def render(self, form: Form) -> Node:
        if not self._shown():
            return None
        workspace, document, values = self._workspace, self._workspace.document, self._values.result
        if values and (now := self._conditions()):
            values = values._replace(held={**values.held, **now.stated})  # a slider never waits for a result
        subject = subject_of(document, workspace.selection, self._memory.choices.get("copula", 0))
        conditions = [self._control(form, each) for each in of_conditions(values)] if values else []
        return h.div(".sliders")[
            bool(conditions) and h.div(".rows", data_row="conditions")[conditions],
            h.div(".rows", data_row="parameters")[
                h.div(".row", data_row="part")[picker(workspace, form, self._memory, subject)],
                (key := part_key(document, subject)) is not None and self._parameters(form, key),
            ],
        ]

    def _parameters(self, form: Form, key: str | int) -> Node:
        model = self._workspace.document.model
        if isinstance(part := editor_of(model).parts()[key], Table | Potential):
            title = typeset.call(typeset.name(str(key)), typeset.names(part.variables))
            context = RenderContext(self._workspace, form, self._memory)
            return h.div(".part.wide")[grid(context, str(key), part, title)]
        found = list(islice(of_part(model, key), MAX_PARAMETERS + 1))
        return [
            [self._control(form, each) for each in found[:MAX_PARAMETERS]],
            len(found) > MAX_PARAMETERS and h.p(".muted.small.wide")["The inspector has the rest."],
        ]

    def _control(self, form: Form, one: Adjustable) -> Node:
        edit = partial(self._workspace.edit, one.apply)

        def move(value: float) -> None:
            if abs(value) > MAX_COORDINATE:
                raise CDNError(f"A value can be at most {MAX_COORDINATE:g} in size.")
            edit(value)

        if one.levels:
            return form.select(one.key, one.caption, dict(enumerate(one.levels)), int(one.value), edit)
        return form.slider(one.key, one.label, one.value, one.span, move, caption=one.caption)


def slider_strip(workspace: Workspace, shown: Callable[[], bool]) -> Live:
    """The conditions' values and the selected part's parameters. It does nothing until it is ``shown``."""
    strip = _Strip(workspace, shown)
    inputs = while_shown(shown, strip.inputs)
    return Live(workspace, lambda: (shown(), inputs()), strip.render, css=("overlay", "inspector", "sliders"))
