"""A run of sum-product on a discrete DAG or a factor graph, as steps that each have their equation.

The run is on a tree of nodes: the variables and factors themselves or, if they form a loop, the cliques of
the junction tree. Either way a node's message is the product of its tables and of the messages from its other
neighbours, summed over the variables that the receiver lacks. Evidence is one more table, of ones and zeros.
No message is rescaled. None depends on the root either, which only puts them in order.

Nothing here computes a message. The left side of a `Summation` is the engine's own table, so that the right
side is a check on it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import networkx as nx
import numpy as np
from scipy.special import logsumexp

from cdn_core.engine.junction_tree import JunctionTree, Scope, junction_tree
from cdn_core.engine.sum_product import Message, Trace
from cdn_core.errors import QueryError, TooWideError
from cdn_core.models.events import Event, EventReader, Points, one_point
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.district_terms import ends, level_mask
from cdn_core.models.mixed.intervention import Intervened, with_point_masses
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model, intervened
from cdn_core.models.table_product import TableProduct
from cdn_core.models.working.walk import MAX_QUANTITIES, WalkStep
from cdn_core.types import Array

Edge: TypeAlias = tuple[int, int]

MAX_TRACED_CELLS = 5_000_000
"""A trace keeps every clique's table twice, so it gets fewer cells than a query."""
MAX_TERMS = 16
"""The most products that are written out for one entry."""


@dataclass(frozen=True, eq=False)
class LogTable:
    """The logs of a table on ``scope``.

    ``key`` is a factor's place among the model's tables, a message's two nodes, or the root of a connected
    part, whose total it is. Evidence and a belief are known by their one variable.
    """

    kind: Literal["factor", "evidence", "message", "total", "belief"]
    key: tuple[int, ...]
    scope: Scope
    logs: Array

    def on(self, variables: Scope, at: Mapping[str, int]) -> Array:
        """The logs at the levels ``at``, with an axis for each of ``variables``, which hold the rest."""
        rest = [v for v in self.scope if v not in at]
        cut = np.asarray(self.logs[tuple(at.get(v, slice(None)) for v in self.scope)])
        moved = cut.transpose([rest.index(v) for v in variables if v in rest])
        return moved[(*(slice(None) if v in rest else None for v in variables), ...)]


class Term(NamedTuple):
    """One product: the levels of the summed variables, and the log of each operand there."""

    levels: tuple[int, ...]
    logs: tuple[float, ...]


class Entry(NamedTuple):
    """One number of a table, and the products that add up to it; None if they are too long to write out.

    Where that makes them short enough, products that are zero are left out.
    """

    levels: tuple[int, ...]
    log: float
    terms: tuple[Term, ...] | None


@dataclass(frozen=True, eq=False)
class Summation:
    """``left`` is the product of ``operands``, summed over ``summed`` and divided by the total ``over``."""

    left: LogTable
    operands: tuple[LogTable, ...]
    summed: Mapping[str, int]
    over: LogTable | None = None

    @property
    def count(self) -> int:
        """The number of products in each entry."""
        return math.prod(self.summed.values())

    def entries(self, most: int) -> list[Entry]:
        """Up to ``most`` entries in order. If not all fit, those that are not zero."""
        logs = self.left.logs
        cells = (
            np.ndindex(logs.shape) if logs.size <= most else map(tuple, np.argwhere(logs > -np.inf)[:most])
        )
        return [Entry(cell, float(logs[cell]), self._terms(cell)) for cell in islice(cells, most)]

    def _terms(self, cell: tuple[int, ...]) -> tuple[Term, ...] | None:
        most = min(MAX_TERMS, MAX_QUANTITIES // max(len(self.operands), 1))
        at, shape = dict(zip(self.left.scope, cell, strict=True)), tuple(self.summed.values())
        logs = [np.broadcast_to(each.on(tuple(self.summed), at), shape) for each in self.operands]
        written = np.ones(shape, dtype=bool)
        if self.count > most:
            written = np.asarray(sum(logs, np.zeros(shape)) > -np.inf)
        if written.sum() > most:
            return None
        return tuple(
            Term(levels, tuple(float(each[levels]) for each in logs))
            for levels in map(tuple, np.argwhere(written).tolist())
        )


@dataclass(frozen=True, eq=False)
class SumProductWalk:
    """The ``trace`` of ``model`` given ``evidence``, in the order that sends its messages to ``root``.

    With ``do``, ``model`` is on the mutilated graph, and has a point mass at each of those levels.
    """

    model: MixedCDN | MarkovNetwork
    tables: TableProduct
    evidence: Event
    root: str
    trace: Trace
    do: Mapping[str, float | str] = field(default_factory=dict)

    @property
    def tree(self) -> JunctionTree:
        """The nodes and their edges."""
        return self.trace.tree

    @cached_property
    def _schedule(self) -> tuple[list[int], list[Edge], list[Edge]]:
        graph = nx.empty_graph(len(self.tree.cliques))
        graph.add_edges_from(sorted(self.tree.edges))
        roots, forward, backward, reached = [], [], [], set()
        for name in (self.root, *reversed(self.model.variables)):
            if (root := self.tree.holders[name]) not in reached:
                roots.append(root)
                for parent, node, direction in nx.dfs_labeled_edges(graph, root):
                    reached.add(node)
                    if node != root and direction == "forward":
                        backward.append((parent, node))
                    elif node != root and direction == "reverse":
                        forward.append((node, parent))
        return roots, forward, backward

    @property
    def roots(self) -> list[int]:
        """The node at which each connected part's messages end. The first holds ``root``."""
        return self._schedule[0]

    @cached_property
    def steps(self) -> tuple[WalkStep, ...]:
        """Every step in order. The "density" is the total: the probability of the evidence, or Z."""
        count = len(self.tree.edges)
        return (
            WalkStep("overview"),
            *(WalkStep("forward", i) for i in range(count)),
            WalkStep("density"),
            *(WalkStep("backward", i) for i in range(count)),
            WalkStep("beliefs"),
        )

    @property
    def density_step(self) -> int:
        """The number of the step that reaches the total."""
        return len(self.tree.edges) + 1

    def edge(self, step: WalkStep) -> Edge:
        """The sender and the receiver of a forward or backward step."""
        _, forward, backward = self._schedule
        return (forward if step.kind == "forward" else backward)[step.index]

    def held(self, node: int) -> list[str]:
        """The variables whose evidence a node takes, and whose beliefs are read from it."""
        return sorted(self._held[node], key=lambda name: name != self.root)

    def own_tables(self, node: int) -> list[LogTable]:
        """A node's factors and evidence."""
        given = [self.indicator(name) for name in self._held[node] if name in self.evidence]
        return [*map(self.factor, self._factors[node]), *given]

    def factor(self, place: int) -> LogTable:
        """One of the model's tables."""
        return LogTable("factor", (place,), self.tables.scopes[place], self.tables.log_tables[place])

    def indicator(self, name: str) -> LogTable:
        """The evidence on a variable: 1 at the levels that it allows, and else 0."""
        allowed = level_mask(self.tables.sizes[name], *map(float, ends(self.evidence[name])))[:, 0]
        return LogTable("evidence", (), (name,), np.where(allowed, 0.0, -np.inf))

    def message(self, source: int, target: int) -> Summation:
        """The message along an edge."""
        return self._summation(_table(self._inbox[target][source]), source, but=target)

    def total(self, root: int) -> Summation:
        """The sum of all that one of `roots` holds and receives."""
        log = np.asarray(logsumexp(self.trace.log_beliefs[root]))
        return self._summation(LogTable("total", (root,), (), log), root)

    def belief(self, name: str) -> Summation:
        """A variable's distribution given the evidence, from the messages to the node that holds it."""
        node, left = self.tree.holders[name], LogTable("belief", (), (name,), self.log_belief(name))
        found = self._summation(left, node)
        return Summation(left, found.operands, found.summed, self.total(self._root_of[node]).left)

    def log_belief(self, name: str) -> Array:
        """The log probability of each level given the evidence."""
        node = self.tree.holders[name]
        logs = np.moveaxis(self.trace.log_beliefs[node], self.tree.cliques[node].index(name), 0)
        own = np.logaddexp.reduce(logs.reshape(len(logs), -1), axis=1)
        return own - np.logaddexp.reduce(own)

    def _summation(self, left: LogTable, node: int, but: int | None = None) -> Summation:
        received = [_table(each) for sender, each in sorted(self._inbox[node].items()) if sender != but]
        summed = {v: self.tables.sizes[v] for v in self.variables(node) if v not in left.scope}
        return Summation(left, (*self.own_tables(node), *received), summed)

    def variables(self, node: int) -> list[str]:
        """A node's variables, in the model's order."""
        return sorted(self.tree.cliques[node], key=self.model.graph.index.__getitem__)

    @cached_property
    def _root_of(self) -> dict[int, int]:
        found = {root: root for root in self.roots}
        for parent, node in self._schedule[2]:
            found[node] = found[parent]
        return found

    @cached_property
    def _inbox(self) -> Mapping[int, Mapping[int, Message]]:
        inbox: dict[int, dict[int, Message]] = defaultdict(dict)
        for message in self.trace.messages:
            inbox[message.target][message.source] = message
        return inbox

    @cached_property
    def _factors(self) -> Mapping[int, Sequence[int]]:
        found = defaultdict(list)
        for place, home in enumerate(self.tree.homes):
            found[home].append(place)
        return found

    @cached_property
    def _held(self) -> Mapping[int, Sequence[str]]:
        found = defaultdict(list)
        for name in self.model.variables:
            found[self.tree.holders[name]].append(name)
        return found


def _table(message: Message) -> LogTable:
    return LogTable("message", (message.source, message.target), message.variables, message.log_values)


def has_tables(model: Model) -> bool:
    """Whether the model is a factor graph, or a DAG of discrete variables."""
    if isinstance(model, MixedCDN):
        return not model.copulas and len(model.levels) == len(model.variables)
    return isinstance(model, MarkovNetwork)


def sum_product_walk(
    model: MixedCDN | MarkovNetwork,
    root: str | None = None,
    given: Points | None = None,
    at_most: Points | None = None,
    do: Points | None = None,
) -> SumProductWalk:
    """Trace a model that `has_tables`. The root is by default its last variable.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> agree = cdn.MarkovNetwork([cdn.Potential(["A", "B"], [[3, 1], [1, 3]])])
    >>> found = sum_product_walk(agree, "B", {"A": 0})
    >>> [step.kind for step in found.steps]
    ['overview', 'forward', 'forward', 'density', 'backward', 'backward', 'beliefs']
    >>> first, second = found.message(*found.edge(found.steps[2])).entries(2)
    >>> [np.exp(term.logs).round().tolist() for term in first.terms]
    [[3.0, 1.0], [1.0, 0.0]]
    """
    done = intervened(model, given, {"at_most": at_most, "do": do})
    levels = done.interventions if isinstance(done, Intervened) else {}
    if levels and isinstance(model, MixedCDN) and has_tables(model):
        model = with_point_masses(
            model, {v: model.levels[v].index(str(level)) for v, level in levels.items()}
        )
    tables = model.tables if isinstance(model, MarkovNetwork) else model.network.tables
    if tables is None or not model.variables or not has_tables(model):
        raise QueryError("Sum-product needs a factor graph, or a DAG of discrete variables.")
    if (tree := junction_tree(tables.scopes, tables.sizes)).cells > MAX_TRACED_CELLS:
        raise TooWideError(
            f"The junction tree has a clique of {tree.width + 1:,} variables and over "
            f"10^{int(math.log10(tree.cells))} cells. The limit for a trace is {MAX_TRACED_CELLS:,} cells."
        )
    evidence = one_point(EventReader.of(model).conditions(given, at_most=at_most))
    try:
        return SumProductWalk(
            model, tables, evidence, root or model.variables[-1], tables.trace(evidence), levels
        )
    except QueryError:
        model.beliefs_given(evidence)  # of impossible evidence, this names only the conditions that conflict
        raise
