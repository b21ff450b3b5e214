"""STORMSeq on Egr2: a motif learned on one array and scored on the other.

    python -m benchmarks.ranking_motifs DATA

DATA holds pbm/dream5-Egr2_HK.txt.gz and _ME.txt.gz (DREAM5, Weirauch et al. 2013). The positives are the test
array's 250 brightest probes. They are sought among all its probes, and, as in the thesis, among themselves
and the 250 dimmest.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from cdn_core import ranking
from cdn_core.formats.ranking.probes import read_probes
from cdn_core.ranking.motifs.sequences import POSITIVES, positive


def compare(train: ranking.Probes, test: ranking.Probes) -> None:
    signal = test.intensities[:, 0]
    relevant = positive(signal)
    extremes = np.append(np.flatnonzero(relevant), np.argsort(signal)[:POSITIVES])
    print(
        f"{'':13}consensus   area: all  area: extremes  Spearman  seconds   (chance: {relevant.mean():.3f})"
    )
    for name, loss in {"STORMSeq": "all-pairs", "RankMotif++": "bradley-terry", "Best 7-mer": None}.items():
        start = time.process_time()
        if loss:
            motif = ranking.MotifLearner(loss, rng=0).fit(train.sequences, train.intensities[:, 0]).fitted
            consensus, scores = motif.consensus, motif.predict(test.sequences)
        else:
            word = ranking.best_kmer(train)
            consensus, scores = word.word, word.predict(test.sequences)
        seconds = time.process_time() - start
        among_all = ranking.precision_recall(relevant, scores).area
        among_extremes = ranking.precision_recall(relevant[extremes], scores[extremes]).area
        correlation = spearmanr(scores, signal).statistic
        print(
            f"{name:13}{consensus:12}{among_all:9.3f}{among_extremes:16.3f}{correlation:10.3f}{seconds:9.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "pbm"
    arrays = {design: read_probes(folder / f"dream5-Egr2_{design}.txt.gz").value for design in ("HK", "ME")}
    for train, test in [("HK", "ME"), ("ME", "HK")]:
        print(f"\nTrained on {train}, scored on {test}")
        compare(arrays[train], arrays[test])


if __name__ == "__main__":
    main()
