"""Where a mixed CDN needs a discrete variable's levels to have an order.

A copula joins CDFs, so each end of a bidirected edge needs one. A linear term that does not take a parent by
level reads its level's index, which is an indicator for two levels and an order for more.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from cdn_core.errors import ModelError
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.models.mixed.transformed import base_of, codings_of, with_base
from cdn_core.models.ordinal import require_ordered


def need_for_order(name: str, graph: ADMG, marginals: Mapping[str, Marginal]) -> str:
    """What needs the levels of the discrete variable ``name`` to have an order; "" if nothing does."""
    if not isinstance(base_of(marginals[name]), ProbabilityTable | Softmax):
        return "its ordered probit"
    if spouses := graph.spouses(name):
        return f"the copula on its bidirected edge to {spouses[0]}"
    linear = [child for child in graph.children(name) if reads_index(marginals[child], name)]
    many = len(marginals[name].variable_type.levels) > 2
    return f"the linear term of its child {linear[0]}" if linear and many else ""


def reads_index(marginal: Marginal, parent: str) -> bool:
    """Whether this discrete parent enters a linear term as its level's index."""
    return not isinstance(marginal, ProbabilityTable) and not codings_of(marginal)[parent]


def check_orders(graph: ADMG, marginals: Mapping[str, Marginal]) -> None:
    """Refuse an unordered variable that needs an order. Every variable must have its marginal."""
    for name, own in marginals.items():
        if not own.variable_type.ordered and (need := need_for_order(name, graph, marginals)):
            require_ordered(name, {name: own.variable_type}, need, ModelError)


def with_order(marginal: Marginal, ordered: bool) -> Marginal:
    """The same table or softmax, for a variable that is ordinal or unordered. Other families stay."""
    if isinstance(marginal, ProbabilityTable):
        return marginal.with_order(ordered)
    base = base_of(marginal)
    return with_base(marginal, replace(base, ordered=ordered)) if isinstance(base, Softmax) else marginal


def with_unordered(
    graph: ADMG, marginals: Mapping[str, Marginal], names: Collection[str]
) -> dict[str, Marginal]:
    """The marginals with each of ``names`` unordered, but ordinal if it needs to be."""
    found = dict(marginals)
    for name in marginals.keys() & names:
        found[name] = with_order(marginals[name], bool(need_for_order(name, graph, marginals)))
    return found
