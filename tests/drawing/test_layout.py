import math
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

from cdn_core.drawing.layout import place, rescaled
from cdn_core.drawing.scene import scene_of
from cdn_core.drawing.spacing import PANE, clutter
from cdn_core.errors import GraphError
from cdn_core.graphs.graph import ADMG, Bipartite
from cdn_core.graphs.views import own_diagram


def random_admg(count, seed, stem="V", arcs=0.3):
    rng = np.random.default_rng(seed)

    def pairs(how_many):
        ends = np.sort(rng.integers(count, size=(int(how_many), 2)))
        return [(f"{stem}{one}", f"{stem}{other}") for one, other in ends if one != other]

    return ADMG([f"{stem}{i}" for i in range(count)], pairs(1.3 * count), pairs(arcs * count))


def random_cdn(count, seed, largest=3):
    rng = np.random.default_rng(seed)
    names = [f"X{i}" for i in range(count)]
    scopes = [rng.choice(names, rng.integers(1, largest + 1), replace=False).tolist() for _ in names]
    return Bipartite(names, {f"φ{i}": scope for i, scope in enumerate(scopes)})


def bidirected(graph):
    return ADMG(bidirected=[(str(one), str(other)) for one, other in graph.edges])


def overlapping(graph, positions):
    figures = scene_of(own_diagram(graph, positions)).figures.values()
    return [
        (one.node.id, other.node.id)
        for one, other in combinations(figures, 2)
        if all(
            abs(one.node.position[i] - other.node.position[i]) < one.half[i] + other.half[i] for i in (0, 1)
        )
    ]


def clutter_of(graph):
    positions = place(graph)
    index = {name: number for number, name in enumerate(positions)}
    links = np.array([[index[name] for name in edge] for edge in (*graph.directed, *graph.bidirected)])
    return clutter(np.array(list(positions.values())), np.full((len(index), 2), 20.0), links)


GRAPHS = [
    *(random_admg(count, count) for count in (2, 5, 9, 20, 150)),
    *(random_admg(count, count, "Systolic blood pressure ") for count in (6, 30)),
    *(random_cdn(count, count, largest) for count in (3, 8, 40) for largest in (2, 3)),
    bidirected(nx.complete_graph(9)),
    bidirected(nx.star_graph(60)),
    ADMG([f"血圧{i}" for i in range(30)]),
    Bipartite(factors={f"f{i}": ("A", "B") for i in range(6)}),
]


@pytest.mark.parametrize("graph", GRAPHS)
def test_everything_is_placed_the_same_each_time_and_nothing_overlaps(graph):
    positions = place(graph)
    assert list(positions) == [*graph.nodes, *getattr(graph, "factors", ())]
    assert positions == place(graph)
    assert overlapping(graph, positions) == []


def test_an_empty_graph_has_no_positions():
    assert place(ADMG()) == place(Bipartite()) == rescaled({}) == {}


@pytest.mark.parametrize("seed", range(6))
def test_the_arrows_of_a_connected_graph_all_point_one_way(seed):
    graph = random_admg(14, seed, arcs=0.2)
    graph = graph.subgraph(max(nx.connected_components(nx.Graph(graph.directed)), key=len))
    positions = place(graph)
    steps = np.array([np.subtract(positions[head], positions[tail]) for tail, head in graph.directed])
    assert (steps > 0).all(axis=0).any()


@pytest.mark.parametrize(
    "graph",
    [
        ADMG(directed=[(str(one), str(other)) for one, other in nx.balanced_tree(2, 3).edges]),
        ADMG(directed=[("X", "M"), ("M", "Y"), ("X", "Y")]),
        ADMG(directed=[("A", "X"), ("A", "M"), ("B", "M"), ("B", "Y"), ("X", "Y")]),
        bidirected(nx.cycle_graph(7)),
        bidirected(nx.grid_2d_graph(4, 5)),
        bidirected(nx.path_graph(30)),
    ],
)
def test_simple_planar_graphs_have_no_crossings_and_no_edge_through_a_node(graph):
    assert clutter_of(graph) == 0


def test_clutter_counts_a_crossing_and_a_pierced_node():
    halves = np.full((4, 2), 20.0)
    square = np.array([[0, 0], [200, 200], [0, 200], [200, 0]], dtype=float)
    row = np.array([[0, 0], [200, 0], [100, 5], [100, 200]], dtype=float)
    assert clutter(square, halves, np.array([[0, 1], [2, 3]])) == 1
    assert clutter(square, halves, np.array([[0, 2], [1, 3]])) == 0
    assert clutter(row, halves, np.array([[0, 1]])) == 3


def test_a_short_chain_is_a_row_with_its_factors_halfway():
    positions = place(Bipartite(factors={"f": ("X", "Y"), "g": ("Y", "Z")}))
    steps = {tuple(np.subtract(positions[b], positions[a])) for a, b in pairwise("XfYgZ")}
    assert steps == {(75, 0)}


@pytest.mark.parametrize("graph", [ADMG(map(str, range(40))), ADMG(directed=pairwise(map(str, range(40))))])
def test_loose_nodes_and_long_chains_take_the_shape_of_the_pane(graph):
    width, height = np.ptp(list(place(graph).values()), axis=0)
    assert 1.1 < width / height < 2.6


def test_three_dozen_long_names_stay_legible_in_the_pane():
    graph = random_admg(36, 1, "TGFBR.", arcs=0)
    scene = scene_of(own_diagram(graph, place(graph)))
    size = np.ptp([figure.node.position for figure in scene.figures.values()], axis=0) + np.array([140, 40])
    assert min(figure.label.size for figure in scene.figures.values()) * (PANE / size).min() > 7


@pytest.mark.parametrize("graph", [random_admg(12, 3), random_cdn(10, 4)])
def test_known_positions_stay_and_newcomers_find_room(graph):
    known = {name: (x + 0.25, y) for name, (x, y) in list(place(graph).items())[::2]}
    positions = place(graph, known | {"gone": (0, 0)})
    assert known.items() <= positions.items()
    assert "gone" not in positions
    assert overlapping(graph, positions) == []


def test_foreign_units_are_rescaled_and_keep_their_order():
    foreign = {"A": (-2.2, -1.5), "B": (1.4, -1.5), "C": (-0.3, -0.1), "D": (-2.2, 1.6), "E": (1.4, 1.6)}
    ours = rescaled(foreign)
    for axis in (0, 1):
        assert sorted(ours, key=lambda n: ours[n][axis]) == sorted(foreign, key=lambda n: foreign[n][axis])
    assert 100 < min(math.dist(*pair) for pair in combinations(ours.values(), 2)) < 140
    assert rescaled(ours) == ours


@pytest.mark.parametrize(
    "points",
    [
        [(1, 1)] * 5,
        [(0, 0), (0, 1), (0, 2)],
        [(0, 0), (1e-300, 0), (0, 1e-300)],
        [(-1e308, 0), (1e308, 0), (0, 1e308)],
        [(0, 0), (0, 0), (1, 1), (1.001, 1)],
    ],
)
def test_degenerate_positions_come_out_apart(points):
    positions = rescaled({f"V{i}": point for i, point in enumerate(points)})
    assert overlapping(ADMG(list(positions)), positions) == []


def test_a_position_must_be_finite():
    with pytest.raises(GraphError, match="'A' must be two finite numbers"):
        place(ADMG(["A"]), {"A": (math.nan, 0)})
