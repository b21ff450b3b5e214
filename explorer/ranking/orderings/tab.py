"""The Orderings tab: an order graph, its preference CDN, and its probability (thesis, section 5.3)."""

from functools import partial
from typing import Any

import htpy as h
from htpy import Node
from panel.viewable import Viewable

from cdn_core.graphs.pictures.diagram import NO_MARKS
from cdn_core.graphs.views import own_diagram
from explorer.canvas import Canvas
from explorer.ranking.lab import Lab
from explorer.ranking.layout import cell, heading, row, sheet, tab_layout, text
from explorer.ranking.orderings.box import OrderBox
from explorer.ranking.orderings.edits import EXAMPLES, Orderings, scores_of, with_example, with_score
from explorer.ranking.orderings.network import network_cell
from explorer.ranking.orderings.probability import SPAN, probability_cells
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.views.canvases import act

MAX_SLIDERS = 40
_ACTIONS = frozenset({"add_variable", "connect", "move", "rename", "delete", "select", "layout"})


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

    canvas = Canvas(canvas_id="editor", editable=True, on_action=on_action, in_turn=lab.in_turn)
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
