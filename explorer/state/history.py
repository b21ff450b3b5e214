"""Undo and redo over frozen documents."""

from dataclasses import dataclass, field, replace
from uuid import uuid4

from cdn_core.formats.document import Document

MAX_STEPS = 500


@dataclass(frozen=True)
class Step:
    """A document, and the piece of work that it is a state of.

    Loading a model starts a new ``work``. The browser stores the latest step of each, once it is ``edited``.
    """

    document: Document
    work: str = field(default_factory=lambda: uuid4().hex)
    edited: bool = False
    gesture: str | None = None
    """The drag or run of typing that made this step, if one did."""


@dataclass(frozen=True)
class History:
    """The present step, those before it (oldest first) and those undone (nearest last)."""

    present: Step
    past: tuple[Step, ...] = ()
    future: tuple[Step, ...] = ()

    def followed_by(self, step: Step) -> "History":
        """Move on to ``step``. All the steps of one gesture are undone together."""
        if step.gesture is not None and step.gesture == self.present.gesture and not self.future:
            return replace(self, present=step)
        return History(step, (*self.past, self.present)[-MAX_STEPS:])

    def amended(self, document: Document) -> "History":
        """Change the present document without making a step of it."""
        return replace(self, present=replace(self.present, document=document))

    def undone(self) -> "History":
        """One step back, if there is one."""
        if not self.past:
            return self
        return History(self.past[-1], self.past[:-1], (*self.future, self.present))

    def redone(self) -> "History":
        """One step forward, if one was undone."""
        if not self.future:
            return self
        return History(self.future[-1], (*self.past, self.present), self.future[:-1])
