"""What the drawing lights at each step. A mixed model's copula is drawn as its bidirected edges."""

from collections.abc import Iterable
from itertools import combinations

from cdn_core.graphs.pictures.diagram import Marks, edge_id
from cdn_core.models.cdn import CDN
from cdn_core.models.working.messages import Message
from cdn_core.models.working.walk import Step, Walk


def spotlight(walk: Walk, step: Step) -> Marks:
    """The marks of one step."""
    found = walk.trace
    if step.kind in ("forward", "backward"):
        return _message(walk, walk.message(step))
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


def _message(walk: Walk, message: Message) -> Marks:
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
