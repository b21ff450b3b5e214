import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.fitting.claim_tests import adjusted, check_claims, residual_test
from cdn_core.fitting.data.dataset import Dataset
from cdn_core.graphs.claims import parse_claim

CHAIN = cdn.CDN([cdn.Gumbel(["A", "B"], eta=0.2), cdn.Gumbel(["B", "C"], eta=0.2)])


def result(text, frame):
    return check_claims(cdn.ADMG(list(frame.columns)), frame, [parse_claim(text)]).results[0]


def curved(rng, rows):
    """A and B depend on Z through curves and variances, which fools a partial correlation."""
    z = rng.normal(size=(2, rows))
    a, b = z[0] ** 2 + z[1] + np.exp(z[1] / 2) * rng.standard_t(3, (2, rows))
    return Dataset({"A": a, "B": b, "Y": z[0], "Z": z[1]}, {})


def sparse(rng, rows):
    """Rare levels in many small strata."""
    y, z = rng.integers(8, size=(2, rows)).astype(float)
    a, b = (rng.random((2, rows)) < 0.02 + 0.2 * (y + z > 10)).astype(float)
    return Dataset({"A": a, "B": b, "Y": y, "Z": z}, dict.fromkeys("ABYZ", tuple("01234567")))


@pytest.mark.parametrize("make", [curved, sparse])
def test_true_claims_are_rejected_no_more_often_than_they_should_be(make):
    rng = np.random.default_rng(0)
    alarms = sum(residual_test(make(rng, 400), "A", "B", "YZ").p_value < 0.05 for _ in range(200))
    assert stats.binomtest(alarms, 200, 0.05, alternative="greater").pvalue > 0.01


def test_two_binary_variables_give_pearsons_statistic_and_phi():
    a, b = (np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.1], [0.1, 1]], 5000) > 0).T * 1.0
    found = residual_test(Dataset({"A": a, "B": b}, dict.fromkeys("AB", ("0", "1"))), "A", "B", "")
    pearson = stats.chi2_contingency(pd.crosstab(a, b), correction=False).statistic
    assert (found.degrees, found.statistic) == (1, pytest.approx(pearson, rel=1e-3))
    assert found.effect == pytest.approx(np.corrcoef(a, b)[0, 1])


def test_dependence_without_correlation_is_caught():
    rng = np.random.default_rng(2)
    a, noise, z = *rng.normal(size=(2, 600)), rng.integers(2, size=600)
    assert result("A _||_ B", pd.DataFrame({"A": a, "B": a * noise})).contradicted
    assert result("A _||_ B | Z", pd.DataFrame({"A": a, "B": (2 * z - 1) * a + noise, "Z": z})).contradicted


def test_at_most_differs_from_a_value():
    frame = CHAIN.sample(3000, rng=0)
    kept, broken = result("A _||_ C | B <= 1", frame), result("A _||_ C | B", frame)
    assert kept.rows == (frame.B <= 1).sum() and not kept.contradicted
    assert broken.contradicted and broken.effect > 0.2


def test_minimum_claims_select_the_lowest_level_and_need_one():
    frame = CHAIN.sample(3000, rng=1)
    assert "continuous" in result("A _||_ C | B = min", frame).untestable
    frame["B"] = pd.cut(frame.B, [-np.inf, 0.5, 1.5, np.inf], labels=["low", "medium", "high"])
    found = check_claims(CHAIN.graph, frame, groups=["at-most", "min"])
    assert [r.rows for r in found.results] == [(frame.B <= "medium").sum(), (frame.B == "low").sum()]
    assert not found.contradicted
    with pytest.raises(cdn.QueryError, match="one of the levels"):
        result("A _||_ C | B <= huge", frame)


def test_a_wrong_graph_is_contradicted_and_the_right_one_is_not():
    right, wrong = (cdn.parse_graph(f"dag {{ A -> B {edge} C <- D }}") for edge in ("<->", "->"))
    frame = cdn.MixedCDN(right).sample(1500, rng=0)
    assert not check_claims(right, frame).contradicted
    assert [str(r.claim) for r in check_claims(wrong, frame).contradicted] == ["A _||_ C | B"]
    short = check_claims(right, frame, most=2)
    assert short.truncated and len(short.to_frame()) == 2


def test_claims_with_nothing_to_test_say_so():
    frame = CHAIN.sample(200, rng=2).assign(D=lambda frame: frame.B > 1, E=lambda frame: frame.B > 1)
    assert np.isnan(result("A _||_ D | E", frame).p_value)
    assert "too few rows" in result("A _||_ C | B <= -50", frame).untestable


def test_holm_is_the_closure_of_bonferroni():
    p = np.random.default_rng(3).random(6) / 8
    expected = [max(min(1, q * (p >= q).sum()) for q in p[p <= own]) for own in p]
    assert adjusted(p, "holm") == pytest.approx(expected)
    assert (adjusted(p, "bh") <= adjusted(p, "holm")).all()


def rated():
    """The chain with B as ratings from 1 to 4."""
    frame = CHAIN.sample(3000, rng=1)
    return frame.assign(B=1 + np.searchsorted([0.5, 1.0, 2.0], frame.B))


@pytest.mark.parametrize("bound", [1, 2, 2.5, 4])
def test_a_number_bounds_numbered_levels_by_name(bound):
    frame = rated()
    found = result(f"A _||_ C | B <= {bound}", frame)
    assert (found.rows, found.claim.conditions[0].value) == ((bound >= frame.B).sum(), str(int(bound)))
    with pytest.raises(cdn.QueryError, match="one of the levels"):
        result("A _||_ C | B <= 0", frame)


def test_a_claim_at_the_lowest_level_is_tested_there_alone():
    frame = rated()
    lowest = result("A _||_ C | B = 1", frame)
    assert lowest == result("A _||_ C | B = min", frame)
    assert not lowest.contradicted
    assert result("A _||_ C | B = 2", frame).contradicted


@pytest.mark.parametrize("text", ["A _||_ C | B = 1", "A is independent of C given B", "A ⊥ C | B <= 2"])
def test_claims_may_be_text_alone_or_in_a_list(text):
    frame, graph = rated(), cdn.ADMG(list("ABC"))
    expected = (result(text, frame),)
    for claims in (text, [text], cdn.parse_claim(text)):
        assert check_claims(graph, frame, claims).results == expected


@pytest.mark.parametrize(("claims", "cause"), [("A _||_ Z", "Z"), ([3], "got 3"), ("", "each side")])
def test_what_is_no_claim_on_the_graph_is_refused_by_name(claims, cause):
    with pytest.raises(cdn.CDNError, match=cause):
        check_claims(cdn.ADMG(list("ABC")), rated(), claims)
