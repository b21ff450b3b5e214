"""The curves of an effect, against simulating the equations and against the whole joint table."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from tests.oracles.mixed import inclusion_exclusion

L = cdn.LinearGaussian
ROWS = 400_000
GRAPH = "dag { A -> Z -> X -> M -> Y; Z -> Y; A -> Y; X -> Y; Y -> S; X -> S }"
LINES = {
    "A": L([], 1, [], 2),
    "Z": L(["A"], 0, [0.4], 0.7),
    "X": L(["Z"], -1, [0.8], 0.9),
    "M": L(["X"], 0.5, [0.7], 0.6),
    "Y": L(["M", "Z", "A", "X"], 2, [0.9, -1.2, 0.2, 0.3], 0.5),
    "S": L(["Y", "X"], 0, [0.6, 0.5], 1),
}


def selected(model, *names):
    return cdn.MixedCDN(replace(model.graph, selected=frozenset(names)), model.marginals, model.copulas)


def simulate(x=None, only_in=None):
    """The equations of `LINES`, with X read as ``x`` by all its children or ``only_in`` one."""
    rng, values = np.random.default_rng(1), {}
    for name, line in LINES.items():
        inputs = values | ({"X": x} if x is not None and only_in in (None, name) else {})
        terms = (w * inputs[parent] for parent, w in zip(line.parents, line.weights, strict=True))
        values[name] = line.intercept + sum(terms) + line.scale * rng.standard_normal(ROWS)
    return values


def regressed(rows, x, z, s):
    """Draws of Y by least squares on X, ``z`` and ``s``, with ``z`` as it is given ``s``."""

    def at(target, point):
        design = np.column_stack([np.ones(ROWS), *(rows[name] for name in point)])
        slopes = np.linalg.lstsq(design, rows[target])[0][1:]
        return rows[target] + sum(
            w * (point[name] - rows[name]) for w, name in zip(slopes, point, strict=True)
        )

    return at("Y", {"X": x, **s, **{name: at(name, s) for name in z}})


def as_experts(line):
    """The same distribution, in a family that has to be simulated."""
    zeros = [0.0] * len(line.parents)
    return cdn.Experts(
        line.parents, [line.intercept] * 2, [line.weights] * 2, [line.scale] * 2, [0, 0], [zeros] * 2
    )


@pytest.mark.parametrize("simulated", [False, True])
@pytest.mark.parametrize(
    ("given", "effect", "s"),
    [("Z", "total", {}), ("M", "total", {}), ("ZM", "direct", {}), ("Z", "total", {"S": 1.5})],
)
def test_continuous_curves_are_those_of_the_equations(given, effect, s, simulated):
    marginals = LINES | ({"A": as_experts(LINES["A"])} if simulated else {})
    model = selected(cdn.MixedCDN(cdn.parse_graph(GRAPH), marginals), *s)
    found = cdn.effect_curves(model, "X", "Y", list(given), effect, at={"X": 0.5, **s})
    rows = simulate()
    for x, place in ((0.5, None), (found.x_axis.points[1], 1)):
        truths = {
            "do": simulate(x, "Y" if effect == "direct" else None)["Y"],
            "given": regressed(rows, x, (), s),
            "adjusted": regressed(rows, x, given, s),
        }
        for name, draws in truths.items():
            curve = found.curves[name]
            mean = curve.mean if place is None else curve.means[place]
            assert isinstance(mean, cdn.Approximate) == simulated
            assert abs(mean - draws.mean()) < cdn.error_of(mean) + 0.012 < 0.2
            if place is None:
                density = stats.norm.pdf(found.y_axis.points, draws.mean(), draws.std())
                assert (abs(curve.pdf - density) < cdn.error_of(curve.pdf) + 0.007).all()
                assert cdn.error_of(curve.pdf).max() < 0.05


def test_a_valid_set_lands_on_the_truth_with_copulas_and_ordinal_variables():
    graph = cdn.parse_graph("dag { Z -> X -> Y; Z <-> Y; W <-> X; W -> Z }")
    marginals = {"X": cdn.OrderedProbit(["Z"], ["low", "mid", "high"], [1.0], [-0.5, 0.5])}
    model = cdn.MixedCDN(graph, marginals)
    assert cdn.check_adjustment(model, "X", "Y", ["Z", "W"])
    found = cdn.effect_curves(model, "X", "Y", ["Z", "W"], at={"X": "high"})
    done, seen, adjusted = (curve.means for curve in found.curves.values())
    rows = model.sample(100_000, rng=0)
    assert np.allclose(seen, rows.groupby("X", observed=True)["Y"].mean(), atol=0.03)
    assert np.allclose(
        done, [model.do({"X": x}).sample(50_000, 0)["Y"].mean() for x in model.levels["X"]], atol=0.02
    )
    assert (abs(done - adjusted) <= cdn.error_of(done) + cdn.error_of(adjusted)).all()
    assert abs(done - seen).max() > 3 * (cdn.error_of(done) + cdn.error_of(seen)).max()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("bound", [False, True])
def test_discrete_curves_are_sums_over_the_joint_table(seed, bound):
    graph = cdn.parse_graph("dag { Z -> X -> Y; Z -> Y; X -> S; Y -> S; X <-> Y }")
    model = selected(cdn.random_model(graph, levels=3, rng=seed), "S")
    table = np.einsum(inclusion_exclusion(model), [" ZXYS".index(v) for v in model.variables], [1, 2, 3, 4])
    sample = table[..., :2].sum(axis=-1) if bound else table[..., 1]
    where = {"at": {"X": "2"}, "at_most": {"S": "1"}} if bound else {"at": {"X": "2", "S": "1"}}
    found = cdn.effect_curves(model, "X", "Y", "Z", **where)
    population = selected(model)
    truths = {
        "do": np.array([population.do({"X": x}).pdf({"Y": list("012")}) for x in "012"]),
        "given": sample.sum(axis=0) / sample.sum(axis=(0, 2))[:, None],
        "adjusted": sum(one / one.sum(axis=1, keepdims=True) * one.sum() / sample.sum() for one in sample),
    }
    for name, masses in truths.items():
        assert np.allclose(found.curves[name].pdf, masses[2])
        assert np.allclose(found.curves[name].means, masses @ [0, 1, 2])


def test_a_valid_set_gives_the_direct_effect_in_a_model_that_is_not_linear():
    model = cdn.random_model(cdn.parse_graph("dag { X -> M -> Y; X -> Y; X <-> M }"), levels=3, rng=0)
    found = cdn.effect_curves(model, "X", "Y", "M", "direct", at={"X": "1"})
    truth = sum(model.pdf({"M": m}) * model.do({"X": "1", "M": m}).pdf({"Y": list("012")}) for m in "012")
    assert np.allclose(found.curves["do"].pdf, truth) and np.allclose(found.curves["adjusted"].pdf, truth)
    assert abs(found.bias("given")) > 1e-3


def test_an_unordered_outcome_has_the_probability_of_a_level_and_a_set_has_each_exposure():
    graph = cdn.parse_graph("dag { X1 -> X2 -> Y; X1 -> Y }")
    model = cdn.random_model(graph, levels=3, rng=0)
    table = replace(model.marginals["Y"], ordered=False)
    model = cdn.MixedCDN(graph, {**model.marginals, "Y": table})
    for level, held in product([None, "0"], "01"):
        found = cdn.effect_curves(model, ["X1", "X2"], "Y", at={"X1": held}, exposure="X2", level=level)
        truth = [model.do({"X1": held, "X2": x}).pdf({"Y": level or "2"}) for x in "012"]
        assert found.level == (level or "2") and np.allclose(found.curves["do"].means, truth)


@pytest.mark.parametrize("continuous", [False, True])
def test_an_exposure_that_a_stratum_never_has_leaves_the_formula_undefined(continuous):
    levels = ["no", "yes"]
    marginals = {
        "Z": cdn.ProbabilityTable([], levels, [0.5, 0.5]),
        "X": cdn.ProbabilityTable(["Z"], levels, [[1, 0], [0.5, 0.5]]),
        "Y": L(["X", "Z"], 0, [1, 1]) if continuous else cdn.OrderedProbit(["X", "Z"], levels, [1, 1], [0]),
    }
    model = cdn.MixedCDN(cdn.parse_graph("dag { Z -> X -> Y; Z -> Y }"), marginals)
    found = cdn.effect_curves(model, "X", "Y", "Z", at={"X": "yes"})
    assert list(found.curves) == ["do", "given"]
    assert found.faults["adjusted"].startswith("X = yes is never seen with Z = no")
    means = cdn.effect_curves(model, "X", "Y", "Z", at={"X": "no"}).curves["adjusted"].means
    assert np.isnan(np.asarray(means)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": "X"}, "both an exposure and adjusted for"),
        ({"at": {"Z": 1}}, "neither an exposure nor selected"),
        ({"at_most": {"X": 1}}, "X is not selected"),
        ({"outcome": "M"}, "must be one of Y"),
        ({"level": "1"}, "Y is continuous"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(cdn.QueryError, match=message):
        cdn.effect_curves(cdn.MixedCDN(cdn.parse_graph(GRAPH), LINES), "X", "Y", **options)
