"""What do(X) does to a graph: X no longer listens to its causes, so every edge with a head at X is cut.

X is then a constant, whether or not its value is named. So a claim under do(X) is the same claim given X in
the mutilated graph, and speaks of each value that X may be set to, not of a mixture of them.
"""

from collections.abc import Collection
from dataclasses import replace

from cdn_core.errors import QueryError
from cdn_core.graphs.graph import ADMG, Graph

ANCESTRAL_NOTE = (
    "This is an ancestral graph (mag or pag), whose arrows may also be confounded, so it has no do or "
    "effects. If only its arcs confound, change its type to dag."
)


def mutilated(graph: ADMG, names: Collection[str]) -> ADMG:
    """The graph without the arrows into ``names`` and the bidirected edges at them.

    Examples
    --------
    >>> cut = mutilated(ADMG(directed=[("Z", "X"), ("X", "Y")], bidirected=[("X", "Y")]), ["X"])
    >>> cut.directed, cut.bidirected
    ((('X', 'Y'),), ())
    """
    if not (done := frozenset(names)):
        return graph
    arrows = tuple(arrow for arrow in graph.directed if arrow[1] not in done)
    return replace(graph, directed=arrows, bidirected=tuple(filter(done.isdisjoint, graph.bidirected)))


def why_no_do(graph: Graph) -> str:
    """Why a graph without arrows has no do."""
    return (
        f"do needs a graph with arrows, but this is {graph.kind.noun} with none, so it does not say "
        "what causes what. Condition on a value instead, with given."
    )


def why_not_settable(graph: Graph, name: str) -> str:
    """Why do cannot set this variable, if it cannot."""
    if not graph.directed:
        return why_no_do(graph)
    if graph.ancestral:
        return ANCESTRAL_NOTE
    if name in graph.latent:
        return f"{name} is latent, so do cannot set it. Only an observed variable can be set."
    if name in graph.selected:
        return f"The sample is selected on {name}, so do cannot also set it. Take that mark off first."
    return ""


def require_settable(graph: Graph, names: Collection[str]) -> None:
    """Refuse do on a graph without arrows or an ancestral one, and on a latent or selected variable."""
    for name in names:
        if reason := why_not_settable(graph, name):
            raise QueryError(reason)
