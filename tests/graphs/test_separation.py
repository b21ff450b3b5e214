import pickle
from itertools import combinations, pairwise, product
from random import Random

import numpy as np
import pytest

from cdn_core import ADMG, CDN, Bipartite, GraphError, QueryError, Sigmoid, Table, independent, random_model
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.graphs.contrast import contrast
from cdn_core.graphs.names import Name
from cdn_core.graphs.separation import SOURCES, judge
from tests.oracles import separation as oracle

CHAIN = Bipartite(factors={"f": ["A", "B"], "g": ["B", "C"]})


def seeded_cases(count, size):
    rng = Random(size)
    for _ in range(count):
        graph = oracle.random_graph(rng, size)
        yield graph, oracle.random_claim(rng, graph.nodes)


def assert_agrees_with_networkx(graph, claim):
    verdict = judge(graph, claim)
    assert bool(verdict) == oracle.separated_in_cdns(graph, claim), (graph, claim)
    if verdict:
        assert verdict.only_for_cdns != oracle.separated_in_general(graph, claim), (graph, claim)


@pytest.mark.parametrize(("size", "classes"), [(2, 4), (3, 40), (4, 1567)])
def test_every_small_admg_agrees_with_networkx(size, classes):
    graphs = list(oracle.every_admg(size))
    assert len(graphs) == classes
    for graph in graphs:
        adjacent = {frozenset(edge) for edge in graph.directed + graph.bidirected}
        for pair in combinations(graph.nodes, 2):
            names = [*pair, *(name for name in graph.nodes if name not in pair)]
            # An edge is open whatever the conditions, so one claim about its ends is enough.
            choices = [None] if frozenset(pair) in adjacent else [*oracle.ROLES, None]
            for roles in product(choices, repeat=size - 2):
                assert_agrees_with_networkx(graph, oracle.claim_with(names, ["a", "b", *roles]))


def test_larger_graphs_agree_with_networkx():
    for graph, claim in [*seeded_cases(1500, 6), *seeded_cases(500, 9)]:
        assert_agrees_with_networkx(graph, claim)


def table_gap(pmf, names, claim):
    """The largest departure from independence in a 3-level joint table; bounds are at level 1."""
    cuts = dict.fromkeys(claim.at_min, slice(1)) | dict.fromkeys(claim.at_most, slice(2))
    part = pmf[tuple(cuts.get(name, slice(None)) for name in names)]
    part = np.einsum(part, range(len(names)), [names.index(v) for v in claim.a + claim.b + claim.given])
    part = part.reshape(3 ** len(claim.a), 3 ** len(claim.b), -1)
    part = part / part.sum(axis=(0, 1))
    return np.abs(part - part.sum(axis=0) * part.sum(axis=1, keepdims=True)).max()


@pytest.mark.parametrize("seed", range(25))
def test_verdicts_match_enumerated_tables_both_ways(seed):
    rng = Random(seed)
    graph = oracle.random_graph(rng, 5 + seed % 2)
    cells = dict(zip(graph.nodes, np.indices([3] * len(graph.nodes), sparse=True), strict=True))
    pmf = np.asarray(random_model(graph, levels=3, rng=seed).pdf(cells))
    for _ in range(80):
        claim = oracle.random_claim(rng, graph.nodes)
        assert bool(judge(graph, claim)) == (table_gap(pmf, graph.nodes, claim) < 1e-12), (graph, claim)


def test_only_for_cdns_is_exactly_what_a_generic_latent_model_breaks():
    rng, numbers, seen = Random(0), np.random.default_rng(0), set()
    for _ in range(60):
        graph = oracle.random_admg(rng, 5, arrows=0.15, arcs=0.35)
        dag = oracle.latent_dag(graph)
        axis, operands = {node: place for place, node in enumerate(dag)}, []
        for node in dag:
            family = [axis[each] for each in (*dag.predecessors(node), node)]
            operands += [numbers.dirichlet([1, 1, 1], [3] * (len(family) - 1)), family]
        pmf = np.einsum(*operands, [axis[name] for name in graph.nodes], optimize="greedy")
        for _ in range(30):
            verdict = judge(graph, oracle.random_claim(rng, graph.nodes))
            if verdict:
                assert verdict.only_for_cdns == (table_gap(pmf, graph.nodes, verdict.claim) > 1e-12)
                seen.add(verdict.result)
    assert seen == set(SOURCES) - {"graph separation"}


def test_each_path_is_open_and_shortest_and_each_blocker_blocks():
    for graph, claim in seeded_cases(1200, 6):
        verdict, paths = judge(graph, claim), list(oracle.paths_between(graph, claim))
        if verdict:
            stops = [oracle.stops_at(graph, claim, *path, cdn=verdict.only_for_cdns) for path in paths]
            blockers = {note.name for note in verdict.blockers}
            assert all(blockers.intersection(stop) for stop in stops), (graph, claim)
            assert blockers <= {name for nodes, _ in paths for name in nodes[1:-1]}, (graph, claim)
        else:
            open_paths = [path for path in paths if not oracle.stops_at(graph, claim, *path)]
            assert (verdict.path.nodes, tuple(link.sign for link in verdict.path.links)) in open_paths
            assert len(verdict.path.nodes) == min(len(nodes) for nodes, _ in open_paths)
            assert [note.name for note in verdict.notes] == list(verdict.path.nodes[1:-1])
        assert "dependent" not in str(verdict).replace("independent", "")


@pytest.mark.parametrize(
    ("edges", "text", "result", "only_for_cdns"),
    [
        ("A<->B B<->C", "A ⊥ C", "marginal independence", False),
        ("A<->B B<->C C<->D", "A ⊥ D | B", "the dual Markov property", False),
        ("A<->B B<->C C<->D", "A ⊥ D | B <= 0", "the dual Markov property", False),
        ("A<->B B<->C", "A ⊥ C | B <= 0", "at-most independence", True),
        ("A<->B B<->C", "A ⊥ C | B = min", "min-independence", True),
        ("A->B B->C", "A ⊥ C | B = min", "d-separation", False),
        ("A<->B B->C", "A ⊥ C | B = min", "m-separation", False),
        ("A->B B->C", "A ⊥ C | B <= 0", None, False),
        ("A<->B B<->C P->B", "A ⊥ C | B = min", None, False),
        ("A<->B B<->C P->B", "A ⊥ C | B = min, P", "min-independence", True),
    ],
)
def test_the_result_that_applies(edges, text, result, only_for_cdns):
    arcs = [edge.split("<->") for edge in edges.split() if "<" in edge]
    graph = ADMG((), [edge.split("->") for edge in edges.split() if "<" not in edge], arcs)
    verdict = judge(graph, parse_claim(text))
    assert (verdict.result, verdict.only_for_cdns) == (result, only_for_cdns)


def test_reasons_mark_names_and_say_what_opens_a_collider():
    graph = ADMG(directed=[("is", "V"), ("<b>", "V"), ("V", "W"), ("W", "Z")])
    verdict = pickle.loads(pickle.dumps(independent(graph, "is", "<b>", given="Z")))
    reason = pickle.loads(pickle.dumps(verdict.reason))
    assert "".join(reason.parts) == reason
    assert [part for part in reason.parts if isinstance(part, Name)] == ["is", "V", "<b>", "V", "Z", "V"]
    assert verdict.notes[0].via == "Z"


def test_dead_ends_are_not_blockers():
    graph = ADMG(bidirected=[("A", "B"), ("B", "C"), ("A", "D"), ("D", "E")])
    assert [note.name for note in independent(graph, "A", "C").blockers] == ["B"]
    assert independent(ADMG(["A", "B"]), "A", "B").summary == "No path joins them."


def test_a_model_sharpens_conditions_at_the_ends_of_a_scale():
    pmf = np.arange(1, 10).reshape(3, 3) / 45
    model = CDN([Table(["A", "B"], pmf), Table(["B", "C"], pmf)])
    results = [judge(model, parse_claim(f"A ⊥ C | {text}")).result for text in ("B = 0", "B = 1", "B <= 2")]
    assert results == ["min-independence", None, "marginal independence"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("A", "A"), '"A" is both in the first set and in the second'),
        (("A", "C", "B", "B"), '"B" is twice among the conditions'),
        (("A", "C", "c"), 'no variable named "c". Did you mean "C"'),
        (("AB", "C"), 'no variable named "AB"'),
        (("A", "f"), 'no variable named "f"'),
        (("A", []), "second set is empty"),
        (("A", 3), "must be text"),
    ],
)
def test_bad_claims_are_refused_by_name(arguments, message):
    with pytest.raises(QueryError, match=message):
        independent(CHAIN, *arguments)


def test_a_continuous_variable_has_no_minimum_and_text_is_not_a_graph():
    with pytest.raises(QueryError, match='"B" is continuous'):
        independent(CDN([Sigmoid(["A", "B"]), Sigmoid(["B", "C"])]), "A", "C", at_min="B")
    with pytest.raises(GraphError, match="parse_graph"):
        independent("A -> B", "A", "B")


def test_long_paths_and_wide_factors():
    names = [f"V{number}" for number in range(10_000)]
    chain = ADMG(bidirected=pairwise(names))
    assert len(independent(chain, "V0", "V9999", given=names[1:-1]).notes) == 9998
    wide = Bipartite(factors={"f": names[:-1], "g": names[-2:]})
    assert [note.name for note in independent(wide, "V0", "V9999", given=names[1:-2]).blockers] == ["V9998"]


def test_the_undirected_reading_is_plain_separation():
    for graph, claim in seeded_cases(300, 6):
        fixed, other = {*claim.given, *claim.at_min}, contrast(graph, claim)
        uncut = [nodes for nodes, _ in oracle.paths_between(graph, claim) if fixed.isdisjoint(nodes)]
        assert other.path in uncut if uncut else other
        assert other.differs == (bool(other) != bool(judge(graph, claim)))
    assert "ordinary factor graph" in contrast(CHAIN, Claim("A", "C")).sentence
