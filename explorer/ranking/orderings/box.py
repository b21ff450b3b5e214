"""The ordering as text, in step with the drawing both ways."""

import htpy as h
from htpy import Node

from cdn_core.formats.document import Document
from cdn_core.formats.ranking.orders import order_text
from explorer.ranking.lab import Lab, order_of
from explorer.ranking.orderings.edits import with_text
from explorer.shell.form import Form
from explorer.shell.work import Latest
from explorer.state.settings import Showing


class OrderBox:
    """The text box. What was typed stays in it until the graph is changed in some other way."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._parser: Latest[tuple[Document, str | None]] = Latest(lab)
        self._typed: str | None = None
        self._graph, self._start, self._run = lab.document.model.graph, lab.document, lab.gesture
        self._fault = ""
        self.applied = 0
        """How many typed texts have reached the drawing."""
        lab.watch(lambda: self._parser.finished, self._apply)
        lab.watch(lambda: lab.document.model.graph, self._follow_graph)

    def inputs(self) -> object:
        """All that the box shows."""
        return self._lab.document.model.graph.as_written, self._typed, self._fault

    def render(self, form: Form) -> Node:
        """The box, and under it the syntax or what is wrong."""
        text = order_text(order_of(self._lab.document)) if self._typed is None else self._typed
        invalid = str(bool(self._fault)).lower()
        if self._fault:
            remark = h.p(".fault", role="alert")[self._fault, " The drawing keeps the last good ordering."]
        else:
            remark = h.p(".muted")["Chains such as ", h.code["a > b, c > d"], ", one a line."]
        return [
            form.textarea("order", "The ordering as text", text, self._type, rows=4, aria_invalid=invalid),
            h.div(".remark.small")[remark],
        ]

    def _type(self, text: str) -> None:
        lab = self._lab
        # A run of typing is read against the document that it began with, so that an item which is
        # missing for a keystroke comes back with its score.
        if self._typed is None or lab.gesture is None or lab.gesture != self._run:
            self._start = lab.document
        self._typed, self._run = text, lab.gesture
        start, run = self._start, self._run
        self._parser.request(lambda: (with_text(start, text), run))

    def _apply(self) -> None:
        if self._typed is None:
            return
        self._fault = self._parser.error
        if self._parser.result:
            after, self._lab.gesture = self._parser.result
            self._graph = after.model.graph
            self.applied += 1
            self._lab.edit(lambda now: Showing.changed(after, **dict(Showing.of(now))))

    def _follow_graph(self) -> None:
        if self._lab.document.model.graph != self._graph:
            self._graph, self._typed, self._fault = self._lab.document.model.graph, None, ""
