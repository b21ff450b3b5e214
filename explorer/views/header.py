"""The explorer's header.

The shortcut sheet.
"""

from collections.abc import Callable, Iterable
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.formats.document import Kind
from explorer.shell.form import Form
from explorer.shell.frame import Site, icon_button, look_buttons
from explorer.shell.live import Live
from explorer.shell.visit import Dialog
from explorer.state.autosave import Autosave, fragment_of
from explorer.state.edits.conversions import KINDS_IN_WORDS, as_kind
from explorer.state.opening import examples
from explorer.state.workspace import Workspace
from explorer.views.canvas import SHORTCUTS
from explorer.views.confirmation import offer
from explorer.views.files import Exporting, open_menu, save_menu


def shortcut_sheet(drawing: Iterable[tuple[str, str]], pasting: str) -> Dialog:
    """The keys for ``drawing`` with their meanings, then the page's own; ``pasting`` says what that does."""
    shortcuts = (
        *drawing,
        ("Ctrl/Cmd+Z", "Undo"),
        ("Ctrl/Cmd+Shift+Z", "Redo"),
        ("Ctrl/Cmd+V", pasting),
        ("?", "Show this sheet"),
    )
    rows = [h.div[h.dt[keys], h.dd[meaning]] for keys, meaning in shortcuts]
    return Dialog("Shortcuts", h.dl(".shortcuts", tabindex="0")[rows])


SHORTCUT_SHEET = shortcut_sheet(
    (*SHORTCUTS, ("Esc, while picking", "Stop putting clicked nodes in the question")),
    "Open the graph or link on the clipboard",
)


KINDS: dict[Kind, str] = {"cdn": "CDN", "bidirected": "Bidirected", "admg": "ADMG"}


def show_shortcuts(workspace: Workspace) -> None:
    """Open the shortcut sheet."""
    workspace.dialog = SHORTCUT_SHEET


def header(
    workspace: Workspace,
    keeper: Autosave,
    site: Site,
    lessons_menu: Callable[[Form], Node],
    on_file: Callable[[str, bytes], None],
) -> Live:
    """Examples, lessons, the kind of graph, undo and redo, files, and the look of the page."""

    def switch(kind: Kind) -> None:
        if kind != workspace.document.kind:
            offer(workspace, f"Convert to {KINDS_IN_WORDS[kind]}?", "Convert", partial(as_kind, kind=kind))

    def share() -> None:
        workspace.copy_link(fragment_of(workspace.document))

    def inputs() -> object:
        history, document = workspace.history, workspace.document
        steps = bool(history.past), bool(history.future), workspace.work
        look = workspace.dark, workspace.presenting
        return document.kind, steps, look, keeper.recent, Exporting.of(document), dict(workspace.stored)

    def render(form: Form) -> Node:
        history = workspace.history
        return h.nav(".bar", aria_label="Main")[
            h.h1["CDN Explorer"],
            _examples_menu(workspace, form),
            lessons_menu(form),
            h.a(href=site.rank, target="_blank")["Ranking lab"],
            form.segmented("kind", "Kind of graph", KINDS, workspace.document.kind, switch),
            icon_button(form, "undo", "Undo", workspace.undo, disabled=not history.past),
            icon_button(form, "redo", "Redo", workspace.redo, disabled=not history.future),
            h.span(".grow"),
            open_menu(workspace, keeper, form, on_file),
            save_menu(workspace, form),
            form.button("share", "Share", share, class_="quiet", title="Copy a link to this model"),
            h.span(".divider"),
            look_buttons(workspace, form),
            icon_button(form, "help", "Shortcuts", partial(show_shortcuts, workspace)),
        ]

    return Live(workspace, inputs, render, css=("header",))


def _examples_menu(workspace: Workspace, form: Form) -> Node:
    def entry(key: str) -> Node:
        document = examples()[key]
        title, _, remark = document.title.partition(": ")
        label = [title, h.small[remark]]
        return form.button(f"example:{key}", label, partial(workspace.load, document), data_example=key)

    return form.menu("examples", "Examples", [entry(key) for key in examples()], class_="quiet")
