import numpy as np
import pytest
from numpy.testing import assert_allclose

from cdn_core.errors import QueryError
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.table import Table
from cdn_core.models.cdn import CDN
from cdn_core.models.ordering import stochastic_order
from cdn_core.models.ordinal import Ordinal
from tests.oracles.networks import CASES, normal


def test_a_maximum_of_more_is_larger():
    model = CDN([normal("A", "B"), normal("B", "C")])
    assert stochastic_order(model, "A", "B").relation == "below"
    assert stochastic_order(model, "A", "C").relation == "equal"
    reverse = stochastic_order(model, "B", "A")
    assert (bool(reverse), reverse.relation, reverse.crossing) == (False, "above", None)
    assert_allclose(reverse.witness, [0], atol=0.05)


@pytest.mark.parametrize(("mean", "sd"), [(1, 2), (0, 3), (-1, 1.5), (1, 1.02), (1, 0.98)])
def test_normals_of_unequal_spread_cross_even_far_out(mean, sd):
    model = CDN([Gaussian(["A"]), Gaussian(["B"], mean=[mean], cov=[[sd**2]])])
    found = stochastic_order(model, "A", "B")
    assert not found
    assert_allclose(found.crossing, [mean / (1 - sd)], atol=1e-7)
    assert model.log_probability({"A": (*found.witness, None)}) >= model.log_probability(
        {"B": (*found.witness, None)}
    )


def test_a_condition_can_order_two_equal_variables():
    model = CDN([normal("A", "Z", 0.6), normal("B", "W", 0.6)])
    assert stochastic_order(model, "A", "B", given={"Z": -1, "W": 1}).relation == "below"
    with pytest.raises(QueryError, match="zero probability"):
        stochastic_order(model, "A", "B", at_most={"Z": -np.inf})


def test_sets_with_equal_margins_are_ordered_by_their_dependence():
    model = CDN([normal("A", "B", 0.7), normal("C", "D", 0.1)])
    assert stochastic_order(model, ["A", "B"], ["C", "D"]).relation == "below"
    found = stochastic_order(model, ["C", "D"], ["A", "B"])
    assert_allclose(found.witness, [0, 0], atol=0.1)
    assert "would be missed" in found.method


def test_sets_cross_where_their_cdfs_are_equal():
    model = CDN([normal("A", "B", -0.5), Gaussian(["C", "D"], mean=[0.2, 0.2], cov=[[1, 0.8], [0.8, 1]])])
    found = stochastic_order(model, ["A", "B"], ["C", "D"])

    def gap(t):
        return model.cdf(dict(zip("AB", t, strict=True))) - model.cdf(dict(zip("CD", t, strict=True)))

    assert found.relation == "crossing"
    assert gap(found.witness) < -0.05
    assert abs(gap(found.crossing)) < 1e-10


def test_levels_are_all_checked():
    pmfs = {"A": [0.3, 0.3, 0.4], "B": [0.2, 0.3, 0.5], "C": [0.1, 0.8, 0.1]}
    model = CDN([Table([name], pmf) for name, pmf in pmfs.items()])
    assert stochastic_order(model, "A", "B").method == "Checked at every level."
    assert stochastic_order(model, "A", "B")
    assert stochastic_order(model, "A", "C").crossing == (1,)


@pytest.mark.parametrize(
    ("a", "b", "words"), [("A", "B", "both be continuous"), (["A", "D"], "B", "equally many")]
)
def test_unlike_things_are_not_compared(a, b, words):
    with pytest.raises(QueryError, match=words):
        stochastic_order(CASES["hybrid"][0], a, b)


@pytest.mark.parametrize(("levels", "place"), [([1, 2, 3], "2"), (["low", "mid", "high"], "2 / mid")])
def test_a_crossing_on_levels_is_told_by_name(levels, place):
    tables = [Table(["A"], [0.3, 0.3, 0.4]), Table(["B"], [0.1, 0.8, 0.1])]
    found = stochastic_order(CDN(tables, ordinal={"A": Ordinal([1, 2, 3]), "B": Ordinal(levels)}), "A", "B")
    assert found.sentence.endswith(f"cross at {place}.")
    assert ("matched by their places" in found.method) == ("/" in place)


@pytest.mark.parametrize(
    ("mean", "scale", "place"),
    [(0, 1, "0"), (0, 1e6, "0"), (1000.013, 0.01, "1000.013"), (2e-9, 1e-9, "2e-09")],
)
def test_a_crossing_is_written_on_the_scale_of_its_variables(mean, scale, place):
    model = CDN([Gaussian(["A", "B"], mean=mean, cov=np.diag([1, 3]) * scale**2)])
    assert stochastic_order(model, "A", "B").sentence.endswith(f"cross at {place}.")
