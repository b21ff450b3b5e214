"""The thesis's skill update: multiply each skill function by its message (eq. 5.14).

A product of CDFs only ever moves right, so skill rises with the number of games played, whatever their
results. Two repairs can be switched on. *Tempering* raises the factors to powers that add up to 1, which
still gives a CDF. *Shifting* moves each message by the opponents' skill.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from cdn_core.ranking.skill.cutpoints import Calibration, calibrate
from cdn_core.ranking.skill.games import Game, Player, levels
from cdn_core.ranking.skill.messages import GRID, STANDARD, game_messages
from cdn_core.ranking.skill.network import chain
from cdn_core.types import Array

TRAINING_GAMES = 128
"""The cutpoints are refitted, and the games replayed, after games 1, 2, 4, ... up to this one."""

_LEAST_POWER = 0.03
_FURTHEST_SCORE = 6.0
_FAINTEST_DENSITY = 1e-4


class _Skill(NamedTuple):
    curve: Array
    mode: float
    games: int

    @property
    def density(self) -> Array:
        return np.exp(self.curve[0]) * self.curve[1]


_NEWCOMER = _Skill(STANDARD, 0.0, 0)


class ProductSkills:
    """Skill functions on a grid of standardised scores, each a product of its player's messages."""

    def __init__(self, tempered: bool = False, shifted: bool = False) -> None:
        self._tempered, self._shifted = tempered, shifted
        self._training: tuple[Game, ...] = ()
        self._restart(Calibration(0.0, 1.0, {}))

    def copy(self) -> "ProductSkills":
        twin = copy(self)
        twin._skills = dict(self._skills)
        return twin

    def update(self, game: Game) -> None:
        self._prepare(game)
        self._multiply(game)

    def mode(self, player: Player) -> float:
        return self._calibration.mean + self._calibration.scale * self._skill(player).mode

    def spread(self, player: Player) -> float:
        variance = np.cov(GRID, aweights=self._skill(player).density, ddof=0)
        return self._calibration.scale * float(np.sqrt(variance))

    def densities(self, game: Game) -> tuple[Array, Array, Array]:
        twin, players = self.copy(), [player for team in game for player in team]
        twin._prepare(game)
        before = np.array([twin._skill(player).density for player in players])
        twin._multiply(game)
        after = np.array([twin._skill(player).density for player in players])
        visible = np.flatnonzero(np.maximum(before, after).max(axis=0) > _FAINTEST_DENSITY)
        shown, scale = slice(visible[0], visible[-1] + 1), twin._calibration.scale
        return twin._calibration.mean + scale * GRID[shown], before[:, shown] / scale, after[:, shown] / scale

    def _skill(self, player: Player) -> _Skill:
        return self._skills.get(player, _NEWCOMER)

    def _restart(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._skills: dict[Player, _Skill] = {}
        self._sum_of_modes = 0.0

    def _prepare(self, game: Game) -> None:
        if len(self._training) < TRAINING_GAMES:
            self._training += (game,)
            if len(self._training).bit_count() == 1:
                self._restart(calibrate(self._training))
                for earlier in self._training[:-1]:
                    self._multiply(earlier)

    def _multiply(self, game: Game) -> None:
        calibration, teams = self._calibration, [game[index] for index in chain(game)]
        skills = [[self._skill(player) for player in team] for team in teams]
        scores, slopes = [], []
        for team, known in zip(teams, skills, strict=True):
            standard = (np.array(list(team.values())) - calibration.mean) / calibration.scale
            scores.append(np.clip(standard, -_FURTHEST_SCORE, _FURTHEST_SCORE))
            slopes.append(
                np.array([np.interp(x, GRID, s.curve[1]) for x, s in zip(scores[-1], known, strict=True)])
            )
        messages = game_messages(scores, slopes, sorted(levels(game)), calibration.cutpoints(len(game)))
        strengths = [sum(skill.mode for skill in known) / len(known) for known in skills]
        average = self._sum_of_modes / max(len(self._skills), 1)
        for team, sent, strength in zip(teams, messages, strengths, strict=True):
            shift = (sum(strengths) - strength) / (len(teams) - 1) - average
            for player, message in zip(team, sent, strict=True):
                self._absorb(player, message, shift)

    def _absorb(self, player: Player, message: Array, shift: float) -> None:
        old = self._skill(player)
        if self._shifted:
            message = np.array([np.interp(GRID - shift, GRID, row) for row in message])
        if self._tempered:
            curve = old.curve + max(1 / (old.games + 2), _LEAST_POWER) * (message - old.curve)
        else:
            curve = old.curve + message
        self._skills[player] = new = _Skill(curve, _mode(curve), old.games + 1)
        self._sum_of_modes += new.mode - old.mode


def _mode(curve: Array) -> float:
    """The density's peak, placed between grid points by a parabola."""
    log_density = curve[0] + np.log(curve[1])
    top = int(log_density[1:-1].argmax()) + 1
    left, middle, right = log_density[top - 1 : top + 2].tolist()
    bend = left - 2 * middle + right
    return float(GRID[top] + (GRID[1] - GRID[0]) * ((left - right) / (2 * bend) if bend < 0 else 0))
