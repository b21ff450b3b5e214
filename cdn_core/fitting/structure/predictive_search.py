"""Arrows for a model that is to predict: every parent that the fitted marginals can make use of.

It keeps the order of the sparse search, and selects each variable's parents and experts by an estimate of the
marginal likelihood. Only variables that the sparse graph connects are joined, so noise still gets no edges.
"""

from collections.abc import Mapping

import networkx as nx

from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.marginals.selection import Selector
from cdn_core.fitting.structure.graph_search import FoundGraph
from cdn_core.fitting.structure.knowledge import Knowledge
from cdn_core.graphs.graph import ADMG
from cdn_core.types import Progress

Fits = dict[str, Conditional]


def components_of(graph: ADMG) -> dict[str, int]:
    """The number of each variable's connected part."""
    skeleton = nx.empty_graph(graph.nodes)
    skeleton.add_edges_from([*graph.directed, *graph.bidirected])
    return {name: k for k, part in enumerate(nx.connected_components(skeleton)) for name in part}


def predictive_dag(
    selector: Selector, found: FoundGraph, knowledge: Knowledge, parts: Mapping[str, int], progress: Progress
) -> Fits:
    """Each variable's fitted marginal, on parents that form a DAG."""
    order, index, fits = found.dag.nodes, found.graph.index, Fits()
    arrows = nx.DiGraph(knowledge.required)

    def keeps_arcs(tail: str, head: str) -> bool:
        if not knowledge.required_arcs:
            return True
        return not knowledge.path_beside_arc(nx.DiGraph([*arrows.edges, (tail, head)]))

    for place, name in enumerate(order):
        progress(place / len(order), f"Choosing the parents of {name}")
        allowed = [
            other
            for other in order[:place]
            if parts[other] == parts[name]
            and found.constraints.permitted[index[other], index[name]]
            and keeps_arcs(other, name)
        ]
        start = tuple(other for other in found.dag.parents(name) if keeps_arcs(other, name))
        fit = selector.select(selector.simplest(name, start), allowed)
        required = [tail for tail, head in knowledge.required if head == name]
        if not set(required) <= set(fit.parents):
            fit = selector.on(fit, list(dict.fromkeys([*required, *fit.parents]))[: selector.most_parents])
        fits[name] = fit
        arrows.add_edges_from((parent, name) for parent in fit.parents)
    return fits


def dag_of(fits: Fits) -> nx.DiGraph:
    """The arrows from each fit's parents to its variable."""
    dag = nx.DiGraph()
    dag.add_nodes_from(fits)
    dag.add_edges_from((parent, name) for name, fit in fits.items() for parent in fit.parents)
    return dag
