from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cdn_core as cdn
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.parameters.mixed_fit import is_confounded


def independences(graph):
    return {(frozenset([*c.a, *c.b]), frozenset(c.given)) for c in cdn.implied_independencies(graph)}


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize(
    "edges",
    [
        "A -> B -> C -> D",
        "A -> C <- B; C -> D; E",
        "A -> B <-> C <- D",
        "A <-> B <-> C <-> D",
        "A <-> B <-> C <-> D <-> A",
    ],
)
def test_the_independences_are_recovered(edges, levels):
    graph = cdn.parse_graph(f"dag {{ {edges} }}")
    truth = cdn.MixedCDN(graph)
    frame = truth.sample(3000, rng=0)
    if levels:
        frame = cdn.random_model(graph, levels=levels, rng=0).sample(6000, rng=0)
    model = cdn.learn(frame, rng=0)
    assert independences(model.graph) == independences(graph)
    assert model.report.log_likelihood == pytest.approx(model.logpdf(frame).sum())


@pytest.mark.parametrize("seed", range(3))
def test_an_arc_is_found_whichever_way_the_first_dag_points(seed):
    graph = cdn.parse_graph("dag { A -> B <-> C <- D }")
    found = cdn.learn(cdn.MixedCDN(graph).sample(1000, rng=seed), rng=0).graph
    assert independences(found) == independences(graph)


def test_a_copula_is_told_from_an_arrow():
    truth = cdn.MixedCDN(cdn.ADMG(bidirected=[("A", "B")]), copulas=[UnitCopula(["A", "B"], "clayton", 3)])
    [copula] = cdn.learn(truth.sample(2000, rng=0), rng=0).copulas
    assert copula.family == "clayton" and copula.theta == pytest.approx(3, rel=0.1)


def test_an_effect_with_no_correlation_is_found():
    x, noise = np.random.default_rng(0).normal(size=(2, 600))
    assert len(cdn.learn(pd.DataFrame({"X": x, "Y": x**2 + noise}), rng=0).graph.directed) == 1


@pytest.mark.parametrize("order", ["XY", "YX"])
def test_an_arrow_is_oriented_where_the_noise_tells(order):
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500) + 4 * rng.integers(3, size=1500)
    frame = pd.DataFrame({"X": x, "Y": x + 2 * rng.normal(size=1500)})[list(order)]
    assert cdn.learn(frame, rng=0).graph.directed == (("X", "Y"),)


def test_noise_gives_no_edges():
    graph = cdn.learn(pd.DataFrame(np.random.default_rng(0).normal(size=(500, 12))), rng=0).graph
    assert graph.directed == graph.bidirected == ()


def test_budgets_are_kept():
    frame = cdn.MixedCDN(cdn.ADMG(bidirected=combinations("ABCD", 2))).sample(1000, rng=0)
    forest = cdn.learn(frame, rng=0, most_parents=0, most_width=1).graph
    assert not forest.directed and nx.is_tree(nx.Graph(forest.bidirected))
    dag = cdn.learn(frame, rng=0, most_parents=1, most_width=0).graph
    assert not dag.bidirected and max(len(dag.parents(name)) for name in dag.nodes) == 1
    assert not is_confounded(cdn.learn(frame, rng=0).graph, "ABCD")


def test_any_units_give_the_same_model():
    graph = cdn.parse_graph("dag { A -> B <-> C <- D }")
    frame, scales = np.exp(0.4 * cdn.MixedCDN(graph).sample(600, rng=1)), np.array([1e-8, 1e9, 2.0, 0.1])
    other = frame * scales
    one, two = cdn.learn(frame, rng=0), cdn.learn(other, rng=0)
    assert one.graph == two.graph
    assert two.logpdf(other) + np.log(scales).sum() == pytest.approx(one.logpdf(frame), abs=1e-3)


def test_an_untidy_table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    frame = pd.DataFrame(
        {
            0: x,
            "<b>size</b>": np.where(x + rng.normal(size=400) > 0, "large", "small"),
            "flag": rng.random(400) < 0.01,
            "twin": 3 * x,
            "score": pd.array(rng.integers(1, 6, 400), dtype="Int64"),
            "same": 1,
            "id": [f"p{k}" for k in range(400)],
        }
    )
    frame.loc[:9, "score"] = pd.NA
    model = cdn.learn(frame, rng=0)
    assert model.variables == ("0", "<b>size</b>", "flag", "twin", "score")
    assert "'same' was left out: it is constant" in str(model.report) and "'id'" in str(model.report)
    assert np.isfinite(model.logpdf(frame)).all() and np.isfinite(model.logpdf(model.sample(50, rng=0))).all()


def test_too_few_complete_rows_name_the_culprit():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["A", "B"])
    frame.loc[3:, "B"] = np.nan
    with pytest.raises(cdn.DataError, match="missing from 'B'"):
        cdn.learn(frame)
