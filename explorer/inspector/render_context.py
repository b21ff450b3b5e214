"""What every part of the inspector is drawn with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from htpy import Node

from cdn_core.formats.document import Document
from explorer.shell.form import Form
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
