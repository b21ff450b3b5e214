"""A variable: its name, its kind and its levels."""

import math
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.factors.table import DEFAULT_LEVELS
from cdn_core.formats.limits import MAX_NAME
from cdn_core.models.cdn import CDN
from cdn_core.models.cdn_editing import tables_on
from explorer.edits import levels as edits
from explorer.edits.drawing import add_factor, toggle_latent
from explorer.inspector.controls import heading, name_field, note, paged
from explorer.inspector.desk import Desk
from explorer.inspector.marginal import marginal_rows
from explorer.shell import typeset

LEVELS_A_PAGE = 20
OUTER_REACH = 4.0
"""How far from 0 the sliders of the first and last cutpoints reach, at the least."""


def variable_part(desk: Desk, name: str) -> Node:
    """In a CDN it ends with the variable's factors; in a mixed model, with its conditional marginal."""
    model = desk.document.model
    return [
        heading(desk, name_field(desk, name), kind_switch(desk, [name]), latent_switch(desk, [name])),
        name in model.levels and _levels(desk, name),
        _factors(desk, model, name) if isinstance(model, CDN) else marginal_rows(desk, name),
    ]


def kind_switch(desk: Desk, names: list[str]) -> Node:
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


def latent_switch(desk: Desk, names: list[str]) -> Node:
    """Ticked if all of the variables are latent."""
    latent, toggle = desk.document.model.graph.latent.issuperset(names), desk.edit(toggle_latent, names)
    return desk.form.checkbox("latent", "Latent (never observed)", latent, lambda _: toggle())


def _levels(desk: Desk, name: str) -> Node:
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


def _factors(desk: Desk, model: CDN, name: str) -> Node:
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
