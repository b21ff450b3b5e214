"""Where a mixed CDN needs a discrete variable's levels to have an order.

A copula joins CDFs, so each end of a bidirected edge needs one. A linear term reads a parent as its level's
index, which is an indicator for two levels and an order for more.
"""

from collections.abc import Iterator, Mapping

from cdn_core.errors import ModelError
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.ordinal import require_ordered


def missing_orders(graph: ADMG, marginals: Mapping[str, Marginal]) -> Iterator[tuple[str, str]]:
    """Each unordered variable that needs an order, with what needs it."""
    for name, own in marginals.items():
        if own.variable_type.ordered:
            continue
        if spouses := graph.spouses(name):
            yield name, f"the copula on its bidirected edge to {spouses[0]}"
        elif len(own.variable_type.levels) > 2:
            linear = [v for v in graph.children(name) if not isinstance(marginals[v], ProbabilityTable)]
            if linear:
                yield name, f"the linear term of its child {linear[0]}"


def check_orders(graph: ADMG, marginals: Mapping[str, Marginal]) -> None:
    """Refuse an unordered variable that needs an order. Every variable must have its marginal."""
    for name, need in missing_orders(graph, marginals):
        require_ordered(name, {name: marginals[name].variable_type}, need, ModelError)
