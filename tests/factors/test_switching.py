"""Changing a factor's family, and entering a table's cells."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.editing.family_switching import with_copula_family, with_family
from cdn_core.editing.table_entries import with_entry
from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import FAMILIES, default_factor, family_of
from cdn_core.factors.copulas.families import mean_tau

STRONG = cdn.Gaussian(["X", "Y"], mean=[3, -1], cov=[[4, 0.8], [0.8, 0.25]])


@pytest.mark.parametrize("arity", [1, 2, 3])
def test_every_family_becomes_every_other(arity):
    names = ("A", "B", "C")[:arity]
    for old, new in product(FAMILIES, repeat=2):
        factor = with_family(default_factor(old, names), new)
        assert (family_of(factor), factor.variables) == (new, names)


@pytest.mark.parametrize(
    ("factor", "key"),
    [
        (STRONG, "copula-gaussian"),
        (cdn.Gaussian(["A", "B", "C"], cov=[[1, 0.5, -0.2], [0.5, 2, 0], [-0.2, 0, 3]]), "copula-gaussian"),
        (cdn.Sigmoid(["X", "Y"], weights=[2, 0.5], loc=[1, -1]), "copula-clayton"),
        (cdn.Gumbel(["X", "Y"], loc=1, scale=2, eta=0.3), "copula-gumbel"),
    ],
)
def test_a_family_that_contains_the_factor_keeps_its_cdf_there_and_back(factor, key):
    points = list(np.random.default_rng(0).normal(size=(len(factor.variables), 20)))
    copula = with_family(factor, key)
    for same in (copula, with_family(copula, family_of(factor))):
        np.testing.assert_allclose(same.log_partial(points, ()), factor.log_partial(points, ()), rtol=1e-8)


@pytest.mark.parametrize("key", ["gumbel", "copula-frank", "copula-clayton", "copula-gumbel"])
def test_samples_keep_their_rank_correlation(key):
    before, after = (stats.kendalltau(*f.sample(20_000, 0))[0] for f in (STRONG, with_family(STRONG, key)))
    assert after == pytest.approx(before, abs=0.015)


def test_a_negative_dependence_is_kept_only_where_the_family_has_one():
    negative = cdn.Copula(["X", "Y"], "gaussian", -0.5)
    assert mean_tau(with_copula_family(negative, "frank")) == pytest.approx(-1 / 3)
    assert with_copula_family(negative, "clayton") == cdn.Copula(["X", "Y"], "clayton")


@pytest.mark.parametrize(
    "wanted", [[0.4, 0.1, 0.1, 0.4], [0, 0, 0.3, 0.7], [1, 0, 0, 0], [0.7, 0.2, 0.05, 0.05]]
)
@pytest.mark.parametrize("earlier", [(), (2, 0, 1), (3, 2, 1, 0)])
def test_entering_a_distribution_in_any_order_gives_that_distribution(wanted, earlier):
    for order in permutations(range(4)):
        pmf, entered = np.array([0.1, 0.0, 0.6, 0.3]), earlier
        for index in order:
            pmf = with_entry(pmf, index, wanted[index], entered)
            entered = (*(other for other in entered if other != index), index)
            assert pmf[index] == wanted[index]
            assert pmf.sum() == pytest.approx(1, abs=1e-13)
        np.testing.assert_allclose(pmf, wanted, atol=1e-13)


def test_an_entry_is_a_probability():
    with pytest.raises(ModelError, match="at most 1"):
        with_entry(np.full(2, 0.5), 0, 1.5)
