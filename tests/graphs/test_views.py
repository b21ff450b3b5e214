from itertools import combinations, pairwise
from random import Random

import networkx as nx
import numpy as np
import pytest

from cdn_core import ADMG, Bipartite, GraphError, independent
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.pictures.diagram import edge_id
from cdn_core.graphs.pictures.labels import half_size, label_of
from cdn_core.graphs.pictures.layout import place
from cdn_core.graphs.separation import judge
from cdn_core.graphs.views import MOST_LABELS, own_diagram, path_ids, verdict_marks, view_diagram, view_names
from tests.oracles import separation as oracle

CHAIN = Bipartite(factors={"φ1": ["X1", "X2"], "φ2": ["X2", "X3"]})


def ends(diagram):
    return {(edge.source, edge.target) for edge in diagram.edges}


def test_the_factor_graph_of_theorem_3_4_1():
    diagram = view_diagram(CHAIN)
    assert ends(diagram) == {
        *[("f1", "X1"), ("f2", "X2"), ("f3", "X3")],
        *[("Y1", "f1"), ("Y1", "f2"), ("Y2", "f2"), ("Y2", "f3")],
    }
    assert {node.id: node.refs for node in diagram.nodes if node.latent} == {"Y1": ("φ1",), "Y2": ("φ2",)}


def places(graph, positions):
    return {node.id: node.position for node in view_diagram(graph, positions=positions).nodes}


def test_a_chains_factors_and_latents_form_one_row_above_it():
    at = places(CHAIN, {name: (90 * k, 0) for k, name in enumerate(["X1", "φ1", "X2", "φ2", "X3"])})
    row = [at[name] for name in ["f1", "Y1", "f2", "Y2", "f3"]]
    assert row == [(90 * k, row[0][1]) for k in range(5)]
    assert row[0][1] < at["X1"][1]


def test_a_cycles_factor_graph_has_its_symmetries():
    corners = {"A": (-100, -80), "B": (100, -80), "C": (100, 80), "D": (-100, 80)}
    points = set(places(ADMG(corners, bidirected=list(pairwise("ABCDA"))), corners).values())
    assert len(points) == 12
    assert points == {(-x, y) for x, y in points} == {(x, -y) for x, y in points}


@pytest.mark.parametrize(("colliders", "labels"), [(MOST_LABELS, MOST_LABELS), (MOST_LABELS + 1, 0)])
def test_too_many_labels_are_left_out(colliders, labels):
    middle = [f"M{k}" for k in range(colliders)]
    graph = ADMG(["A", "B", *middle], [(end, name) for end in "AB" for name in middle])
    marks = verdict_marks(own_diagram(graph), judge(graph, Claim.of("A", "B")), labelled=True)
    assert (len(marks.notes), len(marks.blocked)) == (labels, colliders)


@pytest.mark.parametrize("seed", range(30))
def test_every_view_matches_the_drawing_and_carries_its_paths(seed):
    rng = Random(seed)
    graph = oracle.random_graph(rng, 6, latent=seed % 3)
    positions = place(graph)
    own = own_diagram(graph, positions)
    own_ids = {part.id for part in own.nodes + own.edges}
    verdicts = [judge(graph, oracle.random_claim(rng, graph.observed)) for _ in range(10)]
    for diagram in [own, *(view_diagram(graph, key, positions) for key in view_names(graph))]:
        assert all(part.refs and own_ids.issuperset(part.refs) for part in diagram.nodes + diagram.edges)
        pairs = np.array(
            [(node.position, positions[node.id]) for node in diagram.nodes if node.id in graph.nodes]
        )
        stretch = np.ptp(pairs[:, 0]) / np.ptp(pairs[:, 1])
        np.testing.assert_allclose(pairs[:, 0], stretch * pairs[:, 1])
        for one, other in combinations(diagram.nodes, 2):
            room = np.add(*(half_size(label_of(node.label, node.shape), node.shape) for node in (one, other)))
            assert (np.abs(np.subtract(one.position, other.position)) >= room).any()
        for verdict in verdicts:
            lit = path_ids(diagram, verdict)
            route = nx.MultiGraph((edge.source, edge.target) for edge in diagram.edges if edge.id in lit)
            assert not lit if verdict else nx.has_path(route, verdict.path.nodes[0], verdict.path.nodes[-1])


@pytest.mark.parametrize("seed", range(10))
def test_the_latent_dag_has_the_same_separations(seed):
    graph = oracle.random_graph(Random(seed), 5)
    dag = ADMG(graph.nodes, sorted(ends(view_diagram(graph, "dag"))))
    for a, b, *others in (Random(number).sample(graph.nodes, 2 + number % 4) for number in range(30)):
        assert bool(independent(dag, a, b, others)) == bool(independent(graph, a, b, others))


def test_only_the_path_is_lit():
    graph = Bipartite(factors={"f": ["A", "B", "C"]})
    assert path_ids(view_diagram(graph, "bidirected"), independent(graph, "A", "B")) == {
        *("A", "B", edge_id("bidirected", "A", "B"))
    }
    bow = ADMG(directed=[("P", "A"), ("A", "B"), ("U", "A"), ("U", "B")], latent="U")
    for given, kind in (((), "directed"), ("A", "bidirected")):
        lit = path_ids(view_diagram(bow, "projection"), independent(bow, "P", "B", given))
        assert lit == {"P", "A", "B", edge_id("directed", "P", "A"), edge_id(kind, "A", "B")}


def test_marks_show_roles_and_blockers():
    marks = verdict_marks(view_diagram(CHAIN), independent(CHAIN, "X1", "X3", at_min="X2"), labelled=True)
    assert marks.roles == {"X1": "a", "X3": "b", "X2": "at_min"}
    assert (marks.blocked, marks.lit, marks.notes) == ({"X2"}, set(), {"X2": "at its minimum"})


def test_generated_names_avoid_the_users():
    names = ["Y1", "U1", "H1", "L1", "f1", "g1", "h1", "φ1", "Y1*"]
    graph = ADMG(names, [("Y1", "U1")], [("Y1", "U1")])
    for key, added in (("factor", 10), ("dag", 1), ("cdn", 1), ("starred", 1)):
        assert len({node.label for node in view_diagram(graph, key).nodes}) == len(names) + added


def test_a_clique_copula_is_one_latent():
    graph = ADMG(bidirected=combinations("ABC", 2))
    diagram = view_diagram(graph, "dag", scopes={"C1": ["A", "B", "C"]})
    assert ends(diagram) == {("Y1", "A"), ("Y1", "B"), ("Y1", "C")}


def test_the_views_that_apply():
    bow = ADMG(directed=[("A", "B"), ("U", "A")], bidirected=[("A", "B")], latent="U")
    assert list(view_names(bow)) == ["factor", "dag", "cdn", "districts", "starred", "projection"]
    assert [region.label for region in view_diagram(bow, "districts").regions] == ["D1, not barren", "D2"]
    assert all(
        not view_diagram(empty, key).nodes for empty in (ADMG(), Bipartite()) for key in view_names(empty)
    )
    assert "<svg" in bow._repr_svg_()
    with pytest.raises(GraphError, match='no view "starred"'):
        view_diagram(CHAIN, "starred")
