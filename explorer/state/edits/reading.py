"""Reread a CDN's drawing as an ordinary factor graph, and back.

The two readings share their names, edges, places, question and pins, but no numbers. So that one click loses
nothing, the document keeps the reading that it leaves, and the way back restores what still applies.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from cdn_core.editing.correspondence import fitted_claim
from cdn_core.editing.default_tables import default_network
from cdn_core.editing.editor import AnyModel, editor_of
from cdn_core.editing.mixed_editor import rounded_quantiles
from cdn_core.errors import CDNError, ModelError
from cdn_core.formats.document import Document
from cdn_core.formats.limits import MAX_VIEW
from cdn_core.formats.link import from_link, to_link
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import Bipartite, FactorGraph
from cdn_core.graphs.kinds import GraphKind, KindKey
from cdn_core.graphs.names import fresh_name
from cdn_core.models.cdn import CDN
from cdn_core.models.ordinal import Ordinal, VariableType
from explorer.state.edits.carrying_over import with_graph, with_model, with_names
from explorer.state.page_limits import check_graph_fits
from explorer.state.settings import Settings

_OTHER: dict[KindKey, KindKey] = {"cdn": "factor", "factor": "cdn"}
_THREE, _TWO = VariableType(("low", "middle", "high")), VariableType(("low", "high"))


class OtherReading(Settings):
    """The document as it was last read the other way, and what each of its nodes was called then."""

    section: ClassVar[str] = "other_reading"
    undoable: ClassVar[bool] = True
    link: str = ""
    factors_and_variables: dict[str, str] = {}  # noqa: RUF012


def rereads(document: Document, kind: KindKey) -> bool:
    """Whether a switch to ``kind`` is a rereading. A model too large to keep must be converted instead."""
    with suppress(CDNError):
        drawn = bool(document.model.variables)
        return drawn and _OTHER.get(document.kind) == kind and len(_packed(document)) <= MAX_VIEW * 3 // 4
    return False


def reread(document: Document) -> Document:
    """The same drawing as a factor graph if it is a CDN, and as a CDN if it is a factor graph."""
    old = document.model
    if not isinstance(old.graph, Bipartite):
        raise ModelError("Only a CDN and a factor graph can be read as each other.")
    graph = (Bipartite if old.graph.kind.undirected else FactorGraph)(
        old.graph.nodes, old.graph.factors, old.graph.latent
    )
    then, kept = _kept(document, graph) or (None, None)
    model = kept.model if kept else _default(old, graph)
    after = with_model(document, model)
    claim, pins = _fitted(document.claim, old, model), [_fitted(pin, old, model) for pin in document.pinned]
    if then and kept:
        image = partial(_fitted, old=then, new=old)
        claim = _restored(document.claim, claim, kept.claim, image)
        images = {pin: image(pin) for pin in kept.pinned}
        pins = [
            found
            for pin, fitted in zip(document.pinned, pins, strict=True)
            for found in [each for each in images if images[each] == pin] or [fitted]
        ]
        after = replace(after, view=_with_coordinates(after.view, kept.view))
    title = _titled(document.title, graph.kind)
    if kept and _titled(kept.title, old.graph.kind) == document.title:
        title = kept.title
    after = replace(after, claim=claim, pinned=tuple(dict.fromkeys(pins)), title=title)
    names = {name: name for name in (*graph.nodes, *graph.factors)}
    return OtherReading.changed(after, link=_packed(document), factors_and_variables=names)


def notice(document: Document) -> str:
    """What to say of a document that has just been reread."""
    product = "a mass function" if document.kind == "factor" else "a CDF"
    return (
        f"The same drawing, read as {document.graph_kind.noun}: its factors multiply to {product}. "
        "The two readings are different models, and each keeps its own numbers."
    )


def _titled(title: str, kind: GraphKind) -> str:
    """A remark after a title's colon, such as an example's moral, may be false of the other reading."""
    name, colon, _ = title.partition(": ")
    return f"{name}: read as {kind.noun}" if colon else title


def _packed(document: Document) -> str:
    view = {name: section for name, section in document.view.items() if name != OtherReading.section}
    return to_link(replace(document, view=view))


def _kept(document: Document, graph: Bipartite) -> tuple[AnyModel, Document] | None:
    """The other reading under today's names: its model as it was left, and its document on ``graph``."""
    saved = OtherReading.of(document)
    with suppress(CDNError):  # no link, a hand-edited one, or a table that has outgrown the limit
        kept = from_link(saved.link, check_graph_fits)
        own, taken = kept.model.graph, {*graph.nodes, *graph.factors, *kept.positions}
        if own.kind == graph.kind:
            now = {
                then: name
                for name, then in saved.factors_and_variables.items()
                if (then in own.index) == (name in graph.index) and name in document.positions
            }
            names = {then: now.get(then) or fresh_name(then, taken) for then in (*own.nodes, *own.factors)}
            kept = with_names(kept, {then: name for then, name in names.items() if then != name})
            return kept.model, with_graph(kept, graph, document.positions)
    return None


def _default(old: AnyModel, graph: Bipartite) -> AnyModel:
    """Default factors, on the same levels. A continuous variable gets three, or two if tables need that."""
    if not graph.kind.undirected:
        bare = CDN(variables=graph.nodes, ordinal={name: Ordinal(own) for name, own in old.levels.items()})
        return editor_of(bare).on_graph(graph)
    discrete = {name: old.types[name] for name in old.levels}
    with suppress(ModelError):
        return default_network(graph, dict.fromkeys(graph.nodes, _THREE) | discrete)
    return default_network(graph, dict.fromkeys(graph.nodes, _TWO) | discrete)


def _fitted(claim: Claim, old: AnyModel, new: AnyModel) -> Claim:
    """The nearest claim in which a value stays a value, and a bound on a number stays a bound."""

    def in_its_role(each: Condition) -> Condition:
        name, was, levels = each.name, old.types[each.name].levels, new.types[each.name].levels
        if was and not levels and each.kind != claim.roles[name] == "value":  # the middle of the lowest level
            (middle,) = rounded_quantiles(new.typical_sample()[name], np.array([0.5 / len(was)]))
            return Condition(name, "value", middle)
        at_top = each.kind == "at_most" and not was and len(levels) > 1 and each.value == levels[-1]
        return replace(each, value=levels[-2]) if at_top else each

    fitted = fitted_claim(claim, old, new)
    return Claim(fitted.a, fitted.b, map(in_its_role, fitted.conditions))


def _restored(claim: Claim, fitted: Claim, then: Claim, image: Callable[[Claim], Claim]) -> Claim:
    """``fitted``, but as it was ``then`` wherever ``claim`` is still the ``image`` of that."""
    if image(then) == claim:
        return then
    earlier = {now: each for each in then.conditions for now in image(Claim(conditions=[each])).conditions}
    nearest = {each.name: each for each in fitted.conditions}
    conditions = (earlier.get(each) or nearest.get(each.name) for each in claim.conditions)
    return Claim(claim.a, claim.b, filter(None, conditions))


def _with_coordinates(view: Mapping[str, Any], kept: Mapping[str, Any]) -> dict[str, Any]:
    """``view`` with the values that the tabs' settings gave to variables in the ``kept`` one."""
    found = dict(view)
    for name, section in kept.items():
        if isinstance(section, Mapping) and isinstance(view.get(name), Mapping):
            fields = {k: v for k, v in section.items() if k.endswith("variables") and isinstance(v, Mapping)}
            found[name] = {**view[name], **fields}
    return found
