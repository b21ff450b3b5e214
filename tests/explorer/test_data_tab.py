"""The Data tab, driven through its controls without a browser."""

import gc
import gzip
import io
import json
import re
import weakref
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from cdn_core import parse_claim
from cdn_core.fitting.claim_tests import check_claims
from cdn_core.fitting.fit import fit
from cdn_core.fitting.learn import learn
from cdn_core.fitting.mcmc import sample_posterior
from cdn_core.fitting.validation import cross_validate
from cdn_core.formats.document import document_of
from cdn_core.formats.model_file import from_json, to_json
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG
from explorer.shell.typeset import fixed
from explorer.state.edits import graph_edits as drawing
from explorer.state.edits.claim_edits import with_pin
from explorer.state.opening import blank, examples
from explorer.state.study import MAX_SOURCES
from explorer.state.workspace import Workspace
from explorer.tabs.data.data_tab import DataTab
from explorer.views.files import open_upload
from tests.explorer.page_driver import PageDriver


def trial(rows=300):
    """Simulated: dose -> weight -> pulse."""
    rng = np.random.default_rng(0)
    dose = rng.integers(3, size=rows)
    weight = 60 + 5 * dose + 3 * rng.normal(size=rows)
    pulse = weight + 3 * rng.normal(size=rows)
    words = np.array(["low", "medium", "high"])[dose]
    return pd.DataFrame({"dose": words, "weight": weight.round(4), "pulse": pulse.round(4)})


FRAME = trial()
CSV = FRAME.to_csv(index=False).encode()
CHAIN = ADMG(directed=[("dose", "weight"), ("weight", "pulse")])


class Page(PageDriver):
    def __init__(self, source=None):
        workspace = Workspace(document_of(source or examples()["chain"]))
        workspace.show(tab="data")
        self.tab = DataTab(workspace)
        self.study = self.tab.study
        super().__init__(workspace, self.tab.layout)

    def tag(self, key):
        return re.search(rf'<[^<]*data-key="{key}"[^>]*>', self.html)[0]

    def upload(self, content=CSV, name="trial.csv", size=None):
        return super().upload(name, content, size=size)

    def hold_jobs(self):
        """Keep finished work from arriving until the returned function is called."""
        waiting = []
        self.workspace.later = waiting.append

        def release():
            del self.workspace.later
            for callback in waiting:
                self.workspace.later(callback)

        return release

    def pick(self, name):
        (slot,) = re.findall(rf'<option value="(table:\w+)"[^>]*>{re.escape(name)}<', self.html)
        return self.use("table:source", slot)

    def reloaded(self):
        """A new visit with the same document, to which the browser gives back its files."""
        page = Page(from_json(to_json(self.workspace.document)))
        for slot, file in self.workspace.files.items():
            kept = replace(file, details=json.loads(json.dumps(file.details)))
            page.do(page.workspace.files.update, {slot: kept})
        return page

    @property
    def outdated(self):
        return "".join(re.findall('data-outdated="(.*?)"', self.html))

    def variables(self):
        return [column.variable for column in self.study.columns]


def test_a_table_that_matches_nothing_leads_to_a_model_and_a_link():
    page = Page()
    before = page.workspace.document
    assert "primary" in re.search("<button[^>]*data-picks-file[^>]*>", page.html)[0]
    page.upload()
    assert "primary" in page.tag("learn") and " disabled" in page.tag("fit")
    assert page.workspace.document is before

    page.use("learn")
    expected = learn(FRAME, 0)
    assert page.model == expected
    assert set(page.workspace.document.positions) == set(FRAME)
    assert fixed(expected.report.bic, 1) in page.text and "converged" in page.text
    assert "primary" in page.tag("link")
    assert page.workspace.own.present.edited

    page.use("view:claims")
    page.do(page.workspace.undo)
    assert page.workspace.document == before
    assert "not of the model on screen" in page.use("view:fit").text
    assert page.use("land").model == expected
    assert "not of the model on screen" not in page.text


def test_only_the_model_is_saved():
    page = Page(CHAIN).upload(
        FRAME.assign(secret=1.5 * FRAME.index).to_csv(index=False).encode(), "clinic.csv"
    )
    saved = to_json(page.use("fit").workspace.document)
    assert from_json(saved).model == fit(CHAIN, FRAME, 0, most_experts=1)
    assert "medium" in saved
    assert not any(text in saved for text in ("secret", "clinic", *map(str, FRAME.weight)))
    assert "clinic" not in to_json(page.use("learn").workspace.document)


def test_a_fit_keeps_or_chooses_families_and_keeps_the_drawing():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    frame = pd.DataFrame({"X": x, "Y": np.abs(x) + 0.1 * noise})
    page = Page(ADMG(directed=[("X", "Y")])).upload(frame.to_csv(index=False).encode())
    positions = page.workspace.document.positions
    assert type(page.use("fit").model.marginals["Y"]).__name__ == "LinearGaussian"
    assert type(page.use("families", "choose").use("fit").model.marginals["Y"]).__name__ == "Experts"
    assert page.workspace.document.positions == positions


@pytest.mark.parametrize("button", ["fit", "learn"])
def test_an_edit_made_during_a_job_is_not_overwritten(button):
    page = Page(CHAIN).upload()
    release = page.hold_jobs()
    page.use(button)
    page.do(page.workspace.edit, drawing.delete, ["pulse"])
    edited = page.model
    release()
    assert page.model is edited and page.workspace.notice.level == "warning"
    assert set(page.use("land").model.variables) == set(FRAME)


def test_moving_a_node_during_a_fit_keeps_both():
    page = Page(CHAIN).upload()
    release = page.hold_jobs()
    page.use("fit").do(page.workspace.edit, drawing.move, {"pulse": (7.0, 9.0)})
    release()
    assert page.workspace.document.positions["pulse"] == (7, 9) and "dose" in page.model.levels


@pytest.mark.parametrize("key", ["job:cancel", "table:remove"])
def test_a_stopped_job_changes_nothing(key):
    page = Page().upload()
    before, release = page.workspace.document, page.hold_jobs()
    page.use("learn").use(key)
    if page.workspace.dialog:
        page.confirm()
    release()
    assert page.workspace.document is before and not page.study.findings


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,a\n1,2\n3,4\n", "each headed 'a'"),
        (b"", "is empty"),
        (b"PK\x03\x04 broken", "damaged or locked workbook"),
        (gzip.compress(b"1" * 64_000_001, 1), "unpacked"),
        (gzip.compress(b"1,2\n" * 4_800_000, 1), "1,048,576 lines"),
        ((",".join(map(str, range(501))) + "\n").encode() * 3, "500 columns"),
    ],
    ids=["twice", "empty", "xlsx", "packed", "long", "wide"],
)
def test_a_bad_file_gets_its_cause_and_leaves_the_table(content, cause):
    page = Page().upload().use("learn")
    table = page.study.table
    assert cause in page.upload(content, "bad.csv").text
    assert page.study.table is table and "fit" in page.study.findings
    assert cause not in page.use("dismiss").text


def test_a_file_that_is_too_large_is_refused():
    page = Page().upload().upload(b"", "big.csv", size=30_000_000)
    assert "30.0 MB" in page.workspace.notice.text and page.study.source.name == "trial.csv"


def test_the_reading_can_be_corrected():
    page = Page().upload(b"2019,2020\n" + b"".join(b"%d,%d\n" % (k, k * k) for k in range(20)) + b"-999,7\n")
    assert page.variables() == ["V1", "V2"] and "looks like data" in page.text
    assert page.use("header", True).variables() == ["2019", "2020"]
    page.use("variable:1", "").use("missing", "-999")
    assert page.study.table.contents["2019"].missing == 1
    assert page.variables() == ["2019", None]


def test_an_ambiguous_file_can_be_read_another_way():
    page = Page().upload(b"a;b\n1.234;2\n2.345;3\n")
    assert "could be 1.234 or 1234" in page.text
    assert page.use("retry:point").study.table.frame.a.tolist() == [1.234, 2.345]
    assert len(page.upload(b"a,a\n1,2\n3,4\n").use("retry:data").study.table.frame) == 3


def test_a_removed_table_leaves_memory():
    page = Page().upload().use("learn").use("view:claims").use("run:claims")
    frame = weakref.ref(page.study.table.frame)
    page.use("table:remove").confirm()
    gc.collect()
    assert frame() is None and not page.workspace.files


def test_a_workbook_sheet_can_be_chosen():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        FRAME.to_excel(writer, sheet_name="all", index=False)
        FRAME.head(40).to_excel(writer, sheet_name="pilot", index=False)
    page = Page().upload(book.getvalue(), "trial.xlsx")
    assert "300 rows" in page.text
    assert "the sheets are all, pilot" in page.use("sheet", "other").text
    assert "40 rows" in page.use("sheet", "pilot").text


def test_types_and_level_orders_reach_the_model():
    page = Page().upload(FRAME.assign(visits=FRAME.index % 4).to_csv(index=False).encode())
    page.use("reorder:0").use("swap:0:1").use("reverse:0").use("type:3", "continuous").use("variable:2", "")
    page.use("learn")
    assert page.model.variables == ("dose", "weight", "visits")
    assert page.model.levels == {"dose": ("high", "low", "medium")}
    page.use("view:columns").use("type:3", "ordinal").use("view:fit")
    assert "columns have been changed" in page.text


def test_a_variable_has_one_column_and_follows_a_rename():
    page = Page(ADMG(directed=[("A", "Weight")])).upload()
    assert page.variables() == ["dose", "Weight", "pulse"] and "No column matches A." in page.text
    assert page.use("variable:2", "Weight").variables() == ["dose", "weight", "Weight"]
    assert page.use("variable:0", "A").use("variable:1", "A").variables() == ["dose", "A", "Weight"]
    page.use("fit").do(page.workspace.edit, drawing.rename, "A", "mass")
    assert page.variables() == ["dose", "mass", "Weight"]
    page.do(page.workspace.undo)
    assert page.variables() == ["dose", "A", "Weight"] and "not of the model" not in page.text


def test_a_wide_table_is_shown_a_page_at_a_time():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 45))).add_prefix("c")
    page = Page().upload(frame.to_csv(index=False).encode())
    assert page.html.count("data-column=") == 40
    assert page.use("page", "1").use("variable:44", "").variables()[43:] == ["c43", None]


def test_the_picture_is_the_models_density_under_the_rows():
    page = Page(CHAIN).upload().use("view:fit")
    assert page.tab.fit.picture is None and "Fitting gives it those of the table" in page.text
    drawn = page.use("fit").use("x", "pulse").use("y", "weight").tab.fit.picture.drawn
    density = page.model.pdf({"pulse": drawn.x.points, "weight": drawn.y.points[:, None]})
    np.testing.assert_allclose(drawn.layers[""]["image"][0], density, atol=1e-6)
    dots = set(zip(*drawn.layers["points"].values(), strict=True))
    assert len(dots) > 290 and dots <= set(map(tuple, FRAME[["pulse", "weight"]].to_numpy("float32")))
    assert "orange steps are the 300 rows" in page.use("y", "").text


def test_held_out_likelihood_repeats_the_way_the_model_was_made():
    page = Page(CHAIN).upload().use("view:held-out").use("folds", "3").use("run:held-out")
    scores = page.study.findings["held-out"].value
    assert scores.model == cross_validate(CHAIN, FRAME, 3, 0, most_experts=1).model

    # Fitting a learned graph again does not make it a graph that was drawn without seeing the rows.
    page.use("learn").use("fit").use("view:held-out")
    assert "not of the model on screen" in page.text
    gain = cross_validate(None, FRAME, 3, 0).over_baseline
    assert f"{fixed(gain.mean, 3)} ± {fixed(gain.error, 3)}" in page.use("run:held-out").text
    assert "learned afresh" in page.text


def test_contradicted_claims_come_first_and_a_click_asks_one():
    graph = ADMG(FRAME.columns, [("dose", "weight")])
    page = Page(graph).upload().use("view:claims").use("run:claims")
    expected = check_claims(graph, FRAME)
    assert f"contradict {len(expected.contradicted)} of {len(expected.results)} claims" in page.text
    assert expected.assumptions[0] in page.text
    assert page.use("claim:0").workspace.document.claim == expected.contradicted[0].claim
    assert "not of the model" not in page.use("fit").use("view:claims").text

    true = Claim.of(["dose"], ["pulse"], given=["weight"])
    page.do(page.workspace.edit, with_pin, true)
    page.use("claims", "own").use("run:claims")
    assert "contradict 1 of 2 claims" in page.text and "not contradicted" in page.text


def test_intervals_need_a_fitted_copula():
    without_arcs = replace(document_of(CHAIN), kind="admg")
    assert "need a bidirected edge" in Page(without_arcs).upload().use("view:intervals").text
    page = Page(ADMG(bidirected=[("weight", "pulse")])).upload().use("view:intervals").use("draws", "500")
    assert " disabled" in page.tag("run:intervals")
    page.use("fit").use("view:intervals").use("run:intervals")
    (row,) = sample_posterior(page.model, FRAME, 500, 4, 0).summary().itertuples()
    assert f"{row.low:.3f} to {row.high:.3f} {row.r_hat:.3f}" in page.text


@pytest.mark.parametrize("key", examples())
def test_every_example_can_be_simulated_and_drawn(key):
    page = Page(examples()[key]).use("rows", "60").use("simulate")
    assert "They are not real data" in page.text
    assert list(page.study.table.frame) == list(page.model.graph.observed)
    if page.study.may_fit:
        assert page.use("view:fit").tab.fit.picture is not None
    assert page.workspace.notice is None


def test_simulating_says_why_it_cannot():
    page = Page(blank("admg"))
    assert "nothing to simulate" in page.use("simulate").text
    assert "from 10 to 100,000" in page.use("rows", "2.5").workspace.notice.text
    assert page.upload().use("learn").model.graph.nodes == tuple(FRAME)


def test_a_table_opened_elsewhere_comes_here():
    workspace = Workspace(examples()["chain"])
    with workspace.handling():
        open_upload(workspace, "TRIAL.CSV.GZ", gzip.compress(CSV))
    assert workspace.tab == "data" and len(DataTab(workspace).study.table.frame) == 300
    assert workspace.dropped_table is None
    assert replace(workspace.document, view={}) == replace(examples()["chain"], view={})


def test_names_stay_text():
    frame = FRAME.rename(columns={"weight": "<b>x</b>"}).replace({"low": "<i>low"})
    page = (
        Page().upload(frame.to_csv(index=False).encode(), "<u>.csv").use("type:0", "ordinal").use("reorder:0")
    )
    seen = page.html + page.use("learn").html + page.use("view:claims").use("run:claims").html
    assert "&lt;b&gt;x" in seen and not any(tag in seen for tag in ("<b>x", "<i>low", "<u>"))


COPULA = ADMG(["dose"], bidirected=[("weight", "pulse")])


@pytest.mark.parametrize(
    ("view", "button", "changes"),
    [
        ("fit", "fit", {"families": "choose"}),
        ("fit", "learn", {"most_parents": 1}),
        ("held-out", "run:held-out", {"folds": 3, "families": "choose"}),
        ("claims", "run:claims", {"claims": "all", "correction": "bh"}),
        ("intervals", "run:intervals", {"draws": 2000}),
    ],
)
def test_a_result_is_old_exactly_while_one_of_its_inputs_differs(view, button, changes):
    page = Page(COPULA).upload()
    page.do(partial(page.study.adjust, draws=500))
    page.use("fit").use(f"view:{view}").use(button)
    others = {"rows": 50, "families": "choose", "most_parents": 1, "folds": 3, "claims": "all", "draws": 2000}
    for field, value in {**others, "correction": "bh"}.items():
        assert not page.outdated
        was = getattr(page.study.settings, field)
        page.do(partial(page.study.adjust, **{field: value}))
        assert page.outdated == ("settings" if field in changes else "")
        page.do(partial(page.study.adjust, **{field: was}))
    assert (
        page.use("view:columns").use("reorder:0").use("reverse:0").use(f"view:{view}").outdated == "columns"
    )
    assert not page.use("view:columns").use("reverse:0").use(f"view:{view}").outdated
    assert page.use("view:columns").use("missing", "-999").use(f"view:{view}").outdated == "reading"


def test_tested_claims_are_old_once_they_change_even_during_the_job():
    page = Page(CHAIN).upload().use("view:claims").use("run:claims")
    page.do(page.workspace.edit, with_pin, Claim.of(["dose"], ["pulse"]))
    assert not page.outdated
    release = page.use("claims", "own").hold_jobs()
    page.use("run:claims").do(page.workspace.edit, with_pin, Claim.of(["dose"], ["weight"]))
    release()
    assert page.outdated == "claims"
    assert not page.use("run:claims").outdated


def test_a_learned_model_is_old_once_another_column_is_in_use():
    page = Page().upload().use("variable:2", "").use("learn")
    assert page.use("view:columns").use("variable:2", "pulse").use("view:fit").outdated == "columns"


def test_no_other_table_discards_one_or_its_results():
    page = Page(CHAIN).upload().use("reorder:0").use("reverse:0").use("fit")
    table, columns, finding = page.study.table, page.study.columns, page.study.findings["fit"]
    first = page.use("simulate").study.table.frame
    assert "trial.csv and its results are still in the list" in page.workspace.notice.text
    assert not page.use("simulate").study.table.frame.equals(first)
    page.upload(trial(50).to_csv(index=False).encode()).upload(b"a,a\n1,2\n3,4\n", "bad.csv")
    assert len(page.study.sources) == 3 and not page.study.findings
    assert len(page.pick("trial.csv (2)").study.table.frame) == 50
    page.pick("trial.csv").use("view:fit")
    assert (page.study.table, page.study.columns, page.study.findings) == (table, columns, {"fit": finding})
    assert not page.outdated
    assert page.upload().study.columns == columns and len(page.study.sources) == 3


def test_a_full_list_asks_before_it_drops_a_table():
    page = Page()
    for number in range(MAX_SOURCES + 1):
        page.upload(name=f"{number}.csv")
    assert "would replace 0.csv" in str(page.workspace.dialog.body) and page.study.source.name == "4.csv"
    assert [file.name for file in page.confirm().workspace.files.values()] == [
        f"{n}.csv" for n in range(1, 6)
    ]


def test_tables_come_back_after_a_reload_with_all_that_was_said_of_them():
    page = Page(CHAIN).use("simulate")
    simulated = page.study.table.frame
    page.upload(FRAME.assign(visits=FRAME.index % 4, code=FRAME.index % 3).to_csv(index=False).encode())
    page.use("missing", "3").use("reorder:0").use("reverse:0").use("type:3", "continuous").use(
        "variable:4", ""
    )
    again = page.use("learn").reloaded().reloaded()
    assert again.study.table.frame.equals(page.study.table.frame)
    said = [[(c.variable, c.levels) for c in each.study.columns] for each in (page, again)]
    assert said[0] == said[1] and said[0][0] == ("dose", ("high", "medium", "low"))
    assert "learned from these same rows" in again.use("view:claims").use("run:claims").text
    assert again.pick("Simulated").study.table.frame.equals(simulated)


def test_a_fit_that_would_change_a_pin_asks_first():
    page = Page(CHAIN).upload()
    page.do(page.workspace.edit, with_pin, parse_claim("weight _||_ pulse | dose <= 0.3"))
    before = page.model
    assert page.use("fit").model is before and "dose" in str(page.workspace.dialog.body[-1][0])
    assert "dose" in page.confirm().model.levels


def test_knowledge_steers_the_search_and_open_directions_are_marked():
    page = Page().upload().use("learn").use("view:edges")
    first, second = list(FRAME)[:2]
    open_arrows = learn(FRAME, 0).unoriented
    assert open_arrows and list(page.workspace.tab_marks["data"].notes.values()) == ["?"] * len(open_arrows)
    page.use("tail", second).use("head", first).use("required").use("learn")
    assert (second, first) in page.model.graph.directed
    page.use("view:edges").use("resamples", "25").use("run:edges")
    assert "100%" in page.workspace.tab_marks["data"].notes.values()
    assert f"{second} → {first} is required" in page.reloaded().use("view:edges").text
