import pickle

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.factors.catalogue import default_factor, family_of

CHAIN = cdn.CDN([cdn.Gumbel(["A", "B"], loc=1, scale=2, eta=0.4), cdn.Gumbel(["B", "C"], scale=2, eta=0.7)])


def values(model):
    return [p.value for factor in model.factors.values() for p in factor.parameters()]


def test_one_gaussian_factor_is_the_sample_mean_and_covariance():
    frame = cdn.CDN([cdn.Gaussian(["X", "Y"], [5, -3], [[4, -1], [-1, 1]])]).sample(500, rng=0)
    factor = cdn.fit(cdn.Bipartite(factors={"f": ["X", "Y"]}), frame).factors["f"]
    assert factor.mean == pytest.approx(frame.mean().to_numpy(), abs=2e-3)
    assert np.array(factor.cov) == pytest.approx(frame.cov(ddof=0).to_numpy(), abs=5e-3)


@pytest.mark.parametrize("method", ["auto", "composite"])
def test_a_gumbel_chain_is_recovered_despite_missing_values(method):
    frame = CHAIN.sample(4000, rng=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2)
    model = cdn.fit(CHAIN, frame, method=method)
    assert values(model) == pytest.approx(values(CHAIN), abs=0.08)
    assert model.report.converged and model.report.rows_dropped == frame.isna().all(axis=1).sum() > 0
    assert model.report.log_likelihood == pytest.approx(model.logpdf(frame).sum())


@pytest.mark.parametrize("key", ["gaussian", "sigmoid", "copula-frank", "copula-clayton", "table"])
def test_every_family_does_as_well_as_the_truth(key):
    truth = cdn.CDN([default_factor(key, ["A", "B"]), default_factor(key, ["B", "C"])])
    frame = truth.sample(600, rng=1)
    model = cdn.fit(truth, frame)
    assert [family_of(factor) for factor in model.factors.values()] == [key, key]
    assert model.report.converged
    assert 0 < model.report.log_likelihood - truth.logpdf(frame).sum() < 20
    assert pickle.loads(pickle.dumps(model)).report == model.report


def test_any_units_give_the_same_fit():
    truth = cdn.CDN([cdn.Sigmoid(["A", "B"]), default_factor("gaussian", ["B", "C"])])
    frame, scales = truth.sample(400, rng=2), np.array([1e-6, 1e8, 7.0])
    other = (frame + 100) * scales
    moved = cdn.fit(truth, other).logpdf(other) + np.log(scales).sum()
    assert moved == pytest.approx(cdn.fit(truth, frame).logpdf(frame), abs=1e-3)


def test_marginals_with_a_bounded_support():
    truth = cdn.CDN([cdn.Copula(["A", "B"], "frank", 5, [stats.gamma(3, loc=10), stats.expon(-4, 2)])])
    frame = truth.sample(800, rng=3)
    assert cdn.fit(truth, frame).report.log_likelihood > truth.logpdf(frame).sum() - 5


def test_ordinal_variables_on_continuous_factors_and_on_tables():
    factors = [default_factor("gaussian", ["A", "B"]), default_factor("gaussian", ["B", "C"])]
    hung = cdn.CDN(factors, ordinal={"B": cdn.Ordinal(list("wxyz"), [-0.5, 0.4, 2.0])})
    both = cdn.CDN([factors[0], default_factor("table", ["B", "C"])])
    for truth in (hung, both):
        frame = truth.sample(800, rng=4)
        model = cdn.fit(truth, frame)
        assert model.levels == truth.levels
        assert model.report.log_likelihood == pytest.approx(model.logpdf(frame).sum())
        assert model.report.log_likelihood > truth.logpdf(frame).sum() - 3


def test_ties_cannot_buy_likelihood():
    frame = CHAIN.sample(300, rng=5).assign(C=lambda frame: frame.B)
    model = cdn.fit(cdn.Bipartite(factors={"f": ["B", "C"]}), frame)
    assert model.factors["f"].parameters()[-1].value == pytest.approx(np.sqrt(1 - 1e-3), abs=1e-4)


def test_a_wide_model_falls_back_on_pairs(monkeypatch):
    monkeypatch.setattr("cdn_core.fitting.parameters.likelihood.MAX_EXACT_COST", 0)
    frame = CHAIN.sample(200, rng=0)
    model = cdn.fit(CHAIN, frame)
    assert model == cdn.fit(CHAIN, frame, method="composite") and "composite" in model.report.method
    monkeypatch.setattr("cdn_core.fitting.parameters.likelihood._MAX_REPORTED_COST", 0)
    assert cdn.fit(CHAIN, frame).report.bic is None


def test_shared_parameters_stay_equal_and_count_once():
    truth = cdn.CDN([cdn.Gumbel(["A", "B"], 1, 2, 0.4), cdn.Gumbel(["C", "D"], 1, 2, 0.8)])
    frame = truth.sample(1500, rng=0)
    model = cdn.fit(truth, frame, shared=["scale", "loc"])
    one, other = model.factors.values()
    assert (one.loc, one.scale) == pytest.approx((other.loc, other.scale), rel=1e-12)
    assert values(model) == pytest.approx(values(truth), abs=0.08) and model.report.parameters == 4
    assert (
        truth.logpdf(frame).sum() < model.report.log_likelihood < cdn.fit(truth, frame).report.log_likelihood
    )
    with pytest.raises(cdn.ModelError, match="'size'"):
        cdn.fit(truth, frame, shared=["size"])


def test_latent_and_bare_variables():
    like = cdn.CDN([cdn.Gumbel(["A", "B", "U"])], variables=["C"], latent=["U"])
    model = cdn.fit(like, CHAIN.sample(200, rng=6))
    assert [factor.variables for factor in model.factors.values()] == [("A", "B"), ("C",)]
    assert len(model.report.notes) == 2


def test_families_that_cannot_fit_are_named():
    frame = CHAIN.sample(50, rng=7)
    with pytest.raises(cdn.SingularError, match="no density"):
        cdn.fit(cdn.CDN([cdn.Minimum(["A", "B"])]), frame)
    with pytest.raises(cdn.CDNError, match="'A'"):
        cdn.fit(cdn.CDN([default_factor("table", ["A", "B"])]), frame)
