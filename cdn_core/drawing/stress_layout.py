"""Drawing of a connected graph so that distances on the page follow distances in the graph.

Stress majorisation (Gansner, Koren and North) from a pivot scaling (Brandes and Pich). A step is
quadratic in the nodes, so large graphs get fewer steps and the largest only the start.
"""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from cdn_core.drawing.spacing import PANE, adjacency_matrix, clutter, fitted_zoom, rings, separated, untangled
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_PAIR_BUDGET = 1.5e8
_MAX_NODES = 2500
_PIVOTS = 40


def stress_positions(halves: Array, links: Array, length: float, thorough: bool) -> Array:
    """Return positions at which linked nodes are about `length` apart.

    `thorough` tries several starts and then moves single nodes to lessen the clutter.
    """
    count = len(halves)
    adjacency = adjacency_matrix(links, count)
    is_path = len(links) == count - 1 and np.bincount(links.ravel()).max() <= 2
    if is_path:
        return _folded_path(adjacency, halves, length)

    pivots = np.linspace(0, count - 1, min(count, _PIVOTS)).astype(int)
    hops = shortest_path(adjacency, directed=False, unweighted=True, indices=pivots)
    rng = np.random.default_rng(0)
    starts = [_pivot_scaling(hops) + rng.normal(0, 0.05, (count, 2))]
    starts += [rng.normal(size=(count, 2)) for _ in range(3 if thorough else 0)]
    if count <= _MAX_NODES:
        hops = shortest_path(adjacency, directed=False, unweighted=True)
        starts = [_majorised(start, hops) for start in starts]

    scale = length + 2 * halves.mean(axis=0) - 2 * halves[:, 1].mean()  # wider for long names
    tries = [separated(_filling(_upright(start, links) * scale, halves), halves) for start in starts]
    if not thorough:
        return tries[0]
    best = min(tries, key=lambda points: clutter(points, halves, links))
    return untangled(best, halves, links, rings([25, 50, 80]))


def _folded_path(adjacency: csr_array, halves: Array, length: float) -> Array:
    """Set a chain in one row, or fold a long one into rows that run to and fro."""
    count = len(halves)
    end = int(adjacency.sum(axis=1).argmin())
    rank = shortest_path(adjacency, directed=False, unweighted=True, indices=end).astype(int)
    down = length + 2 * max(0.0, halves[:, 1].max() - 20)
    across = max(length, 2 * halves[:, 0].mean() + 45)
    per_row = count if count * across < 750 else math.ceil(math.sqrt(1.9 * count * down / across))
    row, column = np.divmod(rank, per_row)
    column = np.where(row % 2, per_row - 1 - column, column)
    widths = np.zeros(per_row)
    np.maximum.at(widths, column, halves[:, 0])
    steps = np.maximum(length, widths[:-1] + widths[1:] + 45)
    return np.column_stack([np.append(0, np.cumsum(steps))[column], row * down])


def _pivot_scaling(hops: Array) -> Array:
    squares = hops.T**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    vectors, values, _ = np.linalg.svd(centred, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2])
    return points * hops.max() / np.ptp(points, axis=0).max()


def _majorised(points: Array, hops: Array) -> Array:
    inverse = np.divide(1.0, hops, out=np.zeros_like(hops), where=hops > 0)
    weights = inverse**2
    # Adding a constant pins the centre, which makes the weighted Laplacian invertible.
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / len(points))
    for _ in range(min(200, int(_PAIR_BUDGET / hops.size))):
        checkpoint()
        pull = inverse / (cdist(points, points) + 1e-9)
        previous, points = points, solver @ (pull.sum(axis=1)[:, None] * points - pull @ points)
        if np.abs(points - previous).max() < 2e-4:
            break
    return points


def _filling(points: Array, halves: Array) -> Array:
    """Give a drawing that is far too large for the pane the pane's shape, and even out its crowds."""
    size = np.ptp(points, axis=0)
    if fitted_zoom(points, halves) > 0.55 or size.min() < 0.15 * size.max():
        return points
    knots = np.linspace(0, 1, 6)
    shares = (points - points.min(axis=0)) / size
    even = np.column_stack([np.interp(axis, np.quantile(axis, knots), knots) for axis in shares.T])
    return (shares + even) / 2 * PANE * 0.88 * math.sqrt(size.prod() / PANE.prod())


def _upright(points: Array, links: Array) -> Array:
    """Turn a drawing to lie wide, with links level where they can be and its first node top left."""
    plane = (points - points.mean(axis=0)) @ np.array([1, 1j])
    directions = np.angle(plane[links[:, 0]] - plane[links[:, 1]])
    squareness = np.exp(4j * directions).mean()
    if abs(squareness) > 0.5:
        turn = np.angle(squareness) / 4
    elif abs((plane**2).sum()) > 0.05 * (abs(plane) ** 2).sum():
        turn = np.angle((plane**2).sum()) / 2
    else:
        turn = directions[0]
    plane *= np.exp(-1j * turn)
    points = np.column_stack([plane.real, plane.imag])
    if np.ptp(points[:, 1]) > 1.05 * np.ptp(points[:, 0]):
        points = points[:, ::-1]
    return points * np.where(points[0] > 0, -1, 1)
