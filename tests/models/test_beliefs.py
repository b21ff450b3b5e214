"""Beliefs of CDNs against closed forms, one query a variable, and exact samples."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.errors import ImpossibleEvidenceError
from cdn_core.progress import watched_by


def chain():
    return cdn.CDN([cdn.Gaussian(pair, cov=[[1, 0.8], [0.8, 1]]) for pair in (["X1", "X2"], ["X2", "X3"])])


def hybrid_loop():
    factors = [
        cdn.Gaussian(["X", "Y"], mean=[0, 1], cov=[[1, 0.6], [0.6, 1]]),
        cdn.Sigmoid(["Y", "Z"], weights=[1.5, 1.0]),
        cdn.Gumbel(["Z", "X", "Mood"], eta=0.5),
        cdn.Table(["Mood", "Sleep"], [[0.3, 0.1], [0.1, 0.2], [0.1, 0.2]]),
    ]
    return cdn.CDN(factors, ordinal={"Mood": cdn.Ordinal(["low", "fair", "good"], [-0.5, 1.0])})


def test_the_far_end_of_a_chain_stands_still_until_the_middle_is_observed():
    before, after = chain().beliefs()["X3"], chain().beliefs({"X1": 1.5})["X3"]
    assert (before.mean, before.sd) == (after.mean, after.sd)
    assert np.array_equal(before.x, after.x) and np.array_equal(before.pdf, after.pdf)
    model = chain()
    middle, both = (model.beliefs({"X2": 1.0} | more)["X3"] for more in ({}, {"X1": 1.5}))
    assert abs(both.mean - middle.mean) > 0.1


@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"given": {"X": 0.5, "Sleep": 1}},
        {"given": {"Mood": "low"}, "at_most": {"Y": 0.0}},
        {"above": {"Z": 1.0, "Mood": "low"}, "between": {"X": (-0.5, 0.25)}},
        {"given": {"Y": 9.0}, "at_most": {"Mood": "fair"}},
    ],
)
def test_beliefs_agree_with_single_queries_and_samples(conditions):
    model = hybrid_loop()
    beliefs, draws = model.beliefs(**conditions), model.sample(4000, rng=0, **conditions)
    assert list(beliefs) == list(model.variables) and beliefs.exact
    for name, belief in beliefs.items():
        free = all(name not in points for points in conditions.values())
        if name in model.levels:
            seen = [np.mean(draws[name].astype(str) == level) for level in belief]
            np.testing.assert_allclose(belief.probabilities, seen, atol=0.03)
            if free:
                expected = model.pdf({name: list(belief)}, **conditions)
                np.testing.assert_allclose(belief.probabilities, expected, atol=1e-12)
        elif name in conditions.get("given", {}):
            assert belief.atoms == {belief.mean: 1.0} == {conditions["given"][name]: 1.0}
            assert belief.sd == 0 and not belief.x.size
        else:
            assert abs(belief.mean - draws[name].mean()) < 0.07 * belief.sd
            assert belief.sd == pytest.approx(draws[name].std(), rel=0.08)
            assert np.trapezoid(belief.pdf, belief.x) == pytest.approx(1, abs=0.004)
            if free:
                np.testing.assert_allclose(belief.pdf, model.pdf({name: belief.x}, **conditions), atol=1e-12)


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(1e6, 0.01),
        stats.norm(0, 1e-9),
        stats.norm(-3e8, 1e7),
        stats.uniform(0.3, 2.4),
        stats.expon(1.1),
        stats.gamma(0.5),
        stats.lognorm(1.5),
        stats.laplace(0.37),
        stats.t(2.5),
        stats.t(2),
        stats.t(1.5, loc=3),
        stats.cauchy(),
    ],
    ids=lambda law: f"{law.dist.name}{law.args}",
)
def test_moments_are_those_of_the_whole_distribution(law):
    belief = cdn.CDN([cdn.Copula(["X", "Y"], marginals=[law, stats.norm()])]).beliefs()["X"]
    scale = law.ppf(0.75) - law.ppf(0.25)
    for found, true in [(belief.mean, law.mean()), (belief.sd, law.std())]:
        assert found == (pytest.approx(true, abs=2e-6 * scale, rel=0) if np.isfinite(true) else None)
    covered = law.cdf(belief.high) - law.cdf(belief.low)
    assert covered > 0.98 and np.trapezoid(belief.pdf, belief.x) == pytest.approx(covered, abs=0.01)


def test_a_bound_on_the_variable_itself_truncates_it_even_far_out():
    belief, law = cdn.CDN(variables=["X"]).beliefs(above={"X": 30})["X"], stats.truncnorm(30, np.inf)
    assert (belief.mean, belief.sd) == pytest.approx((law.mean(), law.std()), abs=1e-7)
    np.testing.assert_allclose(belief.pdf, law.pdf(belief.x) * (belief.x > 30), rtol=1e-8)


def test_a_minimum_factor_puts_an_atom_in_a_belief():
    model = cdn.graphical_gumbel([["A", "B"], ["B", "C"]], loc=[0, 1])
    belief, draws = model.beliefs({"B": 2.0})["A"], model.sample(20_000, rng=0, given={"B": 2.0})["A"]
    assert belief.atoms == pytest.approx({2.0: 1 / (1 + np.e)})
    assert np.trapezoid(belief.pdf, belief.x) + belief.atoms[2.0] == pytest.approx(1, abs=0.003)
    assert (belief.mean, belief.sd) == pytest.approx((draws.mean(), draws.std()), abs=0.03)
    assert "P(= 2) = 0.2689" in str(belief)
    assert cdn.CDN([cdn.Minimum(["A", "B"])]).beliefs({"A": 0.3})["B"].atoms == {0.3: 1.0}
    with pytest.raises(cdn.SingularError):
        model.beliefs({"A": 1, "B": 2})


def test_fixed_ranges_move_the_curve_and_not_the_moments():
    model = chain()
    before, after = model.beliefs(), model.beliefs({"X1": 4.0})
    fixed = model.beliefs({"X1": 4.0}, ranges=before.ranges)["X2"]
    assert (fixed.x[0], fixed.x[-1]) == before.ranges["X2"] != after.ranges["X2"]
    assert (fixed.mean, fixed.sd) == (after["X2"].mean, after["X2"].sd)
    np.testing.assert_allclose(fixed.pdf, model.pdf({"X2": fixed.x}, {"X1": 4.0}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"given": {"X": [0, 1]}}, "at one point"),
        ({"ranges": {"Mood": (0, 1)}}, "Mood is discrete"),
        ({"ranges": {"X": (0, None)}}, "finite ends"),
        ({"ranges": {"W": (0, 1)}}, 'no variable named "W"'),
        ({"evidence": {"X": 0}}, 'Did you mean "given"'),
        ({"given": {"X": np.inf}}, "X = inf is impossible"),
        ({"between": {"X": (1, 1)}, "given": {"Y": 0}}, "^1 < X ≤ 1 is impossible"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(cdn.QueryError, match=message):
        hybrid_loop().beliefs(**arguments)


def test_impossible_evidence_is_narrowed_to_its_conflict():
    names = [f"V{i}" for i in range(30)]
    model = cdn.CDN(
        [cdn.Table([name], [0.5, 0.5]) for name in names] + [cdn.Table(["P", "Q"], np.eye(2) / 2)]
    )
    with pytest.raises(ImpossibleEvidenceError, match=r"^P = 0 and Q = 1 cannot both hold\.$") as caught:
        model.beliefs({"P": 0} | dict.fromkeys(names, 1) | {"Q": 1})
    assert pickle.loads(pickle.dumps(caught.value)).variables == ("P", "Q")


def test_beliefs_read_as_mappings_and_print_as_a_table():
    model = cdn.CDN([cdn.Table(["<b>"], [0.25, 0.75])], variables=["Height"])
    beliefs = pickle.loads(pickle.dumps(model.beliefs()))
    assert beliefs["<b>"][1] == beliefs["<b>"]["1"] == pytest.approx(0.75)
    assert beliefs.get("Weight") is None and beliefs["<b>"].get("2") is None
    with pytest.raises(KeyError, match='Did you mean "Height"'):
        beliefs["height"]
    assert repr(beliefs) == "Height  mean 0, sd 1\n<b>     0: 0.25, 1: 0.75"
    assert "&lt;b&gt;" in beliefs._repr_html_() and "<b>" not in beliefs._repr_html_()


def test_beliefs_can_be_stopped():
    def stop():
        raise InterruptedError

    with watched_by(stop), pytest.raises(InterruptedError):
        chain().beliefs()


def test_leaves_of_a_long_observed_chain_agree_with_single_queries():
    spine = [f"X{i}" for i in range(14)]
    factors = [cdn.Sigmoid(pair) for pair in pairwise(spine)] + [
        cdn.Gumbel(["X1", "A"], eta=0.4),
        cdn.Sigmoid(["A", "Apart"]),
        cdn.Sigmoid(["X3", "B", "X4"]),
        cdn.Minimum(["X6", "Tied"]),
        cdn.Sigmoid(["Level", "X8"]),
        cdn.Table(["Level"], [0.5, 0.3, 0.2]),
        cdn.Sigmoid(["Loop", "X2"]),
        cdn.Sigmoid(["Loop", "X11"]),
        cdn.Sigmoid(["Bounded", "X12"]),
    ]
    model = cdn.CDN(factors)
    given = dict(zip(spine, np.sin(np.arange(14)), strict=True)) | {"Apart": 0.2}
    conditions = {"between": {"X4": (given.pop("X4"), 2)}, "given": given}
    beliefs = model.beliefs(at_most={"Bounded": 0.5}, **conditions)
    x = beliefs["Bounded"].x
    expected = (
        model.pdf({"Bounded": x}, **conditions) * (x <= 0.5) / model.cdf({"Bounded": 0.5}, **conditions)
    )
    np.testing.assert_allclose(beliefs["Bounded"].pdf, expected, atol=1e-12)
    conditions["at_most"] = {"Bounded": 0.5}
    for name in ("A", "B", "Loop"):
        np.testing.assert_allclose(beliefs[name].pdf, model.pdf({name: beliefs[name].x}, **conditions))
    np.testing.assert_allclose(beliefs["Level"].probabilities, model.pdf({"Level": [0, 1, 2]}, **conditions))
    atom = 1 - model.cdf({"Tied": given["X6"] - 1e-9}, **conditions)
    assert beliefs["Tied"].atoms == pytest.approx({given["X6"]: atom})
