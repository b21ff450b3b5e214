"""Conditional samples follow the conditional CDFs, and say when they are not exact."""

import numpy as np
import pytest

from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.approximate import error_of
from cdn_core.models.mixed.inference.conditional_sampling import ApproximateSampleWarning
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.random_model import random_model
from tests.oracles.mixed import FOUR_CYCLE, VERMA

pytestmark = pytest.mark.filterwarnings("error")

N = 4000
GAUSSIAN = MixedCDN(VERMA, {}, [UnitCopula(["B", "D"], "gaussian", 0.7)])
RARE = random_model(ADMG(directed=[("A", "B"), ("B", "C")], bidirected=[("B", "D")]), {"A": 3, "B": 3}, 1)


def assert_follows(model, sample, conditions):
    free = [name for name in model.variables if not any(name in kind for kind in conditions.values())]
    corners = [{name: np.quantile(sample[name], [0.2, 0.5, 0.8], method="lower")} for name in free]
    for corner in [*corners, corners[0] | corners[-1]]:
        expected = model.cdf(corner, **conditions)
        found = np.all([sample[name].to_numpy()[:, None] <= x for name, x in corner.items()], axis=0).mean(
            axis=0
        )
        assert np.all(np.abs(found - expected) < 2 / np.sqrt(N) + error_of(expected))


@pytest.mark.parametrize(
    ("model", "conditions"),
    [
        (MixedCDN(FOUR_CYCLE), {"given": {"A": 1}, "above": {"D": 0.5}}),
        (MixedCDN(VERMA), {"given": {"A": 1, "B": 2}}),
        (MixedCDN(VERMA), {"given": {"C": 1}}),
        (MixedCDN(VERMA), {"at_most": {"B": 0}, "above": {"D": 0}}),
        (MixedCDN(VERMA), {"above": {"C": 7}}),
        (GAUSSIAN, {"given": {"D": -2}}),
        (random_model(VERMA, 3, 0), {"given": {"D": 2}, "at_most": {"B": 1}}),
        (RARE, {"given": {"C": 3}}),
    ],
)
def test_exact_conditional_samples(model, conditions):
    sample = model.sample(N, 0, **conditions)
    assert sample.attrs.get("exact", True)
    for kind, holds in [("given", np.equal), ("at_most", np.less_equal), ("above", np.greater)]:
        assert all(holds(sample[name], x).all() for name, x in conditions.get(kind, {}).items())
    assert_follows(model, sample, conditions)


@pytest.mark.parametrize("value", [1, -6])
def test_an_inexact_sample_says_so(value):
    model, conditions = MixedCDN(VERMA), {"given": {"D": value}}
    with pytest.warns(ApproximateSampleWarning, match="approximate"):
        sample = model.sample(N, 0, **conditions)
    assert sample.attrs["exact"] is False
    assert sample.attrs["effective_size"] > N
    assert_follows(model, sample, conditions)


def test_samples_are_seeded_and_may_be_empty():
    model = random_model(VERMA, {"B": ["low", "high"]}, 0)
    assert model.sample(5, 1, given={"B": "high"}).equals(model.sample(5, 1, given={"B": "high"}))
    assert model.sample(0, given={"D": 0}).shape == (0, 4)
