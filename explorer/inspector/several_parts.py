"""Several selected parts at once: what can be done to all of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.factors.factor import Family
from cdn_core.models.cdn import CDN
from explorer.inspector.edge_parts import COPULAS, reverse_arrows
from explorer.inspector.render_context import RenderContext
from explorer.inspector.variable_part import latent_switch, type_switch
from explorer.state.edits.graph_edits import add_factor, delete, join_all
from explorer.state.edits.model_edits import (
    choose_family,
    make_ordinal,
    mixed,
)
from explorer.state.parts import EdgePart, link_of


def several_parts(context: RenderContext, parts: Sequence[str]) -> Node:
    """A section for each kind of part among them, and Delete."""
    model = context.document.model
    links = [link for part in parts if (link := link_of(model.graph, part))]
    return [
        _variables(context, [part for part in parts if part in model.graph.index]),
        _factors(context, model, {*parts, *(link.source for link in links)})
        if isinstance(model, CDN)
        else _edges(context, links),
        h.div(".row.section")[
            context.form.button("delete", f"Delete all {len(parts)}", context.edit(delete, parts))
        ],
    ]


def _variables(context: RenderContext, names: list[str]) -> Node:
    if not names:
        return None
    if context.document.graph_kind.has_factors:
        join = context.form.button("join", "Join by a factor", context.edit(add_factor, names))
    else:
        join = context.form.button("join", "Join each two by ↔", context.edit_aside(join_all, names))
    binary = context.form.button("binary", "Make binary", context.edit_aside(make_ordinal, names, 2))
    return [
        _title(len(names), "variable"),
        type_switch(context, names),
        latent_switch(context, names),
        h.div(".row.wrap")[binary, len(names) > 1 and join],
    ]


def _factors(context: RenderContext, model: CDN, parts: Collection[str]) -> Node:
    families = {
        key: family_of(f) for key, f in model.factors.items() if key in parts and isinstance(f, Family)
    }
    choose = context.edit_aside(choose_family, list(families))
    return bool(families) and [_title(len(families), "factor"), _family(context, FAMILIES, families, choose)]


def _edges(context: RenderContext, links: Sequence[EdgePart]) -> Node:
    arrows = [(link.source, link.target) for link in links if link.kind == "directed"]
    arcs = {frozenset(link[1:]) for link in links if link.kind == "bidirected"}
    families = {
        index: copula.family
        for index, copula in enumerate(mixed(context.document).copulas)
        if any(frozenset(pair) in arcs for pair in combinations(copula.variables, 2))
    }
    choose = context.edit_aside(choose_family, list(families))
    flip = h.div(".row")[context.form.button("reverse", "Reverse", partial(reverse_arrows, context, arrows))]
    return [
        bool(families) and [_title(len(families), "copula"), _family(context, COPULAS, families, choose)],
        bool(arrows) and [_title(len(arrows), "arrow"), flip],
    ]


def _family(
    context: RenderContext,
    options: Mapping[str, str],
    present: Mapping[Any, str],
    choose: Callable[[str], object],
) -> Node:
    first, *others = set(present.values())
    if not others:
        return context.form.select("family", "Family", options, first, choose)
    return context.form.select(
        "family", "Family", {"": "Various", **options}, "", lambda key: key and choose(key)
    )


def _title(count: int, noun: str) -> Node:
    return h.h3[f"{count} {noun}{'s' if count > 1 else ''}"]
