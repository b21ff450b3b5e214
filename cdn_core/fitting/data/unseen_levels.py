"""Values that the training rows lacked, in columns whose levels were guessed from those rows.

A model has no mass outside its levels, so such a value is *pooled* with one of them: a number with the
nearest level (the top one then means "this or more"), and a text with the rarest level, if that is rare.
The classes depend on the training rows alone, so a score is the exact likelihood of the pooled table.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cdn_core.fitting.columns import Column, as_frame, as_numbers, level_name, listed
from cdn_core.fitting.data.dataset import level_places


class UnseenLevelWarning(UserWarning):
    """A value was scored as another level, because the fit had never seen it."""


def pooled(frame: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """The table with each unseen value replaced by the level that takes it in, if one does."""
    frame = as_frame(frame).copy(deep=False)
    for column in columns:
        if not (column.levels and column.open_levels and column.source in frame.columns):
            continue
        cells = frame[column.source]
        distinct = cells.dropna().unique()
        places = zip(distinct, level_places(distinct, column.levels), strict=True)
        unseen = [value for value, place in places if place is None]
        if pooling := {
            value: level for value in unseen if (level := _pooling_level(value, column.open_levels))
        }:
            warnings.warn(
                f"Column {column.source!r} holds {listed(map(level_name, pooling), 3)}, which the fit never "
                f"saw; scored as {listed(dict.fromkeys(pooling.values()), 3)}. "
                "To tell them apart, fit with levels=.",
                UnseenLevelWarning,
                stacklevel=3,
            )
            frame[column.source] = [pooling.get(cell, cell) for cell in cells]
    return frame


def _pooling_level(value: Any, open_levels: tuple[str, ...]) -> str | None:
    """The level that takes this value in; none for a value of another kind, which is likely a mistake."""
    scale, number = as_numbers(pd.Series(open_levels)), as_numbers(pd.Series([value]))[0]
    if np.isnan(scale).any():
        return open_levels[0] if np.isnan(number) else None
    if not np.isfinite(number) or (number % 1 and not (scale % 1).any()):
        return None
    return open_levels[np.abs(scale - number).argmin()]
