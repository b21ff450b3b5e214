"""Gaps, orders and plots of models that are answered from samples, beside those of their exact twins."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.factors.roles import AtMost, Value
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models import weighted_samples
from cdn_core.models.checks import sampled_gaps
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.checks.probe_points import Probes
from cdn_core.models.checks.shifts import only_shifts
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS
from cdn_core.models.ordinal import VariableType
from cdn_core.models.weighted_samples import cdf_dimensions
from tests.oracles.disguise import disguised

NAMES = [f"V{place}" for place in range(18)]


def chain(intercept=0.0, scale=0.3):
    """A Gaussian chain. Its last variable has these parameters."""
    lines = {child: cdn.LinearGaussian([parent], 0, [0.95], 0.3) for parent, child in pairwise(NAMES)}
    lines |= {
        "V0": cdn.LinearGaussian([], 0, [], 1),
        "V17": cdn.LinearGaussian(["V16"], intercept, [0.95], scale),
    }
    return cdn.MixedCDN(cdn.ADMG(NAMES, list(pairwise(NAMES))), lines)


def confounded():
    """A linear chain with copulas that are not Gaussian."""
    names, arcs = NAMES[:11], [("V1", "V4"), ("V3", "V6"), ("V5", "V8")]
    lines = {name: chain().marginals[name] for name in names}
    copulas = [UnitCopula(arc, "clayton", 2.0) for arc in arcs]
    return cdn.MixedCDN(cdn.ADMG(names, list(pairwise(names)), arcs), lines, copulas)


@pytest.fixture(autouse=True)
def smaller_samples(monkeypatch):
    monkeypatch.setattr(sampled_gaps, "_WORK", 0)
    monkeypatch.setattr(sampled_gaps, "_SAMPLE_SIZE", 2**12)


@pytest.mark.parametrize("given", ["V2 = 1", "do(V2 = 1)"])
def test_a_sampled_gap_is_within_its_tolerance_of_the_true_one(given):
    claim, exact = f"V9 _||_ V17 | {given}", chain()
    found, truth = cdn.measure_gap(disguised(exact), claim), cdn.measure_gap(exact, claim)
    assert cdf_dimensions(disguised(exact), ["V17"], {}) > LATTICE_DIMENSIONS
    assert abs(found.value - truth.value) < found.tolerance < truth.value / 5


@pytest.mark.parametrize("given", ["V8 = -2", "V8 = 0", "V12 = 1.5", "V5 = 1, V14 = 0"])
def test_samples_find_no_dependence_where_there_is_none(given):
    found = cdn.measure_gap(disguised(chain()), f"V3 _||_ V17 | {given}")
    assert found.holds and found.approximate


def test_a_sampled_curve_has_each_points_own_gap():
    claim, exact = "V3 _||_ V17 | V8 <= 0", chain()
    found, truth = (cdn.gap_curve(model, claim, "V8") for model in (disguised(exact), exact))
    assert (np.abs(found.gaps - truth.gaps) < found.tolerances + 0.02).all()  # the two axes are sampled apart
    assert np.ptp(truth.gaps) > 2 * np.median(found.tolerances)


@pytest.mark.parametrize("role", [Value, AtMost])
def test_settings_that_are_sampled_together_get_the_samples_that_they_get_alone(role, monkeypatch):
    monkeypatch.setattr(weighted_samples, "_SETTINGS_AT_ONCE", 3)
    model, points, names = confounded(), np.array([0.0, 1.0, -3.0, 2.5, 14.0]), ["V3", "V9"]

    def sampled(x):
        condition = {"V0": Value(np.array(0.5)), "V7": role(np.asarray(x))}
        return list(weighted_samples.weighted_samples(model, names, condition, 512, [1, 2]))

    together = sampled(points)
    for place, x in enumerate(points):
        for samples, (alone,) in zip(together, sampled(x), strict=True):
            assert bool(samples[place]) == bool(alone)
            for name in names if alone else ():
                assert samples[place][0][name] == pytest.approx(alone[0][name])
                assert samples[place][1] == pytest.approx(alone[1])
    assert together[0][0] and together[0][1]


@pytest.mark.parametrize(
    ("given", "shifts"),
    [
        ("V0 = 1", True),
        ("do(V4 = 1)", True),
        ("V0 = 1, do(V2 = 0)", True),
        ("do(V4 = 1), V2 <= 0", True),
        ("V10 = 1, V9 = 0", True),
        ("V0 <= 1", False),
        ("V4 = 1", False),
        ("V0 = 1, V10 = 0", False),
        ("do(V0 = 1), V7 <= 0", False),
    ],
)
def test_a_condition_that_only_shifts_leaves_the_weights_and_adds_constants(given, shifts):
    model = confounded()
    claim = cdn.parse_claim(f"V5 _||_ V8 | {given}", model)
    moving = next(
        each for each in claim.conditions if each.name in given.split(",")[0].replace("(", " ").split()
    )

    def sample(value):
        conditions = [replace(each, value=value) if each is moving else each for each in claim.conditions]
        evidence = evidence_of(model, cdn.Claim(claim.a, claim.b, conditions))
        ((found,),) = weighted_samples.weighted_samples(
            evidence.model, ["V5", "V8"], evidence.event, 999, [0]
        )
        return [found[1], *(column - column.mean() for column in found[0].values())]

    assert only_shifts(model, claim, moving) == np.allclose(sample(1.0), sample(-0.5)) == shifts
    assert only_shifts(disguised(model), claim, moving) == (moving.name == "V10" or "do(V2" in given)


def test_a_curve_that_only_shifts_is_one_gap_which_each_point_confirms():
    model, claim = confounded(), "V5 _||_ V8 | V0"
    assert cdf_dimensions(model, ["V5", "V8"], {"V0": Value(0.0)}) > 2
    curve = cdn.gap_curve(model, claim, "V0")
    far = cdn.measure_gap(model, f"{claim} = {curve.axis.points[0]}")
    assert np.ptp(curve.gaps) == 0 and curve.gaps[0] == pytest.approx(far.value, abs=far.tolerance)
    assert not far.holds


def test_probes_bound_ordered_variables_and_pick_unordered_levels():
    types = {"X": VariableType(), "K": VariableType(("a", "b", "c"), False)}
    probes = Probes(("X", "K"), {"X": np.array([[9.0, 0.5]]), "K": np.array([[1.0, 2.0]])}, types)
    met = probes.met_by({"X": np.array([0.0, 1.0, 0.0]), "K": np.array([2, 2, 0])}, setting=1)
    assert met.astype(int).tolist() == [[1, 1, 1], [1, 1, 0], [1, 0, 1], [1, 0, 0]]


def test_a_simulated_order_states_its_error_and_brackets_the_crossing():
    exact = chain(0.5, 1.5)
    found, truth = (cdn.stochastic_order(model, "V16", "V17") for model in (disguised(exact), exact))
    low, high = map(float, found.place.removeprefix("a point between ").split(" and "))
    assert low < truth.crossing[0] < high < low + 0.5
    assert truth.error == 0 < found.error < 0.05


def test_simulation_noise_in_the_upper_tail_is_no_crossing():
    found = cdn.stochastic_order(disguised(chain()), "V16", "V17")
    assert found.relation == "equal" and f"as far as an error of {found.error:g}" in found.sentence


def test_a_plot_behind_many_copulas_is_accurate():
    names = [f"V{place}" for place in range(80)]
    graph = cdn.ADMG(names, list(pairwise(names)), list(zip(names[1::4], names[3::4], strict=True)))
    x = np.linspace(-4, 4, 64)
    found = cdn.random_model(graph, rng=0).pdf({"V40": x, "V78": x[:, None]}, {"V0": 0.5}, grid=True)
    assert found.error.max() < 0.04 * np.asarray(found).max()


def test_an_order_is_sampled_if_its_integrals_are_coarse_and_else_refused(monkeypatch):
    models = disguised(chain()), chain()
    found, truth = (cdn.stochastic_order(model, "V16", "V3", {"V17": 2}) for model in models)
    low, high = map(float, found.place.removeprefix("a point between ").split(" and "))
    assert low < truth.crossing[0] < high and found.error <= 0.02
    monkeypatch.setattr(weighted_samples, "_SAMPLE_SIZE", 64)  # too few to serve
    with pytest.raises(cdn.QueryError, match="too uncertain"):
        cdn.stochastic_order(models[0], "V16", "V3", {"V17": 2})


def test_a_sampled_gap_refuses_impossible_evidence_elsewhere():
    deep = disguised(chain())
    positive = cdn.Transformed(cdn.LinearGaussian([], 0, [], 1), support=cdn.Support(low=0))
    model = cdn.MixedCDN(cdn.ADMG([*NAMES, "Q"], list(pairwise(NAMES))), {**deep.marginals, "Q": positive})
    with pytest.raises(cdn.QueryError, match="zero probability"):
        cdn.measure_gap(model, "V16 _||_ V17 | Q = -1")


def test_samples_take_over_from_coarse_integrals(monkeypatch):
    monkeypatch.setattr(sampled_gaps, "_SAMPLE_SIZE", 2**14)
    monkeypatch.setattr("cdn_core.models.checks.gap.LATTICE_DIMENSIONS", 99)
    found = cdn.measure_gap(disguised(chain()), "V8, V9 _||_ V10, V11 | V12 <= 0")
    assert found.tolerance < 0.03 and not found.holds


def twins(levels, seed):
    """Two independent copies of a random ADMG, so that like sets of the two have one distribution."""
    one = cdn.random_model(cdn.parse_graph("A -> B; B -> C; C -> D; A <-> C; B <-> D"), levels, rng=seed)
    other = one.renamed({name: name.lower() for name in one.variables})
    both = one.graph, other.graph
    graph = cdn.ADMG(
        *([x for each in both for x in getattr(each, key)] for key in ("nodes", "directed", "bidirected"))
    )
    return cdn.MixedCDN(graph, {**one.marginals, **other.marginals}, [*one.copulas, *other.copulas])


@pytest.mark.parametrize(("names", "levels"), [("CD", {}), ("BCD", {}), ("CD", {"D": 3})])
def test_simulation_noise_is_no_order_of_sets(names, levels):
    found = cdn.stochastic_order(twins(levels, 0), list(names), list(names.lower()))
    assert found.relation == "equal" and 0 < found.error <= 0.02 and "weighted samples" in found.method


@pytest.mark.parametrize(
    ("last", "given"), [((0.5, 1.5), None), ((0.5, 0.3), None), ((-0.5, 1.5), {"V2": 1})]
)
def test_sampled_sets_are_ordered_as_their_exact_twins(last, given):
    exact, a, b = chain(*last), ["V9", "V16"], ["V9", "V17"]
    found = cdn.stochastic_order(disguised(exact), a, b, given)
    assert "weighted samples" in found.method and 0 < found.error <= 0.02

    def gap(points):
        first, second = (exact.cdf(dict(zip(names, points, strict=True)), given) for names in (a, b))
        return np.asarray(first - second)

    x = np.linspace(-4, 4, 21)
    gaps = gap([x, x[:, None]])
    assert found.relation == ("crossing" if gaps.min() < -0.02 else "below") and gaps.max() > 0.02
    assert found.witness is None or gap(found.witness) < 0
    assert found.crossing is None or abs(gap(found.crossing)) < 2 * found.error
