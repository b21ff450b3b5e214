"""What to light in a graph's own drawing for an effect: its causal arrows, and what spoils an estimate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from cdn_core.drawing.diagram import Marks, edge_id
from cdn_core.graphs.adjustment import AdjustmentVerdict, CausalQuery
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.identification import Hedge
from cdn_core.graphs.structure import path_back, reachable

MAX_NOTES = 8


def causal_marks(query: CausalQuery) -> Marks:
    """The arrows that carry the effect."""
    return Marks(causal=frozenset(edge_id("directed", *arrow) for arrow in query.causal_arrows))


def adjustment_marks(verdict: AdjustmentVerdict) -> Marks:
    """The causal arrows, with the open biasing path or else each forbidden member and its descent."""
    lit = {part for descent in verdict.forbidden.values() for part in _directed(descent)}
    for start, sign, end, _ in verdict.path.links if verdict.path else ():
        if sign == "↔":
            lit.update([start, end, edge_id("bidirected", start, end)])
        else:
            lit.update(_directed([start, end] if sign == "→" else [end, start]))
    means = "path to selection" if verdict.only_in_sample else "biasing path"
    notes = {note.name: note.label for note in verdict.notes}
    return Marks(
        lit=frozenset(lit),
        notes=notes if len(notes) <= MAX_NOTES else {},
        lit_means=means if verdict.path else "not to be given",
        causal=causal_marks(verdict.query).causal,
    )


def hedge_marks(graph: ADMG, hedge: Hedge) -> Marks:
    """A hedge of the latent projection, with the paths through latent variables that its edges stand for."""

    def through_latents(start: str, neighbours: Callable[[str], Iterable[str]]) -> dict[str, str | None]:
        return reachable([start], lambda name: filter(graph.latent.__contains__, neighbours(name)))

    lit = set(hedge.outer)
    for tail, head in hedge.directed:
        above = through_latents(head, graph.parents)
        first = next(name for name in above if tail in graph.parents(name))
        lit.update(_directed([tail, *path_back(above, first)]))
    for ends in hedge.bidirected:
        left, right = (through_latents(end, graph.parents) for end in ends)
        one, other = next((a, b) for a in left for b in (a, *graph.spouses(a)) if b in right)
        lit.update(_directed(path_back(left, one)), _directed(path_back(right, other)))
        if one != other:
            lit.add(edge_id("bidirected", one, other))
    return Marks(lit=frozenset(lit), lit_means="hedge")


def _directed(names: Sequence[str]) -> Iterator[str]:
    """The ids of the nodes and arrows of a directed path."""
    yield from names
    yield from (edge_id("directed", *arrow) for arrow in pairwise(names))
