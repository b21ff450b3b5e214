"""A factor of a CDN or of a factor graph."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from cdn_core.editing.editor import editor_of
from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.factors.copula import MARGINALS, Copula
from cdn_core.factors.factor import Family
from cdn_core.factors.table import Table
from cdn_core.models.markov_network import Potential
from explorer.inspector.fields import RenderContext, accuracy, heading, name_field, note, sliders, strength
from explorer.inspector.formulas import factor_formula
from explorer.inspector.table_editor import grid
from explorer.shell import typeset
from explorer.state.edits.graph_edits import connect, delete
from explorer.state.edits.model_edits import change_part, choose_family


def factor_part(context: RenderContext, name: str) -> Node:
    """Its name, family, formula, parameters and arguments."""
    factor = editor_of(context.document.model).parts()[name]
    if isinstance(factor, Potential):
        rows = name_field(context, name), _arguments(context, name, factor)
        return [heading(context, *rows), _table(context, name, factor)]
    if not isinstance(factor, Family):
        return note(f"{name} is of the family {type(factor).__name__}, which can be edited only in Python.")
    family = context.form.select(
        "family", "Family", FAMILIES, family_of(factor), context.edit(choose_family, [name])
    )
    return [
        heading(context, name_field(context, name), family, _arguments(context, name, factor)),
        context.form.memoised(
            "formula",
            (name, factor.variables, factor._formula(), context.of.by_number),
            partial(factor_formula, name, factor, context.of),
        ),
        _parameters(context, name, factor),
        accuracy(factor),
        _remarks(context, factor),
    ]


def _parameters(context: RenderContext, name: str, factor: Family) -> Node:
    change = context.edit(change_part, name)
    if isinstance(factor, Table):
        return _table(context, name, factor)
    if not isinstance(factor, Copula):
        return sliders(context, factor.parameters(), change)
    rows, parameters = [strength(context, factor, change)], factor.parameters()
    for index, (variable, marginal) in enumerate(zip(factor.variables, factor.marginals, strict=True)):
        caption = ["marginal ", typeset.math(context.of("H", variable))]
        options = MARGINALS | {marginal.name: MARGINALS.get(marginal.name, marginal.name)}
        choose = partial(change, Copula.with_marginal, variable)
        own = [parameter for parameter in parameters if parameter.key.startswith(f"marginal.{index}.")]
        rows.append(context.form.select(f"marginal:{index}", caption, options, marginal.name, choose))
        rows.append(sliders(context, own, change))
    return rows


def _table(context: RenderContext, name: str, factor: Table | Potential) -> Node:
    term = typeset.call(typeset.name(name), typeset.names(factor.variables))
    return grid(context, name, factor, term if isinstance(factor, Potential) else ["Masses of ", term])


def _arguments(context: RenderContext, name: str, factor: Family | Potential) -> Node:
    model, form = context.document.model, context.form

    def cross(variable: str) -> Node:
        label = f"Remove {variable} from {name}"
        remove = context.edit(delete, [edge_id("plain", name, variable)])
        return form.button(f"remove:{variable}", "×", remove, class_="quiet", aria_label=label, title=label)

    def chip(variable: str) -> Node:
        shown = h.span(".clipped")[typeset.math(typeset.name(variable))]
        return h.span(".chip")[shown, len(factor.variables) > 1 and crosses[variable]]

    def add(variable: str) -> None:
        if variable:
            context.edit(connect, name, variable, "plain")()

    others = {variable: variable for variable in model.variables if variable not in factor.variables}
    more = form.select("argument", None, {"": "Add", **others}, "", add, aria_label="Add an argument")
    crosses = {variable: cross(variable) for variable in factor.variables}
    return form.memoised(
        "arguments",
        (list(crosses.items()), more),
        lambda: h.div(".row.wrap.arguments", role="group", aria_label="Arguments")[
            map(chip, factor.variables), bool(others) and more
        ],
    )


def _remarks(context: RenderContext, factor: Family) -> Node:
    ordinal = [name for name in factor.variables if context.document.model.types[name].discrete]
    return [
        factor.tied and note("All its mass is on the diagonal: it has a CDF and samples, but no density."),
        bool(ordinal)
        and not isinstance(factor, Table)
        and note("This factor is read at the cutpoints of ", typeset.math(typeset.names(ordinal)), "."),
    ]
