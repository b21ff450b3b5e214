"""Verma constraints: each holds, none is an ordinary independence, and together they are all there are."""

import random
from itertools import combinations, islice, pairwise

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.graphs.estimand import Probability
from cdn_core.graphs.nested import verma_search
from cdn_core.models.mixed.verma import randomised, verma_functional
from tests.oracles.nested import change_with, nested_dimension, ordinary_derivatives, random_table, rank
from tests.oracles.separation import random_admg

KNOWN = {
    "A -> B -> C -> D; B <-> D": ["A _||_ D | do(C)"],
    "A -> B -> C; C <-> A <-> D": ["C _||_ D | do(B)"],
    "A -> B -> C -> D; C <-> A <-> D": ["do(B) _||_ D | C"],
    "A -> X -> M -> C; X <-> B <-> C": None,  # every pair that is not adjacent can be separated
    "A -> B -> C; D -> C; A <-> C; A <-> D; A <-> E": None,
    "A -> M; B -> C; B -> M; D -> M -> Y; Y <-> A <-> B <-> D; B <-> C": None,  # a set is lost at once
}


def graphs():
    rng = random.Random(0)
    yield from map(cdn.parse_graph, KNOWN)
    yield from (random_admg(rng, 5, 0.45, 0.25) for _ in range(40))


def test_with_the_independences_they_cut_out_the_nested_model():
    rng = np.random.default_rng(0)
    for graph in graphs():
        table = random_table(graph, rng)
        ordinary, added = ordinary_derivatives(graph, table), []
        for found in cdn.verma_constraints(graph):
            change, derivatives = change_with(found.cause, found.estimand, graph, table)
            seen = Probability((found.outcome,), (found.cause, *found.given, *found.do))
            assert change < 1e-12 and change_with(found.cause, seen, graph, table)[0] > 1e-7
            assert rank(ordinary, derivatives) > rank(ordinary)
            added.append(derivatives)
        assert rank(ordinary, *added) == table.size - 1 - nested_dimension(graph)


@pytest.mark.parametrize("text", KNOWN)
def test_each_is_seen_in_the_picture_and_its_formula_is_the_intervened_quantity(text):
    model = cdn.random_model(cdn.parse_graph(text), levels=2, rng=0)
    found = list(cdn.verma_constraints(model))
    assert found and KNOWN[text] in (None, list(map(str, found)))
    for each in found:
        pictured = randomised(model, each.cause) if each.cause_is_set else model
        assert cdn.judge(pictured, each.claim) and cdn.measure_gap(pictured, each.claim).holds
        at, done = dict.fromkeys(each.claim.names, 1), each.question.do
        given = {name: 1 for name in at if name not in (each.outcome, *done)}
        truth = model.do(dict.fromkeys(done, 1)).pdf({each.outcome: 1}, given=given)
        assert verma_functional(model, each, at) == pytest.approx(truth)


def test_a_randomised_variable_acts_as_do():
    model = cdn.random_model(cdn.parse_graph("Z -> X -> Y; Z <-> X <-> Y <-> Z"), levels=3, rng=0)
    event = {"Y": [0, 1, 2], "Z": 1}
    assert randomised(model, "X").pdf(event, given={"X": 2}) == pytest.approx(model.do({"X": 2}).pdf(event))


def test_latents_are_projected_out_and_selection_is_refused():
    text = "A -> B -> C -> D; B <- U -> D"
    assert not list(cdn.verma_constraints(cdn.parse_graph(text)))
    hidden = cdn.parse_graph(f"{text}; U [latent]")
    assert list(map(str, cdn.verma_constraints(hidden, "A"))) == ["A _||_ D | do(C)"]
    assert not list(cdn.verma_constraints(hidden, "B"))
    with pytest.raises(cdn.QueryError, match="selected on S"):
        cdn.verma_constraints(cdn.parse_graph(f"{text}; D -> S; S [selected]"))


def test_a_district_with_a_billion_subsets_is_searched_in_short_steps():
    clique = [f"W{k}" for k in range(30)]
    arcs = [("B", "D"), *combinations([*clique, "D"], 2)]
    graph = cdn.ADMG([*clique, *"ABCD"], pairwise("ABCD"), arcs)
    assert any(islice(verma_search(graph), 200))
