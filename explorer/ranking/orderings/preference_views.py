"""The preference CDN beside the order graph: its layout, its margins, and its link to the explorer."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import htpy as h
from htpy import Node
from panel.viewable import Viewable

from cdn_core import ranking
from cdn_core.drawing.diagram import NO_MARKS, Diagram, Marks, Point
from cdn_core.drawing.layout import place
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Bipartite
from cdn_core.graphs.views import own_diagram
from explorer.ranking.lab import ExplorerLink, Lab, order_of
from explorer.ranking.orderings.order_edits import Orderings, scores_of
from explorer.ranking.tab_layout import cell, computing, heading, text
from explorer.shell.form import Form
from explorer.shell.typeset import fixed
from explorer.shell.work import Latest
from explorer.state.page_limits import check_graph_fits
from explorer.views.canvas import Canvas
from explorer.views.graph_panes import act

MAX_DRAWN = 130
"""Variables and functions: enough for all pairs of six ordered items."""
MAX_NOTED = 15
_RING_SPACING = 165


@dataclass(frozen=True, eq=False)
class PreferenceNetwork:
    """A preference CDN's picture, which is empty if it would be too large, and its size in words."""

    order: ranking.OrderGraph
    diagram: Diagram
    size: str
    handover: ExplorerLink


def network_of(order: ranking.OrderGraph, key: str) -> PreferenceNetwork:
    """Lay out the CDN of one model. A variable stands for its two items, and lights up with them."""
    return _network(order, key, order.dag.as_written)


@lru_cache(maxsize=32)
def _network(order: ranking.OrderGraph, key: str, _as_written: object) -> PreferenceNetwork:
    model = ranking.preference_cdn(order, key)
    variables, functions = len(model.variables), len(model.factors)
    size = f"Preferences: {variables:,}. Functions: {functions:,}."

    on_ring = key == "all-pairs" and variables > 2

    @cache
    def document() -> Document:
        check_graph_fits(model.graph)
        positions = _ring(model.graph) if on_ring else place(model.graph)
        return Document("cdn", model, positions, title=f"Preference CDN: {ranking.ORDER_MODELS[key]}")

    if variables + functions > MAX_DRAWN:
        return PreferenceNetwork(
            order, Diagram(), f"{size} That is too many to draw here.", ExplorerLink.of(document)
        )
    diagram, items = own_diagram(model.graph, document().positions), ranking.preference_variables(order)
    nodes = tuple(
        replace(
            node, refs=items.get(node.id, ()), label="" if on_ring and node.id not in items else node.label
        )
        for node in diagram.nodes
    )
    return PreferenceNetwork(order, replace(diagram, nodes=nodes), size, ExplorerLink.of(document))


def _ring(graph: Bipartite) -> dict[str, Point]:
    """The variables on a circle, and each function on the chord between its two."""
    count = len(graph.nodes)
    radius = _RING_SPACING * max(count, 5) * max(count / 8, 1) / math.tau
    spots = [cmath.rect(radius, math.tau * index / count) for index in range(count)]
    found = dict(zip(graph.nodes, spots, strict=True))
    for name, scope in graph.factors.items():
        start, end = (graph.index[variable] for variable in scope)
        steps = (end - start) % count
        if 2 * steps > count or (2 * steps == count and start % 2):
            start, end = end, start
        # Chords cross at their middles, so only the ring's own sides have their function there.
        found[name] = spots[start] + (spots[end] - spots[start]) * (0.5 if steps in (1, count - 1) else 0.4)
    return {name: (round(spot.real, 1), round(spot.imag, 1)) for name, spot in found.items()}


def network_cell(lab: Lab) -> Viewable:
    """The choice of model, and its CDN with each variable's margin."""
    latest: Latest[PreferenceNetwork] = Latest(lab, shown=lambda: lab.tab == "orderings")
    canvas = Canvas(canvas_id="preferences", on_action=lambda action: act(lab, action), enqueue=lab.enqueue)

    def model() -> str:
        return Orderings.of(lab.document).model

    def request() -> None:
        order, key = order_of(lab.document), model()
        latest.request(lambda: network_of(order, key))

    def show() -> None:
        network = latest.result
        if network is None:
            canvas.show(Diagram())
        else:
            canvas.show(network.diagram, _margins(network, scores_of(lab.document)), lab.selection)

    def title(form: Form) -> Node:
        choose = lab.setter(Orderings, "model")
        titles = {key: words.removesuffix(" (connected)") for key, words in ranking.ORDER_MODELS.items()}
        return heading(
            "Its CDN", computing(latest), form.segmented("model", "Model", titles, model(), choose)
        )

    def footer(_: Form) -> Node:
        if (network := latest.result) is None:
            return h.p(".footer.fault", role="alert")[latest.error]
        noted = 0 < len(network.order.preferences) <= MAX_NOTED and network.diagram.nodes
        return h.div(".footer.row")[
            h.span(".muted.grow")[network.size, bool(noted) and " The numbers are margins."],
            bool(network.order.edges) and network.handover.link(lab.site),
        ]

    lab.watch(lambda: (lab.document.model.graph.as_written, model()), request)
    lab.watch(lambda: (latest.result, scores_of(lab.document), lab.selection), show)
    lab.watch(lambda: latest.result, canvas.fit)
    return cell(
        text(lab, lambda: (model(), latest.busy), title),
        canvas,
        text(lab, lambda: latest.finished, footer),
        share=1.5,
    )


def _margins(network: PreferenceNetwork, scores: dict[str, float]) -> Marks:
    order = network.order
    if len(order.preferences) > MAX_NOTED or not set(order.items) <= scores.keys():
        return NO_MARKS
    margins = ranking.preference_margins(order, scores)
    return Marks(notes={name: fixed(margin, 2) for name, margin in margins.items()})
