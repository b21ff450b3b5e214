"""Layered drawing of a connected graph with arrows (Sugiyama, Tagawa and Toda's scheme).

Nodes go in layers so that every arrow points forward, each layer is ordered by the mean place of
its neighbours, and isotonic regression then pulls nodes level with their neighbours while keeping
them apart. A sweep is linear in the links.
"""

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from cdn_core.drawing.spacing import SpotFilter, adjacency_matrix, clutter, fitted_zoom, rings, untangled
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_ACROSS, _DOWN = 0, 1
_LEAST_ADVANCE = 60.0
_CROWD = 4  # layers with more nodes than this are set closer


def layered_positions(halves: Array, arrows: Array, links: Array, thorough: bool) -> Array:
    """Return positions at which all `arrows` point right, or all point down.

    `links` holds every adjacent pair once, whether or not an arrow joins it. `thorough` tries several
    starts and then moves single nodes to lessen the clutter.
    """
    layer = _layers(len(halves), arrows, links)
    first = _arranged(layer, halves, links, _ACROSS, 0)
    if thorough and fitted_zoom(first, halves) >= 1 and not clutter(first, halves, links):
        return first
    starts = range(min(len(halves) + 2, 12) if thorough else 1)
    tries = [
        (_arranged(layer, halves, links, flow, seed), flow) for flow in (_ACROSS, _DOWN) for seed in starts
    ]
    if not thorough:
        return max((points for points, _ in tries), key=lambda points: fitted_zoom(points, halves))

    hops = shortest_path(adjacency_matrix(links, len(halves)), unweighted=True)
    tries += [(_relaxed(points, layer, halves, hops, flow), flow) for points, flow in tries]

    def cost(points: Array) -> float:
        return (clutter(points, halves, links) + 4) / min(1.0, fitted_zoom(points, halves)) ** 2

    def polished(points: Array, flow: int) -> Array:
        sideways = np.outer(np.arange(-12, 13) * 30.0, np.eye(2)[1 - flow])
        points = untangled(points, halves, links, sideways)
        # What sliding within layers leaves tangled, a step out of the layer may mend.
        return untangled(points, halves, links, rings([40, 80, 140]), _forward(arrows, flow))

    finalists = []
    for flow in (_ACROSS, _DOWN):
        ranked = sorted((points for points, way in tries if way == flow), key=cost)
        finalists += [polished(points, flow) for points in ranked[: max(1, 60 // len(halves))]]
    return min(finalists, key=cost)


def _forward(arrows: Array, flow: int) -> SpotFilter:
    def allowed(node: int, spots: Array, points: Array) -> Array:
        parents, children = arrows[arrows[:, 1] == node, 0], arrows[arrows[:, 0] == node, 1]
        after = points[parents, flow].max(initial=-np.inf) + _LEAST_ADVANCE
        before = points[children, flow].min(initial=np.inf) - _LEAST_ADVANCE
        return (after <= spots[:, flow]) & (spots[:, flow] <= before)

    return allowed


def _layers(count: int, arrows: Array, links: Array) -> Array:
    dag = nx.DiGraph(arrows.tolist())
    layer = {node: depth for depth, nodes in enumerate(nx.topological_generations(dag)) for node in nodes}
    for node in reversed(list(layer)):
        if dag.out_degree(node) > dag.in_degree(node):  # moving it forward shortens most of its arrows
            layer[node] = min(layer[child] for child in dag[node]) - 1
    for placed, node in nx.bfs_edges(nx.Graph(links.tolist()), int(arrows[0, 0])):
        layer.setdefault(node, layer[placed])
    return np.unique([layer[node] for node in range(count)], return_inverse=True)[1]


def _rows(layer: Array, halves: Array, flow: int) -> tuple[list[Array], Array]:
    """Return the nodes of each layer, and the room that each node takes along its layer."""
    rows = [np.flatnonzero(layer == depth) for depth in range(layer.max() + 1)]
    return rows, 2 * halves[:, 1 - flow] + (30 if max(map(len, rows)) > _CROWD else 60)


def _arranged(layer: Array, halves: Array, links: Array, flow: int, seed: int) -> Array:
    count = len(layer)
    rows, room = _rows(layer, halves, flow)
    adjacency = adjacency_matrix(links, count)
    # A hub is linked to everything and so says little about order: most starts listen to it less.
    adjacency = csr_array(adjacency * adjacency.sum(axis=0) ** (-0.5 * (seed % 3)))
    pulls = [adjacency[row] for row in rows]
    total = adjacency.sum(axis=1)

    order = np.random.default_rng(seed).permutation(count) if seed else np.arange(count)
    place = np.zeros(count)
    for row in rows:
        place[row] = _spread(1e-3 * order[row], room[row])
    for sweep in range(12):
        checkpoint()
        for row, pull in list(zip(rows, pulls, strict=True))[:: -1 if sweep % 2 else 1]:
            place[row] = _spread(pull @ place / total[row] + 1e-6 * place[row], room[row])

    thickness = np.array([halves[row, flow].max() for row in rows])
    between = 40.0 if max(map(len, rows)) > _CROWD else 65.0
    # Wide layers are set further apart, or their arrows would lie almost along them.
    wanted_depth = np.ptp(place) * (1.5 if flow == _ACROSS else 0.5)
    between = max(between, wanted_depth / len(rows) - 2 * thickness.mean())
    depth = np.cumsum(2 * thickness + between) - thickness
    return np.column_stack([depth[layer], place] if flow == _ACROSS else [place, depth[layer]])


def _relaxed(points: Array, layer: Array, halves: Array, hops: Array, flow: int) -> Array:
    """Slide nodes along their layers to lessen stress, which opens lanes for the long arrows."""
    points = points.copy()
    rows, room = _rows(layer, halves, flow)
    inverse = np.divide(1.0, hops, out=np.zeros_like(hops), where=hops > 0)
    weights, length = inverse**2, 1.6 * room.mean()
    place = points[:, 1 - flow]
    for _ in range(30):
        pull = length * inverse / (cdist(points, points) + 1e-9)
        place += (weights @ place + pull.sum(axis=1) * place - pull @ place) / weights.sum(axis=1)
        place /= 2  # a half step, as all the nodes move at once
    for row in rows:
        place[row] = _spread(place[row], room[row])
    return points


def _spread(wanted: Array, room: Array) -> Array:
    """Return the places nearest to those wanted that keep their order and give each its room."""
    order = np.argsort(wanted, kind="stable")
    packed = np.cumsum(room[order]) - room[order] / 2
    places = np.empty(len(wanted))
    places[order] = isotonic_regression(wanted[order] - packed).x + packed
    return places
