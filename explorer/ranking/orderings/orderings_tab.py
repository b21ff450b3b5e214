"""The Orderings tab: an order graph, its preference CDN, and its probability (thesis, section 5.3).

The ordering can be typed or drawn, and each follows the other.
"""

from functools import partial
from typing import Any

import htpy as h
from htpy import Node
from panel.viewable import Viewable

from cdn_core.drawing.diagram import NO_MARKS
from cdn_core.formats.document import Document
from cdn_core.formats.ranking.orders import order_text
from cdn_core.graphs.views import own_diagram
from explorer.ranking.lab import Lab, order_of
from explorer.ranking.orderings.order_edits import (
    EXAMPLES,
    Orderings,
    scores_of,
    with_example,
    with_score,
    with_text,
)
from explorer.ranking.orderings.preference_views import network_cell
from explorer.ranking.orderings.probability_view import SPAN, probability_cells
from explorer.ranking.tab_layout import cell, heading, row, sheet, tab_layout, text
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.work import Latest
from explorer.state.settings import Showing
from explorer.views.canvas import Canvas
from explorer.views.graph_panes import act

MAX_SLIDERS = 40
_ACTIONS = frozenset({"add_variable", "connect", "move", "rename", "delete", "select", "layout"})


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


def orderings_tab(lab: Lab) -> Viewable:
    """Build the tab."""
    box, editor = OrderBox(lab), _editor(lab)

    def render(form: Form) -> Node:
        return h.div(".side.stack.padded")[
            h.section(".stack")[
                h.div(".row")[h.h3(".grow")["Ordering"], _examples(lab, form)], box.render(form)
            ],
            h.section(".stack.scores")[_scores(lab, form)],
        ]

    lab.watch(lambda: (lab.work, box.applied), editor.fit)
    controls = sheet(lab, lambda: (box.inputs(), scores_of(lab.document), lab.selection), render)
    title = text(lab, tuple, lambda _: heading("Order graph", "a → b says that a is preferred to b"))
    return tab_layout(
        controls, row(cell(title, editor), network_cell(lab), share=1.6), row(*probability_cells(lab))
    )


def _editor(lab: Lab) -> Canvas:
    def on_action(action: dict[str, Any]) -> None:
        if action["type"] in _ACTIONS:
            act(lab, action)

    def show() -> None:
        diagram = own_diagram(lab.document.model.graph, lab.document.positions)
        canvas.show(diagram, NO_MARKS, lab.selection, "order")

    canvas = Canvas(canvas_id="editor", editable=True, on_action=on_action, enqueue=lab.enqueue)
    lab.watch(lambda: (lab.document.model.graph.as_written, lab.document.positions, lab.selection), show)
    return canvas


def _examples(lab: Lab, form: Form) -> Node:
    def load(key: str) -> None:
        lab.load(with_example(lab.document, key))

    entries = [
        form.button(f"example:{key}", [title, h.small[order]], partial(load, key))
        for key, (title, order) in EXAMPLES.items()
    ]
    return form.menu("examples", "Examples", entries, class_="quiet")


def _scores(lab: Lab, form: Form) -> Node:
    def change(item: str, score: float) -> None:
        lab.edit(with_score, item, score)
        lab.select([item])

    def level() -> None:
        lab.edit(Orderings.changed, score_variables={})

    scores = scores_of(lab.document)
    listed = list(scores)[:MAX_SLIDERS]
    listed += [item for item in lab.selection if item in scores and item not in listed][:MAX_SLIDERS]
    sliders = [
        form.slider(
            f"score:{item}",
            f"Score of {item}",
            scores[item],
            SPAN,
            partial(change, item),
            step=0.05,
            caption=typeset.math(typeset.name(item)),
        )
        for item in listed
    ]
    equal = form.button("level", "Make equal", level, class_="quiet", disabled=not any(scores.values()))
    remark = "A higher score makes an item likelier to be preferred. The examples are simulated."
    if len(scores) > MAX_SLIDERS:
        remark = f"These are the first {MAX_SLIDERS} items. Select another in the drawing to give it a score."
    return [h.div(".row")[h.h3(".grow")["Scores"], equal], sliders, h.p(".muted.small")[remark]]
