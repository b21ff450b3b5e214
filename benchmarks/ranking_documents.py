"""Structured ranking learning on OHSUMED, beside linear regression.

    python -m benchmarks.ranking_documents DATA [--seeds N]

DATA holds ohsumed/Fold1-testset.txt.gz to Fold5-testset.txt.gz (LETOR: Liu, Xu, Qin, Xiong and Li; collection
and labels by Hersh et al.). Fold k tests on file k and trains on the next three. Every learner runs with its
defaults, and sees neither the test file nor the validation file.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from cdn_core import ranking
from cdn_core.formats.ranking.judged import read_judged
from cdn_core.ranking.learning.scorers import fit_scaling
from cdn_core.types import Array

Method = Callable[[ranking.Judged, ranking.Judged, int], Array]


def regression(train: ranking.Judged, test: ranking.Judged, seed: int) -> Array:
    scaling = fit_scaling(train.features, train.groups, "within-groups")
    weights = np.linalg.lstsq(scaling(train.features, train.groups), train.labels)[0]
    return scaling(test.features, test.groups) @ weights


def learner(loss: str, scorer: str, train: ranking.Judged, test: ranking.Judged, seed: int) -> Array:
    fitted = ranking.RankLearner(loss, scorer, rng=seed).fit(train.features, train.labels, train.groups)
    return fitted.predict(test.features, test.groups)


def joined(parts: list[ranking.Judged]) -> ranking.Judged:
    fields = ("features", "labels", "groups")
    return ranking.Judged(*(np.concatenate([getattr(part, field) for part in parts]) for field in fields))


def run(method: Method, files: list[ranking.Judged], seed: int) -> tuple[Array, Array, float]:
    """Mean NDCG@1, @5, @10, precision@10 and MAP; each query's NDCG@10; the slowest fold's time."""
    measures, by_query, slowest = [], [], 0.0
    for fold, test in enumerate(files):
        train = joined([files[(fold + ahead) % 5] for ahead in (1, 2, 3)])
        start = time.process_time()
        scores = method(train, test, seed)
        slowest = max(slowest, time.process_time() - start)
        ranked = test.labels, scores, test.groups
        gains = ranking.ndcg_by_cutoff(*ranked)[[0, 4, 9]]
        measures.append([*gains, ranking.precision(*ranked), ranking.mean_average_precision(*ranked)])
        queries = (test.groups == query for query in np.unique(test.groups))
        by_query += [ranking.ndcg(test.labels[rows], scores[rows]) for rows in queries]
    return np.mean(measures, axis=0), np.array(by_query), slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5, help="seeds for the range of the linear learners")
    arguments = parser.parse_args()
    files = [read_judged(arguments.data / "ohsumed" / f"Fold{k}-testset.txt.gz").value for k in range(1, 6)]
    methods: dict[str, tuple[Method, int]] = {
        f"{loss}, {scorer}": (partial(learner, loss, scorer), arguments.seeds if scorer == "linear" else 1)
        for scorer in ranking.SCORERS
        for loss in ranking.ORDER_MODELS
    }
    methods["linear regression"] = regression, 1
    print("Seed 0: NDCG@1, @5, @10, P@10, MAP | slowest fold | NDCG@10 less the first row's | range by seed")
    reference = None
    for name, (method, seeds) in methods.items():
        runs = [run(method, files, seed) for seed in range(seeds)]
        measures, by_query, _ = runs[0]
        reference = by_query if reference is None else reference
        gap, at_ten = by_query - reference, [found[0][2] for found in runs]
        print(
            f"{name:32}{' '.join(f'{measure:.3f}' for measure in measures)}",
            f"{max(found[2] for found in runs):4.1f} s",
            f"{gap.mean():+.3f} ± {gap.std(ddof=1) / len(gap) ** 0.5:.3f}",
            f"{min(at_ten):.3f} to {max(at_ten):.3f}",
            sep=" | ",
            flush=True,
        )


if __name__ == "__main__":
    main()
