"""Skill models as users call them."""

import pickle

import numpy as np
import pytest
from scipy.stats import spearmanr

from cdn_core import DataError, ModelError, ranking
from cdn_core.ranking.skill.game import levels, misranked, totals

GAMES = ranking.simulated_games(70, 10)


def rescored(games, change):
    return [[{player: change(score) for player, score in team.items()} for team in game] for game in games]


@pytest.mark.parametrize(("teams", "size"), [(2, 1), (2, 4), (2, 8), (6, 1), (3, 2)])
def test_the_default_beats_elo(teams, size):
    season = ranking.replay(ranking.simulated_games(800, 80, teams, size))
    assert season.error < season.elo_error


def test_results_without_scores_are_enough():
    games = ranking.simulated_games(1500, 40, 2, 3)
    results = [[dict.fromkeys(team, level) for team, level in zip(g, levels(g), strict=True)] for g in games]
    season = ranking.replay(results)
    assert season.error < min(season.elo_error + 0.01, 0.33)


@pytest.mark.parametrize("method", ranking.SKILL_METHODS)
def test_any_score_scale_gives_the_same_ratings(method):
    plain = ranking.replay(GAMES[:20], method).model.leaderboard()
    for scale, offset in [(2.0**-30, 0), (1e6, -3e9)]:
        moved = ranking.replay(rescored(GAMES[:20], lambda x, a=scale, b=offset: a * x + b), method)
        board = moved.model.leaderboard()
        assert board.player.tolist() == plain.player.tolist()
        assert ((board.skill - offset) / scale).tolist() == pytest.approx(plain.skill.tolist())
        assert (board.spread / scale).tolist() == pytest.approx(plain.spread.tolist())


@pytest.mark.parametrize("method", ranking.SKILL_METHODS)
def test_ties_newcomers_and_unequal_teams(method):
    model = ranking.SkillModel(method)
    assert model.predict([["a"], ["b"]]) == [0, 0]
    for _ in range(3):
        model.update([{"a": 2}, {"b": 2}])
    assert model.predict(["a", "b"])[0] == pytest.approx(model.predict(["a", "b"])[1])
    for _ in range(6):
        model.update([{"a": 9}, {"b": 1, "c": 2}, {"d": 3, "e": 0, "f": 0}])
    first, second, pair = model.predict([["a"], ["b"], ["new", "newer"]])
    assert first > second
    assert pair == 2 * model.predict([["new"], ["a"]])[0]


def test_the_thesis_update_rewards_playing_even_for_losers():
    def loser_over_newcomer(method):
        model = ranking.SkillModel(method)
        for _ in range(20):
            model.update([{"winner": 3}, {"loser": 1}])
        return np.subtract(*model.predict(["loser", "newcomer"]))

    assert loser_over_newcomer("thesis") > 0 > loser_over_newcomer("conditional")


def test_tempering_and_shifting_repair_the_product():
    games = ranking.simulated_games(400, 20, 2, 1)
    assert ranking.replay(games, "tempered").error < ranking.replay(games, "thesis").error


def test_a_skill_that_changes_is_followed():
    rng, model = np.random.default_rng(0), ranking.SkillModel()
    skill = rng.normal(size=20)
    for _ in range(3000):
        pair = rng.choice(20, 2, replace=False)
        skill[pair] += rng.normal(0, 0.2, 2)
        model.update([{player: skill[player] + rng.normal()} for player in pair])
    assert spearmanr(model.predict([[player] for player in range(20)]), skill).statistic > 0.9


def test_one_absurd_score_does_not_make_a_rating():
    model = ranking.replay(ranking.simulated_games(400, 10)).model
    best, worst = model.leaderboard().player.iloc[[0, -1]]
    model.update([{worst: 1e6}, {best: 0}])
    assert np.subtract(*model.predict([best, worst])) > 0


@pytest.mark.parametrize("method", ranking.SKILL_METHODS)
def test_curves_show_what_the_update_does(method):
    season, model = ranking.replay(GAMES, method), ranking.replay(GAMES[:67], method).model
    curves = season.curves(67)
    assert curves.after == pytest.approx(pickle.loads(pickle.dumps(model)).curves(GAMES[67]).after)
    assert curves.teams == (1, 1, 2, 2)
    assert np.trapezoid([curves.before, curves.after], curves.x) == pytest.approx(1, abs=1e-2)
    model.update(GAMES[67])
    modes = model.predict(curves.players)
    assert curves.x[curves.after.argmax(axis=1)] == pytest.approx(modes, abs=curves.x[1] - curves.x[0])


def test_a_season_predicts_each_game_before_it_learns_from_it():
    season = ranking.replay(
        {"draw": [{"a": 1}, {"b": 1}], "win": [{"a": 2}, {"b": 1}], "upset": [{"a": 0}, {"b": 1}]}
    )
    assert season.labels == ("draw", "win", "upset")
    assert season.running_error().loc[2:].to_numpy().tolist() == [[0.5, 0.5], [0.75, 0.75]]
    assert season.model.leaderboard().games.tolist() == [3, 3]


def test_errors_count_decided_pairs():
    assert misranked([3, 1, 1], [1, 2, 1]) == 0.75
    assert misranked([1, 1], [0, 1]) is None
    assert totals([{"a": 0.1, "b": 0.2}, {"c": 0.3}]) == [0.3, 0.3]


def test_elo_follows_its_formula():
    elo = ranking.Elo()
    elo.ratings = {"a": 1700, "b": 1500}
    elo.update([{"a": 1}, {"b": 1}])
    assert elo.ratings["a"] == pytest.approx(1700 + 32 * (0.5 - 1 / (1 + 10**-0.5)))


def test_a_replay_can_be_cancelled():
    def cancel(share, doing):
        raise InterruptedError(doing)

    with pytest.raises(InterruptedError, match="Game 1 of 70"):
        ranking.replay(GAMES, progress=cancel)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ([{"a": 1}], "needs 2 to"),
        ([{"a": 1}, {}], "Team 2 has no players"),
        ([{"a": 1}, {"a": 2}], '"a" appears twice'),
        ([{"a": 1}, {"b": np.nan}], 'score of "b" is nan'),
        ([["a"], ["b"]], "their scores"),
    ],
)
def test_a_bad_game_is_named_and_changes_nothing(game, message):
    model = ranking.SkillModel()
    with pytest.raises(DataError, match=message):
        model.update(game)
    assert model.leaderboard().empty
    with pytest.raises(DataError, match="Game 2: "):
        ranking.replay([GAMES[0], game])


def test_an_unknown_method_is_named():
    with pytest.raises(ModelError, match="'thesis'"):
        ranking.SkillModel("glicko")
