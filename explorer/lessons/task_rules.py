"""What a task leaves as it was set: the kind of graph, the variables, and which are latent or selected.

Changing any of these can meet a goal without doing what was asked, so a task says which it allows.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from cdn_core.drawing.diagram import edge_id
from cdn_core.errors import FormatError, TooWideError
from cdn_core.graphs.ancestral import measured
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.graphoid import Closure
from cdn_core.graphs.kinds import GRAPH_KINDS, GraphKind
from cdn_core.graphs.names import Phrase, named
from explorer.lessons.counterexample import Counterexample

Change: TypeAlias = Literal["variables", "latent", "selected", "kind"]
CHANGES: tuple[Change, ...] = get_args(Change)


@dataclass(frozen=True)
class TaskRules:
    """An answer is of this ``kind`` and has the variables of ``start``, but for the changes ``allowed``.

    If the task is about a whole graph, it must observe just the variables ``observed``.
    """

    start: Graph
    kind: GraphKind
    allowed: frozenset[Change] = frozenset()
    observed: tuple[str, ...] | None = None

    def breach(self, graph: Graph) -> Counterexample | None:
        """The first rule that ``graph`` breaks."""
        found = (each for change, each in self._changes(graph) if change not in self.allowed)
        return next(found, None)

    def require_possible(self, closure: Closure) -> None:
        """Refuse independences that no answer can have. Where that cannot be told, they pass."""
        if "selected" in self.allowed or self.start.selected:
            return
        kinds = list(GRAPH_KINDS.values()) if "kind" in self.allowed else [self.kind]
        if self.kind.key == "dag" and ("latent" in self.allowed or self.start.latent):
            kinds.append(GRAPH_KINDS["admg"])
        with suppress(TooWideError):
            if all(closure.graph(kind) is None for kind in kinds):
                what = "graph" if "kind" in self.allowed else self.kind.noun.partition(" ")[2]
                raise FormatError(
                    f"no {what} on {named(closure.names)} implies just these independences, "
                    "so nobody could complete the task."
                )

    def _changes(self, graph: Graph) -> Iterator[tuple[Change | None, Counterexample]]:
        start, observed = self.start, self.observed

        def about(lead: str, names: Collection[str], rest: str) -> Counterexample:
            listed = [name for name in dict.fromkeys((*graph, *start, *(observed or ()))) if name in names]
            shown = frozenset(name for name in names if name in graph)
            return Counterexample(graph, Phrase(lead, named(listed), rest), parts=shown)

        if not self.kind.allows(graph):
            yield "kind", self._other_kind(graph)
        missing, added = set(start.nodes) - set(graph.nodes), set(graph.nodes) - set(start.nodes)
        if observed is not None:
            missing, added = missing.intersection(observed), added.difference(observed)
        marks: list[tuple[Change, frozenset[str], frozenset[str]]] = [
            ("latent", start.latent, graph.latent),
            ("selected", start.selected, graph.selected),
        ]
        for mark, before, now in marks:
            if marked := now - before:
                yield mark, about("This task does not let you make ", marked, f" {mark}.")
            if unmarked := (before - now).intersection(graph.nodes):
                yield mark, about("This task needs ", unmarked, f" to stay {mark}.")
            if mark in self.allowed:
                missing, added = missing - before, added - now
        if missing:
            yield "variables", about("This task needs ", missing, ", which the graph no longer has.")
        if added:
            yield "variables", about("This task does not let you add ", added, ".")
        if observed is not None:
            if lacking := set(observed).difference(measured(graph)):
                yield None, about("The graph must have ", lacking, ", neither latent nor selected.")
            if spare := set(measured(graph)).difference(observed):
                yield None, about("The graph must not observe ", spare, ".")

    def _other_kind(self, graph: Graph) -> Counterexample:
        wanted = f"This task asks for {self.kind.noun}"
        if self.kind.has_factors or graph.kind.has_factors:
            return Counterexample(graph, f"{wanted}, and this is {graph.kind.noun}.")
        edge = next(edge for edge, pairs in graph.edges.items() if pairs and edge not in self.kind.edges)
        words = f"{wanted}, which has no {'arrows' if edge == 'directed' else 'bidirected edges'}."
        return Counterexample(
            graph, words, parts=frozenset(edge_id(edge, *ends) for ends in graph.edges[edge])
        )
