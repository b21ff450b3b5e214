"""What the inspector shows for a selection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cdn_core.formats.document import Document
from cdn_core.models.mixed.model import MixedCDN
from explorer.edits.parts import factors_of, link_of


@dataclass(frozen=True)
class Subject:
    """A part of the model.

    ``names`` holds a factor's or a variable's name, an arrow's ends, or the ids of several parts.
    ``copulas`` are the indices of those that hold the selected edges, and ``copula`` is the one on show.
    """

    kind: Literal["nothing", "factor", "variable", "copula", "arrow", "several"]
    names: tuple[str, ...] = ()
    copula: int = 0
    copulas: tuple[int, ...] = ()


def subject_of(document: Document, selection: Sequence[str], preferred: int = 0) -> Subject:
    """The selected part; with no selection, the first factor or copula. ``preferred`` is a copula's index."""
    graph = document.model.graph
    factors = factors_of(graph)
    if not selection:
        if holders := _holders(document, ()):
            return Subject("copula", (), holders[0], holders[:1])
        selection = [*factors, *graph.nodes][:1]
        if not selection:
            return Subject("nothing")
    if holders := _holders(document, selection):
        return Subject("copula", (), preferred if preferred in holders else holders[0], holders)
    if len(selection) > 1:
        return Subject("several", tuple(selection))
    link = link_of(graph, selection[0])
    if link is None:
        return Subject("factor" if selection[0] in factors else "variable", (selection[0],))
    return Subject("factor", (link.source,)) if link.kind == "plain" else Subject("arrow", link[1:])


def _holders(document: Document, parts: Sequence[str]) -> tuple[int, ...]:
    """The copulas, of two or more variables, whose edges include all of ``parts``."""
    model = document.model
    if not isinstance(model, MixedCDN):
        return ()
    links = [link_of(model.graph, part) for part in parts]
    if not all(link and link.kind == "bidirected" for link in links):
        return ()
    ends = {end for link in links if link for end in link[1:]}
    scopes = enumerate(copula.variables for copula in model.copulas)
    return tuple(index for index, scope in scopes if len(scope) > 1 and ends.issubset(scope))
