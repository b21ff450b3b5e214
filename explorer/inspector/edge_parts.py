"""The edges of a mixed model: a bidirected edge's copula, and an arrow's weights."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.factors.catalogue import FAMILIES
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from explorer.inspector.fields import accuracy, heading, note, strength
from explorer.inspector.formulas import copula_formula, marginal_formula
from explorer.inspector.render_context import RenderContext
from explorer.inspector.subject import Subject
from explorer.inspector.variable_part import confounding, parameter_rows
from explorer.shell import typeset
from explorer.state.edits.conversions import reverse
from explorer.state.edits.model_edits import (
    change_part,
    choose_cover,
    choose_family,
    mixed,
)
from explorer.views.confirmation import offer
from explorer.views.terms import Terms

COPULAS = {family: FAMILIES[f"copula-{family}"] for family in COPULA_FAMILIES}


def copula_part(context: RenderContext, subject: Subject) -> Node:
    """One of the copulas that hold the selected edge, and the choice of cover."""
    model, form, index = mixed(context.document), context.form, subject.copula
    copula, terms = model.copulas[index], Terms(context.document)
    title = terms.causes[index].factor
    family = form.select("family", "Family", COPULAS, copula.family, context.edit(choose_family, [index]))
    others = {other: terms.causes[other].factor for other in subject.copulas}
    picker = form.select("copula", "Copula", others, index, partial(context.memory.choose, "copula"))
    shared = [name for name in copula.variables if len(terms.causes_of[name]) > 1]
    return [
        heading(
            context,
            h.p[typeset.math(typeset.name(title)), " joins ", typeset.math(typeset.names(copula.variables))],
            family,
            len(others) > 1 and [picker, note(f"{len(others)} copulas hold this edge.")],
        ),
        copula_formula(title, copula, context.of),
        strength(context, copula, context.edit(change_part, index)),
        accuracy(copula),
        bool(shared) and _sharing_note(shared),
        _cover(context),
    ]


def _sharing_note(shared: list[str]) -> Node:
    power = typeset.math(typeset.symbol("u", None, ["1/", h.i["d"]]))
    return note(
        "This is the copula's own τ. Other copulas share ",
        typeset.math(typeset.names(shared)),
        ", so it is read at ",
        power,
        ", which weakens the dependence in the model.",
    )


def _cover(context: RenderContext) -> Node:
    graph = mixed(context.document).graph
    if all(set(graph.spouses(a)).isdisjoint(graph.spouses(b)) for a, b in graph.bidirected):
        return None  # with no triangle, the edges are the maximal cliques
    options = {"edges": "On edges", "cliques": "On maximal cliques"}
    cover, choose = MixedEditor(mixed(context.document)).cover(), context.edit_aside(choose_cover)
    return [
        h.h3["All copulas"],
        context.form.segmented("cover", "Where the copulas are", options, cover, choose),
    ]


def arrow_part(context: RenderContext, tail: str, head: str) -> Node:
    """What the head's marginal makes of the tail."""
    form, arrow = context.form, typeset.math(typeset.name(tail), " → ", typeset.name(head))
    select = partial(context.workspace.select, [head])
    return [
        heading(
            context,
            h.p["Arrow ", arrow],
            h.div(".row")[
                form.button("reverse", "Reverse", partial(reverse_arrows, context, [(tail, head)]))
            ],
            form.button("head", ["Edit ", typeset.math(typeset.name(head))], select, class_="link"),
        ),
        marginal_formula(head, mixed(context.document), context.of),
        parameter_rows(context, head, tail),
        confounding(context, head),
    ]


def reverse_arrows(context: RenderContext, arrows: list[tuple[str, str]]) -> None:
    """Reverse arrows, and keep them selected."""
    either_way = (ends for arrow in arrows for ends in (arrow, arrow[::-1]))
    context.workspace.select(edge_id("directed", *ends) for ends in either_way)
    question = "Reverse the arrow?" if len(arrows) == 1 else "Reverse the arrows?"
    offer(context.workspace, question, "Reverse", partial(reverse, arrows=arrows))
