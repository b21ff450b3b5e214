"""Levels across the tabs: their names change no number, and choices stay on their level through edits."""

import re
from dataclasses import replace

import numpy as np
import pytest
from bokeh.models import ColumnDataSource
from numpy.testing import assert_allclose

from cdn_core import CDN, Gaussian, Gumbel, Table
from cdn_core.formats.document import document_of
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.ordinal import Ordinal
from explorer.state.edits import graph_edits, model_edits
from explorer.state.edits.graph_edits import as_kind
from explorer.state.tab_settings import DataSettings, DensitySettings, MessagesSettings
from explorer.tabs.data.claims_view import start_testing
from explorer.tabs.density import density_views as panels
from explorer.tabs.density.choices import choices_of
from explorer.tabs.messages.messages_tab import WalkRequest, answer
from tests.explorer import test_data_tab, test_density_tab
from tests.explorer.asking import IndependencePage

WORDS = ("low", "mid", "high")


def plain(names):
    table = Table(["L", "M"], np.random.default_rng(0).dirichlet(np.ones(9)).reshape(3, 3))
    factors = [Gaussian(["X", "L"], [1, 0], [[4, 1], [1, 1]]), table, Gumbel(["M", "Y"], eta=0.4)]
    return CDN(factors, ordinal=dict.fromkeys("LM", Ordinal(names)))


def mixed(names):
    graph = ADMG(["X", "L", "M", "Y"], [("L", "X"), ("M", "Y")], [("L", "M")])
    return random_model(graph, dict.fromkeys("LM", names), rng=0)


either_kind = pytest.mark.parametrize("build", [plain, mixed])
numerals = pytest.mark.parametrize("names", [("1", "0", "2"), ("1", "2", "4")])


def plotted(tab):
    """Every array of numbers in the Density tab's figure."""
    sources = tab.tab.holder.objects[0].object.select({"type": ColumnDataSource})
    columns = {(source.name, key): column for source in sources for key, column in source.data.items()}
    return {
        key: np.concatenate([np.ravel(cell) for cell in column]).astype(float)
        for key, column in columns.items()
        if key[0] and len(column) and np.asarray(column[0]).dtype.kind in "fiu"
    }


@either_kind
@numerals
@pytest.mark.parametrize(
    "settings",
    [
        {"x_variable": "X", "y_variable": "L", "held_variables": {"M": {"relation": "above", "value": 0}}},
        {"view": "factors", "x_variable": "L", "y_variable": "M"},
        {"view": "pairs"},
        {"view": "order", "first_variables": ["L"], "second_variables": ["M"]},
        {"view": "point", "point_variables": {"L": 0, "M": 1}},
    ],
    ids=lambda settings: settings.get("view", "joint"),
)
def test_numerals_change_no_density(build, names, settings):
    # Single letters leave the labels as wide as numerals do.
    tabs = [test_density_tab.Tab(build(each), samples=True, **settings) for each in (names, tuple("abc"))]
    found, expected = map(plotted, tabs)
    assert found.keys() == expected.keys() != set()
    for key, values in expected.items():
        assert_allclose(found[key], values, err_msg=str(key))
    assert re.findall(r"\d\.\d+", tabs[0].caption) == re.findall(r"\d\.\d+", tabs[1].caption)


@either_kind
@numerals
def test_numerals_change_no_gap_message_or_conversion(build, names):
    def numbers(scale):
        claim = Claim("X", "M", [Condition("L", "at_most", scale[1]), Condition("Y")])
        document = replace(document_of(build(scale)), claim=claim)
        page = IndependencePage(document)
        traced = answer(WalkRequest.of(MessagesSettings.changed(document, point_variables={"L": 0})), None)
        converted = as_kind(document, "cdn" if build is mixed else "bidirected")[0].model
        return [
            page.column("joint", "image"),
            page.column("curve", "value"),
            traced.walk.trace.log_value,
            converted.pdf({"L": list(scale), "M": scale[0]}),
        ]

    for found, expected in zip(numbers(names), numbers(WORDS), strict=True):
        assert_allclose(found, expected, atol=1e-9)


@either_kind
@pytest.mark.parametrize("names", [("1", "0", "2"), ("1", "2", "4"), ("-1", "1", "0")])
def test_saved_samples_come_back_on_their_levels(build, names):
    model = build(names)
    page = test_data_tab.Page(model).upload(model.sample(600, rng=0).to_csv(index=False).encode())
    assert {column.variable: column.levels for column in page.study.columns if column.levels} == model.levels
    page.use("fit")
    assert page.model != model
    assert_allclose(page.model.pdf({"L": list(names)}), model.pdf({"L": list(names)}), atol=0.06)


def holding(model):
    """A document whose tabs have L at "mid"."""
    held = {"L": {"relation": "value", "value": 1}}
    document = DensitySettings.changed(document_of(model), held_variables=held, point_variables={"L": 1})
    return MessagesSettings.changed(document, point_variables={"L": 1})


@either_kind
@pytest.mark.parametrize(
    ("edit", "arguments", "level"),
    [
        (model_edits.move_level, ("L", 1, 0), "mid"),
        (model_edits.move_level, ("L", 2, 0), "mid"),
        (model_edits.remove_level, ("L", 0), "mid"),
        (model_edits.add_level, ("L",), "mid"),
        (model_edits.rename_level, ("L", 1, "middle"), "middle"),
        (model_edits.remove_level, ("L", 1), None),
        (model_edits.make_continuous, (["L"],), None),
    ],
)
def test_a_tabs_choice_stays_on_its_level_or_goes_with_it(build, edit, arguments, level):
    document = edit(holding(build(WORDS)), *arguments)
    assert choices_of(document).keywords == ({"given": {"L": level}} if level else {})
    point = {"L": document.model.levels["L"].index(level)} if level else {}
    assert WalkRequest.of(document).moved == DensitySettings.of(document).point_variables == point


def test_a_value_does_not_become_a_level_nor_pass_to_a_new_variable():
    document = graph_edits.add_variable(document_of(plain(WORDS)), (0, 0))
    document = DensitySettings.changed(document, held_variables={"X1": {"relation": "above", "value": 1}})
    assert choices_of(graph_edits.toggle_latent(document, ["Y"])).keywords == {"above": {"X1": 1}}
    assert not choices_of(model_edits.make_ordinal(document, ["X1"], 2)).keywords
    assert not choices_of(graph_edits.add_variable(graph_edits.delete(document, ["X1"]), (0, 0))).keywords


@pytest.mark.parametrize(("names", "new"), [(("2", "4"), "5"), (("1", "0"), "2"), (("no", "yes"), "2")])
def test_an_added_level_continues_the_numbering(names, new):
    document = document_of(CDN([Gaussian(["L"])], ordinal={"L": Ordinal(names)}))
    assert model_edits.add_level(document, "L").model.levels["L"] == (*names, new)


def test_a_marginals_further_parent_is_at_its_commonest_level(monkeypatch):
    marginals = {
        "L": ProbabilityTable((), WORDS, [0.01, 0.09, 0.9]),
        "Y": LinearGaussian(("X", "L"), 0.0, (0.5, 1.0), 1.0),
    }
    model = MixedCDN(ADMG(directed=[("X", "Y"), ("L", "Y")]), marginals)
    document = DensitySettings.changed(document_of(model), view="factors", x_variable="X", y_variable="Y")
    monkeypatch.setattr(panels, "tiles", list)
    grid = panels.factors(choices_of(document), {}).picture[-1].grid
    x, y = (axis.points for axis in grid.axes)
    assert_allclose(grid.values, model.pdf({"Y": y[:, None]}, given={"X": x, "L": "high"}))


def test_data_tests_say_when_the_models_minimum_is_not_the_tables():
    document = replace(document_of(plain(WORDS)), claim=Claim.of("X", "M", at_min="L"))
    page = test_data_tab.Page(DataSettings.changed(document, claims="own"))
    page.do(page.study.simulate)
    page.do(page.study.show, "claims")
    page.do(start_testing, page.study)
    assert "contradict none of 1" in page.text and "table’s order" not in page.text
    page.do(page.workspace.edit, model_edits.move_level, "L", 2, 0)
    assert "For L, “min” and “at most” follow the table’s order" in page.text
