"""The trace, the conditionals of its backward pass, and the slow routes shown beside it."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cdn_core.errors import QueryError, TooWideError
from cdn_core.factors.table import Table
from cdn_core.graphs.graph import ADMG
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.working.cross_checks import brute_force, latent_sum_product
from cdn_core.models.working.messages import trace
from cdn_core.models.working.network import network_at
from tests.oracles.networks import CASES, VALUES, on_edges

every_case = pytest.mark.parametrize(("model", "point"), CASES.values(), ids=CASES)
TREES = ["tree", "forest", "ordinal tree", "hybrid"]


@every_case
def test_one_pass_gives_every_conditional_cdf(model, point):
    frame = model.sample(50, rng=0)
    for x in (frame, point, {name: point[name] for name in "ABD"}):
        for name, found in model.conditional_cdfs(x).items():
            rest = {other: x[other] for other in x if other != name}
            assert_allclose(found, model.cdf({name: x[name]}, given=rest), rtol=1e-9)


def test_conditional_cdfs_in_the_far_tail_and_on_a_grid():
    model = on_edges(nx.cycle_graph(4), r=0.9)
    x = {"X0": np.linspace(-25, 5, 30)[:, None], "X1": np.linspace(-20, 9, 40), "X2": -18.0, "X3": 0.0}
    expected = model.cdf({"X2": -18.0}, given={name: x[name] for name in ("X0", "X1", "X3")})
    assert_allclose(model.conditional_cdfs(x)["X2"], expected, rtol=1e-8, atol=1e-300)


def test_conditional_cdfs_refuse_impossible_values():
    model = CDN([Table(["A", "B"], [[0.5, 0], [0.5, 0]])])
    with pytest.raises(QueryError, match="B = 1 has zero probability"):
        model.conditional_cdfs({"A": 1, "B": 1})


@every_case
def test_trace_and_brute_force_reach_the_density(model, point):
    network = network_at(model, point)
    found = trace(network)
    assert_allclose(found.log_value, model.logpdf(point))
    assert_allclose(brute_force(network).value, model.pdf(point), rtol=1e-10)
    assert found.conditional_cdfs == pytest.approx(model.conditional_cdfs(point))
    assert sorted(found.order) == sorted(point)
    assert sum(cluster.cost for cluster in found.clusters) == found.cost
    assert_allclose(sum(c.log_entries[()] for c in found.clusters if not c.scope), found.log_value)
    assert sorted(name for c in found.clusters for name in c.factors) == sorted(model.all_factors)


def by_the_formulas(message, sent, tables):
    """mu and lambda from the message's inputs, as the module's docstring gives them."""
    inputs = [sent[name, message.source] for name in message.inputs]
    if message.from_variable:
        mus = [m.mu for m in inputs]
        lows = [m.mu if m.log_mu_below is None else math.exp(m.log_mu_below) for m in inputs]
        return math.prod(mus), sum(m.lam * math.prod(lows[:j] + mus[j + 1 :]) for j, m in enumerate(inputs))
    entries = {frozenset(wrt): math.exp(log) for wrt, log in tables[message.source].items()}
    low = lam = 0.0
    for chosen in itertools.product((False, True), repeat=len(inputs)):
        subset = frozenset(itertools.compress(message.inputs, chosen))
        weight = math.prod(m.mu if m.source in subset else m.lam for m in inputs)
        low, lam = low + weight * entries[subset], lam + weight * entries[subset | {message.target}]
    return low if message.log_mu_below is None else low + lam, lam


@pytest.mark.parametrize("case", TREES)
@pytest.mark.parametrize("root", "ABCD")
def test_every_message_follows_from_earlier_ones(case, root):
    model, point = CASES[case]
    found, sent = trace(network_at(model, point), root), {}
    for message in found.forward + found.backward:
        assert_allclose((message.mu, message.lam), by_the_formulas(message, sent, found.tables), atol=1e-14)
        sent[message.source, message.target] = message
    assert len(sent) == 2 * sum(len(factor.variables) for factor in model.factors.values())
    assert next(iter(found.roots)) == root
    assert_allclose(sum(found.roots.values()), found.log_value)
    for name, cdf in found.conditional_cdfs.items():
        assert_allclose(
            math.exp(sum(m.log_mu - m.log_mu_limit for m in sent.values() if m.target == name)), cdf
        )


def test_a_loop_has_clusters_until_a_bound_cuts_it():
    model = CASES["loop"][0]
    found = trace(network_at(model, VALUES), "A")
    assert (found.is_tree, found.width, found.forward) == (False, 2, ())
    cut = network_at(model, {"A": 0, "B": 1}, at_most={"C": 0, "D": 1})
    found = trace(cut, "B")
    assert_allclose(found.roots["B"] + found.tables["φ3"][()], found.log_value)
    assert_allclose(brute_force(cut).value, math.exp(found.log_value))
    with pytest.raises(QueryError, match="C does not"):
        trace(cut, "C")


@pytest.mark.parametrize("levels", [None, 3])
def test_a_mixed_cdn_is_traced_through_its_copulas(levels):
    model = random_model(ADMG(directed=[("D", "A")], bidirected=[("A", "B"), ("B", "C")]), levels, rng=0)
    point = model.sample(1, rng=0)
    network = network_at(model, point)
    found = trace(network, "B")
    assert_allclose(found.roots["B"] + found.log_rest, model.logpdf(point))
    assert_allclose(brute_force(network).value, model.pdf(point), rtol=1e-9)
    with pytest.raises(QueryError, match="give D"):
        network_at(model, point[["A", "B", "C"]])


@pytest.mark.parametrize("case", ["ordinal tree", "ordinal loop"])
def test_sum_product_reaches_the_same_mass_with_more_work(case):
    model, point = CASES[case]
    found = latent_sum_product(model, point)
    assert_allclose(found.mass, model.pdf(point))
    assert found.sum_product.multiplications > found.derivative_sum_product.multiplications
    assert_allclose(latent_sum_product(model, {"B": 1}).mass, model.pdf({"B": 1}))


def test_operation_counts_on_two_tables_of_one_variable():
    found = latent_sum_product(CDN([Table(["A"], [0.2, 0.3, 0.5])] * 2), {"A": 1})
    assert (found.sum_product.multiplications, found.sum_product.additions) == (9 + 3, 6 + 2)
    assert (found.derivative_sum_product.multiplications, found.derivative_sum_product.additions) == (3, 2)


def test_the_slow_routes_refuse_what_they_cannot_do():
    chain = on_edges(nx.path_graph(40))
    with pytest.raises(TooWideError, match="terms"):
        brute_force(network_at(chain, dict.fromkeys(chain.variables, 0)))
    with pytest.raises(QueryError, match="unlike A and D"):
        latent_sum_product(*CASES["hybrid"])
