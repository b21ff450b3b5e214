from collections import defaultdict
from itertools import combinations, pairwise
from random import Random

import networkx as nx
import numpy as np
import pytest

from cdn_core import ADMG, Bipartite, GraphError, independent, latent_projection, parse_graph
from cdn_core.drawing.diagram import edge_id
from cdn_core.drawing.labels import half_size, label_of
from cdn_core.drawing.layout import place
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.separation import judge
from cdn_core.graphs.views import MAX_LABELS, own_diagram, verdict_marks, view_diagram, view_names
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
    points = set(places(ADMG(list(corners), bidirected=list(pairwise("ABCDA"))), corners).values())
    assert len(points) == 12
    assert points == {(-x, y) for x, y in points} == {(x, -y) for x, y in points}


@pytest.mark.parametrize(("colliders", "labels"), [(MAX_LABELS, MAX_LABELS), (MAX_LABELS + 1, 0)])
def test_too_many_labels_are_left_out(colliders, labels):
    middle = [f"M{k}" for k in range(colliders)]
    graph = ADMG(["A", "B", *middle], [(end, name) for end in "AB" for name in middle])
    marks = verdict_marks(own_diagram(graph), judge(graph, Claim.of("A", "B")), labelled=True)
    assert (len(marks.notes), len(marks.blocked)) == (labels, colliders)


@pytest.mark.parametrize("seed", range(30))
def test_every_view_matches_the_drawing(seed):
    rng = Random(seed)
    graph = oracle.random_graph(rng, 6, latent=seed % 3)
    positions = place(graph)
    own = own_diagram(graph, positions)
    own_ids = {part.id for part in own.nodes + own.edges}
    for diagram in [
        own,
        *(view_diagram(graph, key, positions) for key in view_names(graph) if key != "junction"),
    ]:
        assert all(part.refs and own_ids.issuperset(part.refs) for part in diagram.nodes + diagram.edges)
        pairs = np.array(
            [(node.position, positions[node.id]) for node in diagram.nodes if node.id in graph.nodes]
        )
        stretch = np.ptp(pairs[:, 0]) / np.ptp(pairs[:, 1])
        np.testing.assert_allclose(pairs[:, 0], stretch * pairs[:, 1])
        for one, other in combinations(diagram.nodes, 2):
            room = np.add(*(half_size(label_of(node.label, node.shape), node.shape) for node in (one, other)))
            assert (np.abs(np.subtract(one.position, other.position)) >= room).any()


class Drawn:
    """A diagram as a plain graph, judged path by path. A plain edge runs from cause to effect."""

    def __init__(self, diagram):
        self.diagram, self.leaving = diagram, defaultdict(list)
        for edge in diagram.edges:
            self.leaving[edge.source].append((edge.target, edge))
            self.leaving[edge.target].append((edge.source, edge))
        arrows = nx.DiGraph((edge.source, edge.target) for edge in diagram.edges if edge.kind != "bidirected")
        self.below = {node: nx.descendants(arrows, node) for node in arrows}

    def paths(self, claim, nodes, edges=()):
        """Every simple path that continues ``nodes`` to the second set, as its nodes and its edges."""
        if nodes[-1] in claim.b:
            yield nodes, edges
            return
        for node, edge in self.leaving[nodes[-1]]:
            if node not in nodes and node not in claim.a:
                yield from self.paths(claim, (*nodes, node), (*edges, edge))

    def stops(self, roles, nodes, edges):
        """The nodes that stop a path by d-separation, and those where a bound may stop it too."""
        surely, perhaps = set(), set()
        for node, pair in zip(nodes[1:], pairwise(edges), strict=False):
            if all(edge.kind == "bidirected" or edge.target == node for edge in pair):
                known = {roles.get(name) for name in (node, *self.below.get(node, ()))} - {None, "a", "b"}
                if known != {"value"}:
                    (perhaps if known else surely).add(node)
            elif roles.get(node) in ("value", "at_min"):
                surely.add(node)
        return surely, perhaps


@pytest.mark.parametrize("seed", range(24))
def test_marks_are_true_of_the_graph_that_is_drawn(seed):
    rng = Random(seed)
    graph = (
        oracle.random_graph(rng, 6, latent=seed % 3)
        if seed % 2
        else oracle.random_admg(rng, 6, arrows=0.2, arcs=0.35)
    )
    cliques = nx.find_cliques(nx.Graph(graph.bidirected))
    scopes = {f"C{number}": sorted(clique) for number, clique in enumerate(sorted(map(sorted, cliques)))}
    directed = [key for key in view_names(graph) if key not in ("moral", "junction", "cpdag", "mag", "pag")]
    views = {key: Drawn(view_diagram(graph, key, scopes=scopes)) for key in directed}
    views["own"] = Drawn(own_diagram(graph))
    for _ in range(25):
        verdict = judge(graph, oracle.random_claim(rng, rng.sample(graph.nodes, rng.randint(2, 6))))
        claim = verdict.claim
        for key, drawn in views.items():
            marks = verdict_marks(drawn.diagram, verdict, labelled=True)
            assert marks.notes.keys() <= marks.lit | marks.blocked
            if key == "projection" and (
                graph.latent & set(claim.names)
                or bool(judge(latent_projection(graph), claim)) != bool(verdict)
            ):
                assert not marks.lit | marks.blocked
                continue
            paths = [path for start in claim.a for path in drawn.paths(claim, (start,))]
            if not verdict:
                (path,) = [(n, e) for n, e in paths if {*n, *(edge.id for edge in e)} == marks.lit]
                assert not drawn.stops(marks.roles, *path)[0] | marks.blocked
                continue
            stopping = [set.union(*drawn.stops(marks.roles, *path)) for path in paths]
            assert all(marks.blocked & each for each in stopping)
            assert marks.blocked <= set().union(*stopping)
            assert not marks.lit


@pytest.mark.parametrize("seed", range(10))
def test_the_latent_dag_has_the_same_separations(seed):
    graph = oracle.random_graph(Random(seed), 5)
    dag = ADMG(graph.nodes, sorted(ends(view_diagram(graph, "dag"))))
    for a, b, *others in (Random(number).sample(graph.nodes, 2 + number % 4) for number in range(30)):
        assert bool(independent(dag, a, b, others)) == bool(independent(graph, a, b, others))


def test_a_collider_that_no_path_meets_head_on_does_not_block():
    graph = parse_graph("A <- P -> Q -> M -> X <- B  P -> M")
    assert independent(graph, "A", "B").summary == "Every path between them is blocked, at X."


def test_only_the_path_is_lit():
    graph = Bipartite(factors={"f": ["A", "B", "C"]})
    assert verdict_marks(view_diagram(graph, "bidirected"), independent(graph, "A", "B")).lit == {
        *("A", "B", edge_id("bidirected", "A", "B"))
    }
    bow = ADMG(directed=[("P", "A"), ("A", "B"), ("U", "A"), ("U", "B")], latent="U")
    for given, kind in (((), "directed"), ("A", "bidirected")):
        lit = verdict_marks(view_diagram(bow, "projection"), independent(bow, "P", "B", given)).lit
        assert lit == {"P", "A", "B", edge_id("directed", "P", "A"), edge_id(kind, "A", "B")}


def test_marks_show_roles_and_blockers():
    marks = verdict_marks(view_diagram(CHAIN), independent(CHAIN, "X1", "X3", at_min="X2"), labelled=True)
    assert marks.roles == {"X1": "a", "X3": "b", "X2": "at_min"}
    assert (marks.blocked, marks.lit, marks.notes) == ({"f2"}, set(), {"f2": "at its minimum"})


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
    assert list(view_names(bow)) == [
        "factor",
        "dag",
        "cdn",
        "districts",
        "starred",
        "moral",
        "junction",
        "projection",
        "mag",
        "pag",
    ]
    assert [region.label for region in view_diagram(bow, "districts").regions] == ["D1, not barren", "D2"]
    assert all(
        not view_diagram(empty, key).nodes for empty in (ADMG(), Bipartite()) for key in view_names(empty)
    )
    assert "<svg" in bow._repr_svg_()
    with pytest.raises(GraphError, match='no view "starred"'):
        view_diagram(CHAIN, "starred")
