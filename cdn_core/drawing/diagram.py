"""What a picture of a graph holds, apart from how it is drawn.

A `Diagram` is the one description that the page's canvas, SVG and TikZ all draw, and `Marks`
is what a query adds on top of it. Coordinates are pixels at zoom 1 with y pointing down:
a variable has radius 20 and neighbours sit about 120 apart.

All three also take their colours, badges and legend from here.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from json.encoder import encode_basestring as quoted
from typing import Literal

from cdn_core.errors import GraphError
from cdn_core.graphs.effect_marks import NODE_MARKS, NodeMark
from cdn_core.graphs.kinds import ConditionKind, EdgeKind

Point = tuple[float, float]
Shape = Literal["variable", "function", "factor", "clique", "separator"]
LineKind = EdgeKind | Literal["married", "circles", "circle_head", "tail_circle"]
"""A plain line may join any two nodes; a married one, which is dashed, is one that moralising adds."""
ENDS: dict[LineKind, tuple[str, str]] = {
    "married": ("tail", "tail"),
    "plain": ("tail", "tail"),
    "directed": ("tail", "head"),
    "bidirected": ("head", "head"),
    "circles": ("circle", "circle"),
    "circle_head": ("circle", "head"),
    "tail_circle": ("tail", "circle"),
}
"""The mark at the source and at the target of each kind of line."""
RoleName = Literal["a", "b"] | ConditionKind

BOXES: dict[str, float] = {"clique": 10, "separator": 1}
"""The shapes that are rectangles around their label, and the radius of their corners."""

COLOURS = {
    "panel": "#ffffff",
    "ink": "#1f2328",
    "muted": "#5c636b",
    "a": "#0072b2",
    "b": "#b84f00",
    "given": "#00795a",
    "do": "#5b44b8",
    "lit": "#a8367f",
    "danger": "#b3261e",
    "differing": "#f3cf7a",
}
ROLE_COLOURS = {"a": "a", "b": "b", "value": "given", "at_most": "given", "at_min": "given", "do": "do"}
CUT_OPACITY = 0.25
REGION_COLOURS = ("a", "b", "given", "lit", "muted")
BADGES = {"a": "A", "b": "B", "value": "=", "at_most": "≤", "at_min": "min", "do": "do"}

MEANINGS: dict[str, str] = {
    "variable": "variable",
    "latent": "latent",
    "function": "CDN function",
    "factor": "factor",
    "clique": "clique",
    "separator": "separator",
    "directed": "directed",
    "bidirected": "bidirected",
    "married": "added by marrying",
    "circles": "circle: head or tail",
    "differing": "differing edge",
    **{mark: mark for mark in NODE_MARKS},
    "a": "set A",
    "b": "set B",
    "value": "given value",
    "at_most": "given at most",
    "at_min": "given minimum",
    "do": "set by do",
    "cut": "cut by do",
    "causal": "causal path",
    "lit": "open path",
    "blocked": "blocks",
    "shaded": "A can depend on it",
}


def edge_id(kind: str, source: str, target: str) -> str:
    """Return an edge's identifier: JSON text, with the ends sorted unless it is directed.

    Examples
    --------
    >>> edge_id("bidirected", "Y", "X")
    '["bidirected", "X", "Y"]'
    """
    if kind != "directed" and target < source:
        source, target = target, source
    return f'["{kind}", {quoted(source)}, {quoted(target)}]'


def finite_point(name: str, point: Point) -> Point:
    """Return a node's position as two floats, which must be finite."""
    x, y = map(float, point)
    if not (math.isfinite(x) and math.isfinite(y)):
        raise GraphError(f"The position of {name!r} must be two finite numbers, not ({x}, {y}).")
    return x, y


@dataclass(frozen=True)
class Node:
    """A variable (circle), a CDN's function (diamond), an ordinary factor (square) or a clique (box).

    Attributes
    ----------
    refs
        The ids, in the model's own diagram, of the parts that this node stands for.
    title
        Its accessible description.
    card
        The half size of a rectangular card that is drawn in place of a variable's circle.
    marks
        Whether the variable is an exposure, an outcome, adjusted for or selected. The first gives its colour.
    """

    id: str
    label: str
    shape: Shape
    position: Point
    latent: bool = False
    refs: tuple[str, ...] = ()
    title: str = ""
    card: Point | None = None
    marks: tuple[NodeMark, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", finite_point(self.id, self.position))

    @property
    def holds_label(self) -> bool:
        """Whether its label stands inside it, rather than beside it."""
        return self.shape == "variable" or self.shape in BOXES


@dataclass(frozen=True)
class Edge:
    """A line, an arrow or a two-headed arc between two nodes, named by their ids."""

    source: str
    target: str
    kind: LineKind
    refs: tuple[str, ...] = ()
    label: str = ""
    curved: Point | None = field(default=None, kw_only=True)
    """Its `cdn_core.drawing.bends.Bend`, if it was bent by hand."""

    @cached_property
    def id(self) -> str:
        """The identifier that `edge_id` gives this edge."""
        return edge_id(self.kind, self.source, self.target)


@dataclass(frozen=True)
class Region:
    """A tinted hull around some nodes, such as a district."""

    label: str
    members: tuple[str, ...]


@dataclass(frozen=True)
class Diagram:
    """Placed nodes, the edges between them, and regions around them."""

    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    regions: tuple[Region, ...] = ()

    def __post_init__(self) -> None:
        for name in ("nodes", "edges", "regions"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        ids = {node.id for node in self.nodes}
        if len(ids) < len(self.nodes):
            raise GraphError("Each node of a diagram needs an id of its own.")
        named = {end for edge in self.edges for end in (edge.source, edge.target)}
        named.update(member for region in self.regions for member in region.members)
        if missing := named - ids:
            raise GraphError(f"The diagram has no node {min(missing)!r} for its edge or region.")


def with_node_marks(diagram: Diagram, marked: Mapping[NodeMark, Collection[str]]) -> Diagram:
    """Return the diagram with these marks on its variables."""
    mark_of: dict[str, tuple[NodeMark, ...]] = {}
    for mark, names in marked.items():
        mark_of |= {name: (*mark_of.get(name, ()), mark) for name in names}
    nodes = (
        replace(node, marks=mark_of[node.id]) if node.id in mark_of and node.shape == "variable" else node
        for node in diagram.nodes
    )
    return replace(diagram, nodes=tuple(nodes)) if mark_of else diagram


@dataclass(frozen=True)
class Marks:
    """What a query shows on a diagram, by id.

    Attributes
    ----------
    roles
        The part that each node plays in the claim.
    lit
        The nodes and edges of an open path, or of whatever else ``lit_means`` names.
    blocked
        The nodes that block a path.
    notes
        A short text beside a node or an edge.
    flows
        For a plain edge, the end that a message is on its way to. Only the page's canvas draws it.
    caption
        A sentence that must stand by a view which, read by itself, would suggest another verdict.
    shaded
        The variables that set A can depend on. They are tinted, and hatched around the rim.
    cut
        The edges that an intervention has cut, which fade.
    differing
        The edges that another graph lacks, which lie on a broad band.
    causal
        The arrows that carry an effect. They are dashed, and keep their dashes if they are also lit.
    weak
        The edges of a learned graph that have little strength. The page's canvas draws them faint.
    """

    roles: Mapping[str, RoleName] = field(default_factory=dict)
    lit: frozenset[str] = frozenset()
    blocked: frozenset[str] = frozenset()
    notes: Mapping[str, str] = field(default_factory=dict)
    flows: Mapping[str, str] = field(default_factory=dict)
    lit_means: str = MEANINGS["lit"]
    caption: str = ""
    cut: frozenset[str] = frozenset()
    differing: frozenset[str] = frozenset()
    causal: frozenset[str] = frozenset()
    shaded: frozenset[str] = frozenset()
    weak: frozenset[str] = frozenset()


NO_MARKS = Marks()


def legend_of(diagram: Diagram, marks: Marks) -> dict[str, str]:
    """Return the meaning of each sign that this picture uses, and of no other."""
    ids = {node.id for node in diagram.nodes}
    used: set[str] = {"latent" if node.latent else node.shape for node in diagram.nodes}
    kinds = {edge.kind for edge in diagram.edges}
    used.update("circles" if "circle" in ENDS[kind] else kind for kind in kinds)
    for sign, marked in ("differing", marks.differing), ("cut", marks.cut), ("causal", marks.causal):
        if marked and any(edge.id in marked for edge in diagram.edges):
            used.add(sign)
    used.update(mark for node in diagram.nodes for mark in node.marks)
    used.update(role for name, role in marks.roles.items() if name in ids)
    used.update(sign for sign, marked in (("lit", marks.lit), ("blocked", marks.blocked)) if marked & ids)
    used.update("shaded" for name in marks.shaded & ids)
    meanings = MEANINGS | {"lit": marks.lit_means}
    return {sign: meaning for sign, meaning in meanings.items() if sign in used}


def node_colour(node_id: str, marks: Marks) -> str:
    """Return the name of the colour of a node's rim."""
    if node_id in marks.roles:
        return ROLE_COLOURS[marks.roles[node_id]]
    return "lit" if node_id in marks.lit else "ink"


def badge_of(sign: str) -> tuple[str, str]:
    """Return the text and the colour's name of the badge for a role, or for "blocked"."""
    return ("×", "danger") if sign == "blocked" else (BADGES[sign], ROLE_COLOURS[sign])
