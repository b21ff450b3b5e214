"""Put a document on another model while keeping all that still applies, and say what could not be kept.

Every edit comes through `with_model`. One that leaves the graph and the levels alone sets parameters,
families or claims, and so names all that it changes. Any other should keep the claim, the pins, the marks,
each variable's type and each part's family: `losses` compares the two documents for those. What a conversion
does to the distribution, only the conversion can say.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from cdn_core.drawing.diagram import Point
from cdn_core.drawing.layout import place
from cdn_core.editing.change_report import given_levels, imposed_orders
from cdn_core.editing.correspondence import (
    fitted_claim,
    followed_level,
    on_same_levels,
    renames,
    restricted_claim,
)
from cdn_core.editing.editor import AnyModel, editor_of
from cdn_core.formats.document import Document, kind_for
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.effect_marks import EffectMarks
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.graphs.names import in_words
from explorer.state.held_graph import renamed_in_held
from explorer.state.page_limits import check_graph_fits
from explorer.state.settings import moved_view, renamed_view

Outcome = tuple[Document, tuple[str, ...]]
"""An edited document, and what the edit itself knows that it has lost."""


def with_graph(document: Document, graph: Graph, placed: Mapping[str, Point] | None = None) -> Document:
    """The document on ``graph``, which is of the same class as its own. ``placed`` positions new nodes."""
    check_graph_fits(graph)
    model = document.model
    # In a DAG new variables are binary, unless all the others are continuous.
    binary = document.kind == graph.kind.key == "dag" and bool(model.levels or not model.variables)
    return with_model(document, editor_of(model).on_graph(graph, binary), placed)


def with_model(document: Document, model: AnyModel, placed: Mapping[str, Point] | None = None) -> Document:
    """The document around ``model``: every node has a position, and the claims mention only what is there."""
    graph = model.graph
    known = {**document.positions, **(placed or {})}
    nodes = (*graph.nodes, *graph.factors)
    positions = {name: known[name] for name in nodes if name in known}
    fit = partial(fitted_claim, before=document.model, after=model)
    pinned = (fit(claim) for claim in document.pinned if _stays_pinned(claim, graph))
    effect = document.effect.among(graph) if isinstance(graph, ADMG) else EffectMarks()
    kind = document.graph_kind
    stays = kind.allows(graph) and ("directed" in kind.edges or not graph.selected)
    return replace(
        document,
        kind=kind.key if stays else kind_for(graph, effect),
        effect=effect,
        annotations=document.annotations.on(graph),
        model=model,
        positions=positions if len(positions) == len(nodes) else place(graph, positions),
        claim=_off_selection(fit(document.claim), graph),
        pinned=tuple(dict.fromkeys(pinned)),
        view=moved_view(document.view, partial(followed_level, document.model, model)),
    )


def _off_selection(claim: Claim, graph: Graph) -> Claim:
    """The claim without the parts that a selected variable cannot have: a side, or do."""
    a, b = ([name for name in side if name not in graph.selected] for side in (claim.a, claim.b))
    return Claim(a, b, [c for c in claim.conditions if c.kind != "do" or c.name not in graph.selected])


def _stays_pinned(claim: Claim, graph: Graph) -> bool:
    if claim.set_side and not graph.directed:
        return False
    return all(name in graph for name in claim.names) and _off_selection(claim, graph) == claim


def with_names(document: Document, mapping: Mapping[str, str]) -> Document:
    """The document with nodes renamed wherever they are mentioned. The new names must be free."""
    view = renamed_in_held(document, mapping).view
    for old, new in mapping.items():
        view = renamed_view(view, old, new)
    return replace(
        document,
        model=document.model.renamed(mapping),
        positions={mapping.get(name, name): at for name, at in document.positions.items()},
        claim=document.claim.renamed(mapping),
        pinned=tuple(claim.renamed(mapping) for claim in document.pinned),
        effect=document.effect.renamed(mapping),
        annotations=document.annotations.renamed(mapping),
        view=view,
    )


def following_renames(document: Document, graph: Graph) -> Document:
    """The document with the names that its nodes have in ``graph``."""
    mapping = renames(document.model.graph, graph)
    return with_names(document, mapping) if mapping else document


def losses(before: Document, after: Document) -> tuple[str, ...]:
    """One sentence for each loss."""
    old, new = before.model, after.model
    if old.graph == new.graph and old.types == new.types and before.kind == after.kind:
        return ()
    before = following_renames(before, new.graph)
    return (
        *_families(before.model, new),
        *_claims(before, after),
        *_marks(before, after),
        *_attributes(before, after),
    )


def unsaid(before: Document, after: Document, known: Iterable[str]) -> tuple[str, ...]:
    """What an edit knows that it has lost, less what `losses` will say."""
    said = losses(before, after)
    return tuple(loss for loss in known if loss not in said)


def _families(old: AnyModel, new: AnyModel) -> Iterator[str]:
    if old.graph != new.graph:
        yield from given_levels(old, new)
    yield from imposed_orders(old, new)
    if type(old) is type(new):
        for name, (was, now) in editor_of(old).forced_families(new).items():
            yield f"{name} cannot keep its family: {was} becomes {now}."


def _marks(before: Document, after: Document) -> Iterator[str]:
    """A deleted variable takes its mark along, and an edit of marks names them; a kind can lose them all."""
    if "directed" not in after.graph_kind.edges:
        lost = [f"{mark} ({in_words(names)})" for mark, names in before.marked.items() if names]
        if lost:
            yield f"Only a kind with arrows has marks, so these go: {'; '.join(lost)}."


def _attributes(before: Document, after: Document) -> Iterator[str]:
    """A deleted edge takes its attributes along; one that only changes direction or kind must say so."""
    graph, old, new = after.model.graph, before.annotations.edges, after.annotations.edges
    arrows = {("directed", child, parent) for parent, child in graph.directed} if old else set()
    converted = type(graph) is not type(before.model.graph)
    if lost := [key for key in old if key not in new and (converted or key in arrows)]:
        keys = sorted({name for key in lost for name in old[key]})
        edges = [f"{key[1]} {'→' if key[0] == 'directed' else '–'} {key[2]}" for key in lost]
        yield f"The attributes from the graph text ({in_words(keys)}) go from {in_words(edges)}."


def _claims(before: Document, after: Document) -> Iterator[str]:
    old, new = before.model, after.model

    same = partial(on_same_levels, before=old, after=new)

    def fate(successor: Claim) -> str:
        return f"becomes {successor}" if successor.names else "goes"

    # A deleted variable takes along the mark on its node. That is said if another whole claim is left.
    claim = same(before.claim)
    left = restricted_claim(claim, new.graph)
    if after.claim != (claim if left.a and left.b else left):
        if claim.a or claim.b:
            yield f"The claim {before.claim} {fate(after.claim)}."
        else:
            was, now = (", ".join(map(str, each.conditions)) for each in (before.claim, after.claim))
            yield f"The evidence {was} {f'becomes {now}' if now else 'goes'}."
    for pin in (pin for pin in map(same, before.pinned) if pin not in after.pinned):
        successor = fitted_claim(pin, old, new) if _stays_pinned(pin, new.graph) else Claim()
        yield f"The pinned claim {pin} {fate(successor)}."
