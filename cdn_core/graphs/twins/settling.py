"""Room for the nodes that a view adds to a drawing.

The drawing's variables stay where they are. Each added node tries rings of spots around the place where it
belongs and takes the least cluttered; small drawings go round again, now that every neighbour has a place.
Placing one node at a time cannot find a symmetric picture, so a view may also offer whole plans.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cdn_core.graphs.pictures.diagram import Diagram, Edge, Node, Point, Region
from cdn_core.graphs.pictures.labels import half_size, label_of
from cdn_core.graphs.pictures.spacing import SMALL, clutter, clutter_at, rings
from cdn_core.interruption import checkpoint
from cdn_core.types import Array

_OFFSETS = np.vstack([[0.0, 0.0], rings([28, 46, 60, 78, 100, 130, 170])])
# A slight pull upwards makes all nodes choose alike between spots that mirror each other.
_DETOURS = np.hypot(*_OFFSETS.T) / 50 + _OFFSETS[:, 1] / 1000
_NEARBY = 30  # how many nodes a new one looks at
_OVERLAP = 100  # what clutter_at charges for one
_LEAST_GAP = 12
_TWO_LABELS = (40, 66)
_STRETCHES = (1.0, 1.4, 2.0)
_MOST_PLANNED = 30  # nodes; a larger drawing is seldom regular enough for a plan to suit it


def settled(
    nodes: Sequence[Node],
    edges: Sequence[Edge],
    added: Collection[str],
    regions: Sequence[Region] = (),
    plans: Iterable[Mapping[str, Point]] = (),
) -> Diagram:
    """Move the ``added`` nodes from where they belong to clear spots near there.

    If they find no room, the whole drawing is enlarged, which keeps its shape. Each of ``plans`` shifts every
    added node; the first that has no overlaps, crossings or edges through nodes is taken as it is.
    """
    if not added:
        return Diagram(tuple(nodes), tuple(edges), tuple(regions))
    index = {node.id: number for number, node in enumerate(nodes)}
    homes = np.array([node.position for node in nodes])
    halves = np.array([half_size(label_of(node.label, node.shape), node.shape) for node in nodes])
    marks = np.array([node.shape != "variable" for node in nodes])
    links = np.array([(index[edge.source], index[edge.target]) for edge in edges], dtype=int).reshape(-1, 2)
    movable = [index[name] for name in added]
    shifts = [
        np.array([plan.get(node.id, (0.0, 0.0)) for node in nodes])
        for plan in (plans if len(nodes) <= _MOST_PLANNED else ())
    ]
    planned = (homes * stretch + shift.round() for stretch in _STRETCHES[:2] for shift in shifts)
    points = next((each for each in planned if _is_clear(each, halves, links, movable)), None)
    if points is None:
        points = _one_at_a_time(homes, halves, marks, links, movable)
    moved = [replace(node, position=tuple(point)) for node, point in zip(nodes, points.tolist(), strict=True)]
    return Diagram(tuple(moved), tuple(edges), tuple(regions))


def _is_clear(points: Array, halves: Array, links: Array, movable: list[int]) -> bool:
    apart = np.abs(points[movable, None] - points)
    close = (apart < halves[movable, None] + halves + _LEAST_GAP).all(axis=2)
    return close.sum() == len(movable) and not clutter(points, halves, links)  # each is close to itself


def _one_at_a_time(homes: Array, halves: Array, marks: Array, links: Array, movable: list[int]) -> Array:
    for stretch in _STRETCHES if len(homes) <= SMALL else _STRETCHES[1:2]:
        points, crowded = _arranged(homes * stretch, halves, marks, links, movable)
        if not crowded:
            break
    return points


def _arranged(
    homes: Array, halves: Array, marks: Array, links: Array, movable: list[int]
) -> tuple[Array, bool]:
    """Return the positions, and whether an added node still overlaps another."""
    points, placed = homes.copy(), np.ones(len(homes), dtype=bool)
    placed[movable] = False
    for _ in range(3 if len(homes) <= SMALL else 1):
        before, worst = points.copy(), 0.0
        for node in movable:
            checkpoint()
            placed[node] = False
            points[node], cost = _best_spot(node, homes[node], points, halves, marks, links, placed)
            placed[node], worst = True, max(worst, cost)
        if np.array_equal(points, before):
            break
    return points, worst >= _OVERLAP


def _best_spot(
    node: int, home: Array, points: Array, halves: Array, marks: Array, links: Array, placed: Array
) -> tuple[Array, float]:
    others = np.flatnonzero(placed)
    distances = ((points[others] - home) ** 2).sum(axis=1)
    near = others[np.argpartition(distances, min(_NEARBY, len(others) - 1))[:_NEARBY]]
    local = np.full(len(points), -1)
    local[near] = np.arange(len(near))
    neighbours = links[(links == node).any(axis=1)].sum(axis=1) - node
    ends = points[neighbours[placed[neighbours]]]
    spots = (home + _OFFSETS).round()
    nearby_links = local[links][(local[links] >= 0).all(axis=1)]
    costs = clutter_at(spots, halves[node], ends, points[near], halves[near], nearby_links)
    if marks[node]:  # squares and diamonds have their names outside, so two of them need more room
        apart = np.abs(spots[:, None] - points[near[marks[near]]])
        costs += (apart < _TWO_LABELS).all(axis=2).sum(axis=1)
    lengths = ((spots[:, None] - ends) ** 2).sum(axis=2).mean(axis=1) ** 0.5 if len(ends) else 0.0
    best = (costs + _DETOURS + lengths / 150).argmin()
    return spots[best], float(costs[best])
