"""What the Gaussian skill filters share: a mean and a variance for each player, and the scale of the noise.

Variances are in units of the noise's, so the scores may have any scale.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from copy import copy
from math import pi, sqrt
from typing import Self

from cdn_core.ranking.skill.chances import Prediction, TrackRecord
from cdn_core.ranking.skill.game import Player

CLIP = 2.0
"""A surprise counts for at most this many standard deviations, so that one rout cannot make a rating."""

_MEMORY = 2000
_DEVIATION_PER_SIZE = sqrt(pi / 2)


class SkillFilter(ABC):
    """The skills under one setting, with the record of their predictions."""

    def __init__(self, variance: float, drift: float) -> None:
        self.newcomer, self.drift = (0.0, variance), drift
        self.skills: dict[Player, tuple[float, float]] = {}
        self.record = TrackRecord()
        self.noise, self._surprises = 0.0, 0

    @abstractmethod
    def team_noise(self, size: int) -> float:
        """The variance of a team's total, given its skills."""

    @property
    def variant(self) -> str:
        """How it departs from `lead_cdn`, in words; empty if it does not."""
        return ""

    @property
    def unit(self) -> float:
        """What a mean skill of 1 is in the scores' units."""
        return 1.0

    def average(self, mean_score: float) -> float:
        """What a newcomer adds to a team's total."""
        return mean_score

    def predict(self, team: Collection[Player], mean_score: float) -> Prediction:
        """The mean and variance of the team's total."""
        total, variance = 0.0, self.team_noise(len(team))
        for player in team:
            mean, spread = self.skills.get(player, self.newcomer)
            total += mean
            variance += spread
        return len(team) * self.average(mean_score) + self.unit * total, variance * self.noise**2

    def measure(self, surprise: float) -> None:
        """Take the size of a standardised surprise into the noise's standard deviation."""
        self._surprises += 1
        self.noise += (_DEVIATION_PER_SIZE * surprise - self.noise) / min(self._surprises, _MEMORY)

    def copy(self) -> Self:
        twin = copy(self)
        twin.skills, twin.record = dict(self.skills), self.record.copy()
        return twin
