"""All that the explorer's views read: the frozen document, its history of undo steps, and the selection."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from uuid import uuid4

from cdn_core.drawing.diagram import Marks, RoleName
from cdn_core.formats.document import Document
from explorer.shell.visit import Dialog, Level, Notice, Visit
from explorer.state.example_titles import retitled
from explorer.state.held_graph import held_in, named_as_in, still_compared
from explorer.state.page_limits import check_fits, is_large
from explorer.state.parts import exists
from explorer.state.settings import Showing, seen_as, work_in
from explorer.state.table_texts import FromTable, leaving_dialog, table_texts

MAX_STEPS = 500


@dataclass(frozen=True)
class HistoryStep:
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

    present: HistoryStep
    past: tuple[HistoryStep, ...] = ()
    future: tuple[HistoryStep, ...] = ()

    def followed_by(self, step: HistoryStep) -> "History":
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


def _without_stale_marks(document: Document) -> Document:
    """The mark of a deleted variable would keep its name in links."""
    if not (marked := FromTable.of(document).variables):
        return document
    held = held_in(document)
    present = {*document.model.variables, *(held.graph.nodes if held else ())}
    kept = tuple(name for name in marked if name in present)
    return document if kept == marked else FromTable.changed(document, variables=kept)


class Workspace(Visit):
    """One visitor's explorer.

    ``own`` is the visitor's work. While a lesson shows another document, edits go to that one.
    """

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.own = History(HistoryStep(document))
        self.lesson_history: History | None = None
        self.loads_apart = False
        """Whether examples and files go to the lesson's document too, as they do while one is written."""
        self._selected: tuple[str, ...] = ()
        self.picking: RoleName | None = None
        """The part in the claim that a click on a node gives it; None while clicks select."""
        self.tab_marks: dict[str, Marks] = {}
        """By tab, what the drawing shows in place of the claim while that tab is open."""
        self.view_marks: dict[tuple[str, str], Marks] = {}
        """The same for the equivalent view, by tab and view."""
        self.posed: Mapping[str, RoleName] = {}
        """The roles in a claim that a student has yet to judge. The drawing shows them, but no verdict."""
        self.counterexample: Marks | None = None
        """What shows a student's answer to be wrong. The drawing has it in place of any other marks."""
        self.address: dict[str, str] = {}
        """What the page's address holds besides the model, such as the open lesson."""
        self.opening: object = None
        """Stands for the file that is being read, until a later choice of model overtakes it."""
        self.dropped_table: tuple[str, bytes] | None = None
        """The name and content of a table that was opened or dropped, until the Data tab takes it."""
        self._leaving: Dialog | None = None
        self._news: Notice | None = None

    @property
    def history(self) -> History:
        """The history of the document on screen."""
        return self.lesson_history or self.own

    @history.setter
    def history(self, history: History) -> None:
        if not self.slider:
            self.drag.drafting = False
        if self.lesson_history:
            self.lesson_history = history
        else:
            self.own = history

    @property
    def work(self) -> str:
        """Changes whenever a whole document replaces the one on screen."""
        return self.history.present.work

    @property
    def document(self) -> Document:
        """The document on screen."""
        return self.history.present.document

    @property
    def large(self) -> bool:
        """Whether the model is so large that any event may be slow."""
        return is_large(self.document.model.graph)

    @property
    def tab(self) -> str:
        """The key of the open tab."""
        return Showing.of(self.document).tab

    @property
    def selection(self) -> tuple[str, ...]:
        """The ids of the selected nodes and edges."""
        return tuple(part for part in self._selected if exists(self.document.model.graph, part))

    def draw_first(self) -> None:
        """In a large graph, send the drawings ahead of the other views, unless those lend them marks."""
        lent = self.counterexample or self.tab in {*self.tab_marks, *(tab for tab, _ in self.view_marks)}
        self.in_two_steps = self.large and not lent

    def select(self, parts: Iterable[str]) -> None:
        """Replace the selection."""
        self._selected = tuple(parts)

    def edit(self, change: Callable[..., Document], *arguments: Any, **options: Any) -> None:
        """Apply ``change(document, *arguments, **options)`` as one undo step.

        A change that only looks at the work in another way is no step, and leaves Redo as it is.
        """
        document = change(self.document, *arguments, **options)
        if document == self.document:
            return
        check_fits(document)
        document = retitled(_without_stale_marks(document), self.document)
        self.notice = None
        if document.model == self.document.model and work_in(document) == work_in(self.document):
            self.history = self.history.amended(document)
        else:
            self.history = self.history.followed_by(HistoryStep(document, self.work, True, self.gesture))

    def download(
        self, name: str, text: str, *, as_png: bool = False, checked: bool = False, of: Document | None = None
    ) -> None:
        """Save a file, after showing which of a table's texts it can hold, unless that is ``checked``.

        A file that took a while to write is ``of`` a document that may no longer be on screen.
        """
        texts = {} if checked else table_texts(of or self.document)
        self.ask_first(
            texts, f"{name} can hold", "Save", partial(super().download, name, text, as_png=as_png)
        )

    def save_plot(self, name: str) -> None:
        """Have the browser save the plot that it has painted, after showing a table's texts."""
        send = partial(self.commands.append, {"do": "plot", "name": name})
        self.ask_first(table_texts(self.document), f"{name} can hold", "Save", send)

    def copy_link(self, fragment: str, frame: dict[str, str] | None = None) -> None:
        """Copy a link, after showing which of a table's texts it holds."""
        if "model=" in fragment:
            send = partial(super().copy_link, fragment, frame)
            self.ask_first(table_texts(self.document), "The link holds", "Copy link", send)
        else:  # a link to a lesson's step holds no model
            super().copy_link(fragment, frame)

    def notify(self, text: str, level: Level = "info") -> None:
        """Show a passing message. News of a file that has yet to be agreed to waits for that."""
        if self.dialog and self.dialog is self._leaving and level != "error":
            self._news = Notice(text, level)
        else:
            super().notify(text, level)

    def show(self, **choices: str) -> None:
        """Open another ``tab`` or ``twin`` view."""
        self.history = self.history.amended(Showing.changed(self.document, **choices))

    def undo(self) -> None:
        """Take back the last step."""
        self._go_to(self.history.undone())

    def redo(self) -> None:
        """Make the last undone step again."""
        self._go_to(self.history.redone())

    def load(self, document: Document, *, edited: bool = False) -> None:
        """Make ``document`` the visitor's own work, as one undo step. The work before it stays stored.

        One that exists nowhere else counts as ``edited``, so that the browser stores it at once.
        """
        check_fits(document)
        if not self.loads_apart:
            self.show_own_model()
        self.opening = self.notice = None
        document = _without_stale_marks(still_compared(document, self.document))
        self.history = self.history.followed_by(HistoryStep(document, edited=edited))
        self._replaced()

    def resume(self, step: HistoryStep) -> None:
        """Start the visit from ``step`` rather than from the opening example."""
        check_fits(step.document)
        self.own = History(step)
        self._replaced()

    def show_lesson_model(self, document: Document, posed: Mapping[str, RoleName] | None = None) -> None:
        """Show ``document`` with a history of its own, leaving the visitor's work as it is."""
        check_fits(document)
        self.lesson_history, self.loads_apart = History(HistoryStep(document)), False
        self._replaced()
        self.posed = posed or {}

    def show_own_model(self) -> None:
        """Return to the visitor's own work."""
        if self.lesson_history:
            self.lesson_history, self.loads_apart = None, False
            self._replaced()

    def watch_in_tab(self, tab: str, inputs: Callable[[], object], update: Callable[[], None]) -> None:
        """Like :meth:`watch`, but changes made while ``tab`` is closed wait until it opens."""
        self.watch(self.while_in_tab(tab, inputs), update)

    def while_in_tab(self, tab: str, inputs: Callable[[], object]) -> Callable[[], object]:
        """Wrap ``inputs`` so that its value stands still while ``tab`` is closed."""
        value = inputs()

        def latest() -> object:
            nonlocal value
            if self.tab == tab:
                value = inputs()
            return value

        return latest

    def ask_first(
        self, texts: dict[str, tuple[str, ...]], holder: str, verb: str, send: Callable[[], None]
    ) -> None:
        """Call ``send``, once the visitor has seen and agreed to any ``texts`` from a table."""

        def agreed() -> None:
            send()
            self.notice = self._news

        if texts:
            self.dialog = self._leaving = leaving_dialog(texts, holder, verb, agreed)
            self._news = None
        else:
            send()

    def _go_to(self, history: History) -> None:
        if history is self.history:
            return
        step, self.notice = history.present, None
        if step.work == self.work:
            self.draw_first()
            document = named_as_in(seen_as(step.document, self.document), step.document)
        else:
            document = Showing.changed(step.document, **dict(Showing.of(self.document)))
            document = still_compared(document, self.document)
        # Even a step that was never edited must now be stored, in place of the one that was taken back.
        self.history = replace(history, present=replace(step, document=document, edited=True))

    def _replaced(self) -> None:
        self._selected, self.picking, self.posed, self.counterexample = (), None, {}, None
