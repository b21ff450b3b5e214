"""Edits that should keep the distribution. Each also says what it could not keep."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.formats.document import Document, Kind
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.phrases import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.conversion import convert, marginalised
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.mixed.reshaping import with_arrows_reversed
from cdn_core.models.mixed.to_cdn import to_cdn
from explorer.edits.losses import Outcome
from explorer.edits.regraph import with_model
from explorer.edits.tuning import mixed
from explorer.state.limits import check_arcs_fit, check_projection_fits

KINDS_IN_WORDS = {"cdn": "a CDN", "bidirected": "a bidirected graph", "admg": "an ADMG"}


def as_kind(document: Document, kind: Kind) -> Outcome:
    """The document as another kind of graph."""
    model = document.model
    if isinstance(model, CDN) and kind != "cdn":
        check_arcs_fit(model.graph)
    conversion = convert(model, kind)
    losses = conversion.losses
    if isinstance(model, CDN) and isinstance(conversion.model, MixedCDN):
        losses += tuple(_not_restored(model, to_cdn(conversion.model)[0]))
    return replace(with_model(document, conversion.model), kind=kind), losses


def _not_restored(model: CDN, back: CDN) -> Iterator[str]:
    """What converting back would not restore of the factors."""
    joining = [name for name, factor in model.factors.items() if len(factor.variables) > 1]
    heirs = dict(zip(joining, back.factors, strict=False))
    if names := [name for name, heir in heirs.items() if name != heir]:
        yield f"Edges have no names, so converting back will not restore the names of {in_words(names)}."
    if alone := [f for f in model.factors if f not in heirs and back.factors.get(f) != model.factors[f]]:
        yield f"A factor on one variable ({in_words(alone)}) is merged into that variable's marginal."
    families = {name: family_of(back.factors[heir]) for name, heir in heirs.items()}
    if others := [name for name, family in families.items() if family != family_of(model.factors[name])]:
        changes = in_words([f"{name} ({FAMILIES[families[name]]})" for name in others])
        yield f"Converting back will give another family to {changes}."


def without_latents(document: Document) -> Outcome:
    """The document with its latent variables marginalised out. A claim that mentions one goes."""
    graph = document.model.graph
    if not isinstance(document.model, CDN):
        check_projection_fits(graph)
    conversion = marginalised(document.model)
    claim = document.claim if graph.latent.isdisjoint(document.claim.names) else Claim()
    return with_model(replace(document, claim=claim), conversion.model), conversion.losses


def reverse(document: Document, arrows: Collection[tuple[str, str]]) -> Outcome:
    """The document with these arrows turned round."""
    model, losses = with_arrows_reversed(mixed(document), arrows)
    return with_model(document, model), tuple(losses)
