"""What is known of a graph before the data are seen: tiers, and required and forbidden edges."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np

from cdn_core.engine.plan import eliminations
from cdn_core.errors import GraphError
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import require_known
from cdn_core.graphs.orientation import cpdag, pag
from cdn_core.types import Array

Arrow = tuple[str, str]
KnownEdge = Arrow | tuple[str, str, str]
"""An arrow as (tail, head), or any edge as (a, "->", b) or (a, "<->", b)."""


@dataclass(frozen=True, eq=False)
class Constraints:
    """Knowledge on numbered variables.

    Attributes
    ----------
    before
        ``before[u, v]`` says that v may not be an ancestor of u.
    permitted, joinable
        Whether the arrow from u to v is permitted, and whether a bidirected edge is.
    required, spouses
        Each variable's required parents, and its required bidirected edges, as bit masks.
    """

    before: Array
    permitted: Array
    joinable: Array
    required: list[int]
    spouses: list[int]


@dataclass(frozen=True, init=False)
class Knowledge:
    """Tiers, arrows and bidirected edges (arcs), as `learn` takes them. A contradiction is a `GraphError`."""

    tiers: tuple[tuple[str, ...], ...]
    required: tuple[Arrow, ...]
    forbidden: tuple[Arrow, ...]
    required_arcs: tuple[Arrow, ...]
    forbidden_arcs: tuple[Arrow, ...]

    def __init__(
        self,
        tiers: Iterable[Iterable[str]] = (),
        required: Iterable[Sequence[str]] = (),
        forbidden: Iterable[Sequence[str]] = (),
    ) -> None:
        if isinstance(tiers, str | dict | set):
            raise GraphError(
                f"Tiers are lists of names, earliest first, as in [['A'], ['B']]; got {tiers!r}."
            )
        groups = ([tier] if isinstance(tier, str | int) else tier for tier in tiers)
        object.__setattr__(self, "tiers", tuple(tuple(dict.fromkeys(map(str, tier))) for tier in groups))
        for kind, edges in (("required", required), ("forbidden", forbidden)):
            arrows, arcs = _arrows_and_arcs(edges)
            object.__setattr__(self, kind, arrows)
            object.__setattr__(self, f"{kind}_arcs", arcs)
        for name, count in Counter(name for tier in self.tiers for name in tier).items():
            if count > 1:
                raise GraphError(f"{name} is in {count} tiers; a variable can be in only one.")
        for tail, head in self.required:
            if (tail, head) in self.forbidden:
                raise GraphError(f"The arrow {tail} → {head} is both required and forbidden.")
        for a, b in self.required_arcs:
            if (a, b) in self.forbidden_arcs:
                raise GraphError(f"The edge {a} ↔ {b} is both required and forbidden.")
        self._check_paths()

    def __bool__(self) -> bool:
        return bool(any(self.tiers) or self._edges)

    @property
    def _edges(self) -> tuple[Arrow, ...]:
        return *self.required, *self.forbidden, *self.required_arcs, *self.forbidden_arcs

    def path_beside_arc(self, arrows: nx.DiGraph) -> list[str]:
        """A path of these arrows between the ends of a required bidirected edge; empty if there is none."""
        for arc in self.required_arcs:
            for a, b in (arc, arc[::-1]):
                if a in arrows and b in arrows and nx.has_path(arrows, a, b):
                    return nx.shortest_path(arrows, a, b)
        return []

    def require_width(self, most_width: int) -> None:
        """Refuse required bidirected edges that are past the limit on width."""
        needed = max((width for _, width in eliminations(self.required_arcs)), default=0)
        if needed > most_width:
            raise GraphError(
                f"The required bidirected edges need a width of {needed}, but the limit is {most_width}."
            )

    def _check_paths(self) -> None:
        arrows = nx.DiGraph(self.required)
        if not nx.is_directed_acyclic_graph(arrows):
            cycle = [tail for tail, _ in nx.find_cycle(arrows)]
            raise GraphError(f"The required arrows form a cycle: {' → '.join([*cycle, cycle[0]])}.")
        if path := self.path_beside_arc(arrows):
            raise GraphError(
                f"{' → '.join(path)} and {path[0]} ↔ {path[-1]} are both required, but a learned graph has "
                "no bidirected edge between a variable and its ancestor. Draw that graph and fit it."
            )
        tier = {name: place for place, names in enumerate(self.tiers, 1) for name in names}
        for start in (name for name in arrows if name in tier):
            for end, path in nx.shortest_path(arrows, start).items():
                if tier.get(end, tier[start]) < tier[start]:
                    raise GraphError(
                        f"{' → '.join(path)} is required, but leads back from tier {tier[start]} "
                        f"to tier {tier[end]}."
                    )

    def unoriented(self, graph: ADMG) -> tuple[Arrow, ...]:
        """The arrows whose direction neither the graph's independences nor this knowledge fix."""
        before = self.on(graph.nodes).before
        known = [
            (tail, head)
            for tail, head in graph.directed
            if before[graph.index[tail], graph.index[head]] or (head, tail) in self.forbidden
        ]
        marks = (pag(graph) if graph.bidirected else cpdag(graph, known)).marks
        return tuple(arrow for arrow in graph.directed if marks[arrow] != "head" and arrow not in known)

    def on(self, names: Sequence[str], most_parents: int | None = None) -> Constraints:
        """The constraints on these variables, which must include all that are named."""
        index = {name: place for place, name in enumerate(names)}
        named = [name for part in (*self.tiers, *self._edges) for name in part]
        require_known(named, index, GraphError)
        for head, count in Counter(head for _, head in self.required).items():
            if most_parents is not None and count > most_parents:
                raise GraphError(
                    f"The arrows required into {head} number {count}, but the limit on parents is "
                    f"{most_parents}."
                )
        order = nx.empty_graph(names, nx.DiGraph)
        order.add_edges_from(self.required)
        for early, late in pairwise(filter(None, self.tiers)):
            order.add_edges_from((u, v) for u in early for v in late)
        before = nx.to_numpy_array(nx.transitive_closure_dag(order), names) > 0
        forbidden, required = np.eye(len(names), dtype=bool), [0] * len(names)
        for tail, head in self.forbidden:
            forbidden[index[tail], index[head]] = True
        for tail, head in self.required:
            required[index[head]] |= 1 << index[tail]
        joinable, spouses = ~(forbidden & forbidden.T), [0] * len(names)
        for arc in (*self.forbidden_arcs, *self.required_arcs):
            for a, b in (arc, arc[::-1]):
                joinable[index[a], index[b]] = is_required = arc in self.required_arcs
                spouses[index[a]] |= is_required << index[b]
        return Constraints(before, ~forbidden & ~before.T, joinable, required, spouses)


def _arrows_and_arcs(edges: Iterable[Sequence[str]]) -> tuple[tuple[Arrow, ...], tuple[Arrow, ...]]:
    arrows, arcs = dict[Arrow, None](), dict[Arrow, None]()
    for edge in [edges] if isinstance(edges, str) else edges:
        match edge:
            case [tail, head] | [tail, "->", head]:
                arrows[str(tail), str(head)] = None
            case [a, "<->", b]:
                arcs[min(str(a), str(b)), max(str(a), str(b))] = None
            case _:
                raise GraphError(
                    "Edges are a list of pairs of names, as in [('A', 'B')], or for a bidirected edge "
                    f"[('A', '<->', 'B')]; got {edge!r}."
                )
    for a, b in (*arrows, *arcs):
        if a == b:
            raise GraphError(f"An edge needs two different variables, got {a} twice.")
    return tuple(arrows), tuple(arcs)
