"""Comparison, the basis, MAGs, PAGs and CPDAGs, against enumeration."""

from itertools import permutations, product
from random import Random

import pytest

import cdn_core as cdn
from cdn_core.graphs import ancestral
from tests.oracles.equivalence import (
    graph_with,
    independences,
    is_ancestral,
    marks_over_the_class,
    random_graph_of_any_kind,
    shared_marks,
)
from tests.oracles.separation import random_admg

NAMES = ("V0", "V1", "V2", "V3")
CYCLE = cdn.parse_graph("graph { A -- B -- C -- D -- A }")


def test_comparison_across_kinds_agrees_with_enumeration():
    rng, outcomes = Random(0), set()
    graphs = [random_graph_of_any_kind(rng, 4, rng.choice([0, 0, 1, 2])) for _ in range(36)]
    assert {graph.kind.key for graph in graphs} == {"cdn", "bidirected", "dag", "admg", "factor"}
    implied = {graph: independences(graph, NAMES) for graph in graphs}
    for number, first in enumerate(graphs):
        for second in graphs[:number]:
            found, ours, theirs = cdn.equivalent(first, second), implied[first], implied[second]
            outcomes.add(outcome := (found.first_implies_second, found.second_implies_first))
            assert outcome == (ours >= theirs, theirs >= ours)
            assert bool(found) == (found.witness is None) == (ours == theirs)
            for claims, yes, no in ((found.only_first, first, second), (found.only_second, second, first)):
                told = [bool(cdn.judge(yes, claim)) and not cdn.judge(no, claim) for claim in claims]
                assert told == [True] * len(claims)
    assert len(outcomes) == 4


def test_the_basis_and_the_mag_have_the_graphs_own_independences(monkeypatch):
    monkeypatch.setattr(ancestral, "_QUESTIONS_AT_ONCE", 8)
    rng = Random(1)
    for _ in range(60):
        graph = random_graph_of_any_kind(rng, 4, rng.randrange(4))
        implied, basis, marks = (
            independences(graph, NAMES),
            cdn.independence_basis(graph),
            cdn.mag(graph).marks,
        )
        assert is_ancestral(marks) and independences(graph_with(NAMES, marks), NAMES) == implied
        pairs = [(claim.a, claim.b) for claim in basis if claim in implied]
        assert pairs == sorted({(claim.a, claim.b) for claim in implied})


def test_the_pag_has_the_marks_that_all_equivalent_mags_share():
    rng = Random(2)
    for _ in range(25):
        graph = random_graph_of_any_kind(rng, 4, rng.randrange(3))
        if len(marks := cdn.pag(graph).marks) <= 8:
            assert marks == shared_marks(graph, NAMES)


def test_larger_pags_agree_with_a_walk_over_the_class():
    rng = Random(4)
    for _ in range(8):
        graph = random_admg(rng, 7, 0.35, 0.1, latent=1)
        assert cdn.pag(graph).marks == marks_over_the_class(graph)


@pytest.mark.parametrize(
    ("text", "edge"),
    [
        ("dag { T -> A <-> B -> C; A -> C }", "B --> C"),
        ("dag { T -> A <-> B <-> C; A -> C }", "B <-> C"),
        ("graph { A -- B -- C -- D -- A -- E }", "A --o E"),
        ("graph { A -- B -- C -- D -- A -- E -- F }", "E --o F"),
        ("dag { A -> B -> D; A -> C -> D }", "B --> D"),
        ("dag { A -> B -> D; A -> C -> D; A -> D; B <- E -> C }", "A --> D"),
    ],
)
def test_marks_that_take_the_later_rules(text, edge):
    assert edge in str(cdn.pag(cdn.parse_graph(text))).splitlines()


def test_the_cpdag_has_the_arrows_that_all_equivalent_dags_share():
    rng = Random(3)
    for _ in range(40):
        graph = random_admg(rng, 4, 0.75, 0)
        known = [arrow for arrow in graph.directed if rng.random() < 0.25]
        implied, seen = independences(graph, NAMES), set()
        turned = {
            cdn.ADMG(NAMES, [tuple(sorted(arrow, key=order.index)) for arrow in graph.directed])
            for order in permutations(NAMES)
        }
        for other in turned:
            if set(known) <= set(other.directed) and independences(other, NAMES) == implied:
                seen.update(other.directed)
        heads = {arrow for arrow, mark in cdn.cpdag(graph, known).marks.items() if mark == "head"}
        assert heads == {arrow for arrow in seen if arrow[::-1] not in seen}


def test_a_cpdag_needs_a_fully_observed_dag():
    with pytest.raises(cdn.GraphError, match="is a factor graph"):
        cdn.cpdag(CYCLE)
    with pytest.raises(cdn.GraphError, match="has latent or selected"):
        cdn.cpdag(cdn.parse_graph("dag { U [latent] U -> A }"))
    with pytest.raises(cdn.GraphError, match="no arrow B -> A"):
        cdn.cpdag(cdn.parse_graph("A -> B"), [("B", "A")])


def test_no_dag_is_a_four_cycle():
    for steps in set(product((1, -1), repeat=4)) - {(1,) * 4, (-1,) * 4}:
        dag = cdn.ADMG(directed=[pair[::step] for pair, step in zip(CYCLE.pairs, steps, strict=True)])
        assert not cdn.equivalent(dag, CYCLE).first_implies_second


def test_graphs_on_different_variables_are_compared_on_those_they_share():
    found = cdn.equivalent(cdn.parse_graph("A -> M -> B"), cdn.parse_graph("A <-> B"))
    assert (bool(found), found.witness, found.unshared) == (False, None, (("M",), ()))
    assert "only the first graph observes M. On the 2 that they share, the graphs are equivalent" in str(
        found
    )
    assert "no claim can be asked of both" in str(cdn.equivalent(cdn.ADMG(), CYCLE))
    assert cdn.equivalent(cdn.ADMG(), cdn.Bipartite())
