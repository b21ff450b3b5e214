"""Graphs go to NetworkX and come back, and NetworkX's d-separation agrees with our verdicts."""

from random import Random

import networkx as nx
import pytest

import cdn_core as cdn
from tests.oracles.separation import random_graph


@pytest.mark.parametrize("seed", range(40))
def test_the_round_trip_and_the_verdicts(seed):
    rng = Random(seed)
    graph = random_graph(rng, 7, latent=seed % 3)
    dag = cdn.to_networkx(graph)
    back = cdn.from_networkx(dag)
    assert back == graph and (back.nodes, back.scopes) == (graph.nodes, graph.scopes)
    assert len(dag) == len(graph) + len(graph.scopes)
    for _ in range(20):
        a, b, *given = rng.sample(list(graph), rng.randint(2, 6))
        assert bool(cdn.independent(graph, a, b, given)) == nx.is_d_separator(dag, a, b, set(given))


@pytest.mark.parametrize(
    "graph",
    [
        cdn.ADMG(),
        cdn.Bipartite(["A"]),
        cdn.Bipartite(factors={"f": ["A"], "g": ["A", "B", "C"]}),
        cdn.parse_graph("dag { U1 <-> U2; U1 -> U2; H [latent]; H -> {U1 U2} }"),
    ],
)
def test_awkward_graphs_come_back(graph):
    assert cdn.from_networkx(cdn.to_networkx(graph)) == graph


def test_a_model_and_a_graph_made_elsewhere_are_taken():
    assert list(cdn.to_networkx(cdn.CDN({"f": cdn.Gumbel(["X", "Y"])})).edges) == [("f", "X"), ("f", "Y")]
    made = nx.MultiDiGraph([(0, 1), (0, 1), (0, 2)])
    made.add_node(0, latent=True)
    assert cdn.from_networkx(made) == cdn.ADMG(directed=[("0", "1"), ("0", "2")], latent="0")


def edited(text, *arrows):
    dag = cdn.to_networkx(cdn.parse_graph(text))
    dag.add_edges_from(arrows)
    return dag


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"A": ["B"]}, "DiGraph, got a dict"),
        (nx.Graph([("A", "A")]), "self-loop"),
        (nx.DiGraph([("A", "B"), ("B", "A")]), "cycle"),
        (nx.DiGraph([(1, "1")]), 'both be named "1"'),
        (edited("A <-> B", ("U1", "C")), '"U1" needs two children'),
        (edited("A <-> B", ("C", "U1")), "no parents"),
        (edited("f(A, B)", ("A", "B")), "arrow A -> B"),
    ],
)
def test_what_would_be_lost_is_refused(given, words):
    with pytest.raises(cdn.GraphError, match=words):
        cdn.from_networkx(given)
