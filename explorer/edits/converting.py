"""Edits that may lose something, each with the list of what it would lose."""

from dataclasses import replace

from cdn_core.formats.document import Document, Kind
from cdn_core.models.conversion import convert, marginalised
from explorer.edits.regraph import with_model


def as_kind(document: Document, kind: Kind) -> tuple[Document, tuple[str, ...]]:
    """The document as another kind of graph."""
    conversion = convert(document.model, kind)
    return replace(with_model(document, conversion.model), kind=kind), conversion.losses


def without_latents(document: Document) -> tuple[Document, tuple[str, ...]]:
    """The document with its latent variables marginalised out."""
    conversion = marginalised(document.model)
    result = with_model(document, conversion.model)
    unpinned = [claim for claim in document.pinned if document.model.graph.latent.intersection(claim.names)]
    return result, (*conversion.losses, *(f"The pinned claim {claim} goes." for claim in unpinned))
