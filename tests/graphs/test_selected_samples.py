"""Verdicts, lists, adjustment and identification under selection, against conditioning and exact tables."""

import random
from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np
import pandas as pd
import pytest

import cdn_core as cdn
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.estimand import Probability
from cdn_core.graphs.implied import GROUPS
from cdn_core.models.checks.evidence import evidence_of

BERKSON = "A -> S <- B; S [selected]"


def graphs(count, size=6, arcs=0.12):
    rng = random.Random(0)
    for _ in range(count):
        names = list("ABCDEFGH"[:size])
        pairs = list(combinations(names, 2))
        directed, bidirected = ([p for p in pairs if rng.random() < share] for share in (0.33, arcs))
        selected = rng.sample(names[1:], rng.choice([1, 1, 1, 2]))
        x, y = sorted(rng.sample([name for name in names if name not in selected], 2))
        yield cdn.ADMG(rng.sample(names, size), directed, bidirected, selected=selected), x, y


def subsets(names):
    return chain.from_iterable(combinations(names, size) for size in range(len(names) + 1))


def minimal(sets):
    sets = list(map(frozenset, sets))
    return {one for one in sets if not any(other < one for other in sets)}


def others(graph, *taken):
    return [name for name in graph if name not in (*taken, *graph.selected)]


class Tables:
    """Random tables on binary variables, with a binary cause for each bidirected edge. Selection is at 1."""

    def __init__(self, graph):
        rng, self.graph, self.tables = np.random.default_rng(0), graph, {}
        axes = [*graph.nodes, *graph.bidirected]
        for name in axes:
            parents = (
                (*graph.parents(name), *(e for e in graph.bidirected if name in e)) if name in graph else ()
            )
            table = rng.uniform(0.05, 1, [2 if each in (name, *parents) else 1 for each in axes]) ** 2
            self.tables[name] = table / table.sum(axes.index(name), keepdims=True)
        self.joint = self._product()

    def _product(self, without=None):
        joint = np.prod(np.broadcast_arrays(*(t for n, t in self.tables.items() if n != without)), axis=0)
        return joint.sum(tuple(range(len(self.graph), joint.ndim)))

    def _mass(self, joint, values):
        return joint[tuple(values.get(name, slice(None)) for name in self.graph)].sum()

    def seen(self, of, given, at):
        known = {name: at[name] for name in given if name in at} | dict.fromkeys(self.graph.selected, 1)
        return self._mass(self.joint, known | {n: at[n] for n in of}) / self._mass(self.joint, known)

    def done(self, x, at):
        return self._mass(np.broadcast_to(self._product(without=x), self.joint.shape), at)

    def summed(self, names, term, at):
        return sum(
            term(at | dict(zip(names, each, strict=True))) for each in product((0, 1), repeat=len(names))
        )

    def adjusted(self, x, y, z, at):
        return self.summed(z, lambda at: self.seen([y], [x, *z], at) * self.seen(z, (), at), at)

    def estimate(self, estimand, at):
        def value(term):
            if isinstance(term, Probability):
                assert self.graph.selected <= set(term.given)
                return self.seen(term.of, term.given, at)
            return self.summed(term.over, lambda at: self.estimate(term.body, at), at)

        return np.prod([*map(value, estimand.above)]) / np.prod([*map(value, estimand.below)])


def test_verdicts_and_lists_are_those_of_the_population_given_the_selection(count=25):
    for graph, a, b in graphs(count, arcs=0.2):
        whole, separators = replace(graph, selected=()), []
        for given in subsets(others(graph, a, b)):
            verdict = cdn.independent(graph, a, b, given)
            assert bool(verdict) == bool(cdn.independent(whole, a, b, [*given, *graph.selected]))
            separators += [given] * bool(verdict)
        assert set(map(frozenset, cdn.minimal_separators(graph, a, b))) == minimal(separators)
        for claim in cdn.implied_independencies(graph, GROUPS):
            assert cdn.judge(graph, claim)
            assert graph.selected.isdisjoint(claim.names)


def test_a_set_is_valid_just_if_its_formula_in_the_sample_gives_the_effect(count=30):
    verdicts = set()
    for graph, x, y in graphs(count, size=5):
        tables, valid = Tables(graph), []
        points = [{x: 0, y: 1}, {x: 1, y: 1}]
        for z in subsets(others(graph, x, y)):
            verdict = cdn.check_adjustment(graph, x, y, z)
            error = max(abs(tables.adjusted(x, y, z, at) - tables.done(x, at)) for at in points)
            assert bool(verdict) == (error < 1e-12), (graph, x, y, z)
            assert "in the sample selected on" in str(verdict)
            verdicts.add((bool(verdict), verdict.only_in_sample))
            valid += [z] * bool(verdict)
        assert set(map(frozenset, cdn.adjustment_sets(graph, x, y))) == minimal(valid)
    assert len(verdicts) == 3


def test_an_effect_that_is_identified_is_found_from_the_sample_alone(count=150):
    without_a_set = 0
    for graph, x, y in graphs(count):
        found, sets = cdn.identify(graph, x, y), list(cdn.adjustment_sets(graph, x, y))
        assert found or not sets
        if found:
            tables, at = Tables(graph), {x: 1, y: 1}
            estimate = tables.estimate(found.estimand, at | dict.fromkeys(found.arbitrary, 1))
            assert estimate == pytest.approx(tables.done(x, at), abs=1e-12)
            without_a_set += not sets
    assert without_a_set


def test_the_front_door_survives_selection_on_an_instrument_but_not_on_the_outcome():
    graph = cdn.parse_graph("Z -> X -> M -> Y; X <-> Y; Z -> S; S [selected]")
    model = cdn.random_model(graph, levels=2, rng=0)
    truth = model.do({"X": 0}).pdf({"Y": 1})
    assert cdn.identify(graph, "X", "Y").pdf(model, {"Y": 1}, {"X": 0}) == pytest.approx(truth)
    found = cdn.identify(replace(graph, directed=(*graph.directed, ("Y", "S"))), "X", "Y")
    assert not found
    assert found.hedge is None
    assert "the sample is selected on S" in str(found)


def test_direct_effects_and_instruments_give_the_weights_of_a_linear_model(count=60):
    found = 0
    for graph, x, y in graphs(count):
        rng, at = np.random.default_rng(1), graph.index
        weights, noise = np.zeros((6, 6)), 4 * np.eye(6)
        for tail, head in graph.directed:
            weights[at[head], at[tail]] = rng.uniform(0.5, 1.5)
        for one, other in graph.bidirected:
            noise[at[one], at[other]] = noise[at[other], at[one]] = rng.uniform(0.3, 0.7)
        total = np.linalg.inv(np.eye(6) - weights)
        joint = total @ noise @ total.T

        def partial(a, b, given, joint=joint, at=at, graph=graph):
            k = [at[name] for name in (*given, *graph.selected)]
            return joint[at[a], at[b]] - joint[at[a], k] @ np.linalg.solve(
                joint[np.ix_(k, k)], joint[k, at[b]]
            )

        for z in cdn.adjustment_sets(graph, x, y, "direct"):
            assert partial(x, y, z) / partial(x, x, z) == pytest.approx(weights[at[y], at[x]])
        for z, given in cdn.instruments(graph, x, y).items():
            assert partial(z, x, given) != 0
            assert partial(z, y, given) == pytest.approx(total[at[y], at[x]] * partial(z, x, given))
            found += 1
    assert found


def test_a_verdict_says_that_it_is_given_the_selection():
    verdict = cdn.independent(cdn.parse_graph(BERKSON), "A", "B")
    assert (
        verdict.sentence
        == "The graph does not imply that A is independent of B, in the sample selected on S."
    )
    assert "S is a collider and is selected" in verdict.reason


def test_the_numbers_are_given_the_selection_at_a_value_that_the_claim_can_change():
    model = cdn.random_model(cdn.parse_graph(BERKSON), levels=3, rng=0)
    assert evidence_of(model, Claim()).keywords == {"given": {"S": "2"}}
    assert evidence_of(model, Claim.of((), (), {"S": 0})).keywords == {"given": {"S": "0"}}
    assert not cdn.measure_gap(model, "A _||_ B").holds
    assert not cdn.claim_picture(model, "A _||_ B").flat


@pytest.mark.parametrize("condition", ["", "| S = 0", "| S <= 0", "| S <= 1", "| S <= 2"])
def test_the_verdict_agrees_with_the_numbers_however_the_sample_is_selected(condition):
    model = cdn.random_model(cdn.parse_graph("A -> S -> B; S [selected]"), levels=3, rng=0)
    claim = f"A _||_ B {condition}"
    assert bool(cdn.judge(model, claim)) == cdn.measure_gap(model, claim).holds


@pytest.mark.parametrize(
    "ask",
    [
        lambda graph: cdn.independent(graph, "A", "S"),
        lambda graph: cdn.minimal_separators(graph, "S", "A"),
        lambda graph: cdn.implied_independencies(graph, involving="S"),
        lambda graph: cdn.identify(graph, "A", "S"),
        lambda graph: cdn.measure_gap(cdn.MixedCDN(graph), "S _||_ A"),
    ],
)
def test_a_selected_variable_cannot_be_asked_about(ask):
    with pytest.raises(cdn.QueryError, match="S is selected"):
        ask(cdn.parse_graph(BERKSON))


def test_no_variable_is_both_latent_and_selected():
    with pytest.raises(cdn.GraphError, match=r"Line 2.*both latent and selected"):
        cdn.parse_graph("A -> B\nS [latent, selected]")


def test_whatever_rebuilds_a_graph_keeps_the_selection_or_says_that_it_goes():
    graph = cdn.parse_graph("A -> S <- U -> B; A <-> B; U [latent]; S [selected]")
    model = cdn.random_model(graph, levels=2, rng=0)
    rebuilt = [
        model.graph,
        cdn.latent_projection(graph),
        graph.subgraph(["A", "S"]),
        cdn.parse_graph(cdn.to_text(graph)),
    ]
    rebuilt += [cdn.convert(model, "dag").model.graph, cdn.fit(graph, model.sample(200, rng=0), rng=0).graph]
    assert [each.selected for each in rebuilt] == [{"S"}] * 6
    for kind in ("cdn", "bidirected", "factor"):
        conversion = cdn.convert(model, kind)
        assert not conversion.model.graph.selected
        assert conversion.losses[0].startswith("The selection on S goes")


def test_claims_are_tested_within_the_selection_whether_or_not_the_table_has_its_column():
    a, s, b = np.random.default_rng(0).normal(size=(3, 400)).cumsum(axis=0)
    graph = cdn.parse_graph("A -> S -> B; S [selected]")
    whole = cdn.check_claims(graph, pd.DataFrame({"A": a, "S": s, "B": b}))
    assert [str(each.claim) for each in whole.results] == ["A _||_ B | S"]
    sample = cdn.check_claims(graph, pd.DataFrame({"A": a, "B": b - s}))
    assert [str(each.claim) for each in sample.results] == ["A _||_ B"]
    assert not whole.contradicted
    assert not sample.contradicted
