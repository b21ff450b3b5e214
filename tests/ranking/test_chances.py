"""Win probabilities, uneven teams, and the Elo baseline."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import norm

from cdn_core import ranking
from cdn_core.ranking.skill.additive_update import AdditiveFilter
from cdn_core.ranking.skill.chances import fit_davidson


def uneven_games(skill, combine=np.sum, count=600):
    """Results alone, with the share of their second half that the true skills get wrong."""
    rng, games, wrong = np.random.default_rng(7), [], []
    for _ in range(count):
        sides = np.split(rng.permutation(len(skill)), np.cumsum(rng.integers(1, 4, 2)))[:2]
        first, second = (combine(rng.normal(skill[side], 0.5)) for side in sides)
        wrong.append((first > second) != (combine(skill[sides[0]]) > combine(skill[sides[1]])))
        games.append([dict.fromkeys(sides[0], first > second), dict.fromkeys(sides[1], first < second)])
    return games, np.mean(wrong[count // 2 :])


@pytest.mark.parametrize(("mean", "combine"), [(3, np.sum), (0, np.sum), (0, np.mean)])
def test_uneven_teams_are_predicted_nearly_as_by_the_true_skills(mean, combine):
    games, floor = uneven_games(mean + np.linspace(-2, 2, 16), combine)
    season = ranking.replay(games)
    error, elo_error = season.errors[len(games) // 2 :].mean(axis=0)  # once the skills are learned
    assert error < floor + 0.04
    assert elo_error < floor + 0.06
    bins = season.forecasts["CDN"].reliability()
    assert (abs(bins.predicted - bins.observed) < 4 * bins.standard_error).all()


def test_noise_gives_even_chances():
    season = ranking.replay(uneven_games(np.zeros(16))[0])
    for forecasts in season.forecasts.values():
        assert forecasts.log_loss == pytest.approx(np.log(2), abs=0.015)
    best, worst = season.model.leaderboard().player.iloc[[0, -1]]
    assert season.model.chances([best], [worst]) == pytest.approx((0.5, 0, 0.5), abs=0.08)


@pytest.mark.parametrize("method", ranking.SKILL_METHODS)
def test_a_forecast_is_what_the_model_said_before_the_game(method):
    games = ranking.simulated_games(20, 6)
    model = ranking.replay(games[:-1], method).model
    chances = model.chances(*games[-1])
    assert tuple(ranking.replay(games, method).forecasts["CDN"].chances[-1]) == chances
    assert model.chances(*games[-1][::-1]) == pytest.approx(chances[::-1])
    assert sum(chances) == pytest.approx(1)


def test_a_result_gives_the_moments_of_the_conditional():
    track = AdditiveFilter(2.0, by_margin=False)
    track.skills = {"a": (0.3, 0.8), "b": (-0.2, 0.5), "c": (1.0, 1.5)}
    track.update([{"a": 1, "b": 1}, {"c": 0}], [2, 0])
    x = np.linspace(-9, 9, 2001)
    # The rest of the lead: b less c, three noises, and what the extra player is worth.
    weights = norm.pdf(x, 0.3, 0.8**0.5) * norm.cdf(x - 1.2, 0, (2 + 3 + 8) ** 0.5)
    moments = np.average(x, weights=weights), np.cov(x, aweights=weights, ddof=0) + track.drift
    assert track.skills["a"] == pytest.approx(moments)


def test_the_link_is_the_posterior_mode():
    counts = (((10, 0), 30), ((10, 1), 12), ((10, 2), 9), ((40, 0), 20), ((40, 1), 1))

    def cost(point):
        slope, draw = point
        seen = (*counts, ((0, 0), 1), ((0, 1), 0.25))
        fit = sum(n * log_softmax([slope * z / 20, draw, -slope * z / 20])[r] for (z, r), n in seen)
        return (slope - 0.5) ** 2 - fit

    assert fit_davidson(counts) == pytest.approx(minimize(cost, [0, 0]).x, abs=1e-4)


def test_scores_and_reliability_by_hand():
    forecasts = ranking.Forecasts(np.array([[0.75, 0.1, 0.15], [0.15, 0.1, 0.75]]), np.array([0, 1]))
    assert forecasts.log_loss == pytest.approx(-np.log(0.075) / 2)
    assert forecasts.brier == pytest.approx((0.095 + 1.395) / 2)
    assert forecasts.reliability().loc["70–80%"].tolist() == pytest.approx([2, 0.75, 0.5, (3 / 32) ** 0.5])
    assert forecasts.reliability(draws=True).iloc[0].tolist() == pytest.approx([2, 0.1, 0.5, 0.045**0.5])


def test_elo_sums_or_averages_a_team():
    for teams, rating in (("sum", 1800), ("mean", 1650)):
        elo = ranking.Elo(teams=teams)
        elo.ratings = {"a": 1700, "b": 1600}
        assert elo.predict([["a", "b"], ["c", "d"]]) == [rating, 1500]


def test_dropping_filters_that_are_far_behind_changes_no_answer(monkeypatch):
    games, _ = uneven_games(3 + np.linspace(-2, 2, 16), count=400)
    whole = ranking.replay(games)
    monkeypatch.setattr("cdn_core.ranking.skill.conditional_update._GAMES_BETWEEN_DROPS", 100)
    fewer = ranking.replay(games)
    assert len(fewer.model._rule._filters) < len(whole.model._rule._filters)
    assert fewer.model.leaderboard().equals(whole.model.leaderboard())
    assert np.array_equal(fewer.curves(200).before, whole.curves(200).before)


def test_curves_say_when_they_are_not_those_of_the_drawn_cdn():
    games, _ = uneven_games(3 + np.linspace(-2, 2, 16), count=150)
    assert ranking.replay(games).curves(149).variant.startswith("summed skills")
    assert ranking.replay(ranking.simulated_games(30)).curves(29).variant == ""
