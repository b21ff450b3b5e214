"""The district factorisation of an ADMG (slides, steps 1 to 3).

A district is a maximal set of variables connected by bidirected edges, and the joint density is the product
over districts D of P(D | parents of D outside D). A district is barren if no arrow joins two of its members.
"""

from dataclasses import dataclass

from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.graph import Graph, HasGraph, graph_of
from cdn_core.graphs.names import fresh_name
from cdn_core.graphs.structure import Pair


@dataclass(frozen=True)
class District:
    """One term of the factorisation: P(``members`` | ``parents``), and the arrows among the members."""

    members: tuple[str, ...]
    parents: tuple[str, ...]
    inner_arrows: tuple[Pair, ...]

    @property
    def barren(self) -> bool:
        """Whether no arrow joins two members."""
        return not self.inner_arrows

    def __str__(self) -> str:
        given = f" | {', '.join(self.parents)}" if self.parents else ""
        return f"P({', '.join(self.members)}{given})"


def factorisation(graph_or_model: Graph | HasGraph) -> tuple[District, ...]:
    """The terms of the district factorisation, in linear time.

    Examples
    --------
    >>> verma = ADMG(directed=[("A", "B"), ("B", "C"), ("C", "D")], bidirected=[("B", "D")])
    >>> " ".join(map(str, factorisation(verma)))
    'P(A) P(B, D | A, C) P(C | B)'
    """
    graph = graph_of(graph_or_model)
    terms = []
    for members in graph.districts:
        inside = set(members)
        arrows = [(parent, name) for name in members for parent in graph.parents(name)]
        parents = sorted({parent for parent, _ in arrows} - inside, key=graph.index.__getitem__)
        terms.append(
            District(members, tuple(parents), tuple(arrow for arrow in arrows if arrow[0] in inside))
        )
    return tuple(terms)


def district_graph(graph: Graph, district: District) -> ADMG:
    """The graph that a district's term is Markov to: its members, their parents, the edges into members."""
    inside = set(district.members)
    return ADMG(
        [*district.members, *district.parents],
        [(parent, name) for name in district.members for parent in graph.parents(name)],
        filter(inside.issuperset, graph.bidirected),
        graph.latent & {*inside, *district.parents},
    )


def starred(graph: Graph) -> tuple[ADMG, dict[str, str]]:
    """Make every district barren by sending its inner arrows through exact copies of their tails.

    Returns the new graph, and the name of the copy of each variable that needs one.

    Examples
    --------
    >>> starred(ADMG(directed=[("A", "B")], bidirected=[("A", "B")]))[0].directed
    (('A', 'A*'), ('A*', 'B'))
    """
    inner = dict.fromkeys(arrow for district in factorisation(graph) for arrow in district.inner_arrows)
    taken = set(graph.nodes)
    copies = {tail: fresh_name(f"{tail}*", taken) for tail in dict.fromkeys(tail for tail, _ in inner)}
    arrows = [(copies[tail] if (tail, head) in inner else tail, head) for tail, head in graph.directed]
    latent = [*graph.latent, *(copy for name, copy in copies.items() if name in graph.latent)]
    return ADMG(graph.nodes, [*copies.items(), *arrows], graph.bidirected, latent), copies
