"""The ranking measures against their definitions."""

from itertools import permutations

import numpy as np
import pytest

from cdn_core import DataError, ranking
from cdn_core.ranking.learning.metrics import random_average_precision


def plain_ndcg(ranked, k):
    def dcg(labels):
        return sum((2**label - 1) / np.log2(rank + 2) for rank, label in enumerate(labels[:k]))

    return dcg(ranked) / dcg(sorted(ranked, reverse=True)) if any(ranked) else 0


def plain_average_precision(ranked):
    hits = [np.count_nonzero(ranked[: rank + 1]) / (rank + 1) for rank, label in enumerate(ranked) if label]
    return np.mean(hits) if hits else 0


@pytest.mark.parametrize("k", [1, 3, 10, 40])
def test_measures_match_their_definitions(k):
    rng = np.random.default_rng(0)
    groups, scores = rng.choice(list("pqrst"), 60), rng.normal(size=60)
    labels = rng.integers(3, size=60) * (groups != "t")
    ranked = [labels[groups == name][np.argsort(-scores[groups == name])].tolist() for name in "pqrst"]
    assert ranking.ndcg(labels, scores, groups, k) == pytest.approx(
        np.mean([plain_ndcg(r, k) for r in ranked])
    )
    hits = np.mean([np.count_nonzero(r[:k]) for r in ranked])
    assert ranking.precision(labels, scores, groups, k) == pytest.approx(hits / k)
    average = np.mean([plain_average_precision(r) for r in ranked])
    assert ranking.mean_average_precision(labels, scores, groups) == pytest.approx(average)


def test_ties_do_not_profit_from_the_order_of_the_rows():
    labels = [2, 1, 0, 0]
    expected = np.mean([plain_ndcg(list(order), 2) for order in permutations(labels)])
    assert ranking.ndcg(labels, [1] * 4, k=2) == pytest.approx(expected)
    assert ranking.precision(labels, [1] * 4, k=1) == ranking.mean_average_precision(labels, [1] * 4) == 0.5


def test_the_precision_recall_curve():
    curve = ranking.precision_recall([1, 0, 1, 0], [4, 3, 2, 1])
    assert curve.recall.tolist() == [0.5, 1]
    assert curve.precision == pytest.approx([1, 2 / 3])
    with pytest.raises(DataError, match="No row is relevant"):
        ranking.precision_recall([0, 0], [1, 2])


def test_huge_labels_do_not_overflow():
    assert ranking.ndcg([5000, 0, 4999], [3, 1, 2]) == pytest.approx(1)


def test_the_staircase_has_the_curves_area():
    curve = ranking.precision_recall([1, 0, 1, 0, 0, 1], [3, 2, 2, 1, 1, 1])
    recall, precision = curve.steps
    assert (recall[0], recall[-1]) == (0, 1)
    assert np.diff(recall) @ (precision[1:] + precision[:-1]) / 2 == pytest.approx(curve.area)


@pytest.mark.parametrize(("relevant", "rows"), [(1, 1), (1, 6), (2, 5), (4, 4)])
def test_the_area_of_a_random_order_is_the_mean_over_all_orders(relevant, rows):
    labels = np.arange(rows) < relevant
    areas = [ranking.precision_recall(labels, scores).area for scores in permutations(range(rows))]
    assert random_average_precision(relevant, rows) == pytest.approx(np.mean(areas))
