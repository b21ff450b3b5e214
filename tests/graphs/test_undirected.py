"""Ordinary factor graphs: verdicts against enumerated tables, and all that follows from their structure."""

import pickle
from itertools import combinations
from random import Random

import networkx as nx
import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats.graph_text import Drawing
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import GROUPS
from tests.graphs.test_separation import table_gap
from tests.oracles import separation as oracle

CHAIN = cdn.parse_graph("graph { A -- B -- C }")


def random_graph(rng, count, latent=0):
    drawn = oracle.random_bipartite(rng, count, latent)
    return cdn.FactorGraph(drawn.nodes, drawn.factors, drawn.latent)


@pytest.mark.parametrize("seed", range(12))
def test_a_claim_is_implied_just_if_it_holds_for_random_tables(seed):
    rng, numbers = Random(seed), np.random.default_rng(seed)
    graph, operands = random_graph(rng, 6), []
    for scope in (*graph.scopes, *zip(graph.nodes)):
        operands += [numbers.uniform(0.1, 1, [3] * len(scope)), [graph.index[name] for name in scope]]
    table = np.einsum(*operands, range(6))
    network = cdn.to_networkx(graph)
    for _ in range(30):
        claim = oracle.random_claim(rng, graph.nodes)
        verdict, fixed = cdn.judge(graph, claim), {*claim.given, *claim.at_min}
        assert bool(verdict) == (table_gap(table / table.sum(), graph.nodes, claim) < 1e-13)
        assert not verdict.only_for_cdns
        assert not any(word in str(verdict) for word in ("CDN", "cause", "collider", "arrow"))
        paths = [
            path
            for start in claim.a
            for path in nx.all_simple_paths(network, start, claim.b)
            if not {*claim.a, *claim.b}.intersection(path[1:-1])
        ]
        if verdict:
            firsts = {next(name for name in path if name in fixed) for path in paths}
            assert {note.name for note in verdict.blockers} <= firsts
            assert all(any(note.name in path for note in verdict.blockers) for path in paths)
        else:
            assert len(verdict.path.nodes) == min(len(path) for path in paths if fixed.isdisjoint(path))
            assert fixed.isdisjoint(verdict.path.nodes)
            assert all(
                {link.start, link.end} <= set(graph.factors[link.factor]) for link in verdict.path.links
            )


@pytest.mark.parametrize("seed", range(20))
def test_lists_and_the_projection_agree_with_every_subset(seed):
    graph = random_graph(Random(seed), 7, latent=seed % 3)
    projection, listed = cdn.latent_projection(graph), []
    assert projection.nodes == graph.observed and projection.kind is graph.kind
    for a, b in combinations(graph.observed, 2):
        others = [name for name in graph.observed if name not in (a, b)]
        subsets = [set(given) for size in range(6) for given in combinations(others, size)]
        cuts = [given for given in subsets if cdn.independent(graph, a, b, given)]
        assert cuts == [given for given in subsets if cdn.independent(projection, a, b, given)]
        minimal = [sorted(cut) for cut in cuts if not any(other < cut for other in cuts)]
        assert sorted(map(sorted, cdn.minimal_separators(graph, a, b))) == sorted(minimal)
        listed += [Claim.of(a, b, cut) for cut in minimal]
    assert sorted(map(str, cdn.implied_independencies(graph, GROUPS))) == sorted(map(str, listed))


@pytest.mark.parametrize("seed", range(10))
def test_the_contrast_is_the_verdict_on_the_other_reading(seed):
    rng = Random(seed)
    graph = random_graph(rng, 6)
    reread = cdn.Bipartite(graph.nodes, graph.factors)
    assert graph != reread and graph == pickle.loads(pickle.dumps(graph))
    for _ in range(20):
        claim = oracle.random_claim(rng, graph.nodes)
        assert bool(cdn.contrast(graph, claim)) == oracle.separated_in_cdns(reread, claim)
        assert bool(cdn.contrast(reread, claim)) == bool(cdn.judge(graph, claim))


def test_a_bound_cuts_nothing_and_a_minimum_is_a_value():
    assert cdn.judge(CHAIN, "A _||_ C | B = min").result == "graph separation"
    assert str(cdn.judge(CHAIN, "A _||_ C | B <= 0").path) == "A – ψ1 – B – ψ2 – C"


def test_on_a_dag_the_lowest_level_is_a_value_like_any_other():
    model = cdn.random_model(cdn.parse_graph("A -> B -> C"), levels=2, rng=0)
    verdict = cdn.independent(model, "A", "C", given={"B": 0})
    assert verdict.result == "d-separation" and "minimum" not in str(verdict)


@pytest.mark.parametrize("condition", ["B <= x", "B <= ?", "B = min"])
def test_an_unordered_variable_has_no_bound_and_no_minimum(condition):
    table = cdn.ProbabilityTable([], ["x", "y"], [0.5, 0.5], ordered=False)
    model = cdn.MixedCDN(cdn.ADMG(["A", "B", "C"], bidirected=[("A", "C")]), {"B": table})
    with pytest.raises(cdn.QueryError, match='"B" is unordered'):
        cdn.judge(model, f"A _||_ C | {condition}")


@pytest.mark.parametrize("seed", range(6))
def test_every_writer_reads_back(seed):
    names = {"V0": "blood pressure", "V1": 'a\\"b;', "V2": "node", "V3": "7", "V4": "ψ1", "f0": "φ 1"}
    graph = random_graph(Random(seed), 6, latent=1).renamed(names)
    places = {name: (10.0 * k, 3.0 * k + 1) for k, name in enumerate((*graph.nodes, *graph.factors))}
    drawing = Drawing(graph, places, ("node",), ("7",), ("V5",))
    for write in (cdn.to_text, cdn.to_dot):
        assert cdn.parse_drawing(write(drawing)) == drawing
        assert cdn.parse_graph(write(cdn.FactorGraph(graph.nodes))) == cdn.FactorGraph(graph.nodes)
    network = cdn.parse_drawing(cdn.to_dagitty(drawing))
    assert set(map(frozenset, network.graph.scopes)) == set(map(frozenset, graph.pairs))
    assert network.positions == {name: places[name] for name in graph.nodes}
    assert cdn.from_networkx(cdn.to_networkx(graph)) == graph


def test_an_undirected_networkx_graph_has_a_factor_for_each_edge():
    assert cdn.from_networkx(nx.path_graph("ABC")) == CHAIN
    edited = cdn.to_networkx(cdn.parse_graph("graph { f(A, B, C) }"))
    edited.remove_edge("A", "C")
    assert cdn.from_networkx(edited) == CHAIN


@pytest.mark.parametrize(
    ("text", "kind", "scopes"),
    [
        ("graph { A -- B -- A; B -- {C D} }", "factor", "AB BC BD"),
        ("strict graph G {\n node [shape=circle];\n A -- B [label=x];\n}", "factor", "AB"),
        ('graph {\nbb="0,0,1,1"\nA [exposure,pos="0.1,0.2"]\nA -- B\n}', "factor", "AB"),
        ("graph { f(A, B, C), g(A)  C -- D }", "factor", "ABC A CD"),
        ("graph { f [factor=true]; f -- A; f -- B }", "cdn", "AB"),
        ("graph cdn { A B }", "cdn", ""),
        ("graph { A B }", "dag", ""),
        ("graph { A -- B [dir=both] }", "bidirected", "AB"),
    ],
)
def test_what_a_graph_text_means(text, kind, scopes):
    graph = cdn.parse_graph(text)
    assert (graph.kind.key, " ".join(map("".join, graph.scopes))) == (kind, scopes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("graph { A -- B -> C }", "column 16: the edge between B and C is not undirected"),
        ("graph { A -- A }", r"write f\(A\)"),
        ("graph { f(A) g(A) f -- g }", "both factors"),
        ("dag { A -- B }", "a Markov network is written graph"),
    ],
)
def test_a_faulty_text_is_refused_with_its_cause(text, words):
    with pytest.raises(cdn.GraphError, match=words):
        cdn.parse_graph(text)


def test_an_edge_keeps_its_factors_name_when_others_are_typed_before_it():
    graph = cdn.parse_drawing("graph { D -- A -- B -- C }").named_after(CHAIN).graph
    assert {name: graph.factors[name] for name in CHAIN.factors} == CHAIN.factors
    assert len(graph.factors) == 3
    renamed = cdn.parse_drawing("graph { D -- A -- Bob -- C }").named_after(graph).graph
    assert renamed == graph.renamed({"B": "Bob"})


def test_a_factor_graph_is_not_taken_for_a_cdns():
    with pytest.raises(cdn.ModelError, match="got a FactorGraph"):
        cdn.graphical_gumbel(CHAIN)
