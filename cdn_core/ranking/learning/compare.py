"""Training one ranker for each loss and scoring it on held-out groups (thesis, Figures 5.11 and 5.12)."""

from collections.abc import Sequence
from dataclasses import dataclass

from cdn_core.errors import DataError
from cdn_core.progress import stage
from cdn_core.ranking.learning.judged import Judged
from cdn_core.ranking.learning.learner import Ranker, RankLearner
from cdn_core.ranking.learning.losses import LOSSES
from cdn_core.ranking.learning.metrics import mean_average_precision, ndcg_by_cutoff, precision_by_cutoff
from cdn_core.types import Array, Progress, Seed


@dataclass(frozen=True, eq=False)
class LossResult:
    """A ranker and its held-out measures; ``ndcg`` and ``precision`` are by cut-off, from 1."""

    ranker: Ranker
    ndcg: Array
    precision: Array
    mean_average_precision: float


def compare_losses(
    train: Judged,
    test: Judged | None = None,
    *,
    losses: Sequence[str] = tuple(LOSSES),
    scorer: str = "linear",
    l1_bound: float | None = None,
    k: int = 10,
    rng: Seed = None,
    progress: Progress | None = None,
) -> dict[str, LossResult]:
    """The result of each loss. Without ``test``, a third of the groups is held out."""
    learners = [RankLearner(loss, scorer, l1_bound=l1_bound, rng=rng) for loss in losses]
    if test is None:
        train, test = train.split(rng)
    if train.feature_names != test.feature_names:
        raise DataError("The training and test data must have the same features, in the same order.")
    results = {}
    for done, learner in enumerate(learners):
        report = stage(progress, done / len(losses), (done + 1) / len(losses), f"{learner.loss}. ")
        ranker = learner.fit(train.features, train.labels, train.groups, report).fitted
        ranking = test.labels, ranker.predict(test.features, test.groups), test.groups
        results[learner.loss] = LossResult(
            ranker,
            ndcg_by_cutoff(*ranking, k),
            precision_by_cutoff(*ranking, k),
            mean_average_precision(*ranking),
        )
    return results
