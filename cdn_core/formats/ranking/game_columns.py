"""Which column of a table of games is which: guessed from the headings, or named by the user."""

import re
from collections.abc import Iterable, Mapping

from cdn_core.errors import DataError
from cdn_core.fitting.record_columns import is_date
from cdn_core.formats.ranking.sheets import BadRowsError, Sheet, folded

MATCH_ROLES = {
    "first": "First side",
    "second": "Second side",
    "first_score": "First score",
    "second_score": "Second score",
    "result": "Or the result",
    "status": "Status",
}
WINNER_ROLES = {"winner": "Winner", "loser": "Loser"}
LINE_UP_ROLES = {
    "game": "Game",
    "team": "Team",
    "player": "Player",
    "score": "Own score",
    "team_score": "Or team score",
    "rank": "Or rank",
}
TIME_ROLES = {"date": "Date", "time": "Time"}
ROLES = MATCH_ROLES | WINNER_ROLES | LINE_UP_ROLES | TIME_ROLES
"""What a column can be, with one match a row, with results alone, with one player a row, and with any."""

Columns = dict[str, str]
"""The heading of the column in each role."""

_ENDS = [
    ("home", "away"),
    ("home", "visitor"),
    ("home", "visiting"),
    ("home", "road"),
    ("heim", "gast"),
    ("local", "visitante"),
    ("1", "2"),
    ("a", "b"),
    ("h", "a"),
    ("winner", "loser"),
    ("white", "black"),
]
_USUAL = {
    "result": (
        "ft",
        "fulltime",
        "ftscore",
        "finalscore",
        "score",
        "result",
        "ergebnis",
        "resultado",
        "res",
        "ftr",
        "outcome",
        "winner",
    ),
    "status": ("status", "matchstatus", "gamestatus"),
    "game": ("game", "gameid", "match", "matchid", "race", "raceid"),
    "team": ("team", "teamid", "side"),
    "player": ("player", "playerid", "playername", "name"),
    "score": ("score", "playerscore", "points", "goals"),
    "team_score": ("teamscore", "teampoints"),
    "rank": ("rank", "place", "position"),
    "date": (
        "date",
        "datetime",
        "matchdate",
        "gamedate",
        "utcdate",
        "dateutc",
        "datum",
        "fecha",
        "timestamp",
        "playedat",
        "createdat",
    ),
    "time": ("time", "utctime", "starttime", "kickoff", "uhrzeit", "hora"),
}
_WANTED = (
    "the columns game, team, player and score (one player a row), "
    "or home_team, away_team, home_score and away_score (one match a row)"
)


class ColumnsError(DataError):
    """The columns have to be named. ``headings`` are the table's, and ``columns`` the roles found so far."""

    headings: tuple[str, ...]
    columns: Columns


class BadGamesError(BadRowsError, ColumnsError):
    """Some games cannot be used, perhaps because a column was guessed wrongly."""


def columns_error(
    message: str, sheet: Sheet, columns: Mapping[str, str], kind: type[ColumnsError] = ColumnsError
) -> ColumnsError:
    """An error that holds what is needed to ask the user."""
    error = kind(message)
    error.headings, error.columns = tuple(sheet.frame), dict(columns)
    return error


def _pairs(words: Iterable[str]) -> list[tuple[str, str]]:
    """Headings such as home_score and away_score, or score1 and score2."""
    pairs = [(a + word, b + word) for word in words for a, b in _ENDS]
    return pairs + [(word + a, word + b) for word in words for a, b in _ENDS]


_SIDES = [
    pair
    for words in (["team", "player", "name", ""], ["teamname", "playername", "neutral", "id", "teamid"])
    for pair in _pairs(words)
    if pair != ("h", "a")  # betting odds
]
_SIDE_SCORES = [
    *_pairs(["score", "goals", "points", "teamscore"]),
    ("fthg", "ftag"),
    ("hg", "ag"),
    *_pairs(["teamgoals", "teamgoal", "goal", "pts", "runs", "tore", "goles"]),
    ("fthome", "ftaway"),
]


def find_columns(sheet: Sheet, named: Mapping[str, str]) -> Columns:
    """The ``named`` columns, and guesses for the other roles. An empty name means that there is none."""
    for role in named:
        if role not in ROLES:
            raise DataError(f'A column cannot be "{role}"; the roles are {", ".join(ROLES)}.')
    given = {role: heading for role, heading in named.items() if heading}
    sides = _find_pair(sheet, _SIDES)
    if given.keys() & WINNER_ROLES:
        roles, guess = WINNER_ROLES, Columns()
    elif given.keys() & MATCH_ROLES or (sides and not given.keys() & LINE_UP_ROLES):
        guess = _match_columns(sheet, sides, given)
        roles = WINNER_ROLES if "winner" in guess else MATCH_ROLES
    else:
        scored = ["score", "team_score", "rank"]
        score = {} if given.keys() & scored else dict(list(_usual(sheet, scored).items())[:1])
        roles, guess = LINE_UP_ROLES, _usual(sheet, ["game", "team", "player"]) | score
    guess |= _usual(sheet, TIME_ROLES)
    if "date" not in {*guess, *named} and (heading := _date_heading(sheet, guess)):
        guess["date"] = heading
    guess = {role: heading for role, heading in guess.items() if heading not in given.values()}
    columns = {role: heading for role in roles | TIME_ROLES if (heading := named.get(role, guess.get(role)))}
    if fault := _fault(sheet, columns, bool(named)):
        raise columns_error(fault, sheet, columns)
    return columns


def _usual(sheet: Sheet, roles: Iterable[str]) -> Columns:
    return {role: heading for role in roles if (heading := sheet.find(_USUAL[role]))}


def _find_pair(sheet: Sheet, pairs: Iterable[tuple[str, str]]) -> tuple[str, str] | None:
    present = set(map(folded, sheet.frame))
    for one, other in pairs:
        if one in present and (first := sheet.find([one])) and (second := sheet.find([other])):
            return first, second
    return None


def _match_columns(sheet: Sheet, sides: tuple[str, str] | None, given: Columns) -> Columns:
    columns = dict(zip(("first", "second"), sides or (), strict=False)) | _usual(sheet, ["status"])
    if given.keys() & {"first_score", "second_score", "result"}:
        return columns
    # Scores headed otherwise need not list the winner first.
    by_result = _is_winner((columns | given).get("first", ""))
    if scores := _find_pair(sheet, [pair for pair in _SIDE_SCORES if _is_winner(pair[0]) == by_result]):
        return columns | {"first_score": scores[0], "second_score": scores[1]}
    if by_result and sides and not given.keys() & MATCH_ROLES:
        return dict(zip(WINNER_ROLES, sides, strict=True))
    return columns | _usual(sheet, ["result"])


def _is_winner(heading: str) -> bool:
    return "winner" in heading.casefold()


def _date_heading(sheet: Sheet, taken: Columns) -> str | None:
    """The first column of dates under some other heading, unless they are dates of birth."""
    for heading, cells in sheet.frame.items():
        filled = cells.dropna()
        if not len(filled) or re.search("birth|dob|born|updated|modified", str(heading), re.IGNORECASE):
            continue
        if is_date(str(filled.iloc[0])) or re.search(r"(?:\b|_)date(?:\b|_)", str(heading), re.IGNORECASE):
            if heading == taken.get("time"):
                del taken["time"]
            return str(heading)
    return None


def _fault(sheet: Sheet, columns: Columns, named: bool) -> str | None:
    headings = list(columns.values())
    for heading in headings:
        if heading not in sheet.frame:
            return str(sheet.lacks(f'a column "{heading}"'))
        if headings.count(heading) > 1:
            return f'"{heading}" was chosen twice; a column has one role.'
    if columns.keys() & MATCH_ROLES:
        scores = columns.keys() & {"first_score", "second_score", "result"}
        scored = scores in ({"result"}, {"first_score", "second_score"})
        whole = scored and columns.keys() >= {"first", "second"}
        wanted = "both sides, and either a score for each or one result such as 2-1"
    elif columns.keys() & WINNER_ROLES:
        whole, wanted = columns.keys() >= WINNER_ROLES.keys(), "the winner and the loser"
    else:
        scored = len(columns.keys() & {"score", "team_score", "rank"}) == 1
        whole = scored and "game" in columns and bool(columns.keys() & {"team", "player"})
        wanted = "the game, the team or the player, and one of a player's score, a team's score and a rank"
    return None if whole else f"Choose columns for {wanted}." if named else str(sheet.lacks(_WANTED))
