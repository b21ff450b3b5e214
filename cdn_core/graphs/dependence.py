"""What a set of variables can depend on, and its Markov blanket. Each is one search, by `paths`."""

from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, as_claim, check_claim, normalise_claim
from cdn_core.graphs.graph import Graph, HasGraph, graph_of
from cdn_core.graphs.names import Names, as_names
from cdn_core.graphs.paths import Conditioning, PathSearch
from cdn_core.graphs.sample_selection import require_unselected


def dependents(graph_or_model: Graph | HasGraph, claim: Claim | str) -> tuple[str, ...]:
    """The variables that the claim's first set can depend on under its conditions, in linear time.

    These are the ones, latent or not, of which the graph does not imply that the set is independent.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.
    claim
        A `Claim` or its text. Its second set plays no part, and may be empty.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.dependents(cdn.parse_graph("dag { A -> B <- C -> D; B -> E }"), cdn.Claim.of("A", (), given="B"))
    ('C', 'D')
    """
    graph, asked = graph_of(graph_or_model), as_claim(claim, graph_or_model)
    require_unselected(asked.a, graph)
    conditioning = Conditioning(graph, normalise_claim(asked, graph_or_model), cdn=True)
    spoken_for = {*asked.a, *(condition.name for condition in asked.conditions), *graph.selected}
    reached = PathSearch(conditioning, asked.a).reached - spoken_for
    return tuple(name for name in graph.nodes if name in reached)


def markov_blanket(graph_or_model: Graph | HasGraph, names: Names) -> tuple[str, ...]:
    """The smallest set of observed variables that separates ``names`` from all the other observed ones.

    Latent variables are never given, so the blanket reaches past them. Selected ones are always given, and
    are left out.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.
    names
        One variable, or several.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.markov_blanket(cdn.parse_graph("dag { A -> X -> B <- C; B -> D }"), "X")
    ('A', 'B', 'C')
    >>> cdn.markov_blanket(cdn.parse_graph("dag { X <-> A <-> B <-> C }"), "X")
    ('A', 'B', 'C')
    """
    graph, inside = graph_of(graph_or_model), as_names(names, QueryError)
    check_claim(graph, Claim(inside))
    require_unselected(inside, graph)
    spoken_for = {*inside, *graph.selected}
    others = [name for name in graph.observed if name not in spoken_for]
    # Giving u as well changes no verdict on u: a collider that only u opens has an open path down to u.
    reached = PathSearch(Conditioning(graph, Claim.of(inside, (), others), cdn=True), inside).reached
    return tuple(name for name in others if name in reached)
