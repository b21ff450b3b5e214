"""The views that draw the hidden causes: one latent vector for each function or copula.

Every CDN is a maximum of independent latent vectors, X_v = max over s of Y_sv. In a mixed CDN the maximum is
the rank of X_v given its parents. The latent DAG draws this as it is; the factor graph (thesis, Theorem
3.4.1) gives each variable one factor, P(x_v | its latents and parents), and leaves the latents' priors
undrawn.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import TypeAlias

import numpy as np

from cdn_core.errors import GraphError
from cdn_core.graphs.bipartite import Bipartite
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.names import fresh_name, require_known
from cdn_core.graphs.pictures.diagram import Diagram, Edge, Node, Point, edge_id
from cdn_core.graphs.twins.drawn import Positions, centre, function_title, own_edges, variable_nodes
from cdn_core.graphs.twins.settling import settled

Scopes: TypeAlias = Mapping[str, Sequence[str]] | None

_STALK = 64  # from a variable to its factor


@dataclass(frozen=True)
class Cause:
    """The latent vector ``name`` that is drawn from the function or copula ``factor`` on ``scope``."""

    name: str
    factor: str
    scope: tuple[str, ...]


def hidden_causes(graph: Graph, scopes: Scopes = None) -> tuple[Cause, ...]:
    """Name one latent for each of a CDN's functions or, in an ADMG, each of ``scopes`` (default: its arcs).

    Examples
    --------
    >>> hidden_causes(Bipartite(factors={"φ1": ["A", "B"]}))
    (Cause(name='Y1', factor='φ1', scope=('A', 'B')),)
    """
    taken = set(graph.nodes)
    if isinstance(graph, Bipartite):
        factors = dict(graph.factors)
        taken.update(factors)
    else:
        if scopes is None:
            scopes = {f"φ{number}": pair for number, pair in enumerate(graph.bidirected, 1)}
        require_known((name for scope in scopes.values() for name in scope), graph.index, GraphError)
        factors = {fresh_name(factor, taken): tuple(scope) for factor, scope in scopes.items()}
    names = _numbered("YUHL", list(factors), taken)
    return tuple(Cause(names[factor], factor, scope) for factor, scope in factors.items())


def conditional_factors(graph: Graph, causes: Sequence[Cause]) -> dict[str, str]:
    """The name of each variable's factor in the latent factor graph."""
    taken = {*graph.nodes, *(name for cause in causes for name in (cause.name, cause.factor))}
    return _numbered("fgh", graph.nodes, taken)


def latent_dag_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """The arrows, and one more from each latent to each variable of its scope."""
    nodes = variable_nodes(graph, positions) + [_latent(graph, positions, cause) for cause in causes]
    edges = own_edges("directed", graph.directed)
    edges += [
        Edge(cause.name, name, "directed", _refs(graph, cause, name))
        for cause in causes
        for name in cause.scope
    ]
    return settled(nodes, edges, [cause.name for cause in causes])


def factor_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """The latent factor graph."""
    factors = conditional_factors(graph, causes)
    inputs: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for parent, name in graph.directed:
        inputs[name][parent] = (edge_id("directed", parent, name),)
    for cause in causes:
        for name in cause.scope:
            inputs[name][cause.name] = _refs(graph, cause, name)
    nodes = variable_nodes(graph, positions) + [_latent(graph, positions, cause) for cause in causes]
    edges = []
    for name, factor in factors.items():
        given = f" | {', '.join(inputs[name])}" if inputs[name] else ""
        nodes.append(
            Node(factor, factor, "factor", positions[name], False, (name,), f"Factor P({name}{given})")
        )
        edges.append(Edge(factor, name, "plain", (name,)))
        edges += [Edge(source, factor, "plain", refs) for source, refs in inputs[name].items()]
    added = [*(cause.name for cause in causes), *factors.values()]
    return settled(nodes, edges, added, plans=_plans(positions, causes, factors))


def cdn_view(graph: Graph, positions: Positions, causes: Sequence[Cause]) -> Diagram:
    """An ADMG with its arcs drawn as the CDN of its copulas."""
    nodes, edges = variable_nodes(graph, positions), own_edges("directed", graph.directed)
    for cause in causes:
        home, title = _home(graph, positions, cause), function_title(cause.factor, cause.scope)
        nodes.append(Node(cause.factor, cause.factor, "function", home, False, _refs(graph, cause), title))
        edges += [Edge(cause.factor, name, "plain", _refs(graph, cause, name)) for name in cause.scope]
    return settled(nodes, edges, [cause.factor for cause in causes])


def _plans(
    positions: Positions, causes: Sequence[Cause], factors: Mapping[str, str]
) -> Iterator[dict[str, Point]]:
    """Factors and latents as a copy of the drawing: above it, within it, beside it, below it or around it."""
    if not causes:  # then a factor reads best on the way from its parents
        return
    outwards = np.array([positions[name] for name in factors]) - centre(positions[name] for name in factors)
    outwards /= np.maximum(np.hypot(*outwards.T), 1)[:, None]
    for directions in ((0, -1), -outwards, (-1, 0), (1, 0), (0, 1), outwards):
        steps = np.broadcast_to(directions, outwards.shape) * _STALK
        shifts = {name: (x, y) for name, (x, y) in zip(factors, steps.tolist(), strict=True)}
        plan = {cause.name: centre(shifts[name] for name in cause.scope) for cause in causes}
        yield plan | {factors[name]: shift for name, shift in shifts.items()}


def _latent(graph: Graph, positions: Positions, cause: Cause) -> Node:
    title = f"Latent {cause.name}, the hidden cause of {', '.join(cause.scope)}"
    return Node(
        cause.name, cause.name, "variable", _home(graph, positions, cause), True, _refs(graph, cause), title
    )


def _home(graph: Graph, positions: Positions, cause: Cause) -> Point:
    if isinstance(graph, Bipartite):
        return positions[cause.factor]
    return centre(positions[name] for name in cause.scope)


def _refs(graph: Graph, cause: Cause, name: str | None = None) -> tuple[str, ...]:
    """What a cause, or its edge to the variable ``name``, stands for in the drawing."""
    if isinstance(graph, Bipartite):
        return (cause.factor if name is None else edge_id("plain", cause.factor, name),)
    pairs = combinations(cause.scope, 2)
    return tuple(edge_id("bidirected", *pair) for pair in pairs if name is None or name in pair)


def _numbered(letters: str, owners: Sequence[str], taken: set[str]) -> dict[str, str]:
    """Name a new node for each owner, by a letter that the user has not used and the owner's number."""
    used = {name.rstrip("0123456789") for name in taken}
    letter = next((letter for letter in letters if letter not in used), letters[0])
    first_with: dict[int, str] = {}
    for owner in owners:
        if own := re.fullmatch(r"\D*([0-9]{1,3})", owner):
            first_with.setdefault(int(own[1]), owner)
    numbers = {owner: number for number, owner in first_with.items()}
    spare = (number for number in count(1) if number not in first_with)
    return {
        owner: fresh_name(f"{letter}{numbers[owner] if owner in numbers else next(spare)}", taken)
        for owner in owners
    }
