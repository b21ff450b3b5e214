"""The Skill tab's data and settings, and what is worked out from them."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal

import pandas as pd
from pydantic import Field

from cdn_core import ranking
from cdn_core.formats.ranking.games import games_table, read_games
from cdn_core.types import Progress
from explorer.ranking.analysis import Topic
from explorer.state.settings import Settings

Games = dict[str, ranking.Game]


class Skill(Settings):
    """How skills are updated."""

    section: ClassVar[str] = "skill"
    method: Literal["conditional", "thesis", "tempered"] = "conditional"


class Spotlight(Settings):
    """The game on show, counting from 1. Past the end it is the last."""

    section: ClassVar[str] = "spotlight"
    game: int = Field(20, ge=1)


@dataclass(frozen=True, eq=False)
class Standings:
    """A season, with the tables that take a while to make from it."""

    season: ranking.Season
    leaderboard: pd.DataFrame
    running_error: pd.DataFrame


@cache
def _example() -> Games:
    return {f"Game {number}": game for number, game in enumerate(ranking.simulated_games(), start=1)}


def _size(games: Games) -> str:
    players = {player for game in games.values() for team in game for player in team}
    return f"{len(games):,} {'game' if len(games) == 1 else 'games'} among {len(players):,} players"


def _replay(games: Games, _test: Games | None, settings: Skill, progress: Progress) -> Standings:
    season = ranking.replay(games, settings.method, progress)
    return Standings(season, season.model.leaderboard(), season.running_error())


GAMES: Topic[Games, Standings] = Topic(
    key="skill",
    settings=Skill,
    example=_example,
    table=games_table,
    read=read_games,
    size=_size,
    layouts=(
        ("One player a row", "game, team, player, score"),
        ("One match a row", "home_team, away_team, home_score, away_score"),
        ("Results alone", "winner, loser"),
    ),
    analyse=_replay,
)
