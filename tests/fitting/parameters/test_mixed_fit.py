import pickle

import numpy as np
import pandas as pd
import pytest

import cdn_core as cdn
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.columns import infer_columns
from cdn_core.fitting.data.dataset import encode
from cdn_core.fitting.marginals.selection import choose_marginal
from cdn_core.fitting.parameters.copula_fit import Uniforms, initial_copula
from cdn_core.fitting.parameters.mixed_fit import JointObjective
from cdn_core.models.mixed.editing import default_marginal, with_levels, with_marginal
from cdn_core.models.mixed.linear_gaussian import LinearGaussian

GRAPH = cdn.ADMG(directed=[("A", "B")], bidirected=[("B", "C"), ("C", "D")])
TRUTH = cdn.MixedCDN(
    GRAPH,
    {"B": LinearGaussian(["A"], 1, [0.7], 0.5)},
    [UnitCopula(["B", "C"], "clayton", 4), UnitCopula(["C", "D"], "frank", -8)],
)
FRAME = TRUTH.sample(3000, rng=0)
INSTRUMENT = cdn.ADMG(directed=[("Z", "X"), ("X", "Y")], bidirected=[("X", "Y")])


@pytest.fixture(scope="module")
def fitted():
    return cdn.fit(GRAPH, FRAME, rng=0)


@pytest.mark.parametrize("method", ["auto", "composite", "joint"])
def test_parameters_and_families_are_recovered(method):
    model = cdn.fit(GRAPH, FRAME, rng=0, method=method)
    assert [c.family for c in model.copulas] == ["clayton", "frank"]
    assert [c.theta for c in model.copulas] == pytest.approx([4, -8], rel=0.2)
    assert model.marginals["B"].weights == pytest.approx([0.7], abs=0.03)
    assert model.report.converged
    assert model.report.log_likelihood == pytest.approx(model.logpdf(FRAME).sum())
    assert ("composite" in model.report.method) == (method == "composite")


def test_the_report(fitted):
    report = fitted.report
    assert (report.parameters, report.rows_used, report.rows_dropped) == (11, 3000, 0)
    assert report.bic == pytest.approx(11 * np.log(3000) - 2 * report.log_likelihood)
    assert "Converged" in str(report) and "3,000 rows used" in str(report)


def test_a_fitted_model_is_an_ordinary_one(fitted):
    plain = cdn.MixedCDN(fitted.graph, fitted.marginals, fitted.copulas)
    assert fitted == plain and plain == fitted and hash(fitted) == hash(plain)
    assert fitted.logpdf(FRAME) == pytest.approx(plain.logpdf(FRAME))
    assert fitted.logpdf(FRAME[["C"]], given={"D": 0}) == pytest.approx(plain.logpdf(FRAME[["C"]], {"D": 0}))
    assert pickle.loads(pickle.dumps(fitted)).report == fitted.report
    assert not hasattr(fitted.renamed({"A": "E"}), "report")


def test_any_units_give_the_same_fit(fitted):
    scales = np.array([1e-9, 1e12, 3.0, 1e-3])
    other = FRAME * scales + 1000 * scales
    assert cdn.fit(GRAPH, other).logpdf(other) + np.log(scales).sum() == pytest.approx(
        fitted.logpdf(FRAME), abs=1e-5
    )


def test_a_model_keeps_its_families():
    like = with_marginal(cdn.MixedCDN(GRAPH), "B", default_marginal(TRUTH, "B", "experts"))
    model = cdn.fit(like, FRAME[:500])
    assert [c.family for c in model.copulas] == ["frank", "frank"]
    assert len(model.marginals["B"].scales) == 2 and isinstance(model.marginals["A"], LinearGaussian)


def test_ordinal_and_continuous_variables_together():
    truth = with_levels(TRUTH, "C", ["lo", "mid", "hi"])
    frame = truth.sample(3000, rng=1)
    model = cdn.fit(truth, frame.astype({"C": str}))
    assert model.levels == truth.levels
    assert 0 < model.report.log_likelihood - truth.logpdf(frame).sum() < 20


def test_the_joint_fit_undoes_confounding_that_two_stages_cannot():
    truth = cdn.MixedCDN(
        INSTRUMENT, {"Y": LinearGaussian(["X"], 0, [0.5], 1)}, [UnitCopula(["X", "Y"], "gaussian", 0.7)]
    )
    frame = truth.sample(3000, rng=2)
    joint, staged = cdn.fit(INSTRUMENT, frame), cdn.fit(INSTRUMENT, frame, method="two-stage")
    instrumental = frame.cov().loc["Z", "Y"] / frame.cov().loc["Z", "X"]
    assert joint.marginals["Y"].weights == pytest.approx([instrumental], abs=2e-3)
    assert joint.copulas[0].theta == pytest.approx(0.7, abs=0.03) and joint.report.converged
    assert staged.marginals["Y"].weights[0] > 0.8 and "biased" in staged.report.notes[0]


@pytest.mark.parametrize("levels", [None, 3])
def test_the_joint_gradient_matches_finite_differences(levels):
    frame = cdn.random_model(INSTRUMENT, levels=levels, rng=0).sample(300, rng=0)
    data, rng = encode(frame, infer_columns(frame)), np.random.default_rng(0)
    fits = {v: choose_marginal(data, v, INSTRUMENT.parents(v), 2, rng) for v in "XY"}
    copula = initial_copula(Uniforms({v: fit.marginal for v, fit in fits.items()}, data), ("X", "Y"), "frank")
    objective = JointObjective(fits, [copula], data)
    point, direction = rng.normal(0, 0.1, (2, len(objective.bounds)))
    expected = (objective.value(point + 1e-5 * direction) - objective.value(point - 1e-5 * direction)) / 2e-5
    assert objective.slopes(point)[0] @ direction == pytest.approx(expected, rel=1e-5)


def test_a_clique_gets_one_copula_if_that_fits_better():
    graph = cdn.ADMG(bidirected=[("A", "B"), ("B", "C"), ("A", "C")])
    frame = cdn.MixedCDN(graph, copulas=[UnitCopula(list("ABC"), "gumbel", 3)]).sample(600, rng=0)
    [copula] = cdn.fit(graph, frame).copulas
    assert copula.family == "gumbel" and copula.theta == pytest.approx(3, rel=0.1)


def test_missing_values_are_marginalised_where_that_is_exact():
    frame = FRAME.copy()
    frame.loc[:99, "A"] = np.nan  # a parent of B
    frame.loc[100:599, "C"] = np.nan
    frame.loc[600:649, ["A", "B"]] = np.nan
    model = cdn.fit(GRAPH, frame)
    report = model.report
    assert (report.rows_used, report.rows_dropped, report.rows_partial) == (2900, 100, 550)
    assert report.log_likelihood == pytest.approx(model.logpdf(frame[100:]).sum())
    assert model.score(frame[100:101]) == pytest.approx(model.logpdf(frame[100:101].drop(columns="C")))


def test_latents_without_a_column_are_projected_out():
    graph = cdn.ADMG(directed=[("A", "B"), ("U", "B"), ("U", "C")], latent=["U"])
    model = cdn.fit(graph, FRAME[:500])
    assert model.graph.bidirected == (("B", "C"),) and "'U'" in model.report.notes[0]
    assert cdn.fit(cdn.MixedCDN(graph), FRAME[:500]).graph == model.graph
    assert "U" in cdn.fit(graph, FRAME[:500].rename(columns={"D": "U"})).variables


def test_columns_are_matched_forgivingly_and_read_again_in_scoring():
    frame = FRAME[:300].rename(columns=lambda name: f" {name.lower()}").assign(note="spare")
    model = cdn.fit(GRAPH, frame)
    assert model.logpdf(frame) == pytest.approx(model.logpdf(FRAME[:300]))


def test_unseen_levels_are_named_unless_they_were_declared():
    train, test = pd.DataFrame({"S": [1, 2, 3] * 9}), pd.DataFrame({"S": [5]})
    with pytest.raises(cdn.DataError, match=r"holds '5'.*Declare"):
        cdn.fit(cdn.ADMG(["S"]), train).logpdf(test)
    assert -6 < cdn.fit(cdn.ADMG(["S"]), train, levels={"S": range(1, 6)}).logpdf(test)[0] < -3


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME.drop(columns="D"), {}, "No column matches 'D'"),
        (FRAME.assign(A=1.0), {}, "'A' is constant"),
        (FRAME[:3], {}, "at least 5 usable rows"),
        (FRAME.assign(A=FRAME.A * 1e200), {}, "Rescale variable 'A'"),
        (FRAME, {"method": "best"}, "method must be"),
        (FRAME, {"copulas": ["student"]}, "family must be"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises(cdn.CDNError, match=message):
        cdn.fit(GRAPH, frame, **options)
