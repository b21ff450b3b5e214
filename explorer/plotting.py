"""The page's plots in one line each, as HoloViews objects whose captions name their conditions and errors."""

import sys
from collections.abc import Sequence
from typing import Any, Unpack, get_args

import holoviews as hv
import numpy as np
from bokeh.models.ui.ui_element import UIElement
from panel.io.notebook import patch_inline_stylesheets
from panel.io.state import state
from panel.viewable import Viewable

from cdn_core.drawing.plot_grids import Scale, tabulate
from cdn_core.drawing.plot_windows import plot_order, windows_of
from cdn_core.editing.editor import AnyModel
from cdn_core.errors import QueryError
from cdn_core.graphs.adjustment import EffectKind
from cdn_core.graphs.claims import Claim, as_claim, with_side_randomised
from cdn_core.graphs.names import Names, as_names, in_words, require_known, type_in_words
from cdn_core.models.approximate import rounded_up
from cdn_core.models.axis import Axis
from cdn_core.models.beliefs import Belief, DiscreteBelief
from cdn_core.models.effect_curves import CurveName, effect_curves
from cdn_core.models.events import Event, EventReader, Points, describe, one_point
from cdn_core.models.measure import NEGLIGIBLE_ERROR
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.verma import randomised
from cdn_core.models.model import Conditions, Model, intervened, with_conditions
from cdn_core.models.ordinal import require_ordered
from explorer.plots.elements import Functions, captioned, overlay_element, profile_element, surface_element
from explorer.plots.profile import curves
from explorer.plots.style import clipped
from explorer.plots.surface import Surface
from explorer.tabs.density.captions import cautions
from explorer.tabs.density.density_views import GRID_SIZE, grid_picture, overlaid_draws
from explorer.tabs.effect.effect_picture import TITLES, mean_in_words
from explorer.tabs.independence.picture_figures import PictureRequest, check, panel_titles

MAX_BELIEFS = 24
MAX_PANEL_CONDITIONS = 80
"""Characters. Each panel names its conditions, since a PNG or a sum of layouts lacks the caption above."""

_loading_cells: list[object] = []


@with_conditions
def plot_density(
    model: Model,
    variables: Names = (),
    given: Points | None = None,
    *,
    scale: Scale = "pdf",
    samples: bool = False,
    **conditions: Unpack[Conditions],
) -> hv.Overlay:
    """Plot the distribution of one variable or two, with all that is not in a condition marginalised.

    Parameters
    ----------
    model
        Any model.
    variables
        One name, or the horizontal and the vertical one; by default two neighbours in the graph.
    {conditions}
    scale
        "pdf" for the density or mass, "log" for its logarithm, or "cdf".
    samples
        Whether to lay seeded draws over it.

    Examples
    --------
    >>> import cdn_core as cdn, explorer
    >>> plot = explorer.plot_density(cdn.CDN([cdn.Sigmoid(["X", "Y"])]), "X", given={"Y": 0})
    >>> plot.opts.get("plot").kwargs["title"]
    'p(X | Y = 0)'
    """
    model, condition, known = _conditioned(model, given, conditions)
    done = model.interventions if isinstance(model, Intervened) else {}
    free = [name for name in plot_order(model.graph) if name not in condition and name not in done]
    names = as_names(variables, QueryError) or tuple(free[:2])
    require_known(names, model.variables, QueryError)
    if len(names) not in (1, 2):
        raise QueryError(f"A density is drawn over one variable or two, got {in_words(names) or 'none'}.")
    if scale not in get_args(Scale):
        raise QueryError(f"The scale must be one of {in_words(get_args(Scale))}; got {scale!r}.")
    for name in names:
        if name not in free:
            raise QueryError(f"{name} is both drawn and in a condition; it can be only one.")
        if scale == "cdf":
            require_ordered(name, model.types, "a CDF")
    if isinstance(model, Intervened):
        if both := [name for name in condition if name in done]:
            raise QueryError(f"{both[0]} is set by do, so it takes no other condition here.")
        model = model.rest
    windows = windows_of(model, names, condition)
    grid = tabulate(model, [windows[name].axis(name, GRID_SIZE) for name in names], condition, scale)
    draws, notes = overlaid_draws(model, grid, condition, samples)
    letter = {"pdf": "p", "log": "log p", "cdf": "F"}[grid.scale]
    caption = [
        f"{letter}({', '.join(names)}{known and ' | '}{known})",
        *cautions([grid], windows.values()),
        *notes,
    ]
    drawn = grid_picture(model, grid, condition, draws)
    return _displayable(
        surface_element(drawn, caption) if isinstance(drawn, Surface) else profile_element(drawn, caption)
    )


def plot_claim(model: AnyModel, claim: Claim | str, pair: tuple[str, str] | None = None) -> hv.Layout:
    """Plot a claim's joint distribution, the product of its marginals, and their difference.

    Parameters
    ----------
    model
        The distribution, with its current parameters.
    claim
        A `Claim` or its text. A condition without a value gets a typical one, which the caption gives.
    pair
        One variable from each side to draw; by default the pair with the largest gap.

    Examples
    --------
    >>> import cdn_core as cdn, explorer
    >>> chain = cdn.CDN([cdn.Sigmoid(["A", "B"]), cdn.Sigmoid(["B", "C"])])
    >>> len(explorer.plot_claim(chain, "A _||_ C | B = 0"))
    3
    """
    claim, experiment = as_claim(claim, _require_model(model)), ""
    if claim.set_side and isinstance(model, MixedCDN):
        model, experiment = randomised(model, claim.set_side), f"Here {claim.set_side} is set at random."
    found = check(PictureRequest(model, with_side_randomised(claim), pair))
    if (picture := found.picture) is None:
        raise QueryError(found.fault)
    a, b, given = (
        ", ".join(map(str, part)) for part in (found.claim.a, found.claim.b, found.claim.conditions)
    )
    under = clipped(given and f"given {given}", MAX_PANEL_CONDITIONS)
    panels = [
        surface_element(found.surfaces[key], [title, under], (170, 170), bar=key != "joint").opts(
            yaxis="left" if key == "joint" else None, backend="bokeh"
        )
        for key, title in panel_titles(picture).items()
    ]
    heading = f"{a} ⊥ {b}{given and ' | '}{given}"
    caption = [heading, experiment, picture.gap.sentence, found.remark, picture.caption]
    return _displayable(captioned(panels, caption))


@with_conditions
def plot_beliefs(
    model: Model, given: Points | None = None, *, variables: Names = (), **conditions: Unpack[Conditions]
) -> hv.Layout:
    """Plot each variable's distribution given the evidence, as bars or a curve.

    Parameters
    ----------
    model
        Any model.
    {conditions}
    variables
        Those to draw; by default the first 24 that the evidence does not name a value for.

    Examples
    --------
    >>> import cdn_core as cdn, explorer
    >>> model = cdn.random_model(cdn.parse_graph("dag { A -> C <- B }"), levels=2, rng=0)
    >>> len(explorer.plot_beliefs(model, {"C": 1}))
    2
    """
    model, condition, known = _conditioned(model, given, conditions)
    beliefs, names, notes = model.beliefs_given(condition), as_names(variables, QueryError), []
    require_known(names, model.variables, QueryError)
    if not names:
        fixed = {*EventReader.of(model).values(given, "given"), *getattr(model, "interventions", ())}
        names = tuple(name for name in model.variables if name not in fixed)
        if len(names) > MAX_BELIEFS:
            notes.append(f"These are {MAX_BELIEFS} of {len(names)} variables; name others with variables=.")
            names = names[:MAX_BELIEFS]
    if not names:
        raise QueryError("Every variable is given, so there is no belief to draw.")
    panels = [_belief_panel(name, beliefs[name], known) for name in names]
    return _displayable(captioned(panels, [f"Beliefs given {known or 'no evidence'}", *notes]))


def plot_effect(
    model: MixedCDN,
    x: Names,
    y: Names,
    given: Names = (),
    effect: EffectKind = "total",
    *,
    at: Points | None = None,
    at_most: Points | None = None,
    exposure: str | None = None,
    outcome: str | None = None,
    level: str | None = None,
) -> hv.Layout:
    """Plot what doing, seeing and adjusting give: the outcome's distribution, and its mean by exposure.

    Parameters
    ----------
    model, x, y, given, effect, at, at_most, exposure, outcome, level
        As for `cdn_core.effect_curves`.

    Examples
    --------
    >>> import cdn_core as cdn, explorer
    >>> model = cdn.random_model(cdn.parse_graph("dag { X <- Z -> Y; X -> Y }"), levels=2, rng=0)
    >>> len(explorer.plot_effect(model, "X", "Y", given="Z"))
    2
    """
    shown: dict[str, Any] = {"exposure": exposure, "outcome": outcome, "level": level}
    found = effect_curves(model, x, y, given, effect, at=at, at_most=at_most, **shown)
    across, up, keys = found.x_axis, found.y_axis, get_args(CurveName)

    def written(name: str, value: float) -> str:
        sign = "≤" if at_most is not None and name in at_most else "="
        return (
            f"{name} {sign} {model.levels[name][int(value)] if name in model.levels else format(value, 'g')}"
        )

    setting, sample = (
        ", ".join(written(*each) for each in own.items()) for own in (found.at, found.selection)
    )
    adjusted = in_words(as_names(given), whole=True)
    heading = f"The {effect} effect of {in_words(list(found.at))} on {up.name}, at {setting}"
    adjustment = adjusted and f"Adjusted for {adjusted}."
    caption = [
        heading,
        adjustment,
        sample and f"Seeing and adjusting are in the sample with {sample}; doing is in the whole population.",
        sample and "Selection may shift the curves, so compare their slopes." * (effect == "direct"),
        *(f"{TITLES[name]}: {mean_in_words(name, found)}." for name in found.curves),
        *(f"{TITLES[name]}: {fault}" for name, fault in found.faults.items()),
        "Approximate: ±, bands and bars give the error." * found.approximate,
    ]
    densities: Functions = {name: (TITLES[name], curve.pdf) for name, curve in found.curves.items()}
    means: Functions = {name: (TITLES[name], curve.means) for name, curve in found.curves.items()}
    mean = f"mean {'level ' * bool(up.levels)}of {up.name}" if found.level is None else f"P({found.level})"
    height = "probability" if up.levels else "density"
    panels = [
        overlay_element(up, densities, height, keys, [heading], from_zero=True, legend=False),
        overlay_element(across, means, mean, keys, [adjustment, sample and f"In the sample, {sample}."]),
    ]
    return _displayable(captioned(panels, caption))


def _require_model(model: Any) -> Any:
    if not isinstance(model, Model):
        raise QueryError(
            f"A plot needs a model, got {type_in_words(model)}. For a graph, random_model gives one."
        )
    return model


def _conditioned(model: Model, given: Points | None, conditions: Conditions) -> tuple[Model, Event, str]:
    """The model that do leaves, the other conditions as an event, and all of them in writing."""
    model = intervened(_require_model(model), given, conditions)
    condition = one_point(EventReader.of(model).conditions(given, **conditions))
    done = one_point(EventReader.of(model).values(getattr(model, "interventions", None), "do"))
    setting, seen = (
        ", ".join(describe(name, role, model.levels.get(name)) for name, role in event.items())
        for event in (done, condition)
    )
    return model, condition, ", ".join(filter(None, [setting and f"do({setting})", seen]))


def _belief_panel(name: str, belief: Belief, known: str) -> hv.Overlay:
    caption: Sequence[str]
    if isinstance(belief, DiscreteBelief):
        axis, values, label = Axis.of_levels(name, belief.levels), belief.probabilities, "probability"
        caption, top = [], 1.0
    elif belief.density is None:
        axis, values, label = (
            Axis.of_levels(name, tuple(f"{x:g}" for x in belief.atoms)),
            np.array([*belief.atoms.values()]),
            "probability",
        )
        caption, top = [], 1.0
    else:
        axis, values, label = Axis(name, belief.x), belief.pdf, "density"
        caption, top = [str(belief)], float(values.max(initial=0, where=np.isfinite(values))) or 1.0
    error = f"Each {label} ± {rounded_up(belief.error):g}" * (belief.error > NEGLIGIBLE_ERROR * top)
    drawn = curves(axis, {label: values}, label, (0, top), numbered=True)
    under = clipped(known and f"Given {known}", MAX_PANEL_CONDITIONS)
    return profile_element(drawn, [under, *caption, error], (185, 125))


def _displayable(plot: Any) -> Any:
    """In a notebook, put Bokeh's scripts in the output of the first cell that plots, so none is fetched.

    Running that cell again clears its output, so it gets them again.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        request = kernel.get_parent()
        cell, run = request.get("metadata", {}).get("cellId"), request.get("msg_id")
        if not _loading_cells or (
            cell is not None and _loading_cells[0] == cell and _loading_cells[1] != run
        ):
            _loading_cells[:] = cell, run
            hv.extension("bokeh", inline=True, logo=False)
    if _inline_style_sheets not in Viewable._preprocessing_hooks:
        Viewable._preprocessing_hooks.append(_inline_style_sheets)
    return plot


def _inline_style_sheets(_view: object, root: Any) -> None:
    """Panel does this for its own displays, but not for HoloViews', which would fetch four from outside."""
    if state.curdoc and state.curdoc.session_context:  # a served page, such as that of `explore`
        return
    for model in root.select({"type": UIElement}):
        patch_inline_stylesheets(model)
