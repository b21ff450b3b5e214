"""Cutpoints by ordinal regression of team performances on team scores (thesis, sections 5.1.1 and 5.2.2).

Players' scores are standardised, and a team's is their sum over the root of its size. Its performance
(see `game.levels`) counts the cutpoints below that score plus normal noise. Games with different numbers
of teams have different levels, and so their own cutpoints.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from scipy.special import ndtri

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.marginals.ordinal_fit import fit_probit
from cdn_core.ranking.skill.game import Game, levels

_NOISE_RANGE = (0.2, 5.0)


@dataclass(frozen=True)
class Cutpoints:
    """The cumulative model for games with one number of teams."""

    thresholds: tuple[float, ...]
    noise: float

    @classmethod
    def even(cls, teams: int) -> "Cutpoints":
        """The cutpoints that make all performances equally likely."""
        count = 2 * teams - 1
        return cls(tuple((sqrt(2) * ndtri(np.arange(1, count) / count)).tolist()), 1.0)

    @property
    def spread(self) -> float:
        """The standard deviation of a team's score plus noise."""
        return hypot(1, self.noise)

    def interval(self, level: int) -> tuple[float, float]:
        """The noisy scores that give this performance."""
        edges = (-np.inf, *self.thresholds, np.inf)
        return edges[level], edges[level + 1]


@dataclass(frozen=True)
class Calibration:
    """The mean and deviation of players' scores (eq. 5.11), and the cutpoints by number of teams."""

    mean: float
    scale: float
    fitted: Mapping[int, Cutpoints]

    def cutpoints(self, teams: int) -> Cutpoints:
        """The fitted cutpoints, or even ones if no training game had this many teams."""
        return self.fitted.get(teams) or Cutpoints.even(teams)


def calibrate(games: Sequence[Game]) -> Calibration:
    """Fit the cumulative model to training games, treating teams as independent."""
    scores = np.array([score for game in games for team in game for score in team.values()])
    mean, scale = float(scores.mean()), float(scores.std()) if np.ptp(scores) else 1.0
    rows = defaultdict(list)
    for game in games:
        for team, level in zip(game, levels(game), strict=True):
            rows[len(game)].append(((sum(team.values()) - len(team) * mean) / scale / sqrt(len(team)), level))
    return Calibration(mean, scale, {teams: _regress(teams, found) for teams, found in rows.items()})


def _regress(teams: int, rows: list[tuple[float, int]]) -> Cutpoints:
    score, level = np.array(rows).T
    data = Dataset({"score": score, "level": level}, {"level": tuple(map(str, range(2 * teams - 1)))})
    probit = fit_probit(data, "level", ("score",)).marginal(data)
    noise = 1 / float(np.clip(probit.weights[0], 1 / _NOISE_RANGE[1], 1 / _NOISE_RANGE[0]))
    return Cutpoints(tuple(float(cutpoint) * noise for cutpoint in probit.cutpoints), noise)
