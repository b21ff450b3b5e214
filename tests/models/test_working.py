"""Every equation of a walk adds up to the engine's own number."""

import math

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from cdn_core.drawing.plot_windows import typical_point
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.graphs.graph import ADMG
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.ordinal import Ordinal
from cdn_core.models.working.cross_checks import compare
from cdn_core.models.working.network import possible_roots
from cdn_core.models.working.walk import walk
from tests.oracles.networks import CASES, on_edges


def check(found):
    equations = [equation for step in found.steps for equation in found.equations(step)]
    if found.trace.is_tree:
        equations += filter(None, map(found.conditional, found.trace.conditional_cdfs))
    written = [equation for equation in equations if equation.terms is not None]
    for equation in written:
        logs = [sum(each.log for each in term) for term in equation.terms]
        value = logsumexp(logs) if max(logs, default=-math.inf) > -math.inf else -math.inf
        assert len(logs) == equation.count
        assert_allclose(
            value - sum(each.log for each in equation.over), equation.left.log, rtol=1e-10, atol=1e-9
        )
    assert written
    assert_allclose(found.trace.log_value, found.model.logpdf(found.x), rtol=1e-10, atol=1e-10)


def drawn_point(model, rng):
    return model.sample(1, rng).astype(object).iloc[0].to_dict()


@pytest.mark.parametrize(("model", "point"), CASES.values(), ids=CASES)
def test_equations_hold_at_every_root_and_with_a_variable_marginalised(model, point):
    for root in point:
        check(walk(model, point, root))
        check(walk(model, {name: x for name, x in point.items() if name != root}))


@pytest.mark.parametrize("seed", range(40))
def test_equations_hold_on_random_cdns(seed):
    rng = np.random.default_rng(seed)
    names = list("ABCDEF")
    factors = [Sigmoid(rng.choice(names, rng.integers(1, 4), replace=False).tolist()) for _ in range(4)]
    model = CDN(factors, names, {name: Ordinal(3) for name in names if rng.random() < seed % 3 / 2})
    found = walk(model, drawn_point(model, rng))
    check(found)
    comparison = compare(found)
    assert comparison.agrees(float(comparison.brute_force.value), float(comparison.brute_force.value.error))


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("edges", [[], ["AB", "BC"], ["AB", "CD"], ["AB", "BC", "CD", "DA"]])
def test_equations_and_slow_routes_hold_on_mixed_models(edges, levels):
    graph = ADMG(list("ABCDE"), [("A", "B"), ("B", "E")], [tuple(edge) for edge in edges])
    model = random_model(graph, levels, rng=1)
    found = walk(model, drawn_point(model, 2))
    check(found)
    comparison, expected = compare(found), model.pdf(found.x)
    assert_allclose(float(comparison.brute_force.value), expected, rtol=1e-9)
    assert not comparison.agrees(1.0001 * float(expected))
    assert (comparison.sum_product is not None) == bool(levels and edges)
    if comparison.sum_product:
        assert_allclose(comparison.sum_product.mass, expected, rtol=1e-9)
    assert possible_roots(model) == sorted(set("".join(edges)))


def test_equations_hold_in_a_far_tail_where_brute_force_cannot_go():
    found = walk(on_edges(nx.path_graph(3)), {"X0": -40.0, "X1": 30.0, "X2": -40.0})
    check(found)
    assert compare(found).out_of_range


def test_the_typical_point_is_possible_when_the_modes_together_are_not():
    model = CDN([Table(["A", "B"], [[0, 0.3, 0.3], [0.2, 0, 0], [0.2, 0, 0]])])
    point, _ = typical_point(model)
    assert model.pdf({name: int(level) for name, level in point.items()}) > 0
