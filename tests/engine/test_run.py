import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from cdn_core.engine.backward import backward, draw_entries
from cdn_core.engine.plan import grid_cost, plan
from cdn_core.engine.run import blocks, evaluate, padded, run
from cdn_core.types import Plain
from tests.oracles.polynomial import at_point, log_coefficient, random_tables

BATCHES = {"point": [()], "few": [(3,), ()], "many": [(700,)], "grid": [(), (30, 1), (40,), (30, 40)]}


@pytest.mark.parametrize("batches", BATCHES.values(), ids=BATCHES)
@pytest.mark.parametrize(("spread", "zeros"), [(1, 0), (1, 0.3), (70, 0), (250, 0.2), (5000, 0.1)])
def test_run_equals_the_expanded_polynomial(batches, spread, zeros):
    for seed in range(12):
        scopes, intervals, tables = random_tables(seed, spread, batches, zeros)
        found = run(plan(scopes, intervals), tables)
        for flat in np.random.default_rng(seed).integers(found.size, size=min(found.size, 3)):
            index = np.unravel_index(flat, found.shape)
            expected = log_coefficient(scopes, intervals, at_point(scopes, tables, index))
            assert_allclose(found[index], expected, rtol=1e-12, atol=1e-11)


@pytest.mark.parametrize("spread", [30, 100, 200, 400])
def test_every_point_of_a_rescaled_batch_equals_its_run_in_logarithms(spread):
    for seed in range(6):
        scopes, intervals, tables = random_tables(seed, spread, [(300,)], 0.1)
        steps = plan(scopes, intervals)
        alone = [run(steps, at_point(scopes, tables, (i,))) for i in range(300)]
        assert_allclose(run(steps, tables), alone, rtol=1e-12, atol=1e-11)


@pytest.mark.parametrize(
    "batches", [*list(BATCHES.values())[1:], [(200_000,)]], ids=[*list(BATCHES)[1:], "blocks"]
)
@pytest.mark.parametrize("spread", [1, 60, 120])
def test_plain_tables_among_logs_give_the_same_answer(batches, spread):
    for seed in range(1 if batches[0] == (200_000,) else 8):
        scopes, intervals, tables = random_tables(seed, spread, batches, 0)
        steps = plan(scopes, intervals)
        mixed = [
            Plain(np.exp(t), t.min(), t.max()) if slot % 3 < 2 and np.abs(t).max() < 700 else t
            for slot, t in enumerate(tables)
        ]
        assert_allclose(run(steps, mixed), run(steps, tables), rtol=1e-12, atol=1e-11)


def test_the_only_live_term_may_be_far_below_its_tables_largest_entry():
    first = np.tile([[0.0], [-1e6]], 5000)
    second = np.tile([[0.0], [-np.inf]], 5000)
    assert_allclose(run(plan((("x",), ("x",))), [first, second]), -1e6)


@pytest.mark.parametrize(("spread", "zeros"), [(1, 0), (60, 0.05), (1000, 0.1)])
def test_a_plan_staged_for_a_grid_gives_the_same_answer(spread, zeros):
    names, intervals = "xyabcde", frozenset("ab")
    scopes = tuple((a, b) for i, a in enumerate(names) for b in names[:i])
    grid = tuple((40 if "x" in scope else 1, 50 if "y" in scope else 1) for scope in scopes)
    rng = np.random.default_rng(0)
    shapes = [(2, 2, *batch) for batch in grid]
    tables = [np.where(rng.random(s) < zeros, -np.inf, rng.normal(0, spread, s)) for s in shapes]
    plain, staged = plan(scopes, intervals), plan(scopes, intervals, grid=grid)
    assert grid_cost(staged, grid) < grid_cost(plain, grid) / 3
    found = run(staged, tables)
    assert_allclose(found, run(plain, tables), rtol=1e-12, atol=1e-10)
    for index in [(0, 0), (7, 31), (39, 2)]:
        assert_allclose(found[index], log_coefficient(scopes, intervals, at_point(scopes, tables, index)))


@pytest.mark.parametrize("points", [1, 400])
def test_a_hub_of_a_thousand(points):
    tables = np.random.default_rng(0).normal(size=(1000, 2, 2, points)) * 20
    found = run(plan(tuple(("hub", str(i)) for i in range(1000))), list(tables))
    expected = tables[:, 0, 1].sum(axis=0) + logsumexp(tables[:, 1, 1] - tables[:, 0, 1], axis=0)
    assert_allclose(found, expected, rtol=1e-11, atol=1e-10)


@pytest.mark.parametrize("spread", [1, 500])
def test_large_tables_that_share_many_axes(spread):
    names = tuple("abcdefg")
    scopes, intervals = (names, names[::-1], names[2:]), frozenset("be")
    tables = [np.random.default_rng(len(s)).normal(0, spread, (2,) * len(s) + (300,)) for s in scopes]
    expected = log_coefficient(scopes, intervals, at_point(scopes, tables, (7,)))
    steps = plan(scopes, intervals)
    assert_allclose(run(steps, tables)[7], expected)
    assert_allclose(backward(steps, tables)[1][1].reshape(-1, 300).sum(axis=0), 1)


@pytest.mark.parametrize("batches", BATCHES.values(), ids=BATCHES)
@pytest.mark.parametrize(("spread", "zeros"), [(1, 0), (2, 0.3), (400, 0.1)])
def test_a_gradient_is_the_share_of_the_terms_through_an_entry(batches, spread, zeros):
    for seed in range(8):
        scopes, intervals, tables = random_tables(seed, spread, batches, zeros)
        value, gradients = backward(plan(scopes, intervals), tables)
        assert_allclose(value, run(plan(scopes, intervals), tables), atol=1e-11)
        index = tuple(length - 1 for length in value.shape)
        point, slot = at_point(scopes, tables, index), seed % len(scopes)
        for entry, log in np.ndenumerate(point[slot]):
            only = np.full(point[slot].shape, -np.inf)
            only[entry] = log
            part = log_coefficient(scopes, intervals, [*point[:slot], only, *point[slot + 1 :]])
            expected = np.exp(part - value[index]) if part > -np.inf else 0
            assert_allclose(gradients[slot][entry + index], expected, rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("seed", range(10))
def test_drawn_entries_have_their_shares_and_form_terms(seed):
    scopes, intervals, tables = random_tables(seed, 1, [()])
    steps = plan(scopes, intervals)
    taken = draw_entries(steps, tables, 20_000, np.random.default_rng(0))
    for entries, gradient in zip(taken, backward(steps, tables)[1], strict=True):
        flat = (1 << np.arange(len(entries))[::-1]) @ entries
        assert_allclose(np.bincount(flat, minlength=gradient.size) / 20_000, gradient.ravel(), atol=0.02)
    for name in steps.order:
        powers = sum(e[s.index(name)] for s, e in zip(scopes, taken, strict=True) if name in s)
        assert (powers >= 1).all() if name in intervals else (powers == 1).all()


def test_no_points_and_no_tables():
    assert run(plan((("x",), ("x",))), [np.zeros((2, 0)), np.zeros(2)]).shape == (0,)
    assert run(plan(()), []) == 0
    assert evaluate(plan(()), (), [], []) == []


@pytest.mark.parametrize(("batch", "most"), [((7,), 3), ((5, 9), 4), ((5, 9), 20), ((2, 3, 4), 0), ((), 1)])
def test_blocks_cover_each_point_once(batch, most):
    seen = np.zeros(padded(batch, 1))
    for block in blocks(batch, most):
        assert seen[block].size <= max(most, 1)
        seen[block] += 1
    assert (seen == 1).all()
