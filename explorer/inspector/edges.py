"""The edges of a mixed model: a bidirected edge's copula, and an arrow's weights."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.factors.catalogue import FAMILIES
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from cdn_core.graphs.pictures.diagram import edge_id
from cdn_core.models.mixed.editing import cover_of
from explorer.edits.converting import reverse
from explorer.edits.tuning import change_copula, choose_copula_family, choose_cover, mixed
from explorer.inspector.controls import accuracy, heading, note, strength
from explorer.inspector.desk import Desk
from explorer.inspector.formulas import copula_formula, marginal_formula
from explorer.inspector.marginal import confounding, parameter_rows
from explorer.inspector.subject import Subject
from explorer.shell import typeset
from explorer.views.lossy import offer
from explorer.views.terms import Terms

COPULAS = {family: FAMILIES[f"copula-{family}"] for family in COPULA_FAMILIES}


def copula_part(desk: Desk, subject: Subject) -> Node:
    """One of the copulas that hold the selected edge, and the choice of cover."""
    model, form, index = mixed(desk.document), desk.form, subject.copula
    copula, terms = model.copulas[index], Terms(desk.document)
    title = terms.causes[index].factor
    family = form.select("family", "Family", COPULAS, copula.family, desk.edit(choose_copula_family, [index]))
    others = {other: terms.causes[other].factor for other in subject.copulas}
    holders = form.select("copula", "Copula", others, index, partial(desk.memory.choose, "copula"))
    shared = [name for name in copula.variables if len(terms.causes_of[name]) > 1]
    return [
        heading(
            desk,
            h.p[typeset.math(typeset.name(title)), " joins ", typeset.math(typeset.names(copula.variables))],
            family,
            len(others) > 1 and [holders, note(f"{len(others)} copulas hold this edge.")],
        ),
        copula_formula(title, copula, desk.of),
        strength(desk, copula, desk.edit(change_copula, index)),
        accuracy(copula),
        bool(shared) and _dilution(shared),
        _cover(desk),
    ]


def _dilution(shared: list[str]) -> Node:
    power = typeset.math(typeset.symbol("u", None, ["1/", h.i["d"]]))
    return note(
        "This is the copula's own τ. Other copulas share ",
        typeset.math(typeset.names(shared)),
        ", so it is read at ",
        power,
        ", which weakens the dependence in the model.",
    )


def _cover(desk: Desk) -> Node:
    graph = mixed(desk.document).graph
    if all(set(graph.spouses(a)).isdisjoint(graph.spouses(b)) for a, b in graph.bidirected):
        return None  # with no triangle, the edges are the maximal cliques
    options = {"edges": "On edges", "cliques": "On maximal cliques"}
    cover, choose = cover_of(mixed(desk.document)), desk.edit_aside(choose_cover)
    return [
        h.h3["All copulas"],
        desk.form.segmented("cover", "Where the copulas are", options, cover, choose),
    ]


def arrow_part(desk: Desk, tail: str, head: str) -> Node:
    """What the head's marginal makes of the tail."""
    form, arrow = desk.form, typeset.math(typeset.name(tail), " → ", typeset.name(head))
    select = partial(desk.workspace.select, [head])
    return [
        heading(
            desk,
            h.p["Arrow ", arrow],
            h.div(".row")[form.button("reverse", "Reverse", partial(turn, desk, [(tail, head)]))],
            form.button("head", ["Edit ", typeset.math(typeset.name(head))], select, class_="link"),
        ),
        marginal_formula(head, mixed(desk.document), desk.of),
        parameter_rows(desk, head, tail),
        confounding(desk, head),
    ]


def turn(desk: Desk, arrows: list[tuple[str, str]]) -> None:
    """Reverse arrows, and keep them selected."""
    either_way = (ends for arrow in arrows for ends in (arrow, arrow[::-1]))
    desk.workspace.select(edge_id("directed", *ends) for ends in either_way)
    question = "Reverse the arrow?" if len(arrows) == 1 else "Reverse the arrows?"
    offer(desk.workspace, question, "Reverse", partial(reverse, arrows=arrows))
