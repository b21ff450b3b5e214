"""A junction tree as a `Diagram`: each clique a box, with the separator that two cliques share between them.

It is the one view whose nodes are not the variables, so it is laid out afresh. A box's ``refs`` are its
variables.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from cdn_core.drawing.diagram import Diagram, Edge, Marks, Node, Shape, edge_id
from cdn_core.drawing.labels import listing
from cdn_core.drawing.layout import tree_positions
from cdn_core.drawing.spacing import half_sizes
from cdn_core.engine.junction_tree import JunctionTree, junction_tree
from cdn_core.graphs.graph import ADMG, Graph, HasGraph
from cdn_core.graphs.moral import moral_scopes
from cdn_core.graphs.mutilation import mutilated
from cdn_core.graphs.separation import Verdict
from cdn_core.graphs.structure import path_back, reachable
from cdn_core.models.mixed.intervention import with_point_masses
from cdn_core.models.mixed.mixed_cdn import MixedCDN

_HIDDEN = "The claim is implied, but this view hides that: no wholly given separator parts the two sets."
_NOTE_ROOM = (0, 6)
"""Added to a box's half size, so that the box below does not hide its note."""


def clique_id(clique: int) -> str:
    """The id of the clique at this place in the tree's list."""
    return f"clique:{clique}"


def separator_id(one: int, other: int) -> str:
    """The id of the separator between two cliques, in either order."""
    return f"separator:{min(one, other)}:{max(one, other)}"


def link_ids(source: int, target: int) -> tuple[str, str]:
    """The ids of the two edges that lead from one clique, through their separator, to the next."""
    between = separator_id(source, target)
    return edge_id("plain", clique_id(source), between), edge_id("plain", between, clique_id(target))


def junction_view(graph: Graph, model: HasGraph | None = None, do: Sequence[str] = ()) -> Diagram:
    """The tree that a discrete model's messages run on, or else one for binary variables on the graph.

    With variables that ``do`` sets, it is the tree of the mutilated graph.
    """
    if do and isinstance(graph, ADMG):
        graph = mutilated(graph, do)
        discrete = isinstance(model, MixedCDN) and model.levels.keys() >= set(do)
        model = (
            with_point_masses(model, dict.fromkeys(do, 0))
            if isinstance(model, MixedCDN) and discrete
            else None
        )
    owner = model.network if isinstance(model, MixedCDN) else model
    if (tables := getattr(owner, "tables", None)) is not None:
        return junction_diagram(junction_tree(tables.scopes, tables.sizes))
    return junction_diagram(junction_tree(moral_scopes(graph), dict.fromkeys(graph.nodes, 2)))


@lru_cache(maxsize=16)
def junction_diagram(tree: JunctionTree) -> Diagram:
    """A tree of the engine, with the variables of each box in the model's order.

    Examples
    --------
    >>> tree = junction_tree(["AB", "BC"], dict.fromkeys("ABC", 2))
    >>> [node.label for node in junction_diagram(tree).nodes]
    ['B, C', 'A, B', 'B']
    """
    rank = {name: place for place, name in enumerate(tree.sizes)}
    cliques = [sorted(clique, key=rank.__getitem__) for clique in tree.cliques]
    boxes = [_box(clique_id(place), "clique", names) for place, names in enumerate(cliques)]
    links = []
    for one, other in tree.edges:
        links += [(one, len(boxes)), (len(boxes), other)]
        shared = [name for name in cliques[one] if name in cliques[other]]
        boxes.append(_box(separator_id(one, other), "separator", shared))
    points = tree_positions(half_sizes(boxes) + _NOTE_ROOM, links) if boxes else []
    return Diagram(
        tuple(replace(box, position=point) for box, point in zip(boxes, points, strict=True)),
        tuple(Edge(boxes[one].id, boxes[other].id, "plain") for one, other in links),
    )


def junction_marks(diagram: Diagram, verdict: Verdict) -> Marks:
    """The separators that cut the claim's two sets apart, or else the cliques that join them.

    A separator cuts the tree if all its variables are fixed. That is enough for independence, but is not
    needed for it, since a clique may hold variables that no factor joins; the caption then says so.
    """
    claim, boxes = verdict.claim, {node.id: node for node in diagram.nodes}
    fixed = {*claim.given, *claim.at_min, *claim.do}
    cuts = {id_ for id_, box in boxes.items() if box.shape == "separator" and fixed.issuperset(box.refs)}
    starts, ends = (
        [id_ for id_, box in boxes.items() if box.shape == "clique" and not side.isdisjoint(box.refs)]
        for side in (set(claim.a), set(claim.b))
    )
    neighbours = defaultdict(list)
    for edge in diagram.edges:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    reached = reachable(starts, lambda id_: () if id_ in cuts else neighbours[id_])
    last = next(filter(set(ends).__contains__, reached), None)
    if (last is None) != bool(verdict):
        return Marks(caption=_HIDDEN if verdict else "")
    if last is None:
        beyond = reachable(ends, lambda id_: () if id_ in reached else neighbours[id_])
        return Marks(blocked=frozenset(reached.keys() & beyond.keys()))
    route = path_back(reached, last)
    lit = frozenset([*route, *(edge_id("plain", *pair) for pair in pairwise(route))])
    return Marks(lit=lit, lit_means="link from A to B")


def _box(id_: str, shape: Shape, names: Sequence[str]) -> Node:
    title = f"{shape.capitalize()} of {', '.join(names) or 'no variable'}"
    return Node(id_, listing(names), shape, (0.0, 0.0), False, tuple(names), title)
