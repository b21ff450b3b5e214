"""The search for a DAG: best order score search (Andrews et al.'s BOSS).

An order's score is the sum of the `local_score`s after each variable has picked parents among those before
it. Each variable in turn moves to its best place, until none moves. A sweep costs O(p^2) selections for p
variables. Small tables are searched from several starts.
"""

import networkx as nx
import numpy as np

from cdn_core.fitting.structure.knowledge import Constraints
from cdn_core.fitting.structure.local_score import Family, LocalScore
from cdn_core.progress import stage
from cdn_core.types import Progress

_MAX_SWEEPS = 8
_MAX_STARTS = 4
_VARIABLES_IN_ALL_STARTS = 60

Families = dict[int, Family]


def search_orders(score: LocalScore, constraints: Constraints, progress: Progress) -> Families:
    """Each variable's family, with the variables in the best order found."""
    count, rng = len(score.basis.names), np.random.default_rng(0)
    hindered = bool(constraints.before.any())  # a variable cannot slide past one that must follow it
    starts = min(max(_VARIABLES_IN_ALL_STARTS // count, 1), _MAX_STARTS) * (3 if hindered else 1)
    precedence = nx.from_numpy_array(constraints.before, create_using=nx.DiGraph)
    best, best_total = Families(), -np.inf
    for start in range(starts):
        order = list(nx.lexicographical_topological_sort(precedence, rng.permutation(count).__getitem__))
        found = _climb(score, constraints, order, stage(progress, start / starts, (start + 1) / starts))
        total = sum(family.score for family in found.values())
        if abs(total - best_total) < 0.01 and not hindered:  # two starts agree
            break
        if total > best_total:
            best, best_total = found, total
    return best


def _climb(score: LocalScore, constraints: Constraints, order: list[int], progress: Progress) -> Families:
    families = {v: Family(-np.inf) for v in order}
    for sweep in range(_MAX_SWEEPS):
        allowed = 0
        for v in order:  # a selection that starts afresh may escape where a continued one is stuck
            fresh = score.select(v, allowed, constraints.required[v])
            families[v] = fresh if fresh.score > families[v].score + 1e-3 else families[v]
            allowed |= 1 << v
        moved = False
        for place, v in enumerate(list(order)):
            progress(1 - 0.5 ** (sweep + place / len(order)), "Ordering the variables")
            slides = (_slide(score, constraints, order, families, v, step) for step in (-1, 1))
            gain, new_order, changes = max(slides, key=lambda slide: round(slide[0], 3))
            if gain > 0:
                order, families, moved = new_order, families | changes, True
        if not moved:
            break
    return {v: families[v] for v in order}


def _slide(
    score: LocalScore, constraints: Constraints, order: list[int], families: Families, v: int, step: int
) -> tuple[float, list[int], Families]:
    """Swap v past its neighbours in one direction; return the best gain, its order and the new families."""
    order, changes, total = list(order), Families(), 0.0
    best: tuple[float, list[int], Families] = (0.0, [], {})
    place = order.index(v)
    while 0 <= place + step < len(order):
        low = min(place, place + step)
        later, earlier = order[low], order[low + 1]
        if constraints.before[later, earlier]:
            break
        order[low], order[low + 1] = earlier, later
        place += step
        old_earlier, old_later = (changes.get(u, families[u]) for u in (earlier, later))
        if not (old_earlier.parents >> later & 1 or old_later.wanted >> earlier & 1):
            continue
        allowed = sum(1 << u for u in order[:low])
        changes[earlier] = score.select(earlier, allowed, constraints.required[earlier], old_earlier.terms)
        allowed |= 1 << earlier
        changes[later] = score.select(later, allowed, constraints.required[later], old_later.terms)
        total += changes[earlier].score + changes[later].score - old_earlier.score - old_later.score
        if total > best[0] + 0.01:
            best = (total, list(order), dict(changes))
    return best
