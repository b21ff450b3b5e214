"""The equations of sum-product, typeset in the model's own names and again in numbers."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

import htpy as h
from htpy import Node

from cdn_core.drawing.equivalent_views import conditional_factors
from cdn_core.models.working.sum_product import Entry, LogTable, Summation, SumProductWalk, Term
from explorer.shell import typeset
from explorer.tabs.messages.notation import from_log, intervention

MAX_ENTRIES = 12
MAX_OPERANDS = 12
EVIDENCE = h.i["e"]


class SumProductNotation:
    """Names the nodes of one walk and writes its tables. A factor has the name that it is drawn with."""

    def __init__(self, walk: SumProductWalk) -> None:
        self._walk, self._levels = walk, walk.model.levels
        self.conditionals = walk.tables.heads is not None
        """Whether the factors are a DAG's, and so need no normaliser."""

    @cached_property
    def factors(self) -> list[str]:
        """The name of each table."""
        graph, heads = self._walk.model.graph, self._walk.tables.heads
        if heads is None:
            return list(graph.factors)
        names = conditional_factors(graph, ())
        return [names[head] for (head,) in heads]

    @cached_property
    def nodes(self) -> list[str]:
        """The name of each node of the tree. Cliques are numbered from 1, after a letter that is free."""
        tree = self._walk.tree
        if tree.bipartite:
            names = dict(zip(tree.homes, self.factors, strict=True)) | {n: v for v, n in tree.holders.items()}
            return [names[node] for node in range(len(tree.cliques))]
        used = {each[0] for each in (*tree.holders, *self.factors) if re.fullmatch(r".\d+", each)}
        letter = next((each for each in "CKQ" if each not in used), "C")
        return [f"{letter}{node + 1}" for node in range(len(tree.cliques))]

    def route(self, source: int, target: int, arrow: str = "→") -> Node:
        """The two ends of a message."""
        return [typeset.name(self.nodes[source]), arrow, typeset.name(self.nodes[target])]

    def total(self) -> Node:
        """The sum over all that the evidence allows: P(e) in a DAG, and else Z(e) or Z."""
        if self.conditionals:
            return typeset.call(h.i["P"], EVIDENCE, intervention(self._walk.do))
        return typeset.call(h.i["Z"], EVIDENCE) if self._walk.evidence else h.i["Z"]

    def table(self, table: LogTable, levels: Sequence[int] | None = None) -> Node:
        """A table as a function of its variables, or one of its entries."""
        arguments = [typeset.name(v) for v in table.scope]
        if levels is not None and table.kind == "message":  # short, since its definition stands above it
            return typeset.call(h.i["μ"], typeset.joined(map(self.level, table.scope, levels)))
        if levels is not None:
            arguments = [self.at(v, level) for v, level in zip(table.scope, levels, strict=True)]
        listed = typeset.joined(arguments)
        if table.kind == "total":
            alone = len(self._walk.roots) == 1
            return self.total() if alone else typeset.symbol("Z", typeset.name(self.nodes[table.key[0]]))
        if table.kind == "belief":
            given = [intervention(self._walk.do), EVIDENCE if self._walk.evidence else None]
            return typeset.call(h.i["P"], listed, typeset.joined(filter(None, given)) or None)
        if table.kind == "evidence":
            return typeset.call(h.i["δ"], listed)
        if table.kind == "message":
            return typeset.call(typeset.symbol("μ", self.route(table.key[0], table.key[1])), listed)
        if self.conditionals and table.scope[-1] in self._walk.do:
            return typeset.call(typeset.symbol("δ", "do"), listed)
        if self.conditionals:
            return typeset.call(h.i["P"], arguments[-1], typeset.joined(arguments[:-1]) or None)
        return typeset.call(typeset.name(self.factors[table.key[0]]), listed)

    def product(self, tables: Sequence[LogTable]) -> Node:
        """Tables side by side. A long product is cut short."""
        written = [h.span(".operand")[self.table(each)] for each in tables[:MAX_OPERANDS]]
        return [typeset.joined(written, " ") or "1", " …" * (len(tables) > MAX_OPERANDS)]

    def at(self, variable: str, level: int) -> Node:
        """A variable at a level."""
        return [typeset.name(variable), " = ", self.level(variable, level)]

    def level(self, variable: str, level: int) -> Node:
        """A level's name."""
        return h.bdi(".level")[self._levels[variable][level]]

    def summation(self, summation: Summation) -> Node:
        """A table's definition in symbols, and then each of its entries in numbers."""
        entries, size = summation.entries(MAX_ENTRIES), summation.left.logs.size
        right: Node = [
            bool(summation.summed) and ["∑", h.sub[typeset.names(summation.summed)], " "],
            self.product(summation.operands),
            summation.over is not None and [" / ", self.table(summation.over)],
        ]
        shortened = any(each.terms is not None and len(each.terms) < summation.count for each in entries)
        notes = ["Products that are zero are left out. "] * shortened
        if len(entries) < size:
            which = f"the first {MAX_ENTRIES}" if len(entries) == MAX_ENTRIES else "those"
            notes.append(f"Of its {size:,} entries, these are {which} that are not zero.")
        return h.div(".summation")[
            h.p(".math.definition")[self.table(summation.left), " = ", right],
            [self._equation(summation, entry) for entry in entries],
            any(notes) and h.p(".muted.small")[notes],
        ]

    def _equation(self, summation: Summation, entry: Entry) -> Node:
        right: Node = None
        if entry.terms is None:
            what = f"a sum of {summation.count:,} products" if summation.count > 1 else "a product"
            right = h.span(".words")[
                f"= {what}, too long to write out" if summation.over is None else f"= {what} over the total"
            ]
        elif entry.terms and (summation.summed or summation.over or len(summation.operands) > 1):
            terms: Node = typeset.joined((self._term(summation, term) for term in entry.terms), " + ")
            if summation.over:
                terms = ["(", terms, ")"] if len(entry.terms) > 1 else terms
                terms = [terms, " / ", h.span(".over")[from_log(float(summation.over.logs))]]
            right = ["= ", h.span(".numbers")[terms]]
        return h.div(".equation.entry.math")[
            h.span(".left")[self.table(summation.left, entry.levels)],
            h.span(".right")[h.span[right, " ", h.span(".whole")["= ", h.b(".result")[from_log(entry.log)]]]],
        ]

    def _term(self, summation: Summation, term: Term) -> Node:
        """A product, above the levels of the summed variables."""
        numbers = typeset.joined((h.span(".quantity")[from_log(log)] for log in term.logs), " · ") or "1"
        levels = [self.level(v, level) for v, level in zip(summation.summed, term.levels, strict=True)]
        return h.span(".term", data_zero=-math.inf in term.logs)[
            h.span(".product")[numbers], bool(levels) and h.span(".levels")[typeset.joined(levels)]
        ]
