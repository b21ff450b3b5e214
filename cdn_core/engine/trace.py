"""Run the engine and keep its intermediate tables, as messages on a tree or as clusters.

`tree_passes` orders the products as derivative-sum-product does (thesis section 4.3), so that each message
is one slot and the message in the other direction is its adjoint. `clusters` groups the steps of any plan
by the variables that they eliminate. Both go through the same `evaluate` as every query.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import networkx as nx

from cdn_core.engine.plan import rules_of
from cdn_core.engine.run import evaluate
from cdn_core.engine.schedule import Plan, Schedule
from cdn_core.types import Array


class Pass(NamedTuple):
    """The message in ``slot`` crosses between ``variable`` and the input ``table``, towards the root."""

    variable: str
    table: int
    from_variable: bool
    slot: int


class EliminationCluster(NamedTuple):
    """Input ``tables`` and ``earlier`` clusters multiply on ``variables``, and leave a table on ``scope``."""

    tables: tuple[int, ...]
    earlier: tuple[int, ...]
    variables: tuple[str, ...]
    eliminated: tuple[str, ...]
    scope: tuple[str, ...]
    cost: int
    log_table: Array


def tree_passes(
    scopes: Sequence[tuple[str, ...]], variables: Sequence[str], intervals: frozenset[str]
) -> tuple[Plan, list[Pass]] | None:
    """Plan the messages from the leaves to the roots, or return None if the scopes form a loop.

    The first of ``variables`` in each connected component is its root. The plan has limit entries, and
    after the tables of ``scopes`` it takes the constant 1 on each of ``variables``: a leaf's message.
    """
    graph = nx.Graph([(name, table) for table, scope in enumerate(scopes) for name in scope])
    if not nx.is_forest(graph):
        return None
    schedule = Schedule([*scopes, *((name,) for name in variables)], rules_of(variables, intervals, True))
    own = {name: len(scopes) + place for place, name in enumerate(variables)}
    inbox: dict[str | int, list[int]] = defaultdict(list)
    passes = []
    for root in variables:
        if root in inbox:
            continue
        for parent, node, direction in nx.dfs_labeled_edges(graph, root):
            if direction == "reverse":
                slot = reduce(schedule.multiply, inbox[node], own.get(node, node))
                if node != root:
                    inbox[parent].append(slot)
                    ends = (node, parent) if node in own else (parent, node)
                    passes.append(Pass(*ends, node in own, slot))
    return schedule.finish(max(map(len, scopes)) - 1), passes


def clusters(plan: Plan, log_tables: Sequence[Array]) -> list[EliminationCluster]:
    """Run ``plan``, and return one cluster for each step that eliminates a variable."""
    makers = {step.out: step for step in plan.steps}
    closing = {}
    for step in plan.steps:
        if closed := {*plan.slots[step.left], *plan.slots[step.right]}.difference(plan.slots[step.out]):
            closing[step.out] = closed
    numbers = {slot: number for number, slot in enumerate(closing)}
    rank = {name: place for place, name in enumerate(plan.order)}

    found = []
    for last, log_table in zip(closing, evaluate(plan, plan.steps, log_tables, list(closing)), strict=True):
        steps, inputs = [makers[last]], []
        for step in steps:
            for slot in (step.left, step.right):
                if slot in makers and slot not in closing:
                    steps.append(makers[slot])
                elif slot != plan.one:
                    inputs.append(slot)
        variables = sorted({name for slot in inputs for name in plan.slots[slot]}, key=rank.__getitem__)
        found.append(
            EliminationCluster(
                tables=tuple(sorted(slot for slot in inputs if slot not in numbers)),
                earlier=tuple(sorted(numbers[slot] for slot in inputs if slot in numbers)),
                variables=tuple(variables),
                eliminated=tuple(name for name in variables if name in closing[last]),
                scope=plan.slots[last],
                cost=sum(step.product.cost for step in steps),
                log_table=log_table,
            )
        )
    return found
