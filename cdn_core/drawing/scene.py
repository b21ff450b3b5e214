"""The measurements of a diagram: the size of its type and nodes, its curves, and the places of its labels.

The canvas, SVG and TikZ all draw from one `Scene`, so they agree. `cdn_core.drawing.routing` chooses the
curves, and `cdn_core.drawing.label_placement` the places.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cdn_core.drawing.bends import Bend
from cdn_core.drawing.diagram import ENDS, Diagram, Edge, Marks, Node, Point, Region, Shape, badge_of
from cdn_core.drawing.enlargement import enlargement
from cdn_core.drawing.label_placement import LabelPlacer, clearest_side
from cdn_core.drawing.labels import (
    SMALLEST_TYPE,
    Label,
    badge_half_size,
    label_of,
)
from cdn_core.drawing.outlines import (
    curves_between,
    head_scale,
    outlines_of,
    points_along,
)
from cdn_core.drawing.routing import MAX_THOROUGH, route
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_BOLD = 1.1
_TAG_HALF = (12.0, 9.0)
_MAX_PLACED_CAPTIONS = 60


@dataclass(frozen=True)
class Figure:
    """A node with its half size and its label. The label and each mark's tag have offsets from its centre."""

    node: Node
    half: Point
    label: Label
    label_at: Point = (0.0, 0.0)
    tags: tuple[tuple[str, Point], ...] = ()


class MarkPlaces(NamedTuple):
    """Where the marks of a query go.

    Attributes
    ----------
    badges
        For a node, the sign of each badge and its offset from the node's centre.
    notes
        For a node, the offset of its note.
    captions
        For an edge, the share of the way along it at which its note or label stands, unless that is half.
    """

    badges: Mapping[str, Mapping[str, Point]]
    notes: Mapping[str, Point]
    captions: Mapping[str, float]


class Scene:
    """A diagram, measured.

    Attributes
    ----------
    enlarged
        The factor by which type and badges are enlarged to stay legible. A cramped node's name may not be.
    figures, bends
        Each node's `Figure` and each edge's `Bend`, by id.
    headings
        For each region with members, the one that its label stands by, and the label's offset from it.
    """

    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._nodes = {node.id: number for number, node in enumerate(diagram.nodes)}
        self._numbers = {edge.id: number for number, edge in enumerate(diagram.edges)}
        self._last: tuple[object, MarkPlaces] = None, MarkPlaces({}, {}, {})
        self.enlarged = 1.0
        self.figures: dict[str, Figure] = {}
        self.bends: dict[str, Bend] = {}
        self.headings: dict[Region, tuple[str, Point]] = {}
        if not diagram.nodes:
            return
        ends = [self._nodes[end] for edge in diagram.edges for end in (edge.source, edge.target)]
        marked = [mark != "tail" for edge in diagram.edges for mark in ENDS[edge.kind]]
        self._ends = np.array(ends, dtype=int).reshape(-1, 2)
        self._marked = np.array(marked, dtype=bool).reshape(-1, 2)
        self.enlarged, factors, halves = enlargement(diagram.nodes, self._ends, self._marked)
        self._factors: list[float] = factors.tolist()
        self._outlines = outlines_of(diagram.nodes, halves)
        bends = route(diagram.edges, self._ends, self._marked, self._outlines, head_scale(self.enlarged))
        self.bends = {key: (x, y) for key, (x, y) in zip(self._numbers, bends.tolist(), strict=True)}
        self._curves = curves_between(self._outlines[self._ends], bends, self._marked)
        self._place_labels(diagram, halves)

    def curve(self, edge: Edge) -> tuple[Point, Point, Point]:
        """Return the start, control point and end of an edge, from rim to rim."""
        start, control, end = ((at.real, at.imag) for at in self._curves[self._numbers[edge.id]].tolist())
        return start, control, end

    def along(self, edge: Edge, share: float = 0.5) -> Point:
        """Return the point at a share of the way along an edge."""
        point = points_along(self._curves[self._numbers[edge.id]], np.array([share])).item()
        return point.real, point.imag

    def beside(self, node_id: str, offset: Point) -> Point:
        """Return the point at an offset from a node's centre."""
        x, y = self.figures[node_id].node.position
        return x + offset[0], y + offset[1]

    def note(self, text: str) -> Label:
        """Return the way that a note, a caption or a heading is set."""
        return Label((text,), SMALLEST_TYPE * self.enlarged)

    def note_half(self, text: str) -> Point:
        """Return half the size of the room that a note is given, in which it may be bold."""
        note = self.note(text)
        return _BOLD * note.width / 2, note.size / 2

    def places(self, marks: Marks) -> MarkPlaces:
        """Find room for the badges and notes. Those of a slider's next step are usually the same."""
        key = dict(marks.roles), dict(marks.notes), marks.blocked, marks.lit, marks.causal
        last = self._last
        if self.figures and key != last[0]:
            last = self._last = key, self._place_marks(marks)
        return last[1]

    @cached_property
    def _placer(self) -> LabelPlacer:
        names = np.array(
            [
                _name_half(node.label, node.shape, factor) if node.holds_label and not node.card else (0, 0)
                for node, factor in zip(self._diagram.nodes, self._factors, strict=True)
            ]
        )
        return LabelPlacer(self._outlines, names, self._curves, self._marked, self.enlarged)

    def _badge_half(self, half: Point) -> Point:
        """A badge has no corners, so a smaller box stands for it."""
        return (half[0] - 1) * self.enlarged, (half[1] - 1) * self.enlarged

    def _place_labels(self, diagram: Diagram, halves: Array) -> None:
        sides = clearest_side(self._outlines, self._ends).tolist()
        thorough = max(len(diagram.nodes), len(diagram.edges)) <= MAX_THOROUGH
        for number, (node, (width, height)) in enumerate(zip(diagram.nodes, halves.tolist(), strict=True)):
            figure = _figure(node, width, height, sides[number], self._factors[number])
            if thorough and not node.holds_label:
                checkpoint()
                half = figure.label.width / 2, figure.label.height / 2
                figure = replace(figure, label_at=self._placer.beside(number, half, sides[number]))
            for mark in node.marks:
                checkpoint()
                tag = mark, self._placer.on_rim(number, self._badge_half(_TAG_HALF))
                figure = replace(figure, tags=(*figure.tags, tag))
            self.figures[node.id] = figure
        for region in diagram.regions:
            if region.members:
                top = min(region.members, key=lambda name: self.figures[name].node.position[::-1])
                half = self.note_half(region.label)
                offset = 0.0, -self.figures[top].half[1] - 14 - half[1]
                if thorough:
                    offset = self._placer.beside(self._nodes[top], half, -1j, gap=14)
                self.headings[region] = top, offset

    def _place_marks(self, marks: Marks) -> MarkPlaces:
        captions = {
            edge.id: text for edge in self._diagram.edges if (text := marks.notes.get(edge.id, edge.label))
        }
        if not (captions or marks.roles or marks.blocked or marks.notes):
            return MarkPlaces({}, {}, {})
        lit = [self._numbers[key] for key in marks.lit | marks.causal if key in self._numbers]
        placer, badges, notes, shares = self._placer.continued(lit), {}, {}, {}
        for name, number in self._nodes.items():
            if name in marks.roles or name in marks.blocked:
                checkpoint()
                signs = filter(None, [marks.roles.get(name), "blocked" * (name in marks.blocked)])
                badges[name] = {
                    sign: placer.on_rim(number, self._badge_half(badge_half_size(badge_of(sign)[0])))
                    for sign in signs
                }
        if len(captions) <= _MAX_PLACED_CAPTIONS:
            for key, text in captions.items():
                shares[key] = placer.along(self._numbers[key], self.note_half(text))
        for name, text in marks.notes.items():
            if name in self._nodes:
                checkpoint()
                notes[name] = placer.beside(self._nodes[name], self.note_half(text), 1j)
        return MarkPlaces(badges, notes, shares)


@lru_cache(maxsize=8192)
def _name_half(name: str, shape: Shape, enlarged: float) -> Point:
    label = label_of(name, shape, enlarged)
    return label.width / 2, label.height / 2


@lru_cache(maxsize=8192)  # the same objects are also cheaper to compare
def _figure(node: Node, width: float, height: float, side: complex, enlarged: float) -> Figure:
    """A node with its name inside it, or else on this side."""
    label = label_of(node.label, node.shape, enlarged)
    if node.holds_label:
        return Figure(node, (width, height), label)
    offset = side.real * (width + 4 + label.width / 2), side.imag * (height + 2 + label.height / 2)
    return Figure(node, (width, height), label, offset)


@lru_cache(maxsize=64)
def scene_of(diagram: Diagram) -> Scene:
    """Measure a diagram."""
    return Scene(diagram)


def region_edges(diagram: Diagram, region: Region) -> list[Edge]:
    """Return the edges that a region's tint follows, so that it never encloses an outsider."""
    members = set(region.members)
    return [
        edge for edge in diagram.edges if edge.kind != "directed" and {edge.source, edge.target} <= members
    ]
