"""Files of games as people keep them: their order, their results, and the choice of their columns."""

import pickle
import random
from datetime import date, timedelta

import pytest

from cdn_core import DataError
from cdn_core.formats.ranking.game_columns import ColumnsError
from cdn_core.formats.ranking.game_order import DateOrderError
from cdn_core.formats.ranking.games import read_games
from cdn_core.formats.ranking.sheets import BadRowsError


def games(*lines, **options):
    return list(read_games("\n".join(lines).encode(), **options).value.values())


def scores(*lines, **options):
    return [tuple(sum(team.values()) for team in game) for game in games(*lines, **options)]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%a %b %d %Y", "%d-%b-%y", "%Y.%m.%d", "%Y%m%d"]
)
def test_any_order_of_rows_and_spelling_of_dates_gives_one_season(form):
    days = [date(2023, 12, 1) + timedelta(9 * (n // 2)) for n in range(12)]
    rows = [f"{day:{form}},{'ac'[n % 2]},{'bd'[n % 2]},{n}-0" for n, day in enumerate(days)]
    for order in (rows, rows[::-1], random.Random(0).sample(rows, 12)):
        assert scores("Date,Home,Away,Result", *order) == [(n, 0) for n in range(12)]


def test_rematches_on_one_date_follow_the_files_direction_or_the_time():
    rows = ["13/01/2024,b,c,0-0", "14/01/2024,b,c,1-0", "14/01/2024,a,b,2-0", "14/01/2024,c,a,3-0"]
    for order in (rows, rows[::-1]):
        assert scores("date,home,away,score", *order) == [(n, 0) for n in range(4)]
    timed = ["2024-01-14,1:15 PM,a,b,1-0", "2024-01-14,9:30 AM,a,b,0-0", "2024-01-14,19:00,a,b,2-0"]
    assert scores("date,time,home,away,score", *timed) == [(0, 0), (1, 0), (2, 0)]


def test_doubtful_dates_are_asked_about_only_if_the_order_depends_on_them():
    lines = ["date,home,away,hg,ag", "01/02/2024,a,b,1,0", "02/01/2024,a,b,2,0"]
    with pytest.raises(DateOrderError, match="02 January or 01 February"):
        games(*lines)
    assert scores(*lines, day_first=True) == [(2, 0), (1, 0)]
    assert scores(*lines, day_first=False) == [(1, 0), (2, 0)]
    assert scores(lines[0], "03/02/2024,a,b,2,0", lines[1]) == [(1, 0), (2, 0)]
    with pytest.raises(BadRowsError, match='Line 3: "date" is "soon"'):
        games(*lines[:2], "soon,a,b,1,1")
    assert scores(*lines, columns={"date": ""}) == [(1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2-1", "2:1", "2 – 1 (aet)", "2-1 (0-1)", "2-1 a.e.t.", "2:1 n.V.", "6-4 3-6 7-6(5)"], (2, 1)),
        (["(4) 1–1 (3)", "1-1 (4-3 pens)", "4-3 pen. 1-1 a.e.t.", "1-1, 4-3 on penalties"], (1, 1)),
        (["½-½", "1/2-1/2", "½ - ½", "0.5-0.5", "draw", "D", "X", "0.5", "="], (0.5, 0.5)),
        (["1-0", "White", "Ann", "1"], (1, 0)),
        (["0-1", "black", "bo", "0"], (0, 1)),
        (["28:30", "28-30"], (28, 30)),
    ],
)
def test_results_in_one_cell(cells, expected):
    for cell in cells:
        assert scores("White;Black;Result", f"ann;bo;{cell}") == [expected], cell


def test_unplayed_fixtures_are_left_out():
    unplayed = [f"a,b,{cell}" for cell in ("", "-", "v", "P-P", "Postponed", "*", "-:-", "20:45", "+ - -")]
    reading = read_games("\n".join(["home,away,result", "a,b,0:0", *unplayed, "TBD,,"]).encode())
    assert list(reading.value) == ["Line 2: a v b"]
    assert "10 games have no result and were left out (the first on line 3)." in reading.notes
    assert scores("home,away,FTHG,FTAG", "a,b,1,0", "a,b,,", "a,b,P,P", "a,b,-,-") == [(1, 0)]
    assert scores("home,away,hg,ag,status", "a,b,1,0,FINISHED", "a,b,0,0,Scheduled") == [(1, 0)]
    assert scores("game,player,score", "1,a,1", "1,b,0", "2,a,", "2,b,") == [(1, 0)]
    for bad in (("home,away,hg,ag", "a,b,1,0", "a,b,1,"), ("home,away,score", "a,b,1-0", "a,b,02-Jan")):
        with pytest.raises(BadRowsError, match="Line 3"):
            games(*bad)
    with pytest.raises(DataError, match="has a result yet"):
        games("home,away,result", "a,b,")


def test_columns_are_named_when_the_guess_fails():
    lines = ["us,them,for,against", "ann,007,3,1"]
    with pytest.raises(ColumnsError) as caught:
        games(*lines)
    assert pickle.loads(pickle.dumps(caught.value)).headings == ("us", "them", "for", "against")
    sides = {"first": "us", "second": "them"}
    named = sides | {"first_score": "for", "second_score": "against"}
    assert games(*lines, columns=named) == [[{"ann": 3}, {"007": 1}]]
    assert games(*lines, columns={"winner": "them", "loser": "us"}) == [[{"007": 1}, {"ann": 0}]]
    for columns, message in [
        (sides, "a score for each"),
        (named | {"first": "we"}, 'needs a column "we"'),
        (named | {"first": "them"}, "chosen twice"),
        ({"home": "us"}, "the roles are first, second"),
    ]:
        with pytest.raises(DataError, match=message):
            games(*lines, columns=columns)
