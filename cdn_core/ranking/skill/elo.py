"""Elo's rating system, the baseline of the thesis's Figure 5.6."""

from collections.abc import Iterable
from math import log, tanh

from cdn_core.ranking.checks import require_size
from cdn_core.ranking.skill.games import Game, Player, checked_game, checked_teams, totals

_START = 1500.0
_HALF_LOGIT = log(10) / 800


class Elo:
    """Elo ratings. A team has its players' mean rating, and plays one match against each other team.

    >>> elo = Elo()
    >>> elo.update([{"ann": 1}, {"bo": 0}])
    >>> elo.predict([["ann"], ["bo"]])
    [1516.0, 1484.0]
    """

    def __init__(self, k: float = 32.0) -> None:
        require_size("k", k)
        self.k = k
        self.ratings: dict[Player, float] = {}

    def predict(self, teams: Iterable[Iterable[Player]]) -> list[float]:
        """Each team's rating."""
        return [sum(self.ratings.get(p, _START) for p in team) / len(team) for team in checked_teams(teams)]

    def update(self, game: Game) -> None:
        """Move each player by ``k`` times the team's mean surprise over its opponents."""
        teams = checked_game(game)
        sides = list(zip(totals(teams), self.predict(teams), strict=True))
        for team, (score, rating) in zip(teams, sides, strict=True):
            surprise = sum(
                (score > other_score) - (score < other_score) - tanh(_HALF_LOGIT * (rating - other_rating))
                for other_score, other_rating in sides
            )
            for player in team:
                self.ratings[player] = self.ratings.get(player, _START) + self.k * surprise / 2 / (
                    len(teams) - 1
                )
