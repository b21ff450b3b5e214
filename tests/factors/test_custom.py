"""A family written by a user, with nothing but the three members of the protocol."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import special

from cdn_core import Factor, ModelError, Sigmoid
from cdn_core.factors.catalogue import family_of
from cdn_core.factors.log_tables import log_tables
from cdn_core.factors.roles import AtMost, Interval, Value


@dataclass
class Logistic:
    variables: tuple

    def log_partial(self, x, wrt):
        log_total = special.logsumexp([np.zeros_like(x[0]), *(-own for own in x)], axis=0)
        return special.gammaln(len(wrt) + 1) - sum(x[i] for i in wrt) - (len(wrt) + 1) * log_total

    def sample(self, n, rng):
        return np.log(rng.exponential(size=n) / rng.exponential(size=(len(self.variables), n)))


X = np.array([-np.inf, -30, -1, 0.5, 40, np.inf])


@pytest.mark.parametrize(
    "roles",
    [
        {"A": Value(X[:, None]), "B": Value(X), "C": AtMost(1)},
        {"B": Value(X)},
        {"A": Interval(X[:, None], np.inf), "C": Interval(X, np.inf)},
        {"A": Value(X[:, None]), "B": Interval(X, X + 1e-9), "C": Interval(-1, 2)},
        {"A": Interval(X[:, None], X[:, None] + 1), "B": AtMost(X)},
        {},
    ],
)
def test_its_tables_are_as_accurate_as_a_built_in_familys(roles):
    mine, built_in = Logistic(("A", "B", "C")), Sigmoid(["A", "B", "C"])
    assert isinstance(mine, Factor)
    np.testing.assert_allclose(*log_tables([mine, built_in], roles), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("answer", "message"), [(np.nan, "NaN at"), (np.zeros(7), "must return shape")])
def test_a_faulty_answer_is_named(answer, message):
    factor = Logistic(("A", "B"))
    factor.log_partial = lambda x, wrt: answer
    with pytest.raises(ModelError, match=f"Logistic factor on A, B: log_partial .*{message}"):
        log_tables([factor], {"A": Value([0, 1])})


def test_it_is_not_in_the_catalogue():
    with pytest.raises(ModelError, match="Logistic is not one of the built-in"):
        family_of(Logistic(("A",)))
