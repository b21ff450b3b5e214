"""Order graphs: an arrow from each item to those it was preferred to (thesis, section 5.3)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cdn_core.errors import GraphError
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.names import Names

MAX_ITEMS = 500
EXAMPLE_ORDER = "α > β > γ > δ"
"""The complete ordering of the thesis's Figure 5.10, as text for `parse_order`."""


@dataclass(frozen=True, init=False)
class OrderGraph:
    """A partial ordering of items.

    Parameters
    ----------
    edges
        Pairs (preferred item, other item), with no cycle.
    items
        The items. Those named only in an edge are added after them.

    Attributes
    ----------
    dag
        The edges as given, as a graph that can be placed and drawn. It is not a graphical model.

    Examples
    --------
    >>> OrderGraph([("a", "b"), ("b", "c")]).preferences
    (('a', 'b'), ('a', 'c'), ('b', 'c'))
    """

    dag: ADMG

    def __init__(self, edges: Iterable[Sequence[str]] = (), items: Names = ()) -> None:
        dag = ADMG(items, directed=edges)
        if len(dag.nodes) > MAX_ITEMS:
            raise GraphError(f"An order graph may have {MAX_ITEMS} items; this one has {len(dag.nodes):,}.")
        object.__setattr__(self, "dag", dag)

    @property
    def items(self) -> tuple[str, ...]:
        """The items, in their given order."""
        return self.dag.nodes

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The preferences as given."""
        return self.dag.directed

    @cached_property
    def preferences(self) -> tuple[tuple[str, str], ...]:
        """Every preference that the edges imply by transitivity, the best items first."""
        order = self.dag.order
        below: dict[str, set[str]] = {}
        for item in reversed(order):
            below[item] = set(self.dag.children(item)).union(*map(below.__getitem__, self.dag.children(item)))
        return tuple((winner, loser) for winner in order for loser in order if loser in below[winner])
