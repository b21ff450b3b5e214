"""RankLearner on data whose true order is known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from cdn_core import DataError, ModelError, ranking

TRAIN, TEST = ranking.simulated_queries(30, 20, rng=1), ranking.simulated_queries(30, 20, rng=2)
TRUTH = TEST.features @ [1, 0.7 / 20, 0.4 / 500, -0.3 / 365, 0, 0]


def fitted(features=TRAIN.features, labels=TRAIN.labels, groups=TRAIN.groups, **settings):
    return ranking.RankLearner(rng=0, **settings).fit(features, labels, groups)


def agreement(scores, truth=TRUTH, groups=TEST.groups):
    return np.mean([spearmanr(scores[groups == g], truth[groups == g]).statistic for g in np.unique(groups)])


@pytest.mark.parametrize("loss", ranking.ORDER_MODELS)
def test_every_loss_recovers_the_true_order(loss):
    learner = fitted(loss=loss)
    assert agreement(learner.predict(TEST.features, TEST.groups)) > 0.93
    assert np.all(np.diff(learner.fitted.losses) <= 0)


def test_units_of_features_and_labels_do_not_matter():
    units = np.array([1e-9, 1e9, 1, 7, 1e4, 0.01])
    plain = fitted().predict(TEST.features, TEST.groups)
    scaled = fitted(TRAIN.features * units, TRAIN.labels * 1000 - 5000).predict(
        TEST.features * units, TEST.groups
    )
    assert scaled == pytest.approx(plain, abs=1e-4)


def test_features_whose_scale_changes_by_group_are_scaled_within_groups():
    def distorted(data):
        return data.features * np.random.default_rng(0).lognormal(0, 2, (31, 6))[data.groups]

    learner = fitted(distorted(TRAIN))
    assert learner.fitted.scaling.kind == "within-groups"
    assert agreement(learner.predict(distorted(TEST), TEST.groups)) > 0.9


def test_long_tailed_features_are_replaced_by_their_quantiles():
    def stretched(data):
        return np.exp(3 * data.features / TRAIN.features.std(axis=0))

    learner = fitted(stretched(TRAIN))
    assert learner.fitted.scaling.kind == "quantiles"
    assert agreement(learner.predict(stretched(TEST), TEST.groups)) > 0.93


def test_continuous_labels_in_one_group_with_a_constant_feature():
    features = np.column_stack([TEST.features, np.full(len(TEST), 0.1)])
    assert spearmanr(fitted(features, TRUTH, None).predict(features), TRUTH).statistic > 0.999


def test_frames_shuffled_rows_and_named_groups():
    frame = pd.DataFrame(TRAIN.features).assign(y=TRAIN.labels, q=TRAIN.groups.astype(str))
    frame = frame.sample(frac=1, random_state=0)
    learner = pickle.loads(pickle.dumps(fitted(frame.iloc[:, :6], frame.y, frame.q, scaling="within-groups")))
    assert agreement(learner.predict(TEST.features, TEST.groups)) > 0.9


def test_a_tight_l1_bound_keeps_only_the_strongest_features():
    weights = fitted(l1_bound=0.3).fitted.weights
    assert np.abs(weights).sum() == pytest.approx(0.3)
    assert weights[0] > 0
    assert not weights[3:].any()


def test_nadaraya_watson_learns_what_a_line_cannot():
    features, groups = np.random.default_rng(0).normal(size=(600, 3)), np.arange(600) // 20
    truth = -np.abs(features[:, 0])
    data = features[:400], np.digitize(truth[:400], [-0.8, -0.3]), groups[:400]
    curved, straight = fitted(*data, scorer="nadaraya-watson"), fitted(*data)
    assert agreement(curved.predict(features[400:], groups[400:]), truth[400:], groups[400:]) > 0.85
    assert agreement(straight.predict(features[400:], groups[400:]), truth[400:], groups[400:]) < 0.3
    assert np.abs(curved.fitted.weights).argmax() == 0


def test_comparing_losses_reports_progress_and_can_be_cancelled():
    shares = []
    results = ranking.compare_losses(TRAIN, k=5, rng=0, progress=lambda share, _: shares.append(share))
    assert set(results) == set(ranking.ORDER_MODELS)
    assert all(result.ndcg.shape == (5,) and result.ndcg.min() > 0.5 for result in results.values())
    assert shares == sorted(shares)
    assert shares[0] >= 0 and 0.8 < shares[-1] <= 1

    def cancel(share, doing):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        ranking.compare_losses(TRAIN, progress=cancel)


def test_a_split_keeps_groups_whole():
    train, test = TRAIN.split(0)
    assert (train.group_count, test.group_count) == (20, 10)
    assert not set(train.groups) & set(test.groups)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0], [np.nan]], [0, 1], [0, 0]), "Row 1 of the features"),
        (([[1.0], ["x"]], [0, 1], [0, 0]), "must be numbers"),
        (([[1.0], [2.0]], [0, 1, 1], [0, 0]), "3 rows; expected 2"),
        (([[1.0], [2.0]], [0, 1], [2]), "name of its group"),
        (([[1.0], [2.0]], [0, 1], ["a", None]), "has no group"),
        (([[1.0], [2.0]], [0, 1], ["a", "b"]), "no order to learn"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises(DataError, match=message):
        fitted(*arguments)


def test_bad_use_is_named():
    with pytest.raises(ModelError, match="bradley-terry"):
        ranking.RankLearner("hinge")
    with pytest.raises(ModelError, match="l1_bound"):
        ranking.RankLearner(l1_bound=-1)
    with pytest.raises(DataError, match="call fit first"):
        ranking.RankLearner().predict([[1.0]])
    with pytest.raises(DataError, match="training had 6"):
        fitted(l1_bound=1).predict([[1.0]])
