"""Tables of game results: one player a row (game, team, player, score), or one match a row.

Headings are matched without regard to case, spaces or punctuation. Games keep the file's order, unless a
date column in ISO form (2024-01-31) gives another.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from cdn_core.errors import DataError
from cdn_core.formats.ranking.sheets import Reading, Sheet, Source
from cdn_core.graphs.names import in_words
from cdn_core.progress import reporting
from cdn_core.ranking.skill.game import Game, checked_game, checked_teams, has_own_scores
from cdn_core.types import Progress

_GAME = ("game", "gameid", "match", "matchid", "race", "raceid")
_TEAM = ("team", "teamid", "side")
_PLAYER = ("player", "playerid", "playername", "name")
_SCORE = ("score", "playerscore", "points", "goals")
_TEAM_SCORE = ("teamscore", "teampoints")
_PLACE = ("rank", "place", "position")
_ENDS = [("home", "away"), ("1", "2"), ("a", "b"), ("winner", "loser"), ("white", "black")]

_WANTED = (
    "the columns game, team, player and score (one player a row), "
    "or home_team, away_team, home_score and away_score (one match a row)"
)


def _pairs(words: Iterable[str]) -> list[tuple[str, str]]:
    """Headings such as home_score and away_score, or score1 and score2."""
    pairs = [(a + word, b + word) for word in words for a, b in _ENDS]
    return pairs + [(word + a, word + b) for word in words for a, b in _ENDS]


_SIDES = _pairs(["team", "player", "name", ""])
_SIDE_SCORES = [*_pairs(["score", "goals", "points", "teamscore"]), ("fthg", "ftag")]
_TEXT = (*_GAME, *_TEAM, *_PLAYER, *(heading for pair in _SIDES for heading in pair), "date")


class _Entry(NamedTuple):
    """A game as the file has it: its rows, and each team's players with their scores."""

    label: str
    rows: list[int]
    teams: list[list[tuple[str, float]]]


def read_games(
    source: Source, name: str | None = None, *, skip_bad: bool = False, progress: Progress | None = None
) -> Reading[dict[str, Game]]:
    """Read games by label, in the order in which they were played.

    With one player a row, a table without ``team`` is a free-for-all and one without ``player`` rates the
    teams; ``team_score`` or ``rank`` may replace ``score``. With one match a row, a side may be several
    players (``ann + bo``), and ``winner`` and ``loser`` need no scores. A bad row is an error, or with
    ``skip_bad`` leaves its whole game out.

    >>> read_games(b"home,away,home_goals,away_goals\\nann + bo,cy,3,1\\n").value
    {'Line 2: ann + bo v cy': [{'ann': 1.5, 'bo': 1.5}, {'cy': 1.0}]}
    """
    with reporting(progress) as report:
        report(0, "Reading the table")
        sheet = Sheet(source, name, _TEXT)
        sides = _find_pair(sheet, _SIDES)
        games: list[tuple[_Entry, Game]] = []
        for entry in _matches(sheet, sides) if sides else _line_ups(sheet):
            report(entry.rows[0] / len(sheet.lines), "Checking the games")
            if not any(sheet.lines[row] in sheet.faults.by_line for row in entry.rows):
                try:
                    checked_teams([player for player, _ in team] for team in entry.teams)
                    games.append((entry, checked_game([dict(team) for team in entry.teams])))
                except DataError as error:
                    game = "" if sides else f"{entry.label}, which starts here, cannot be used. "
                    sheet.faults.add(sheet.lines[entry.rows[0]], f"{game}{error}")
        sheet.notes += sheet.faults.settle(skip_bad, bool(games))
        _note_repeated_scores(sheet, [game for _, game in games])
        order = _by_date(sheet, [entry.rows[0] for entry, _ in games])
        return Reading({games[index][0].label: games[index][1] for index in order}, tuple(sheet.notes))


def games_table(games: Iterable[Game] | Mapping[str, Game]) -> pd.DataFrame:
    """The games with one player a row, as `read_games` reads them."""
    rows = [
        (number, team_number, player, score)
        for number, game in enumerate(games.values() if isinstance(games, Mapping) else games, start=1)
        for team_number, team in enumerate(game, start=1)
        for player, score in team.items()
    ]
    return pd.DataFrame(rows, columns=["game", "team", "player", "score"])


def _find_pair(sheet: Sheet, pairs: Iterable[tuple[str, str]]) -> tuple[str, str] | None:
    for one, other in pairs:
        if (first := sheet.find([one])) and (second := sheet.find([other])):
            return first, second
    return None


def _matches(sheet: Sheet, sides: tuple[str, str]) -> Iterator[_Entry]:
    # Scores headed otherwise need not list the winner first.
    by_result = "winner" in sides[0].casefold()
    columns = _find_pair(sheet, [pair for pair in _SIDE_SCORES if ("winner" in pair[0]) == by_result])
    if columns:
        scores = np.column_stack([sheet.numbers(column) for column in columns])
    elif by_result:
        scores = np.tile([1.0, 0.0], (len(sheet.lines), 1))
    else:
        raise sheet.lacks(_WANTED)
    sheet.notes.append(f"Read as one match a row, from {in_words([*sides, *(columns or ())])}.")
    for row, (*names, both) in enumerate(zip(*map(sheet.names, sides), scores.tolist(), strict=True)):
        teams = [_shared(side.split(" + "), score) for side, score in zip(names, both, strict=True)]
        yield _Entry(f"Line {sheet.lines[row]}: {' v '.join(names)}", [row], teams)


def _line_ups(sheet: Sheet) -> Iterator[_Entry]:
    game, team, player = sheet.find(_GAME), sheet.find(_TEAM), sheet.find(_PLAYER)
    score = sheet.find([*_SCORE, *_TEAM_SCORE, *_PLACE])
    team, player = team or player, player or team
    if not (game and team and player and score):
        raise sheet.lacks(_WANTED)
    used = list(dict.fromkeys([game, team, player, score]))
    sheet.notes.append(f"Read as one player a row, from {in_words(used)}.")
    is_own, is_place = score == sheet.find(_SCORE), score == sheet.find(_PLACE)
    players, scores = sheet.names(player), sheet.numbers(score).tolist()
    games: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (label, side) in enumerate(zip(sheet.names(game), sheet.names(team), strict=True)):
        games[label][side].append(row)
    for label, sides in games.items():
        rows, teams = sorted(row for side in sides.values() for row in side), []
        last = max(scores[row] for row in rows)
        for members in sides.values():
            if is_own:
                teams.append([(players[row], scores[row]) for row in members])
                continue
            value = scores[members[0]]
            if differing := [row for row in members[1:] if scores[row] != value]:
                sheet.faults.add(sheet.lines[differing[0]], f'"{score}" differs from a teammate\'s.')
            teams.append(_shared([players[row] for row in members], last - value if is_place else value))
        yield _Entry(f"Game {label}", rows, teams)


def _shared(players: list[str], score: float) -> list[tuple[str, float]]:
    """A team's score in equal parts, so that its total is still that score."""
    return [(player, score / len(players)) for player in players]


def _note_repeated_scores(sheet: Sheet, games: list[Game]) -> None:
    uneven = any(len(set(map(len, game))) > 1 for game in games)
    if uneven and sheet.find(_SCORE) and not any(map(has_own_scores, games)):
        sheet.notes.append(
            "Teammates always have the same score, and scores are added up, which favours the larger team. "
            'If they are the teams\' scores, head the column "team_score".'
        )


def _by_date(sheet: Sheet, first_rows: list[int]) -> Iterable[int]:
    if column := sheet.find(["date"]):
        dates = pd.to_datetime(
            sheet.frame[column].iloc[first_rows], format="ISO8601", errors="coerce", utc=True
        )
        if dates.isna().any():
            sheet.notes.append("Not all dates are written as 2024-01-31, so the games keep the file's order.")
        elif not dates.is_monotonic_increasing:
            sheet.notes.append("The games were put in the order of their dates.")
            return dates.array.argsort(kind="stable").tolist()
    return range(len(first_rows))
