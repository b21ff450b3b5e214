"""Several parts at once: what can be done to all of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.factors.factor import Family
from cdn_core.models.cdn import CDN
from explorer.edits.drawing import add_factor, delete, join_all
from explorer.edits.levels import make_ordinal
from explorer.edits.parts import Link, link_of
from explorer.edits.tuning import choose_copula_family, choose_family, mixed
from explorer.inspector.desk import Desk
from explorer.inspector.edges import COPULAS, turn
from explorer.inspector.variable import kind_switch, latent_switch


def several_parts(desk: Desk, parts: Sequence[str]) -> Node:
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


def _variables(desk: Desk, names: list[str]) -> Node:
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


def _factors(desk: Desk, model: CDN, parts: Collection[str]) -> Node:
    families = {
        key: family_of(f) for key, f in model.factors.items() if key in parts and isinstance(f, Family)
    }
    choose = desk.edit_aside(choose_family, list(families))
    return bool(families) and [_title(len(families), "factor"), _family(desk, FAMILIES, families, choose)]


def _edges(desk: Desk, links: Sequence[Link]) -> Node:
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
    desk: Desk, options: Mapping[str, str], present: Mapping[Any, str], choose: Callable[[str], object]
) -> Node:
    first, *others = set(present.values())
    if not others:
        return desk.form.select("family", "Family", options, first, choose)
    return desk.form.select(
        "family", "Family", {"": "Various", **options}, "", lambda key: key and choose(key)
    )


def _title(count: int, noun: str) -> Node:
    return h.h3[f"{count} {noun}{'s' if count > 1 else ''}"]
