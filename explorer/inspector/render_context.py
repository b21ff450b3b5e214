"""What every part of the inspector is drawn with.

What the inspector shows for a selection.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from htpy import Node

from cdn_core.formats.document import Document
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from explorer.shell.form import Form
from explorer.state.parts import factors_of, link_of
from explorer.state.workspace import Workspace
from explorer.views.confirmation import edit_aside, edit_or_ask
from explorer.views.terms import Indexed

Change = Callable[..., None]
"""``change(function, *arguments)`` replaces the part on show by ``function(part, *arguments)``."""


@dataclass
class Memory:
    """What the inspector remembers that is no part of the document."""

    entered: dict[str, dict[int, float]] = field(default_factory=dict)
    """For each table, by its owner's name, what has been typed in its cells, oldest first."""
    choices: dict[str, int] = field(default_factory=dict)
    """Which page of rows, which expert or which copula is on show."""

    def forget_cells(self) -> None:
        """Start afresh on another model."""
        self.entered = {}

    def chosen(self, key: str, count: int) -> int:
        """The choice among ``count`` things."""
        return min(self.choices.get(key, 0), count - 1)

    def choose(self, key: str, index: int) -> None:
        """Make a choice."""
        self.choices = {**self.choices, key: index}


@dataclass(frozen=True)
class RenderContext:
    """The workspace, the form of this render, and the thumbnail of the part on show."""

    workspace: Workspace
    form: Form
    memory: Memory
    thumbnail: Node = None

    @property
    def document(self) -> Document:
        """The document on screen."""
        return self.workspace.document

    @cached_property
    def of(self) -> Indexed:
        """Writes a symbol that belongs to some variables."""
        return Indexed(self.document.model.variables)

    def edit(self, change: Callable[..., Document], *arguments: Any) -> Callable[..., None]:
        """A handler that applies ``change(document, *arguments, the control's value)``."""
        return partial(edit_or_ask, self.workspace, change, *arguments)

    def edit_aside(self, change: Callable[..., Document], *arguments: Any) -> Callable[..., None]:
        """Like `edit`, for a change that can take long on a large model."""
        return partial(edit_aside, self.workspace, change, *arguments)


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
