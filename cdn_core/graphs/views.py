"""A graph's own diagram, its equivalent views, and a verdict shown on any of them.

In every view a variable's id is its name and it keeps its place in the drawing. Each node and edge has
``refs``, the ids in the graph's own diagram that it stands for; linked hover and open paths both follow them.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from types import MappingProxyType

from cdn_core.errors import GraphError
from cdn_core.graphs.bipartite import Bipartite
from cdn_core.graphs.districts import factorisation
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.paths import Link
from cdn_core.graphs.pictures.diagram import Diagram, Edge, Marks, edge_id
from cdn_core.graphs.pictures.layout import place
from cdn_core.graphs.separation import Verdict
from cdn_core.graphs.structure import reachable, trail
from cdn_core.graphs.twins.drawn import Positions, as_drawn, bidirected_view, district_view, starred_view
from cdn_core.graphs.twins.hidden import Scopes, cdn_view, factor_view, hidden_causes, latent_dag_view
from cdn_core.graphs.twins.projected import projection_view

DEFAULT_VIEW = "factor"
MOST_LABELS = 8
_NOWHERE: Positions = MappingProxyType({})


def own_diagram(graph: Graph, positions: Positions = _NOWHERE) -> Diagram:
    """The graph as drawn. A node's id is its name; whatever has no position is given one."""
    return as_drawn(graph, place(graph, positions))


def view_names(graph: Graph) -> dict[str, str]:
    """The title of each equivalent view that applies to this graph, by key; the default comes first.

    Examples
    --------
    >>> list(view_names(Bipartite(factors={"f": ["A", "B"]})))
    ['factor', 'dag', 'bidirected', 'districts']
    """
    names = {DEFAULT_VIEW: "Latent factor graph", "dag": "Latent DAG"}
    if isinstance(graph, Bipartite):
        names["bidirected"] = "Bidirected graph"
    elif graph.bidirected or not graph.directed:
        names["cdn"] = "Mixed CDN" if graph.directed else "CDN"
    names["districts"] = "Districts"
    if not all(district.barren for district in factorisation(graph)):
        names["starred"] = "Starred graph"
    if graph.latent:
        names["projection"] = "Latent projection"
    return names


def view_diagram(
    graph: Graph, key: str = DEFAULT_VIEW, positions: Positions = _NOWHERE, scopes: Scopes = None
) -> Diagram:
    """One of the equivalent views, laid out to match the drawing.

    Parameters
    ----------
    graph, positions
        The drawing.
    key
        One of `view_names`.
    scopes
        For an ADMG, the variables of each of the model's copulas, by name; by default one per bidirected
        edge.
    """
    if key not in view_names(graph):
        raise GraphError(f'This graph has no view "{key}"; it has {", ".join(view_names(graph))}.')
    positions = place(graph, positions)
    if with_causes := {"factor": factor_view, "dag": latent_dag_view, "cdn": cdn_view}.get(key):
        return with_causes(graph, positions, hidden_causes(graph, scopes))
    if without := {"districts": district_view, "starred": starred_view, "projection": projection_view}.get(
        key
    ):
        return without(graph, positions)
    assert isinstance(graph, Bipartite)
    return bidirected_view(graph, positions)


def path_ids(diagram: Diagram, verdict: Verdict) -> set[str]:
    """The nodes and edges that carry the verdict's open path in this diagram, if it has such a path."""
    if verdict.path is None:
        return set()
    present = {node.id for node in diagram.nodes}
    standing_for = defaultdict(list)
    for edge in diagram.edges:
        for ref in edge.refs:
            standing_for[ref].append(edge)
    lit = present.intersection(verdict.path.nodes)
    start, parts = verdict.path.nodes[0], []
    for link in verdict.path.links:
        parts += _parts(link)
        # A view may lack a latent variable of the path; then one of its edges spans several links.
        if link.end in present:
            lit |= _route(start, link.end, [edge for part in parts for edge in standing_for[part]])
            start, parts = link.end, []
    return lit


def verdict_marks(diagram: Diagram, verdict: Verdict, labelled: bool = False) -> Marks:
    """The claim's roles, and the open path or the blockers; ``labelled`` adds a word or two at each.

    More than `MOST_LABELS` labels would bury the drawing, so then there are none.
    """
    present = {node.id for node in diagram.nodes}
    labelled = labelled and len(verdict.notes) <= MOST_LABELS
    return Marks(
        roles={name: role for name, role in verdict.claim.roles.items() if name in present},
        lit=frozenset(path_ids(diagram, verdict)),
        blocked=frozenset(present.intersection(note.name for note in verdict.blockers)),
        notes={note.name: note.label for note in verdict.notes if labelled and note.name in present},
    )


def _parts(link: Link) -> list[str]:
    """The ids, in the graph's own diagram, of a link's ends and edges."""
    ends = [link.end, link.start] if link.sign == "←" else [link.start, link.end]
    if link.factor:
        return [*ends, *(edge_id("plain", link.factor, name) for name in ends)]
    return [*ends, edge_id("bidirected" if link.sign == "↔" else "directed", *ends)]


def _route(start: str, end: str, edges: list[Edge]) -> set[str]:
    """The shortest way along these edges; of two parallel ones, the one that is listed more often."""
    leaving: dict[str, dict[str, Edge]] = defaultdict(dict)
    for edge, _ in Counter(edges).most_common():
        leaving[edge.source].setdefault(edge.target, edge)
        leaving[edge.target].setdefault(edge.source, edge)
    came_from = reachable([start], leaving.__getitem__)
    nodes = trail(came_from, end) if end in came_from else []
    return {*nodes, *(leaving[one][other].id for one, other in pairwise(nodes))}
