import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import cdn_core as cdn
from cdn_core.fitting.baseline import fit_baseline
from cdn_core.fitting.claim_tests import check_claims
from cdn_core.fitting.mcmc import sample_posterior
from cdn_core.fitting.validation import cross_validate

GRAPH = cdn.parse_graph("dag { A -> B <-> C }")
TRUTH = cdn.MixedCDN(GRAPH)
FRAME = TRUTH.sample(300, rng=0)


def test_each_row_is_scored_by_a_model_that_never_saw_it():
    found = cross_validate(GRAPH, FRAME, folds=3, rng=0)
    train, test = FRAME[FRAME.index % 3 != 1], FRAME[1::3]
    scores = found.scores.loc[test.index]
    assert scores["model"].to_numpy() == pytest.approx(cdn.fit(GRAPH, train).logpdf(test))
    assert scores["baseline"].to_numpy() == pytest.approx(fit_baseline(GRAPH, train).logpdf(test))
    arrows_only = cdn.fit(cdn.ADMG(GRAPH.nodes, GRAPH.directed), train)
    assert scores["no_bidirected"].to_numpy() == pytest.approx(arrows_only.logpdf(test))
    assert found.from_bidirected.mean > 3 * found.from_bidirected.error


@pytest.mark.parametrize(
    "pool",
    [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))],
)
def test_any_executor_gives_the_same_answer(pool):
    with pool(1) as executor:
        found = cross_validate(None, FRAME, folds=2, rng=0, executor=executor)
    pd.testing.assert_frame_equal(found.scores, cross_validate(None, FRAME, folds=2, rng=0).scores)
    assert found.folds[0].model.report.converged


def test_a_level_in_one_fold_only_and_incomplete_rows():
    frame = FRAME.assign(D=["rare"] + ["common", "usual"] * 149 + [None])
    found = cross_validate(None, frame, folds=2, rng=0)
    assert found.baseline_title == "probit ADMG"
    assert found.scores.index.tolist() == list(range(299)) and np.isfinite(found.scores).all(axis=None)


def test_held_out_rows_tell_the_fit_nothing_of_a_support_or_of_wild_cells():
    y, graph = np.random.default_rng(0).lognormal(size=400), cdn.ADMG(["y"])
    y[[0, 2]] = -0.5, 1e9
    frame = pd.DataFrame({"y": y})
    fold, alone = cross_validate(graph, frame, folds=2, rng=0).folds[0], cdn.fit(graph, frame[1::2])
    assert fold.model.report.columns == alone.report.columns and alone.report.columns[0].support.low == 0
    assert fold.scores["model"].to_numpy() == pytest.approx(alone.score(frame[::2].drop(index=2)))
    assert np.isfinite(fold.scores).all(axis=None)


def test_a_plain_cdn():
    truth = cdn.CDN([cdn.Gumbel(["A", "B"], eta=0.3)])
    found = cross_validate(truth, truth.sample(400, rng=0), folds=2)
    assert found.over_baseline.mean > 0 and found.from_bidirected.mean > 0.5


class Cancelled(Exception):
    pass


@pytest.mark.parametrize(
    "job",
    [
        partial(cdn.fit, GRAPH),
        partial(cdn.fit, cdn.Bipartite(factors={"f": ["A", "B"]})),
        cdn.learn,
        partial(cross_validate, GRAPH),
        partial(check_claims, cdn.ADMG(list("ABC"))),
        partial(sample_posterior, TRUTH, draws=20),
    ],
)
def test_progress_moves_forwards_and_can_cancel(job):
    shares = []
    job(FRAME, progress=lambda share, message: shares.append(share))
    assert shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1

    def cancel(share, message):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        job(FRAME, progress=cancel)
