"""Edits of a graph's marks: exposure, outcome, adjusted and selected. They give a variable one at most."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cdn_core.errors import GraphError
from cdn_core.formats.document import Document
from cdn_core.graphs.effect_marks import EffectMarks, NodeMark
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import require_known
from explorer.state.edits.carrying_over import with_graph


def with_effect(document: Document, effect: EffectMarks) -> Document:
    """Ask about ``effect``. A selected variable that it marks is selected no longer."""
    graph = _graph_with_arrows(document, effect.names)
    return _marked(document, effect, graph.selected.difference(effect.names))


def with_adjusted(document: Document, names: Sequence[str]) -> Document:
    """Adjust for these variables and no others."""
    others = document.effect.without(names)
    return with_effect(document, EffectMarks(others.exposure, others.outcome, names))


def with_mark(document: Document, parts: Collection[str], mark: NodeMark | None) -> Document:
    """Give the variables among ``parts`` a mark in place of their own, or take it away if all have it."""
    names = [part for part in parts if part in document.model.graph]
    graph = _graph_with_arrows(document, names)
    if mark and all(name in document.marked[mark] for name in names):
        mark = None
    for name in filter(graph.latent.__contains__, names if mark else ()):
        role = {"exposure": "an exposure", "outcome": "an outcome", "adjusted": "adjusted for"}
        raise GraphError(f"{name} is latent, so it cannot be {role.get(mark or '', mark)}.")
    effect, selected = document.effect.without(names), graph.selected.difference(names)
    if mark == "selected":
        selected = selected.union(names)
    elif mark:
        effect = replace(effect, **{mark: (*effect.by_mark[mark], *names)})
    return _marked(document, effect, selected)


def _graph_with_arrows(document: Document, names: Sequence[str]) -> ADMG:
    graph, kind = document.model.graph, document.graph_kind
    if "directed" not in kind.edges or not isinstance(graph, ADMG):
        raise GraphError(f"These marks need arrows, which {kind.noun} does not have. Use a DAG or an ADMG.")
    require_known(names, graph.index, GraphError)
    return graph


def _marked(document: Document, effect: EffectMarks, selected: frozenset[str]) -> Document:
    graph = _graph_with_arrows(document, ())
    if selected != graph.selected:
        document = with_graph(document, replace(graph, selected=selected))
    return replace(document, effect=effect)
