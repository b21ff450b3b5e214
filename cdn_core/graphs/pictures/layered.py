"""Layered drawing of a connected graph with arrows (Sugiyama, Tagawa and Toda's scheme).

Nodes go in layers so that every arrow points forward, each layer is ordered by the mean place of
its neighbours, and isotonic regression then pulls nodes level with their neighbours while keeping
them apart. A sweep is linear in the links; small graphs try several starts and both directions.
"""

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse import csr_array

from cdn_core.graphs.pictures.spacing import SMALL, clutter, fitted_zoom, untangled
from cdn_core.types import Array

_ACROSS, _DOWN = 0, 1


def layered(halves: Array, arrows: Array, links: Array) -> Array:
    """Return positions at which all `arrows` point right, or all point down.

    `links` holds every adjacent pair once, whether or not an arrow joins it.
    """
    layer = _layers(len(halves), arrows, links)
    small = len(halves) <= SMALL and len(links) <= 3 * SMALL
    starts = range(6 if small else 1)
    tries = [
        (_arranged(layer, halves, links, flow, seed), flow) for flow in (_ACROSS, _DOWN) for seed in starts
    ]
    if not small:
        return max((points for points, _ in tries), key=lambda points: fitted_zoom(points, halves))

    def cost(points: Array) -> float:
        return (clutter(points, halves, links) + 4) / min(1.0, fitted_zoom(points, halves)) ** 2

    finalists = []
    for flow in (_ACROSS, _DOWN):
        best = min((points for points, way in tries if way == flow), key=cost)
        steps = np.outer(np.arange(-12, 13) * 30.0, np.eye(2)[1 - flow])
        finalists.append(untangled(best, halves, links, steps))
    return min(finalists, key=cost)


def _layers(count: int, arrows: Array, links: Array) -> Array:
    dag = nx.DiGraph(arrows.tolist())
    layer = {node: depth for depth, nodes in enumerate(nx.topological_generations(dag)) for node in nodes}
    for node in reversed(list(layer)):
        if dag.out_degree(node) > dag.in_degree(node):  # moving it forward shortens most of its arrows
            layer[node] = min(layer[child] for child in dag[node]) - 1
    for placed, node in nx.bfs_edges(nx.Graph(links.tolist()), int(arrows[0, 0])):
        layer.setdefault(node, layer[placed])
    return np.unique([layer[node] for node in range(count)], return_inverse=True)[1]


def _arranged(layer: Array, halves: Array, links: Array, flow: int, seed: int) -> Array:
    count = len(layer)
    rows = [np.flatnonzero(layer == depth) for depth in range(layer.max() + 1)]
    both_ways = np.vstack([links, links[:, ::-1]])
    adjacency = csr_array((np.ones(len(both_ways)), tuple(both_ways.T)), shape=(count, count))
    pulls = [adjacency[row] for row in rows]
    degree = adjacency.sum(axis=1)
    crowded = max(map(len, rows)) > 4
    room = 2 * halves[:, 1 - flow] + (50 if flow == _DOWN else 30 if crowded else 60)

    order = np.random.default_rng(seed).permutation(count) if seed else np.arange(count)
    place = np.zeros(count)
    for row in rows:
        place[row] = _spread(1e-3 * order[row], room[row])
    for sweep in range(12):
        for row, pull in list(zip(rows, pulls, strict=True))[:: -1 if sweep % 2 else 1]:
            place[row] = _spread(pull @ place / degree[row] + 1e-6 * place[row], room[row])

    thickness = np.array([halves[row, flow].max() for row in rows])
    between = 70.0 if flow == _ACROSS else 55.0
    # Wide layers are set further apart, or their arrows would lie almost along them.
    wanted_depth = np.ptp(place) * (1.5 if flow == _ACROSS else 0.5)
    between = max(between, wanted_depth / len(rows) - 2 * thickness.mean())
    depth = np.cumsum(2 * thickness + between) - thickness
    return np.column_stack([depth[layer], place] if flow == _ACROSS else [place, depth[layer]])


def _spread(wanted: Array, room: Array) -> Array:
    """Return the places nearest to those wanted that keep their order and give each its room."""
    order = np.argsort(wanted, kind="stable")
    packed = np.cumsum(room[order]) - room[order] / 2
    places = np.empty(len(wanted))
    places[order] = isotonic_regression(wanted[order] - packed).x + packed
    return places
