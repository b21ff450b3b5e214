"""Which variables to plot when the user has not said: observed ones that the graph joins."""

from collections import defaultdict
from collections.abc import Sequence

from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.graph import Graph


def telling_order(graph: Graph, first: Sequence[str] = ()) -> list[str]:
    """All the variables: ``first``, then outwards along the edges from them, with latent ones last.

    Without ``first`` it starts from the pair of adjacent observed variables that is nearest the roots, since
    ancestors have to be integrated out.

    Examples
    --------
    >>> telling_order(ADMG(["A", "U", "D", "C", "B"], [("U", "B"), ("B", "C"), ("C", "D")], latent=["U"]))
    ['B', 'C', 'D', 'A', 'U']
    """
    depth = dict.fromkeys(graph.nodes, 0)
    if isinstance(graph, ADMG):
        for name in graph.order:
            depth[name] = max((depth[parent] + 1 for parent in graph.parents(name)), default=0)
    pairs = [pair for pair in (*graph.bidirected, *graph.directed) if graph.latent.isdisjoint(pair)]
    pairs.sort(key=lambda pair: max(depth[name] for name in pair))
    neighbours = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)

    reached = list(dict.fromkeys(first or (pairs[0] if pairs else ())))
    seen = set(reached)
    for name in reached:
        new = [other for other in dict.fromkeys(neighbours[name]) if other not in seen]
        seen.update(new)
        reached += new
    return reached + sorted((name for name in graph.nodes if name not in seen), key=graph.latent.__contains__)
