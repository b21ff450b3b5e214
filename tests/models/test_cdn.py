import itertools
import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cdn_core.errors import CDNError, ModelError, QueryError, SingularError, TooWideError
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.log_tables import log_tables
from cdn_core.factors.minimum import Minimum
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.models import measure
from cdn_core.models.approximate import Approximate, error_of
from cdn_core.models.cdn import CDN
from cdn_core.models.graphical_gumbel import graphical_gumbel
from cdn_core.models.ordinal import Ordinal
from tests.oracles.networks import CASES, GRADES, VALUES, normal, on_edges, table

LOOP, HYBRID = CASES["loop"][0], CASES["hybrid"][0]


def test_one_gaussian_factor_has_the_textbook_conditionals():
    model, x = CDN([normal("A", "B", 0.6)]), np.array([-30.0, -1, 0.5, 30])
    conditional = stats.norm(0.6 * 2, 0.8)
    assert_allclose(model.logpdf({"A": x}, given={"B": 2}), conditional.logpdf(x))
    assert_allclose(model.logcdf({"A": x}, given={"B": 2}), conditional.logcdf(x), atol=1e-14)
    assert_allclose(model.log_probability({"A": (x, None)}, given={"B": 2}), conditional.logsf(x), atol=1e-14)


def test_a_density_integrates_to_the_cdf_under_every_kind_of_condition():
    conditions = {"given": {"B": 0.3}, "above": {"C": 0.5}, "between": {"D": (-1, 0.7)}}
    x = np.linspace(-8, 1, 2001)
    area = np.trapezoid(LOOP.pdf({"A": x}, **conditions), x)
    assert_allclose(area, LOOP.cdf({"A": 1}, **conditions), rtol=1e-5)


def test_a_rectangle_is_the_alternating_sum_of_its_corners():
    sides = {"A": (-0.5, 1), "B": (0, 2), "C": (-1, 0.5), "D": (0.2, 3)}
    corners = itertools.product(*(((low, -1), (high, 1)) for low, high in sides.values()))
    total = sum(
        np.prod([s for _, s in c]) * LOOP.cdf(dict(zip(sides, [x for x, _ in c], strict=True)))
        for c in corners
    )
    assert_allclose(LOOP.probability(sides), total)


def test_a_rectangle_in_the_upper_tail_does_not_cancel():
    model = CDN([normal("A", "B"), normal("A", "C")])
    assert_allclose(model.log_probability({"A": (30, None)}), np.log(2) + stats.norm.logsf(30))


def test_ordinal_masses_are_those_of_the_maximum_of_the_tables():
    factors = [table("AB", 1), table("BC", 2), table("CA", 3)]
    expected = np.zeros((3, 3, 3))
    for (ab, p), (bc, q), (ca, r) in itertools.product(*(list(np.ndenumerate(f.pmf)) for f in factors)):
        expected[max(ab[0], ca[1]), max(ab[1], bc[0]), max(bc[1], ca[0])] += p * q * r
    model = CDN(factors)
    assert_allclose(model.pdf(dict(zip("ABC", np.indices((3, 3, 3), sparse=True), strict=True))), expected)
    assert_allclose(model.pdf({"A": 0}, above={"B": 0}), expected[0, 1:].sum() / expected[:, 1:].sum())


def test_one_variable_can_hang_on_a_table_and_on_cutpoints():
    model = CDN([Table(["A"], [0.2, 0.3, 0.5]), Gaussian(["A"])], ordinal={"A": GRADES})
    assert_allclose(
        model.cdf({"A": ["low", "mid", "high"]}), [0.2, 0.5, 1] * stats.norm.cdf([0.1, 1.2, np.inf])
    )


def test_a_variable_without_a_factor_is_standard_normal():
    model = CDN(variables=["A", "B"], ordinal={"B": Ordinal(4)})
    assert_allclose(model.pdf({"A": 1, "B": 2}), stats.norm.pdf(1) / 4)


def test_the_empty_model_and_the_empty_query():
    assert CDN().pdf({}) == 1
    assert CDN().sample(3).shape == (3, 0)
    assert LOOP.cdf({}, given={"A": 0}) == 1
    assert LOOP.pdf({"A": []}, given={"B": 0}).shape == (0,)


def test_infinite_points():
    assert LOOP.cdf({"A": [-np.inf, np.inf]}).tolist() == [0, 1]
    assert LOOP.pdf({"A": [-np.inf, np.inf], "B": 0}).tolist() == [0, 0]


@pytest.mark.parametrize(("model", "point"), CASES.values(), ids=CASES)
def test_a_frame_of_samples_is_a_batch_of_points(model, point):
    frame = model.sample(5, rng=0)
    assert_allclose(model.logpdf(frame), [model.logpdf(row) for _, row in frame.iterrows()])


def test_a_large_frame_is_read_by_rows(monkeypatch):
    frame = HYBRID.sample(50, rng=0).drop(columns="D")
    whole = HYBRID.logpdf(frame, given={"D": 0})
    monkeypatch.setattr("cdn_core.models.model.MAX_CELLS", 21)
    assert_allclose(HYBRID.logpdf(frame, given={"D": 0}), whole)
    assert_allclose(HYBRID.logpdf(frame, given={"D": np.zeros(50)}), whole)
    frame.loc[33, "A"] = np.nan
    with pytest.raises(QueryError, match="A is NaN in row 33"):
        HYBRID.logpdf(frame)


def test_a_grid_equals_its_points_in_a_row():
    model = on_edges(nx.complete_graph(7))
    x, y = np.linspace(-2, 3, 30)[:, None], np.linspace(-40, 3, 20)
    given = {f"X{i}": 1.0 for i in range(2, 7)}
    flat = dict(zip(("X0", "X1"), (a.ravel() for a in np.broadcast_arrays(x, y)), strict=True))
    assert_allclose(model.logpdf({"X0": x, "X1": y}, given=given).ravel(), model.logpdf(flat, given=given))


def test_chunks_change_nothing(monkeypatch):
    roles = {"A": Value(np.linspace(-2, 2, 9)[:, None]), "B": Interval(-1, np.arange(7.0)), "C": AtMost(1)}
    factors = list(LOOP.factors.values())
    value, gradients = measure.log_measure_gradient(factors, roles)
    monkeypatch.setattr(measure, "CHUNK_ENTRIES", 20)
    assert_allclose(measure.log_measure(factors, roles), value)
    for chunked, whole in zip(measure.log_measure_gradient(factors, roles)[1], gradients, strict=True):
        assert_allclose(chunked, whole)


def test_memory_does_not_grow_with_the_points(monkeypatch):
    model, x = on_edges(nx.path_graph(30)), np.zeros(30_000)
    monkeypatch.setattr(measure, "CHUNK_ENTRIES", 2**17)
    tracemalloc.start()
    model.logpdf(dict.fromkeys(model.variables, x))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 29 * 4 * x.nbytes / 2


def test_gradients_chain_to_a_parameter():
    roles = {"A": Value([0.1, 2.0]), "B": Interval(0, 1), "C": Value(0.3)}
    rest, step = [Sigmoid(["B", "C"]), normal("C", "A"), Sigmoid(["Z"])], 1e-6
    ends = [normal("A", "B", 0.3 + step), normal("A", "B", 0.3 - step)]
    _, gradients = measure.log_measure_gradient([normal("A", "B", 0.3), *rest], roles)
    by_tables = (gradients[0] * np.subtract(*log_tables(ends, roles))).sum(axis=(0, 1))
    assert_allclose(
        by_tables, np.subtract(*(measure.log_measure([f, *rest], roles) for f in ends)), rtol=1e-6
    )


def test_a_long_chain_of_independent_pairs():
    model, x = on_edges(nx.path_graph(10_000), r=0), -3.0
    inner = np.log(2) + stats.norm.logpdf(x) + stats.norm.logcdf(x)
    assert_allclose(model.logpdf(dict.fromkeys(model.variables, x)), 9998 * inner + 2 * stats.norm.logpdf(x))


def test_components_that_cancel_may_be_too_wide():
    wide = on_edges(nx.complete_graph(30))
    model = CDN([*wide.factors.values(), normal("A", "B"), normal("B", "X0")])
    given = dict.fromkeys(wide.variables, 0.0)
    assert_allclose(model.pdf({"A": 1}, given=given), stats.norm.pdf(1))
    with pytest.raises(TooWideError, match="width 29"):
        model.pdf({"B": 1}, given=given)


def test_a_work_limit_holds_only_inside_its_block():
    points = dict.fromkeys("ABCD", np.zeros(1000))
    with measure.work_limit(1000), pytest.raises(TooWideError, match="fewer points"):
        LOOP.pdf(points)
    assert LOOP.pdf(points).shape == (1000,)


def test_numbers_name_the_levels_when_all_names_are_numbers():
    model = CDN([Table(["Q"], [0.2, 0.3, 0.5])], ordinal={"Q": Ordinal([1, 2, 3])})
    assert_allclose(model.pdf(pd.DataFrame({"Q": [1, 3]})), [0.2, 0.5])
    assert_allclose(model.pdf({"Q": ["1", 2.0]}), [0.2, 0.3])
    assert HYBRID.pdf({"B": 1}) == HYBRID.pdf({"B": "mid"})


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda m: m.pdf({"a": 0}), 'no variable named "a". Did you mean "A"'),
        (lambda m: m.pdf({"A": [0, np.nan]}), "A is NaN at position 1"),
        (lambda m: m.pdf({"A": 0}, given={"D": None}), "D is NaN"),
        (lambda m: m.pdf({"B": pd.Series(["low", None])}), "B has a missing value"),
        (lambda m: m.pdf({"A": "high"}), "A needs numbers"),
        (lambda m: m.pdf({"B": "huge"}), "B has no level 'huge'.*low, mid"),
        (lambda m: m.pdf({"C": 0.5}), "C has no level 0.5"),
        (lambda m: m.pdf({"C": -1}), "C has no level -1"),
        (lambda m: m.pdf({"A": 0}, at_most={"A": 1}), "A has two roles, in the points and in at_most"),
        (lambda m: m.pdf({"A": [0, 1], "D": [0, 1, 2]}), r"A has shape \(2,\) and D has shape \(3,\)"),
        (lambda m: m.pdf([0, 1]), "map names to values"),
        (lambda m: m.probability({"A": 1}), "A needs a pair"),
        (lambda m: m.probability({"A": (2, 1)}), "low end of A is above"),
        (lambda m: m.pdf({"A": 0}, above={"B": ["low", "high"]}), "B > high has zero probability"),
        (lambda m: m.pdf({"A": 0}, between={"D": (1, 1)}), "1 < D ≤ 1 has zero probability"),
        (lambda m: m.sample(5, at_most={"D": -np.inf}), "D ≤ -inf has zero probability"),
        (lambda m: m.sample(5, given={"D": [0, 1]}), "one point"),
        (lambda m: m.sample(-1), "whole number"),
        (lambda m: m.quantile("A", 1.5), "between 0 and 1"),
        (lambda m: m.quantile("A", 0.5, given={"A": 0}), "two roles"),
    ],
)
def test_bad_queries_are_named(ask, words):
    with pytest.raises(QueryError, match=words):
        ask(HYBRID)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: CDN(normal("A", "B")), "list of factors"),
        (lambda: CDN(["A"]), "not a factor"),
        (lambda: CDN({"A": normal("A", "B")}), "both a factor and a variable"),
        (lambda: CDN([table("AB", 0), Table(["B"], [0.5, 0.5])]), "B has 3 levels, but 2 in the table φ2"),
        (lambda: CDN(ordinal={"A": GRADES}), "not a variable"),
        (lambda: Ordinal(["a", "a"]), "listed twice"),
        (lambda: Ordinal("abc"), "list of names"),
        (lambda: Ordinal(3, [1, 0]), "2 finite, rising cutpoints"),
    ],
)
def test_bad_models_are_named(build, words):
    with pytest.raises(CDNError, match=words):
        build()


def test_a_model_is_a_value():
    HYBRID.pdf({"A": 0}, given={"B": 1})
    copy = pickle.loads(pickle.dumps(HYBRID))
    assert copy == HYBRID != LOOP
    assert hash(copy) == hash(HYBRID)
    renamed = HYBRID.renamed({"B": "<b>", "φ1": "f"})
    assert list(renamed.factors) == ["f", "φ2", "φ3"]
    assert renamed.pdf({"<b>": "mid"}) == HYBRID.pdf({"B": "mid"})
    assert "<svg" in renamed._repr_svg_()


def test_a_density_is_refused_exactly_when_its_values_tie():
    model = CDN([Minimum(["A", "B"]), Minimum(["B", "C"])])
    for query in ({"x": {"A": 0, "B": 1}}, {"x": {"A": 0}, "given": {"B": 1}}):
        with pytest.raises(SingularError, match="A and B share a minimum factor"):
            model.pdf(**query)
    gumbel = stats.gumbel_r
    assert_allclose(model.pdf({"A": 0, "C": 1}), gumbel.pdf(0) * gumbel.pdf(1))
    assert_allclose(model.pdf({"B": 1}), gumbel.pdf(1, loc=np.log(2)))
    assert_allclose(model.cdf({"A": 0, "B": 1}), gumbel.cdf(0) * gumbel.cdf(1))
    assert_allclose(model.cdf({"B": [-0.1, 0]}, given={"A": 0}), [0, gumbel.cdf(0)])


def test_a_graphical_gumbel_is_the_limit_of_soft_ones():
    scopes = {"f": ["A", "B"], "g": ["B", "C", "D"]}
    hard = graphical_gumbel(scopes, loc=[0, 1], scale=2)
    assert_allclose(hard.logcdf(VALUES), -np.exp(-0.4 / 2) - np.exp(-(0.2 - 1) / 2))
    assert_allclose(graphical_gumbel(hard.graph, [0, 1], 2, eta=1e-3).cdf(VALUES), hard.cdf(VALUES))
    with pytest.raises(ModelError, match="each of the 2 factors"):
        graphical_gumbel(scopes, loc=[0, 1, 2])


def test_a_factors_accuracy_reaches_the_answer():
    cov = [[1, 0.5, -0.3, 0.1], [0.5, 1, 0.2, -0.2], [-0.3, 0.2, 1, 0.3], [0.1, -0.2, 0.3, 1]]
    model = CDN([Gaussian(list("ABCD"), cov=cov)])
    found = model.cdf(VALUES)
    expected = stats.multivariate_normal(cov=cov, abseps=1e-8, releps=1e-8, seed=0).cdf(list(VALUES.values()))
    assert isinstance(found, Approximate)
    assert abs(found - expected) <= found.error + 1e-7
    assert error_of(model.cdf({"A": 0, "B": 0})) == 0 == error_of(model.quantile("A", 0.3))
    assert 0 < error_of(model.quantile("A", 0.3, at_most={"B": 0, "C": 0, "D": 0})) < 0.01
    assert error_of(model.cdf({"A": 0}, at_most={"B": 0, "C": 0, "D": 0})) > 0


def test_an_approximate_array_keeps_its_errors():
    values = Approximate([1.0, 2.0], [0.1, 0.3])
    assert values[0].error == 0.1
    assert values.reshape(2, 1).error.shape == (2, 1)
    assert pickle.loads(pickle.dumps(values)).error.tolist() == [0.1, 0.3]
    assert type(values + 1) is np.ndarray
    assert repr(values) == "[1. 2.] ± 3e-01"
    assert f"{values[1]:.1f}" == "2.0"
