"""An approximate answer's error covers the truth, and is not so large as to be useless."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from cdn_core import parse_graph
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.approximate import error_of
from cdn_core.models.checks.picture import claim_picture
from cdn_core.models.mixed.editing import default_marginal, with_marginal
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.random_model import random_model
from tests.oracles import ridges
from tests.oracles.mixed import INSTRUMENT, VERMA, gaussian_moments

NAMES = [f"V{index}" for index in range(7)]
PAIRS = [("V0", "V2"), ("V3", "V5")]
GRAPH = ADMG(NAMES, [*pairwise(NAMES), ("V1", "V4")], PAIRS)
POINTS = np.array([[0, 0], [1, 0.5], [-1, 1], [2, 2], [-2.5, -1], [6, 6], [-8, 3]])


def twins(seed):
    """A Gaussian model, and the same distribution in a form that has no closed-form route."""
    lines = random_model(GRAPH, rng=seed).marginals
    exact = MixedCDN(GRAPH, lines, [UnitCopula(pair, "gaussian", 0.5) for pair in PAIRS])
    single = {
        name: Experts(m.parents, [m.intercept], [m.weights], [m.scale], 0, 0) for name, m in lines.items()
    }
    return exact, MixedCDN(GRAPH, single, exact.copulas)


def test_simulation_errors_cover_the_truth_in_bulk_tails_and_conditionals():
    gaps, errors = [], []
    for seed in range(3):
        exact, twin = twins(seed)
        for ask in [
            lambda m: m.logpdf({"V4": POINTS[:, 0], "V6": POINTS[:, 1]}),
            lambda m: m.logpdf({"V1": POINTS[:, 0]}, given={"V6": 1.5}),
            lambda m: m.logpdf({"V6": POINTS[:, 0]}, above={"V4": 2}),
        ]:
            found, expected = ask(twin), ask(exact)
            assert not error_of(expected).any()
            gaps.append(np.abs(found - expected))
            errors.append(found.error)
    gaps, errors = np.array(gaps), np.array(errors)
    assert np.mean(gaps <= errors) >= 0.99
    assert np.all(gaps <= 2 * errors)
    assert np.median(errors) < 0.05


def test_net_errors_cover_the_truth_for_boxes_in_bulk_and_tails():
    # With one common parent, the probability of a box is a single integral over that parent.
    leaves, u = NAMES[1:], np.linspace(-40, 40, 16_001)
    covered = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        lines = {name: LinearGaussian(["V0"], 0, [rng.uniform(0.4, 1)], 1) for name in leaves}
        copies = {f"{name}'": LinearGaussian([name], 0, [1], 0.5) for name in leaves}
        graph = ADMG(directed=[(line.parents[0], name) for name, line in (lines | copies).items()])
        model = MixedCDN(graph, lines | copies)
        x = rng.normal(size=(6, 8)) + np.array([1, 1, 0, 0, -1, -3, -6, -12])
        found = model.logcdf(dict(zip(copies, x, strict=True)))
        means = np.array([line.weights for line in lines.values()]) * u
        logs = stats.norm.logcdf(x[:, :, None], means[:, None], np.hypot(1, 0.5)).sum(
            axis=0
        ) + stats.norm.logpdf(u)
        covered.append(np.abs(found - np.logaddexp.reduce(logs, axis=1) - np.log(u[1] - u[0])) <= found.error)
        assert np.median(found.error) < 0.1
    assert np.mean(covered) >= 0.99


def mixture_instrument():
    model = MixedCDN(INSTRUMENT)
    return with_marginal(model, "Y", default_marginal(model, "Y", "experts"))


@pytest.mark.parametrize(
    ("model", "a", "b", "query"),
    [
        (MixedCDN(VERMA), "B", "D", "pdf"),
        (MixedCDN(INSTRUMENT), "X", "Y", "cdf"),
        (MixedCDN(INSTRUMENT, {}, [UnitCopula(["X", "Y"], "gumbel", 4)]), "X", "Y", "pdf"),
        (mixture_instrument(), "Z", "Y", "pdf"),
    ],
)
def test_a_plot_grid_is_within_its_error_of_its_points_asked_alone(model, a, b, query):
    x, y = np.meshgrid(np.linspace(-3, 3, 128), np.linspace(3.5, -3, 120))
    grid = getattr(model, query)({a: x, b: y}, grid=True)
    assert grid.error.max() < 0.05 * grid.max()
    rng = np.random.default_rng(0)
    chosen = np.unravel_index(
        rng.choice(x.size, 100, p=np.ravel(np.sqrt(grid) / np.sqrt(grid).sum())), x.shape
    )
    alone = getattr(model, query)({a: x[chosen], b: y[chosen]})
    assert np.mean(np.abs(grid[chosen] - alone) <= grid[chosen].error + 1e-9) >= 0.99


@pytest.mark.parametrize("model", [MixedCDN(INSTRUMENT), twins(0)[1]])
def test_the_arrangement_of_the_points_does_not_choose_the_route(model):
    a, b = model.variables[-2:]
    x, y = np.meshgrid(np.linspace(-2, 2, 33), np.linspace(-2, 2, 33))
    as_grid, as_list = model.logpdf({a: x, b: y}), model.logpdf({a: x.ravel(), b: y.ravel()})
    np.testing.assert_allclose(np.ravel(as_grid), as_list, rtol=1e-9)


def test_a_narrow_peak_between_the_nodes_of_a_grid_is_not_missed():
    spike = Experts(["X"], [0, 0.37], [[1], [0]], [1, 0.03], 0, 0)
    model = MixedCDN(INSTRUMENT, {"Y": spike})
    y = np.linspace(-3, 3, 128)
    grid = model.pdf({"Z": np.linspace(-1, 1, 65)[:, None], "Y": y}, grid=True)
    np.testing.assert_allclose(grid[32], model.pdf({"Z": 0, "Y": y}), rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_simulated_quantiles_cover_the_truth(seed):
    exact, twin = twins(seed)
    mean, cov = gaussian_moments(exact)
    for q in ([0.001, 0.3, 0.5, 0.999], [1e-8]):
        found = twin.quantile("V6", q)
        assert np.all(np.abs(found - stats.norm(mean[6], np.sqrt(cov[6, 6])).ppf(q)) <= found.error)
        # A sample of 16,384 pins the bulk, but holds only 16 draws beyond one in a thousand.
        assert np.all(
            found.error < np.sqrt(cov[6, 6]) * np.where(np.abs(np.subtract(q, 0.5)) < 0.4, 0.06, 0.8)
        )
    found = twin.quantile("V2", 0.9, given={"V6": [0, 2]})
    assert np.all(np.abs(found - exact.quantile("V2", 0.9, given={"V6": [0, 2]})) <= found.error)


def test_lattice_quantiles_invert_the_cdf():
    model, q = MixedCDN(VERMA), np.array([1e-7, 0.01, 0.5, 0.999])
    found = model.quantile("D", q, given={"C": 1})
    assert found.error.max() < 1e-3
    below, above = (model.cdf({"D": found + side * found.error}, given={"C": 1}) for side in (-1, 1))
    assert np.all((below <= q) & (q <= above))


@pytest.mark.parametrize("grid", [False, True])
def test_a_large_batch_may_have_an_axis_of_two_points(grid):
    exact, general = twins(0)
    points = {"V3": np.linspace(-2, 2, 600), "V5": np.array([[0.0], [0.2]])}
    found = general.pdf(points, grid=grid)
    assert np.mean(np.abs(found - exact.pdf(points)) <= found.error) >= 0.99


@pytest.mark.parametrize(
    ("query", "hidden"), [("grid", 1), ("grid", 2), ("point", 2), ("point", 4), ("cdf", 2)]
)
def test_errors_cover_the_truth_on_narrow_ridges(query, hidden):
    found = [ridges.errors(query, ridge, hidden, seed) for ridge in ridges.RIDGES for seed in (1, 2)]
    true, stated = np.hstack(found)
    assert np.mean(true <= stated) >= 0.99
    assert np.median(stated) < 0.1


@pytest.mark.parametrize("scale", [1e-2, 1e-4, 1e-7])
@pytest.mark.parametrize("hidden", [1, 2, 3])
def test_a_spike_on_a_slope_is_found_or_its_error_is_unknown(scale, hidden):
    roots = {name: Experts([], [0], [[]], [1], 0, 0) for name in NAMES[:hidden]}
    spiked = Experts(roots, [0, 0], [[0] * hidden, [hidden**-0.5] * hidden], [1, scale], 0, 0)
    model = MixedCDN(ADMG(directed=[(name, "Y") for name in roots]), roots | {"Y": spiked})
    for y, grid in [(np.linspace(-2, 2, 40), True), (np.linspace(-2, 2, 40), False), (0.37, False)]:
        found = model.pdf({"Y": y}, grid=grid)
        truth = (stats.norm.pdf(y) + stats.norm.pdf(y, scale=np.hypot(1, scale))) / 2
        assert np.mean(np.abs(found - truth) <= found.error) >= 0.99
        assert scale < 1e-2 or np.isfinite(found.error).all()


@pytest.mark.parametrize(
    ("family", "theta"), [("clayton", 100), ("gumbel", 50), ("frank", -200), ("gaussian", 0.9995)]
)
def test_an_implied_independence_across_a_ridge_is_drawn_blank(family, theta):
    graph = parse_graph("dag { A -> B; A -> C; B -> D; A <-> C; B <-> C }")
    copulas = [UnitCopula(["B", "C"], family, theta), UnitCopula(["A", "C"], "gaussian")]
    picture = claim_picture(MixedCDN(graph, {}, copulas), ridges.IMPLIED)
    assert picture.gap.holds and picture.flat and not picture.rough
    assert (np.abs(picture.difference) <= picture.error).all()
