"""A run of the engine at one point, as a list of steps that each have their equations.

On a tree: the messages to the roots, the density, the messages back, and the conditional CDFs (thesis
sections 4.1 to 4.3). On loops the clusters of variable elimination take the place of the messages.
A step's equations are written when they are asked for, so a long walk costs little more than its trace.

Each message, cluster and root of derivative-sum-product is a mixed derivative of a product of tables
(thesis eq. 4.24). Its terms are the ways to hand each variable to one table that holds it. For an ordinal
variable the rule is Δ(fg) = Δf g + f⁻ Δg: the tables before the one that takes it are at the level below.

Nothing here computes a message. The left side of an `Equation` is the engine's own number, so that the
right side is a check on it.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import networkx as nx
import numpy as np

from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.working.messages import Cluster, Entries, Message, Trace, trace
from cdn_core.models.working.network import Network, network_at

Kind = Literal["factor", "cluster", "message", "limit", "part", "share", "density", "conditional"]
"""A "limit" is a message at infinity, a "part" the density of one connected part, and a "share" what one
marginal of a mixed CDN contributes."""

MAX_QUANTITIES = 100
"""The longest right side that is written out."""

MAX_WRITTEN_AXES = 2
"""Of a cluster's table on more variables, only the first and last entries get an equation."""


@dataclass(frozen=True)
class Quantity:
    """A named number. ``names`` are a message's two ends, or else one name, or none for the density.

    It is differentiated or differenced ``by`` some variables, and the ordinal variables in ``lowered`` are
    at the level below. So a message is lambda if it has ``by``, mu⁻ if it has ``lowered``, and otherwise mu.
    """

    kind: Kind
    names: tuple[str, ...]
    log: float
    by: tuple[str, ...] = ()
    lowered: tuple[str, ...] = ()


@dataclass(frozen=True)
class Equation:
    """``left`` is the sum of ``count`` products, divided by the product ``over``.

    The products are ``terms``, or None if they are too long to write out.
    """

    left: Quantity
    terms: tuple[tuple[Quantity, ...], ...] | None
    count: int = 1
    over: tuple[Quantity, ...] = ()


@dataclass(frozen=True)
class Operand:
    """A table of the trace on the variables ``scope``; those in ``ordinal`` are differenced."""

    kind: Kind
    names: tuple[str, ...]
    scope: tuple[str, ...]
    entries: Entries
    ordinal: Collection[str]

    def at(self, by: Collection[str] = (), lowered: Collection[str] = ()) -> Quantity:
        """One derivative. An ordinal variable that is in neither argument is at its level."""
        own_by = tuple(v for v in self.scope if v in by)
        own_lowered = tuple(v for v in self.scope if v in lowered and v in self.ordinal and v not in by)
        # The engine keeps an ordinal variable's level below and its difference, which add up to its level.
        choices = [
            [(v,)] if v in by else [(), (v,)] if v in self.ordinal and v not in lowered else [()]
            for v in self.scope
        ]
        logs = [self.entries[sum(key, ())] for key in itertools.product(*choices)]
        return Quantity(self.kind, self.names, float(np.logaddexp.reduce(logs)), own_by, own_lowered)


def _message_operand(message: Message) -> Operand:
    """A message as a table on its variable."""
    scope, below = (message.variable,), message.log_mu_below
    entries = {(): message.log_mu if below is None else below, scope: message.log_lambda}
    return Operand(
        "message", (message.source, message.target), scope, entries, () if below is None else scope
    )


def _product(left: Quantity, factors: Sequence[Quantity], over: Sequence[Quantity] = ()) -> Equation:
    """``left`` as one product over another."""
    if len(factors) + len(over) > MAX_QUANTITIES:
        return Equation(left, None)
    return Equation(left, (tuple(factors),), over=tuple(over))


def product_rule(left: Quantity, operands: Sequence[Operand], by: Sequence[str]) -> Equation:
    """``left`` as the derivative ``by`` some variables of the product of ``operands``.

    Examples
    --------
    >>> f, g = (Operand("factor", (name,), ("A",), {(): -1.0, ("A",): -2.0}, {"A"}) for name in "fg")
    >>> rule = product_rule(Quantity("density", (), 0.0), [f, g], ["A"])
    >>> [[(each.by, each.lowered) for each in term] for term in rule.terms]
    [[(('A',), ()), ((), ())], [((), ('A',)), (('A',), ())]]
    """
    holders = [[place for place, operand in enumerate(operands) if v in operand.scope] for v in by]
    count = math.prod(map(len, holders))
    if count * len(operands) > MAX_QUANTITIES or not all(operand.entries for operand in operands):
        return Equation(left, None, count)

    def term(takers: Sequence[int]) -> tuple[Quantity, ...]:
        handed = list(zip(by, takers, strict=True))
        return tuple(
            operand.at(
                [v for v, taker in handed if taker == place],
                [*left.lowered, *(v for v, taker in handed if taker > place)],
            )
            for place, operand in enumerate(operands)
        )

    return Equation(left, tuple(map(term, itertools.product(*holders))), count)


@dataclass(frozen=True)
class WalkStep:
    """One step. ``index`` is its place among the trace's forward or backward messages, or its clusters."""

    kind: Literal["overview", "forward", "cluster", "density", "backward", "conditionals", "beliefs"]
    index: int = 0


@dataclass(frozen=True, eq=False)
class Walk:
    """The trace of ``model`` at the point ``x``, which holds numbers and the names of levels.

    The variables of ``at_most`` are not differentiated: the factors take them at their bounds. Under an
    intervention, ``done``, the ``model`` is that of the variables that are not set.
    """

    model: CDN | MixedCDN
    x: Mapping[str, float | str]
    network: Network
    trace: Trace
    at_most: Mapping[str, float | str] = field(default_factory=dict)
    done: Intervened | None = None

    @property
    def do(self) -> Mapping[str, float | str]:
        """The value of each variable that is set."""
        return self.done.interventions if self.done else {}

    @cached_property
    def steps(self) -> tuple[WalkStep, ...]:
        """Every step in order."""
        found = self.trace
        return (
            WalkStep("overview"),
            *(WalkStep("forward", i) for i in range(len(found.forward))),
            *(WalkStep("cluster", i) for i in range(len(found.clusters)) if not found.is_tree),
            WalkStep("density"),
            *(WalkStep("backward", i) for i in range(len(found.backward))),
            *([WalkStep("conditionals")] if found.conditional_cdfs else []),
        )

    @cached_property
    def density_step(self) -> int:
        """The number of the step that reaches the density."""
        return self.steps.index(WalkStep("density"))

    @cached_property
    def has_loops(self) -> bool:
        """Whether the factors and the variables at the point form a cycle."""
        graph = nx.Graph([(name, v) for name in self.trace.tables for v in self.scope(name)])
        return bool(graph) and not nx.is_forest(graph)

    def scope(self, factor: str) -> tuple[str, ...]:
        """A factor's variables, without those that are marginalised or bounded."""
        return tuple(v for v in self.network.factors[factor].variables if v in self.x)

    def rank(self, name: str) -> float:
        """A mixed model's u for a variable at the point; for a level, the top of its interval."""
        degree = sum(name in copula.variables for copula in self.network.factors.values())
        return math.exp(degree * float(self.network.roles[name].arrays[-1]))

    def message(self, step: WalkStep) -> Message:
        """The message of a forward or backward step."""
        return (self.trace.forward if step.kind == "forward" else self.trace.backward)[step.index]

    def behind(self, message: Message) -> list[str]:
        """The variables that a message has already been differentiated by, in the model's order."""
        reached = [message]
        for each in reached:
            reached += [self._inbox[each.source][sender] for sender in each.inputs]
        names = {each.variable for each in reached} - {message.variable}
        return [name for name in self.x if name in names]

    def equations(self, step: WalkStep) -> list[Equation]:
        """What a step works out."""
        if step.kind == "cluster":
            return self._cluster_equations(step.index)
        if step.kind == "density":
            return self._density_equations()
        return self._message_equations(self.message(step)) if step.kind in ("forward", "backward") else []

    def conditional(self, name: str) -> Equation | None:
        """On a tree, a variable's CDF given the others, from its messages; None if they are impossible."""
        value, messages = self.trace.conditional_cdfs[name], self._inbox[name].values()
        if math.isnan(value):
            return None
        above = [_message_operand(each).at() for each in messages]
        below = [Quantity("limit", (each.source, name), each.log_mu_limit) for each in messages]
        return _product(Quantity("conditional", (name,), self.trace.log_conditional_cdfs[name]), above, below)

    def operands(self, cluster: Cluster) -> list[Operand]:
        """The tables that a cluster multiplies."""
        return [*map(self._factor, cluster.factors), *map(self.table, cluster.earlier)]

    def table(self, index: int) -> Operand:
        """The table that a cluster leaves. It is named by the cluster's number, from 1."""
        cluster = self.trace.clusters[index]
        return Operand("cluster", (str(index + 1),), cluster.scope, cluster.log_entries, self.model.levels)

    @cached_property
    def _inbox(self) -> dict[str, dict[str, Message]]:
        inbox: dict[str, dict[str, Message]] = defaultdict(dict)
        for message in (*self.trace.forward, *self.trace.backward):
            inbox[message.target][message.source] = message
        return inbox

    def _factor(self, name: str) -> Operand:
        return Operand("factor", (name,), self.scope(name), self.trace.tables[name], self.model.levels)

    def _message_equations(self, message: Message) -> list[Equation]:
        operands = [_message_operand(self._inbox[message.source][sender]) for sender in message.inputs]
        done = () if message.from_variable else message.inputs
        if not message.from_variable:
            operands.insert(0, self._factor(message.source))
        sent, name = _message_operand(message), message.variable
        return [
            product_rule(sent.at(), operands, done),
            product_rule(sent.at([name]), operands, [*done, name]),
        ]

    def _cluster_equations(self, index: int) -> list[Equation]:
        cluster, table = self.trace.clusters[index], self.table(index)
        if not cluster.log_entries:
            return []
        sizes = range(len(table.scope) + 1) if len(table.scope) <= MAX_WRITTEN_AXES else (0, len(table.scope))
        return [
            product_rule(table.at(by, table.scope), self.operands(cluster), [*cluster.eliminated, *by])
            for size in sizes
            for by in itertools.combinations(table.scope, size)
        ]

    def _density_equations(self) -> list[Equation]:
        found = self.trace
        density = Quantity("density", (), found.log_value)
        shares = [Quantity("share", (name,), log) for name, log in self.network.log_shares.items()]
        shares += [self._factor(name).at() for name in found.tables if not self.scope(name)]
        if not found.is_tree:
            used = {index for cluster in found.clusters for index in cluster.earlier}
            last = [self.table(index).at() for index in range(len(found.clusters)) if index not in used]
            return [_product(density, last + shares)]

        def at_root(left: Quantity, root: str) -> Equation:
            return product_rule(left, [_message_operand(each) for each in self._inbox[root].values()], [root])

        if len(found.roots) == 1 and not shares:
            return [at_root(density, *found.roots)]
        parts = [Quantity("part", (root,), log) for root, log in found.roots.items()]
        return [*(at_root(part, *part.names) for part in parts), _product(density, parts + shares)]


def walk(
    model: CDN | MixedCDN,
    x: Mapping[str, float | str],
    root: str | None = None,
    at_most: Mapping[str, float | str] | None = None,
) -> Walk:
    """Trace ``model`` at ``x``. A CDN's other variables are ``at_most`` a bound, or else marginalised.

    Examples
    --------
    >>> from cdn_core.factors.sigmoid import Sigmoid
    >>> found = walk(CDN({"g": Sigmoid(["X", "Y"])}), {"X": 0, "Y": 0}, root="Y")
    >>> [step.kind for step in found.steps[1:-1]]
    ['forward', 'forward', 'density', 'backward', 'backward']
    >>> mu, lam = found.equations(found.steps[2])
    >>> [[round(math.exp(each.log), 3) for each in term] for term in mu.terms]
    [[0.111, 1.0], [0.333, 0.0]]
    """
    network = network_at(model, x, at_most)
    return Walk(model, x, network, trace(network, root), at_most or {})
