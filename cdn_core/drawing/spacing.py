"""Measures of clutter in a straight-line drawing, and the moves that lessen it.

A drawing here is three arrays: `points` (n, 2), the nodes' `halves` (n, 2) (half widths and heights) and
`links` (m, 2) of node indices. Clutter counts crossings, links through nodes and overlaps, in quadratic time.
The layouts use it to move any node, and the equivalent views to place only the nodes that they add.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from cdn_core.drawing.diagram import Node, Point, Shape
from cdn_core.drawing.labels import ENLARGEMENTS, FACTOR_RADIUS, half_size, label_of
from cdn_core.progress import checkpoint
from cdn_core.types import Array

SpotFilter = Callable[[int, Array, Array], Array]
"""Given a node, some spots and all the points, tells which of the spots the node may take."""

PANE = np.array([470.0, 280.0])
"""The room that a drawing has in the page's pane, once its tools are taken off."""
NARROW_PANE = np.array([300.0, 230.0])
"""The room that the nodes have on a phone, with a margin for their badges and notes."""

GAP = np.array([26.0, 22.0])
"""The least room between two nodes, across and down."""

SMALL = 120
"""The most nodes for which all pairs of links are compared."""

_FACTOR_HALVES = {shape: (radius, radius) for shape, radius in FACTOR_RADIUS.items()}
_THROUGH_NODE = 3.0  # in crossings: a link through a node misleads, a crossing only clutters
OVERLAP = 100
"""What an overlap of two nodes counts for, in crossings."""


def rings(radii: list[float]) -> Array:
    """Return twelve offsets at each radius, starting straight up."""
    angles = np.arange(12) * np.pi / 6
    return np.vstack([radius * np.column_stack([np.sin(angles), -np.cos(angles)]) for radius in radii])


def adjacency_matrix(links: Array, count: int) -> csr_array:
    """Return the symmetric adjacency matrix of `count` nodes."""
    one_way = csr_array((np.ones(len(links)), tuple(links.T)), shape=(count, count))
    return one_way + one_way.T


def half_sizes(nodes: Iterable[Node]) -> Array:
    """Return the `halves` of some nodes."""
    halves = [node.card or _half_size(node.label, node.shape, 1.0) for node in nodes]
    return np.fromiter(chain.from_iterable(halves), float).reshape(-1, 2)


def enlarged_half_sizes(nodes: Iterable[Node]) -> dict[float, Array]:
    """Return the `halves` of some nodes, none of them a card, for each of the `ENLARGEMENTS`."""
    rows = b"".join([_enlarged_half_sizes(node.label, node.shape) for node in nodes])
    halves = np.frombuffer(rows).reshape(-1, len(ENLARGEMENTS), 2)
    return dict(zip(ENLARGEMENTS, halves.swapaxes(0, 1).copy(), strict=True))


@lru_cache(maxsize=8192)
def _enlarged_half_sizes(name: str, shape: Shape) -> bytes:
    return np.array([_half_size(name, shape, size) for size in ENLARGEMENTS], dtype=float).tobytes()


@lru_cache(maxsize=32_768)  # the largest view has 2,000 names, at seven sizes
def _half_size(name: str, shape: Shape, enlarged: float) -> Point:
    return _FACTOR_HALVES.get(shape) or half_size(label_of(name, shape, enlarged), shape)


def extent(points: Array, halves: Array) -> tuple[Array, Array]:
    """Return the top left and bottom right corners of the drawing."""
    return (points - halves).min(axis=0), (points + halves).max(axis=0)


def fitted_zoom(points: Array, halves: Array, pane: Array = PANE) -> float:
    """Return the zoom at which the drawing fills the pane."""
    low, high = extent(points, halves)
    return float((pane / (high - low)).min())


def _side(start: Array, end: Array, point: Array) -> Array:
    along, to_point = end - start, point - start
    return along[..., 0] * to_point[..., 1] - along[..., 1] * to_point[..., 0]


def crosses(start: Array, end: Array, other_start: Array, other_end: Array) -> Array:
    """Tell which segments cross, other than at an end. The arguments broadcast."""
    return (_side(start, end, other_start) * _side(start, end, other_end) < -1e-6) & (
        _side(other_start, other_end, start) * _side(other_start, other_end, end) < -1e-6
    )


def _runs_through(start: Array, end: Array, centre: Array, half: Array) -> Array:
    """Tell which segments run through or graze which nodes, other than those at their ends."""
    # Across and down apart, since NumPy is slow along an axis of two.
    (x, y), (to_x, to_y) = (
        [(point[..., axis] - start[..., axis]) / (half[..., axis] + 8) for axis in (0, 1)]
        for point in (end, centre)
    )
    share = (x * to_x + y * to_y) / (x**2 + y**2 + 1e-12)
    return (share > 1e-6) & (share < 1 - 1e-6) & ((to_x - share * x) ** 2 + (to_y - share * y) ** 2 < 1)


def count_within(spots: Array, points: Array, reach: Array) -> Array:
    """Count the points that are within their `reach` of each spot, both across and down."""
    across, down = (np.abs(spots[:, axis, None] - points[:, axis]) < reach[..., axis] for axis in (0, 1))
    return (across & down).sum(axis=1)


def clutter(points: Array, halves: Array, links: Array) -> float:
    """Count the crossings, and more heavily the links that run through a node."""
    start, end = points[links[:, :1]], points[links[:, 1:]]
    crossings = crosses(start, end, start[:, 0], end[:, 0]).sum() / 2
    return float(crossings + _THROUGH_NODE * _runs_through(start, end, points, halves).sum())


def clutter_at(
    spots: Array, half: Array, neighbours: Array, points: Array, halves: Array, links: Array
) -> Array:
    """Return the clutter that one more node, linked to the points `neighbours`, adds at each spot."""
    start, end = points[links[:, 0]], points[links[:, 1]]
    here, there = spots[:, None, None], neighbours[:, None]
    crossings = crosses(here, there, start, end).sum(axis=(1, 2))
    through = _runs_through(here, there, points, halves).sum(axis=(1, 2))
    through += _runs_through(start, end, spots[:, None], half).sum(axis=1)
    overlaps = count_within(spots, points, halves + half + GAP - 3)
    return crossings + _THROUGH_NODE * through + OVERLAP * overlaps


def untangled(
    points: Array, halves: Array, links: Array, steps: Array, allowed: SpotFilter | None = None
) -> Array:
    """Move each node in turn by whichever of `steps` lessens the clutter most, until none does."""
    points = points.copy()
    low, high = points.min(axis=0) - 60, points.max(axis=0) + 60
    steps = np.vstack([[0.0, 0.0], steps])
    for _ in range(4):
        before = points.copy()
        for node in range(len(points)):
            checkpoint()
            own = (links == node).any(axis=1)
            neighbours = points[links[own].sum(axis=1) - node]
            others = np.delete(np.arange(len(points)), node)
            rest = points[others], halves[others], np.searchsorted(others, links[~own])
            if not clutter_at(points[[node]], halves[node], neighbours, *rest)[0]:
                continue
            spots = points[node] + steps
            cost = clutter_at(spots, halves[node], neighbours, *rest) + np.hypot(*steps.T) / 200
            cost += 100 * ((spots < low) | (spots > high)).any(axis=1)
            if allowed:
                cost[1:] += 1000 * ~allowed(node, spots[1:], points)
            points[node] = spots[cost.argmin()]
        if np.array_equal(points, before):
            break
    return points


def near_pairs(points: Array, reach: Array) -> Array:
    """Return the pairs of points that are within `reach` both across and down."""
    return KDTree(points / reach).query_pairs(1.0, p=np.inf, output_type="ndarray")


def separated(points: Array, halves: Array) -> Array:
    """Push overlapping nodes apart, and let the whole drawing grow where they are jammed."""
    points = points.copy()
    reach = 2 * halves.max(axis=0) + GAP
    for attempt in range(600):
        checkpoint()
        first, second = near_pairs(points, reach).T
        apart = points[second] - points[first]
        overlap = halves[first] + halves[second] + GAP - np.abs(apart)
        clash = (overlap > 2).all(axis=1)
        if not clash.any():
            break
        shorter_way = np.eye(2)[overlap.argmin(axis=1)]
        push = (0.55 * np.where(apart < 0, -1, 1) * overlap * shorter_way)[clash]
        np.add.at(points, second[clash], push)
        np.add.at(points, first[clash], -push)
        if attempt >= 15:
            points *= 1.02
    return points
