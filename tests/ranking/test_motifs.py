"""STORMSeq's parts against their definitions, and the whole on a planted motif."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import spearmanr

from cdn_core import DataError, ranking
from cdn_core.ranking.motifs.kmers import best_words
from cdn_core.ranking.motifs.sequences import mad_ordering, positive

TRAIN, TEST = ranking.simulated_probes(1500, rng=1), ranking.simulated_probes(1500, rng=2)


def opposite(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def has_site(consensus):
    return ranking.SIMULATED_SITE in consensus + " " + opposite(consensus)


def motif_of(matrix, both_strands=True):
    return ranking.Motif(np.array(matrix), 1.0, np.empty(0), both_strands, (), True)


@pytest.mark.parametrize("both_strands", [False, True])
def test_a_score_is_the_log_probability_of_emitting_some_window(both_strands, monkeypatch):
    monkeypatch.setattr("cdn_core.ranking.motifs.sequences._BATCH_LETTERS", 7)
    matrix = np.random.default_rng(0).dirichlet(np.ones(4), 3)
    sequences = ["ACGTTGCA", "acguN", "G", "TTTTTTTTTTTTTTTT"]
    expected = []
    for sequence in sequences:
        padded, none = f"N{sequence.upper().replace('U', 'T')}N", 1.0
        for strand in [padded, opposite(padded)][: 1 + both_strands]:
            for start in range(len(strand) - 2):
                window = zip(matrix, strand[start : start + 3], strict=True)
                none *= 1 - np.prod([0.25 if at == "N" else row["ACGT".index(at)] for row, at in window])
        expected.append(np.log(1 - none))
    assert motif_of(matrix, both_strands).predict(sequences) == pytest.approx(expected)


def test_the_logo_stacks_letters_to_the_information_content():
    motif = motif_of([[0.25] * 4, [0.125, 0.5, 0.25, 0.125]])
    assert motif.heights.sum(axis=1) == pytest.approx([0, 0.25])
    assert motif.logo()[-2:] == [(2, "G", 0.0625, 0.0625), (2, "C", 0.125, 0.125)]


def test_the_mad_rule():
    intensities = np.append(np.random.default_rng(0).lognormal(5, 1, 200), np.nan)
    ordering, logs = (
        mad_ordering(intensities, positives=5),
        np.log(intensities[:-1] - np.nanmin(intensities) + 1),
    )
    assert ordering.values == pytest.approx(logs)
    assert ordering.gap == pytest.approx(3 * np.median(np.abs(logs - np.median(logs))) / 0.6745, rel=1e-4)
    assert (ordering.values >= ordering.floor).sum() == 5
    assert positive(np.array([0.0] * 98 + [1, 1])).sum() == 2


def test_best_words_match_a_search_over_all_words():
    sequences, target = TRAIN.sequences[:100], TRAIN.intensities[:100, 0]
    words = ["".join(word) for word in product("ACGT", repeat=3)]
    counts = {word: [sum(s.startswith(word, at) for at in range(35)) for s in sequences] for word in words}
    words.sort(key=lambda word: -np.corrcoef(counts[word], target)[0, 1])
    assert best_words(sequences, target, 3, 4, both_strands=False) == words[:4]
    assert ranking.BestKmer("AAC").predict(["AACGTT", "ANC", "A"]).tolist() == [2, 0, 0]


def test_both_learners_find_the_planted_site_and_beat_the_best_word():
    shares = []
    results = ranking.compare_motifs(TRAIN, TEST, rng=0, progress=lambda share, _: shares.append(share))
    for name in ("STORMSeq", "RankMotif++"):
        assert has_site(results[name].consensus)
        assert results[name].curve.area > results["Best 7-mer"].curve.area + 0.1
    assert results["Best 7-mer"].curve.area > 2 * results["Best 7-mer"].chance
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] <= 1


def test_orderings_with_different_scales_and_gaps_are_combined():
    columns = np.full((len(TRAIN), 2), np.nan)
    columns[:800, 0] = TRAIN.intensities[:800, 0]
    columns[800:, 1] = positive(TRAIN.intensities[800:, 0])
    assert has_site(ranking.MotifLearner(rng=0).fit(TRAIN.sequences, columns).fitted.consensus)


def test_a_feature_adds_to_the_motif():
    def with_feature(probes, seed):
        feature = np.random.default_rng(seed).normal(size=len(probes))
        return probes.sequences, probes.intensities[:, 0] * np.exp(0.5 * feature), 1000 * feature

    (sequences, intensities, feature), test = with_feature(TRAIN, 0), with_feature(TEST, 1)
    alone = ranking.MotifLearner(rng=0).fit(sequences, intensities).predict(test[0])
    together = ranking.MotifLearner(rng=0).fit(sequences, intensities, feature).predict(test[0], test[2])
    assert spearmanr(together, test[1]).statistic > spearmanr(alone, test[1]).statistic + 0.2


def test_bad_input_is_named():
    learner = ranking.MotifLearner()
    with pytest.raises(DataError, match=r"Sequence 1 .*'AC-T'"):
        learner.fit(["ACGT", "AC-T"], [1, 2])
    with pytest.raises(DataError, match="In ordering 1, no sequence"):
        learner.fit(["ACGT", "ACCT"], [1, 1])
    with pytest.raises(DataError, match="Ordering 2 has no intensity"):
        learner.fit(["ACGT", "ACCT"], [[1, np.nan], [2, np.nan]])
    with pytest.raises(DataError, match="call fit first"):
        learner.predict(["ACGT"])


def test_the_reverse_complement_is_the_same_motif_on_the_other_strand():
    learner = ranking.MotifLearner(both_strands=False, starts=1, steps=3, rng=0)
    motif = learner.fit(TRAIN.sequences, TRAIN.intensities).fitted
    other, sequences = motif.reverse_complement(), TEST.sequences[:20]
    assert other.consensus == opposite(motif.consensus)
    assert other.predict(map(opposite, sequences)) == pytest.approx(motif.predict(sequences), rel=1e-4)
