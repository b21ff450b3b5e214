"""The copulas that cover a graph's bidirected edges: one for each edge, or one for each maximal clique."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, islice
from typing import TypeAlias

import networkx as nx
import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.district_terms import DistrictTerm, degrees
from cdn_core.types import Array

Scope: TypeAlias = tuple[str, ...]

MAX_CLIQUE = 10
"""A larger clique is covered by its edges, as are all if there are more than `MAX_CLIQUES`."""
MAX_CLIQUES = 2000

_SHRINKAGE = 0.8  # a proposal must be wider than its target


def covering(copulas: Sequence[UnitCopula], graph: ADMG) -> tuple[UnitCopula, ...]:
    """``copulas``, checked against the graph, and a default for each bidirected edge that they miss."""
    edges = set(map(frozenset, graph.bidirected))
    missing = set(edges)
    for copula in copulas:
        if not isinstance(copula, UnitCopula):
            raise ModelError(f"A mixed CDN's copulas must be UnitCopula values, got {type(copula).__name__}.")
        title = f"The copula on {', '.join(copula.variables)}"
        if strangers := [name for name in copula.variables if name not in graph.index]:
            raise ModelError(f"{title} names {strangers[0]}, which is not in the graph.")
        for pair in combinations(copula.variables, 2):
            if frozenset(pair) not in edges:
                raise ModelError(f"{title} needs the edge {' <-> '.join(pair)}, which is not in the graph.")
            missing.discard(frozenset(pair))
    bare = [edge for edge in graph.bidirected if frozenset(edge) in missing]
    counts = degrees([*bare, *(copula.variables for copula in copulas)])
    # Sharing a variable among copulas dilutes each of them.
    thetas = (6.0 if max(counts[one], counts[other]) == 1 else 8.0 for one, other in bare)
    return (*copulas, *(UnitCopula(edge, theta=t) for edge, t in zip(bare, thetas, strict=True)))


def within_limit(scopes: Iterable[Scope]) -> list[Scope]:
    """The scopes of two or more variables, with any that is too large replaced by its pairs."""
    pieces = (combinations(scope, 2) if len(scope) > MAX_CLIQUE else [scope] for scope in scopes)
    return [scope for piece in pieces for scope in piece if len(scope) > 1]


def cliques_among(names: Sequence[str], graph: ADMG) -> list[Scope]:
    """The maximal bidirected cliques among ``names``, within the limits, in the order of ``names``."""
    place = {name: index for index, name in enumerate(names)}
    edges = [(place[name], place[other]) for name in names for other in graph.spouses(name) if other in place]
    network = nx.Graph(edges)
    found = list(islice(nx.find_cliques(network), MAX_CLIQUES + 1))
    chosen = sorted(map(sorted, found if len(found) <= MAX_CLIQUES else network.edges))
    return list(dict.fromkeys(within_limit(tuple(names[index] for index in clique) for clique in chosen)))


def carried_copulas(copulas: Sequence[UnitCopula], graph: ADMG) -> tuple[UnitCopula, ...]:
    """The copulas on an edited graph: a broken clique's passes to the pieces that no other covers."""

    def intact(copula: UnitCopula) -> bool:
        first, *others = names = copula.variables
        if not all(name in graph.index for name in names):
            return False
        linked = all(one in graph.spouses(other) for one, other in combinations(names, 2))
        return linked if others else bool(graph.spouses(first))

    carried = [copula for copula in copulas if intact(copula)]
    for copula in (copula for copula in copulas if not intact(copula)):
        for piece in cliques_among([name for name in copula.variables if name in graph.index], graph):
            if not any(set(piece) <= set(other.variables) for other in carried):
                carried.append(copula.with_variables(piece))
    return covering(carried, graph)


def copulas_on_cover(copulas: Sequence[UnitCopula], graph: ADMG, cover: str) -> list[UnitCopula]:
    """One copula for each edge or maximal clique, taken from the old one that overlaps it most."""
    if cover not in ("edges", "cliques"):
        raise ModelError(f'The cover must be "edges" or "cliques", got {cover!r}.')
    found = []
    for scope in graph.bidirected if cover == "edges" else cliques_among(graph.nodes, graph):
        overlaps = [(len({*scope} & {*one.variables}), -len(one.variables)) for one in copulas]
        source = copulas[overlaps.index(max(overlaps))]
        found.append(source if {*source.variables} == {*scope} else source.with_variables(scope))
    return found


def gaussian_district(district: DistrictTerm) -> bool:
    """Whether the normal scores of its members are jointly normal."""
    if len(district.marginals) == 1:
        return True
    return len(district.copulas) == 1 and district.copulas[0].family == "gaussian"


def rough_correlations(district: DistrictTerm, names: Sequence[str], exact: bool) -> Array:
    """About the correlations of the normal scores of ``names``; ``exact`` says that they are normal."""
    place = {name: index for index, name in enumerate(names)}
    matrix = np.zeros((len(names), len(names)))
    for copula in district.copulas if len(names) > 1 else ():
        inside = [index for index, name in enumerate(copula.variables) if name in place]
        rows = [place[copula.variables[index]] for index in inside]
        matrix[np.ix_(rows, rows)] += median_correlations(copula)[np.ix_(inside, inside)]
    roots = np.sqrt([max(district.degrees[name], 1) for name in names])
    matrix *= (1.0 if exact else _SHRINKAGE) / np.outer(roots, roots)
    np.fill_diagonal(matrix, 1.0)
    return matrix


@lru_cache(maxsize=1024)
def median_correlations(copula: UnitCopula) -> Array:
    """The correlations of the Gaussian copula that agrees with ``copula`` at each pair's medians."""
    size = len(copula.variables)
    if copula.family == "gaussian" and np.ndim(copula.theta) == 2:
        return np.array(copula.theta)
    if copula.family == "gaussian" or size == 1:
        common = np.array(copula.theta)
    else:
        corner = [np.array(np.log(0.5) * (index < 2)) for index in range(size)]
        common = np.sin(2 * np.pi * (np.exp(copula.log_partial(corner, ())) - 0.25))
    return np.where(np.eye(size, dtype=bool), 1.0, common)
