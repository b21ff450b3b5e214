"""The search for directed edges.

It starts from the order that the rank correlations suggest, selects each variable's parents and experts
among the variables before it, and then tries to reverse each arrow under the real score, which can tell
directions apart that correlations cannot. The work is a fixed number of passes, so it does not depend on
the machine's speed.
"""

import networkx as nx

from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.marginals.selection import Selector
from cdn_core.fitting.structure.initial_order import initial_dag
from cdn_core.types import Progress

Fits = dict[str, Conditional]

_MIN_GAIN = 0.5  # smaller gains are EM's slack, and would only flip equivalent arrows


def search_dag(selector: Selector, progress: Progress) -> Fits:
    """Each variable's fitted marginal, on parents that form a DAG."""
    data = selector.data
    progress(0.0, "Ordering the variables")
    start = initial_dag(data, selector.most_parents)
    order, fits = list(start), Fits()
    for place, name in enumerate(order):
        progress(0.05 + 0.55 * place / len(order), f"Choosing the parents of {name}")
        first = selector.pruned(
            selector.simplest(name, start[name]), start[name] if data.types[name].discrete else ()
        )
        fits[name] = selector.select(first, order[:place])

    for place, name in enumerate(order):
        progress(0.6 + 0.3 * place / len(order), f"Turning the arrows into {name}")
        for parent in fits[name].parents:
            if parent in fits[name].parents:
                fits |= _reversal(selector, fits, parent, name)

    progress(0.9, "Looking for further parents")
    for name in order:
        below = nx.descendants(dag_of(fits), name) | {name}
        fits[name] = selector.extended(fits[name], [other for other in order if other not in below])
    return fits


def dag_of(fits: Fits) -> nx.DiGraph:
    """The arrows from each fit's parents to its variable."""
    dag = nx.DiGraph()
    dag.add_nodes_from(fits)
    dag.add_edges_from((parent, name) for name, fit in fits.items() for parent in fit.parents)
    return dag


def _is_only_path(dag: nx.DiGraph, tail: str, head: str) -> bool:
    """Whether no directed path other than the arrow itself leads from `tail` to `head`."""
    return nx.descendants(dag, tail).isdisjoint(dag.predecessors(head))


def _reversal(selector: Selector, fits: Fits, tail: str, head: str) -> Fits:
    """The two new fits if the arrow scores better the other way round; else nothing."""
    old_tail, old_head = fits[tail], fits[head]
    if len(old_tail.parents) >= selector.most_parents or not _is_only_path(dag_of(fits), tail, head):
        return {}
    # Once the arrow is turned, each end may need the other's parents to express the same dependence.
    others = [name for name in old_head.parents if name != tail]
    new_tail = selector.extended(selector.on(old_tail, (*old_tail.parents, head)), others)
    new_head = selector.extended(selector.without(old_head, tail), old_tail.parents)
    needed = old_tail.score + old_head.score + _MIN_GAIN
    new_tail, new_head = (selector.resized(selector.pruned(fit, fit.parents)) for fit in (new_tail, new_head))
    return {tail: new_tail, head: new_head} if new_tail.score + new_head.score > needed else {}
