"""The quick road for long tables gives exactly what the careful reader gives."""

import numpy as np
import pandas as pd
import pytest

from cdn_core import CDNError, read_table
from cdn_core.formats import tables
from cdn_core.formats.tables import MIN_LINES

ODD_CELLS = [
    *("", " ", "NA", "n/a", "-", "inf", "1e400", "1,234", "1.234", "1.5", "1,5", "5%", "x", "True", " 7 "),
    *('"3"', '"a\nb"', '"a""b"', "1_0", "0x10", "9007199254740993", "1e3", "LOW", "# c", "１", "+2", "1d3"),
    "x" * 131_073,
]


def lines(delimiter, mark):
    rng, n = np.random.default_rng(0), MIN_LINES + 20
    columns = {
        "level": rng.choice(["low", "high"], n),
        "x": rng.normal(size=n),
        "count": rng.integers(9, size=n),
        "gappy": np.where(rng.random(n) < 0.1, np.nan, rng.integers(9, size=n)),
    }
    text = pd.DataFrame(columns).to_csv(index=False, sep=delimiter, decimal=mark)
    return text.replace(f"{mark}0\n", "\n").splitlines()


def outcome(text):
    try:
        frame = read_table(text.encode())
    except CDNError as error:
        return str(error)
    return frame.to_csv(), frame.dtypes.tolist(), frame.attrs


def damaged(rows, delimiter):
    yield rows
    for extra in ["", delimiter * 3, rows[0], "# note", "low", rows[5] + delimiter + "1", "Total"]:
        yield [*rows[:400], extra, *rows[400:]]
    yield ["Title", *rows]
    yield [*rows, delimiter.join(["Total", "1", "2", "3"])]
    yield rows[1:]
    for place, cell in enumerate(ODD_CELLS):
        for column in (place % 2, 2 + place // 2 % 2):
            cells = rows[400].split(delimiter)
            cells[column] = cell
            yield [*rows[:400], delimiter.join(cells), *rows[401:]]


@pytest.mark.parametrize(("delimiter", "mark", "end"), [(",", ".", "\n"), (";", ",", "\r\n")])
def test_both_roads_agree(delimiter, mark, end, monkeypatch):
    texts = [end.join(rows) + end for rows in damaged(lines(delimiter, mark), delimiter)]
    read_clean, taken = tables.read_clean, []
    monkeypatch.setattr(tables, "read_clean", lambda *args: taken.append(read_clean(*args)) or taken[-1])
    quick = list(map(outcome, texts))
    assert taken[0] is not None
    monkeypatch.setattr(tables, "read_clean", lambda *_: None)
    for text, found in zip(texts, quick, strict=True):
        assert found == outcome(text), text.split(end)[400]


def test_a_space_after_each_comma_is_padding():
    assert read_table(b"a, b\n1, 2\n3, 4").to_dict("list") == {"a": [1, 3], "b": [2, 4]}


def test_a_level_called_average_is_no_footer():
    assert len(read_table(b"g,v\nlow,1\naverage,2\nlow,2\nhigh,5\naverage,3\n")) == 5
