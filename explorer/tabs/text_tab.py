"""The Text tab: the graph as text, in step with the drawing both ways."""

from dataclasses import dataclass, replace

import htpy as h
from htpy import Node
from panel.viewable import Viewable

from cdn_core.errors import CDNError, FormatError
from cdn_core.formats.document import Document
from cdn_core.formats.graph_text import parse_drawing, to_text
from cdn_core.formats.network_file import is_network
from cdn_core.formats.texts.braces import graph_type
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.graphs.graph import FactorGraph, Graph
from cdn_core.graphs.kinds import KindKey
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.edits.graph_edits import typing_losses, with_drawing
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.confirmation import list_of_losses

_GROUP = ("A -> {B C}", "an edge to each of a group")
_MARKS = (
    ("X [exposure]; Y [outcome]", "the effect to ask about"),
    ("Z [adjusted]", "a variable to adjust for"),
    ("S [selected]", "the sample is selected on S"),
)
_SYNTAX: dict[KindKey, tuple[tuple[str, str], ...]] = {
    "cdn": (("f(A, B, C)", "a factor on three variables"), ("D", "a variable with no factor")),
    "bidirected": (("A <-> B <-> C", "two bidirected edges"), ("A <-> {B C}", _GROUP[1])),
    "dag": (("A -> B <- C", "two arrows"), _GROUP, *_MARKS),
    "admg": (("A -> B <-> C", "an arrow and a bidirected edge"), _GROUP, *_MARKS),
    "factor": (
        ("A -- B -- C", "a factor on each edge"),
        ("f(A, B, C)", "a factor on three variables"),
        ("g(A)", "a factor on one"),
    ),
}
_FOR_ALL = (
    ("U [latent]", "a latent variable"),
    ('"blood pressure"', "a name with spaces or signs"),
    ("# a remark", "a comment"),
)


@dataclass(frozen=True)
class _Parsed:
    """What became of a typed text: a document or none, anything wrong with the text, and what it loses."""

    after: Document | None
    fault: str
    gesture: str | None
    losses: tuple[str, ...] = ()


def _drawing(text: str, earlier: Graph) -> Drawing:
    """What a text means over an ``earlier`` graph: an edge keeps its factor, and a factor graph its kind."""
    if is_network(text):
        raise FormatError(
            "This is a network with tables: use Open, or paste it on the page outside this box."
        )
    drawing = parse_drawing(text)
    graph = drawing.graph
    if earlier.undirected and graph_type(text) == "graph" and not any(graph.edges.values()):
        return replace(drawing, graph=FactorGraph(graph.nodes, latent=graph.latent))
    return drawing.named_after(earlier) if earlier.undirected else drawing


def _written(document: Document) -> object:
    """All that the text says of a document."""
    return document.model.graph.as_written, document.effect, document.annotations.without_geometry


class _TextTab:
    """The visitor's own wording stays in the box for as long as the graph is the one that it made.

    A text that would lose something waits beside the box for a click, since a dialog would stop the typing.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parser: Latest[_Parsed] = Latest(workspace)
        self._draft: str | None = None
        self._draft_graph: object = None
        self._start = workspace.document
        self._run: str | None = None
        self._fault = ""
        self._losses: tuple[str, ...] = ()
        workspace.watch(lambda: self._parser.finished, self._take_parsed)
        workspace.watch(lambda: _written(workspace.document), self._drop_stale_draft)

    def inputs(self) -> object:
        return _written(self._workspace.document), self._draft, self._fault, self._losses

    def render(self, form: Form) -> Node:
        document = self._workspace.document
        bare = replace(document.drawing, positions={}, annotations=document.annotations.without_geometry)
        text = to_text(bare) if self._draft is None else self._draft
        examples = (*_SYNTAX[document.kind], *_FOR_ALL)
        invalid = str(bool(self._fault)).lower()
        return h.div(".text-tab.padded")[
            form.textarea("text", "The graph as text", text, self._type, aria_invalid=invalid),
            h.div(".stack")[
                h.h3["Syntax"],
                h.table[[h.tr[h.td[h.code[code]], h.td[meaning]] for code, meaning in examples]],
                h.p(".muted")["You can also paste dagitty, DOT, GML, Tetrad text or R formulas over it."],
                h.p(".fault", role="alert")[self._fault],
                h.div(".losses.stack", role="status")[bool(self._losses) and self._question(form)],
            ],
        ]

    def _question(self, form: Form) -> Node:
        return [
            h.h3["Apply this text?"],
            list_of_losses(self._losses),
            h.div(".row")[
                form.button("apply", "Apply", self._apply, class_="primary"),
                form.button("discard", "Discard", self._discard),
            ],
        ]

    def _type(self, text: str) -> None:
        self._draft, self._draft_graph = text, _written(self._workspace.document)
        # Every keystroke of a run is read against the document that the run began with, so that a
        # half-typed line cannot cost a factor its parameters.
        gesture = self._workspace.gesture
        if gesture is None or gesture != self._workspace.history.present.gesture:
            self._start = self._workspace.document
        self._read(text, self._start, gesture)

    def _apply(self) -> None:
        present = self._workspace.history.present
        # Unless another edit has come since, it ends the run of typing, and is undone with it.
        goes_on = self._run is not None and self._run == present.gesture
        start, run = (self._start, self._run) if goes_on else (present.document, None)
        self._read(self._draft or "", start, run, agreed=self._losses)

    def _read(self, text: str, start: Document, gesture: str | None, agreed: tuple[str, ...] = ()) -> None:
        def read() -> _Parsed:
            try:
                drawing = _drawing(text, start.model.graph)
                after = with_drawing(start, drawing)
            except CDNError as error:
                return _Parsed(None, f"{error}\nThe drawing keeps the last good graph.", gesture)
            losses, notes = typing_losses(start, after, drawing), " ".join(drawing.notes)
            if set(losses) <= set(agreed):
                return _Parsed(after, notes, gesture)
            return _Parsed(start, notes, gesture, losses)  # which takes back the keystrokes on the way here

        self._run = gesture
        self._parser.request(read)

    def _take_parsed(self) -> None:
        parsed = self._parser.result
        if self._draft is None:
            return
        self._fault, self._losses = (parsed.fault, parsed.losses) if parsed else (self._parser.error, ())
        if parsed and (after := parsed.after):
            self._draft_graph = _written(after)
            tab = Showing.of(self._workspace.document)
            self._workspace.gesture = parsed.gesture
            self._workspace.edit(lambda _: Showing.changed(after, **dict(tab)))

    def _drop_stale_draft(self) -> None:
        if _written(self._workspace.document) != self._draft_graph:
            self._discard()

    def _discard(self) -> None:
        self._draft, self._fault, self._losses = None, "", ()


def text_tab(workspace: Workspace) -> Viewable:
    """Build the tab."""
    tab = _TextTab(workspace)
    inputs = workspace.while_in_tab("text", tab.inputs)
    return Live(workspace, inputs, tab.render, css=("text",), sizing_mode="stretch_both")
