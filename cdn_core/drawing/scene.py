"""The measurements of a diagram: node sizes, label places and the bend of each edge.

The canvas, SVG and TikZ all draw from one `Scene`, so they agree. An edge is a quadratic curve
whose control point lies `bend` times its length to the left of its middle; it bends further where
it would otherwise run through a node, at a cost of edges times nodes. One that was bent by hand
keeps that bend.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cdn_core.drawing.bends import control_point
from cdn_core.drawing.diagram import BOXES, ENDS, Diagram, Edge, Marks, Node, Point, Region
from cdn_core.drawing.labels import ENLARGEMENTS, Label, label_of
from cdn_core.drawing.memo import Memoised
from cdn_core.drawing.spacing import fitted_zoom, half_sizes, near_pairs
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_LEGIBLE_ZOOM = 0.8
_MAX_ROUTED = 400
_MAX_USUAL_BEND = 0.66  # the widest that `_bends` tries, but for detours round cards
_SHARES = np.linspace(0.08, 0.92, 22)[:, None]
_SIDES = ((0, -1), (0, 1), (1, 0), (-1, 0), (0.8, -0.8), (-0.8, -0.8), (0.8, 0.8), (-0.8, 0.8))


@dataclass(frozen=True)
class Figure:
    """A node with its half size, its label, and the label's offset from its centre.

    A note goes below it, unless ``note_above``.
    """

    node: Node
    half: Point
    label: Label
    label_at: Point
    note_above: bool = False

    @property
    def note_at(self) -> Point:
        """Where a note goes."""
        x, y = self.node.position
        return x, y + (self.half[1] + 12) * (-1 if self.note_above else 1)

    def rim(self, towards: Point, gap: float = 0.0) -> Point:
        """Return the point `gap` outside the outline, on the way from the centre to `towards`."""
        (x, y), (width, height) = self.node.position, self.half
        angle = math.atan2(towards[1] - y, towards[0] - x)
        across, down = abs(math.cos(angle)), abs(math.sin(angle))
        straight = width - height  # half the flat part of a pill
        if self.node.shape == "function":
            reach = width / (across + down)
        elif self.node.shape != "variable" or self.node.card:
            reach = 1 / max(across / width, down / height)
        elif height * across < straight * down:
            reach = height / down
        else:
            reach = straight * across + math.sqrt(max(0.0, height**2 - (straight * down) ** 2))
        return x + (reach + gap) * math.cos(angle), y + (reach + gap) * math.sin(angle)


@dataclass(frozen=True)
class Scene:
    """A diagram's figures and bends by id, and by how much its type is enlarged to stay legible."""

    figures: Mapping[str, Figure]
    bends: Mapping[str, float]
    enlarged: float
    incident: Mapping[str, Sequence[Edge]]

    def curve(self, edge: Edge) -> tuple[Point, Point, Point]:
        """Return the start, control point and end of an edge, from rim to rim."""
        source, target = self.figures[edge.source], self.figures[edge.target]
        (x, y), (to_x, to_y), bend = source.node.position, target.node.position, self.bends[edge.id]
        control = control_point((x, y), (to_x, to_y), edge.curved or (0.0, bend))
        start = source.rim(control if bend else (to_x, to_y), 1.5 * (ENDS[edge.kind][0] != "tail"))
        end = target.rim(control if bend else (x, y), 1.5 * (ENDS[edge.kind][1] != "tail"))
        return start, control if bend else ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2), end

    def middle(self, edge: Edge) -> Point:
        """Return the point halfway along an edge."""
        start, control, end = self.curve(edge)
        return (start[0] + 2 * control[0] + end[0]) / 4, (start[1] + 2 * control[1] + end[1]) / 4

    def badge_spots(self, node_id: str) -> tuple[Point, Point]:
        """Return the offsets from a node's centre of its role's badge and of its blocker's."""
        node = self.figures[node_id].node
        *_, first, second = self._spots(node_id, len(node.marks) + 2)
        return first, second if node.shape == "variable" else first  # only a variable has a role

    def tags(self, node_id: str) -> list[tuple[str, Point]]:
        """Return each mark of a node, with its tag's offset from the centre, which no badge moves."""
        marks = self.figures[node_id].node.marks
        return list(zip(marks, self._spots(node_id, len(marks)), strict=True)) if marks else []

    def _spots(self, node_id: str, count: int) -> list[Point]:
        """Places on the rim, best first. None may hide an arrowhead, or an arc would read as an arrow."""
        figure = self.figures[node_id]
        width, height = figure.half
        across, down = width - 0.2 * height, 0.85 * height + 10 * (self.enlarged - 1)
        spots = np.array([(across, -down), (-across, -down), (across, down), (-across, down)])
        spots = np.vstack([spots, [(0, -1.25 * down), (0, 1.25 * down), (width + 5, 0), (-width - 5, 0)]])
        if figure.node.card or figure.node.shape in BOXES:
            spots = np.array([(width, -height), (-width, -height), (width, height), (-width, height)])
        taken = [np.array(figure.label_at)] if any(figure.label_at) else []
        for edge in self.incident[node_id]:
            start, control, end = np.array(self.curve(edge)) - figure.node.position
            tip = start if edge.source == node_id else end
            taken.append(tip + 5 * self.enlarged * (control - tip) / (math.dist(control, tip) + 1e-9))
        room = (18 if figure.node.marks else 14) * self.enlarged
        for _ in range(count):
            gaps = np.linalg.norm(spots[:, None] - np.reshape(taken, (-1, 2)), axis=2)
            taken.append(spots[gaps.min(axis=1, initial=room).argmax()])
        return [(float(x), float(y)) for x, y in taken[-count:]]

    def badges(self, node_id: str, marks: Marks) -> list[tuple[str, Point]]:
        """Return the sign and the place of each badge on a node."""
        signs = marks.roles.get(node_id), "blocked" if node_id in marks.blocked else None
        if not any(signs):
            return []
        x, y = self.figures[node_id].node.position
        spots = zip(signs, self.badge_spots(node_id), strict=True)
        return [(sign, (x + across, y + down)) for sign, (across, down) in spots if sign]

    def heading_at(self, region: Region) -> Point:
        """Return where a region's label goes: over its topmost member."""
        top = min(
            (self.figures[member] for member in region.members), key=lambda one: one.node.position[::-1]
        )
        return top.node.position[0], top.node.position[1] - top.half[1] - 24


def region_edges(diagram: Diagram, region: Region) -> list[Edge]:
    """Return the edges that a region's tint follows, so that it never encloses an outsider."""
    members = set(region.members)
    return [
        edge for edge in diagram.edges if edge.kind != "directed" and {edge.source, edge.target} <= members
    ]


@lru_cache(maxsize=64)
def scene_of(diagram: Diagram) -> Scene:
    """Measure a diagram."""
    if not diagram.nodes:
        return Scene({}, {}, 1.0, {})
    points = np.array([node.position for node in diagram.nodes])
    enlarged, halves = _enlargement(diagram, points)
    incident: dict[str, list[Edge]] = {node.id: [] for node in diagram.nodes}
    index = {node.id: number for number, node in enumerate(diagram.nodes)}
    for edge in diagram.edges:
        incident[edge.source].append(edge)
        incident[edge.target].append(edge)

    positions, figures = {node.id: node.position for node in diagram.nodes}, {}
    for node, (width, height) in zip(diagram.nodes, halves.tolist(), strict=True):
        checkpoint()
        others = [positions[e.target if e.source == node.id else e.source] for e in incident[node.id]]
        figures[node.id] = _figure(node, (width, height), enlarged, tuple(others))
    return Scene(figures, _bends(diagram, index, points, halves), enlarged, incident)


@lru_cache(maxsize=8192)
def _figure(node: Node, half: Point, enlarged: float, neighbours: tuple[Point, ...]) -> Figure:
    label, offset = label_of(node.label, node.shape, enlarged), (0.0, 0.0)
    spokes = [(x - node.position[0], y - node.position[1]) for x, y in neighbours]
    if not node.holds_label:
        across, down = _free_side(np.reshape(spokes, (-1, 2)))
        offset = across * (half[0] + 4 + label.width / 2), down * (half[1] + 2 + label.height / 2)
    return Figure(node, half, label, offset, offset[1] > 0 if offset[1] else _clearer_above(spokes))


def _enlargement(diagram: Diagram, points: Array) -> tuple[float, Array]:
    """Enlarge the type of a drawing that will be seen from afar, as far as its nodes have room.

    Return the factor, and the nodes' half sizes with it.
    """
    halves = half_sizes(diagram.nodes)
    if any(node.card for node in diagram.nodes):
        return 1.0, halves
    wanted = _LEGIBLE_ZOOM / fitted_zoom(points, halves)
    first, second = near_pairs(points, 2 * ENLARGEMENTS[0] * halves.max(axis=0)).T
    across, down = np.abs(points[first] - points[second]).T

    def touching(sizes: Array) -> int:
        widths, heights = sizes.T
        beside = across < widths[first] + widths[second] + 8
        return int((beside & (down < heights[first] + heights[second])).sum())

    allowed = touching(halves)
    for size in ENLARGEMENTS:
        if size <= wanted and touching(larger := half_sizes(diagram.nodes, size)) <= allowed:
            return size, larger
    return 1.0, halves


def _clearer_above(spokes: Sequence[Point]) -> bool:
    """Whether edges leave a node steeply downwards, and none upwards."""
    steep = [down for across, down in spokes if 2 * abs(down) > abs(across)]
    return min(steep, default=0) > 0


def _free_side(spokes: Array) -> Point:
    """Return the first side of a node that none of its edges leaves by, or else the clearest."""
    directions = spokes / (np.hypot(*spokes.T)[:, None] + 1e-9)
    sides = np.array(_SIDES) / np.hypot(*np.array(_SIDES).T)[:, None]
    return _SIDES[(sides @ directions.T).max(axis=1, initial=0.55).argmin()]


def _bends(diagram: Diagram, index: Mapping[str, int], points: Array, halves: Array) -> dict[str, float]:
    edges = sorted(diagram.edges, key=lambda edge: (not edge.curved, edge.kind == "bidirected"))
    pairs = [(e.source, e.target) if e.source < e.target else (e.target, e.source) for e in edges]
    straight = {pair for pair, edge in zip(pairs, edges, strict=True) if edge.kind != "bidirected"}
    tallest = max((node.card[1] for node in diagram.nodes if node.card), default=0)
    detours = [share * tallest for share in (1.5, 1.9, 2.4) if tallest]  # the usual bends cannot clear a card
    ends = np.array([[index[e.source] for e in edges], [index[e.target] for e in edges]], dtype=int).T
    start, end = points[ends[:, 0]], points[ends[:, 1]]
    lefts = (end - start)[:, ::-1] * (1, -1)
    inside = points.mean(axis=0) + np.array([1.0, 25.0])  # arcs bow away from here: upwards, in a row
    sides = np.where((lefts * ((start + end) / 2 - inside)).sum(axis=1) >= 0, 1, -1).tolist()
    lengths = (np.hypot(*lefts.T) + 1e-9).tolist()
    routed = len(points) <= _MAX_ROUTED
    boxes, near = np.hstack([points, halves]), _near_edges(ends, points, halves, detours) if routed else ()
    taken: dict[tuple[str, str], float] = {}
    bends = {}
    for number, (edge, pair, outwards, length) in enumerate(zip(edges, pairs, sides, lengths, strict=True)):
        forwards = 1 if edge.source < edge.target else -1
        if edge.curved:
            bends[edge.id], taken[pair] = edge.curved[1], edge.curved[1] * forwards
            continue
        if not (routed or edge.kind == "bidirected" or pair in taken):
            bends[edge.id] = taken[pair] = 0.0
            continue
        shallow = min(1.0, 240 / length) ** 0.7  # a long edge needs less of a bend
        sizes = [shallow * size for size in (0.0, 0.12, 0.22, 0.34, 0.5)]
        if edge.kind == "bidirected":
            usual = (0.36 if pair in straight else 0.22) * shallow
            sizes = [usual, usual + 0.14 * shallow, usual + 0.3 * shallow]
        sizes += [min(1.0, 2 * height / length) for height in detours]
        options = [size * side for size in sizes for side in (outwards, -outwards)]
        if pair in taken:
            options = [each for each in options if abs(each * forwards - taken[pair]) > min(0.15, sizes[0])]
        choice = options[0]
        if routed and len(obstacles := boxes[near[number]]):
            choice = _clearest(np.array(options), start[number], end[number], obstacles)
        bends[edge.id], taken[pair] = round(choice, 3) + 0.0, choice * forwards
    return bends


def _near_edges(ends: Array, points: Array, halves: Array, detours: Sequence[float]) -> Array:
    """Tell for each edge which nodes, other than its ends, one of its bends might run through."""
    places = points[:, 0] + 1j * points[:, 1]
    start, chord = places[ends[:, :1]], places[ends[:, 1:]] - places[ends[:, :1]]
    length, radii = np.abs(chord) + 1e-9, np.hypot(*(halves + 4).T)
    seen = (places - start) * (chord.conj() / length)  # along the edge, and across it
    bulge = np.maximum(
        _MAX_USUAL_BEND / 2 * np.minimum(1.0, 240 / length) ** 0.7 * length, max([0, *detours])
    )
    near = (np.abs(seen.real - length / 2) < length / 2 + radii) & (np.abs(seen.imag) < bulge + radii)
    np.put_along_axis(near, ends, False, axis=1)
    return near


@Memoised
def _clearest(options: Array, start: Array, end: Array, boxes: Array) -> float:
    """Return the first bend that runs through the fewest boxes, which are centres with half sizes."""
    left = (end - start)[::-1] * (1, -1)
    curves = start + _SHARES * (end - start) + 2 * _SHARES * (1 - _SHARES) * options[:, None, None] * left
    across, down = (np.abs(curves[..., i, None] - boxes[:, i]) < boxes[:, 2 + i] + 3 for i in (0, 1))
    return float(options[(across & down).any(axis=1).sum(axis=1).argmin()])
