"""The claim is the page's one question: the Density tab and the question box read it and edit it."""

from dataclasses import replace
from itertools import product

import htpy as h
import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.ordinal import VariableType
from explorer.lessons.lesson_file import faults_of, parse_lesson
from explorer.state.edits.claim_edits import evidence_in, with_evidence
from explorer.state.opening import examples
from explorer.state.tab_settings import DensitySettings, MessagesSettings
from explorer.state.workspace import Workspace
from explorer.tabs.messages.messages_tab import messages_tab
from tests.explorer.asking import IndependencePage, asking
from tests.explorer.networks import JOINT, LEVELS, STONE_FACTORS, STONES, probability
from tests.explorer.page_driver import PageDriver
from tests.explorer.test_density_tab import Tab

each_kind = pytest.mark.parametrize("model", [STONES, STONE_FACTORS], ids=["dag", "factor"])


def axes(tab):
    return tab.data()["x_name"] + tab.data()["y_name"]


def test_the_opening_plot_answers_the_opening_question():
    tab = Tab(examples()["chain"])
    (x, y), given = tab.points, evidence_in(tab.document).values
    assert axes(tab) == ["X1", "X3"] and list(given) == ["X2"]
    assert tab.data()["image"][0] == pytest.approx(tab.model.pdf({"X1": x, "X3": y}, given), 1e-5, 1e-30)
    assert float(tab.controls()["held:X2"]["value"]) == given["X2"]


def test_the_controls_edit_the_claim_as_undo_steps():
    tab = Tab(examples()["chain"])
    tab.use("held:X2", "0.5").use("relation:X2", "at_most")
    assert str(tab.document.claim) == "X1 _||_ X3 | X2 <= 0.5"
    tab.use("y", "X2")
    assert str(tab.document.claim) == "X1 _||_ X2" and not DensitySettings.of(tab.document).own
    tab.do(tab.workspace.undo)
    assert axes(tab) == ["X1", "X3"] and "≤" in tab.caption


@pytest.mark.parametrize("view", ["joint", "conditional", "order", "point"])
def test_the_switch_keeps_the_picture_and_then_leaves_the_claim_alone(view):
    tab = Tab(examples()["chain"], view=view)
    caption, claim = tab.caption, tab.document.claim
    tab.use("follow", False)
    assert tab.caption == caption
    tab.use("point:X2" if view == "point" else "held:X2", "-1")
    assert tab.caption != caption and tab.document.claim == claim
    tab.use("follow", True)
    assert tab.tab.shown.heading and not DensitySettings.of(tab.document).own


def test_a_plot_with_settings_of_its_own_keeps_them():
    tab = Tab(examples()["chain"], held_variables={"X3": {"relation": "above", "value": 1}})
    assert axes(tab) == ["X1", "X2"] and "checked" not in tab.controls()["follow"]
    tab.use("relation:X3", "")
    assert axes(tab) == ["X1", "X2"] and "|" not in tab.caption


def test_a_saved_point_is_not_moved_by_the_question():
    point = {"X1": 0.0, "X2": 1.5, "X3": -0.4}
    tab = Tab(examples()["chain"], view="point", point_variables=point)
    assert "checked" not in tab.controls()["follow"]
    assert f"p = {tab.model.pdf(point):.6g}" in tab.text


def test_moving_the_point_keeps_following_and_outlasts_the_switch():
    tab = Tab(asking(examples()["chain"], "X1 _||_ X3 | X2 = 0.5"), view="point")
    tab.use("point:X1", "0.25").use("point:X3", "-0.5")
    wanted = f"p = {tab.model.pdf({'X1': 0.25, 'X2': 0.5, 'X3': -0.5}):.6g}"
    assert "checked" in tab.controls()["follow"] and wanted in tab.text
    assert wanted in tab.use("follow", False).text and wanted in tab.use("follow", True).text


def test_no_choice_puts_a_variable_twice_in_a_compared_set():
    sets = {"first_variables": ["X3", "X2"], "second_variables": ["X2", "X3"]}
    tab = Tab(examples()["chain"], view="order", **sets).use("second:0", "X3")
    assert DensitySettings.of(tab.document).first_variables == ("X3", "X2") and tab.plotted


@pytest.mark.parametrize(
    ("graph", "claim", "connected"),
    [
        ("A -> C; B -> C", "A _||_ B | C", True),
        ("A -> C; B -> C", "A _||_ B", False),
        ("A -> C; C -> B", "A _||_ B | C <= 0", False),
        ("A <-> C; B -> C", "A _||_ B | C", False),
    ],
)
def test_an_open_path_of_a_dag_is_called_d_connected(graph, claim, connected):
    page = IndependencePage(asking(graph, claim, view="reason"))
    assert page.text.count("d-connected") == 2 * connected


@pytest.mark.parametrize("key", ["burglary", "sprinkler", "simpson", "hidden-markov", "ising"])
def test_the_density_the_beliefs_and_the_messages_give_the_same_numbers(key):
    model = examples()[key].model
    a, b, *_, seen = model.variables
    document = replace(examples()[key], claim=cdn.Claim.of(a, b, seen))
    ((name, level),) = evidence_in(document).values.items()
    cells = [
        dict(zip(model.variables, row, strict=True))
        for row in product(*map(model.levels.get, model.variables))
    ]
    masses = model.pdf({v: [cell[v] for cell in cells] for v in model.variables})
    joint = np.zeros((len(model.levels[b]), len(model.levels[a])))
    for cell, mass in zip(cells, masses, strict=True):
        joint[model.levels[b].index(cell[b]), model.levels[a].index(cell[a])] += mass * (cell[name] == level)
    joint /= joint.sum()

    assert Tab(document, view="joint").data()["image"][0] == pytest.approx(joint, rel=1e-5)
    table = Tab(document, view="conditional").text
    assert all(" ".join(f"{p:.3f}" for p in row / row.sum()) in table for row in joint)
    assert IndependencePage(asking(document)).column("joint", "image") == pytest.approx(joint, rel=1e-5)
    assert list(model.beliefs({name: level})[a].values()) == pytest.approx(joint.sum(0))
    messages = PageDriver(
        Workspace(MessagesSettings.changed(document, step=-1)), messages_tab, tab="messages"
    )
    assert all(f"{p:.4g}" in messages.text for p in joint.sum(0))


@each_kind
def test_evidence_counts_while_a_side_is_empty(model):
    tab = Tab(with_evidence(document_of(model), "size", "large"))
    assert set(axes(tab)) == {"treatment", "cured"}
    tab.use("x", "cured").use("y", "")
    wanted = [probability(size="large", cured=level) / 0.49 for level in LEVELS["cured"]]
    assert tab.data("density-curve:numbers")["text"] == [f"{each:.3f}" for each in wanted]
    tab.use("held:size", "-1")
    assert not tab.document.claim.conditions


@each_kind
@pytest.mark.parametrize("follow", [True, False])
def test_only_what_applies_is_offered(model, follow):
    tab = Tab(asking(model, "cured _||_ treatment | size")).use("follow", follow)
    views = [key for key in tab.controls() if key.startswith("view:")]
    assert "view:order" not in views and "PMF" in tab.text
    for view in views:
        tab.use(view)
        assert (tab.plotted or tab.tab.shown.tables) and "scale:cdf" not in tab.controls()
        assert str(h.div[tab.tab.shown.tables]) == str(h.div[tab.tab.shown.tables])  # it is drawn repeatedly
        assert not any(word in tab.text for word in ("PDF", "≤", "opula", "density"))


@each_kind
def test_the_point_starts_where_the_evidence_allows(model):
    tab = Tab(with_evidence(document_of(model), "treatment", "none"), view="point")
    assert f"p = {probability(size='large', treatment='none', cured='no'):.6g}" in tab.text
    tab.use("point:treatment", "0")
    assert evidence_in(tab.document).values == {"treatment": "open"}


def test_a_typical_level_stays_put_unless_it_is_impossible():
    def typical(text):
        return evidence_of(STONES, cdn.parse_claim(f"{{}} _||_ {{}} | {text}", STONES)).values

    assert (
        len({typical(f"treatment{more}")["treatment"] for more in ("", ", size = small", ", size = large")})
        == 1
    )
    for treatment in LEVELS["treatment"]:
        assert probability(**typical(f"size, cured, treatment = {treatment}")) > 0


@each_kind
@pytest.mark.parametrize("text", ["size = large", "| size = large", "given size = large", " | size=large "])
def test_the_box_takes_evidence_alone_and_clears_it(model, text):
    page = IndependencePage(asking(model)).use("claim", text)
    assert page.document.claim == cdn.Claim.of((), (), {"size": "large"})
    assert page.controls()["claim"]["value"] == "| size = large" and "evidence alone" in page.text
    page.use("claim", "P(cured | size = small)")
    assert page.document.claim == cdn.Claim.of("cured", (), {"size": "small"})
    page.use("clear-evidence")
    assert page.document.claim == cdn.Claim("cured") and "clear-evidence" not in page.controls()


def test_the_box_takes_a_probability_without_evidence_and_explains_one_of_a_level():
    page = IndependencePage(asking(STONES)).use("claim", "P(cured)")
    assert page.document.claim == cdn.Claim("cured")
    page.use("claim", "P(size = large | cured = yes)")
    assert "without a value" in page.text and page.document.claim == cdn.Claim("cured")


@each_kind
def test_the_independence_tab_offers_no_order(model):
    page = IndependencePage(asking(model, "cured _||_ size | treatment"))
    assert page.controls()["value:treatment"]["tag"] == "select"
    page.use("value:treatment", "keyhole")
    assert page.column("joint", "image") == pytest.approx(JOINT[:, 1] / JOINT[:, 1].sum(), rel=1e-5)
    assert not any(key.endswith(("at_most", "at_min")) for key in page.controls())
    assert "separat" in page.use("view:reason").text
    assert page.use("view:list").controls()["group"]["options"] == ["all", "marginal", "conditional"]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1), (1, 3, 2, 0)])
def test_the_gap_of_unordered_variables_ignores_the_order_of_their_levels(order):
    cells = np.random.default_rng(0).dirichlet(np.ones(16)).reshape(4, 4)
    unordered = VariableType(tuple("wxyz"), ordered=False)
    model = cdn.MarkovNetwork([cdn.Potential(["A", "B"], cells[list(order)])], dict.fromkeys("AB", unordered))
    gap = cdn.measure_gap(model, "A _||_ B")
    assert gap.exhaustive
    assert gap.value == pytest.approx(4 * np.abs(cells - np.outer(cells.sum(1), cells.sum(0))).max())


def test_a_lesson_can_use_a_factor_graph_and_its_graph_text_is_an_admg():
    lesson = parse_lesson("""
title = "Kinds"
models.chain = "graph { A -- B -- C }"
models.arrows = "A -> B"
[[step]]
title = "Separation"
text = "A chain."
model = "chain"
view.density.view = "conditional"
facts = ["ψ1(A = 0, B = 1) * ψ2(B = 1, C = 1) / normaliser() == P(A = 0, B = 1, C = 1)"]
question = { kind = "implied", claim = "A _||_ C | B", explain = "B cuts the path." }
[[step]]
title = "Arrows"
text = "An arrow."
model = "arrows"
""")
    assert faults_of(lesson) == []
    assert [step.document.kind for step in lesson.steps] == ["factor", "admg"]
