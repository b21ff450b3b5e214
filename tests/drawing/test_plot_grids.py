"""Plot grids against SciPy, and against the models' own public queries."""

import numpy as np
import pytest
from scipy import stats

from cdn_core import CDN, Copula, Gaussian, Minimum, Table, parse_graph, random_model
from cdn_core.drawing.plot_grids import (
    cdf_difference,
    empirical,
    is_singular,
    marginal_grid,
    marginal_variables,
    margins_of,
    pieces_of,
    seeded_draws,
    shared_windows,
    summed_margins,
    tabulate,
    windows_and_margins,
)
from cdn_core.drawing.plot_windows import Window, plot_order, sampled_windows, windows_of
from cdn_core.errors import QueryError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.models.approximate import Approximate
from cdn_core.models.axis import Axis
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.ordering import stochastic_order
from cdn_core.models.ordinal import Ordinal

COV = [[1.0, 1.2], [1.2, 4.0]]
PAIR = CDN([Gaussian(["X", "Y"], mean=[1, -2], cov=COV)])
X, Y = Axis("X", np.linspace(-2, 4, 7)), Axis("Y", np.linspace(-6, 2, 5))
ARROWS = MixedCDN(
    parse_graph("dag { X -> Y <- Z }"),
    {
        "X": LinearGaussian((), 0.0, (), 1.0),
        "Z": LinearGaussian((), 0.0, (), 1.0),
        "Y": LinearGaussian(("X", "Z"), 1.0, (2.0, -1.0), 0.5),
    },
)


def axes_of(model, names, condition, size=64):
    return [window.axis(name, size) for name, window in windows_of(model, names, condition).items()]


@pytest.mark.parametrize(("scale", "query"), [("pdf", "pdf"), ("log", "logpdf"), ("cdf", "cdf")])
def test_rows_follow_the_second_axis(scale, query):
    points = np.stack(np.meshgrid(X.points, Y.points), axis=-1)
    grid = tabulate(PAIR, [X, Y], {}, scale)
    assert grid.values == pytest.approx(
        getattr(stats.multivariate_normal([1, -2], COV), query)(points), abs=1e-4
    )
    assert grid.error == 0


def test_marginals_are_whole_although_the_grid_is_cut_off():
    along_x, along_y = margins_of(PAIR, tabulate(PAIR, [X, Y], {}), {})
    assert along_x.values == pytest.approx(stats.norm(1, 1).pdf(X.points))
    assert along_y.values == pytest.approx(stats.norm(-2, 2).pdf(Y.points))


def test_ordinal_axes_go_by_index_even_when_levels_are_numerals():
    pmf = np.array([[0.1, 0.2], [0.3, 0.05], [0.15, 0.2]])
    model = CDN([Table(["A", "B"], pmf)], ordinal={"A": Ordinal([1, 2, 3])})
    axes = axes_of(model, ["A", "B"], {})
    assert tabulate(model, axes, {}).values == pytest.approx(pmf.T)
    assert tabulate(model, axes, {}, "cdf").values == pytest.approx(pmf.cumsum(0).cumsum(1).T)


def test_tied_variables_get_their_cdf_and_the_reason():
    model = CDN([Minimum(["X", "Y"])])
    grid = tabulate(model, [X, Y], {})
    assert is_singular(model) and not is_singular(PAIR) and "no joint density" in grid.singular
    assert grid.values == pytest.approx(stats.gumbel_r.cdf(np.minimum(X.points, Y.points[:, None])))


def test_an_integral_states_an_error_that_holds():
    model = MixedCDN(parse_graph("dag { Z -> X -> Y  X <-> Y }"))
    (axis,) = axes_of(model, ["Y"], {}, 16)
    grid = tabulate(model, [axis], {})
    hidden = np.linspace(-8, 8, 161)
    dense = model.pdf({"Y": axis.points[:, None, None], "X": hidden[:, None], "Z": hidden}).sum((1, 2)) * 0.01
    assert 0 < np.abs(grid.values - dense).max() <= grid.error < 0.01


def test_cells_without_an_error_estimate_are_counted_apart():
    class Rough(CDN):
        def log_conditional(self, *arguments, **options):
            logs = super().log_conditional(*arguments, **options)
            return Approximate(logs, np.where(logs < -5, np.inf, 0.01))

    grid = tabulate(Rough(PAIR.factors), [X], {})
    assert grid.unknown == pytest.approx(2 / 7)
    assert grid.error == pytest.approx(0.01 * stats.norm.pdf(0), rel=0.01)


def test_a_pole_does_not_take_the_whole_colour_scale():
    model = CDN([Copula(["X", "Y"], "clayton", 2, [stats.uniform(), stats.uniform()])])
    grid = tabulate(model, [Axis(name, np.linspace(0.002, 1, 128)) for name in "XY"], {})
    assert 3 < grid.range[1] < grid.values.max() / 4


@pytest.mark.parametrize(
    ("model", "condition", "truth"),
    [
        (PAIR, {}, stats.norm(-2, 2)),
        (PAIR, {"X": Value(21.0)}, stats.norm(22, 1.6)),
        (CDN([Gaussian(["Y"], mean=1e6, cov=[[1e-6]])]), {}, stats.norm(1e6, 1e-3)),
        (ARROWS, {}, stats.norm(1, 5.25**0.5)),
        (ARROWS, {"X": Value(10.0)}, stats.norm(21, 1.25**0.5)),
    ],
)
def test_a_window_fits_the_conditional_distribution(model, condition, truth):
    window = windows_of(model, ["Y"], condition)["Y"]
    assert truth.cdf(window.high) - truth.cdf(window.low) > 0.99
    assert window.high - window.low < 8 * truth.std()
    assert not window.heavy_tailed


@pytest.mark.parametrize("df", [0.5, 1.0])
def test_heavy_tails_leave_room_for_the_body(df):
    window = windows_of(CDN([Copula(["X", "Y"], marginals=[stats.t(df)] * 2)]), ["X"], {})["X"]
    assert window.heavy_tailed
    assert 2 < window.high / stats.t(df).ppf(0.75) < 25


def test_a_window_moves_seldom_during_a_drag_and_never_loses_the_body():
    window, ranges = None, set()
    for mean in np.linspace(0, 6, 61):
        window = windows_of(CDN([Gaussian(["X"], mean=mean)]), ["X"], {})["X"].steadied(window)
        ranges.add((window.low, window.high))
        assert window.low < mean - 1.6 and mean + 1.6 < window.high
    assert len(ranges) <= 5
    assert window.loose


def test_an_impossible_condition_is_named():
    model = CDN([Copula(["X", "Y"], marginals=[stats.uniform(), stats.norm()])])
    with pytest.raises(QueryError, match="X = 2 has zero probability"):
        windows_of(model, ["Y"], {"X": Value(2.0)})


def test_sampled_windows_centre_on_the_median_or_the_mode():
    windows = sampled_windows(CDN([Gaussian(["X"], mean=7), Table(["A"], [0.1, 0.1, 0.8])]), ["X", "A"])
    assert windows["X"].middle == pytest.approx(7, abs=0.2)
    assert windows["A"].middle == 2


def test_the_default_pair_is_adjacent_and_observed():
    graph = parse_graph("dag { A; U [latent]; U -> B; U -> C; D <-> C }")
    assert set(plot_order(graph)[:2]) == {"C", "D"}
    assert plot_order(graph, ["D"])[:2] == ["D", "C"]
    assert plot_order(graph)[-1] == "U"


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_glide_with_a_parameter(family):
    factor = default_factor(family, ["X", "Y"], {"X": 3, "Y": 3} if family == "table" else {})
    nudged = factor.with_parameters([1.01 * one.value + 0.001 for one in factor.parameters()])
    before, after = (seeded_draws(CDN([one]), ["X"], 400, {})["X"] for one in (factor, nudged))
    assert np.mean(np.abs(after - before) > 0.2) < 0.05


@pytest.mark.parametrize("condition", [{"B": Value(1.0)}, {"B": AtMost(0.0), "D": Interval(0.5, np.inf)}])
@pytest.mark.parametrize("name", ["A", "C"])
def test_conditional_samples_of_part_of_a_mixed_model_follow_its_cdf(condition, name):
    model = random_model(parse_graph("dag { A <-> B <-> C <-> D  C <-> E  A <-> E }"), rng=1)
    (axis,) = axes_of(model, [name], condition)
    heights = empirical(axis, seeded_draws(model, [name], 4000, condition)[name], "cdf")[1]
    assert heights == pytest.approx(tabulate(model, [axis], condition, "cdf").values, abs=0.03)


def test_the_pieces_cdfs_multiply_to_the_joint():
    model = CDN([*PAIR.factors.values(), Copula(["Y", "X"], "clayton", 2)])
    cdfs = [tabulate(piece.model, [X, Y], {}, "cdf").values for piece in pieces_of(model, ["X", "Y"])]
    assert cdfs[0] * cdfs[1] == pytest.approx(tabulate(model, [X, Y], {}, "cdf").values)


def test_a_conditional_marginal_holds_its_other_parents():
    assert marginal_variables(ARROWS, "Y", ["Y", "Z"]) == ("Z", "Y")
    grid = marginal_grid(ARROWS, [X, Y], {"X": 0.0, "Z": 3.0}, "pdf")
    assert grid.values == pytest.approx(stats.norm(2 * X.points - 2, 0.5).pdf(Y.points[:, None]))


def test_the_difference_of_two_sets_cdfs_vanishes_at_their_crossing():
    model = CDN([Gaussian(["A", "B", "C"]), Gaussian(["D", "E", "F"], cov=4 * np.eye(3))])
    ordering = stochastic_order(model, ["A", "B", "C"], ["D", "E", "F"])
    windows = shared_windows(model, ordering, {})
    assert all(window.low < t < window.high for window, t in zip(windows, ordering.crossing, strict=True))
    x, y = (Axis("t", np.array([t, t + 1])) for t in ordering.crossing[:2])
    gaps = cdf_difference(model, ordering, x, y, {})
    point = np.add(ordering.crossing, [1, 0, 0])
    assert gaps[0] == pytest.approx(
        [0, stats.norm.cdf(point).prod() - stats.norm.cdf(point / 2).prod()], abs=1e-9
    )


@pytest.mark.parametrize("span", [(-6, 3), (-2.1, -2), (50, 60), (-1e9, 1e9)])
def test_a_window_is_the_same_whichever_one_the_search_starts_from(span):
    given = stats.norm(-2 + 1.2 * (0.5 - 1), np.sqrt(4 - 1.2**2))
    found = windows_of(PAIR, ["Y"], {"X": Value(0.5)}, {"Y": Window(*span, 0, span)})["Y"]
    assert found.body == pytest.approx(given.ppf([0.05, 0.95]), abs=1e-3)


def test_each_grid_is_normalised_for_its_own_condition():
    model = CDN([Gaussian(["X", "Y"], cov=COV), Gaussian(["X", "Z"]), Gaussian(["W"])])
    point = np.array(0.5)
    conditions = {"X": Value(point)}, {"X": AtMost(point)}, {"Z": Value(point)}, {"X": Interval(-1, point)}
    for point[()] in 0.5, 1.5, 0.5:
        for condition in conditions:
            for name in "YW":
                axis = Axis(name, np.linspace(-2, 2, 5))
                joint = model.log_event({name: axis.role(), **condition})
                expected = np.exp(joint - model.log_event(condition))
                assert tabulate(model, [axis], condition).values == pytest.approx(expected)


@pytest.mark.parametrize("shift", [0, 0.4, 3, 40])
@pytest.mark.parametrize("sd", [0.001, 0.6, 1, 5])
@pytest.mark.parametrize("condition", [{}, {"Y": Value(0.3)}, {"Y": Interval(0, np.inf)}])
def test_earlier_windows_change_neither_the_windows_nor_the_margins(shift, sd, condition):
    def chain(shift, sd):
        pair = Gaussian(["X", "Y"], [shift, 0], [[sd**2, 0.7 * sd], [0.7 * sd, 1]])
        return CDN([pair, default_factor("gumbel", ["Y", "Z"])])

    before, model = windows_of(chain(0, 1), ["X", "Z"], condition), chain(shift, sd)
    windows, known = windows_and_margins(model, ["X", "Z"], condition, before, 128)
    assert len(known) == 2 or (shift, sd) != (0.4, 1)
    for name, wanted in windows_of(model, ["X", "Z"], condition).items():
        found, close = windows[name], 0.005 * (wanted.high - wanted.low)
        assert [found.low, *found.body, found.high] == pytest.approx(
            [wanted.low, *wanted.body, wanted.high], abs=close
        )
    for axes in before, windows:
        grid = tabulate(model, [window.axis(name, 128) for name, window in axes.items()], condition)
        both = margins_of(model, grid, condition, known), margins_of(model, grid, condition)
        for found, wanted in zip(*both, strict=True):
            assert found.values == pytest.approx(wanted.values, rel=1e-12)


@pytest.mark.parametrize("scale", ["pdf", "log"])
def test_a_drafts_marginals_are_summed_only_while_the_grid_holds_the_mass(scale):
    axes, summed = [Axis.between("X", -3.2, 3.2, 64), Axis.between("Y", -7, 7, 64)], []
    for mean in np.arange(0, 3, 0.25):
        model = CDN([Gaussian(["X", "Y"], mean=[mean, 1], cov=[[1, 1.2], [1.2, 4]])])
        margins = summed_margins(tabulate(model, axes, {}, scale))
        summed.append(bool(margins))
        for margin, (loc, sd) in zip(margins, [(mean, 1), (1, 2)], strict=False):
            x = margin.axes[0].points
            assert np.abs(margin.values - stats.norm.pdf(x, loc, sd)).sum() * (x[1] - x[0]) < 0.01
    assert summed == [True] * 4 + [False] * 8
    assert summed_margins(tabulate(CDN([Gaussian(["X", "Y"])]), axes, {}, "cdf")) == []


@pytest.mark.parametrize("names", ["XY", "YX"])
def test_a_drafts_marginals_are_not_summed_across_a_ridge_thinner_than_a_cell(names):
    axes, summed = [Axis(name, np.linspace(-3.5, 3.5, 64)) for name in names], []
    for sd in 1, 0.3, 0.1:
        model = CDN([Gaussian(["X", "Y"], cov=[[1, 0.99 * sd], [0.99 * sd, sd**2]])])
        summed.append(bool(summed_margins(tabulate(model, axes, {}))))
    assert summed == [True, False, False]
