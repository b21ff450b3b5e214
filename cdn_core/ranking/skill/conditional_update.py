"""Our own skill update: condition the game's CDN on the scores, and keep the conditional.

The thesis multiplies each skill function by a message, which can only raise it. Here the skill function
sits inside the team factor, so the message from that factor *is* the new skill function:

    score of player k = the game's level + the team's luck + S_k + noise,    S_k ~ s_k = N(mean, variance).

The game's level is unknown, and the opponents measure it: their scores less their skills. So a team's
factor is the Gaussian CDF of its skills and of its scores' leads over that level (`lead_cdn`),
and its message to S_k is the Gaussian CDF of eq. 5.13. This module is that message in closed form, at O(1)
a player. Like a Kalman filter's, it needs only ratios of variances, so the scores may have any scale.
Variances are in units of the noise's.
"""

from collections.abc import Mapping
from copy import copy
from math import pi, sqrt
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from cdn_core.ranking.skill.game import Game, Player, has_own_scores, misranked, totals
from cdn_core.types import Array

NEWCOMER = (0.0, 1.0)
TEAM_LUCK = 0.5
DRIFTS = (0.005, 0.0003, 0.05)
"""Variances by which a skill may change from one game to the next. The one that has misranked the
fewest teams so far is used."""
CLIP = 2.0
"""A surprise counts for at most this many standard deviations, so that one rout cannot make a rating."""

_MEMORY = 2000

Skills = Mapping[Player, tuple[float, float]]


class Side(NamedTuple):
    """A team's measure of the game's level: a weighted mean of its scores less its skills."""

    level: float
    precision: float
    shares: list[float]


def side(team: Mapping[Player, float], skills: Skills, own_scores: bool) -> Side:
    """The team's measure of the game's level, its precision, and each player's weight in it."""
    weights, level, variance = [], 0.0, 0.0
    for player, score in team.items():
        mean, spread = skills.get(player, NEWCOMER)
        weight = 1 / (spread + 1) if own_scores else 1.0
        weights.append(weight)
        level += weight * (score - mean)
        variance += weight * weight * (spread + 1)
    total = sum(weights)
    return Side(level / total, 1 / (variance / total**2 + TEAM_LUCK), [weight / total for weight in weights])


class _Filter:
    """The skills under one rate of drift, with the error of their predictions so far."""

    def __init__(self, drift: float) -> None:
        self.drift = drift
        self.skills: dict[Player, tuple[float, float]] = {}
        self.error = 0.0
        self.noise = 0.0
        self.surprises = 0

    def predict(self, game: Game, mean_score: float) -> list[float]:
        return [sum([mean_score + self.skills.get(player, NEWCOMER)[0] for player in team]) for team in game]

    def update(self, game: Game, own_scores: bool) -> None:
        skills = self.skills
        sides = [side(team, skills, own_scores) for team in game]
        precision = sum([one.precision for one in sides])
        # Measuring from one side's level makes a game with no surprise give exactly none.
        origin = sides[0].level
        level = origin + sum([one.precision * (one.level - origin) for one in sides]) / precision
        most = CLIP * self.noise or np.inf
        for team, (own_level, own_precision, shares) in zip(game, sides, strict=True):
            team_slope = own_precision * (own_level - level)
            team_information = own_precision * (1 - own_precision / precision)
            for (player, score), share in zip(team.items(), shares, strict=True):
                mean, variance = skills.get(player, NEWCOMER)
                slope, information = share * team_slope, share * share * team_information
                if own_scores:
                    slope += (score - mean - own_level) / (variance + 1)
                    information += (1 - share) / (variance + 1)
                surprise = abs(slope) / sqrt(information)
                if surprise > most:
                    slope *= most / surprise
                self.surprises += 1
                self.noise += (sqrt(pi / 2) * surprise - self.noise) / min(self.surprises, _MEMORY)
                skills[player] = (
                    mean + variance * slope,
                    variance - variance * variance * information + self.drift,
                )


class ConditionalSkills:
    """Gaussian skill functions, each replaced after a game by its conditional given the scores."""

    def __init__(self) -> None:
        self._filters = [_Filter(drift) for drift in DRIFTS]
        self._best = self._filters[0]
        self._mean_score, self._scores = 0.0, 0

    def copy(self) -> "ConditionalSkills":
        twin = copy(self)
        twin._filters = [copy(track) for track in self._filters]
        for track in twin._filters:
            track.skills = dict(track.skills)
        twin._best = twin._filters[self._filters.index(self._best)]
        return twin

    def update(self, game: Game) -> None:
        own_scores, outcome = has_own_scores(game), totals(game)
        for track in self._filters:
            track.error += misranked(outcome, track.predict(game, self._mean_score)) or 0.0
            track.update(game, own_scores)
        self._best = min(self._filters, key=lambda track: track.error)
        for team in game:
            self._scores += len(team)
            self._mean_score += (sum(team.values()) - len(team) * self._mean_score) / self._scores

    def mode(self, player: Player) -> float:
        return self._mean_score + self._best.skills.get(player, NEWCOMER)[0]

    def spread(self, player: Player) -> float:
        return sqrt(self._best.skills.get(player, NEWCOMER)[1]) * (self._best.noise or 1.0)

    def densities(self, game: Game) -> tuple[Array, Array, Array]:
        # Both curves use the drift and scale that hold after the game, so only the update separates them.
        after = self.copy()
        after.update(game)
        tracks = self._filters[after._filters.index(after._best)], after._best
        skills = np.array(
            [[track.skills.get(p, NEWCOMER) for team in game for p in team] for track in tracks]
        )
        means = after._mean_score + skills[..., :1]
        spreads = np.sqrt(skills[..., 1:]) * (after._best.noise or 1.0)
        x = np.linspace((means - 4 * spreads).min(), (means + 4 * spreads).max(), 401)
        old, new = norm.pdf(x, means, spreads)
        return x, old, new
