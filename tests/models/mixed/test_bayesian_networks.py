"""Discrete mixed models on the junction tree: whole, narrowed, or refused."""

import itertools

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.engine import junction_tree


def network(arrows, sizes, arcs=(), seed=0):
    rng, graph = np.random.default_rng(seed), cdn.ADMG(list(sizes), list(map(tuple, arrows)), arcs)
    marginals = {}
    for name, size in sizes.items():
        parents = graph.parents(name)
        pmf = rng.dirichlet(np.full(size, 3), [sizes[parent] for parent in parents])
        marginals[name] = cdn.ProbabilityTable(parents, [str(k) for k in range(size)], pmf)
    return cdn.MixedCDN(graph, marginals)


def married(count):
    """Every two roots have a child, so the moral graph joins all the roots."""
    roots = [f"R{i}" for i in range(count)]
    arrows = [(root, a + b) for a, b in itertools.combinations(roots, 2) for root in (a, b)]
    return network(arrows, dict.fromkeys([*roots, *(child for _, child in arrows)], 2))


@pytest.mark.parametrize("limit", [None, 150])
@pytest.mark.parametrize("arcs", [[], [("A", "D"), ("B", "C")]])
def test_beliefs_and_samples_against_the_joint_table(arcs, limit, monkeypatch):
    sizes = {"A": 2, "B": 3, "C": 2, "D": 3, "E": 2, "F": 2, "G": 2}
    model = network(["AB", "CD", "BE", "DE", "AF", "CF", "AG", "EG"], sizes, arcs)
    cells = dict(zip(sizes, np.indices(sizes.values(), sparse=True), strict=True))
    want = model.pdf(cells) * (cells["E"] == 1) * (cells["B"] > 0)
    want /= want.sum()
    if limit:
        monkeypatch.setattr(junction_tree, "MAX_CELLS", limit)
    conditions = {"given": {"E": 1}, "above": {"B": 0}}
    beliefs = model.beliefs(**conditions)
    assert beliefs.exact
    for axis, name in enumerate(sizes):
        np.testing.assert_allclose(beliefs[name].probabilities, np.einsum(want, range(7), [axis]))
    rows = model.sample(30_000, rng=0, **conditions).to_numpy()
    counts = np.bincount(np.ravel_multi_index(rows.T, want.shape), minlength=want.size).reshape(want.shape)
    assert stats.chisquare(counts[want > 0], 30_000 * want[want > 0]).pvalue > 1e-3


def test_barren_variables_narrow_a_network_that_is_too_wide():
    model, given = married(30), {"R0R1": 1, "R1R2": 0, "R3": 1}
    assert not model.network.tables.tree.fits
    beliefs = model.beliefs(given)
    for name in [*model.variables[::15], "R1", "R0R2", "R2R3"]:
        assert beliefs[name]["1"] == pytest.approx(given.get(name) or model.pdf({name: 1}, given))


def test_a_query_that_stays_too_wide_is_refused():
    model = married(30)
    given = dict.fromkeys(model.variables[30:], 0)
    for ask in (
        model.beliefs,
        model.pdf,
        lambda x: model.sample(1, given=x),
        lambda x: model.pdf({"R0": 0}, x),
    ):
        with pytest.raises(cdn.TooWideError, match=r"too wide to answer exactly.*R\d"):
            ask(given)


def test_a_wide_batch_stays_exact():
    model = married(16)
    given = dict.fromkeys(model.variables[16:], 0)
    found = model.pdf({"R0": np.arange(400) % 2}, given)
    assert not isinstance(found, cdn.Approximate)
    np.testing.assert_allclose(found[:2], model.beliefs(given)["R0"].probabilities)


def test_thousands_of_observed_children():
    children = [f"C{i}" for i in range(3001)]
    noisy = cdn.ProbabilityTable(["H"], ["0", "1"], [[0.99, 0.01], [0.01, 0.99]])
    marginals = {"H": cdn.ProbabilityTable([], ["0", "1"], [0.5, 0.5])} | dict.fromkeys(children, noisy)
    model = cdn.MixedCDN(cdn.ADMG(list(marginals), [("H", child) for child in children]), marginals)
    given = {child: i % 2 for i, child in enumerate(children)}
    assert model.beliefs(given)["H"]["0"] == pytest.approx(0.99)
    assert model.pdf({"H": 0}, given) == pytest.approx(0.99)
