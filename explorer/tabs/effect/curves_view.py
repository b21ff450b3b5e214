"""The picture of an effect: doing, seeing and adjusting overlaid, and their means against the exposure."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import htpy as h
import panel as pn
from htpy import Node
from markupsafe import Markup

from cdn_core.drawing.plot_windows import Window, sampled_windows
from cdn_core.graphs.adjustment import CausalQuery
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.kinds import ConditionKind
from cdn_core.models.approximate import error_of, rounded_up
from cdn_core.models.checks.evidence import coordinate_of, evidence_of
from cdn_core.models.effect_curves import CurveName, EffectCurves, effect_curves
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.types import Array
from explorer.plots.overlay import Overlay
from explorer.plots.style import clipped
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.state.computed import Computed, watch_while_shown
from explorer.state.edits.claim_edits import with_evidence
from explorer.state.tab_settings import EffectSettings, point_in, value_at
from explorer.state.workspace import Workspace
from explorer.tabs.effect.effect_question import is_open, query_of, variable
from explorer.tabs.value_controls import value_control

TITLES: dict[CurveName, str] = {"do": "Doing", "given": "Seeing", "adjusted": "Adjusted"}


@dataclass(frozen=True)
class _Request:
    model: MixedCDN
    query: CausalQuery
    given: tuple[str, ...]
    at: dict[str, float]
    selection: tuple[Condition, ...]
    """What the question says of the selected variables."""
    exposure: str
    outcome: str
    level: str | None

    @property
    def bounded(self) -> list[str]:
        """The variables that select by being at most a value."""
        return [each.name for each in self.selection if each.kind == "at_most"]

    def subject(self) -> object:
        """All but the numbers."""
        return self.query, self.given, self.exposure, self.outcome, self.level, self.model.types, self.bounded


@dataclass(frozen=True, eq=False)
class _Picture:
    request: _Request
    found: EffectCurves
    span: Window
    """The outcome's range, which stays put while a parameter moves."""
    windows: dict[str, Window]


def _compute(asked: _Request, earlier: _Picture | None) -> _Picture:
    model, query = asked.model, asked.query
    selection = evidence_of(model, Claim((), (), asked.selection)).keywords
    at = {name: value_at(model, name, x) for name, x in asked.at.items()}
    found = effect_curves(
        model,
        query.x,
        query.y,
        asked.given,
        query.effect,
        at={**at, **selection.get("given", {})},
        at_most=selection.get("at_most"),
        exposure=asked.exposure,
        outcome=asked.outcome,
        level=asked.level,
    )
    low, high = found.y_span
    span = Window(low, high, (low + high) / 2, (0.9 * low + 0.1 * high, 0.1 * low + 0.9 * high))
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
        self._pictures = Computed(workspace, shown, self._request, _compute, _Request.subject)
        self._densities = Overlay(workspace, "effect", get_args(CurveName))
        self._means = Overlay(workspace, "effect-means", get_args(CurveName))
        self.figures = pn.Row(self._densities.pane, self._means.pane, sizing_mode="stretch_both", margin=0)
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
        marker = bool(found.x_axis.levels or found.y_axis.levels)
        line = not (found.x_axis.levels and found.y_axis.levels)
        entries = [
            h.li(data_curve=name, data_mean=repr(float(curve.mean)), title=_meaning(name, picture))[
                h.span(".swatch", data_line=line, data_marker=marker, aria_hidden="true"),
                h.span[h.strong[TITLES[name]], " ", _formula(name, bool(found.selection), asked.query)],
                h.span(".mean")[_read_out(name, found)],
            ]
            for name, curve in found.curves.items()
        ]
        model = asked.model
        signs = {name: " ≤ " if name in asked.bounded else " = " for name in {**found.at, **found.selection}}
        values = [
            [variable(name), signs[name], typeset.value(value_at(model, name, x))]
            for name, x in {**found.at, **found.selection}.items()
        ]
        return h.div(".key", data_row="key", data_plot_caption=True, aria_busy=str(busy).lower())[
            h.p(hidden=True)[
                ["The ", asked.query.effect, " effect of ", typeset.joined(map(variable, asked.query.x))],
                [" on ", variable(asked.outcome)],
                bool(asked.given) and [", adjusting for ", typeset.joined(map(variable, asked.given))],
                [". The distributions and the numbers below are at ", typeset.joined(values), "."],
            ],
            h.ul[entries],
            [h.p(".fault.small")[f"{TITLES[name]}: {fault}"] for name, fault in found.faults.items()],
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
        simulated = picture is not None and picture.found.approximate
        return h.div(".values", data_row="values")[
            map(value, point),
            choice("x_variable", "Across", asked.query.x, asked.exposure),
            choice("y_variable", "Outcome", asked.query.y, asked.outcome),
            picture is not None and choice("level", "Show", levels, picture.found.level),
            asked.query.effect == "direct"
            and bool(model.graph.selected)
            and h.span(".muted.small")["Selection may shift the curves, so compare their slopes."],
            simulated
            and h.span(".muted.small", data_approximate=True)[
                "Approximate: ±, bands and bars give the error."
            ],
        ]

    def _request(self) -> _Request | None:
        document = self._workspace.document
        model, query, settings = document.model, query_of(document), EffectSettings.of(document)
        if query is None or not isinstance(model, MixedCDN):
            return None
        given = document.effect.adjusted
        if not {*query.x, *query.y, *model.graph.latent}.isdisjoint(given):
            return None  # the verdict says why
        selected = model.graph.selected
        selection = tuple(
            each for each in document.claim.conditions if each.name in selected and each.kind != "do"
        )
        at = {name: x for name, x in point_in(model, settings.point_variables).items() if name in query.x}
        exposure = settings.x_variable if settings.x_variable in query.x else query.x[0]
        outcome = settings.y_variable if settings.y_variable in query.y else query.y[0]
        level = settings.level if settings.level in model.types[outcome].levels else None
        return _Request(model, query, given, at, selection, exposure, outcome, level)

    def _draw(self) -> None:
        picture = self._pictures.result
        # Hidden, but in place: laying figures out afresh would make each click on a set flicker.
        self.figures.styles = {
            "opacity": "1" if picture else "0",
            "pointer-events": "auto" if picture else "none",
        }
        if picture is None:
            return
        found = picture.found
        curves, x_axis, y_axis = found.curves.items(), found.x_axis, found.y_axis
        self._densities.show(
            y_axis,
            {name: (TITLES[name], curve.pdf) for name, curve in curves},
            "probability" if y_axis.levels else "density",
            span=(picture.span.low, picture.span.high),
            from_zero=True,
        )
        label = "mean level" if y_axis.levels else "mean" + f" of {y_axis.name}" * (len(y_axis.name) <= 11)
        self._means.show(
            x_axis,
            {name: (TITLES[name], curve.means) for name, curve in curves},
            label if found.level is None else f"P({clipped(found.level, 14)})",
            mark=None if x_axis.levels else found.at[x_axis.name],
        )


def _formula(name: CurveName, selected: bool, query: CausalQuery) -> Node:
    x, y, z, s = (h.i[letter] for letter in "xyzs")
    p, also = partial(typeset.call, h.i["p"]), selected and [", ", s]
    if name == "do":
        return typeset.math(p(y, ["do(", x, ")"])) if query.effect == "total" else "on the direct arrow"
    if name == "given":
        return typeset.math(p(y, [x, also]))
    return typeset.math("∑", h.sub[z], " ", p(y, [x, ", ", z, also]), p(z, selected and s))


def _meaning(name: CurveName, picture: _Picture) -> str:
    selected = bool(picture.found.selection)
    if name == "do":
        where = "" if picture.request.query.effect == "total" else " in the outcome’s own equation only"
        return f"The truth: the exposure is set{where}{', in the whole population' * selected}."
    sample = ", in the selected sample s" * selected
    if name == "given":
        return f"The outcome y where the exposure happens to be x{sample}."
    return f"The same within each value of the adjusted variables z, averaged over them{sample}."


def _read_out(name: CurveName, found: EffectCurves) -> Node:
    """A curve's mean and its bias. Beside errors there is room for only one of them."""
    summary: Node = "mean" if found.level is None else [h.i["P"], f"({clipped(found.level, 14)})"]
    mean: Node = [summary, " ", _number(found.curves[name].mean, found)]
    if name == "do" or "do" not in found.curves:
        return mean
    bias = _number(found.bias(name), found)
    return ["±" not in bias and [mean, ", "], f"bias {bias}"]


def mean_in_words(name: CurveName, found: EffectCurves) -> str:
    """A curve's read-out as plain text."""
    return Markup(h.span[_read_out(name, found)]).striptags()


def _number(mean: Array, found: EffectCurves) -> str:
    """A mean to the digits that its error, or else the outcome's spread, makes worth reading."""
    error = float(error_of(mean))
    low, high = (0, 1) if found.y_axis.levels else found.y_axis.span
    decimals = max(3 - math.floor(math.log10((high - low) * 1.01)), 0)
    if error < 10.0**-decimals / 100:
        return typeset.fixed(float(mean), decimals)
    decimals = min(decimals, max(-math.floor(math.log10(rounded_up(error))), 0))
    step = 10.0**-decimals
    shown = math.ceil((error + abs(round(float(mean), decimals) - float(mean))) / step) * step
    return f"{typeset.fixed(float(mean), decimals)} ± {typeset.fixed(shown, decimals)}"
