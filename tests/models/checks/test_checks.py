from random import Random

import numpy as np
import pytest
from scipy import stats

from cdn_core import ADMG, CDN, Copula, Gaussian, Minimum, Ordinal, QueryError, Sigmoid, Table, random_model
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.graphs.separation import judge
from cdn_core.models.checks.breaking import breaking_model, comparison, is_coincidence
from cdn_core.models.checks.curve import gap_curve
from cdn_core.models.checks.evidence import with_typical_values
from cdn_core.models.checks.gap import Gap, measure_gap
from cdn_core.models.checks.picture import claim_picture
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from tests.oracles import separation as oracle

PARITY = np.indices((2, 2, 2)).sum(axis=0) % 2 / 4


def chain(family, **options):
    return CDN([default_factor(family, ["A", "B"]), default_factor(family, ["B", "C"])], **options)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_gaussian_gap_is_the_arcsine_law_at_any_scale(scale):
    model = CDN([Gaussian(["A", "B"], mean=[5 * scale, 0], cov=[[scale**2, 0.6 * scale], [0.6 * scale, 1]])])
    assert measure_gap(model, Claim("A", "B")).value == pytest.approx(2 / np.pi * np.arcsin(0.6), rel=1e-3)


def test_the_picture_of_a_gaussian_is_scipys():
    cov = [[1, -0.5], [-0.5, 2]]
    picture = claim_picture(CDN([Gaussian(["A", "B"], cov=cov)]), Claim("A", "B"), size=9)
    x, y = np.meshgrid(picture.x.points, picture.y.points, indexing="ij")
    np.testing.assert_allclose(picture.joint, stats.multivariate_normal(cov=cov).pdf(np.dstack([x, y])))
    np.testing.assert_allclose(picture.product, stats.norm.pdf(x) * stats.norm.pdf(y, scale=2**0.5))
    assert picture.difference_limit == np.abs(picture.difference).max()


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_confirms_the_chains_verdicts(family):
    for text, implied in (("A ⊥ C", True), ("A ⊥ C | B <= ?", True), ("A ⊥ C | B", False), ("A ⊥ B", False)):
        picture = claim_picture(chain(family), parse_claim(text))
        assert picture.gap.holds == picture.flat == implied
        assert (picture.difference_limit == picture.peak) == implied


@pytest.mark.parametrize("seed", range(12))
def test_the_gap_agrees_with_the_verdict_on_generic_ordinal_models(seed):
    rng = Random(seed)
    model = random_model(oracle.random_graph(rng, 5), levels=3, rng=seed)
    for _ in range(15):
        gap = measure_gap(model, oracle.random_claim(rng, model.variables))
        assert gap.holds == bool(judge(model, gap.claim)), gap


@pytest.mark.parametrize("seed", range(8))
def test_an_implied_claim_is_within_the_stated_error_when_ancestors_are_integrated(seed):
    rng = Random(seed)
    graph = oracle.random_admg(rng, 5, arrows=0.3, arcs=0.15)
    claims = (oracle.random_claim(rng, graph.nodes) for _ in range(500))
    claim = next(claim for claim in claims if judge(graph, claim))
    picture = claim_picture(random_model(graph, dict.fromkeys(claim.at_min, 3), rng=seed), claim, size=16)
    assert picture.gap.holds and picture.flat


def test_a_coarse_zero_is_not_called_independence():
    model, claim = chain("sigmoid"), parse_claim("A ⊥ C | B = 0")
    gap = Gap(claim, 0.05, 0.2, ("A", "C"), exhaustive=False)
    assert "too coarse" in gap.sentence
    assert not is_coincidence(model, gap)


def test_pairwise_zeros_do_not_make_sets_independent():
    model = CDN([Table(["A", "B", "C"], PARITY)])
    assert measure_gap(model, Claim("A", "B")).holds and measure_gap(model, Claim("A", "C")).holds
    picture = claim_picture(model, Claim("A", ["B", "C"]))
    assert picture.flat and picture.gap.value == pytest.approx(0.5)
    assert "pair A, B is drawn" in picture.caption and "the sets are dependent" in picture.caption


def test_large_sets_draw_their_dependent_pair():
    a, b = [f"A{i}" for i in range(6)], [f"B{i}" for i in range(6)]
    picture = claim_picture(CDN([Sigmoid(["A4", "B2"])], a + b), Claim(a, b))
    assert (picture.x.name, picture.y.name, picture.gap.holds) == ("A4", "B2", False)


def test_kinds_of_picture():
    hybrid = claim_picture(
        chain("gaussian", ordinal={"A": Ordinal(["no", "yes"])}), Claim("A", "B"), size=200
    )
    assert (hybrid.kind, hybrid.x.levels) == ("hybrid", ("no", "yes"))
    assert hybrid.joint.sum() * np.diff(hybrid.y.points)[0] == pytest.approx(1, abs=0.02)
    assert claim_picture(chain("table"), Claim("A", "C")).joint.sum() == pytest.approx(1)
    singular = claim_picture(CDN([Minimum(["A", "B"])]), Claim("A", "B"))
    assert (singular.kind, singular.gap.value) == ("cdf", pytest.approx(1, abs=0.02))


def test_the_grid_follows_a_far_condition():
    model = CDN([Gaussian(["A", "B", "C"], cov=[[1, 0.5, 0.9], [0.5, 1, 0.3], [0.9, 0.3, 1]])])
    points = claim_picture(model, parse_claim("A ⊥ B | C = 12")).x.points
    assert points[0] < 0.9 * 12 - 1 and 0.9 * 12 + 1 < points[-1] < 13


def test_the_curve_of_min_independence_is_zero_at_the_lowest_level_only():
    model = chain("table")
    curve = gap_curve(model, parse_claim("A ⊥ C | B = min"), "B")
    assert (curve.gaps <= curve.tolerances).tolist() == [True, False, False]
    assert curve.gaps[2] == pytest.approx(measure_gap(model, parse_claim("A ⊥ C | B = 2")).value)


def test_the_curve_of_a_continuous_condition():
    model = chain("gaussian")
    bounded, observed = (gap_curve(model, parse_claim(f"A ⊥ C | B {sign} 0"), "B") for sign in ("<=", "="))
    assert (bounded.gaps <= bounded.tolerances).all()
    at_fourth = measure_gap(model, parse_claim(f"A ⊥ C | B = {observed.axis.points[3]}"))
    assert observed.gaps[3] == pytest.approx(at_fourth.value, rel=0.02)


def test_impossible_levels_are_avoided_left_out_of_curves_and_refused():
    pmf = np.ones((2, 2, 3, 3)) * np.diag([1, 0, 1])[::-1]
    model = CDN([Table(["A", "B", "C", "D"], pmf / pmf.sum())])
    claim = with_typical_values(model, parse_claim("A ⊥ B | C, D"))
    assert [condition.value for condition in claim.conditions] == ["2", "0"]
    assert np.isnan(gap_curve(model, claim, "C").gaps).tolist() == [True, True, False]
    with pytest.raises(QueryError, match="zero probability"):
        measure_gap(model, parse_claim("A ⊥ B | C = 1"))


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (CDN([Gaussian(["A", "B"], cov=np.eye(2)), Sigmoid(["B", "C"])]), "A ⊥ C | B"),
        (CDN([Table(["A", "B", "C"], PARITY)]), "A ⊥ B"),
        (CDN([Gaussian(["A", "B"], mean=[-40, 0], cov=[[1, 0.5], [0.5, 1]]), Gaussian(["A"])]), "A ⊥ B"),
        (MixedCDN(ADMG(directed=[("A", "B")]), {"B": LinearGaussian(["A"], 0, [0], 1)}), "A ⊥ B"),
    ],
)
def test_a_coincidence_is_broken_on_the_same_graph(model, text):
    gap = measure_gap(model, parse_claim(text))
    assert is_coincidence(model, gap) and "does not imply" in comparison(model, gap)
    broken = breaking_model(model, gap.claim, rng=1)
    assert broken == breaking_model(model, gap.claim, rng=1)
    assert (broken.graph, broken.levels) == (model.graph, model.levels)
    assert measure_gap(broken, gap.claim).value > 0.02


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: breaking_model(model, Claim("A", "C")), "the graph implies it"),
        (lambda model: claim_picture(model, Claim("A", "C"), ("A", "B")), "one variable from each side"),
        (lambda model: gap_curve(model, Claim("A", "C"), "B"), "not among the conditions"),
        (lambda model: measure_gap(model, Claim.of("A", "C", at_min="B")), "continuous"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(QueryError, match=message):
        call(chain("sigmoid"))


def test_each_point_of_a_curve_has_the_gap_that_it_has_alone():
    model = CDN([Copula(["A", "B"], "gumbel", 8), Copula(["A", "C"], "frank", 3)])
    curve = gap_curve(model, Claim.of("A", "C", given="B"), "B")
    alone = [measure_gap(model, parse_claim(f"A _||_ C | B = {x}")).value for x in curve.axis.points]
    np.testing.assert_allclose(curve.gaps, alone, rtol=1e-6)


@pytest.mark.parametrize("check", [measure_gap, claim_picture, breaking_model])
def test_a_graph_in_place_of_a_model_is_refused(check):
    with pytest.raises(QueryError, match="needs a model, got ADMG"):
        check(ADMG(directed=[("A", "B")]), "A _||_ B")
