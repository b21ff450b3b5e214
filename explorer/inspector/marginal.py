"""A variable's conditional marginal in a mixed model."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.factors.parameters import Parameter
from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.models.mixed.editing import MARGINALS, kind_of, marginal_kinds
from cdn_core.models.mixed.expert_count import with_expert_count
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.probability_table import ProbabilityTable
from explorer.edits.tuning import change_marginal, choose_marginal, mixed
from explorer.inspector.controls import note, sliders
from explorer.inspector.desk import Desk
from explorer.inspector.formulas import marginal_formula
from explorer.inspector.grid import grid
from explorer.shell import typeset

MOST_EXPERTS = 6


def marginal_rows(desk: Desk, name: str) -> Node:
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


def confounding(desk: Desk, name: str) -> Node:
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


def parameter_rows(desk: Desk, name: str, parent: str | None = None) -> Node:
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


def _on_show(desk: Desk, marginal: Marginal) -> tuple[Node, tuple[Parameter, ...]]:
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


def _expert_count(desk: Desk, name: str, experts: Experts) -> Node:
    present = len(experts.intercepts)
    options = {count: str(count) for count in sorted({*range(1, MOST_EXPERTS + 1), present})}
    resize = desk.edit(change_marginal, name, with_expert_count)
    return desk.form.select("experts", "Experts", options, present, resize)
