"""The column at the left of the Messages tab: the root and the point."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.errors import CDNError
from cdn_core.models.cdn import CDN
from cdn_core.models.working.start import possible_roots
from explorer.shell.form import Form
from explorer.state.workspace import Workspace
from explorer.tabs.density.settings import MOST_COORDINATE
from explorer.tabs.messages.notation import name
from explorer.tabs.messages.question import Answer, Question
from explorer.tabs.messages.settings import MessagesSettings

MOST_LISTED = 10
"""Past this many variables, only the root and those that were changed have a row."""


class Controls:
    """One render of the column. The ``answer`` gives defaults and ranges, and may lag behind the document."""

    def __init__(self, workspace: Workspace, form: Form, answer: Answer) -> None:
        self._workspace, self._form, self._answer = workspace, form, answer
        self._question = Question.of(workspace.document)
        self._point = {**answer.typical, **self._question.moved}

    def render(self) -> Node:
        """The root, a row for each variable in use, and a list that adds the others."""
        form, question, walk = self._form, self._question, self._answer.walk
        variables = [v for v in question.model.variables if v in self._answer.windows]
        used = {question.root, *question.moved, *question.absent}
        rows = [v for v in variables if len(variables) <= MOST_LISTED or v in used]
        others = {v: v for v in variables if v not in rows}
        roots = {v: v for v in possible_roots(question.model, question.absent)}
        prompt = "Change another variable…"
        return h.div(".controls.stack", data_row="controls")[
            walk is not None
            and walk.trace.is_tree
            and form.select("root", "Root", roots, question.root, lambda root: self._set(root_variable=root)),
            h.div(".row", data_row="heading")[
                h.h3(".grow")["The point"],
                bool(question.moved or question.absent)
                and form.button(
                    "reset",
                    "Reset",
                    partial(self._set, point_variables={}, absent_variables=()),
                    class_="link",
                ),
            ],
            [self._row(variable) for variable in rows],
            bool(others)
            and form.select("add", None, {"": prompt, **others}, "", self._add, aria_label=prompt),
            h.p(".muted.small", data_row="hint")[
                bool(others) and f"The other {len(others):,} are at typical values. ",
                isinstance(question.model, CDN) and "Untick a variable to marginalise it.",
            ],
        ]

    def marginalise(self, variables: Sequence[str]) -> None:
        """Leave these variables out of the point too."""
        self._set(absent_variables=(*self._question.absent, *variables))

    def _row(self, variable: str) -> Node:
        present = variable not in self._question.absent
        caption: Node = h.span(".clipped")[name(variable)]
        if isinstance(self._question.model, CDN):
            caption = self._form.checkbox(
                f"present:{variable}", caption, present, partial(self._include, variable)
            )
        return h.div(".coordinate", data_row=f"coordinate:{variable}")[
            h.div(".clipped", title=variable)[caption],
            self._value(variable) if present else h.span(".muted")["marginalised: at ∞"],
        ]

    def _value(self, variable: str) -> Node:
        key, label, value = f"point:{variable}", f"Value of {variable}", self._point[variable]
        move, window = partial(self._move, variable), self._answer.windows[variable]
        if levels := self._question.model.levels.get(variable):
            return self._form.select(key, None, dict(enumerate(levels)), int(value), move, aria_label=label)
        return self._form.slider(key, label, value, (window.low, window.high), move)

    def _include(self, variable: str, present: bool) -> None:
        if present:
            self._set(absent_variables=[v for v in self._question.absent if v != variable])
        else:
            self.marginalise([variable])

    def _add(self, variable: str) -> None:
        if variable:
            self._move(variable, self._point[variable])

    def _move(self, variable: str, value: float) -> None:
        if abs(value) > MOST_COORDINATE:
            raise CDNError(f"The value of {variable} can be at most {MOST_COORDINATE:g} in size.")
        self._set(point_variables={**self._question.moved, variable: value})

    def _set(self, **changes: Any) -> None:
        self._workspace.edit(MessagesSettings.changed, **changes)
