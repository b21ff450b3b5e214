"""The inspector for a selection that is no single node: a copula's edges, an arrow, or several parts."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from cdn_core.factors.factor import Family
from cdn_core.models.cdn import CDN
from explorer.inspector.fields import RenderContext, accuracy, heading, note, strength
from explorer.inspector.formulas import copula_formula, marginal_formula
from explorer.inspector.subject import Subject
from explorer.inspector.variable_part import confounding, latent_switch, parameter_rows, type_switch
from explorer.shell import typeset
from explorer.state.edits.graph_edits import add_factor, delete, join_all, reverse
from explorer.state.edits.model_edits import (
    change_part,
    choose_cover,
    choose_family,
    make_ordinal,
    mixed,
)
from explorer.state.parts import EdgePart, link_of
from explorer.views.confirmation import offer
from explorer.views.graph_comparison import reversal_in_words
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
    cover, choose = MixedEditor(mixed(context.document)).cover(), context.edit_in_background(choose_cover)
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
                form.button("reverse", "Reverse", partial(_reverse_arrows, context, [(tail, head)]))
            ],
            form.button("head", ["Edit ", typeset.math(typeset.name(head))], select, class_="link"),
        ),
        marginal_formula(head, mixed(context.document), context.of),
        parameter_rows(context, head, tail),
        confounding(context, head),
    ]


def _reverse_arrows(context: RenderContext, arrows: list[tuple[str, str]]) -> None:
    """Reverse arrows, and keep them selected."""
    either_way = (ends for arrow in arrows for ends in (arrow, arrow[::-1]))
    context.workspace.select(edge_id("directed", *ends) for ends in either_way)
    question = "Reverse the arrow?" if len(arrows) == 1 else "Reverse the arrows?"
    offer(context.workspace, question, "Reverse", partial(reverse, arrows=arrows), remark=reversal_in_words)


def several_parts(context: RenderContext, parts: Sequence[str]) -> Node:
    """A section for each kind of part among them, and Delete."""
    model = context.document.model
    links = [link for part in parts if (link := link_of(model.graph, part))]
    return [
        _variables(context, [part for part in parts if part in model.graph.index]),
        isinstance(model, CDN) and _factors(context, model, {*parts, *(link.source for link in links)}),
        not model.graph.kind.has_factors and _edges(context, links),
        h.div(".row.section")[
            context.form.button("delete", f"Delete all {len(parts)}", context.edit(delete, parts))
        ],
    ]


def _variables(context: RenderContext, names: list[str]) -> Node:
    if not names:
        return None
    if context.document.graph_kind.has_factors:
        join = context.form.button("join", "Join by a factor", context.edit(add_factor, names))
    elif "bidirected" in context.document.graph_kind.edges:
        join = context.form.button("join", "Join each two by ↔", context.edit_in_background(join_all, names))
    else:
        join = None
    types = context.document.model.types
    binary = context.form.button("binary", "Make binary", context.edit_in_background(make_ordinal, names, 2))
    return [
        _title(len(names), "variable"),
        type_switch(context, names),
        latent_switch(context, names),
        h.div(".row.wrap")[
            any(len(types[name].levels) != 2 for name in names) and binary, len(names) > 1 and join
        ],
    ]


def _factors(context: RenderContext, model: CDN, parts: Collection[str]) -> Node:
    families = {
        key: family_of(f) for key, f in model.factors.items() if key in parts and isinstance(f, Family)
    }
    return _family(context, "factor", FAMILIES, families)


def _edges(context: RenderContext, links: Sequence[EdgePart]) -> Node:
    arrows = [(link.source, link.target) for link in links if link.kind == "directed"]
    arcs = {frozenset(link[1:]) for link in links if link.kind == "bidirected"}
    families = {
        index: copula.family
        for index, copula in enumerate(mixed(context.document).copulas)
        if any(frozenset(pair) in arcs for pair in combinations(copula.variables, 2))
    }
    flip = h.div(".row")[context.form.button("reverse", "Reverse", partial(_reverse_arrows, context, arrows))]
    return [
        _family(context, "copula", COPULAS, families),
        bool(arrows) and [_title(len(arrows), "arrow"), flip],
    ]


def _family(
    context: RenderContext, noun: str, options: Mapping[str, str], families: Mapping[Any, str]
) -> Node:
    """One list that sets the family of all the selected factors, or copulas."""
    if not families:
        return None
    choose = context.edit_in_background(choose_family, list(families))
    shown, *others = set(families.values())
    if others:
        shown, options = "", {"": "Various", **options}
    select = context.form.select("family", "Family", options, shown, lambda key: key and choose(key))
    return [_title(len(families), noun), select]


def _title(count: int, noun: str) -> Node:
    return h.h3[typeset.counted(count, noun)]
