"""A graph's MAG, PAG or CPDAG as a `Diagram`, and a verdict shown on one."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from cdn_core.drawing.diagram import ENDS, Diagram, Edge, LineKind, Marks
from cdn_core.drawing.equivalent_views import Positions, as_drawn
from cdn_core.drawing.layout import place
from cdn_core.graphs.ancestral import MarkedGraph, mag
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.graphs.names import fresh_name
from cdn_core.graphs.orientation import cpdag, pag
from cdn_core.graphs.separation import Verdict, judge

MARKED_VIEWS = {"cpdag": cpdag, "mag": mag, "pag": pag}
READINGS = {
    "cpdag": "Every equivalent DAG has these arrows. A plain line can point either way.",
    "mag": "A tail is at an ancestor of the other end or of a selected variable; a head is not.",
    "pag": "Every equivalent MAG has these heads and tails. At a circle they differ.",
}
"""How to read each view."""

_KINDS: dict[tuple[str, str], LineKind] = {ends: kind for kind, ends in ENDS.items()}
_ONLY_VALUES = "This view keeps only the independences among observed variables, given values."


@dataclass(frozen=True)
class AncestralDiagram(Diagram):
    """The diagram of a `MarkedGraph`. ``member`` is one graph of the class that it stands for."""

    member: ADMG = field(default_factory=ADMG)


@lru_cache(maxsize=16)
def marked_graph(graph: Graph, key: str) -> MarkedGraph:
    """One of `MARKED_VIEWS`, remembered while its nodes are moved."""
    return MARKED_VIEWS[key](graph)


def ancestral_view(graph: Graph, positions: Positions, key: str) -> AncestralDiagram:
    """The observed variables with the edges of this view. One that the drawing lacks stands for its ends."""
    marked, drawing = marked_graph(graph, key), as_drawn(graph, positions)
    own: dict[frozenset[str], tuple[str, ...]] = {}
    for edge in drawing.edges:
        pair = frozenset((edge.source, edge.target))
        own[pair] = own.get(pair, ()) + edge.refs
    edges = [
        Edge(a, b, _KINDS[at_a, at_b], own.get(frozenset((a, b)), (a, b)))
        for a, at_a, at_b, b in marked.edges
    ]
    nodes = [node for node in drawing.nodes if node.id in marked.nodes]
    return AncestralDiagram(tuple(nodes), tuple(edges), member=_as_admg(marked_graph(graph, "mag")))


def marked_diagram(marked: MarkedGraph) -> Diagram:
    """The diagram of a marked graph by itself, laid out by its arrows."""
    edges = tuple(Edge(a, b, _KINDS[at_a, at_b], (a, b)) for a, at_a, at_b, b in marked.edges)
    arrows = [(edge.source, edge.target) for edge in edges if edge.kind in ("directed", "circle_head")]
    others = [(edge.source, edge.target) for edge in edges if edge.kind not in ("directed", "circle_head")]
    skeleton = ADMG(marked.nodes, arrows, others)
    return Diagram(as_drawn(skeleton, place(skeleton)).nodes, edges)


def _as_admg(ancestral: MarkedGraph) -> ADMG:
    """A graph with a MAG's paths: each undirected edge becomes a selected child of its ends."""
    pairs: dict[LineKind, list[tuple[str, str]]] = {"directed": [], "bidirected": [], "plain": []}
    for a, at_a, at_b, b in ancestral.edges:
        pairs[_KINDS[at_a, at_b]].append((a, b))
    taken = set(ancestral.nodes)
    children = {fresh_name(f"S{number}", taken): pair for number, pair in enumerate(pairs["plain"])}
    arrows = pairs["directed"] + [(end, child) for child, pair in children.items() for end in pair]
    return ADMG(ancestral.nodes, arrows, pairs["bidirected"], selected=list(children))


def ancestral_marks(diagram: AncestralDiagram, verdict: Verdict) -> Marks:
    """The claim's roles, and the open path or the blockers as they are in the graph's own MAG."""
    claim, shown = verdict.claim, {node.id for node in diagram.nodes}
    claim = Claim(claim.a, claim.b, [c for c in claim.conditions if c.name not in verdict.graph.selected])
    marks = Marks({name: role for name, role in claim.roles.items() if name in shown})
    if len(marks.roles) < len(claim.names) or len(claim.given) < len(claim.conditions):
        return replace(marks, caption=_ONLY_VALUES)
    own = judge(diagram.member, claim)
    if own.path is None:
        return replace(marks, blocked=frozenset(note.name for note in own.blockers) & shown)
    nodes = [name for name in own.path.nodes if name in shown]
    steps = set(map(frozenset, pairwise(nodes)))
    edges = [edge.id for edge in diagram.edges if frozenset((edge.source, edge.target)) in steps]
    return replace(marks, lit=frozenset([*nodes, *edges]))
