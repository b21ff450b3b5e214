"""A compact drawing of a tree of boxes, whose sizes differ.

The tree hangs from a root in rows, or in columns. Each subtree is set against the outline of those before it,
and a parent is centred on its children (Reingold and Tilford's scheme), so no links cross. Of the roots and
directions that are tried, the one that the pane shows largest wins; a small tree may also be folded by
stress. One try costs the number of boxes times the depth.
"""

from itertools import pairwise

import networkx as nx
import numpy as np

from cdn_core.drawing.spacing import clutter, fitted_zoom
from cdn_core.drawing.stress_layout import stress_positions
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_BETWEEN_LEVELS = 22.0
_BETWEEN_SIBLINGS = 16.0
_MAX_SEARCHED = 60  # boxes
_LARGE_ENOUGH = 0.9


def tidy_tree(halves: Array, links: Array) -> Array:
    """Return the centre of each box of a connected tree."""
    if not len(links):
        return np.zeros((1, 2))
    tree = nx.Graph(links.tolist())
    small = len(halves) <= _MAX_SEARCHED
    path = nx.shortest_path(tree, far := _farthest(tree, 0), _farthest(tree, far))
    roots = sorted(tree) if small else [path[len(path) // 2]]
    tries = [_hung(tree, root, halves[:, ::-1])[:, ::-1] for root in roots]
    tries += [_hung(tree, root, halves) for root in roots]

    def merit(points: Array) -> float:
        return min(fitted_zoom(points, halves), 1.0) / (1 + (clutter(points, halves, links) if small else 0))

    best = max(tries, key=merit)
    if small and merit(best) < _LARGE_ENOUGH:
        folded = (stress_positions(halves, links, length, False) for length in (55.0, 75.0))
        return max([best, *folded], key=merit)
    return best


def _farthest(tree: nx.Graph, start: int) -> int:
    return list(nx.bfs_layers(tree, start))[-1][0]


def _hung(tree: nx.Graph, root: int, halves: Array) -> Array:
    """Return the positions with the root on top, and each generation in a row."""
    checkpoint()
    layers = list(nx.bfs_layers(tree, root))
    children = dict(nx.bfs_successors(tree, root))
    points = np.zeros((len(halves), 2))
    outlines: dict[int, Array] = {}  # of a subtree: its left and right ends in each row, from its root
    for node in (node for layer in reversed(layers) for node in layer):
        below, own = np.zeros((0, 2)), children.get(node, [])
        for child in own:
            outline = outlines.pop(child)
            rows = min(len(below), len(outline))
            points[child, 0] = (below[:rows, 1] - outline[:rows, 0]).max() + _BETWEEN_SIBLINGS if rows else 0
            outline = outline + points[child, 0]
            outline[:rows, 0] = below[:rows, 0]
            below = np.vstack([outline, below[rows:]])
        middle = (points[own[0], 0] + points[own[-1], 0]) / 2 if own else 0.0
        points[own, 0] -= middle
        outlines[node] = np.vstack([[-halves[node, 0], halves[node, 0]], below - middle])
    for above, layer in pairwise(layers):
        for node in above:
            points[children.get(node, []), 0] += points[node, 0]
        # A link that runs far sideways needs a wider gap, to clear the boxes beside its ends.
        sideways = max(
            abs(points[child, 0] - points[node, 0]) for node in above for child in children.get(node, ())
        )
        gap = _BETWEEN_LEVELS + min(sideways / 8, 4 * _BETWEEN_LEVELS)
        points[layer, 1] = points[above[0], 1] + halves[above, 1].max() + gap + halves[layer, 1].max()
    return points
