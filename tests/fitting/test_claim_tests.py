from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.fitting.claim_tests import adjusted, check_claims, minimal_basis
from cdn_core.fitting.covariance_measure import residual_test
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


def sine(rng, rows):
    z = rng.normal(size=rows)
    a, b = np.sin(3 * z) + 0.3 * rng.normal(size=(2, rows))
    return {"A": a, "B": b, "Z": z}


def tight(rng, rows):
    a, z, e, f = rng.normal(size=(4, rows))
    x = 3 * z + 9 * a + 0.1 * e
    return {"A": a, "B": 4 * z + 6 * x + 0.1 * f, "X": x, "Z": z}


def wild(rng, rows):
    values = tight(rng, rows)
    for x in values.values():
        x[rng.integers(rows, size=2)] = 99999
    return values


@pytest.mark.parametrize(("make", "rows", "runs"), [(sine, 10_000, 2), (tight, 500, 10), (wild, 500, 10)])
def test_strong_conditions_raise_no_false_alarm_and_hide_no_dependence(make, rows, runs):
    rng = np.random.default_rng(4)
    tables = [make(rng, rows) for _ in range(runs)]
    given = list(tables[0])[2:]
    assert min(residual_test(Dataset(own, {}), "A", "B", given).p_value for own in tables) > 0.02 / runs
    linked = tables[0] | {"B": tables[0]["B"] + (0.1 if make is sine else 4) * tables[0]["A"].clip(-5, 5)}
    assert residual_test(Dataset(linked, {}), "A", "B", given).p_value < 1e-4


def coins(rows):
    """An odds ratio of 2 under 12 binary conditions."""
    rng = np.random.default_rng(5)
    z = rng.integers(2, size=(rows, 12))
    a = rng.logistic(size=rows) < 0.4 * (z.sum(axis=1) - 6)
    b = rng.logistic(size=rows) < 0.4 * (z.sum(axis=1) - 6) + np.log(2) * (a - 0.5)
    frame = pd.DataFrame(z).add_prefix("Z")
    return result(f"A _||_ B | {', '.join(frame)}", frame.assign(A=a, B=b))


def test_many_conditions_leave_power_or_the_result_says_that_they_do_not():
    many, few = coins(2000), coins(100)
    assert many.contradicted and not many.low_power and 0 < many.low < many.effect < many.high < 0.25
    assert few.low_power and few.low == 0 and few.high > 0.17


def test_the_interval_and_the_detectable_effect_are_those_of_a_correlation():
    a, b = np.random.default_rng(6).integers(2, size=(2, 4000))
    found = result("A _||_ B", pd.DataFrame({"A": a, "B": b}))
    assert found.high - found.effect == pytest.approx(1.96 / np.sqrt(4000), rel=0.01)
    assert found.detectable == pytest.approx((1.96 + 0.8416) / np.sqrt(4000), rel=0.01)


def test_an_unordered_variable_counts_by_level():
    rng = np.random.default_rng(7)
    a = rng.integers(12, size=1000)
    data = Dataset({"A": a * 1.0, "B": a % 2 + rng.normal(size=1000)}, {"A": tuple("abcdefghijkl")})
    assert residual_test(data, "A", "B", "", unordered="A").effect > 0.12
    assert residual_test(data, "A", "B", "", unordered="A").p_value < 1e-12


def test_what_no_regression_can_follow_is_not_called_dependence():
    rng = np.random.default_rng(8)
    z = rng.integers(2, size=(2000, 10))
    a, b = rng.integers(2, size=1024)[z @ 2 ** np.arange(10)] ^ (rng.random((2, 2000)) < 0.1)
    frame = pd.DataFrame(z).add_prefix("Z")
    assert "too intricate" in result(f"A _||_ B | {', '.join(frame)}", frame.assign(A=a, B=b)).untestable


def test_the_minimal_basis_puts_the_ancestors_of_selection_first():
    graph = cdn.parse_graph("D; A; B; C; B -> A -> D; B -> S <- C; S [selected]")
    given = {frozenset((*c.a, *c.b)): set(c.given) - {"S"} for c in minimal_basis(graph)}
    assert given[frozenset("CD")] == {"A"}


def test_the_minimal_basis_is_a_basis():
    rng, included = np.random.default_rng(9), 0
    pairs = list(combinations("ABCDE", 2))

    def graph(kinds):
        return cdn.ADMG(
            list("ABCDE"), *([p for p, k in zip(pairs, kinds, strict=True) if k == own] for own in (1, 2))
        )

    for kinds in rng.integers(3, size=(100, len(pairs))):
        first, second = graph(kinds), graph(np.where(rng.random(len(pairs)) < 0.3, 2 * kinds % 3, kinds))
        implied, basis = list(cdn.implied_independencies(first)), list(minimal_basis(first))
        assert set(basis) <= set(implied) and len(basis) == len(list(cdn.independence_basis(first)))
        holds = all(cdn.judge(second, claim) for claim in basis)
        assert holds == all(cdn.judge(second, claim) for claim in implied)
        included += holds
    assert 10 < included < 90


def test_a_missing_arrow_is_seen_behind_hundreds_of_marginal_claims():
    rng = np.random.default_rng(10)
    frame = pd.DataFrame(rng.integers(2, size=(300, 28))).add_prefix("V")
    frame["V27"] = frame.V25 ^ (rng.random(300) < 0.1)
    graph = cdn.ADMG(list(frame), [("V25", "V26"), ("V26", "V27")])
    found = check_claims(graph, frame)
    assert [str(r.claim) for r in found.contradicted] == ["V25 _||_ V27 | V26"]
    assert found.pairs == found.pairs_tested == 28 * 27 // 2 - 2 and not found.truncated
    short = check_claims(graph, frame, most=5)
    assert (short.pairs, short.pairs_tested, short.truncated) == (found.pairs, 5, True)


@pytest.mark.parametrize("mark", [None, 1, "yes"])
def test_the_selected_variable_may_be_absent_or_constant(mark):
    a, b, noise = np.random.default_rng(11).normal(size=(3, 1000))
    sample = pd.DataFrame({"A": a, "B": b, "C": b + noise})[a + b > 0]
    frame = sample if mark is None else sample.assign(S=mark)
    graph = cdn.parse_graph("A -> S <- B -> C; S [selected]")
    (found,) = check_claims(graph, frame).results
    assert str(found.claim) == "A _||_ C | B" and not found.contradicted
    assert check_claims(graph, frame, "A _||_ C | B, S").results == (found,)
    assert check_claims(cdn.ADMG(["A"], [("B", "C")]), sample).contradicted
