"""The edges of a mixed model: a bidirected edge's copula, and an arrow's weights.

Several parts at once: what can be done to all of them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from cdn_core.factors.factor import Family
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import cover_of
from explorer.inspector.fields import accuracy, heading, note, strength
from explorer.inspector.formulas import copula_formula, marginal_formula
from explorer.inspector.render_context import RenderContext, Subject
from explorer.inspector.variable_part import confounding, kind_switch, latent_switch, parameter_rows
from explorer.shell import typeset
from explorer.state.edits.conversions import reverse
from explorer.state.edits.graph_edits import add_factor, delete, join_all
from explorer.state.edits.model_edits import (
    change_copula,
    choose_copula_family,
    choose_cover,
    choose_family,
    make_ordinal,
    mixed,
)
from explorer.state.parts import EdgePart, link_of
from explorer.views.confirmation import offer
from explorer.views.terms import Terms

COPULAS = {family: FAMILIES[f"copula-{family}"] for family in COPULA_FAMILIES}


def copula_part(desk: RenderContext, subject: Subject) -> Node:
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


def _cover(desk: RenderContext) -> Node:
    graph = mixed(desk.document).graph
    if all(set(graph.spouses(a)).isdisjoint(graph.spouses(b)) for a, b in graph.bidirected):
        return None  # with no triangle, the edges are the maximal cliques
    options = {"edges": "On edges", "cliques": "On maximal cliques"}
    cover, choose = cover_of(mixed(desk.document)), desk.edit_aside(choose_cover)
    return [
        h.h3["All copulas"],
        desk.form.segmented("cover", "Where the copulas are", options, cover, choose),
    ]


def arrow_part(desk: RenderContext, tail: str, head: str) -> Node:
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


def turn(desk: RenderContext, arrows: list[tuple[str, str]]) -> None:
    """Reverse arrows, and keep them selected."""
    either_way = (ends for arrow in arrows for ends in (arrow, arrow[::-1]))
    desk.workspace.select(edge_id("directed", *ends) for ends in either_way)
    question = "Reverse the arrow?" if len(arrows) == 1 else "Reverse the arrows?"
    offer(desk.workspace, question, "Reverse", partial(reverse, arrows=arrows))


def several_parts(desk: RenderContext, parts: Sequence[str]) -> Node:
    """A section for each kind of part among them, and Delete."""
    model = desk.document.model
    links = [link for part in parts if (link := link_of(model.graph, part))]
    return [
        _variables(desk, [part for part in parts if part in model.graph.index]),
        _factors(desk, model, {*parts, *(link.source for link in links)})
        if isinstance(model, CDN)
        else _edges(desk, links),
        h.div(".row.section")[
            desk.form.button("delete", f"Delete all {len(parts)}", desk.edit(delete, parts))
        ],
    ]


def _variables(desk: RenderContext, names: list[str]) -> Node:
    if not names:
        return None
    if desk.document.kind == "cdn":
        join = desk.form.button("join", "Join by a factor", desk.edit(add_factor, names))
    else:
        join = desk.form.button("join", "Join each two by ↔", desk.edit_aside(join_all, names))
    binary = desk.form.button("binary", "Make binary", desk.edit_aside(make_ordinal, names, 2))
    return [
        _title(len(names), "variable"),
        kind_switch(desk, names),
        latent_switch(desk, names),
        h.div(".row.wrap")[binary, len(names) > 1 and join],
    ]


def _factors(desk: RenderContext, model: CDN, parts: Collection[str]) -> Node:
    families = {
        key: family_of(f) for key, f in model.factors.items() if key in parts and isinstance(f, Family)
    }
    choose = desk.edit_aside(choose_family, list(families))
    return bool(families) and [_title(len(families), "factor"), _family(desk, FAMILIES, families, choose)]


def _edges(desk: RenderContext, links: Sequence[EdgePart]) -> Node:
    arrows = [(link.source, link.target) for link in links if link.kind == "directed"]
    arcs = {frozenset(link[1:]) for link in links if link.kind == "bidirected"}
    families = {
        index: copula.family
        for index, copula in enumerate(mixed(desk.document).copulas)
        if any(frozenset(pair) in arcs for pair in combinations(copula.variables, 2))
    }
    choose = desk.edit_aside(choose_copula_family, list(families))
    flip = h.div(".row")[desk.form.button("reverse", "Reverse", partial(turn, desk, arrows))]
    return [
        bool(families) and [_title(len(families), "copula"), _family(desk, COPULAS, families, choose)],
        bool(arrows) and [_title(len(arrows), "arrow"), flip],
    ]


def _family(
    desk: RenderContext,
    options: Mapping[str, str],
    present: Mapping[Any, str],
    choose: Callable[[str], object],
) -> Node:
    first, *others = set(present.values())
    if not others:
        return desk.form.select("family", "Family", options, first, choose)
    return desk.form.select(
        "family", "Family", {"": "Various", **options}, "", lambda key: key and choose(key)
    )


def _title(count: int, noun: str) -> Node:
    return h.h3[f"{count} {noun}{'s' if count > 1 else ''}"]
