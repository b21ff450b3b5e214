import pickle
from random import Random

import networkx as nx
import pytest

from cdn_core import ADMG, Bipartite, GraphError
from cdn_core.graphs.districts import factorisation, starred
from tests.oracles import separation as oracle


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
