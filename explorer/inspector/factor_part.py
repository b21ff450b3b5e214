"""A factor of a CDN."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from cdn_core.factors.catalogue import FAMILIES, MARGINALS, family_of
from cdn_core.factors.copula import Copula
from cdn_core.factors.factor import Family
from cdn_core.factors.table import Table
from explorer.inspector.fields import accuracy, heading, name_field, note, sliders, strength
from explorer.inspector.formulas import factor_formula
from explorer.inspector.render_context import RenderContext
from explorer.inspector.table_editor import grid
from explorer.shell import typeset
from explorer.state.edits.graph_edits import connect, delete
from explorer.state.edits.model_edits import change_factor, choose_family, plain


def factor_part(desk: RenderContext, name: str) -> Node:
    """Its name, family, formula, parameters and arguments."""
    factor = plain(desk.document).factors[name]
    if not isinstance(factor, Family):
        return note(f"{name} is of the family {type(factor).__name__}, which can be edited only in Python.")
    family = desk.form.select(
        "family", "Family", FAMILIES, family_of(factor), desk.edit(choose_family, [name])
    )
    return [
        heading(desk, name_field(desk, name), family, _arguments(desk, name, factor)),
        factor_formula(name, factor, desk.of),
        _parameters(desk, name, factor),
        accuracy(factor),
        _remarks(desk, factor),
    ]


def _parameters(desk: RenderContext, name: str, factor: Family) -> Node:
    change = desk.edit(change_factor, name)
    if isinstance(factor, Table):
        return grid(desk, name, factor.variables, factor.pmf, change)
    if not isinstance(factor, Copula):
        return sliders(desk, factor.parameters(), change)
    rows, parameters = [strength(desk, factor, change)], factor.parameters()
    for index, (variable, marginal) in enumerate(zip(factor.variables, factor.marginals, strict=True)):
        caption = ["marginal ", typeset.math(desk.of("H", variable))]
        options = MARGINALS | {marginal.name: MARGINALS.get(marginal.name, marginal.name)}
        choose = partial(change, Copula.with_marginal, variable)
        own = [parameter for parameter in parameters if parameter.key.startswith(f"marginal.{index}.")]
        rows.append(desk.form.select(f"marginal:{index}", caption, options, marginal.name, choose))
        rows.append(sliders(desk, own, change))
    return rows


def _arguments(desk: RenderContext, name: str, factor: Family) -> Node:
    model, form = desk.document.model, desk.form

    def chip(variable: str) -> Node:
        label = f"Remove {variable} from {name}"
        remove = desk.edit(delete, [edge_id("plain", name, variable)])
        cross = form.button(f"remove:{variable}", "×", remove, class_="quiet", aria_label=label, title=label)
        shown = h.span(".clipped")[typeset.math(typeset.name(variable))]
        return h.span(".chip")[shown, len(factor.variables) > 1 and cross]

    def add(variable: str) -> None:
        if variable:
            desk.edit(connect, name, variable, "plain")()

    others = {variable: variable for variable in model.variables if variable not in factor.variables}
    more = form.select("argument", None, {"": "Add", **others}, "", add, aria_label="Add an argument")
    return h.div(".row.wrap.arguments", role="group", aria_label="Arguments")[
        map(chip, factor.variables), bool(others) and more
    ]


def _remarks(desk: RenderContext, factor: Family) -> Node:
    ordinal = [name for name in factor.variables if name in desk.document.model.levels]
    cut = note("This factor is read at the cutpoints of ", typeset.math(typeset.names(ordinal)), ".")
    return [
        factor.tied and note("All its mass is on the diagonal: it has a CDF and samples, but no density."),
        bool(ordinal) and not isinstance(factor, Table) and cut,
    ]
