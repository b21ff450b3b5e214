"""The table of the kinds of graph, and the members that every graph has whatever its kind."""

import pytest

import cdn_core as cdn
from cdn_core.formats.document import Document, document_of
from cdn_core.graphs.kinds import GRAPH_KINDS, graph_kind
from cdn_core.graphs.views import view_diagram, view_names

GRAPHS = {
    "cdn": cdn.parse_graph("cdn { f(A, B) g(B, C) C [latent] }"),
    "bidirected": cdn.parse_graph("dag { A <-> B <-> C; C [latent] }"),
    "dag": cdn.parse_graph("dag { A -> B -> C; C [latent] }"),
    "factor": cdn.parse_graph("graph { A -- B -- C; C [latent] }"),
    "admg": cdn.parse_graph("dag { A <-> B -> C; A -> B; C [latent] }"),
}


@pytest.mark.parametrize("key", GRAPH_KINDS)
def test_a_row_describes_its_graphs(key):
    graph, kind = GRAPHS[key], graph_kind(key)
    assert graph.kind is kind is document_of(graph).graph_kind
    assert tuple(edge for edge, pairs in graph.edges.items() if pairs) == kind.edges
    assert bool(graph.factors) == kind.has_factors
    views = [view for view in kind.views if view != "cpdag"]  # which needs a graph without latent variables
    assert list(view_names(graph)) == views
    assert all(view_diagram(graph, view).nodes for view in views)


@pytest.mark.parametrize("key", GRAPH_KINDS)
@pytest.mark.parametrize("own", GRAPHS)
def test_a_document_holds_what_its_kind_allows(key, own):
    model = document_of(GRAPHS[own]).model
    if key == own or (key, own) in (("admg", "bidirected"), ("admg", "dag")):
        assert graph_kind(key).allows(GRAPHS[own]) and Document(key, model, {}).kind == key
    else:
        assert not graph_kind(key).allows(GRAPHS[own])
        with pytest.raises(cdn.ModelError, match="hold"):
            Document(key, model, {})


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(cdn.ModelError, match=r"'pag'.*'cdn', 'bidirected', 'dag', 'admg' and 'factor'"):
        graph_kind("pag")


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_a_graph_is_a_collection_of_its_variables(graph):
    assert (len(graph), list(graph)) == (3, ["A", "B", "C"])
    assert "A" in graph and "f" not in graph and ["A"] not in graph
    for build in (cdn.ADMG, cdn.Bipartite):
        with pytest.raises(cdn.GraphError, match="would be lost"):
            build(graph)
