"""Edits keep what still applies, and no sequence of them fails."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest

from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.errors import GraphError, ModelError
from cdn_core.factors.catalogue import MAX_TABLE_CELLS
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.conversion import convert, marginalised
from cdn_core.models.mixed import editing
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.random_model import random_model
from tests.oracles.mixed import VERMA, joint_table


def toggled(items, item):
    return [other for other in items if other != item] if item in items else [*items, item]


def random_edit(model, rng, step):
    graph = model.graph
    if len(graph.nodes) < 3 or rng.random() < 0.05:
        return editing.on_graph(model, ADMG([*graph.nodes, f"N{step}"], graph.directed, graph.bidirected))
    a, b = map(str, rng.choice(graph.nodes, 2, replace=False))
    nodes, arrows, arcs, latent = graph.nodes, graph.directed, graph.bidirected, graph.latent
    action = rng.choice(["arrow"] * 5 + ["arc"] * 5 + ["levels"] * 4 + ["kind", "slide", "other"] * 2)
    if action == "arrow":
        with suppress(GraphError):
            graph = ADMG(nodes, toggled(arrows, (a, b)), arcs, latent)
        return editing.on_graph(model, graph)
    if action == "arc":
        return editing.on_graph(model, ADMG(nodes, arrows, toggled(arcs, (a, b)), latent))
    if action == "levels":
        names = [*model.levels.get(a, ("x", "y")), f"new{step}"]
        return editing.with_levels(
            model, a, [None, 2, 12, list(rng.permutation(names)), names[1:]][rng.integers(5)]
        )
    if action == "kind":
        key = str(rng.choice(editing.marginal_kinds(model, a)))
        return editing.with_marginal(model, a, editing.default_marginal(model, a, key))
    if action == "slide":
        values = [p.domain.slider[rng.integers(2)] for p in model.marginals[a].parameters()]
        return editing.with_marginal(model, a, model.marginals[a].with_parameters(values))
    family = str(rng.choice(["gaussian", "clayton", "gumbel"]))
    return [
        lambda: editing.on_graph(model, graph.subgraph(toggled(nodes, a))),
        lambda: model.renamed({a: f"<b>{step}</b>"}),
        lambda: editing.with_cover(model, str(rng.choice(["edges", "cliques"]))),
        lambda: marginalised(editing.on_graph(model, ADMG(nodes, arrows, arcs, [a]))).model,
        lambda: convert(convert(model, "cdn").model, "admg").model,
        lambda: (
            editing.with_copula(model, 0, UnitCopula(model.copulas[0].variables, family)) if arcs else model
        ),
    ][rng.integers(6)]()


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_edits_gives_a_working_model(seed):
    model, rng = MixedCDN(VERMA), np.random.default_rng(seed)
    for step in range(50):
        model = random_edit(model, rng, step)
        sample = model.sample(3, rng)
        assert np.isfinite(model.logpdf(sample)).all()
        if step % 10 == 0:
            assert np.isfinite(model.logpdf(sample[[model.graph.order[-1]]][:1]))


def test_an_edge_added_and_removed_changes_nothing_else():
    model = random_model(VERMA, rng=0)
    grown = editing.on_graph(
        model, ADMG(VERMA.nodes, [*VERMA.directed, ("A", "D")], [("A", "C"), ("B", "D")])
    )
    assert grown.marginals["D"].weights[0] == model.marginals["D"].weights[0]
    assert model.copulas[0] in grown.copulas
    assert editing.on_graph(grown, VERMA) == model


def test_a_new_parent_matters_to_a_table():
    model = random_model(ADMG(["A", "B"]), 3, 0)
    rows = editing.on_graph(model, ADMG(directed=[("A", "B")])).marginals["B"].probabilities
    assert rows[0, 0] > rows[1, 0] + 0.1 > rows[2, 0] + 0.2
    np.testing.assert_allclose(rows[1], model.marginals["B"].pmf)


def test_reordered_and_renamed_levels_keep_their_probabilities():
    model = random_model(ADMG(directed=[("A", "B"), ("B", "C")]), ["x", "y", "z"], 0)
    moved = editing.with_levels(model, "B", ["z", "x", "y"])
    np.testing.assert_allclose(joint_table(moved), joint_table(model)[:, [2, 0, 1]])
    np.testing.assert_allclose(
        joint_table(editing.with_levels(model, "B", ["x", "w", "z"])), joint_table(model)
    )


def test_a_table_gives_way_to_a_probit_when_it_must():
    parents = [f"P{index}" for index in range(9)]
    model = random_model(ADMG([*parents, "C"]), 3, 0)
    for count in range(1, 10):
        model = editing.on_graph(model, ADMG(model.variables, [(parent, "C") for parent in parents[:count]]))
        assert isinstance(model.marginals["C"], ProbabilityTable) == (3 ** (count + 1) <= MAX_TABLE_CELLS)
    assert editing.marginal_kinds(model, "C") == ("probit", "softmax")
    pair = editing.with_levels(random_model(ADMG(directed=[("A", "B")]), 3, 0), "A", None)
    assert isinstance(pair.marginals["B"], OrderedProbit)


def test_switching_between_probit_and_table_keeps_the_distribution():
    probit = OrderedProbit(["A"], ["0", "1", "2"], [0.7], [-0.2, 1.1])
    model = editing.with_marginal(random_model(ADMG(directed=[("A", "B")]), 3, 0), "B", probit)
    tabular = editing.with_marginal(model, "B", editing.default_marginal(model, "B", "table"))
    np.testing.assert_allclose(joint_table(tabular), joint_table(model))
    back = editing.default_marginal(tabular, "B", "probit")
    assert [*back.weights, *back.cutpoints] == pytest.approx([0.7, -0.2, 1.1])


def test_covers_and_broken_cliques_keep_the_family():
    graph = ADMG(bidirected=[("A", "B"), ("B", "C"), ("A", "C"), ("C", "D")])
    model = editing.with_cover(MixedCDN(graph, {}, [UnitCopula(["A", "B"], "clayton", 2)]), "cliques")
    assert model.copulas[0] == UnitCopula(["A", "B", "C"], "clayton", 2)
    assert (MixedEditor(model).cover(), len(editing.with_cover(model, "edges").copulas)) == ("cliques", 4)
    broken = editing.on_graph(model, ADMG(graph.nodes, (), graph.bidirected[1:]))
    assert {(copula.variables, copula.family) for copula in broken.copulas} == {
        (("A", "C"), "clayton"),
        (("B", "C"), "clayton"),
        (("C", "D"), "frank"),
    }
    complete = MixedCDN(ADMG(bidirected=combinations("ABCDEFGHIJKL", 2)))
    assert MixedEditor(editing.with_cover(complete, "cliques")).cover() == "edges"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda model: editing.with_levels(model, "A", 1), "from 2 to"),
        (lambda model: editing.with_levels(model, "A", ["x", "x"]), "twice"),
        (lambda model: editing.with_levels(model, "Q", 2), "no variable"),
        (
            lambda model: editing.with_marginal(model, "B", OrderedProbit(["D"], ["0", "1"], 1, 0)),
            "parents of B",
        ),
        (lambda model: editing.default_marginal(model, "A", "table"), "'linear-gaussian' or 'experts'"),
        (lambda model: editing.with_cover(model, "stars"), "edges"),
    ],
)
def test_bad_edits_are_named(edit, words):
    with pytest.raises(ModelError, match=words):
        edit(MixedCDN(VERMA))
