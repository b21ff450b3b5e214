"""Equality constraints on binary tables, counted by the rank of their derivatives."""

from itertools import combinations

import networkx as nx
import numpy as np

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.estimand import Probability, Product
from tests.oracles.separation import separated_in_general


def random_table(graph, rng):
    """The joint of binary variables, with a hidden variable of four levels behind each bidirected edge."""
    axis, operands = graph.index, []
    hidden = {edge: len(graph) + place for place, edge in enumerate(graph.bidirected)}
    for own in hidden.values():
        operands += [rng.dirichlet(np.full(4, 3.0)), [own]]
    for name in graph:
        causes = [axis[parent] for parent in graph.parents(name)]
        causes += [own for edge, own in hidden.items() if name in edge]
        chance = rng.beta(0.5, 0.5, [2 if own < len(graph) else 4 for own in causes]) * 0.96 + 0.02
        operands += [np.stack([chance, 1 - np.asarray(chance)], -1), [*causes, axis[name]]]
    return np.einsum(*operands, list(range(len(graph))), optimize="greedy")


def value_of(term, graph, table):
    """An estimand on a stack of tables, with one axis for each variable."""

    def axes(names):
        return tuple(1 + graph.index[name] for name in names)

    if isinstance(term, Product):
        value = np.ones([1] * table.ndim)
        for power, terms in ((1, term.above), (-1, term.below)):
            for each in terms:
                value = value * value_of(each, graph, table) ** power
        return value
    if isinstance(term, Probability):
        joint = table.sum(axes(set(graph) - term.free), keepdims=True)
        return joint / joint.sum(axes(term.of), keepdims=True)
    return value_of(term.body, graph, table).sum(axes(term.over), keepdims=True)


def change_with(cause, estimand, graph, table):
    """How far an estimand moves with ``cause``, and the derivatives of that in the table's cells."""
    nudged = table + 1e-30j * np.eye(table.size).reshape(-1, *table.shape)
    value = np.broadcast_to(value_of(estimand, graph, nudged), nudged.shape)
    change = np.diff(value, axis=1 + graph.index[cause]).reshape(table.size, -1)
    return np.abs(change.real).max(), change.imag.T * 1e30


def ordinary_derivatives(graph, table):
    """Those of every independence of a pair that the graph implies."""
    rows = [np.zeros((1, table.size))]
    for a, b in combinations(graph, 2):
        for given in subsets(set(graph) - {a, b}):
            if separated_in_general(graph, Claim.of(a, b, given)):
                rows.append(change_with(a, Probability((b,), (a, *given)), graph, table)[1])
    return np.vstack(rows)


def nested_dimension(graph):
    """The parameters of the binary nested Markov model, from the districts that fixing can reach."""
    reached, waiting, districts = set(), [frozenset(graph)], set()
    while waiting:
        if (left := waiting.pop()) in reached:
            continue
        reached.add(left)
        arrows, arcs = nx.DiGraph(graph.directed), nx.Graph(graph.bidirected)
        arrows.add_nodes_from(graph)
        arcs.add_nodes_from(graph)
        for district in nx.connected_components(arcs.subgraph(left)):
            districts.add(frozenset(district))
            fixable = [one for one in district if not nx.descendants(arrows.subgraph(left), one) & district]
            waiting += [left - {one} for one in fixable]
    return sum(2 ** len({p for name in each for p in graph.parents(name)}) for each in districts)


def subsets(names):
    return [chosen for size in range(len(names) + 1) for chosen in combinations(sorted(names), size)]


def rank(*blocks):
    return int(np.linalg.matrix_rank(np.vstack(blocks), tol=1e-7))
