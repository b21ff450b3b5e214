"""What the same drawing would imply if it were an undirected model.

In a Markov random field or an ordinary factor graph, a claim holds if fixed variables cut every path. That is
the reverse of a CDN, where observing a variable opens the paths through it. One linear search.
"""

from dataclasses import dataclass

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import Graph, HasGraph
from cdn_core.graphs.names import Name, Phrase, joined
from cdn_core.graphs.separation import judge
from cdn_core.graphs.structure import path_back, reachable


@dataclass(frozen=True)
class Contrast:
    """The verdict under another ``reading`` of the drawing; true if the claim would be implied.

    ``path`` holds the variables of a shortest path that nothing cuts, and ``differs`` tells whether the
    verdict is the opposite of the graph's own.
    """

    reading: str
    path: tuple[str, ...]
    differs: bool

    def __bool__(self) -> bool:
        return not self.path

    @property
    def sentence(self) -> Phrase:
        """The verdict and its reason."""
        opening = f"Read as {self.reading}, the same drawing would "
        if self:
            also = "" if self.differs else "also "
            return Phrase(opening, also, "imply it: there, observed variables cut paths, and none is left.")
        path, either = joined(" – ", map(Name, self.path)), "" if self.differs else " either"
        return Phrase(opening, f"not imply it{either}: no observed variable cuts the path ", path, ".")


def contrast(graph_or_model: Graph | HasGraph, claim: Claim | str) -> Contrast:
    """Judge ``claim`` with a CDN's functions read as ordinary factors, or an ADMG's edges as plain lines.

    A variable at its minimum is observed there; one that is only bounded cuts nothing.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.
    claim
        A `Claim`, or its text.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> other = cdn.contrast(cdn.parse_graph("cdn { f(A, B) g(B, C) }"), "A _||_ C | B")
    >>> bool(other), other.differs
    (True, True)
    """
    verdict = judge(graph_or_model, claim)
    graph, fixed, ends = verdict.graph, {*verdict.claim.given, *verdict.claim.at_min}, set(verdict.claim.b)
    scopes = dict(enumerate(graph.scopes))

    def neighbours(name: str) -> list[str]:
        # Each scope is crossed once, which keeps the search linear.
        sharing = [other for place in graph.scopes_on[name] for other in scopes.pop(place, ())]
        return [
            other for other in (*graph.parents(name), *graph.children(name), *sharing) if other not in fixed
        ]

    came_from = reachable(verdict.claim.a, neighbours)
    last = next((name for name in came_from if name in ends), None)
    path = () if last is None else tuple(reversed(path_back(came_from, last)))
    return Contrast(graph.kind.other_reading, path, differs=bool(verdict) == bool(path))
