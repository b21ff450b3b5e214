import numpy as np
import pandas as pd
import pytest

from cdn_core.errors import DataError
from cdn_core.fitting.columns import Column, infer_columns
from cdn_core.fitting.data.dataset import VARIANCE_FLOOR, encode
from cdn_core.fitting.matching import columns_for, match_columns


def column_of(cells):
    return infer_columns(pd.DataFrame({"x": cells}))[0]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (np.linspace(0, 1, 50), None),
        (list(range(30)) * 3, None),
        ([1.5, 2.5, 7.0], None),
        ([2, 4] * 10, ("2", "4")),
        ([1, 2, 4] * 10, ("1", "2", "3", "4")),
        ([0.1, 0.2, 0.4] * 10, ("0.1", "0.2", "0.3", "0.4")),
        ([0, 1, 10] * 10, ("0", "1", "10")),
        ([1.0, np.nan, 2.0] * 10, ("1", "2")),
        (["10", "9"] * 10, ("9", "10")),
        ([True, False] * 5, ("False", "True")),
        ([True, None, False] * 5, ("False", "True")),
        (["High", "low", "Medium "] * 5, ("low", "Medium", "High")),
        (["agree", "neutral", "strongly disagree"], ("strongly disagree", "neutral", "agree")),
        (["stage 10", "stage 2", "<b>"] * 5, ("<b>", "stage 2", "stage 10")),
        (pd.Categorical(["b", "a"], ["c", "b", "a"]), ("c", "b", "a")),
    ],
)
def test_types_and_level_order(cells, levels):
    column = column_of(cells)
    assert (column.source, column.variable, column.levels, column.problem) == ("x", "x", levels, "")


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ([3.0] * 9, "constant"),
        (["a", "a ", None], "constant"),
        ([np.nan] * 9, "empty"),
        ([*np.linspace(0, 1, 30), "n/a"], "text among its numbers: 'n/a'"),
        ([f"id{k}" for k in range(30)], "different text in every row"),
        ([f"id{k}" for k in range(60)] * 2, "holds identifiers"),
        ([first + second for first in "abcdef" for second in "klmnopqrst"] * 2, "60 different texts"),
        (pd.date_range("2020-01-01", periods=5), "dates"),
    ],
)
def test_unusable_columns_say_why(cells, problem):
    column = column_of(cells)
    assert column.variable is None and problem in column.problem


def test_levels_override_both_ways():
    frame = pd.DataFrame({"a": [1, 2] * 5, 7: ["y", "x"] * 5})
    columns = infer_columns(frame, {"a": None, 7: ["y", "z", "x"]})
    assert [c.levels for c in columns] == [None, ("y", "z", "x")]
    assert encode(frame, columns).values["7"][:2].tolist() == [0, 2]
    with pytest.raises(DataError, match="'b'"):
        infer_columns(frame, {"b": None})


def test_exact_names_win_and_ambiguous_ones_are_not_guessed():
    columns = [Column(label, None) for label in ["x", "X", " Body-Mass", "a b", "a_b", "ÄGE"]]
    matched = match_columns(columns, ["X", "body_mass", "AB", "äge"])
    assert [c.variable for c in matched] == [None, "X", "body_mass", None, None, "äge"]


def test_a_missing_column_is_named_with_a_suggestion():
    with pytest.raises(DataError, match="Is 'weight' the column 'wieght'"):
        columns_for([Column("wieght", None)], ["weight"])


@pytest.mark.parametrize(
    ("frame", "column", "message"),
    [
        ({"x": [1.0, np.inf]}, Column("x", "x"), "'inf'"),
        ({"x": [1.0, "two"]}, Column("x", "x"), "'two'"),
        ({"x": ["a", "c"]}, Column("x", "x", ("a", "b")), "holds 'c'.*Declare"),
        ({"y": [1.0]}, Column("x", "x"), "no column 'x'"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), Column("x", "x"), "More than one"),
        (pd.DataFrame(), Column("x", "x"), "empty"),
        ("data.csv", Column("x", "x"), "DataFrame"),
    ],
)
def test_bad_tables_are_refused(frame, column, message):
    with pytest.raises(DataError, match=message):
        encode(frame, [column])


def test_the_floor_rises_for_coarse_columns():
    x = np.random.default_rng(0).normal(size=2000)
    data = encode({"fine": x, "coarse": x.round()}, [Column("fine", "fine"), Column("coarse", "coarse")])
    assert data.floor["fine"] == VARIANCE_FLOOR
    assert data.floor["coarse"] * data.spread["coarse"] ** 2 == pytest.approx(1 / (2 * np.pi))
