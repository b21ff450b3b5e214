"""One suite for every built-in family. A new family joins it by adding examples to FACTORS."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from cdn_core import Copula, Factor, Gaussian, Gumbel, Minimum, Sigmoid, Table
from cdn_core.factors.catalogue import FAMILIES, default_factor, family_of
from cdn_core.factors.copula import MARGINALS
from cdn_core.factors.log_tables import log_tables
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.factors.unit_copula import UnitCopula
from tests.oracles.factor_entries import log_entry, log_normal_entry

A, AB, ABC, ABCD = (list("ABCD")[:arity] for arity in range(1, 5))
MIXED = [stats.norm(0.3, 1.5), stats.t(2, scale=1.2), stats.logistic(-1, 0.7), stats.laplace()]
BOUNDED = [stats.expon(-3), stats.uniform(-2, 5), stats.lognorm(0.7, -3)]
CORRELATIONS = [[1, -0.6, 0.3], [-0.6, 1, 0.2], [0.3, 0.2, 1]]

CLOSED_FORM = {
    "sigmoid-1": Sigmoid(A, 2, 1),
    "sigmoid-4": Sigmoid(ABCD, [1.5, 0.15, 3, 1], [0, 1, -1, 2]),
    "gumbel-3": Gumbel(ABC, 0.5, 2, 0.4),
    "gumbel-independent": Gumbel(AB, eta=1),
    "gumbel-tight": Gumbel(AB, eta=0.02),
    "frank-4": Copula(ABCD, "frank", 5, MIXED),
    "frank-negative": Copula(AB, "frank", -7, MIXED[:2]),
    "frank-very-negative": Copula(AB, "frank", -300),
    "frank-zero": Copula(AB, "frank", 0),
    "frank-tiny": Copula(AB, "frank", 1e-9),
    "frank-tight": Copula(AB, "frank", 200),
    "frank-bounded": Copula(ABC, "frank", 3, BOUNDED),
    "clayton-3": Copula(ABC, "clayton", 2.5, MIXED[:3]),
    "clayton-zero": Copula(AB, "clayton", 0),
    "clayton-tiny": Copula(AB, "clayton", 1e-8),
    "clayton-tight": Copula(AB, "clayton", 40, MIXED[1:3]),
    "clayton-bounded": Copula(ABC, "clayton", 1, BOUNDED),
    "gumbel-copula-4": Copula(ABCD, "gumbel", 2.2, MIXED),
    "gumbel-copula-weak": Copula(AB, "gumbel", 1.0001),
    "gumbel-copula-bounded": Copula(ABC, "gumbel", 3, BOUNDED),
    "unit-frank": UnitCopula(ABC, "frank", 4),
    "unit-clayton": UnitCopula(AB, "clayton", 3),
    "unit-gumbel": UnitCopula(AB, "gumbel", 2),
}
GAUSSIAN = {
    "gaussian-1": Gaussian(A, [1], [[4]]),
    "gaussian-2": Gaussian(AB, [0, 3], [[3, 1.5], [1.5, 1]]),
    "gaussian-negative": Gaussian(AB, 0, [[1, -0.95], [-0.95, 1]]),
    "gaussian-independent": Gaussian(AB),
    "gaussian-3": Gaussian(ABC, [0, 1, -1], 2 * np.array(CORRELATIONS)),
    "gaussian-common": default_factor("gaussian", ABC),
}
SMOOTH = CLOSED_FORM | GAUSSIAN
SMOOTH |= {
    "gaussian-4": Gaussian(ABCD, 0, (-0.5) ** np.abs(np.subtract.outer(range(4), range(4)))),
    "gaussian-copula": Copula(ABC, "gaussian", CORRELATIONS, MIXED[:3]),
    "gaussian-copula-bounded": Copula(AB, "gaussian", -0.5, BOUNDED[:2]),
    "unit-gaussian": UnitCopula(ABC, "gaussian", 0.6),
}
FACTORS = SMOOTH | {
    "minimum": Minimum(ABC, 1, 2),
    "minimum-normal": Minimum(AB, base=stats.norm(1, 3)),
    "table": Table(AB, [[0.3, 0.0, 0.2], [0.1, 0.25, 0.15]]),
}


def each(factors):
    return pytest.mark.parametrize("factor", factors.values(), ids=factors)


def table(factor, roles):
    return log_tables([factor], dict(zip(factor.variables, roles, strict=False)))[0]


def random_entries(factor, count, spreads):
    """Entries of every kind, in the body and the tails, with wide, narrow and unbounded intervals."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        items, spread = [], rng.choice(spreads)
        for _ in factor.variables:
            low = rng.normal() * spread
            high = low + rng.choice([10 ** rng.uniform(-9 if count > 20 else -4, 0), 1.5])
            if isinstance(factor, UnitCopula):
                low, high = -np.exp(-low / 2), -np.exp(-high / 2)
            items.append([("=", low), ("<=", low), ("in", low, np.inf), ("in", low, high)][rng.integers(4)])
        roles = [{"=": Value, "<=": AtMost, "in": Interval}[kind](*ends) for kind, *ends in items]
        yield items, table(factor, roles).flat[-1]


@each(CLOSED_FORM)
def test_entries_match_high_precision(factor):
    for items, got in random_entries(factor, 40, [1, 3, 8]):
        if got == -np.inf:
            assert log_entry(factor, items, 300) < -300, items
        elif got > -1500:  # below this the oracle needs thousands of digits
            assert got == pytest.approx(log_entry(factor, items, got), rel=1e-10, abs=1e-10), items


@each(GAUSSIAN)
def test_gaussian_entries_match_dense_quadrature(factor):
    for items, got in random_entries(factor, 20, [1, 3, 8]):
        expected = log_normal_entry(factor.mean, factor.cov, items, panels=12)
        assert got == pytest.approx(expected, rel=1e-9, abs=1e-9), items


@each(SMOOTH)
def test_each_partial_is_the_slope_of_the_one_before(factor):
    x, step = factor.sample(5, 0), 1e-6
    for order in range(len(x)):
        shift = step * np.eye(len(x))[order][:, None]
        before, after = (factor.log_partial(x + sign * shift, tuple(range(order))) for sign in (-1, 1))
        slope = np.exp(factor.log_partial(x, tuple(range(order + 1))) - (before + after) / 2)
        assert (after - before) / (2 * step) == pytest.approx(slope, rel=1e-4, abs=1e-6)


@each(FACTORS)
def test_limits(factor):
    arity, x = len(factor.variables), factor.sample(4, 0)
    assert factor.log_partial([np.inf] * arity, ()) == pytest.approx(0, abs=1e-15)
    assert (factor.log_partial([-np.inf, *x[1:]], ()) == -np.inf).all()
    marginalised = table(factor, [AtMost(own) for own in x[:-1]])
    assert factor.log_partial([*x[:-1], np.inf], ()) == pytest.approx(marginalised, abs=1e-10)
    assert table(factor, []) == 0


@each(FACTORS)
def test_cells_of_a_partition_sum_to_one(factor):
    roles = []
    for axis, draws in enumerate(factor.sample(2, 0)):
        edges = np.array([-np.inf, *np.sort(draws), np.inf]).reshape(-1, *[1] * axis)
        roles.append(Interval(edges[:-1], edges[1:]))
    cells = table(factor, roles)[(1,) * len(roles)]
    assert special.logsumexp(cells) == pytest.approx(0, abs=max(1e-10, factor.accuracy / 100))


@each(FACTORS)
def test_extreme_arguments_give_no_nan_and_no_probability_above_one(factor):
    points = np.array([-np.inf, -1e300, -1e9, -50, -1, 0, 3, 50, 1e9, 1e300, np.inf])
    first, second = points[:, None], points
    kinds = [AtMost, lambda x: Interval(x, np.inf), lambda x: Interval(x, x + 1), lambda x: Interval(-x, x)]
    for one, other in product(kinds, repeat=2):
        assert (table(factor, [one(first), other(second), AtMost(0.5)]) <= 1e-12).all()
    if not isinstance(factor, Table):
        for other in [Value, *kinds]:
            assert (table(factor, [Value(first), other(second), AtMost(0.5)]) < np.inf).all()


@each(FACTORS)
def test_samples_follow_the_cdf(factor):
    draws, probes = factor.sample(20_000, 1), factor.sample(12, 2)
    counts = (draws[:, :, None] <= probes[:, None, :]).all(axis=0).sum(axis=0)
    for count, probability in zip(counts, np.exp(factor.log_partial(probes, ())), strict=True):
        assert stats.binomtest(count, 20_000, probability).pvalue > 1e-5
    assert np.isfinite(draws).all()
    assert np.array_equal(probes, factor.sample(12, np.random.default_rng(2)))


@each(FACTORS)
def test_batches_broadcast_and_match_single_points(factor):
    x = factor.sample(40, 0)
    continuous = AtMost if isinstance(factor, Table) else Value
    column, row = x[0, :, None], x[-1, :30]
    grid = table(factor, [continuous(column), Interval(row - 1, row)])
    for i, j in [(0, 0), (17, 29), (39, 4)][: 3 if len(x) > 1 else 1]:
        single = table(factor, [continuous(column[i, 0]), Interval(row[j] - 1, row[j])])
        assert grid[..., i, j] == pytest.approx(single, rel=1e-9, abs=1e-9)
    assert table(factor, [continuous([]), Interval([], [])]).shape[-1] == 0


@each(FACTORS)
def test_parameters_round_trip(factor):
    parameters = factor.parameters()
    values = [p.value for p in parameters]
    assert len({p.key for p in parameters}) == len(parameters)
    assert [p.value for p in factor.with_parameters(values).parameters()] == pytest.approx(values)
    for i, p in enumerate(parameters):
        assert p.domain.from_free(p.domain.to_free(p.value)) == pytest.approx(p.value, abs=1e-12)
        for end in p.domain.slider:
            moved = factor.with_parameters([*values[:i], end, *values[i + 1 :]])
            assert (moved.log_partial(moved.sample(3, 0), ()) > -np.inf).all()
            if not isinstance(factor, Table):  # whose cells are rescaled to sum to 1
                assert moved.parameters()[i].value == pytest.approx(end)


@each(FACTORS)
def test_factors_are_values(factor):
    assert isinstance(factor, Factor)
    factor.sample(1, 0)
    copy = pickle.loads(pickle.dumps(factor))
    assert copy == factor and hash(copy) == hash(factor)
    renamed = factor.renamed({"A": "<b>Z</b>"})
    assert renamed != factor and renamed.renamed({"<b>Z</b>": "A"}) == factor
    assert [p.key for p in renamed.parameters()] == [p.key for p in factor.parameters()]
    with pytest.raises(AttributeError):
        factor.variables = ("X",)


@each(FACTORS)
def test_changing_the_variables_keeps_the_distribution_of_those_that_stay(factor):
    # A negative Frank theta gives no copula of three variables, so there one variable makes room.
    stay = (
        factor.variables[:1]
        if getattr(factor, "family", "") and len(factor.variables) == 2
        else factor.variables
    )
    edited = factor.with_variables(["New", *reversed(stay)])
    roles = {name: AtMost(x) for name, x in zip(stay, factor.sample(5, 0), strict=False)}
    assert log_tables([edited], roles)[0] == pytest.approx(log_tables([factor], roles)[0], abs=1e-9)
    assert factor.with_variables(factor.variables) == factor


def test_factors_evaluated_together_equal_each_alone():
    factors = [f.renamed(names) for f in SMOOTH.values() for names in ({}, {"A": "B", "B": "A"})]
    x = np.random.default_rng(0).normal(size=(3, 50)) * 3
    for roles in (
        {"A": Value(x[0]), "B": Value(x[1]), "C": AtMost(x[2])},
        {"A": Interval(x[0], np.inf), "B": Interval(x[1], x[1] + 1)},
        {"A": Value(-0.5), "C": Interval(x[2, :, None], x[0])},
    ):
        for factor, together in zip(factors, log_tables(factors, roles), strict=True):
            np.testing.assert_allclose(together, log_tables([factor], roles)[0], rtol=1e-9, atol=1e-8)


@pytest.mark.parametrize("key", FAMILIES)
@pytest.mark.parametrize("variables", [A, AB, ABCD])
def test_the_catalogue_has_a_dependent_default_of_every_family(key, variables):
    factor = default_factor(key, variables, {"A": 2})
    assert family_of(factor) == key and factor.variables == tuple(variables)
    assert factor.tied == (key == "minimum" and len(variables) > 1)
    if len(variables) > 1:
        assert stats.kendalltau(*factor.sample(2000, 0)[:2]).statistic > 0.15


@pytest.mark.parametrize("name", MARGINALS)
def test_every_offered_marginal_is_the_marginal(name):
    factor = Copula(AB, "gumbel", 2, [stats.norm(1, 2), stats.norm()]).with_marginal("A", name)
    x = factor.sample(500, 0)[0]
    frozen = factor.marginals[0].frozen()
    assert (frozen.dist.name, frozen.kwds["loc"], frozen.kwds["scale"]) == (name, 1, 2)
    np.testing.assert_allclose(table(factor, [Value(x)]), [frozen.logcdf(x), frozen.logpdf(x)], atol=1e-11)
    assert stats.kstest(x, frozen.cdf).pvalue > 1e-4
