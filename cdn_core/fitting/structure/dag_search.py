"""The search for directed edges.

It starts from the order that the rank correlations suggest, selects each variable's parents and experts
among the variables before it, and then tries to reverse each arrow under the real score, which can tell
directions apart that correlations cannot. The work is a fixed number of passes, so it does not depend on
the machine's speed.

The first order comes from best order score search (Andrews et al.'s BOSS): each variable in turn moves to its
best place, and an order's score is the Gaussian BIC after each variable has picked parents among those before
it, by forward then backward selection. It works on the correlations of the normal scores, so after one pass
over the rows its cost is free of their number: O(p^2) selections a sweep for p variables.
"""

import networkx as nx
import numpy as np

from cdn_core.fitting.data.dataset import VARIANCE_FLOOR, Dataset, normal_scores
from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.marginals.selection import Selector
from cdn_core.progress import checkpoint
from cdn_core.types import Array, Progress

_SWEEPS = 4
_MIN_GAIN = 0.5  # smaller gains are EM's slack, and would only flip equivalent arrows

Fits = dict[str, Conditional]
Choice = tuple[float, frozenset[int], frozenset[int]]
"""A score, the parents that earn it, and the other variables that would improve it if they were allowed."""


def rank_correlation(data: Dataset) -> Array:
    """The correlations of the normal scores, shrunk just enough to be positive definite."""
    scores = np.stack([normal_scores(x) for x in data.values.values()])
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-9)
    correlation = (1 - VARIANCE_FLOOR) * scores @ scores.T
    np.fill_diagonal(correlation, 1.0)
    return correlation


def initial_dag(data: Dataset, most_parents: int) -> dict[str, tuple[str, ...]]:
    """Each variable's parents, with the variables in a topological order."""
    selector = _Selector(rank_correlation(data), len(data), most_parents)
    order = list(range(len(data.names)))
    choices = {v: selector.select(v, frozenset(order[:v])) for v in order}
    for _ in range(_SWEEPS):
        moved = False
        for v in list(order):
            gain, new_order, changes = max(
                (_slide(selector, order, choices, v, step) for step in (-1, 1)), key=lambda move: move[0]
            )
            if gain > 0:
                order, choices, moved = new_order, choices | changes, True
        if not moved:
            break
    return {data.names[v]: tuple(data.names[u] for u in sorted(choices[v][1])) for v in order}


class _Selector:
    """Stepwise regression on a correlation matrix."""

    def __init__(self, correlation: Array, rows: int, most_parents: int) -> None:
        self.correlation, self.rows, self.most_parents = correlation, rows, most_parents
        self.penalty = 0.5 * np.log(rows)
        self.known: dict[tuple[int, frozenset[int]], tuple[float, list[int]]] = {}

    def select(self, v: int, allowed: frozenset[int], start: frozenset[int] = frozenset()) -> Choice:
        checkpoint()
        parents = start & allowed
        while True:
            score, useful = self._neighbours(v, parents)
            best = next((u for u in useful if u in allowed), None)
            if best is None:
                return score, parents, frozenset(useful)
            parents ^= {best}

    def _neighbours(self, v: int, parents: frozenset[int]) -> tuple[float, list[int]]:
        """The score, and the variables that it pays to add or drop, best first."""
        if (v, parents) not in self.known:
            inside = sorted(parents)
            rows = self.correlation[inside]
            precision = np.linalg.inv(rows[:, inside])
            slopes = precision @ rows
            variances = 1 - (rows * slopes).sum(axis=0)
            covariances = self.correlation[v] - rows[:, v] @ slopes
            variances[inside], covariances[[*inside, v]] = 1.0, 0.0
            gains = -0.5 * self.rows * np.log1p(-(covariances**2) / (variances * variances[v])) - self.penalty
            if len(inside) >= self.most_parents:
                gains[:] = -np.inf
            lost = slopes[:, v] ** 2 / np.diag(precision)
            gains[inside] = self.penalty - 0.5 * self.rows * np.log1p(lost / variances[v])
            useful = np.argsort(-gains)[: np.count_nonzero(gains > 1e-9)]
            score = -0.5 * self.rows * np.log(variances[v]) - self.penalty * len(inside)
            self.known[v, parents] = float(score), useful.tolist()
        return self.known[v, parents]


def _slide(
    selector: _Selector, order: list[int], choices: dict[int, Choice], v: int, step: int
) -> tuple[float, list[int], dict[int, Choice]]:
    """Swap v past its neighbours in one direction; return the best gain, its order and the new choices."""
    order, changes, total = list(order), dict[int, Choice](), 0.0
    best: tuple[float, list[int], dict[int, Choice]] = (0.0, [], {})
    place = order.index(v)
    while 0 <= place + step < len(order):
        low = min(place, place + step)
        order[low], order[low + 1] = order[low + 1], order[low]
        place += step
        earlier, later = order[low], order[low + 1]
        old_earlier, old_later = (changes.get(u, choices[u]) for u in (earlier, later))
        if later not in old_earlier[1] and earlier not in old_later[2]:
            continue
        changes[earlier] = selector.select(earlier, frozenset(order[:low]), old_earlier[1])
        changes[later] = selector.select(later, frozenset(order[: low + 1]), old_later[1])
        total += changes[earlier][0] + changes[later][0] - old_earlier[0] - old_later[0]
        if total > best[0] + 1e-6:
            best = (total, list(order), dict(changes))
    return best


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
