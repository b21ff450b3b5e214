"""The latent projection: the ADMG that the observed variables keep when the latent ones are marginalised.

It has ``a -> b`` if a directed path from a to b has only latent inner variables, and ``a <-> b`` if such
paths lead to both from one latent variable or from the two ends of a bidirected edge. It has the same
m-separations among the observed variables. One pass, children first, finds what each latent variable reaches.
"""

from itertools import combinations

from cdn_core.graphs.graph import ADMG, Graph, HasGraph, graph_of
from cdn_core.graphs.structure import count_pairs


def latent_projection(graph_or_model: Graph | HasGraph) -> ADMG:
    """Marginalise the variables that are marked latent.

    Every verdict that holds for all distributions is kept, both ways. A CDN-only verdict can be gained: a
    latent parent need not act through a maximum, but a bidirected edge of a mixed CDN does.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.latent_projection(cdn.ADMG(directed=[("U", "A"), ("U", "B")], latent="U")).bidirected
    (('A', 'B'),)
    """
    graph = graph_of(graph_or_model)
    reach = _observed_reach(graph)
    directed = [
        (tail, head) for tail, child in graph.directed if tail not in graph.latent for head in reach[child]
    ]
    arcs = (pair for group in _effects(graph, reach) for pair in combinations(group, 2))
    return ADMG(graph.observed, directed, arcs)


def projected_edge_counts(graph: Graph) -> tuple[int, int]:
    """How many arrows and bidirected edges the latent projection has, without listing them.

    Examples
    --------
    >>> projected_edge_counts(ADMG(directed=[("U", child) for child in "ABCD"], latent="U"))
    (0, 6)
    """
    reach = _observed_reach(graph)
    heads = ({head for child in graph.children(tail) for head in reach[child]} for tail in graph.observed)
    return sum(map(len, heads)), count_pairs(_effects(graph, reach))


def _effects(graph: Graph, reach: dict[str, tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The distinct sets of observed variables that one hidden cause reaches."""
    # A latent with a latent parent reaches nothing that its parent does not, and the two ends of a bidirected
    # edge are one hidden cause of all that either reaches.
    sources = [
        (name,)
        for name in graph.nodes
        if name in graph.latent and graph.latent.isdisjoint(graph.parents(name))
    ]
    causes = (*graph.scopes, *sources)
    effects = (tuple(dict.fromkeys(end for name in cause for end in reach[name])) for cause in causes)
    return list(dict.fromkeys(effects))


def _observed_reach(graph: Graph) -> dict[str, tuple[str, ...]]:
    """Map an observed variable to itself, and a latent one to the first observed variables below it."""
    reach: dict[str, tuple[str, ...]] = {name: (name,) for name in graph.observed}
    for name in reversed(graph.order):
        if name in graph.latent:
            reach[name] = tuple(dict.fromkeys(end for child in graph.children(name) for end in reach[child]))
    return reach
