"""Estimands on continuous models lie within their stated error of `do`, and positivity is respected."""

import numpy as np
import pytest

import cdn_core as cdn
from tests.oracles.effects import complete_model

BACK_DOOR = "X <- Z -> Y; X -> Y"
FRONT_DOOR = "X -> M -> Y; X <-> Y"
NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"
MANY = "X -> Y; " + "; ".join(f"X <- {name} -> Y" for name in "ABCDE")


def graph_of(edges):
    return cdn.parse_graph(f"dag {{ {edges} }}")


def compared(model, x):
    y = model.do({"X": x}).typical_sample()["Y"].mean() + np.array([-1, 0, 1.5])
    got, truth = (
        cdn.identify(model, "X", "Y").pdf(model, {"Y": y}, do={"X": x}),
        model.do({"X": x}).pdf({"Y": y}),
    )
    assert np.all(np.abs(got - truth) <= cdn.error_of(got) + cdn.error_of(truth) + 1e-14)
    return cdn.error_of(got).max()


@pytest.mark.parametrize(
    ("edges", "levels", "error"),
    [
        (BACK_DOOR, None, 1e-5),
        (BACK_DOOR, {"X": 2}, 1e-5),
        (BACK_DOOR, {"Z": 3}, 0),
        (FRONT_DOOR, None, 1e-3),
        (FRONT_DOOR, {"M": 3}, 1e-3),
        (NAPKIN, None, 1e-3),
        (MANY, None, 1e-2),
    ],
)
def test_the_stated_error_covers_the_effect(edges, levels, error):
    assert compared(cdn.random_model(graph_of(edges), levels, 1), 1) <= error


@pytest.mark.parametrize(("scale", "x"), [(0.05, 1), (1e-4, 0.123), (0.5, 8), (0.5, 40)])
def test_a_narrow_or_distant_mediator_is_found(scale, x):
    model = cdn.MixedCDN(graph_of(FRONT_DOOR), {"M": cdn.LinearGaussian(["X"], 0, [1], scale)})
    assert compared(model, x) < 1e-3


def test_a_ridge_between_the_nodes_is_refused():
    sharp = cdn.MixedCDN(graph_of(BACK_DOOR), {"Y": cdn.LinearGaussian(["X", "Z"], 0, [1, 1], 1e-5)})
    with pytest.raises(cdn.QueryError, match="cannot be integrated reliably"):
        compared(sharp, 0.123)


def test_each_exposure_value_gets_its_own_nodes():
    model, xs = cdn.random_model(graph_of(FRONT_DOOR), rng=0), [-2, 0, 3]
    got = cdn.identify(model, "X", "Y").pdf(model, {"Y": [[0], [1]]}, do={"X": xs})
    assert np.allclose(got.T, [model.do({"X": x}).pdf({"Y": [0, 1]}) for x in xs], atol=1e-4)


def test_points_broadcast():
    model = cdn.random_model(graph_of(FRONT_DOOR), 3, 0)
    got = cdn.identify(model, "X", "Y").pdf(model, {"Y": [0, 1, 2]}, do={"X": [[0], [2]]})
    assert type(got) is np.ndarray
    assert np.allclose(got, [model.do({"X": x}).pdf({"Y": [0, 1, 2]}) for x in (0, 2)])


def test_an_undefined_conditional_is_refused_by_name_unless_it_has_no_weight():
    found, table = cdn.identify(graph_of(BACK_DOOR), "X", "Y"), np.arange(1.0, 9).reshape(2, 2, 2)
    table[0, 1] = 0
    assert found.pdf(complete_model(table, ["Z", "X", "Y"]), {"Y": 1}, do={"X": 0}) > 0
    with pytest.raises(cdn.QueryError, match=r"P\(Y \| X = 1, Z = 0\), which is undefined"):
        found.pdf(complete_model(table, ["Z", "X", "Y"]), {"Y": 1}, do={"X": 1})
    table[0] = 0
    assert found.pdf(complete_model(table, ["Z", "X", "Y"]), {"Y": 1}, do={"X": 1}) == pytest.approx(8 / 15)


def test_an_arbitrary_variable_is_taken_where_the_estimand_is_defined():
    model = cdn.random_model(graph_of(NAPKIN), 2, 0)
    found = cdn.identify(model, "X", "Y")
    for rows in ([[1, 0], [0.4, 0.6]], [[1, 0], [1, 0]]):
        marginals = {**model.marginals, "X": cdn.ProbabilityTable(["Z"], ["0", "1"], rows)}
        sparse = cdn.MixedCDN(model.graph, marginals, model.copulas)
        if rows[1][1]:
            assert found.pdf(sparse, {"Y": 1}, do={"X": 1}) == pytest.approx(
                sparse.do({"X": 1}).pdf({"Y": 1})
            )
        else:
            with pytest.raises(cdn.QueryError, match="Positivity fails"):
                found.pdf(sparse, {"Y": 1}, do={"X": 1})


def test_missing_values_and_variables_are_named():
    found, model = cdn.identify(graph_of(BACK_DOOR), "X", "Y"), cdn.MixedCDN(graph_of("X -> Y"))
    with pytest.raises(cdn.QueryError, match="For do, give values of X; got nothing"):
        found.pdf(model, {"Y": 0}, do={})
    with pytest.raises(cdn.QueryError, match='no variable named "Z"'):
        found.pdf(model, {"Y": 0}, do={"X": 0})


@pytest.mark.parametrize("name", ["M", "Y"])
def test_a_constant_is_not_read_as_a_density(name):
    graph = cdn.parse_graph("dag { X -> M -> Y; X <-> Y }")
    done = cdn.random_model(graph, rng=0).do({name: 1})
    with pytest.raises(cdn.SingularError, match=f"{name} is set to 1 by do, so it has no density"):
        cdn.identify(graph, "X", "Y").pdf(done, {"Y": 1}, do={"X": 1})
