"""Cards keep clear of one another, and what they print and draw is the belief."""

import re
from itertools import combinations
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.drawing.card_faces import BeliefHistory
from cdn_core.drawing.cards import TYPE_SIZE, best_stretch, card_of, cards_of, with_cards
from cdn_core.drawing.labels import text_width
from cdn_core.drawing.scene import scene_of
from cdn_core.drawing.svg import to_svg
from cdn_core.graphs.views import own_diagram
from tests.oracles.mixed import inclusion_exclusion, random_admg


def spread(diagram, levels):
    cards = cards_of(diagram, levels)
    return with_cards(diagram, cards, best_stretch(diagram, cards))


@pytest.mark.parametrize("count", [1, 2, 3, 8, 40])
@pytest.mark.parametrize("scatter", [0, 40, 600])
def test_cards_leave_room_for_arrowheads_wherever_the_nodes_were(count, scatter):
    rng = np.random.default_rng(count)
    graph = random_admg(count, rng, arrows=min(0.6, 2 / count), arcs=0)
    levels = {
        name: tuple("x" * rng.integers(1, 30) + str(k) for k in range(rng.integers(14)))
        for name in graph.nodes
    }
    diagram = spread(own_diagram(graph, {name: scatter * rng.random(2) for name in graph.nodes}), levels)
    for one, other in combinations(diagram.nodes, 2):
        assert (np.abs(np.subtract(one.position, other.position)) - one.card - other.card).max() > 20
    scene = scene_of(diagram)
    for edge in diagram.edges:
        head = scene.figures[edge.target].node
        assert 0 < (np.abs(np.subtract(scene.curve(edge)[2], head.position)) - head.card).max() < 1.6


@pytest.mark.parametrize("count", [1, 2, 10, 11, 67])
def test_rows_stay_within_their_card_and_apart(count):
    card = card_of("V", tuple(f"a very long name that begins like all the others {k}" for k in range(count)))
    assert len({row.text for row in card.rows}) == count
    for row in card.rows:
        x, y, width, height = row.box
        assert (np.abs([(x, y), (x + width, y + height)]) <= card.half).all()
        assert x + TYPE_SIZE * text_width(row.text) < row.track.x
    for one, other in combinations([row.box for row in card.rows], 2):
        assert abs(one.x - other.x) >= one.width or abs(one.y - other.y) >= one.height - 0.11


def test_bars_are_the_posterior_over_the_one_before_the_latest_evidence():
    model = cdn.random_model(cdn.parse_graph("dag { A -> C <- B; A <-> B }"), 3, np.random.default_rng(1))
    joint = np.einsum("".join(model.variables) + "->ABC", inclusion_exclusion(model))
    given = [
        cdn.Condition("C", "value", model.levels["C"][2]),
        cdn.Condition("B", "at_most", model.levels["B"][1]),
    ]
    faces = BeliefHistory(model).faces(given)
    now, before = joint[:, :2, 2].sum(axis=1), joint[:, :, 2].sum(axis=1)
    assert faces.of["A"].numbers == tuple(f"{p:.3f}" for p in now / now.sum())
    assert faces.of["A"].before == pytest.approx(before / before.sum(), abs=1e-4)
    assert faces.of["C"].numbers == ("0", "0", "1")
    assert (faces.outline, faces.accuracy, list(faces.given)) == ("before B ≤ 1", "", ["C"])

    figure = fromstring(to_svg(spread(own_diagram(model.graph), model.levels), beliefs=faces))
    assert {*faces.of["A"].numbers, "Dashed: before B ≤ 1."} <= set(figure.itertext())


def test_a_curve_is_the_density_on_its_axis_even_far_from_where_it_was():
    model = cdn.CDN([cdn.Gaussian(["X", "Y"], cov=[[1, 0.8], [0.8, 1]])])
    faces = BeliefHistory(model).faces([cdn.Condition("X", "value", 6)])
    curve, plot = faces.of["Y"], faces.cards["Y"].plot
    assert (curve.summary, faces.of["X"].summary) == ("mean 4.80, sd 0.60", "= 6")
    assert [float(tick.replace("−", "-")) for tick in curve.ticks] == list(curve.span)
    assert curve.span[0] < -3 and curve.span[1] > 6
    for path, law in ((curve.path, stats.norm(4.8, 0.6)), (curve.before, stats.norm())):
        across, down = np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", path), dtype=float)[1:-1].T
        x = np.interp(across, [plot.x, plot.x + plot.width], curve.span)
        assert 1 - (down - plot.y) / plot.height == pytest.approx(
            law.pdf(x) / stats.norm.pdf(0, 0, 0.6), abs=0.02
        )


def test_an_arc_clears_the_card_between_its_ends():
    graph = cdn.parse_graph("dag { A -> B -> C; A <-> C }")
    scene = scene_of(diagram := spread(own_diagram(graph, {"A": (0, 0), "B": (120, 0), "C": (240, 0)}), {}))
    start, control, end = np.array(scene.curve(next(e for e in diagram.edges if e.kind == "bidirected")))
    t, middle = np.linspace(0, 1, 200)[:, None], scene.figures["B"].node
    points = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
    assert (np.abs(points - middle.position) > middle.card).any(axis=1).all()
