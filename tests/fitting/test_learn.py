import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cdn_core as cdn
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.parameters.mixed_fit import is_confounded
from cdn_core.fitting.structure.basis_expansion import Basis
from cdn_core.fitting.structure.local_score import LocalScore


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
    [copula] = cdn.learn(truth.sample(2000, rng=0), rng=0, aim="predict").copulas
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


def test_too_few_values_name_the_culprit():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["A", "B"])
    frame.loc[3:, "B"] = np.nan
    with pytest.raises(cdn.DataError, match="missing from 'B'"):
        cdn.learn(frame)


def pairs(graph):
    return {"".join(sorted(edge)) for edge in (*graph.directed, *graph.bidirected)}


def chain(names, rows=600):
    z = np.random.default_rng(1).normal(size=(len(names), rows))
    for k in range(1, len(names)):
        z[k] = 0.6 * z[k - 1] + 0.8 * z[k]
    return pd.DataFrame(dict(zip(names, z, strict=True)))


def test_a_step_of_the_score_is_that_of_least_squares():
    basis = Basis(Dataset({name: x.to_numpy() for name, x in chain("ABC", 100).items()}, {}))
    score, inputs = LocalScore(basis, np.ones((3, 3), dtype=bool), 3), {11, 13, 22}

    def likelihood(chosen):
        squares = np.linalg.lstsq(basis.functions[sorted(chosen)].T, basis.functions[0])[1][0]
        return -49 * np.log(squares / 100)

    value, changes = score._regress(0, tuple(sorted(inputs)), 1e-12)
    assert value == pytest.approx(likelihood(inputs))
    for f in (11, 13, 14, 22, 25, 30):
        assert changes[f] == pytest.approx(likelihood(inputs ^ {f}) - value, abs=1e-4)


@pytest.mark.parametrize("aim", ["read", "predict"])
def test_noise_of_other_types_gives_no_edges(aim):
    rng = np.random.default_rng(0)
    kinds = rng.integers(5, size=(4, 150)), rng.random((4, 150)) < 0.04, rng.standard_cauchy((3, 150))
    assert not pairs(
        cdn.learn(pd.DataFrame(dict(enumerate(x for kind in kinds for x in kind))), aim=aim).graph
    )


def test_the_order_of_the_columns_plays_no_part():
    frame = chain("ABCDE")
    assert (
        len({frozenset(cdn.learn(frame[list(o)]).graph.directed) for o in ("ABCDE", "EDCBA", "CEADB")}) == 1
    )


def test_scattered_blanks_are_used():
    frame = chain("ABCDEFGHIJ", 800)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.25)
    assert pairs(cdn.learn(frame).graph) == {"AB", "BC", "CD", "DE", "EF", "FG", "GH", "HI", "IJ"}


def test_products_and_changes_of_spread_are_found():
    a, b, c, e, f = np.random.default_rng(0).normal(size=(5, 800))
    frame = pd.DataFrame({"A": a, "B": b, "C": c, "P": a * b + 0.5 * e, "S": np.exp(0.5 * c) * f})
    assert pairs(cdn.learn(frame).graph) == {"AP", "BP", "CS"}


@pytest.mark.parametrize("aim", ["read", "predict"])
def test_knowledge_is_kept(aim):
    frame = chain("ABCD").assign(E=np.random.default_rng(2).normal(size=600))
    model = cdn.learn(frame, aim=aim, tiers=[["D"], ["C"]], required=[("A", "E")])
    assert set(model.graph.directed) == {("D", "C"), ("C", "B"), ("B", "A"), ("A", "E")}
    assert model.unoriented == ()
    assert "BC" not in pairs(cdn.learn(frame, aim=aim, forbidden=[("B", "C"), ("C", "B")]).graph)


@pytest.mark.parametrize("aim", ["read", "predict"])
@pytest.mark.parametrize("arc", ["BC", "AD", "AE"])
def test_a_required_bidirected_edge_is_kept_and_the_graph_stays_ancestral(aim, arc):
    frame = chain("ABCD").assign(E=np.random.default_rng(2).normal(size=600))
    known = [("A", "B"), (arc[1], "<->", arc[0])]
    graph = cdn.learn(frame, aim=aim, required=known, most_experts=1, copulas=["gaussian"]).graph
    assert tuple(arc) in graph.bidirected and ("A", "B") in graph.directed
    assert not is_confounded(graph, graph.nodes) and pairs(graph) >= {"AB", "BC", "CD"}


def test_a_forbidden_bidirected_edge_leaves_the_arrows_that_imitate_it():
    frame = cdn.random_model(cdn.parse_graph("A -> B <-> C <- D"), rng=0).sample(1000, rng=0)
    assert cdn.learn(frame).graph.bidirected == (("B", "C"),)
    graph = cdn.learn(frame, forbidden=[("C", "<->", "B")]).graph
    assert ("B", "C") not in graph.bidirected and "BC" in pairs(graph)


def test_an_edge_with_no_trend_is_found_in_the_cells_of_a_table():
    random = np.random.default_rng(0)
    a, noise = random.integers(3, size=(2, 2000))
    b = np.where(random.random(2000) < 0.5, a, noise)
    c = np.where(random.random(2000) < 0.5, b, random.integers(3, size=2000))
    assert pairs(cdn.learn(pd.DataFrame({"A": a, "B": b, "C": c})).graph) == {"AB", "BC"}
    c = np.where(random.random(2000) < 0.2, (a + b) % 3, c)
    assert pairs(cdn.learn(pd.DataFrame({"A": a, "B": b, "C": c})).graph) == {"AB", "BC", "AC"}


def test_strengths_are_partial_correlations_and_weak_edges_are_named():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 3000))
    frame = pd.DataFrame({"A": a, "B": b, "C": a + 0.13 * b + noise})
    model = pickle.loads(pickle.dumps(cdn.learn(frame, tiers=[["A", "B"], ["C"]])))
    precision = np.linalg.inv(frame.cov())
    partial = np.abs(precision[2, :2]) / np.sqrt(precision[2, 2] * np.diag(precision)[:2])
    assert list(model.strengths) == [("A", "C"), ("B", "C")]
    assert list(model.strengths.values()) == pytest.approx(partial, abs=1e-3)
    assert "under 0.2: B → C." in str(model.report)


def test_open_directions_are_listed_and_survive_pickling():
    model = pickle.loads(pickle.dumps(cdn.learn(chain("ABC"))))
    assert model.unoriented == model.graph.directed and "leave open the direction" in str(model.report)


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required": [("A", "B")], "forbidden": [("A", "B")]}, "both required and forbidden"),
        ({"required": [("A", "B"), ("B", "A")]}, "form a cycle"),
        ({"required": [("A", "B"), ("B", "C")], "tiers": [["C"], ["A"]]}, "A → B → C .* back from tier 2"),
        ({"required": [("A", "<->", "B")], "forbidden": [("B", "<->", "A")]}, "A ↔ B is both"),
        ({"required": [("A", "B"), ("B", "C"), ("C", "<->", "A")]}, "A → B → C and A ↔ C"),
        ({"required": [("A", "<->", "B")], "most_width": 0}, "width of 1"),
        ({"tiers": [["A"], ["A"]]}, "A is in 2 tiers"),
        ({"required": [("A", "C"), ("B", "C")], "most_parents": 1}, "limit on parents is 1"),
        ({"forbidden": [("A", "Q")]}, "Q"),
        ({"required": ("AB", "BC")}, "pairs of names"),
    ],
)
def test_contradictions_are_named(knowledge, message):
    with pytest.raises(cdn.GraphError, match=message):
        cdn.learn(chain("ABC", 30), **knowledge)


def test_the_bootstrap_tells_sure_edges_and_can_be_stopped():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 300))
    frame = pd.DataFrame({"A": a, "C": a + b + noise, "B": b})
    found = cdn.bootstrap_edges(frame, 12, rng=0).set_index(["a", "b"])
    assert found.forward["A", "C"] > 0.8 and found.backward["C", "B"] > 0.8
    assert found.iloc[:, 2:].sum(axis=1).tolist() == pytest.approx(found.joined.tolist())

    def stop(share, _):
        if share > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        cdn.bootstrap_edges(frame, 1000, progress=stop)
