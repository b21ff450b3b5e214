"""The Text tab: the graph as text, in step with the drawing both ways."""

from dataclasses import dataclass

import htpy as h
from htpy import Node
from panel.viewable import Viewable

from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.formats.drawing import Drawing
from cdn_core.formats.graph_text import parse_drawing, to_text
from cdn_core.graphs.graph import Graph
from explorer.edits.retyping import with_drawing
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace

_SYNTAX = {
    "cdn": (
        ("f(A, B, C)", "a factor on three variables"),
        ("D", "a variable with no factor"),
        ("U [latent]", "a latent variable"),
    ),
    "mixed": (
        ("A -> B <-> C", "an arrow and a bidirected edge"),
        ("A -> {B C}", "an edge to each of a group"),
        ("U [latent]", "a latent variable"),
    ),
}
_FOR_BOTH = (('"blood pressure"', "a name with spaces or signs"), ("# a remark", "a comment"))


@dataclass(frozen=True)
class _Reading:
    """What became of a typed text: a document, or none, and anything wrong with the text."""

    after: Document | None
    fault: str
    gesture: str | None


class _TextTab:
    """The visitor's own wording stays in the box for as long as the graph is the one that it made."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._reader: Latest[_Reading] = Latest(workspace)
        self._draft: str | None = None
        self._draft_graph: Graph | None = None
        self._start = workspace.document
        self._fault = ""
        workspace.watch(lambda: self._reader.finished, self._take_reading)
        workspace.watch(lambda: workspace.document.model.graph, self._drop_stale_draft)

    def inputs(self) -> object:
        return self._workspace.document.model.graph, self._draft, self._fault

    def render(self, form: Form) -> Node:
        document = self._workspace.document
        text = to_text(Drawing(document.model.graph)) if self._draft is None else self._draft
        examples = (*_SYNTAX["cdn" if document.kind == "cdn" else "mixed"], *_FOR_BOTH)
        fault = self._fault
        return h.div(".text-tab.padded")[
            form.textarea(
                "text", "The graph as text", text, self._type, aria_invalid=str(bool(fault)).lower()
            ),
            h.div(".stack")[
                h.h3["Syntax"],
                h.table[[h.tr[h.td[h.code[code]], h.td[meaning]] for code, meaning in examples]],
                h.p(".muted")["You can also paste dagitty, DOT or Tetrad text over it."],
                h.p(".fault", role="alert")[fault],
            ],
        ]

    def _type(self, text: str) -> None:
        self._draft, self._draft_graph = text, self._workspace.document.model.graph
        before, gesture = self._workspace.document, self._workspace.gesture
        # Every keystroke of a run is read against the document that the run began with, so that a
        # half-typed line cannot cost a factor its parameters.
        if gesture != self._workspace.history.present.gesture:
            self._start = before
        start = self._start

        def read() -> _Reading:
            try:
                drawing = parse_drawing(text)
                return _Reading(with_drawing(start, drawing), " ".join(drawing.notes), gesture)
            except CDNError as error:
                return _Reading(None, f"{error}\nThe drawing keeps the last good graph.", gesture)

        self._reader.request(read)

    def _take_reading(self) -> None:
        reading = self._reader.result
        self._fault = reading.fault if reading else self._reader.error
        if reading and (after := reading.after) and self._draft is not None:
            self._draft_graph = after.model.graph
            tab = Showing.of(self._workspace.document)
            self._workspace.gesture = reading.gesture
            self._workspace.edit(lambda _: Showing.changed(after, **dict(tab)))

    def _drop_stale_draft(self) -> None:
        if self._workspace.document.model.graph != self._draft_graph:
            self._draft, self._fault = None, ""


def text_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    tab = _TextTab(workspace)
    inputs = workspace.while_in_tab("text", tab.inputs)
    return Live(workspace, inputs, tab.render, css=("text",), sizing_mode="stretch_both")
