"""The Effect tab's picture, kept in step with the document, with its key and its controls."""

from dataclasses import dataclass, replace
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.drawing.plot_windows import Window, sampled_windows
from cdn_core.graphs.claims import named_level
from cdn_core.graphs.kinds import ConditionKind
from cdn_core.models.checks.evidence import coordinate_of
from cdn_core.models.effect_curves import EffectCurves
from explorer.shell.form import Form
from explorer.state.computed import Computed, watch_while_shown
from explorer.state.edits.claim_edits import with_evidence
from explorer.state.tab_settings import EffectSettings, value_at
from explorer.state.workspace import Workspace
from explorer.tabs.effect.effect_picture import (
    EffectFigures,
    EffectRequest,
    curves_of,
    effect_cautions,
    effect_heading,
    effect_key,
    effect_request,
    outcome_window,
)
from explorer.tabs.effect.effect_question import is_open, variable
from explorer.tabs.value_controls import value_control


@dataclass(frozen=True, eq=False)
class _Picture:
    request: EffectRequest
    found: EffectCurves
    span: Window
    """The outcome's range, which stays put while a parameter moves."""
    windows: dict[str, Window]


def _compute(asked: EffectRequest, earlier: _Picture | None) -> _Picture:
    model, found = asked.model, curves_of(asked)
    span = outcome_window(found)
    before = earlier if earlier and earlier.request.outcome == asked.outcome else None
    if before and before.request.model is model and before.request.subject() == asked.subject():
        return _Picture(asked, found, span.steadied(before.span), before.windows)
    windows = sampled_windows(model, [*found.at, *found.selection])
    first, last = found.x_axis.points[[0, -1]].tolist()  # the slider covers what the means do
    windows[asked.exposure] = replace(windows[asked.exposure], low=first, high=last)
    return _Picture(asked, found, span.steadied(before.span if before else None), windows)


class CurvesView:
    """While numbers change the last picture stays; for another effect or set it goes at once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        shown = partial(is_open, workspace, "adjustment")
        self._pictures = Computed(workspace, shown, self._request, _compute, EffectRequest.subject)
        self._figures = EffectFigures(workspace)
        self.figures = self._figures.row
        watch_while_shown(workspace, shown, lambda: self._pictures.result, self._draw)

    def inputs(self) -> object:
        """What the key and the controls depend on."""
        return self._pictures.state, self._request()

    def key(self, _form: Form) -> Node:
        """Each curve's sign, formula and mean, or why it is missing."""
        picture, busy = self._pictures.result, self._pictures.busy
        if picture is None:
            if busy:
                return h.p(".muted.padded.slow", data_row="computing")["Computing the picture…"]
            fault = self._pictures.error
            return (
                fault
                and h.p(".padded", data_fault=True)[
                    h.span(".fault")["No picture: ", fault], " The graph’s verdict does not need one."
                ]
            )
        found, asked = picture.found, picture.request
        return h.div(".key", data_row="key", data_plot_caption=True, aria_busy=str(busy).lower())[
            h.p(hidden=True)[effect_heading(asked, found)],
            effect_key(asked, found),
            # Each new result makes a new element, so a drag that keeps up never shows it.
            busy and h.span(".slow.stale", data_row=f"stale:{self._pictures.finished}")["Updating…"],
        ]

    def controls(self, form: Form) -> Node:
        """The value of each exposure and selected variable, and the choice of what to draw."""
        picture, asked = self._pictures.result, self._request()
        if asked is None or (picture is None and not self._pictures.error):
            return None
        model, workspace = asked.model, self._workspace
        stated = (named_level(each, model.levels) for each in asked.selection if each.value is not None)
        point = {**picture.found.at, **picture.found.selection} if picture else {}
        point |= asked.at | {each.name: coordinate_of(model, each) for each in stated}

        def set_value(name: str, x: float) -> None:
            if name not in asked.query.x:
                kind: ConditionKind = "at_most" if name in asked.bounded else "value"
                workspace.edit(with_evidence, name, value_at(model, name, x), kind)
                return
            moved = {**EffectSettings.of(workspace.document).point_variables, name: x}
            workspace.edit(EffectSettings.changed, point_variables=moved)

        def value(name: str) -> Node:
            window = picture.windows.get(name) if picture else None
            control = value_control(form, "at", model, name, point[name], window, partial(set_value, name))
            lead = None if name in asked.query.x else "Selected: "
            return h.div(".value", data_row=f"value:{name}")[
                h.span(".clipped", title=name)[lead, variable(name)],
                "≤" if name in asked.bounded else "=",
                control,
            ]

        def choice(field: str, label: str, names: tuple[str, ...], chosen: str | None) -> Node:
            def choose(name: str) -> None:
                workspace.edit(EffectSettings.changed, **{field: name})

            options = {name: name or "Mean level" for name in names}
            return len(names) > 1 and form.select(field, label, options, chosen or "", choose)

        own = model.types[asked.outcome]
        levels = ("", *own.levels) if own.ordered and len(own.levels) > 2 else own.levels
        return h.div(".values", data_row="values")[
            map(value, point),
            choice("x_variable", "Across", asked.query.x, asked.exposure),
            choice("y_variable", "Outcome", asked.query.y, asked.outcome),
            picture is not None and choice("level", "Show", levels, picture.found.level),
            h.div(style="display: contents", data_plot_caption=True)[
                effect_cautions(asked, picture.found if picture else None)
            ],
        ]

    def _request(self) -> EffectRequest | None:
        return effect_request(self._workspace.document)

    def _draw(self) -> None:
        picture = self._pictures.result
        # Hidden, but in place: laying figures out afresh would make each click on a set flicker.
        self.figures.styles = {
            "opacity": "1" if picture else "0",
            "pointer-events": "auto" if picture else "none",
        }
        if picture:
            self._figures.show(picture.found, picture.span)
