"""Unordered variables, and the edits and conversions of DAGs and factor graphs, against enumeration."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.editing.default_tables import default_conditional, default_network
from cdn_core.editing.editor import editor_of
from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.graphs.kinds import GRAPH_KINDS
from cdn_core.models.conversion import marginalised
from cdn_core.models.ordinal import VariableType

COLOUR = VariableType(("red", "green", "blue"), ordered=False)
DAG = "dag { A -> C <- B; C -> D; E }"
LOOP = "graph { A -- B -- C -- D -- A; E }"


def network(text):
    return cdn.random_model(cdn.parse_graph(text), COLOUR, rng=0)


def joint(model):
    """The table of all variables, in alphabetical order."""
    names = sorted(model.variables)
    cells = np.indices([len(model.levels[name]) for name in names], sparse=True)
    return np.asarray(model.pdf(dict(zip(names, cells, strict=True))))


@pytest.mark.parametrize("text", [DAG, LOOP])
@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.cdf({"A": "red"}),
        lambda model: model.pdf({"B": "red"}, at_most={"A": "green"}),
        lambda model: model.pdf({"B": "red"}, above={"A": "green"}),
        lambda model: model.probability({"A": (None, "green")}),
        lambda model: model.quantile("A", 0.5),
        lambda model: model.conditional_cdfs({"A": 0, "B": 0}),
        lambda model: cdn.stochastic_order(model, "A", "B"),
    ],
)
def test_whatever_needs_an_order_is_refused_by_name(text, ask):
    with pytest.raises(cdn.QueryError, match="A is unordered"):
        ask(network(text))


def test_a_copula_or_a_linear_term_needs_an_order():
    table = cdn.ProbabilityTable([], COLOUR.levels, [0.2, 0.3, 0.5], ordered=False)
    for text, need in [("A <-> B", "copula"), ("A -> B", "linear term")]:
        with pytest.raises(cdn.ModelError, match=f"A is unordered, but the {need}"):
            cdn.MixedCDN(cdn.parse_graph(text), {"A": table})
    cdn.MixedCDN(cdn.parse_graph("A -> B"), {"A": cdn.ProbabilityTable([], ["x", "y"], [0.5, 0.5], False)})


def test_a_table_is_a_value_and_may_have_one_level():
    table = cdn.ProbabilityTable(["A"], ["only"], [[1], [1]], ordered=False)
    assert table == pickle.loads(pickle.dumps(table)) == table.with_parameters([]) != table.with_order(True)
    assert hash(table) == hash(replace(table)) and table.pmf == ((1.0,), (1.0,))
    model = cdn.random_model(cdn.parse_graph("A -> B -> C"), {"A": 2, "B": table.variable_type, "C": 2}, 0)
    editor = MixedEditor(model)
    assert editor.with_level_renamed("B", 0, "x").levels["B"] == ("x",)
    assert len(editor.with_level_added("B", "x").levels["B"]) == 2
    assert "B" not in editor.with_continuous(["B"]).levels
    np.testing.assert_allclose(joint(editor.with_arrows_reversed([("A", "B")]).model), joint(model))


@pytest.mark.parametrize("text", [DAG, LOOP])
def test_every_edit_of_levels_keeps_a_variable_unordered(text):
    model = network(text)
    editor = editor_of(model)
    moved = editor.with_levels_ordered("C", ["blue", "red", "green"])
    np.testing.assert_allclose(joint(moved), joint(model)[:, :, [2, 0, 1]])
    edited = [editor.with_level_added("C", "x"), editor.with_level_removed("C", 0), model.renamed({"C": "Z"})]
    for each in (moved, editor.with_level_renamed("C", 0, "x"), *edited):
        assert not any(own.ordered for own in each.types.values())


def test_a_dag_becomes_its_factor_graph_and_comes_back():
    model = network(DAG)
    found = cdn.convert(model, "factor")
    assert found.losses == () and found.model.log_normaliser == pytest.approx(0, abs=1e-12)
    np.testing.assert_allclose(joint(found.model), joint(model))
    assert cdn.convert(found.model, "dag").model.marginals == model.marginals


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_a_conversion_is_exact_unless_it_says_otherwise(kind):
    zeros = cdn.Potential(["A", "B"], [[0, 0, 0], [1, 0, 2], [3, 1, 0]])
    loop = network(LOOP)
    models = [network(DAG), loop, editor_of(loop).with_parts({"ψ1": zeros})]
    models += [cdn.random_model(cdn.parse_graph("dag { A -> B <-> C <-> D; E }"), 2, 0)]
    models += [
        cdn.CDN([cdn.Table(["A", "B"], [[0.4, 0.1], [0.2, 0.3]])], ["A", "B", "C"], {"C": cdn.Ordinal(3)})
    ]
    for model in models:
        found = cdn.convert(model, kind)
        assert GRAPH_KINDS[kind].allows(found.model.graph)
        assert found.losses or found.model.types == model.types
        if kind == "factor" or "distribution changes" not in " ".join(found.losses):
            np.testing.assert_allclose(joint(found.model), joint(model), atol=1e-9)


@pytest.mark.parametrize("latent", [*itertools.combinations("ABCDE", 1), *itertools.combinations("ABCDE", 3)])
def test_marginalising_a_factor_graph_is_exact(latent):
    model = cdn.random_model(replace(cdn.parse_graph(LOOP), latent=latent), 3, 0)
    found = marginalised(model).model
    np.testing.assert_allclose(joint(found), joint(model).sum(axis=tuple(map("ABCDE".index, latent))))
    assert found.graph == cdn.latent_projection(model.graph)


@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 2), (3, 2, 4), (2, 3, 30)])
def test_a_default_table_depends_plainly_on_each_parent(shape):
    pmf = default_conditional(shape)
    np.testing.assert_allclose(pmf.sum(axis=-1), 1)
    assert pmf.min() > 0
    for axis in range(len(shape) - 1):
        assert np.ptp(pmf.cumsum(axis=-1), axis=axis).max() > 0.3


def test_a_new_edge_is_dependent_unless_the_table_was_typed():
    drawn = editor_of(cdn.MixedCDN(cdn.ADMG())).on_graph(cdn.parse_graph("dag { A -> C; B }"), binary=True)
    collider = cdn.parse_graph("A -> C <- B")
    model = editor_of(drawn).on_graph(collider, binary=True)
    for level in ("no", "yes"):
        assert cdn.measure_gap(model, cdn.Claim.of("A", "B", {"C": level})).value > 0.01
    table = drawn.marginals["C"].with_probabilities([[0.99, 0.01], [0.3, 0.7]])
    typed = editor_of(editor_of(drawn).with_parts({"C": table})).on_graph(collider, binary=True)
    assert typed.pdf({"C": "yes"}, {"A": [[0], [1]], "B": [0, 1]}) == pytest.approx(
        np.array([[0.01] * 2, [0.7] * 2])
    )

    pair, triple = (cdn.FactorGraph(list("ABC"), {"f": list(s)}) for s in ("AB", "CBA"))
    plain = default_network(pair)
    assert np.ptp(editor_of(plain).on_graph(triple).factors["f"].values, axis=0).any()
    typed = editor_of(plain).with_parts({"f": cdn.Potential(["A", "B"], [[1, 2], [3, 4]])})
    np.testing.assert_allclose(joint(editor_of(typed).on_graph(triple)), joint(typed))


@pytest.mark.parametrize("text", ["dag { A -> B -> C }", "graph { A -- B -- C }"])
def test_parameters_that_break_a_claim_keep_the_types(text):
    model = network(text)
    flat = {
        key: replace(part, values=np.ones((3, 3)))
        if hasattr(part, "values")
        else part.with_probabilities(part.probabilities * 0 + 1 / 3)
        for key, part in editor_of(model).parts().items()
    }
    found = cdn.breaking_model(editor_of(model).with_parts(flat), "A _||_ C")
    assert found.types == model.types and not cdn.measure_gap(found, cdn.Claim("A", "C")).holds
