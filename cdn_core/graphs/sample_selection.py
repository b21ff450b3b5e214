"""Selection: only some units enter the sample, so whatever is seen is seen given the selected variables."""

from collections.abc import Iterable

from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.structure import BaseGraph


def given_selection(claim: Claim, graph: BaseGraph) -> Claim:
    """The claim, given also each selected variable that it does not mention.

    A claim that has a condition on one, such as ``S = 0`` or ``S <= 2``, says how the sample was selected.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> print(given_selection(cdn.Claim("A", "B"), cdn.parse_graph("A -> S <- B; S [selected]")))
    A _||_ B | S
    """
    if not graph.selected:
        return claim
    implicit = [Condition(name) for name in selected_in_order(graph) if name not in claim.names]
    return Claim(claim.a, claim.b, [*claim.conditions, *implicit])


def selected_in_order(graph: BaseGraph) -> tuple[str, ...]:
    """The selected variables, in the order of the graph's nodes."""
    return tuple(sorted(graph.selected, key=graph.index.__getitem__))


def require_unselected(names: Iterable[str], graph: BaseGraph, role: str = "on a side of a claim") -> None:
    """Refuse to ask about a variable that does not vary in the sample."""
    for name in filter(graph.selected.__contains__, names):
        raise QueryError(
            f"{name} is selected, so it is given throughout the sample and cannot be {role}. "
            "To ask about the whole population, take its mark away."
        )
