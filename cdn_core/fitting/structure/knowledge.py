"""What is known of a graph before the data are seen: tiers, and required and forbidden arrows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np

from cdn_core.errors import GraphError
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import require_known
from cdn_core.graphs.orientation import cpdag, pag
from cdn_core.types import Array

Arrow = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Knowledge on numbered variables.

    Attributes
    ----------
    before
        ``before[u, v]`` says that v may not be an ancestor of u.
    permitted, joinable
        Whether the arrow from u to v is permitted, and whether a bidirected edge is.
    required
        Each variable's required parents, as a bit mask.
    """

    before: Array
    permitted: Array
    joinable: Array
    required: list[int]


@dataclass(frozen=True, init=False)
class Knowledge:
    """Tiers and arrows, as `learn` takes them. A contradiction among them is a `GraphError`."""

    tiers: tuple[tuple[str, ...], ...]
    required: tuple[Arrow, ...]
    forbidden: tuple[Arrow, ...]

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
        object.__setattr__(self, "required", _arrows(required))
        object.__setattr__(self, "forbidden", _arrows(forbidden))
        for name, count in Counter(name for tier in self.tiers for name in tier).items():
            if count > 1:
                raise GraphError(f"{name} is in {count} tiers; a variable can be in only one.")
        for tail, head in self.required:
            if (tail, head) in self.forbidden:
                raise GraphError(f"The arrow {tail} → {head} is both required and forbidden.")
        self._check_paths()

    def __bool__(self) -> bool:
        return bool(any(self.tiers) or self.required or self.forbidden)

    def _check_paths(self) -> None:
        arrows = nx.DiGraph(self.required)
        if not nx.is_directed_acyclic_graph(arrows):
            cycle = [tail for tail, _ in nx.find_cycle(arrows)]
            raise GraphError(f"The required arrows form a cycle: {' → '.join([*cycle, cycle[0]])}.")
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
        named = [name for part in (*self.tiers, *self.required, *self.forbidden) for name in part]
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
        return Constraints(before, ~forbidden & ~before.T, ~(forbidden & forbidden.T), required)


def _arrows(pairs: Iterable[Sequence[str]]) -> tuple[Arrow, ...]:
    arrows = []
    for pair in [pairs] if isinstance(pairs, str) else pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise GraphError(f"Arrows are a list of pairs of names, as in [('A', 'B')]; got {pair!r}.")
        tail, head = map(str, pair)
        if tail == head:
            raise GraphError(f"An arrow needs two different variables, got {tail} → {head}.")
        arrows.append((tail, head))
    return tuple(dict.fromkeys(arrows))
