"""A fast path for long, clean tables: pandas parses one, and the full reader checks the ends.

Anything that the full reader would have remarked on, or might read otherwise, sends the whole file to it.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.lib import NumpyVersion

from cdn_core.errors import CDNError
from cdn_core.formats.limits import MAX_CELLS
from cdn_core.formats.tabular.cells import (
    delimiter_of,
)
from cdn_core.formats.tabular.values import CellColumn, Decimal

MIN_LINES = 600
_HEAD, _TAIL = 200, 3
_GAPS = ["", "?", "NA", "NaN", "nan"]
# Before pandas 3.1 the default parser could be off in the last digits.
_EXACT_FLOATS = {"float_precision": "round_trip"} if NumpyVersion(pd.__version__) < "3.1.0" else {}


def read_clean(
    text: str, read_fully: Callable[[str], tuple[pd.DataFrame, list[str]]]
) -> tuple[pd.DataFrame, list[str]] | None:
    """What ``read_fully`` would give, if each line after the first is a row; else None."""
    text = text.rstrip("\r\n")
    count = text.count("\n")
    if count < MIN_LINES or "\0" in text or ("#" in text and "\n#" in text.replace('"', "").replace(" ", "")):
        return None
    head = text.split("\n", _HEAD + 1)[:-1]
    ends = "\n".join([*head, *text.rsplit("\n", _TAIL)[1:]])
    try:
        sample, notes = read_fully(ends)
    except CDNError:
        return None
    delimiter, width = delimiter_of(ends), sample.shape[1]
    if notes or len(sample) != _HEAD + _TAIL or width * (count + 1) > MAX_CELLS:
        return None
    if text.count(delimiter) != (width - 1) * (count + 1) or text.count(head[0].strip()) > 1:
        return None
    mark: Decimal = "," if delimiter != "," and "," in ends[len(head[0]) :] else "."
    numeric = [name for name in sample if sample[name].dtype.kind in "if"]
    frame = _parsed(text, delimiter, mark, list(sample), numeric)
    if frame is None or len(frame) != count or not _same_numbers(frame[numeric], sample[numeric]):
        return None
    for name in sample.columns.difference(numeric, sort=False):
        column = CellColumn(name, list(map(str.strip, frame[name].tolist())), range(2, count + 2), ())
        if not column.texts or max(map(len, column.texts)) > csv.field_size_limit():
            return None
        frame[name] = column.values(None, set(), True, notes)
    return frame, notes


def _parsed(
    text: str, delimiter: str, mark: str, names: list[str], numeric: list[str]
) -> pd.DataFrame | None:
    try:
        return pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            decimal=mark,
            header=0,
            names=names,
            dtype={name: object for name in names if name not in numeric},
            na_values=dict.fromkeys(numeric, _GAPS),
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
            **_EXACT_FLOATS,
        )
    except (ValueError, OverflowError):
        return None


def _same_numbers(whole: pd.DataFrame, sample: pd.DataFrame) -> bool:
    """Whether pandas read the ends as the full reader did, and found nothing of another sort between."""
    if (
        whole.empty
        or whole.dtypes.tolist() != sample.dtypes.tolist()
        or not isinstance(whole.index, pd.RangeIndex)
    ):
        return False
    values, known = whole.to_numpy(float), sample.to_numpy(float)
    if np.isnan(values).all(axis=1).any() or (np.abs(values) >= 2.0**53).any():
        return False
    # A column's decimal mark is confirmed only if the sample shows it.
    unproven = values[:, ~(known % 1 > 0).any(axis=0)]
    ends = np.concatenate([values[:_HEAD], values[-_TAIL:]])
    return not (unproven % 1 > 0).any() and np.array_equal(ends, known, equal_nan=True)
