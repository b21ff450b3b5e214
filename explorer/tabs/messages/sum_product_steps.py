"""The steps of sum-product as the player shows them: titles, cards, and marks on the drawings.

A factor graph's messages run along its own edges. A DAG's run along those of its factor graph, and on loops
both run in the junction tree; the drawing then lights the variables that a message is made from.
"""

from collections.abc import Mapping
from dataclasses import replace

from htpy import Node

from cdn_core.drawing.diagram import Marks, edge_id
from cdn_core.drawing.junction_view import clique_id, link_ids, separator_id
from cdn_core.models.working.cross_checks import CrossCheck
from cdn_core.models.working.sum_product import SumProductWalk
from cdn_core.models.working.walk import WalkStep
from explorer.shell import typeset
from explorer.tabs.messages.sum_product_cards import beliefs_card, message_card, overview_card, total_card
from explorer.tabs.messages.sum_product_notation import SumProductNotation

_MESSAGES = ("forward", "backward")


class SumProductSteps:
    """The `Steps` of a walk given some evidence."""

    def __init__(self, walk: SumProductWalk, comparison: CrossCheck) -> None:
        self.walk, self._comparison, self._notation = walk, comparison, SumProductNotation(walk)

    @property
    def goal(self) -> Node:
        return typeset.math(self._notation.total())

    def title(self, step: WalkStep) -> Node:
        if step.kind in _MESSAGES:
            return typeset.math(self._notation.route(*self.walk.edge(step), " → "))
        if step.kind == "density":
            return ["The sum ", self.goal]
        return "The plan" if step.kind == "overview" else "The beliefs"

    def card(self, step: WalkStep) -> Node:
        if step.kind in _MESSAGES:
            return message_card(self.walk, self._notation, step)
        if step.kind == "density":
            return total_card(self.walk, self._notation, self._comparison)
        return (overview_card if step.kind == "overview" else beliefs_card)(self.walk, self._notation)

    def marks(self, step: WalkStep) -> Marks:
        found = self._on_drawing(step)
        # The canvas writes an observed variable's value where its note would be.
        return replace(
            found, notes={v: note for v, note in found.notes.items() if v not in self.walk.evidence}
        )

    def view_marks(self, step: WalkStep) -> Mapping[str, Marks]:
        if not self.walk.tree.bipartite:
            return {"junction": self._on_junction_tree(step)}
        return {"factor": self._on_factor_graph(step)} if self._notation.conditionals else {}

    def _on_drawing(self, step: WalkStep) -> Marks:
        walk, notation = self.walk, self._notation
        if step.kind not in _MESSAGES or (walk.tree.bipartite and not notation.conditionals):
            return self._on_factor_graph(step)
        source, target = walk.edge(step)
        if walk.tree.bipartite:
            factor, variable = (target, source) if walk.held(source) else (source, target)
            note = f"{'to' if variable == source else 'from'} {notation.nodes[factor]}"
            return Marks(lit=self._drawn(factor), notes={notation.nodes[variable]: note}, lit_means="message")
        message = walk.message(source, target)
        notes = dict.fromkeys(message.summed, "summed out") | dict.fromkeys(message.left.scope, "kept")
        return Marks(lit=self._drawn(source), notes=notes, lit_means="clique")

    def _drawn(self, node: int) -> frozenset[str]:
        """A node's variables, and the parts of the drawing that stand for its factors."""
        ids = set(self.walk.variables(node))
        for table in self.walk.own_tables(node):
            if table.kind == "factor" and self._notation.conditionals:
                ids.update(edge_id("directed", parent, table.scope[-1]) for parent in table.scope[:-1])
            elif table.kind == "factor":
                factor = self._notation.factors[table.key[0]]
                ids.update([factor], (edge_id("plain", factor, variable) for variable in table.scope))
        return frozenset(ids)

    def _on_factor_graph(self, step: WalkStep) -> Marks:
        walk, names = self.walk, self._notation.nodes
        if step.kind in _MESSAGES:
            source, target = (names[node] for node in walk.edge(step))
            edge = edge_id("plain", source, target)
            return Marks(lit=frozenset({source, target, edge}), flows={edge: target}, lit_means="message")
        if step.kind == "beliefs":
            return Marks()
        roots = [names[root] for root in walk.roots] if walk.tree.bipartite else [walk.root]
        return Marks(lit=frozenset(roots), notes=dict.fromkeys(roots, "root"), lit_means="root")

    def _on_junction_tree(self, step: WalkStep) -> Marks:
        notes = {clique_id(node): title for node, title in enumerate(self._notation.nodes)}
        if step.kind not in _MESSAGES:
            roots = () if step.kind == "beliefs" else self.walk.roots
            return Marks(lit=frozenset(map(clique_id, roots)), notes=notes, lit_means="root")
        source, target = self.walk.edge(step)
        ends = separator_id(source, target), clique_id(target)
        flows = dict(zip(link_ids(source, target), ends, strict=True))
        lit = frozenset({clique_id(source), *ends, *flows})
        return Marks(lit=lit, notes=notes, flows=flows, lit_means="message")
