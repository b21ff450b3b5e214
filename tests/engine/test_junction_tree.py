"""The junction tree against the enumerated table."""

import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

from cdn_core.engine.calibration import calibrate
from cdn_core.engine.junction_tree import factor_tree, junction_tree
from cdn_core.engine.projection import Projection
from cdn_core.engine.sum_product import log_normaliser, trace
from cdn_core.errors import TooWideError
from cdn_core.progress import watched_by


def logs_of(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def random_case(seed, spread=1.0):
    """Scopes, sizes, log tables with zeros, and masks. The first cell is always possible."""
    rng = np.random.default_rng(seed)
    sizes = {name: int(rng.integers(1, 5)) for name in "ABCDEFG"}
    scopes = [
        tuple(rng.permutation(list(sizes))[: rng.integers(4)].tolist()) for _ in range(rng.integers(12))
    ]
    tables = []
    for scope in scopes:
        shape = [sizes[name] for name in scope]
        tables.append(np.where(rng.random(shape) < 0.15, -np.inf, spread * rng.normal(size=shape)))
        tables[-1].flat[0] = 0
    masks = {name: np.r_[1.0, rng.integers(2, size=sizes[name] - 1)] for name in "ACF"}
    return scopes, sizes, tables, masks


def enumerated(scopes, sizes, tables, masks):
    cells = dict(zip(sizes, np.indices(sizes.values()), strict=True))
    pairs = [*zip(scopes, tables, strict=True), *(((v,), logs_of(mask)) for v, mask in masks.items())]
    return sum((t[tuple(cells[v] for v in scope)] for scope, t in pairs), np.zeros(list(sizes.values())))


def summed_to(logs, names, kept):
    axes = [list(names).index(name) for name in kept]
    moved = np.moveaxis(logs, axes, range(len(axes)))
    return special.logsumexp(moved.reshape(*moved.shape[: len(axes)], -1), axis=-1)


@pytest.mark.parametrize("spread", [1, 150, 700])
@pytest.mark.parametrize("small", [0, 30])
def test_marginals_and_normaliser(spread, small):
    for seed in range(30):
        scopes, sizes, tables, masks = random_case(seed, spread)
        prior = calibrate(junction_tree(scopes, sizes, small), tables)
        for evidence in (masks, {}):
            joint, found = enumerated(scopes, sizes, tables, evidence), prior.given(evidence)
            assert found.log_normaliser == pytest.approx(special.logsumexp(joint), abs=1e-9)
            for name, values in found.marginals().items():
                want = special.softmax(summed_to(joint, sizes, [name]))
                np.testing.assert_allclose(values, want, rtol=1e-9, atol=1e-280)


def test_cliques_are_maximal_and_those_of_a_variable_are_connected():
    for seed in range(60):
        scopes, sizes, _, _ = random_case(seed)
        tree = junction_tree(scopes, sizes)
        graph = nx.empty_graph(len(tree.cliques))
        graph.add_edges_from(tree.edges)
        assert not any(set(a) <= set(b) for a, b in itertools.permutations(tree.cliques, 2))
        for name in sizes:
            assert nx.is_tree(graph.subgraph(i for i, clique in enumerate(tree.cliques) if name in clique))


def test_a_batch_broadcasts():
    scopes, sizes, tables, _ = max(map(random_case, range(5)), key=lambda case: len(case[0]))
    batched = [np.stack([t, 2 * t], -1) if i % 2 else t[..., None] for i, t in enumerate(tables)]
    want = [special.logsumexp(enumerated(scopes, sizes, [t[..., k] for t in batched], {})) for k in (0, -1)]
    np.testing.assert_allclose(log_normaliser(junction_tree(scopes, sizes), batched), want)


def test_samples_follow_the_joint_table():
    for seed in range(8):
        scopes, sizes, tables, masks = random_case(seed, 0.3)
        want = 40_000 * special.softmax(enumerated(scopes, sizes, tables, masks)).ravel()
        found = calibrate(junction_tree(scopes, sizes), tables, masks)
        drawn = found.sample(40_000, np.random.default_rng(seed))
        cells = np.ravel_multi_index([drawn[name] for name in sizes], list(sizes.values()))
        counts = np.bincount(cells, minlength=want.size)
        assert not counts[want == 0].any()
        assert stats.chisquare(counts[want > 0], want[want > 0]).pvalue > 1e-3


def test_each_message_sums_the_tables_on_its_side():
    bipartite = 0
    for seed in range(30):
        scopes, sizes, tables, masks = random_case(seed)
        for tree in filter(None, [factor_tree(scopes, sizes), junction_tree(scopes, sizes)]):
            bipartite += tree.bipartite
            run, joint = trace(tree, tables, masks), enumerated(scopes, sizes, tables, masks)
            assert run.log_normaliser == pytest.approx(special.logsumexp(joint))
            assert len(run.messages) == 2 * len(tree.edges)
            for source, target, variables, values in run.messages:
                cut = nx.restricted_view(nx.Graph(tree.edges), [target], [])
                side = nx.node_connected_component(cut, source)
                own = [i for i, home in enumerate(tree.homes) if home in side]
                names = {v: sizes[v] for place in side for v in tree.cliques[place]}
                evidence = {v: mask for v, mask in masks.items() if tree.holders[v] in side}
                part = enumerated([scopes[i] for i in own], names, [tables[i] for i in own], evidence)
                np.testing.assert_allclose(values, summed_to(part, names, variables), atol=1e-12)
            for clique, belief in zip(tree.cliques, run.log_beliefs, strict=True):
                want = special.softmax(summed_to(joint, sizes, clique))
                np.testing.assert_allclose(special.softmax(belief), want, atol=1e-12)
    assert bipartite > 5


def test_projections_of_large_tables():
    rng = np.random.default_rng(0)
    table = rng.random((3, 40, 2, 5, 2, 3))
    for kept in itertools.product([False, True], repeat=table.ndim):
        want = table.sum(axis=tuple(np.flatnonzero(~np.array(kept))), keepdims=True)
        onto = Projection(table.shape, kept)
        np.testing.assert_allclose(onto.sum(table.ravel()), want.ravel())
        np.testing.assert_allclose(onto.multiply(table.ravel(), want.ravel()), (table * want).ravel())


def test_a_hopeless_tree_is_planned_and_refused():
    graph = nx.relabel_nodes(nx.random_regular_graph(6, 600, seed=0), str)
    tree = junction_tree(graph.edges, dict.fromkeys(graph, 2))
    with pytest.raises(TooWideError, match="too wide to answer exactly"):
        calibrate(tree, [np.zeros((2, 2))] * len(graph.edges), {})


def test_a_run_can_be_stopped():
    def stop():
        raise InterruptedError

    scopes, sizes, tables, masks = random_case(0)
    prior = calibrate(junction_tree(scopes, sizes), tables)
    for job in (prior.marginals, lambda: prior.given(masks), lambda: trace(prior.tree, tables, masks)):
        with watched_by(stop), pytest.raises(InterruptedError):
            job()
