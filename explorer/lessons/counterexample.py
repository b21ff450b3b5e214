"""The one thing that shows an answer to be wrong: its words, and what to light in the student's drawing."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cdn_core.drawing.diagram import Marks
from cdn_core.drawing.effect_paths import adjustment_marks
from cdn_core.formats.document import Document
from cdn_core.graphs.adjustment import AdjustmentVerdict, CausalQuery, check_adjustment
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.graphoid import Closure
from cdn_core.graphs.names import Name, Phrase
from cdn_core.graphs.separation import Verdict
from cdn_core.graphs.simplest_claims import (
    difference_from_blanket,
    difference_from_closure,
    difference_from_graph,
)
from cdn_core.graphs.views import own_diagram, verdict_marks


@dataclass(frozen=True)
class Counterexample:
    """``words`` about ``graph``. They rest on a ``verdict``, or else name some ``parts`` of the drawing."""

    graph: Graph
    words: str
    verdict: Verdict | AdjustmentVerdict | None = None
    parts: frozenset[str] = frozenset()

    def marks(self, document: Document) -> Marks | None:
        """What to light, if the document has this graph and there is anything."""
        verdict = self.verdict
        if document.model.graph != self.graph:
            return None
        if isinstance(verdict, AdjustmentVerdict):
            return replace(adjustment_marks(verdict), roles=dict.fromkeys(verdict.given, "value"))
        if verdict is not None:
            return verdict_marks(own_diagram(self.graph, document.positions), verdict, labelled=True)
        return Marks(lit=self.parts, lit_means="not allowed here") if self.parts else None


def against_graph(graph: Graph, target: Graph) -> Counterexample | None:
    """Why ``graph`` is not equivalent to ``target``, which has the same observed variables."""
    verdict = difference_from_graph(graph, target)
    return _of(verdict, "The given graph does not." if verdict else "The given graph does.")


def against_claims(graph: Graph, closure: Closure) -> Counterexample | None:
    """Why ``graph`` does not imply just what follows from some claims."""
    verdict = difference_from_closure(graph, closure)
    return _of(
        verdict,
        "That does not follow from the list." if verdict else "That is in the list, or follows from it.",
    )


def against_blanket(graph: Graph, name: str, guess: Collection[str]) -> Counterexample | None:
    """Why ``guess`` is not the Markov blanket of ``name``."""
    if (verdict := difference_from_blanket(graph, name, guess)) is None:
        return None
    lead = Phrase(Name(verdict.claim.b[0]), " is not needed. " if verdict else " is missing. ")
    return Counterexample(graph, Phrase(lead, verdict.sentence, " ", verdict.summary), verdict)


def against_adjustment(query: CausalQuery, guess: Collection[str], minimal: bool) -> Counterexample | None:
    """Why ``guess`` is not a valid, or ``minimal``, adjustment set."""
    graph = query.graph

    def judged(without: str = "") -> AdjustmentVerdict:
        given = [name for name in graph.nodes if name in guess and name != without]
        return check_adjustment(graph, query.x, query.y, given, query.effect)

    if not (verdict := judged()):
        if verdict.forbidden:
            name, descent = min(verdict.forbidden.items(), key=lambda each: len(each[1]))
            verdict = replace(verdict, forbidden={name: descent})
        return Counterexample(graph, Phrase(verdict.sentence, " ", verdict.reason), verdict)
    # A separator that has a smaller one within it has one that is smaller by a single member.
    for name in verdict.given if minimal else ():
        if smaller := judged(without=name):
            words = Phrase("The set is valid, but ", Name(name), " is not needed. ", smaller.sentence)
            return Counterexample(graph, words, smaller)
    return None


def _of(verdict: Verdict | None, wanted: str) -> Counterexample | None:
    if verdict is None:
        return None
    return Counterexample(verdict.graph, Phrase(verdict.sentence, " ", wanted, " ", verdict.summary), verdict)
