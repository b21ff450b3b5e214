"""The kinds of graph, and what each allows. The editor, the canvas, the tabs and the files all read this.

A kind is a restriction that the user chooses, so it is more than a graph's class: a graph without arrows may
be of the kind "bidirected", where none can be drawn, or "admg", where one can.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from cdn_core.errors import ModelError
from cdn_core.graphs.names import in_words

if TYPE_CHECKING:
    from cdn_core.graphs.graph import Graph

KindKey: TypeAlias = Literal["cdn", "bidirected", "dag", "admg", "factor"]
EdgeKind: TypeAlias = Literal["plain", "directed", "bidirected"]
"""A plain edge joins a factor node to a variable."""
ConditionKind: TypeAlias = Literal["value", "at_most", "at_min", "do"]
CONDITION_KINDS: tuple[ConditionKind, ...] = get_args(ConditionKind)
OBSERVED_KINDS: tuple[ConditionKind, ...] = ("value", "at_most", "at_min")
"""The conditions that are seen, rather than brought about."""


@dataclass(frozen=True)
class GraphKind:
    """One row of `GRAPH_KINDS`.

    Attributes
    ----------
    key, title, noun
        Its name in files, on a control, and within a sentence.
    edges
        The edges that can be drawn; the first is the default.
    views
        The keys of the equivalent views that a graph of this kind may have; the first is the default.
    separation
        The name of the criterion that decides its independences.
    other_reading
        What the same drawing is called when it is read the other way, as `contrast` does.
    factor_shape
        The shape of its factor nodes, or None if it has only variables.
    conditions
        What the page offers to say of a variable. A typed claim may say more.
    tabs
        The keys of the page's tabs that apply, in order.
    """

    key: KindKey
    title: str
    noun: str
    edges: tuple[EdgeKind, ...]
    views: tuple[str, ...]
    separation: str
    other_reading: str = "a Markov random field"
    factor_shape: Literal["function", "factor"] | None = None
    conditions: tuple[ConditionKind, ...] = OBSERVED_KINDS
    tabs: tuple[str, ...] = ("density", "independence", "messages", "data", "text")

    @property
    def has_factors(self) -> bool:
        """Whether its graph is a `Bipartite` one, with factor nodes, rather than an `ADMG`."""
        return self.factor_shape is not None

    @property
    def undirected(self) -> bool:
        """Whether its factors multiply to a mass function, so that given variables cut paths."""
        return self.factor_shape == "factor"

    def allows(self, graph: "Graph") -> bool:
        """Whether ``graph`` has only the nodes and edges of this kind."""
        used = {kind for kind, pairs in graph.edges.items() if pairs}
        return self.factor_shape == graph.kind.factor_shape and used.issubset(self.edges)


_TABS_WITH_EFFECT = ("density", "independence", "effect", "messages", "data", "text")

GRAPH_KINDS: dict[KindKey, GraphKind] = {
    kind.key: kind
    for kind in (
        GraphKind(
            key="cdn",
            title="CDN",
            noun="a CDN",
            edges=("plain",),
            views=("factor", "dag", "bidirected", "districts", "projection"),
            separation="the dual Markov property",
            other_reading="an ordinary factor graph",
            factor_shape="function",
        ),
        GraphKind(
            key="bidirected",
            title="Bidirected",
            noun="a bidirected graph",
            edges=("bidirected",),
            views=("factor", "dag", "cdn", "districts", "projection", "pag"),
            separation="the dual Markov property",
        ),
        GraphKind(
            key="dag",
            title="DAG",
            noun="a DAG",
            edges=("directed",),
            views=("factor", "moral", "junction", "projection", "cpdag", "mag", "pag"),
            separation="d-separation",
            conditions=("value", "do"),
            tabs=_TABS_WITH_EFFECT,
        ),
        GraphKind(
            key="admg",
            title="ADMG",
            noun="an ADMG",
            edges=("directed", "bidirected"),
            views=(
                *("factor", "dag", "cdn", "districts", "starred", "moral", "junction", "projection"),
                *("cpdag", "mag", "pag"),
            ),
            separation="m-separation",
            conditions=CONDITION_KINDS,
            tabs=_TABS_WITH_EFFECT,
        ),
        GraphKind(
            key="factor",
            title="Factor graph",
            noun="a factor graph",
            edges=("plain",),
            views=("markov", "junction", "projection"),
            separation="graph separation",
            other_reading="a CDN",
            factor_shape="factor",
            conditions=("value",),
        ),
    )
}


def graph_kind(key: str) -> GraphKind:
    """The kind with this key; any other key is refused.

    Examples
    --------
    >>> graph_kind("admg").edges
    ('directed', 'bidirected')
    """
    for kind in GRAPH_KINDS.values():
        if kind.key == key:
            return kind
    raise ModelError(f"There is no kind {key!r}; the kinds are {in_words(list(map(repr, GRAPH_KINDS)))}.")
