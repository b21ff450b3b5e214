"""What release 0.1 told its users to write keeps working. The files beside this one are frozen."""

from importlib import import_module
from pathlib import Path

import pytest

import cdn_core as cdn
from explorer.lessons.__main__ import main as check_lessons

HERE = Path(__file__).parent
SAVED = HERE.parent / "formats" / "version1"

NAMED_IN_PROSE = {
    "factors.catalogue": "default_factor FAMILIES",
    "fitting.baseline": "fit_baseline",
    "fitting.columns": "infer_columns",
    "fitting.fit": "fit",
    "fitting.learn": "learn",
    "fitting.matching": "suggest_columns",
    "formats.graph_text": "to_dagitty to_text parse_graph read_graph",
    "formats.model_file": "read_document to_json",
    "formats.ranking.judged": "read_judged",
    "formats.ranking.probes": "read_probes",
    "graphs.districts": "factorisation",
    "graphs.views": "view_diagram view_names verdict_marks",
    "models.approximate": "error_of",
    "models.conversion": "marginalised",
    "models.mixed.covariance_graph": "CovarianceGraph",
    "models.mixed.editing": "on_graph with_levels marginal_kinds default_marginal with_marginal with_copula "
    "with_cover",
    "models.mixed.moebius": "Moebius",
}


def frozen(folder):
    return pytest.mark.parametrize("path", sorted((HERE / folder).iterdir()), ids=lambda path: path.stem)


def run(path):
    namespace = {"__name__": "example"}
    exec(compile(path.read_text(encoding="utf-8"), path.name, "exec"), namespace)
    return namespace


@frozen("manual")
def test_the_examples_of_its_manual_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(path)


@frozen("scripts")
def test_its_exported_scripts_build_the_saved_model(path):
    assert run(path)["model"] == cdn.load_model(SAVED / f"{path.stem}.json")


@frozen("lessons")
def test_its_lesson_files_pass_their_checks(path):
    assert check_lessons([str(path)]) == 0


@pytest.mark.parametrize("module", NAMED_IN_PROSE)
def test_the_names_in_its_manual_are_where_it_said(module):
    assert set(NAMED_IN_PROSE[module].split()) <= set(vars(import_module(f"cdn_core.{module}")))
