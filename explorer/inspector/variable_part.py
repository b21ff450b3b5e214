"""A variable: its name, its kind and its levels.

A variable's conditional marginal in a mixed model.
"""

import math
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.editing.cdn_edits import tables_on
from cdn_core.factors.parameters import Parameter
from cdn_core.factors.table import DEFAULT_LEVELS
from cdn_core.formats.limits import MAX_NAME
from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import MARGINALS, kind_of, marginal_kinds
from cdn_core.models.mixed.experts import Experts, with_expert_count
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.probability_table import ProbabilityTable
from explorer.inspector.fields import heading, name_field, note, paged, sliders
from explorer.inspector.formulas import marginal_formula
from explorer.inspector.render_context import RenderContext
from explorer.inspector.table_editor import grid
from explorer.shell import typeset
from explorer.state.edits import model_edits as edits
from explorer.state.edits.graph_edits import add_factor, toggle_latent
from explorer.state.edits.model_edits import change_marginal, choose_marginal, mixed

MAX_EXPERTS = 6


def marginal_rows(desk: RenderContext, name: str) -> Node:
    """The kind of marginal, its formula and its parameters."""
    model = mixed(desk.document)
    marginal = model.marginals[name]
    kinds = {key: MARGINALS[key] for key in marginal_kinds(model, name)}
    return [
        desk.form.select("marginal", "Marginal", kinds, kind_of(marginal), desk.edit(choose_marginal, name)),
        marginal_formula(name, model, desk.of),
        isinstance(marginal, Experts) and _expert_count(desk, name, marginal),
        parameter_rows(desk, name),
        confounding(desk, name),
    ]


def confounding(desk: RenderContext, name: str) -> Node:
    """Why the marginal is written with do(…), where it is."""
    shared = confounded_ancestors(mixed(desk.document).graph, name)
    return bool(shared) and note(
        [
            typeset.math(typeset.name(name)),
            " shares a hidden cause with its ancestor ",
            typeset.math(typeset.name(shared[0])),
        ],
        ". So this holds under do(…), when its parents are set from outside, but not when "
        "they are only observed.",
    )


def parameter_rows(desk: RenderContext, name: str, parent: str | None = None) -> Node:
    """The controls of a variable's marginal, or only those that concern one ``parent``."""
    model, change = mixed(desk.document), desk.edit(change_marginal, name)
    marginal = model.marginals[name]
    if isinstance(marginal, ProbabilityTable):
        return grid(desk, name, [*marginal.parents, name], marginal.probabilities, change)
    picker, parameters = _on_show(desk, marginal)
    counted = [other for other in marginal.parents if other in model.levels and parent in (None, other)]
    remark = note(
        "A level of ", typeset.math(typeset.names(counted)), " counts as its place: 0, 1, and so on."
    )
    return [
        picker,
        sliders(desk, [one for one in parameters if parent is None or parent in one.variables], change),
        bool(counted) and remark,
    ]


def _on_show(desk: RenderContext, marginal: Marginal) -> tuple[Node, tuple[Parameter, ...]]:
    """Of a mixture, one expert's parameters at a time, with the buttons that choose the expert."""
    parameters = marginal.parameters()
    if not isinstance(marginal, Experts):
        return None, parameters
    count = len(marginal.intercepts)
    chosen, size = desk.memory.chosen("expert", count), len(parameters) // count
    options = {index: str(index + 1) for index in range(count)}
    buttons = desk.form.segmented("expert", "Expert", options, chosen, partial(desk.memory.choose, "expert"))
    picker = h.div(".field", data_row="expert")[h.span(".caption")["Edit expert"], buttons]
    return picker, parameters[chosen * size : (chosen + 1) * size]


def _expert_count(desk: RenderContext, name: str, experts: Experts) -> Node:
    present = len(experts.intercepts)
    options = {count: str(count) for count in sorted({*range(1, MAX_EXPERTS + 1), present})}
    resize = desk.edit(change_marginal, name, with_expert_count)
    return desk.form.select("experts", "Experts", options, present, resize)


LEVELS_A_PAGE = 20
OUTER_REACH = 4.0
"""How far from 0 the sliders of the first and last cutpoints reach, at the least."""


def variable_part(desk: RenderContext, name: str) -> Node:
    """In a CDN it ends with the variable's factors; in a mixed model, with its conditional marginal."""
    model = desk.document.model
    return [
        heading(desk, name_field(desk, name), kind_switch(desk, [name]), latent_switch(desk, [name])),
        name in model.levels and _levels(desk, name),
        _factors(desk, model, name) if isinstance(model, CDN) else marginal_rows(desk, name),
    ]


def kind_switch(desk: RenderContext, names: list[str]) -> Node:
    """Continuous or ordinal. Neither is pressed if the variables differ."""
    continuous = [name for name in names if name not in desk.document.model.levels]
    kind = "continuous" if continuous == names else "" if continuous else "ordinal"

    def choose(chosen: str) -> None:
        if chosen == "ordinal":
            desk.edit_aside(edits.make_ordinal, continuous, DEFAULT_LEVELS)()
        else:
            desk.edit_aside(edits.make_continuous, names)()

    options = {"continuous": "Continuous", "ordinal": "Ordinal"}
    return desk.form.segmented("scale-kind", "Kind of variable", options, kind, choose)


def latent_switch(desk: RenderContext, names: list[str]) -> Node:
    """Ticked if all of the variables are latent."""
    latent, toggle = desk.document.model.graph.latent.issuperset(names), desk.edit(toggle_latent, names)
    return desk.form.checkbox("latent", "Latent (never observed)", latent, lambda _: toggle())


def _levels(desk: RenderContext, name: str) -> Node:
    model, form = desk.document.model, desk.form
    levels = model.levels[name]
    cuts = _cutpoints(model, name) if isinstance(model, CDN) else ()
    pager, shown = paged(desk, "Levels", len(levels), LEVELS_A_PAGE)

    def button(key: str, index: int, sign: str, label: str, enabled: bool, *edit: object) -> Node:
        label = label.format(levels[index])
        handler = desk.edit(*edit)  # type: ignore[arg-type]
        attributes = {"class_": "quiet", "aria_label": label, "title": label, "disabled": not enabled}
        return form.button(f"{key}:{index}", sign, handler, **attributes)

    def row(k: int) -> Node:
        rename, label = desk.edit(edits.rename_level, name, k), f"Name of level {k + 1}"
        return h.div(".level", data_row=f"level:{k}")[
            form.text(f"level:{k}", None, levels[k], rename, aria_label=label, maxlength=MAX_NAME),
            button("earlier", k, "↑", "Move {} earlier", k > 0, edits.move_level, name, k, k - 1),
            button("later", k, "↓", "Move {} later", k < len(levels) - 1, edits.move_level, name, k, k + 1),
            button("drop", k, "×", "Remove {}", len(levels) > 2, edits.remove_level, name, k),
        ]

    def cut(k: int) -> Node:
        label, move = f"{levels[k]} ends at", desk.edit(edits.set_cutpoint, name, k)
        # One scale for all, so that the handles stand in the cutpoints' order.
        reach = max(OUTER_REACH, *(math.ceil(abs(each)) for each in cuts))
        return form.slider(f"cutpoint:{k}", label, cuts[k], (-reach, reach), move)

    add = form.button("add-level", "Add a level", desk.edit(edits.add_level, name), class_="link")
    return [
        h.div(".row.section", data_row="levels")[h.h3(".grow")["Levels, lowest first"], add],
        pager,
        map(row, shown),
        bool(cuts) and [h.h3["Cutpoints"], [cut(k) for k in shown if k < len(cuts)]],
    ]


def _cutpoints(model: CDN, name: str) -> tuple[float, ...]:
    """The variable's cutpoints, unless all of its factors are tables, which do not read them."""
    factors = sum(name in factor.variables for factor in model.all_factors.values())
    return model.ordinal[name].cutpoints if factors > len(tables_on(model, name)) else ()


def _factors(desk: RenderContext, model: CDN, name: str) -> Node:
    def link(key: str) -> Node:
        term = typeset.call(typeset.name(key), typeset.names(model.factors[key].variables))
        select = partial(desk.workspace.select, [key])
        return desk.form.button(f"factor:{key}", typeset.math(term), select, class_="link")

    own = [key for key, factor in model.factors.items() if name in factor.variables]
    default = "cut from a standard normal" if name in model.levels else "standard normal"
    add = desk.form.button("add-factor", "Add one of its own", desk.edit(add_factor, [name]), class_="link")
    return [
        h.div(".row.section", data_row="factors")[h.h3(".grow")["Factors"], add],
        h.div(".row.wrap")[map(link, own)] if own else note(f"It has none, and so it is {default}."),
    ]
