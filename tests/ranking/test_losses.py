"""The losses against the engine and the full sums, and every gradient against finite differences."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize

from cdn_core import ranking
from cdn_core.progress import stage
from cdn_core.ranking.learning.losses import (
    LOSSES,
    LabelOrdering,
    all_pairs,
    descend,
    members,
    objective,
    onto_l1_ball,
    preferences,
)
from cdn_core.ranking.learning.scorers import Linear, NadarayaWatson
from cdn_core.ranking.motifs.motif import MotifScoring

LABELS = np.array([2, 0, 1, 1, 0, 1, 0, 3, 2, 1, 0, 0, 1, 1.0])
GROUPS = np.array([0, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2, 2, 3, 3])


def edges_of(labels, groups, cap=10**6):
    return preferences(
        [LabelOrdering(rows, labels[rows]) for rows in members(groups)], cap, np.random.default_rng(0)
    )


def value(loss, scores, edges):
    return LOSSES[loss](scores[edges.winner] - scores[edges.loser], edges)[0]


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_is_minus_the_log_cdf_of_its_cdn(loss):
    scores, per_function = np.random.default_rng(1).normal(0, 2, len(LABELS)), []
    for rows in members(GROUPS)[:3]:  # The last group has no preferences.
        order = ranking.OrderGraph((str(a), str(b)) for a, b in product(rows, rows) if LABELS[a] > LABELS[b])
        network = ranking.preference_cdn(order, loss)
        margins = ranking.preference_margins(order, {str(row): scores[row] for row in rows})
        per_function.append(-network.logcdf(margins) / len(network.factors))
    tolerance = 1e-4 if loss == "all-pairs" else 1e-12
    assert value(loss, scores, edges_of(LABELS, GROUPS)) == pytest.approx(
        np.mean(per_function), abs=tolerance
    )


@pytest.mark.parametrize(("spread", "tolerance"), [(0.01, 1e-4), (1, 1e-4), (10, 1e-4), (1000, 0.5)])
def test_binning_matches_the_sum_over_all_pairs(spread, tolerance):
    margins = np.random.default_rng(2).normal(0, spread, 190)
    full = np.mean([np.logaddexp.reduce([0, -one, -other]) for one, other in combinations(margins, 2)])
    assert all_pairs(margins, edges_of(np.arange(20), np.zeros(20, int)))[0] == pytest.approx(
        full, abs=tolerance
    )


def scorings():
    rng = np.random.default_rng(3)
    features = rng.normal(size=(len(LABELS), 3))
    sequences = ["".join(rng.choice(list("ACGTN"), rng.integers(2, 12))) for _ in LABELS]
    yield Linear(features), rng.normal(size=3)
    yield NadarayaWatson(features, LABELS, GROUPS, rng), rng.uniform(0.3, 1, 4)
    yield MotifScoring(sequences, features, 4, both_strands=True), rng.normal(size=20)
    yield MotifScoring(sequences, features[:, :0], 3, both_strands=False), 3 * rng.normal(size=13)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("scoring", "point"), list(scorings()))
def test_gradients_match_finite_differences(loss, scoring, point):
    edges = edges_of(LABELS, GROUPS, cap=7)
    numeric = approx_fprime(point, lambda at: objective(scoring, LOSSES[loss], edges, at)[0], 1e-7)
    assert objective(scoring, LOSSES[loss], edges, point)[1] == pytest.approx(numeric, abs=1e-5)


def test_preferences_are_the_pairs_that_the_rule_allows():
    values, rng = np.random.default_rng(4).integers(10, size=30), np.random.default_rng(0)
    allowed = {
        (a, b) for a, b in product(range(30), repeat=2) if values[a] > values[b] + 2 and values[a] >= 7
    }
    ordering = LabelOrdering(np.arange(30), values, gap=2, floor=7)
    everything, sample = preferences([ordering], 1000, rng), preferences([ordering], 40, rng)
    assert sorted(zip(everything.winner, everything.loser, strict=True)) == sorted(allowed)
    assert len(set(zip(sample.winner, sample.loser, strict=True)) & allowed) == 40
    assert sample.kept == pytest.approx([40 / len(allowed)])


@pytest.mark.parametrize("loss", LOSSES)
def test_a_sample_of_preferences_estimates_the_loss(loss):
    rng = np.random.default_rng(5)
    labels, scores, groups = rng.integers(3, size=300), rng.normal(size=300), np.zeros(300, int)
    full = value(loss, scores, edges_of(labels, groups))
    assert value(loss, scores, edges_of(labels, groups, cap=6000)) == pytest.approx(full, rel=0.03)


@pytest.mark.parametrize("loss", LOSSES)
def test_descent_finds_the_constrained_minimum(loss):
    data = ranking.simulated_queries(8, 10)
    features = (data.features - data.features.mean(axis=0)) / data.features.std(axis=0)
    problem = Linear(features), LOSSES[loss], edges_of(data.labels, data.groups - 1)
    found = descend(*problem, np.zeros(6), 1.0, 200, stage(None))
    reference = minimize(
        lambda parts: objective(*problem, parts[:6] - parts[6:])[0],
        np.zeros(12),
        bounds=[(0, None)] * 12,
        constraints={"type": "ineq", "fun": lambda parts: 1 - parts.sum()},
    )
    assert found.converged
    assert np.abs(found.parameters).sum() <= 1 + 1e-12
    assert found.losses[-1] == pytest.approx(reference.fun, abs=1e-4)


def test_the_projection_is_the_nearest_point_of_the_ball():
    rng = np.random.default_rng(6)
    for vector in rng.normal(0, 2, (20, 5)):
        nearest = onto_l1_ball(vector, 1.5)
        corners = 1.5 * np.vstack([np.eye(5), -np.eye(5)])
        assert np.abs(nearest).sum() <= 1.5 + 1e-12
        assert ((corners - nearest) @ (vector - nearest)).max() <= 1e-12


def test_nadaraya_watson_never_sees_the_labels_of_the_group_it_scores():
    features = np.random.default_rng(7).normal(size=(len(LABELS), 2))
    scoring = NadarayaWatson(features, LABELS, GROUPS, np.random.default_rng(0))
    standard = (LABELS - LABELS.mean()) / LABELS.std()
    kernel = np.exp(-(((features[:, None] - features) * [0.5, 2]) ** 2).sum(axis=2) / 2)
    others = kernel * (GROUPS[:, None] != GROUPS)
    assert scoring(np.array([0.5, 2, 0]))[0] == pytest.approx(others @ standard / others.sum(axis=1))
    assert scoring.predictor(np.array([0.5, 2, 0]))(features) == pytest.approx(
        kernel @ standard / kernel.sum(axis=1)
    )
