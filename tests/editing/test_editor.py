"""Every kind of model has the same edits, and those of levels keep the rest of the distribution."""

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.editing.editor import Editor, editor_of
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.moebius import moebius_of

CONTINUOUS = cdn.CDN([cdn.Gaussian(["A", "B"], [50, 0], [[9, 1], [1, 1]]), cdn.Sigmoid(["B", "C"])])


def cut():
    return editor_of(CONTINUOUS).with_ordinal(["A", "B", "C"], 3)


def tabled():
    return editor_of(cut()).with_family(["φ1"], "table")


def pmf(model):
    return model.pdf(dict(zip("ABC", np.ix_(*(model.levels[name] for name in "ABC")), strict=True)))


def test_even_cuts_are_even_wherever_the_variable_lies():
    for others in [(0, 1), (0, 2), (1, 2)]:
        np.testing.assert_allclose(pmf(cut()).sum(axis=others), 1 / 3, atol=0.005)


def test_tabulating_a_factor_leaves_the_distribution():
    assert isinstance(tabled().factors["φ1"], cdn.Table)
    np.testing.assert_allclose(pmf(tabled()), pmf(cut()), atol=1e-12)


@pytest.mark.parametrize(("index", "starts"), [(0, [0, 2]), (1, [0, 2]), (2, [0, 1])])
def test_a_removed_level_merges_with_its_neighbour(index, starts):
    merged = np.add.reduceat(pmf(tabled()), starts, axis=1)
    np.testing.assert_allclose(pmf(editor_of(tabled()).with_level_removed("B", index)), merged, atol=1e-12)


def test_an_added_level_splits_the_top_one():
    split = pmf(editor_of(tabled()).with_level_added("B", "top"))
    assert split[:, 3].min() > 0
    np.testing.assert_allclose(np.add.reduceat(split, [0, 1, 2], axis=1), pmf(tabled()), atol=1e-12)


def test_levels_take_their_cells_along():
    moved = editor_of(tabled()).with_levels_ordered("A", ["2", "0", "1"])
    np.testing.assert_allclose(pmf(moved), pmf(tabled())[[2, 0, 1]], atol=1e-12)


@pytest.mark.parametrize("model", [tabled(), cdn.random_model(cdn.parse_graph("A -> B <-> C"), 3, rng=0)])
def test_every_editor_has_the_whole_interface_and_keeps_what_an_edit_does_not_name(model):
    editor = editor_of(model)
    assert all(hasattr(editor, name) for name in vars(Editor) if not name.startswith("_"))
    assert editor.on_graph(model.graph) == editor.with_parts(editor.parts()) == model
    renamed, moved = (
        editor.with_level_renamed("A", 1, "mid"),
        editor.with_levels_ordered("A", ["2", "0", "1"]),
    )
    assert renamed.levels["A"] == ("0", "mid", "2")
    np.testing.assert_allclose(pmf(renamed), pmf(model), atol=1e-12)
    np.testing.assert_allclose(pmf(moved), pmf(model)[[2, 0, 1]], atol=1e-12)
    grown = editor.with_level_added("C", "top")
    np.testing.assert_allclose(pmf(editor_of(grown).with_level_removed("C", 3)), pmf(model), atol=1e-12)
    assert editor.forced_families(grown) == {}
    with pytest.raises(cdn.ModelError, match="twice"):
        editor.with_level_renamed("A", 1, "2")


def test_a_whole_mixed_model_gets_levels_in_one_pass():
    model = MixedCDN(ADMG(directed=[("A", "B"), ("B", "C")], bidirected=[("A", "C")]))
    binary = editor_of(model).with_ordinal(["C", "B", "A"], 2)
    np.testing.assert_allclose([binary.pdf({name: 0}) for name in "ABC"], 0.5, atol=0.05)
    assert binary.pdf({"B": 1}, given={"A": 1}) > 0.7
    assert editor_of(binary).with_continuous(["A", "B", "C"]).levels == {}


def test_moebius_parameters_are_about_the_first_level_whatever_its_name():
    model = editor_of(cdn.CDN([cdn.Table(["A"], [0.3, 0.7])])).with_levels_ordered("A", ["1", "0"])
    assert moebius_of(model).q == {("A",): pytest.approx(0.7)}
