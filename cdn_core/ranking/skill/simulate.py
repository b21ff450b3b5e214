"""Simulated team games."""

import numpy as np

from cdn_core.ranking.checks import require_count
from cdn_core.ranking.skill.games import Game
from cdn_core.types import Seed


def simulated_games(
    games: int = 600, players: int = 40, teams: int = 2, team_size: int = 2, rng: Seed = 0
) -> list[Game]:
    """Games between random teams. Points are Poisson, and rise with a player's skill less the opponents'.

    Some players play far more often than others, whatever their skill.
    """
    require_count("teams", teams, 2, players)
    require_count("team_size", team_size, 1, players // teams)
    rng = np.random.default_rng(rng)
    skill = rng.normal(0, 0.3, players)
    keenness = rng.lognormal(0, 0.7, players)
    played: list[Game] = []
    for _ in range(games):
        sides = rng.choice(players, (teams, team_size), replace=False, p=keenness / keenness.sum())
        strength = skill[sides].mean(axis=1, keepdims=True)
        opposition = (strength.sum() - strength) / (teams - 1)
        points = rng.poisson(8 * np.exp(skill[sides] - opposition / 2))
        names = [[f"Player {player + 1}" for player in side] for side in sides]
        played.append([dict(zip(*team, strict=True)) for team in zip(names, points.tolist(), strict=True)])
    return played
