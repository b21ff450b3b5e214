"""A table in the server's memory, read from an upload or simulated. Both take too long for the event loop."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cdn_core.errors import DataError
from cdn_core.fitting.columns import MOST_LEVELS, Column, infer_columns, levels_of
from cdn_core.fitting.matching import suggest_columns
from cdn_core.formats.limits import decode
from cdn_core.formats.model_file import from_json
from cdn_core.formats.tables import read_table
from cdn_core.interruption import checkpoint
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.types import Progress
from explorer.state.limits import MAX_VARIABLES

MAX_SIMULATED_CELLS = 3_000_000


@dataclass(frozen=True)
class Contents:
    """What a column holds. ``levels`` are those that it would have as an ordinal one, if it can be."""

    levels: tuple[str, ...] | None
    span: tuple[float, float] | None
    missing: int


@dataclass(frozen=True, eq=False)
class Table:
    """The rows, with the first guess at each column."""

    frame: pd.DataFrame
    simulated: bool
    guesses: tuple[Column, ...]
    contents: Mapping[Hashable, Contents]
    notes: tuple[str, ...]


def table_of(model: CDN | MixedCDN, content: bytes, name: str, progress: Progress, **options: Any) -> Table:
    """Read a table, with `read_table`'s options; or, given a ``seed`` and ``rows``, sample a model file.

    A column that matches an ordinal variable of ``model`` takes its order of levels.
    """
    if "seed" in options:
        return _simulated(from_json(decode(content)).model, **options)
    frame = read_table(content, name, max_columns=MAX_VARIABLES, **options)
    del frame.attrs["lines"]  # larger than many a table, and not used here
    progress(0.8, "Looking at the columns")
    return _table(frame, False, model, frame.attrs["notes"])


def _simulated(model: CDN | MixedCDN, rows: int, seed: int) -> Table:
    """Draw rows of the model's observed variables."""
    observed = list(model.graph.observed)
    if not observed:
        raise DataError("There is nothing to simulate: draw a model with an observed variable first.")
    if rows > (most := MAX_SIMULATED_CELLS // len(model.variables)):
        raise DataError(f"The page simulates at most {most:,} rows of a model as large as this one.")
    notes = ["These rows are simulated from the model that was on screen. They are not real data."]
    if model.graph.latent:
        notes.append("Latent variables have no column.")
    return _table(model.sample(rows, rng=seed)[observed], True, model, tuple(notes))


def _table(frame: pd.DataFrame, simulated: bool, model: CDN | MixedCDN, notes: tuple[str, ...]) -> Table:
    # A variable is continuous unless someone has said otherwise, so only its levels outrank the data.
    pairs = zip(suggest_columns(model, frame), infer_columns(frame), strict=True)
    guesses = tuple(matched if matched.levels else inferred for matched, inferred in pairs)
    return Table(
        frame, simulated, guesses, {label: _contents(cells) for label, cells in frame.items()}, notes
    )


def _contents(cells: pd.Series) -> Contents:
    checkpoint()
    distinct = cells.nunique()
    numeric = distinct > 0 and pd.api.types.is_numeric_dtype(cells)
    return Contents(
        levels_of(cells) if 2 <= distinct <= MOST_LEVELS else None,
        (float(cells.min()), float(cells.max())) if numeric else None,
        int(cells.isna().sum()),
    )
