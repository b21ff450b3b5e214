"""The closed forms of both skill updates, against the engine on the game's CDN and against plain sums."""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.stats import norm

import cdn_core as cdn
from cdn_core import ranking
from cdn_core.ranking.skill import conditional_update
from cdn_core.ranking.skill.game import has_own_scores, levels
from cdn_core.ranking.skill.game_network import Cutpoints, calibrate, chain
from cdn_core.ranking.skill.product_update import GRID, _Team, game_messages, reversed_hazard

GAMES = [
    [{"a": 0.8}, {"b": -0.3}],
    [{"a": 0.5}, {"b": 0.5}],
    [{"a": 1.0, "b": -0.6}, {"c": 1.3}, {"d": -0.2, "e": 0.1}],
    [{"a": 0.2}, {"b": 1.5}, {"c": 0.2}, {"d": -2.0}],
]


@pytest.mark.parametrize("noise", [0.2, 1.0, 5.0])
@pytest.mark.parametrize("game", GAMES)
def test_the_thesis_update_is_the_conditional_of_the_game_cdn(game, noise):
    cutpoints = Cutpoints(Cutpoints.even(len(game)).thresholds, noise)
    scores = {player: score for team in game for player, score in team.items()}
    modes = {player: 0.4 * place - 0.5 for place, player in enumerate(scores)}
    new = ranking.game_cdn(game, cutpoints)
    skills = {f"s({player})": cdn.Gaussian([f"X({player})"], [mode], [[1]]) for player, mode in modes.items()}
    network = cdn.CDN({**new.factors, **skills}, ordinal=new.ordinal)
    teams = [game[index] for index in chain(game)]
    slopes = [reversed_hazard(np.array([scores[p] - modes[p] for p in team])) for team in teams]
    sent = game_messages(
        [np.array(list(team.values())) for team in teams], slopes, sorted(levels(game)), cutpoints
    )
    outcome = {f"R{number}": level for number, level in enumerate(levels(game), 1)}
    x = GRID[50:111:15]
    for team, messages in zip(teams, sent, strict=True):
        for player, (log_message, slope) in zip(team, messages[:, :, 50:111:15], strict=True):
            given = outcome | {f"X({other})": score for other, score in scores.items() if other != player}
            updated = norm.cdf(x, modes[player]) * np.exp(log_message)
            assert updated == pytest.approx(network.cdf({f"X({player})": x}, given=given), rel=1e-7)
            density = updated * (slope + reversed_hazard(x - modes[player]))
            assert density == pytest.approx(network.pdf({f"X({player})": x}, given=given), rel=1e-7)


def test_a_large_team_matches_the_sum_over_subsets():
    rng = np.random.default_rng(0)
    scores, slopes = np.round(rng.normal(size=6), 2), rng.uniform(0.2, 2, 6)
    step, total, below = 0.002, 0.0, np.zeros(2)
    depth = np.arange(0, 8, step)
    for on_skill in product([False, True], repeat=6):
        # The density of how far the sum lies below the sum of the scores.
        mass = np.ones(1)
        for score, slope, cut_off in zip(scores, slopes, on_skill, strict=True):
            spread = slope * norm.pdf(score - depth) * step * np.where(depth == 0, 0.5, 1)
            mass = np.convolve(mass[: 2 * len(depth)], spread) if cut_off else mass * norm.pdf(score)
        sums = (scores.sum() - step * np.arange(len(mass))) / np.sqrt(6)
        total, below = total + mass.sum(), below + norm.cdf([[-0.7], [0.4]], sums, 0.3) @ mass
    assert _Team(scores, slopes, (-0.7, 0.4), 0.3).table.cumsum() == pytest.approx(below / total, abs=1e-6)


@pytest.mark.parametrize("size", [8, 200])
def test_messages_of_large_teams_are_cdfs(size):
    scores = np.random.default_rng(1).normal(size=(2, size))
    for team in game_messages(scores, reversed_hazard(scores), [0, 2], Cutpoints.even(2)):
        cdfs = np.exp(team[:, 0])
        assert np.diff(cdfs).min() > -1e-12
        assert cumulative_trapezoid(cdfs * team[:, 1], GRID) == pytest.approx(cdfs[:, 1:], abs=1e-3)


@pytest.mark.parametrize("game", [*GAMES, [{"a": 1, "b": 1}, {"c": 0, "d": 0, "e": 0}]])
def test_our_update_is_the_conditional_of_the_lead_cdn(game):
    before = {"a": (0.4, 0.3), "b": (-1.0, 0.05), "d": (0.2, 0.8)}
    track = conditional_update._Filter(drift=0)
    track.skills = dict(before)
    track.update(game, has_own_scores(game))
    network, observed = ranking.lead_cdn(game, before)
    x = np.array([-1.2, 0.1, 0.9])
    for player in (player for team in game for player in team):
        mean, variance = track.skills[player]
        assert network.cdf({f"S({player})": x}, given=observed) == pytest.approx(
            norm.cdf(x, mean, variance**0.5)
        )


def test_the_game_cdn_has_the_graph_of_figure_5_4():
    game = [{"1": 30, "2": 12}, {"3": 15, "4": 25}, {"5": 100, "6": 23}]
    graph = ranking.game_graph(game)
    assert graph == ranking.game_cdn(game).graph
    assert (len(graph.nodes), len(graph.factors)) == (9, 11)
    assert [name for name in graph.factors if name[0] == "h"] == ["h2,1", "h1,3"]


def test_cutpoints_predict_how_often_a_score_wins():
    games = [[{"a": a}, {"b": b}] for a, b in np.random.default_rng(2).normal(50, 10, (2000, 2))]
    calibration = calibrate(games)
    cutpoints = calibration.cutpoints(2)
    # A score z beats a standard normal one with probability Phi(z).
    assert (calibration.mean, calibration.scale) == pytest.approx((50, 10), abs=0.5)
    assert (*cutpoints.thresholds, cutpoints.noise) == pytest.approx((0, 0, 1), abs=0.07)
    assert calibration.cutpoints(3) == Cutpoints.even(3)
