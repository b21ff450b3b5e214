"""The column of controls at the left of the Density tab."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.plot_grids import Scale
from cdn_core.drawing.plot_windows import sampled_windows
from cdn_core.errors import CDNError
from cdn_core.formats.spreadsheet import to_csv
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.work import run_in_background
from explorer.state.tab_settings import DensitySettings, DensityView, Held, Relation
from explorer.state.workspace import Workspace
from explorer.tabs.density.captions import SIGNS, Windows
from explorer.tabs.density.choices import MAX_COMPARED, MAX_IN_MATRIX, Choices, comparable
from explorer.tabs.density.density_views import resampling_note
from explorer.tabs.value_controls import value_control, variable_picker

CSV_ROWS = 5000
MAX_CSV_CELLS = 500_000
MAX_LISTED = 5
"""Past this many variables, only those in use have a row, and a list adds the others."""

_VIEWS: dict[DensityView, str] = {
    "joint": "Joint",
    "factors": "Factors",
    "pairs": "Pairs",
    "order": "Order",
    "point": "Point",
}
_SCALES: dict[Scale, str] = {"pdf": "PDF", "log": "log", "cdf": "CDF"}
_SHORT_NAME = 5
_RELATIONS = {"": "marginalised", **SIGNS}


class DensityControls:
    """One render of the column. ``spans`` holds the sliders' ranges, as far as they are known yet."""

    def __init__(self, workspace: Workspace, form: Form, choices: Choices, spans: Windows) -> None:
        self._workspace, self._form, self._choices, self._spans = workspace, form, choices, spans
        self._variables = choices.model.variables

    def render(self) -> Node:
        """All the controls of the open view."""
        form, view = self._form, self._choices.view
        sections: dict[DensityView, list[Callable[[], Node]]] = {
            "joint": [self._axes, self._scale, self._conditions],
            "factors": [self._axes, self._scale],
            "pairs": [self._scale, self._matrix],
            "order": [self._compared, self._conditions],
            "point": [self._axes, self._scale, self._point],
        }
        long_names = any(len(name) > _SHORT_NAME for name in self._variables)
        return h.div(class_=["density-controls padded stack", {"long-names": long_names}])[
            form.segmented("view", "View", _VIEWS, view, lambda view: self._set(view=view)),
            bool(self._variables)
            and [
                [section() for section in sections[view]],
                not self._choices.lacks_point
                and form.button("csv", "Save samples as CSV", self._save_samples, class_="link"),
            ],
        ]

    def _set(self, **changes: Any) -> None:
        self._workspace.edit(DensitySettings.changed, **changes)

    def _held_except(self, *names: str) -> dict[str, Held]:
        held = DensitySettings.of(self._workspace.document).held_variables
        return {name: one for name, one in held.items() if name not in names}

    def _axes(self) -> Node:
        x, y = (*self._choices.variables, "")[:2]
        names = {name: name for name in self._variables}

        def choose(new_x: str, new_y: str) -> None:
            held = self._held_except(new_x, new_y)
            self._set(x_variable=new_x, y_variable=new_y, one_axis=not new_y, held_variables=held)

        # Picking the other axis's variable swaps the two.
        def set_x(new: str) -> None:
            choose(new, x if new == y else y)

        def set_y(new: str) -> None:
            choose((y or next((v for v in names if v != x), x)) if new == x else x, new)

        return h.div(".axes", data_row="axes")[
            self._form.select("x", "Across", names, x, set_x),
            self._form.select("y", "Up", {"": "(none)", **names}, y, set_y),
        ]

    def _scale(self) -> Node:
        form, choices = self._form, self._choices
        return h.div(".row.apart", data_row="function")[
            form.segmented("scale", "Function", _SCALES, choices.scale, lambda scale: self._set(scale=scale)),
            # Small pictures of one variable have no room for samples.
            (len(choices.variables) > 1 or choices.view in ("joint", "point"))
            and form.checkbox(
                "samples", "Samples", choices.samples, lambda ticked: self._set(samples=ticked)
            ),
        ]

    def _conditions(self) -> Node:
        choices = self._choices
        others = [name for name in self._variables if name not in choices.variables]
        rows = others if len(others) <= MAX_LISTED else list(choices.held)
        return bool(others) and [
            h.h3["Other variables"],
            [self._condition(name) for name in rows],
            variable_picker(
                self._form, "Condition on…", others, rows, partial(self._relate, relation="value")
            ),
        ]

    def _condition(self, name: str) -> Node:
        held = self._choices.held.get(name)
        relation = self._form.select(
            f"relation:{name}",
            None,
            _RELATIONS,
            held.relation if held else "",
            partial(self._relate, name),
            aria_label=f"Condition on {name}",
        )
        value = held and self._value("held", name, held.value, partial(self._hold, name, held.relation))
        return h.div(".condition", data_row=f"condition:{name}")[_caption(name), relation, value]

    def _relate(self, name: str, relation: Any) -> None:
        model, held = self._workspace.document.model, self._choices.held.get(name)
        if not relation:
            self._set(held_variables=self._held_except(name))
            return

        def hold(value: float) -> None:
            # Nothing is above the top level, and everything is at most it.
            if relation != "value" and model.types[name].ordinal:
                value = max(min(value, len(model.levels[name]) - 2), 0)
            self._hold(name, relation, value)

        if held:
            hold(held.value)
        else:
            workspace, work = self._workspace, self._workspace.work
            run_in_background(
                workspace,
                lambda: sampled_windows(model, [name])[name].middle,
                hold,
                lambda: workspace.work == work,
            )

    def _hold(self, name: str, relation: Relation, value: float) -> None:
        self._set(held_variables={**self._held_except(), name: Held(relation=relation, value=value)})

    def _point(self) -> Node:
        point, moved = self._choices.point, DensitySettings.of(self._workspace.document).point_variables
        if self._choices.lacks_point:
            return None
        few = len(point) <= 2 * MAX_LISTED
        rows = [name for name in self._variables if few or name in moved or name in self._choices.variables]

        def move(name: str, value: float) -> None:
            # Saving a short point whole lets a link open on the same point.
            self._set(point_variables={**moved, **(point if few else {}), name: value})

        return [
            h.h3["The point"],
            [
                h.div(".coordinate", data_row=f"coordinate:{name}")[
                    _caption(name), self._value("point", name, point[name], partial(move, name))
                ]
                for name in rows
            ],
            variable_picker(
                self._form, "Move another variable…", self._variables, rows, lambda v: move(v, point[v])
            ),
        ]

    def _value(self, prefix: str, name: str, value: float, on_change: Callable[[float], None]) -> Node:
        model, span = self._choices.model, self._spans.get(name)
        return value_control(self._form, prefix, model, name, value, span, on_change)

    def _matrix(self) -> Node:
        shown = self._choices.variables

        def toggle(name: str, ticked: bool = True) -> None:
            names = [*shown, name] if ticked else [other for other in shown if other != name]
            if not 0 < len(names) <= MAX_IN_MATRIX:
                raise CDNError(f"The matrix takes from 1 to {MAX_IN_MATRIX} variables.")
            self._set(matrix_variables=names)

        rows = self._variables if len(self._variables) <= MAX_IN_MATRIX else shown
        boxes = [
            self._form.checkbox(f"matrix:{v}", typeset.name(v), v in shown, partial(toggle, v)) for v in rows
        ]
        return [
            h.h3["Variables"],
            h.div(".row.wrap.ticks", data_row="matrix")[boxes],
            variable_picker(self._form, "Add a variable…", self._variables, rows, toggle),
        ]

    def _compared(self) -> Node:
        form, model, chosen = self._form, self._choices.model, self._choices.variables
        names = {name: name for name in self._variables}

        def compare(flat: Sequence[str]) -> None:
            self._set(first_variables=flat[::2], second_variables=flat[1::2])

        def picker(place: int) -> Node:
            def pick(new: str) -> None:
                # A set holds a variable once, and a pair two different ones: whichever had it swaps.
                rivals = [
                    i
                    for i, name in enumerate(chosen)
                    if name == new and (i % 2 == place % 2 or i == place ^ 1)
                ]
                swapped = dict.fromkeys(rivals[:1], chosen[place]) | {place: new}
                compare([swapped.get(i, name) for i, name in enumerate(chosen)])

            side = ("first", "second")[place % 2]
            label = f"Variable {place // 2 + 1} of the {side} set"
            return form.select(f"{side}:{place // 2}", None, names, chosen[place], pick, aria_label=label)

        rows = [
            h.div(".compared", data_row=f"compared:{i}")[
                picker(i), h.span(".muted")["against"], picker(i + 1)
            ]
            for i in range(0, len(chosen) - 1, 2)
        ]
        # The next pair is of unused variables if there are any.
        firsts, seconds = (
            sorted((v for v in names if v not in side), key=chosen.__contains__)
            for side in self._choices.compared
        )
        more = next(((a, b) for a in firsts for b in comparable(model, a, seconds) if a != b), None)
        more = more or next(((a, a) for a in firsts if a in seconds), None)
        return [
            rows,
            h.div(".row.apart", data_row="sets")[
                more
                and 0 < len(rows) < MAX_COMPARED
                and form.button("more", "Add a pair", lambda: compare([*chosen, *more]), class_="link"),
                len(rows) > 1
                and form.button("fewer", "Remove the last", lambda: compare(chosen[:-2]), class_="link"),
            ],
        ]

    def _save_samples(self) -> None:
        workspace, keywords = self._workspace, self._choices.sliced.keywords
        model = workspace.document.model
        rows = min(CSV_ROWS, MAX_CSV_CELLS // len(self._variables))

        def draw() -> tuple[str, list[str]]:
            frame = model.sample(rows, 0, **keywords)
            return to_csv(frame), resampling_note(frame.attrs)

        def save(result: tuple[str, list[str]]) -> None:
            workspace.download("samples.csv", result[0])
            under = ", drawn under the picture’s conditions" if keywords else ""
            said = f"Saved {rows:,} simulated rows{under}."
            workspace.notify(" ".join([said, *result[1]]), "warning" if result[1] else "info")

        run_in_background(workspace, draw, save)


def _caption(name: str) -> Node:
    return h.span(".clipped", title=name)[typeset.math(typeset.name(name))]
