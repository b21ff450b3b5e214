"""The graph of a CDN: variables, and functions joined to the variables of their scope (thesis, section 3.1).

For independence it reads as the bidirected graph that joins every two variables of a scope.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from types import MappingProxyType
from typing import Any

from cdn_core.errors import GraphError
from cdn_core.graphs.names import Names, as_names
from cdn_core.graphs.structure import Pair, Structure, as_nodes, distinct_pairs, require_distinct


@dataclass(frozen=True, init=False, eq=False)
class Bipartite(Structure):
    """Variables and the factors on them. Equality ignores the order of variables, factors and scopes.

    Parameters
    ----------
    nodes
        The variables. Those named only in a scope are added after them.
    factors
        Each factor's scope, by its name. No factor may have a variable's name.
    latent
        The variables that cannot be observed.

    Examples
    --------
    >>> Bipartite(factors={"f": ["A", "B"], "g": ["B", "C"]}).bidirected
    (('A', 'B'), ('B', 'C'))
    """

    nodes: tuple[str, ...]
    factors: Mapping[str, tuple[str, ...]]
    latent: frozenset[str]
    directed = ()

    def __init__(
        self, nodes: Names = (), factors: Mapping[str, Names] = MappingProxyType({}), latent: Names = ()
    ) -> None:
        if not isinstance(factors, Mapping):
            raise GraphError('Give the factors by name, as in {"f": ["A", "B"]}.')
        scopes = {name: as_names(factors[name]) for name in as_names(list(factors))}
        members = (name for scope in scopes.values() for name in scope)
        object.__setattr__(self, "nodes", tuple(dict.fromkeys([*as_nodes(nodes), *members])))
        object.__setattr__(self, "factors", MappingProxyType(scopes))
        object.__setattr__(self, "latent", self._known(latent))
        for name, scope in scopes.items():
            if name in self.index:
                raise GraphError(f'"{name}" names both a factor and a variable; rename one of them.')
            if not scope:
                raise GraphError(f'The factor "{name}" has no variables; it needs at least one.')

    @property
    def scopes(self) -> tuple[tuple[str, ...], ...]:
        """The factors' scopes, in order."""
        return tuple(self.factors.values())

    @cached_property
    def bidirected(self) -> tuple[Pair, ...]:  # type: ignore[override]
        """The pairs of variables that share a factor."""
        return distinct_pairs(pair for scope in self.scopes for pair in combinations(scope, 2))

    @property
    def as_written(self) -> Hashable:
        """Equal for two graphs only if they also list their variables, factors and scopes in one order."""
        return self.nodes, tuple(self.factors.items()), self.latent

    def renamed(self, mapping: Mapping[str, str]) -> "Bipartite":
        """The same graph with the variables and factors in ``mapping`` renamed."""
        new = {name: mapping.get(name, name) for name in (*self.nodes, *self.factors)}
        require_distinct(new, new.values())
        return Bipartite(
            [new[name] for name in self.nodes],
            {new[factor]: [new[name] for name in scope] for factor, scope in self.factors.items()},
            [new[name] for name in self.latent],
        )

    def subgraph(self, names: Names) -> "Bipartite":
        """The graph of the marginal over ``names``: each factor keeps those of its variables that remain."""
        kept = self._known(names)
        scopes = {factor: [name for name in scope if name in kept] for factor, scope in self.factors.items()}
        return Bipartite(
            [name for name in self.nodes if name in kept],
            {factor: scope for factor, scope in scopes.items() if scope},
            self.latent & kept,
        )

    @cached_property
    def _unordered(self) -> Hashable:
        scopes = frozenset((name, frozenset(scope)) for name, scope in self.factors.items())
        return frozenset(self.nodes), scopes, self.latent

    def __reduce__(self) -> tuple[Any, ...]:
        return Bipartite, (self.nodes, dict(self.factors), self.latent)

    def __repr__(self) -> str:
        return f"Bipartite(nodes={self.nodes!r}, factors={dict(self.factors)!r}, latent={self.latent!r})"
