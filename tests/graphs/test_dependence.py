"""What a set can depend on, its Markov blanket and the list of all paths, against enumeration."""

import random
from dataclasses import replace
from itertools import combinations, islice

import networkx as nx
import pytest

import cdn_core as cdn
from cdn_core.graphs.claims import Claim
from tests.oracles.separation import (
    paths_between,
    random_admg,
    random_bipartite,
    random_claim,
    random_graph,
    separated_in_cdns,
    stops_at,
)


def graphs(count):
    """Of every kind, with latent and selected variables."""
    rng = random.Random(0)
    for number in range(count):
        graph = random_graph(rng, 6, latent=number % 3)
        if isinstance(graph, cdn.ADMG) and number % 4 == 0:
            graph = replace(graph, selected=graph.observed[:1])
        elif isinstance(graph, cdn.Bipartite) and number % 2:
            graph = cdn.FactorGraph(graph.nodes, graph.factors, graph.latent)
        yield rng, graph


def test_the_dependents_are_those_that_a_verdict_would_not_separate():
    for rng, graph in graphs(200):
        claim = random_claim(rng, [name for name in graph if name not in graph.selected])
        do = [name for name in claim.b[1:] if graph.directed and name not in graph.latent]
        alone = Claim.of(claim.a, (), claim.given, claim.at_most, claim.at_min, do)
        free = [name for name in graph if name not in (*alone.names, *graph.selected)]
        wanted = [name for name in free if not cdn.judge(graph, Claim(alone.a, name, alone.conditions))]
        assert list(cdn.dependents(graph, alone)) == wanted


def test_the_blanket_is_the_smallest_set_that_screens_off_the_other_observed_variables():
    for rng, graph in graphs(120):
        inside = rng.sample([name for name in graph if name not in graph.selected], rng.choice([1, 1, 2]))
        others = [name for name in graph.observed if name not in (*inside, *graph.selected)]
        smallest = next(
            given
            for size in range(len(others) + 1)
            for given in combinations(others, size)
            if size == len(others) or cdn.independent(graph, inside, set(others) - set(given), given)
        )
        assert cdn.markov_blanket(graph, inside) == smallest


def test_a_blanket_needs_a_variable_that_varies():
    graph = cdn.ADMG(directed=[("A", "S")], selected="S")
    for name, fault in (("Z", "no variable named"), ("S", "is selected")):
        with pytest.raises(cdn.QueryError, match=fault):
            cdn.markov_blanket(graph, name)


def test_every_path_is_listed_once_shortest_first_with_its_blockers():
    rng = random.Random(1)
    for _ in range(120):
        graph = random_admg(rng, 6, 0.4, 0.3)
        claim = random_claim(rng, graph.nodes)
        found = list(cdn.all_paths(graph, claim))
        listed = [(f.path.nodes, tuple(link.sign for link in f.path.links), list(f.blockers)) for f in found]
        wanted = [(*path, stops_at(graph, claim, *path)) for path in paths_between(graph, claim)]
        assert sorted(listed) == sorted(wanted)
        assert (lengths := [len(each.path.links) for each in found]) == sorted(lengths)
        assert any(each.open for each in found) != separated_in_cdns(graph, claim)
        for each in found[:5]:
            assert tuple(note.name for note in each.notes) == (each.blockers or each.path.nodes[1:-1])


@pytest.mark.parametrize("kind", [cdn.Bipartite, cdn.FactorGraph])
def test_paths_through_factors_are_those_of_the_drawing(kind):
    rng = random.Random(2)
    for _ in range(60):
        graph = kind([f"V{k}" for k in range(6)], random_bipartite(rng, 6).factors)
        drawing = nx.Graph(graph.edges["plain"])
        drawing.add_nodes_from(graph.nodes)
        claim = Claim.of("V0", "V1", rng.sample(graph.nodes[2:], 2))
        found = list(cdn.all_paths(graph, claim))
        listed = [["V0", *(part for link in f.path.links for part in (link.factor, link.end))] for f in found]
        assert sorted(listed) == sorted(nx.all_simple_paths(drawing, "V0", "V1"))
        assert any(each.open for each in found) != bool(cdn.judge(graph, claim))


def test_no_path_takes_an_edge_that_do_cuts():
    graph = cdn.parse_graph("dag { A -> M -> B; A <- U -> B }")
    assert list(map(str, cdn.all_paths(graph, "A _||_ B | do(M)"))) == ["The path A ← U → B is open."]


def test_the_first_of_astronomically_many_paths_come_at_once():
    names = [f"V{k}" for k in range(40)]
    found = islice(cdn.all_paths(cdn.ADMG(names, combinations(names, 2)), "V0 _||_ V39"), 41)
    assert [len(each.path.links) for each in found] == [1, *[2] * 38, 3, 3]
