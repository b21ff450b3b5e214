"""The Density tab without a browser: what its controls do, and what reaches its figures."""

import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cdn_core import CDN, Gaussian, Minimum, Table
from cdn_core.formats.document import document_of
from cdn_core.formats.model_file import parse_document
from cdn_core.models.axis import Axis
from cdn_core.models.ordinal import Ordinal
from explorer.plots.surface import surface
from explorer.shell.work import Latest
from explorer.state.opening import blank, examples
from explorer.state.tab_settings import DensitySettings
from explorer.state.workspace import Workspace
from explorer.tabs.density.choices import views_of
from explorer.tabs.density.density_tab import DensityTab
from tests.explorer.page_driver import PageDriver

VIEWS = ("joint", "conditional", "factors", "pairs", "order", "point")
COV = [[1, 0.7], [0.7, 1]]
HYBRID = CDN(
    [Gaussian(["<b>x</b>", "L"], cov=COV), Gaussian(["L", "M"], cov=COV)],
    ordinal={"L": Ordinal(["low", "<i>mid</i>", "high"]), "M": Ordinal([1, 2])},
)


class Tab(PageDriver):
    def __init__(self, subject, **settings):
        document = subject if hasattr(subject, "view") else document_of(subject)
        workspace = Workspace(DensitySettings.changed(document, **settings))
        self.tab = DensityTab(workspace)
        super().__init__(workspace, self.tab.layout, tab="density")

    def set_model(self, model):
        self.edit(replace, model=model)

    def data(self, name="density"):
        return self.source(name)

    @property
    def plotted(self):
        return bool(self.tab.holder.objects) and self.tab.holder.styles["visibility"] != "hidden"

    @property
    def caption(self):
        return self.tab.caption.html

    @property
    def points(self):
        picture = self.tab.shown.picture
        return picture.x.points, picture.y.points[:, None]


@pytest.mark.filterwarnings("ignore:This sample is approximate")
@pytest.mark.parametrize("subject", [*examples().values(), HYBRID], ids=[*examples(), "hybrid"])
def test_every_view_of_every_example_has_a_picture(subject):
    tab = Tab(subject, samples=True)
    for view in views_of(tab.model):
        if view == "order" and subject is HYBRID:
            continue
        tab.use(f"view:{view}")
        assert tab.plotted or tab.tab.shown.tables, tab.caption
        assert tab.workspace.notice is None
        assert "<b>" not in tab.caption + tab.tab.controls.html


@pytest.mark.parametrize(
    ("relation", "keyword"), [(r, r) for r in ("at_most", "above")] + [("value", "given")]
)
@pytest.mark.parametrize(("scale", "query"), [("pdf", "pdf"), ("log", "logpdf"), ("cdf", "cdf")])
def test_a_condition_reaches_the_plot(relation, keyword, scale, query):
    document = examples()["chain"]
    tab = Tab(document)
    tab.use("follow", relation != "above")
    tab.use("relation:X2", relation)
    tab.use("held:X2", "0.8")
    tab.use(f"scale:{scale}")
    x, y = tab.points
    wanted = getattr(document.model, query)({"X1": x, "X3": y}, **{keyword: {"X2": 0.8}})
    assert tab.data()["image"][0] == pytest.approx(wanted, rel=1e-5, abs=1e-30)


def test_levels_named_by_numerals_are_conditioned_on_by_name():
    tab = Tab(HYBRID)
    tab.use("relation:M", "value")
    tab.use("held:M", "1")
    x, _ = tab.points
    wanted = [HYBRID.pdf({"<b>x</b>": x, "L": level}, given={"M": "2"}) for level in HYBRID.levels["L"]]
    assert tab.data()["image"][0] == pytest.approx(np.array(wanted), rel=1e-5)
    assert len(tab.data("density:lines")["xs"]) == 3


def test_an_impossible_condition_replaces_the_picture_until_it_is_mended():
    tab = Tab(HYBRID, held_variables={"M": {"relation": "above", "value": 1}})
    assert "M &gt; 2 has zero probability" in tab.caption and not tab.plotted
    tab.use("held:M", "0")
    assert tab.plotted and "zero probability" not in tab.caption


def test_ordinal_pairs_are_labelled():
    tab = Tab(CDN([Table(["A", "B"], [[0.4, 0.125], [0.075, 0.4]])]))
    cells = tab.data("density:cells")
    assert dict(zip(zip(cells["x"], cells["y"], strict=True), cells["text"], strict=True))[0, 1] == "0.125"


def test_a_singular_model_shows_its_cdf_and_samples():
    tab = Tab(CDN([Minimum(["X", "Y"])]))
    dots = tab.data("density:points")
    assert "no joint density" in tab.caption and tab.data()["label"] == ["CDF"]
    assert len(dots["x"]) > 300 and dots["x"] == pytest.approx(dots["y"])
    tab.use("view:point")
    assert "no joint density" in tab.caption and "<i>F</i> = " in tab.caption


def test_an_integral_shows_its_error():
    assert "Approximate" in Tab(examples()["verma"], x_variable="X2", y_variable="X4").caption
    assert "Approximate" not in Tab(examples()["verma"]).caption


def test_axes_stand_still_while_the_density_moves_and_can_be_refitted():
    tab = Tab(CDN([Gaussian(["X", "Y"])]))
    before = tab.data()["x"]
    tab.set_model(CDN([Gaussian(["X", "Y"], mean=[1, 0])]))
    assert tab.data()["x"] == before
    tab.use("refit")
    assert tab.data()["x"][0] == pytest.approx(before[0] + 1)


def test_picking_the_other_axis_swaps_them_and_none_leaves_a_curve():
    tab = Tab(examples()["chain"])
    tab.use("relation:X2", "")
    tab.use("x", "X3")
    assert tab.data()["x_name"] + tab.data()["y_name"] == ["X3", "X1"]
    tab.use("x", "X1")
    tab.use("y", "")
    curve = tab.data("density-curve")
    assert curve["y"] == pytest.approx(stats.norm.pdf(curve["x"]), rel=1e-5)


def test_stale_names_and_empty_models_are_harmless():
    stale = {"x_variable": "gone", "held_variables": {"gone": {"relation": "value", "value": 0}}}
    assert Tab(examples()["chain"], **stale).data()["x_name"] == ["X1"]
    for view in VIEWS:
        assert "Draw a variable" in Tab(blank("admg"), view=view, **stale).caption


def test_a_large_model_lists_only_the_variables_in_use():
    tab = Tab(CDN([Gaussian(pair, cov=COV) for pair in pairwise(f"V{i}" for i in range(40))]))
    tab.use("add", "V7")
    assert tab.tab.controls.html.count('type="range"') == 1
    tab.use("view:point")
    tab.use("add", "V9")
    assert tab.tab.controls.html.count('type="range"') == 4  # the axes, the evidence and the one moved
    tab.use("view:pairs")
    tab.use("add", "V30")
    assert len(tab.data("density-tiles")["image"]) == 15


def test_the_order_marks_the_crossing():
    tab = Tab(CDN([Gaussian(["X", "Y"], mean=[0, 1], cov=[[1, 0], [0, 4]])]), view="order")
    mark, second = tab.data("density-curve:marks"), tab.data("density-curve:second")
    assert "cross at -1" in tab.caption
    assert mark["x"] + mark["y"] == pytest.approx([-1, stats.norm.cdf(-1)])
    assert second["y"] == pytest.approx(stats.norm(1, 2).cdf(second["x"]), abs=1e-6)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("cdn_core.models.ordering._BLINDING_ERROR", "too uncertain"),
        ("explorer.tabs.density.order_verdict.MAX_SECONDS", "the page's limit"),
    ],
)
def test_a_refused_order_keeps_its_picture(limit, words, monkeypatch):
    monkeypatch.setattr(limit, -1.0)
    tab = Tab(CDN([Gaussian(["X", "Y"], mean=[0, 1])]), view="order")
    second = tab.data("density-curve:second")
    assert "The order of X and Y is undecided." in tab.caption and "stochastically" not in tab.caption
    assert words in tab.tab.shown.notes[0]
    assert second["y"] == pytest.approx(stats.norm(1).cdf(second["x"]), abs=1e-6)


def test_sets_are_compared_pair_by_pair():
    tab = Tab(CDN([Gaussian(["A", "B", "C", "D"], mean=[0, 1, 0, 1])]), view="order")
    tab.use("more")
    assert "(A, C) is stochastically smaller than (B, D)" in tab.caption
    assert tab.data()["image"][0].min() >= 0


def test_the_density_at_a_point():
    document = examples()["chain"]
    tab = Tab(document, view="point")
    point = {"X1": 0.25, "X2": -1.0, "X3": 9.0}
    for name, value in point.items():
        tab.use(f"point:{name}:number", str(value))
    assert f"{-document.model.logpdf(point):.6g}" in tab.caption
    assert tab.data("density:marks") == {"x": [0.25], "y": [9.0]}


@pytest.mark.parametrize("second", ["point:X3", "point:X3:number"])
def test_a_move_that_the_controls_sat_out_survives_the_next_control(second):
    tab = Tab(examples()["chain"], view="point")
    tab.workspace.drag.holding = True
    tab.use("point:X1", "0.25")
    assert tab.tab.controls.behind
    tab.workspace.drag.holding = False
    tab.use(second, "0.5")
    assert tab.data("density:marks") == {"x": [0.25], "y": [0.5]}


def test_samples_are_saved_under_the_conditions():
    tab = Tab(examples()["chain"], held_variables={"X3": {"relation": "above", "value": 1}})
    tab.use("csv")
    frame = pd.read_csv(io.StringIO(tab.workspace.commands[0]["text"]))
    assert frame.shape == (5000, 3) and frame["X3"].min() > 1


def test_a_points_samples_are_those_of_its_slice():
    model = examples()["chain"].model
    tab = Tab(model, view="point", samples=True, point_variables={"X3": -1.5})
    tab.use("csv")
    frame = pd.read_csv(io.StringIO(tab.workspace.commands[0]["text"]))
    assert set(frame["X3"]) == {-1.5}
    for draws in frame["X2"], tab.data("density:points")["y"]:
        assert stats.kstest(draws, lambda x: model.cdf({"X2": x}, given={"X3": -1.5})).pvalue > 0.001


def test_a_point_without_a_density_has_no_slice_on_screen_or_in_its_samples():
    tab = Tab(CDN([Minimum(["X", "Y"]), Gaussian(["Y", "Z"], cov=COV)]), view="point")
    tab.use("csv")
    assert "|" not in tab.caption
    assert pd.read_csv(io.StringIO(tab.workspace.commands[0]["text"])).nunique().min() > 4000


def test_samples_fill_the_cells_of_a_table_evenly():
    points = Tab(CDN([Table(["A", "B"], np.full((3, 3), 1 / 9))]), samples=True).data("density:points")
    for places in points.values():
        for level in range(3):
            offsets = places[places.round() == level] - level
            assert stats.kstest(offsets, stats.uniform(-0.4, 0.8).cdf).pvalue > 0.001


def test_equal_sets_show_no_difference_at_all():
    model = CDN([Gaussian(["A", "B"], cov=COV), Gaussian(["D", "C"], cov=COV)])
    tab = Tab(model, view="order", first_variables=["A", "B"], second_variables=["C", "D"])
    assert "same distribution" in tab.caption and not tab.data()["image"][0].any()


def test_another_works_picture_is_not_shown_while_this_ones_is_computed(monkeypatch):
    tab = Tab(examples()["chain"])
    monkeypatch.setattr(Latest, "request", lambda *_: None)
    with tab.workspace.handling():
        tab.workspace.load(examples()["verma"])
    assert not tab.plotted and "X1" not in tab.caption


def test_nor_is_that_of_another_graph_but_that_of_other_numbers_is(monkeypatch):
    tab = Tab(CDN([Gaussian(["X", "Y"])]))
    monkeypatch.setattr(Latest, "request", lambda *_: None)
    tab.set_model(CDN([Gaussian(["X", "Y"], mean=1)]))
    assert tab.plotted
    tab.edit(lambda _: parse_document("f(V0, V1, V2)"))
    assert not tab.plotted and "<i>X</i>" not in tab.caption


def test_a_closed_tab_computes_nothing():
    tab = Tab(CDN([Gaussian(["X", "Y"])]))
    shown = tab.tab.shown
    with tab.workspace.handling():
        tab.workspace.show(tab="text")
    tab.set_model(CDN([Gaussian(["X", "Y"], mean=1)]))
    assert tab.tab.shown is shown


def test_contours_lie_on_their_levels():
    axis = Axis("t", np.linspace(0, 1, 9))
    lines = surface(axis, axis, np.tile(axis.points, (9, 1))).layers["lines"]
    places = np.concatenate(lines["xs"])
    assert np.unique(places[np.isfinite(places)]) == pytest.approx(np.arange(1, 8) / 8)
