"""Edges bent by hand.

A bent edge is a quadratic curve, as in DAGitty. Its control point is held relative to its ends, so a bend
follows its nodes when they move.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

from cdn_core.drawing.diagram import Diagram, Edge, Point

EdgeKey: TypeAlias = tuple[str, str, str]
"""An edge's kind and its ends, which are sorted unless it is directed."""
Bend: TypeAlias = tuple[float, float]
"""How far the control point lies ahead of the edge's middle, and to its left, in lengths of the edge."""

MAX_BEND = 100.0


def edge_key(kind: str, source: str, target: str) -> EdgeKey:
    """The key of an edge, whichever way it is written."""
    return (kind, source, target) if kind == "directed" or source < target else (kind, target, source)


def seen_from(source: str, key: EdgeKey, bend: Bend) -> Bend:
    """The bend of the edge ``key`` as measured from its end ``source``; or the other way about."""
    return bend if source == key[1] else (0.0 - bend[0], 0.0 - bend[1])


def control_point(start: Point, end: Point, bend: Bend) -> Point:
    """Where the control point of a bent edge lies.

    Examples
    --------
    >>> control_point((0, 0), (100, 0), (0.1, 0.5))
    (60.0, -50.0)
    """
    across, down = end[0] - start[0], end[1] - start[1]
    ahead, left = 0.5 + bend[0], bend[1]
    return start[0] + ahead * across + left * down, start[1] + ahead * down - left * across


def bend_of(start: Point, end: Point, control: Point) -> Bend | None:
    """The inverse of `control_point`; None if the ends are too close for so far a control point."""
    across, down = end[0] - start[0], end[1] - start[1]
    x, y = control[0] - start[0], control[1] - start[1]
    square = across * across + down * down
    if not 0 < square < math.inf:
        return None
    bend = (x * across + y * down) / square - 0.5, (x * down - y * across) / square
    return bend if all(abs(share) <= MAX_BEND for share in bend) else None


def bent(diagram: Diagram, bends: Mapping[EdgeKey, Bend]) -> Diagram:
    """The diagram with those of its edges bent that ``bends`` names."""

    def with_bend(edge: Edge) -> Edge:
        key = edge_key(edge.kind, edge.source, edge.target)
        return replace(edge, curved=seen_from(edge.source, key, bends[key])) if key in bends else edge

    return replace(diagram, edges=tuple(map(with_bend, diagram.edges))) if bends else diagram
