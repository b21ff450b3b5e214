import networkx as nx
import pytest

from cdn_core.engine.plan import eliminations, plan
from cdn_core.errors import TooWideError


def scopes_of(graph):
    return tuple((str(a), str(b)) for a, b in graph.edges)


@pytest.mark.parametrize(
    ("graph", "width"),
    [
        (nx.path_graph(50), 1),
        (nx.balanced_tree(3, 4), 1),
        (nx.star_graph(300), 1),
        (nx.cycle_graph(30), 2),
        (nx.complete_bipartite_graph(2, 200), 2),
        (nx.wheel_graph(100), 3),
        (nx.grid_2d_graph(4, 4), 4),
        (nx.grid_2d_graph(14, 14), 14),
        (nx.complete_graph(7), 6),
    ],
)
def test_width_is_the_treewidth(graph, width):
    assert plan(scopes_of(graph)).width == width


@pytest.mark.parametrize("seed", range(10))
def test_each_elimination_has_the_least_fill(seed):
    graph = nx.Graph(scopes_of(nx.gnm_random_graph(14, 28, seed=seed)))

    def fill(v):
        return list(nx.non_edges(graph.subgraph(graph[v])))

    for name, degree in eliminations(list(graph.edges)):
        assert len(fill(name)) == min(len(fill(v)) for v in graph)
        assert degree == graph.degree[name]
        graph.add_edges_from(fill(name))
        graph.remove_node(name)
    assert not graph


def test_the_cost_of_a_chain_is_linear():
    assert plan(scopes_of(nx.path_graph(10_000))).cost <= 4 * 10_000


def test_plans_are_cached():
    assert plan(scopes_of(nx.cycle_graph(5))) is plan(scopes_of(nx.cycle_graph(5)))


@pytest.mark.parametrize(
    ("graph", "words"), [(nx.complete_graph(30), "width 29"), (nx.complete_graph(90), "width at least 89")]
)
def test_a_wide_query_is_refused_with_its_width_and_a_remedy(graph, words):
    with pytest.raises(TooWideError, match=f"{words}.*marginalised"):
        plan(scopes_of(graph))


def test_a_narrow_but_costly_query_is_refused():
    names = tuple("abcdefghijklmnopqrst")
    with pytest.raises(TooWideError, match=r"width 19 and \S+ multiplications"):
        plan((names,) * 3, frozenset(names))
