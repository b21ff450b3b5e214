"""A graph keeps all that it is given or refuses it, and is the same however it was written."""

import pickle
from dataclasses import replace
from random import Random

import networkx as nx
import pytest

from cdn_core import ADMG, Bipartite, GraphError, MixedCDN, independent, latent_projection, parse_graph
from cdn_core.graphs.districts import factorisation, starred
from cdn_core.graphs.projection import projected_edge_counts
from tests.oracles import separation as oracle


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ADMG({"A": ["B"]}), "got a dict"),
        (lambda: ADMG("A -> B"), "use parse_graph"),
        (lambda: ADMG(nx.to_pandas_adjacency(nx.DiGraph([("A", "B")]))), "got a DataFrame"),
        (lambda: ADMG(directed=nx.DiGraph([("A", "B")])), "got a DiGraph"),
        (lambda: ADMG(directed=nx.Graph([("A", "B")]).edges), "no direction"),
        (lambda: ADMG(directed=nx.MultiGraph([("A", "B")]).edges()), "no direction"),
        (lambda: ADMG(directed=[{"A", "B"}]), "has no order"),
        (lambda: ADMG(directed=[{"from": "A", "to": "B"}]), "pair of names"),
        (lambda: ADMG(["A", "B"], latent={"A": True, "B": False}), "got a dict"),
    ],
)
def test_what_would_be_misread_is_refused(build, message):
    with pytest.raises(GraphError, match=message):
        build()


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_networkx_graph_keeps_its_edges_or_is_refused(kind):
    network = kind([("A", "B")])
    for build in (ADMG, Bipartite):
        with pytest.raises(GraphError, match=f"NetworkX {kind.__name__}"):
            build(network)
    edges = {"directed" if network.is_directed() else "bidirected": network.edges()}
    assert not independent(ADMG(network.nodes, **edges), "A", "B")


@pytest.mark.parametrize("seed", range(20))
def test_equality_ignores_how_a_graph_was_written(seed):
    rng = Random(seed)
    graph = oracle.random_graph(rng, 6, latent=1)

    def shuffled(items):
        return rng.sample(list(items), len(items))

    if isinstance(graph, ADMG):
        arcs = map(shuffled, shuffled(graph.bidirected))
        other = ADMG(shuffled(graph.nodes), shuffled(graph.directed), arcs, graph.latent)
    else:
        factors = {name: shuffled(graph.factors[name]) for name in shuffled(graph.factors)}
        other = Bipartite(shuffled(graph.nodes), factors, graph.latent)
    assert graph == other
    assert hash(graph) == hash(other)
    assert graph.as_written != other.as_written
    assert graph != replace(graph, latent=())


def test_what_equality_does_tell_apart():
    assert parse_graph("dag{A<->B}") == parse_graph("dag{B<->A}")
    texts = ["A -> B", "B -> A", "A <-> B", "dag { A B }", "cdn { A B }", "f(A, B)", "g(A, B)", "f(A) B"]
    assert len(set(map(parse_graph, texts))) == len(texts)
    one, other = (MixedCDN(ADMG(names, [("A", "B")])) for names in (["A", "B"], ["B", "A"]))
    assert one.graph == other.graph
    assert one != other  # their samples have different columns


@pytest.mark.parametrize("seed", range(20))
def test_a_projections_edges_are_counted_without_it(seed):
    graph = oracle.random_graph(Random(seed), 8, latent=3)
    projection = latent_projection(graph)
    assert projected_edge_counts(graph) == (len(projection.directed), len(projection.bidirected))


def test_order_is_kept_and_repeats_merge():
    graph = ADMG(["C"], [("B", "A"), ["B", "A"]], [("C", "A"), ("A", "C")], latent="B")
    assert graph == ADMG(["C", "B", "A"], [("B", "A")], [("C", "A")], {"B"})
    assert (graph.order, graph.observed, graph.spouses("A")) == (("C", "B", "A"), ("C", "A"), ("C",))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ADMG(directed=["AB"]), "pair of names"),
        (lambda: ADMG(directed=[("A", "B"), ("B", "C"), ("C", "A"), ("C", "D")]), "A -> B -> C -> A"),
        (lambda: ADMG(bidirected=[("A", "A")]), "A <-> A is a self-loop"),
        (lambda: ADMG([" "]), "empty"),
        (lambda: ADMG("A", latent="U"), '"U"'),
        (lambda: ADMG("A").parents("B"), '"B"'),
        (lambda: ADMG(["A", "B"]).renamed({"A": "B"}), 'cannot both be named "B"'),
        (lambda: Bipartite(factors={"A": ["A"]}), "both a factor and a variable"),
        (lambda: Bipartite(factors={"f": []}), "no variables"),
    ],
)
def test_bad_graphs_are_refused_by_name(build, message):
    with pytest.raises(GraphError, match=message):
        build()


@pytest.mark.parametrize("seed", range(20))
def test_structure_against_networkx(seed):
    graph = oracle.random_graph(Random(seed), 8, latent=2)
    arcs = nx.Graph(graph.bidirected)
    arcs.add_nodes_from(graph.nodes)
    assert set(map(frozenset, graph.districts)) == set(map(frozenset, nx.connected_components(arcs)))
    assert graph.ancestors("V0") == {"V0", *nx.ancestors(oracle.latent_dag(graph), "V0")} & set(graph.nodes)
    assert all(graph.order.index(tail) < graph.order.index(head) for tail, head in graph.directed)
    swap = {"V0": "V1", "V1": "V0"}
    assert len({graph, pickle.loads(pickle.dumps(graph)), graph.renamed(swap).renamed(swap)}) == 1
    kept = graph.nodes[:5]
    assert set(map(frozenset, graph.subgraph(kept).bidirected)) == set(
        map(frozenset, arcs.subgraph(kept).edges)
    )


def test_districts_and_starred_copies():
    graph = ADMG(["A*"], [("P", "A"), ("A", "B"), ("A", "C")], [("A", "B")])
    term = factorisation(graph)[2]
    assert (str(term), term.barren) == ("P(A, B | P)", False)
    barren, copies = starred(graph)
    assert copies == {"A": "A*′"}
    assert all(district.barren for district in factorisation(barren))
    assert (barren.parents("B"), barren.parents("C")) == (("A*′",), ("A",))
