"""STORMSeq, RankMotif++ and the best 7-mer, scored on held-out probes (thesis, Figures 5.16 to 5.18)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from cdn_core.progress import stage
from cdn_core.ranking.learning.metrics import PrecisionRecall, precision_recall, random_average_precision
from cdn_core.ranking.motifs.kmers import best_kmer
from cdn_core.ranking.motifs.learner import MotifLearner
from cdn_core.ranking.motifs.motif import Motif
from cdn_core.ranking.motifs.probes import Probes, positive
from cdn_core.types import Array, Progress, Seed

_LEARNERS = {"STORMSeq": "all-pairs", "RankMotif++": "bradley-terry"}


@dataclass(frozen=True, eq=False)
class MotifResult:
    """A method's motif (None for the 7-mer), its consensus, and how it ranks the test probes.

    ``curve`` is for finding the test positives among all the test probes, and ``chance`` is the
    precision of a random ranking, whose mean area is ``chance_area``. ``spearman`` is the rank correlation
    of scores and intensities.
    """

    motif: Motif | None
    consensus: str
    curve: PrecisionRecall
    chance: float
    spearman: float
    chance_area: float


def compare_motifs(
    train: Probes,
    test: Probes | None = None,
    *,
    rng: Seed = None,
    progress: Progress | None = None,
    **settings: Any,
) -> dict[str, MotifResult]:
    """The result of each method, judged by the first ordering. ``settings`` go to `MotifLearner`.

    Without ``test``, a third of the probes is held out.
    """
    learners = {name: MotifLearner(loss, rng=rng, **settings) for name, loss in _LEARNERS.items()}
    if test is None:
        train, test = train.split(rng)
    test = test.only(np.flatnonzero(~np.isnan(test.intensities[:, 0])))
    results = {}
    for done, (name, learner) in enumerate(learners.items()):
        report = stage(progress, 0.45 * done, 0.45 * (done + 1), f"{name}. ")
        motif = learner.fit(train.sequences, train.intensities, train.features, stage(report, 0, 0.9)).fitted
        scores = motif.predict(test.sequences, test.features, stage(report, 0.9, 1))
        results[name] = _result(motif, motif.consensus, scores, test)
    baseline = best_kmer(train, 7, learners["STORMSeq"].both_strands, stage(progress, 0.9, 1))
    results["Best 7-mer"] = _result(None, baseline.word, baseline.predict(test.sequences), test)
    return results


def _result(motif: Motif | None, consensus: str, scores: Array, test: Probes) -> MotifResult:
    intensities = test.intensities[:, 0]
    relevant = positive(intensities)
    curve = precision_recall(relevant, scores)
    spearman = float(spearmanr(scores, intensities).statistic) if np.ptp(scores) else 0.0
    chance_area = random_average_precision(int(relevant.sum()), len(relevant))
    return MotifResult(motif, consensus, curve, float(relevant.mean()), spearman, chance_area)
