"""Points and parameters in the forms in which people have them."""

import numpy as np
import pandas as pd
import pytest

import cdn_core as cdn
from cdn_core.factors import log_tables

PAIR = cdn.CDN([cdn.Gaussian(["X", "Y"], cov=[[1, 0.5], [0.5, 1]])])
GRAPH = cdn.parse_graph("dag { A -> B -> C; A <-> C }")


def test_a_table_of_all_the_variables_may_have_other_columns():
    frame = PAIR.sample(3, rng=0)
    wider = frame.assign(id=["a", "b", "c"])
    np.testing.assert_array_equal(PAIR.logpdf(wider), PAIR.logpdf(frame))
    assert PAIR.logpdf(wider.iloc[0]) == pytest.approx(PAIR.logpdf(frame)[0])
    with pytest.raises(cdn.QueryError, match='"y"'):
        PAIR.logpdf(frame.rename(columns={"Y": "y"}))


@pytest.mark.parametrize(
    "x", [np.ma.array([1, 2], mask=[0, 1]), np.array([1 + 2j]), np.array(["2020"], "datetime64[Y]")]
)
def test_what_only_casts_to_a_number_is_refused(x):
    with pytest.raises(cdn.QueryError, match="X"):
        PAIR.logpdf({"X": x})


@pytest.mark.parametrize(
    "model",
    [
        cdn.CDN([cdn.Table(["A", "C"], np.full((3, 3), 1 / 9))]),
        cdn.CDN([cdn.Gaussian(["A", "C"])], ordinal={"A": cdn.Ordinal(3), "C": cdn.Ordinal(3)}),
        cdn.random_model(GRAPH, 3, rng=0),
    ],
)
def test_any_number_bounds_numbered_levels(model):
    mass = model.pdf({"A": [0, 1, 2], "C": 1})
    bounds = [-1, -0.5, 0, 0.5, 1.9, 7]
    expected = [mass[np.arange(3) <= bound].sum() for bound in bounds]
    np.testing.assert_allclose(model.probability({"A": (None, bounds), "C": (0.5, 1.5)}), expected)
    assert model.cdf({"A": -1, "C": 2}) == 0
    assert model.probability({"A": (-1, 2)}) == pytest.approx(1)
    with pytest.raises(cdn.QueryError, match=r"no level 0\.5"):
        model.pdf({"A": 0.5})


def test_labelled_parameters_follow_their_labels():
    frame = pd.DataFrame({"X": [0.0, 1, 5], "Y": [10.0, 30, 20]})
    labelled = cdn.Gaussian(["Y", "X"], frame.mean(), frame.cov())
    assert labelled == cdn.Gaussian(["Y", "X"], [20, 2], frame[["Y", "X"]].cov().to_numpy())


def test_an_approximate_number_rounds():
    assert round(cdn.Approximate(0.256, 1e-4), 2) == 0.26


@pytest.mark.parametrize("levels", [3, None, {"B": 2, "D": 3}])
def test_conditional_cdfs_of_a_mixed_model_are_its_conditionals(levels):
    model = cdn.random_model(cdn.parse_graph("A -> B -> C -> D -> E; A <-> C; F <-> E"), levels, rng=0)
    rows = model.sample(4, rng=0)
    for name, found in model.conditional_cdfs(rows).items():
        expected = model.cdf(rows[[name]], given=rows.drop(columns=name))
        np.testing.assert_allclose(np.asarray(found), np.asarray(expected), rtol=1e-10)


def test_none_is_no_condition():
    assert cdn.independent(cdn.parse_graph("A -> B <- C"), "A", "C", given=None, at_most=None)


def test_repeated_rows_get_the_numbers_that_they_get_alone():
    cut = cdn.CDN([cdn.Gaussian(["A", "C"], cov=[[1, 0.5], [0.5, 1]])], ordinal={"A": cdn.Ordinal(4)})
    for model, ask in [(cdn.random_model(GRAPH, 3, rng=0), "logpdf"), (cut, "logcdf")]:
        rows = model.sample(2 * log_tables.LEAST_POINTS, rng=0).round()
        parts = [getattr(model, ask)(rows.iloc[i : i + 500]) for i in range(0, len(rows), 500)]
        np.testing.assert_allclose(getattr(model, ask)(rows), np.concatenate(parts), rtol=1e-11)
