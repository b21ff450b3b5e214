"""Handing a CDN over to the explorer, as a link."""

from collections.abc import Callable
from dataclasses import dataclass

import htpy as h
from htpy import Node

from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from explorer.shell.site import Site
from explorer.state.keeper import fragment_of


@dataclass(frozen=True)
class Handover:
    """The hash of a link that opens a model, or else why there is none."""

    fragment: str = ""
    refusal: str = ""

    @classmethod
    def of(cls, build: Callable[[], Document]) -> "Handover":
        """The link to the document that ``build`` makes; it raises if the explorer could not take it."""
        try:
            return cls(fragment=fragment_of(build()))
        except CDNError as error:
            return cls(refusal=str(error))

    def link(self, site: Site) -> Node:
        """The link, or the words that stand in for it."""
        if self.refusal:
            return h.span(".handover.muted", title=self.refusal)["Too large for the explorer"]
        return h.a(".handover", href=f"{site.explore}#{self.fragment}", target="_blank")["Open in explorer"]
