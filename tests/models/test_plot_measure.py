"""What a plot reuses from one model to the next, against models and tables that are built afresh."""

import pickle
from functools import cached_property

import numpy as np
import pytest
from scipy import stats

from cdn_core import CDN, Copula, Gaussian, Sigmoid, Table
from cdn_core.drawing.plot_windows import same_marginals
from cdn_core.editing.editor import editor_of, with_parameter
from cdn_core.errors import ModelError, SingularError, TooWideError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.models import plot_measure
from cdn_core.models.measure import work_limit
from cdn_core.models.ordinal import Ordinal

SMOOTH = [key for key in FAMILIES if key not in ("table", "minimum")]
X = np.linspace(-3, 3, 9)


def nudged(model, key, parameter):
    return editor_of(model).with_parts(
        {key: with_parameter(model.factors[key], parameter.key, nearby(parameter))}
    )


def nearby(parameter):
    return next(x for x in (parameter.value + 0.125, parameter.value - 0.125) if x in parameter.domain)


@pytest.mark.parametrize("seed", range(12))
def test_a_plot_has_the_plain_measure_while_parameters_and_conditions_move(seed):
    rng = np.random.default_rng(seed)
    scopes = "AB", "BC", "CDE", "E", "DA"
    factors = [default_factor(rng.choice(SMOOTH[len(each) // 3 :]), list(each)) for each in scopes]
    model, hits = CDN(factors, ordinal={"E": Ordinal(3)}), plot_measure._table.cache_info().hits
    for _ in range(8):
        at = rng.integers(2)
        roles = [Value(at), AtMost(at), Interval(at - 1, at), None]
        condition = {name: role for name in "BD" if (role := roles[rng.integers(4)])}
        condition |= {"E": Interval(at, at + 1)} if rng.integers(2) else {}
        kind, points = (Value, AtMost)[rng.integers(2)], np.linspace(-3, 3, rng.choice([9, 300]))
        for event in {"A": kind(points), "C": kind(X[:, None])}, {"C": kind(points)}, {"A": kind(0.5)}:
            wanted = model.log_conditional(event, condition)
            for _ in range(2):
                found = model.log_conditional(event, condition, grid=True)
                assert found == pytest.approx(wanted, abs=1e-11)
                found += 1  # it is the caller's own
        key = rng.choice(list(model.factors))
        model = nudged(model, key, rng.choice(model.factors[key].parameters()))
    assert plot_measure._table.cache_info().hits > hits


def test_a_plot_is_refused_as_any_query_is():
    event = {"A": Value(X), "B": Value(X[:, None])}
    with pytest.raises(SingularError):
        CDN([default_factor("minimum", ["A", "B"])]).log_conditional(event, {}, grid=True)
    with work_limit(10), pytest.raises(TooWideError):
        CDN([Sigmoid(["A", "B"]), Sigmoid(["B", "A"])]).log_conditional(event, {}, grid=True)


@pytest.mark.parametrize("family", [*SMOOTH, "minimum"])
def test_a_marginal_is_said_to_stay_only_if_it_does(family):
    model = CDN([default_factor(family, ["A", "B"]), Gaussian(["B", "C"])])
    for parameter in model.factors["φ1"].parameters():
        moved = nudged(model, "φ1", parameter)
        for name in "ABC":
            stays = np.allclose(moved.cdf({name: X}), model.cdf({name: X}), rtol=1e-12, atol=0)
            if same_marginals(model, moved, [name]):
                assert stays
            else:
                assert name != "C" and (not stays or family != "gaussian")
    assert not same_marginals(model, CDN([*model.factors.values(), Gaussian(["C"])]), ["C"])
    assert not same_marginals(model, CDN(model.factors, ordinal={"C": Ordinal(2)}), ["C"])


def test_a_marginal_of_another_shape_does_not_stay():
    shapes = [Copula(["A", "B"], marginals=[stats.t(df), stats.norm()]) for df in (3, 9)]
    tables = [Table(["A", "B"], pmf) for pmf in ([[0.1, 0.2], [0.3, 0.4]], [[0.4, 0.3], [0.2, 0.1]])]
    large = [Table(["A"], np.roll(np.eye(9000)[0], shift)) for shift in (0, 1)]
    for old, new in shapes, tables, large, (Gaussian(["A"]), Sigmoid(["A"])):
        assert not same_marginals(CDN([old]), CDN([new]), ["A"])


def test_a_plot_of_an_inexact_factor_states_its_error():
    model = CDN([default_factor("gaussian", ["A", "B", "C"])])
    assert model.log_conditional(dict.fromkeys("ABC", AtMost(X)), {}, grid=True).error.min() > 0


def test_a_subclass_of_gaussian_is_built_afresh():
    class Centred(Gaussian):
        @cached_property
        def centre(self):
            return sum(self.mean)

    factor = Centred(["A", "B"])
    assert factor.centre == 0 and with_parameter(factor, "mean.0", 3).centre == 3


def test_a_model_with_other_numbers_shares_the_graph_and_nothing_else():
    model = CDN({"f": Gaussian(["A", "B"]), "t": Table(["B"], [0.5, 0.5])}, ["Z"], latent=["A"])
    before, editor = model.beliefs(), editor_of(model)
    factors = {"f": Gaussian(["A", "B"], mean=1), "t": Table(["B"], [0.2, 0.8])}
    moved, fresh = editor.with_parts(factors), CDN(factors, ["Z"], latent=["A"])
    assert moved.graph is model.graph and moved == fresh == pickle.loads(pickle.dumps(moved)) != model
    assert moved.cdf({"A": 0, "B": 0, "Z": 0}) == fresh.cdf({"A": 0, "B": 0, "Z": 0})
    assert repr(moved.beliefs()) == repr(fresh.beliefs()) != repr(before)
    assert editor.with_parts({"f": Gaussian(["A", "Z"])}).graph.factors["f"] == ("A", "Z")
    with pytest.raises(ModelError, match="2 levels, but 3"):
        editor.with_parts({"t": Table(["B"], [0.2, 0.3, 0.5])})


def test_a_mean_moves_without_a_change_to_the_covariance():
    cov = [[2.0, 0.3, 0.7], [0.3, 3.0, -0.1], [0.7, -0.1, 5.0]]
    factor = Gaussian(["A", "B", "C"], cov=cov)
    factor.log_partial([0, 0, 0], ())
    moved, fresh = with_parameter(factor, "mean.1", 2), Gaussian(["A", "B", "C"], [0, 2, 0], cov)
    assert moved == fresh and moved.parameters() == fresh.parameters() and factor.mean == (0, 0, 0)
    assert moved.log_partial([0, 0, 0], (1,)) == fresh.log_partial([0, 0, 0], (1,))
