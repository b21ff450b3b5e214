import hashlib
import shutil
import subprocess

import pytest

from cdn_core import QueryError
from cdn_core.graphs.practice import LEVELS, question
from cdn_core.graphs.worksheet import worksheet
from tests.oracles import separation as oracle
from tests.oracles.small_graphs import is_valid_adjustment, separation_in


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_questions_are_right_balanced_varied_and_not_trivial(level):
    asked = [question(level, number, seed=3) for number in range(1, 121)]
    answers = [oracle.separated_in_cdns(each.graph, each.claim) for each in asked]
    assert answers == [bool(each.verdict) for each in asked]
    assert all(sum(answers[start : start + 6]) == 3 for start in range(0, 120, 6))
    assert len({(each.graph, each.claim) for each in asked}) > 110
    assert all(each.verdict.notes for each in asked)
    assert all(bool(each.claim.at_most or each.claim.at_min) == (level == 3) for each in asked)
    assert asked[41] == question(level, 42, seed=3) != question(level, 42, seed=4)


@pytest.mark.parametrize(("level", "kind"), [(4, "dag"), (5, "factor"), (6, "dag")])
def test_dags_undirected_graphs_and_adjustment(level, kind):
    asked = [question(level, number, seed=3) for number in range(1, 37)]
    for each in asked:
        a, b, given = each.claim.a, each.claim.b, each.claim.given
        right = (
            is_valid_adjustment(each.graph, *a, *b, given)
            if level == 6
            else separation_in(each.graph)(a, b, given)
        )
        assert each.graph.kind.key == kind and bool(each.verdict) == right
    assert sum(bool(each.verdict) for each in asked) == 18
    assert len({(each.graph, each.claim) for each in asked}) > 30


def test_the_released_levels_keep_their_questions():
    asked = [question(level, number, 7) for level in (1, 2, 3) for number in range(1, 13)]
    parts = [(q.graph.directed, q.graph.bidirected, dict(q.graph.factors), q.claim.roles) for q in asked]
    assert hashlib.sha256(repr(parts).encode()).hexdigest()[:16] == "b3718e6e1e865482"  # from release 0.1


def test_an_unknown_level_is_refused():
    with pytest.raises(QueryError, match="1, 2, 3"):
        question(7)


def test_solutions_can_be_left_out():
    assert "mplied." in worksheet([question(1)])
    assert "mplied." not in worksheet([question(1)], solutions=False)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_worksheet_compiles(tmp_path):
    asked = [question(level, number) for level in LEVELS for number in range(1, 5)]
    (tmp_path / "set.tex").write_text(worksheet(asked, title="Week #1 & $2"), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "set.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert run.returncode == 0, run.stdout[-1000:]
