"""Minimum and table factors, whose entries have plain closed forms."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from cdn_core import Gumbel, Minimum, QueryError, Table
from cdn_core.factors.log_tables import log_tables
from cdn_core.factors.roles import AtMost, Interval, Value

XY = ["X", "Y"]


def last_entry(factor, **roles):
    return np.exp(log_tables([factor], roles)[0].flat[-1])


def test_a_minimum_is_the_limit_of_a_gumbel():
    x = np.random.default_rng(0).normal(size=(2, 20))
    for wrt in [(), (0,), (1,)]:
        tight, tied = (np.exp(f.log_partial(x, wrt)) for f in (Gumbel(XY, 1, 2, 1e-5), Minimum(XY, 1, 2)))
        np.testing.assert_allclose(tight, tied, atol=1e-9)


def test_a_minimum_is_one_scalar():
    factor, scalar = Minimum(XY, 1, 2), stats.gumbel_r(1, 2)
    assert np.array_equal(*factor.sample(5, 0))
    assert last_entry(factor, X=Interval(0, 2), Y=Interval(1, 3)) == pytest.approx(
        scalar.cdf(2) - scalar.cdf(1)
    )
    assert last_entry(factor, X=Interval(0, 1), Y=Interval(1, 3)) == 0
    assert last_entry(factor, X=Interval(90, np.inf), Y=Interval(80, np.inf)) / scalar.sf(
        90
    ) == pytest.approx(1)
    assert last_entry(factor, X=Value(1), Y=Interval(0, 1)) == pytest.approx(scalar.pdf(1))
    assert last_entry(factor, X=Value(1), Y=Interval(1, 2)) == 0
    assert last_entry(factor, X=Value(1), Y=Value(1)) == 0


def test_table_entries_are_sums_of_cells_even_for_zero_and_tiny_cells():
    pmf = np.random.default_rng(0).dirichlet(np.full(24, 0.3)).reshape(2, 3, 4)
    pmf[1, 2, 3], pmf[1, 1, 1] = 1e-40, 0
    factor = Table(["A", "B", "C"], pmf / pmf.sum())
    a, b, c = np.indices(pmf.shape)
    [table] = log_tables(
        [factor], {"A": Interval(a - 1, a), "B": Interval(b - 1, b), "C": Interval(c - 1, c)}
    )
    for cell, bits in product(np.ndindex(pmf.shape), np.ndindex(2, 2, 2)):
        box = tuple(slice(level * bit, level + bit) for level, bit in zip(cell, bits, strict=True))
        np.testing.assert_allclose(np.exp(table[bits + cell]), factor.pmf[box].sum(), rtol=1e-11)
    assert last_entry(factor, B=AtMost(1.5), C=Interval(0.5, np.inf)) == pytest.approx(
        factor.pmf[:, :2, 1:].sum()
    )


def test_a_table_has_no_derivative():
    with pytest.raises(QueryError, match="Interval"):
        log_tables([Table(["A"], [0.5, 0.5])], {"A": Value(0)})


def test_a_table_keeps_its_own_copy_and_takes_new_level_counts():
    pmf = np.array([[0.4, 0.1], [0.2, 0.3]])
    factor = Table(XY, pmf)
    pmf[0, 0] = 9
    assert factor.pmf[0, 0] == 0.4 and not factor.pmf.flags.writeable
    np.testing.assert_allclose(factor.with_variables(["Y", "X"], {"X": 4}).pmf, [[0.15] * 4, [0.1] * 4])


def test_tables_evaluated_together_each_give_their_own_cells():
    pmfs = np.random.default_rng(0).dirichlet(np.full(6, 0.1), size=20).reshape(20, 2, 3)
    x, y = np.arange(2)[:, None], np.arange(3)
    tables = log_tables([Table(XY, pmf) for pmf in pmfs], {"X": Interval(x - 1, x), "Y": Interval(y - 1, y)})
    np.testing.assert_allclose(np.exp(tables)[:, 1, 1], pmfs, rtol=1e-11)
