"""The steps of derivative-sum-product as the player shows them: titles, cards, and marks on the drawing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

from htpy import Node

from cdn_core.drawing.diagram import Marks, edge_id
from cdn_core.models.cdn import CDN
from cdn_core.models.working.cross_checks import CrossCheck
from cdn_core.models.working.messages import Message
from cdn_core.models.working.walk import Walk, WalkStep
from explorer.shell import typeset
from explorer.tabs.messages.cards import (
    cluster_card,
    conditionals_card,
    density_card,
    message_card,
    overview_card,
)
from explorer.tabs.messages.notation import Notation, listed, name


@dataclass(frozen=True)
class DerivativeSteps:
    """The `Steps` of a walk at one point."""

    walk: Walk
    comparison: CrossCheck

    @property
    def goal(self) -> Node:
        return f"the {Notation(self.walk).measure}"

    def title(self, step: WalkStep) -> Node:
        if step.kind in ("forward", "backward"):
            message = self.walk.message(step)
            return typeset.math(name(message.source), " → ", name(message.target))
        if step.kind == "cluster":
            return ["Eliminate ", listed(self.walk.trace.clusters[step.index].eliminated)]
        if step.kind == "density":
            return f"The {Notation(self.walk).measure}"
        return "The plan" if step.kind == "overview" else "Conditional CDFs"

    def card(self, step: WalkStep) -> Node:
        if step.kind == "overview":
            return overview_card(self.walk)
        if step.kind == "density":
            return density_card(self.walk, self.comparison)
        if step.kind == "conditionals":
            return conditionals_card(self.walk)
        return (cluster_card if step.kind == "cluster" else message_card)(self.walk, step)

    def marks(self, step: WalkStep) -> Marks:
        return _step_marks(self.walk, step)

    def view_marks(self, step: WalkStep) -> Mapping[str, Marks]:
        return {}


def _step_marks(walk: Walk, step: WalkStep) -> Marks:
    """What the drawing highlights at one step. A mixed model's copula is drawn as its bidirected edges."""
    found = walk.trace
    if step.kind in ("forward", "backward"):
        return _message_marks(walk, walk.message(step))
    if step.kind == "cluster":
        cluster = found.clusters[step.index]
        notes = dict.fromkeys(cluster.eliminated, "eliminated") | dict.fromkeys(cluster.scope, "kept")
        lit = frozenset({*cluster.variables, *_factors(walk, cluster.factors)})
        return Marks(lit=lit, notes=notes, lit_means="cluster")
    if step.kind == "conditionals":
        of = "F(u | …)" if walk.model.graph.directed else "F"
        return Marks(notes={v: f"{of} = {cdf:.3g}" for v, cdf in found.conditional_cdfs.items() if cdf >= 0})
    if found.is_tree or step.kind == "density":
        return Marks(lit=frozenset(found.roots), notes=dict.fromkeys(found.roots, "root"), lit_means="root")
    return Marks(
        notes={v: f"step {i}" for i, cluster in enumerate(found.clusters, 1) for v in cluster.eliminated}
    )


def _message_marks(walk: Walk, message: Message) -> Marks:
    variable = message.variable
    factor = message.target if message.from_variable else message.source
    if not isinstance(walk.model, CDN):
        note = f"to {factor}" if message.from_variable else f"from {factor}"
        lit = frozenset({variable, *_factors(walk, [factor])})
        return Marks(lit=lit, notes={variable: note}, lit_means="message")
    if factor not in walk.model.factors:
        return Marks(lit=frozenset({variable}), lit_means="message")
    edge = edge_id("plain", factor, variable)
    return Marks(lit=frozenset({factor, variable, edge}), flows={edge: message.target}, lit_means="message")


def _factors(walk: Walk, names: Iterable[str]) -> list[str]:
    """The parts of the drawing that stand for these factors."""
    if isinstance(walk.model, CDN):
        drawn = [name for name in names if name in walk.model.factors]
        return drawn + [edge_id("plain", name, v) for name in drawn for v in walk.scope(name)]
    return [edge_id("bidirected", *pair) for name in names for pair in combinations(walk.scope(name), 2)]
