"""How much larger than usual a drawing's type is set.

A wide drawing is seen at a small zoom. With its type enlarged, what shrinks on screen is the spacing and not
the names. No node moves, so the type grows only as far as nodes and arrowheads have room.
"""

from collections.abc import Sequence

import numpy as np

from cdn_core.drawing.diagram import Node
from cdn_core.drawing.labels import ENLARGEMENTS, LEGIBLE_ZOOM
from cdn_core.drawing.outlines import HEAD, centres, gaps, head_scale, outlines_of, rim
from cdn_core.drawing.routing import MAX_THOROUGH, near_edges
from cdn_core.drawing.spacing import (
    GAP,
    NARROW_PANE,
    PANE,
    enlarged_half_sizes,
    fitted_zoom,
    half_sizes,
    near_pairs,
)
from cdn_core.types import Array

_WITHIN_MARGINS = PANE - 40  # room for badges and notes
_GAP = np.array([8, 0])  # pixels between two nodes that stand side by side
_MAX_CRAMPED = 0.05  # pairs for each node, which count as a few


def enlargement(nodes: Sequence[Node], ends: Array, marked: Array) -> tuple[float, Array, Array]:
    """Return the least factor that makes the type legible on a phone, and each node's factor and half size.

    Past the factor that the page's usual pane needs, no node may grow into the way of a straight edge.
    In a large drawing, a few that stand closer than a layout puts them stay small, and hold back no others.
    ``ends`` holds the places of each edge's nodes, and ``marked`` whether it has a head at each.
    """
    points, halves = np.array([node.position for node in nodes]), half_sizes(nodes)

    def legible(size: float, sizes: Array, pane: Array) -> bool:
        return size * fitted_zoom(points, sizes, pane) >= LEGIBLE_ZOOM

    if any(node.card for node in nodes) or legible(1.0, halves, NARROW_PANE):
        return 1.0, np.ones(len(nodes)), halves
    first, second = near_pairs(points, 2 * ENLARGEMENTS[0] * halves.max(axis=0)).T
    apart, grown = np.abs(points[first] - points[second]), enlarged_half_sizes(nodes)
    most = np.max([halves, *grown.values()], axis=0)
    in_reach = (apart <= most[first] + most[second] + _GAP).all(axis=1)
    first, second, apart = first[in_reach], second[in_reach], apart[in_reach]
    thorough = max(len(nodes), len(ends)) <= MAX_THOROUGH
    if thorough:
        outlines = outlines_of(nodes, grown[ENLARGEMENTS[0]])
        edge, node = near_edges(ends, outlines, np.zeros(len(ends))).nonzero()

    def close(sizes: Array, gap: Array = _GAP) -> Array:
        return (apart < sizes[first] + sizes[second] + gap).all(axis=1)

    def faults(size: float, sizes: Array) -> tuple[int, int]:
        """How many nodes or ends of an edge are too close, and how many edges have a node in their way."""
        if not thorough:
            return int(close(sizes).sum()), 0
        outlines[:, 2:4] = sizes
        start, end = rim(outlines[ends], centres(outlines)[ends[:, ::-1]]).T
        short = np.abs(end - start) < marked.sum(axis=1) * HEAD * head_scale(size) + 8
        inside = gaps(np.linspace(start[edge], end[edge], 16)[1:-1], outlines[node]) < 0
        return int(close(sizes).sum() + short.sum()), len(set(edge[inside.any(axis=0)].tolist()))

    allowed, best, factors = faults(1.0, halves), (1.0, halves), np.ones(len(nodes))
    cramped = close(halves, GAP - 3)
    cramped &= ~close(halves) & (not thorough and cramped.sum() <= _MAX_CRAMPED * len(nodes))
    for size in ENLARGEMENTS[:: -1 if thorough else 1]:
        pairs, pinched = cramped & close(grown[size]), np.zeros(len(nodes), dtype=bool)
        pinched[first[pairs]] = pinched[second[pairs]] = True
        pinched &= (grown[size] != halves).any(axis=1)
        larger = np.where(pinched[:, None], halves, grown[size])
        too_close, blocked = faults(size, larger)
        if too_close <= allowed[0] and (blocked <= allowed[1] or not legible(*best, _WITHIN_MARGINS)):
            best, factors = (size, larger), np.where(pinched, 1.0, size)
            if not thorough or legible(*best, NARROW_PANE):
                break
    return best[0], factors, best[1]
