"""The undirected graph over which a model's density factorises.

For a DAG it is the moral graph, which joins each variable's parents. With bidirected edges it is the
augmented graph, which joins all the members and parents of each district, and for a factor graph it is the
Markov network. Whatever it separates, the graph does too; but it can hide an independence that needs a
collider to be left alone.
"""

from cdn_core.graphs.graph import Graph


def moral_scopes(graph: Graph) -> tuple[tuple[str, ...], ...]:
    """The sets of variables that the undirected graph joins completely. Every variable is in one.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> moral_scopes(cdn.parse_graph("dag { A -> C <- B }"))
    (('A',), ('C', 'A', 'B'), ('B',))
    """
    if graph.undirected:
        return (*graph.scopes, *((name,) for name in graph.nodes if not graph.scopes_on[name]))
    return tuple(
        tuple(dict.fromkeys([*members, *(parent for name in members for parent in graph.parents(name))]))
        for members in graph.districts
    )
