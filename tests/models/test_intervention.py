"""`do` against simulating the cut equations."""

import pickle
from random import Random

import numpy as np
import pytest

import cdn_core as cdn
from tests.oracles.effects import cut_equations, table_of
from tests.oracles.interventions import distribution
from tests.oracles.separation import random_admg

N = 60_000
CONFOUNDED = cdn.parse_graph("dag { Z -> X -> Y; X -> W; X <-> Y; Y <-> Z }")


def assert_agrees(model, values, seed):
    done, drawn = model.do(values), cut_equations(model, values, N, seed)
    own, beliefs = done.draw(N, np.random.default_rng(seed + 1)), done.beliefs()
    others = [name for name in model.variables if name not in values]
    point = {name: np.quantile(drawn[name], 0.45, method="lower") for name in others}
    share, again = (np.all([one[v] <= x for v, x in point.items()], axis=0).mean() for one in (drawn, own))
    cdf, noise = done.cdf(point), 4.5 * np.sqrt(share * (1 - share) / N)
    assert abs(cdf - share) <= noise + cdn.error_of(cdf) and abs(again - share) <= 1.5 * noise
    for name in model.variables:
        if name in model.levels:
            assert beliefs[name]["0"] == pytest.approx(np.mean(drawn[name] == 0), abs=0.015)
        else:
            assert beliefs[name].mean == pytest.approx(drawn[name].mean(), abs=0.04)


@pytest.mark.parametrize("seed", range(12))
def test_random_models_agree_with_their_cut_equations(seed):
    graph = random_admg(Random(seed), 4, 0.6, 0.5)
    model = cdn.random_model(graph, [None, 3, {"V0": 3, "V1": 2}][seed % 3], seed)
    assert_agrees(model, dict.fromkeys(graph.order[seed % 2 : 2], 1), seed)


@pytest.mark.parametrize(
    "copula",
    [
        cdn.UnitCopula(["X", "Y", "Z"], "gaussian", [[1, 0.1, -0.3], [0.1, 1, 0.8], [-0.3, 0.8, 1]]),
        cdn.UnitCopula(["X", "Y", "Z"], "clayton", 4),
        cdn.UnitCopula(["X", "Y", "Z"], "gumbel", 3),
    ],
)
def test_a_clique_keeps_its_margin_and_a_mixture_its_gate(copula):
    graph = cdn.parse_graph("dag { Z -> X -> Y; Z -> Y; X <-> Y <-> Z <-> X }")
    experts = cdn.Experts(["Z", "X"], [-1, 1], [[1, 0.5], [0, -1]], [0.5, 1], [0, 0], [[0, 0], [0.5, 1]])
    assert_agrees(cdn.MixedCDN(graph, {"Y": experts}, [copula, cdn.UnitCopula(["X", "Y"])]), {"X": 0.7}, 0)


def test_every_degree_is_kept():
    model = cdn.random_model(CONFOUNDED, 2, 0)
    exact = distribution(model, ["Y", "Z"], "do(⟨X⟩)", {"X": 1})
    assert np.allclose(table_of(model.do({"X": 1}), ["Y", "Z"]), exact, rtol=0, atol=1e-12)


def test_an_unordered_variable_can_be_set():
    region = cdn.VariableType(("east", "north", "west"), ordered=False)
    model = cdn.random_model(cdn.parse_graph("dag { Z -> R -> Y; Z -> Y }"), {"R": region, "Y": 2, "Z": 2}, 0)
    done = model.do({"R": "west"})
    adjusted = model.pdf({"Y": 1}, given={"R": "west", "Z": [0, 1]}) @ model.pdf({"Z": [0, 1]})
    assert done.beliefs()["Y"]["1"] == pytest.approx(adjusted)
    assert done.pdf({"R": ["east", "west"]}).tolist() == [0, 1]
    assert set(done.sample(20, 0, given={"Y": 1})["R"]) == {"west"}
    with pytest.raises(cdn.ImpossibleEvidenceError, match="R = east"):
        done.beliefs({"R": "east"})


def test_a_set_continuous_variable_is_a_constant():
    done = cdn.MixedCDN(CONFOUNDED).do({"X": 2})
    assert done.cdf({"X": [1.9, 2]}).tolist() == [0, 1] and done.quantile("X", 0.3) == 2
    assert done.pdf({"Y": 1}, given={"X": 2}) == pytest.approx(float(done.pdf({"Y": 1})))
    assert done.cdf({"Y": done.quantile("Y", 0.3, given={"Z": 1})}, given={"Z": 1}) == pytest.approx(0.3)
    assert set(done.sample(5, 0, given={"X": 2, "Y": 0})["X"]) == {2}
    with pytest.raises(cdn.SingularError, match="X is set to 2"):
        done.pdf({"X": 2})
    with pytest.raises(cdn.QueryError, match="X = 1 has zero probability"):
        done.pdf({"Y": 0}, given={"X": 1})


def test_verdicts_know_that_a_constant_passes_nothing_on():
    done = cdn.MixedCDN(CONFOUNDED).do({"X": 2})
    assert cdn.judge(done, "W _||_ Y") and cdn.judge(done, "W _||_ Z") and not cdn.judge(done, "Y _||_ Z")
    assert done.mutilated_graph == cdn.parse_graph("dag { X -> Y; X -> W; Y <-> Z }")


def test_interventions_combine_and_pickle():
    model = cdn.MixedCDN(CONFOUNDED)
    done = model.do({"X": 0, "Z": 1}).do({"X": 2})
    assert done == model.do({"Z": 1, "X": 2}) == pickle.loads(pickle.dumps(done))
    everything = done.do({"Y": 3, "W": 4})
    assert everything.beliefs()["Y"].mean == 3 and everything.sample(1).iloc[0].tolist() == [1, 2, 3, 4]


def test_saving_is_refused_rather_than_losing_the_parameters(tmp_path):
    done = cdn.random_model(CONFOUNDED, 2, 0).do({"X": 1})
    with pytest.raises(cdn.ModelError, match="made by do"):
        cdn.save_model(done, tmp_path / "done.json")
    with pytest.raises(cdn.ModelError, match="made by do"):
        cdn.convert(done, "factor")
    cdn.save_model(done.rest, tmp_path / "rest.json")
    assert cdn.load_model(tmp_path / "rest.json") == done.rest


def test_do_needs_arrows_and_one_finite_value():
    bare = cdn.ADMG(bidirected=[("X", "Y")]), cdn.FactorGraph(factors={"f": ["X", "Y"]})
    for model in [cdn.CDN([cdn.Sigmoid(["X", "Y"])]), *(cdn.random_model(graph, rng=0) for graph in bare)]:
        with pytest.raises(cdn.QueryError, match="do needs a graph with arrows"):
            model.do({"X": 0})
    for values, message in [
        ({"X": np.inf}, "finite"),
        ({"X": [0, 1]}, "one point"),
        ({"Q": 0}, "no variable"),
    ]:
        with pytest.raises(cdn.QueryError, match=message):
            cdn.MixedCDN(CONFOUNDED).do(values)
