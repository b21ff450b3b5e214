import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from cdn_core.drawing.diagram import Diagram, Edge, Marks, Node, edge_id
from cdn_core.drawing.labels import ENLARGEMENTS, half_size, label_of
from cdn_core.drawing.scene import scene_of
from cdn_core.drawing.spacing import enlarged_half_sizes
from cdn_core.errors import GraphError


def row(*names, step=120):
    return [Node(name, name, "variable", (step * place, 0)) for place, name in enumerate(names)]


def points_along(scene, edge):
    start, control, end = map(np.array, scene.curve(edge))
    share = np.linspace(0, 1, 101)[:, None]
    return (1 - share) ** 2 * start + 2 * share * (1 - share) * control + share**2 * end


def test_only_a_directed_edge_has_an_id_that_depends_on_its_direction():
    assert Edge("B", "A", "bidirected").id == edge_id("bidirected", "A", "B")
    assert edge_id("directed", "A", "B") != edge_id("directed", "B", "A")
    assert edge_id("plain", 'a", "b', "c") != edge_id("plain", "a", 'b", "c')


def test_a_diagram_refuses_repeated_ids_and_loose_ends():
    with pytest.raises(GraphError, match="id of its own"):
        Diagram(row("A", "A"))
    with pytest.raises(GraphError, match="no node 'B'"):
        Diagram(row("A"), [Edge("A", "B", "plain")])


@pytest.mark.parametrize(
    "name", ["X12", "Age", "Age at first diagnosis of the disease", "血圧" * 30, "w" * 200]
)
def test_a_label_keeps_the_whole_name_and_fits_its_node(name):
    label = label_of(name)
    assert "".join(label.lines) + label.subscript == name
    width, height = scene_of(Diagram(row(name))).figures[name].half
    assert label.width <= 2 * width
    assert label.height <= 2 * height


@pytest.mark.parametrize("angle", np.linspace(0, 2 * math.pi, 23))
def test_the_rim_of_a_pill_is_one_radius_from_its_axis(angle):
    far = Node("B", "B", "variable", (200 * math.cos(angle), 200 * math.sin(angle)))
    edge = Edge("Blood pressure", "B", "plain")
    scene = scene_of(Diagram([*row("Blood pressure"), far], [edge]))
    (x, y), (width, height) = scene.curve(edge)[0], scene.figures["Blood pressure"].half
    assert math.hypot(max(0, abs(x) - (width - height)), y) == pytest.approx(height)


@pytest.mark.parametrize("kind", ["directed", "bidirected"])
def test_an_edge_goes_round_a_node_in_its_way(kind):
    edge = Edge("A", "C", kind)
    scene = scene_of(Diagram(row("A", "B", "C"), [edge]))
    assert np.hypot(*(points_along(scene, edge) - (120, 0)).T).min() > 22


@pytest.mark.parametrize("ends", [("A", "C"), ("C", "A")])
@pytest.mark.parametrize("names", ["AC", "ABC"])
def test_an_arc_lies_clear_of_the_arrow_on_the_same_pair(names, ends):
    arrow, arc = Edge("A", "C", "directed"), Edge(*ends, "bidirected")
    scene = scene_of(Diagram(row(*names), [arc, arrow]))
    assert math.dist(scene.along(arrow), scene.along(arc)) > 20


def test_a_functions_label_keeps_off_its_edges():
    nodes = [Node("A", "A", "variable", (0, -75)), Node("f", "f", "function", (0, 0))]
    scene = scene_of(Diagram(nodes, [Edge("f", "A", "plain")]))
    assert scene.figures["f"].label_at[1] > 0


def test_type_grows_in_a_wide_drawing_but_only_where_there_is_room():
    names = [f"Variable {number}" for number in range(12)]
    assert scene_of(Diagram(row(*names[:2], step=200))).enlarged == 1
    assert scene_of(Diagram(row(*names, step=200))).enlarged == 1.8
    assert scene_of(Diagram(row(*names, step=100))).enlarged == 1


@pytest.mark.parametrize(
    ("gap", "pairs", "small"), [(10, 10, 20), (20, 1, 2), (10, 11, 200), (30, 1, 200), (150, 3, 0)]
)
def test_in_a_large_drawing_a_few_cramped_nodes_alone_stay_small(gap, pairs, small):
    nodes = row(*(f"Variable {number}" for number in range(100, 300)), step=600)
    width = 2 * half_size(label_of(nodes[0].label), "variable")[0]
    for pair in range(pairs):
        nodes[2 * pair + 1] = replace(nodes[2 * pair + 1], position=(1200 * pair + width + gap, 0))
    figures = list(scene_of(Diagram(nodes)).figures.values())
    assert [each.label.size < 15 * 1.8 for each in figures] == [place < small for place in range(200)]
    assert all(each.half == half_size(each.label, "variable") for each in figures)
    for left, right in pairwise(figures):
        assert right.node.position[0] - left.node.position[0] >= left.half[0] + right.half[0] + 8


def test_sizes_at_all_enlargements_are_those_of_each_label():
    shapes = "variable", "function", "factor", "clique"
    nodes = [Node(name, name, shape, (0, 0)) for name in ("X1", "Age at first diagnosis") for shape in shapes]
    found = enlarged_half_sizes(nodes)
    for size in ENLARGEMENTS:
        expected = [half_size(label_of(node.label, node.shape, size), node.shape) for node in nodes]
        assert np.array_equal(found[size], expected)


def test_nodes_on_one_spot_can_still_be_measured():
    edges = [Edge("A", "B", "directed"), Edge("A", "B", "bidirected")]
    scene = scene_of(Diagram(row("A", "B", step=0), edges))
    assert np.isfinite([scene.curve(edge) for edge in edges]).all()


@pytest.mark.parametrize("angle", np.linspace(0, 2 * math.pi, 17))
def test_badges_keep_off_the_arrowheads_and_each_other(angle):
    far = Node("B", "B", "variable", (150 * math.cos(angle), 150 * math.sin(angle)))
    edges = [Edge("B", "A", "directed"), Edge("A", "B", "bidirected")]
    scene = scene_of(Diagram([*row("A"), far], edges))
    tips = scene.curve(edges[0])[2], scene.curve(edges[1])[0]
    role, blocker = scene.places(Marks({"A": "value"}, blocked=frozenset("A"))).badges["A"].values()
    assert min(math.dist(spot, tip) for spot in (role, blocker) for tip in tips) > 11
    assert math.dist(role, blocker) >= 17
