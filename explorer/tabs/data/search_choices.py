"""What the visitor asks of the search for a graph. It is kept by column, so it outlasts a renaming."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cdn_core.fitting.columns import Column


@dataclass(frozen=True)
class SearchChoices:
    """Each column's tier, and the required and forbidden edges. All of it is JSON.

    An arrow is a pair of columns, and a bidirected edge has "<->" between them.
    """

    tiers: Mapping[str, int] = field(default_factory=dict)
    required: list[list[str]] = field(default_factory=list)
    forbidden: list[list[str]] = field(default_factory=list)

    def with_tier(self, column: str, tier: int) -> "SearchChoices":
        """With a column in this tier, or for 0 in none."""
        return replace(self, tiers={name: own for name, own in {**self.tiers, column: tier}.items() if own})

    def with_edge(self, kind: str, edge: list[str], present: bool) -> "SearchChoices":
        """With an edge put in or taken out of the "required" or the "forbidden" ones."""
        same = [edge, edge[::-1]] if "<->" in edge[1:-1] else [edge]
        edges: Any = [other for other in getattr(self, kind) if other not in same] + [edge] * present
        return replace(self, **{kind: edges})

    def arguments(self, columns: Sequence[Column]) -> dict[str, Any]:
        """As `learn` takes them, without the columns that are not in use."""
        names = variables_by_column(columns)
        tiers = range(1, max(self.tiers.values(), default=0) + 1)
        return {
            "tiers": [[names[c] for c in names if self.tiers.get(c) == tier] for tier in tiers],
            "required": _named(self.required, names),
            "forbidden": _named(self.forbidden, names),
        }


def _named(edges: list[list[str]], names: Mapping[str, str]) -> list[tuple[str, ...]]:
    return [(names[a], *sign, names[b]) for a, *sign, b in edges if a in names and b in names]


def variables_by_column(columns: Sequence[Column]) -> dict[str, str]:
    """The variable of each column in use."""
    return {str(column.source): column.variable for column in columns if column.variable}
