"""The moral graph, the Markov network and the junction tree, and whether their marks are true of them."""

from itertools import combinations
from random import Random

import networkx as nx
import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.drawing.junction_view import junction_diagram
from cdn_core.drawing.spacing import half_sizes
from cdn_core.drawing.svg import to_svg
from cdn_core.drawing.tikz import to_tikz
from cdn_core.engine.junction_tree import junction_tree
from cdn_core.graphs.views import own_diagram, verdict_marks, view_diagram, view_names
from tests.graphs.test_undirected import random_graph
from tests.oracles import separation as oracle

COLLIDER = cdn.parse_graph("A -> C <- B")


def lines(diagram):
    network = nx.Graph((edge.source, edge.target, {"id": edge.id}) for edge in diagram.edges)
    network.add_nodes_from(node.id for node in diagram.nodes)
    return network


def joins(network, starts, ends):
    return any(part & set(starts) and part & set(ends) for part in nx.connected_components(network))


def some_graph(seed):
    rng = Random(seed)
    if seed % 3 == 0:
        return random_graph(rng, 7, latent=seed % 2)
    return oracle.random_admg(rng, 7, arcs=0.1 * (seed % 3 - 1))


@pytest.mark.parametrize("seed", range(8))
def test_the_moral_graph_is_that_of_networkx(seed):
    graph = oracle.random_admg(Random(seed), 7, arrows=0.3, arcs=0)
    edges = {frozenset((edge.source, edge.target)): edge.kind for edge in view_diagram(graph, "moral").edges}
    assert edges.keys() == set(map(frozenset, nx.moral_graph(nx.DiGraph(graph.directed)).edges))
    assert {pair for pair, kind in edges.items() if kind == "plain"} == set(map(frozenset, graph.directed))


@pytest.mark.parametrize("seed", range(18))
def test_marks_are_true_of_the_lines_that_are_drawn(seed):
    rng, graph = Random(seed), some_graph(seed)
    keys = list(view_names(graph)) if graph.undirected else ["moral", "junction"]
    diagrams = [view_diagram(graph, key) for key in keys] + [own_diagram(graph)] * graph.undirected
    for _ in range(25):
        claim = oracle.random_claim(rng, rng.sample(graph.observed, rng.randint(2, 6)))
        verdict, fixed = cdn.judge(graph, claim), {*claim.given, *claim.at_min}
        for diagram in diagrams:
            marks, network = verdict_marks(diagram, verdict, labelled=True), lines(diagram)
            holders = [node for node in diagram.nodes if node.shape in ("variable", "clique")]
            a, b = ([n.id for n in holders if set(side) & set(n.refs)] for side in (claim.a, claim.b))
            cuts = {
                n.id for n in diagram.nodes if n.shape in ("variable", "separator") and fixed >= set(n.refs)
            }
            is_open = joins(nx.restricted_view(network, cuts, []), a, b)
            assert bool(marks.caption) == (bool(verdict) and is_open)
            if not verdict:
                lit = nx.Graph(edge[:2] for edge in network.edges(data="id") if edge[2] in marks.lit)
                lit.add_nodes_from(marks.lit & set(network))
                assert joins(lit, a, b) and nx.is_tree(lit) and not cuts & marks.lit and not marks.blocked
            elif is_open:
                assert not marks.lit | marks.blocked
            else:
                assert marks.blocked <= cuts and not marks.lit
                assert not joins(nx.restricted_view(network, marks.blocked, []), a, b)


@pytest.mark.parametrize("seed", range(9))
def test_the_junction_tree_has_the_running_intersection_property(seed):
    graph = some_graph(seed)
    diagram = view_diagram(graph, "junction")
    assert nx.is_forest(network := lines(diagram))
    for name in graph:
        assert nx.is_connected(network.subgraph(node.id for node in diagram.nodes if name in node.refs))
    for edge in view_diagram(graph, "markov" if graph.undirected else "moral").edges:
        assert any({edge.source, edge.target} <= set(node.refs) for node in diagram.nodes)


@pytest.mark.parametrize("count", [2, 6, 15, 45])
def test_boxes_with_long_names_do_not_overlap(count):
    rng = Random(count)
    edges = tuple((rng.randrange(max(0, k - 4), k), k) for k in range(1, count))
    names = [f"measurement {'x' * rng.randrange(12)}{k}" for k in range(count)]
    diagram = junction_diagram(
        junction_tree([(names[i], names[j]) for i, j in edges], dict.fromkeys(names, 2))
    )
    points, halves = np.array([node.position for node in diagram.nodes]), half_sizes(diagram.nodes)
    for one, other in combinations(range(len(points)), 2):
        assert (np.abs(points[one] - points[other]) > halves[one] + halves[other]).any()


def test_a_dags_default_view_is_its_own_factor_graph():
    assert next(iter(view_names(COLLIDER).values())) == "Factor graph"
    diagram = view_diagram(COLLIDER)
    assert [node.title for node in diagram.nodes if node.id not in COLLIDER] == [
        *("Factor p(A)", "Factor p(C | A, B)", "Factor p(B)")
    ]
    assert "sums to 1" in verdict_marks(diagram, cdn.judge(COLLIDER, "A _||_ B")).caption


def test_exports_dash_the_married_edge_and_carry_the_caption():
    diagram = view_diagram(COLLIDER, "moral")
    marks = verdict_marks(diagram, cdn.judge(COLLIDER, "A _||_ B"))
    svg, tikz = to_svg(diagram, marks, legend=True), to_tikz(diagram, marks)
    assert "<polygon" not in svg and svg.count('stroke-dasharray="6 4"') == 2
    assert tikz.count(r"\draw[married]") == 1
    assert "The claim is implied" in svg and marks.caption in tikz
