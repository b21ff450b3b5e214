"""Quantiles, and samples under every kind of condition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cdn_core.errors import ModelError
from cdn_core.factors.copula import Copula
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.minimum import Minimum
from cdn_core.factors.roles import Value
from cdn_core.factors.table import Table
from cdn_core.models.cdn import CDN
from cdn_core.models.events import at_level
from cdn_core.models.inversion import invert
from tests.oracles.networks import CASES, GRADES, normal

MARGINALS = [
    stats.norm(1e6, 1e-2),
    stats.norm(0, 1e-9),
    stats.cauchy(0, 1e12),
    stats.uniform(2, 1),
    stats.expon(),
]


@pytest.mark.parametrize("marginal", MARGINALS, ids=lambda m: m.dist.name)
@pytest.mark.parametrize("count", [3, 200])
def test_quantiles_at_any_location_and_scale(marginal, count):
    model = CDN([Copula(["A", "B"], family="frank", theta=2, marginals=[marginal, stats.norm()])])
    q = np.linspace(1e-4, 0.999, count)
    assert_allclose(marginal.cdf(model.quantile("A", q)), q, rtol=1e-7)


@pytest.mark.parametrize("count", [2, 100])
def test_quantiles_broadcast_against_their_conditions(count):
    b, q = np.linspace(-20, 20, count), np.array([[1e-30], [0.5], [0.99]])
    found = CDN([normal("A", "B", 0.6)]).quantile("A", q, given={"B": b})
    assert_allclose(found, stats.norm.ppf(q, 0.6 * b, 0.8), atol=1e-8)


@pytest.mark.parametrize("count", [3, 50])
def test_a_quantile_of_an_atom_is_the_atom(count):
    model, q = CDN([Minimum(["A", "B"]), Gaussian(["B"])]), np.linspace(0.1, 0.7, count)
    found = model.quantile("B", q, given={"A": 0.7})
    assert_allclose(found, 0.7, rtol=1e-14)
    assert (model.cdf({"B": found}, given={"A": 0.7}) >= q).all()


def test_an_ordinal_quantile_is_a_level():
    model = CDN([Table(["A"], [0.1, 0.2, 0.7])], ordinal={"A": GRADES})
    assert model.quantile("A", [0.05, 0.1, 0.3, 0.31]).tolist() == ["low", "low", "mid", "high"]
    assert model.sample(3, rng=0)["A"].cat.categories.tolist() == ["low", "mid", "high"]


def assert_share(inside, probability):
    assert stats.binomtest(int(inside.sum()), len(inside), min(float(probability), 1)).pvalue > 1e-5


def conditions_of(model, point):
    """Several mixes of conditions on A and B, near ``point``."""
    low = {name: 0 if name in model.levels else point[name] - 0.5 for name in "AB"}
    return [
        {},
        {"given": {"B": point["B"]}},
        {"given": {"A": point["A"], "B": point["B"]}},
        {"at_most": {"A": point["A"]}, "above": {"B": low["B"]}},
        {"given": {"A": point["A"]}, "between": {"B": (low["B"], point["B"])}},
    ]


@pytest.mark.parametrize(("model", "point"), CASES.values(), ids=CASES)
def test_conditional_samples_have_the_conditional_cdf(model, point):
    for conditions in conditions_of(model, point):
        frame = model.sample(4000, rng=1, **conditions)
        for names in ("C", "D", "CD"):
            inside = np.all([frame[v] <= point[v] for v in names], axis=0)
            assert_share(inside, model.cdf({v: point[v] for v in names}, **conditions))
        for name, value in conditions.get("given", {}).items():
            assert (frame[name] == value).all()


def test_bounded_variables_are_drawn_inside_their_bounds():
    model = CASES["loop"][0]
    sides = {"A": (0.5, 2.0), "B": (None, -1.0), "C": (9.0, None)}
    frame = model.sample(4000, rng=0, between=sides, given={"D": 1.0})
    assert ((frame.A > 0.5) & (frame.A <= 2) & (frame.B <= -1) & (frame.C > 9)).all()
    whole = model.probability(sides, given={"D": 1.0})
    for name, part in {"A": (0.5, 1.2), "B": (-1.2, -1.0), "C": (9.0, 10.0)}.items():
        inside = (frame[name] > part[0]) & (frame[name] <= part[1])
        assert_share(inside, model.probability(sides | {name: part}, given={"D": 1.0}) / whole)


def test_a_singular_model_samples_its_ties():
    model = CDN([Minimum(["A", "B"]), Minimum(["B", "C"])])
    frame = model.sample(4000, rng=0, given={"B": 1.0})
    assert ((frame.A == 1) ^ (frame.C == 1)).all()
    assert_share(frame.A <= 0, model.cdf({"A": 0}, given={"B": 1.0}))
    frame = model.sample(4000, rng=0, above={"A": 1.0, "B": 2.0})
    assert (frame[["A", "C"]].max(axis=1) == frame.B).all()
    assert_share(frame.C <= 2.5, model.cdf({"C": 2.5}, above={"A": 1.0, "B": 2.0}))


def by_sequential_inversion(model, n, rng, condition):
    """Draw a variable at a time from its conditional CDF (thesis Example 4.3.2)."""
    event, draws = dict(condition), {}
    for name, own in model.types.items():
        if isinstance(event.get(name), Value):
            draws[name] = np.full(n, event[name].x)
            continue
        draws[name] = invert(model.log_event, name, 1 - rng.random(n), event, len(own.levels))
        event[name] = at_level(draws[name]) if own.discrete else Value(draws[name])
    return draws


@pytest.mark.parametrize("case", ["loop", "hybrid"])
def test_sequential_inversion_agrees_with_the_latent_maximum(case, monkeypatch):
    model, point = CASES[case]
    conditions = conditions_of(model, point)[-1]
    latent = model.sample(2000, rng=0, **conditions)
    monkeypatch.setattr(CDN, "draw_given", by_sequential_inversion)
    sequential = model.sample(2000, rng=1, **conditions)
    assert stats.ks_2samp(latent.C + latent.D, sequential.C + sequential.D).pvalue > 1e-4


class Exponentials:
    """A user's family: two independent unit exponentials, whose sampler may be off by a ``shift``."""

    variables = ("A", "B")

    def __init__(self, shift=0.0):
        self.shift = shift

    def log_partial(self, x, wrt):
        return sum((stats.expon.logpdf if i in wrt else stats.expon.logcdf)(x[i]) for i in range(2))

    def sample(self, n, rng):
        return rng.exponential(size=(2, n)) + self.shift


def test_a_users_factor_is_sampled_under_conditions():
    model = CDN([Exponentials(), normal("B", "C")])
    for conditions in ({"given": {"B": 0.7}}, {"above": {"B": 1.0, "A": 0.2}}):
        frame = model.sample(3000, rng=0, **conditions)
        assert_share(frame.C <= 0.3, model.cdf({"C": 0.3}, **conditions))
    with pytest.raises(ModelError, match="does not agree with its CDF"):
        CDN([Exponentials(shift=5)]).sample(10, at_most={"A": 1})


def test_samples_are_seeded_and_may_be_none():
    model = CASES["hybrid"][0]
    assert model.sample(9, rng=3, given={"B": "mid"}).equals(model.sample(9, rng=3, given={"B": "mid"}))
    assert model.sample(0, given={"B": "mid"}).shape == (0, 4)
