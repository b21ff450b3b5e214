"""A table in the server's memory, uploaded or simulated, and the visitor's corrections to its columns."""

import csv
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from cdn_core.editing.editor import AnyModel
from cdn_core.errors import DataError
from cdn_core.fitting.columns import (
    MAX_LEVELS,
    MAX_NUMERIC_LEVELS,
    Column,
    continuous_column,
    infer_columns,
    levels_of,
)
from cdn_core.fitting.level_order import off_scale
from cdn_core.fitting.matching import adapted_columns, match_columns
from cdn_core.fitting.short_names import short_names
from cdn_core.formats.limits import decode
from cdn_core.formats.model_file import from_json
from cdn_core.formats.tables import read_table
from cdn_core.formats.tabular.values import is_text
from cdn_core.progress import checkpoint
from cdn_core.types import Progress
from explorer.state.page_limits import MAX_VARIABLES

MAX_SIMULATED_CELLS = 3_000_000


@dataclass(frozen=True)
class Contents:
    """What a column holds. ``levels`` are those that it would have as an ordinal one, if it can be."""

    levels: tuple[str, ...] | None
    span: tuple[float, float] | None
    missing: int
    name: str
    """What its variable is called, unless the visitor says otherwise."""
    question: str
    """The wording behind a heading that is a code."""


@dataclass(frozen=True, eq=False)
class Table:
    """The rows, with the first guess at each column."""

    frame: pd.DataFrame
    simulated: bool
    guesses: tuple[Column, ...]
    contents: Mapping[Hashable, Contents]
    notes: tuple[str, ...]


def table_of(model: AnyModel, content: bytes, name: str, progress: Progress, **options: Any) -> Table:
    """Read a table, with `read_table`'s options; or, given a ``seed`` and ``rows``, sample a model file.

    A column that matches an ordinal variable of ``model`` takes its order of levels.
    """
    if "seed" in options:
        return _simulated(from_json(decode(content)).model, **options)
    frame = read_table(content, name, max_columns=MAX_VARIABLES, **options)
    del frame.attrs["lines"]  # larger than many a table, and not used here
    progress(0.8, "Looking at the columns")
    return _table(frame, False, model, frame.attrs["notes"])


def _simulated(model: AnyModel, rows: int, seed: int) -> Table:
    """Draw rows of the model's observed variables."""
    observed = list(model.graph.observed)
    if not observed:
        raise DataError("There is nothing to simulate: draw a model with an observed variable first.")
    if rows > (most := MAX_SIMULATED_CELLS // len(model.variables)):
        raise DataError(f"The page simulates at most {most:,} rows of a model as large as this one.")
    notes = ["These rows are simulated from the model that was on screen. They are not real data."]
    if model.graph.latent:
        notes.append("Latent variables have no column.")
    if model.graph.selected:
        notes.append("The rows are of the whole population, not only of those that are selected.")
    return _table(model.sample(rows, rng=seed)[observed], True, model, tuple(notes))


def _table(frame: pd.DataFrame, simulated: bool, model: AnyModel, notes: tuple[str, ...]) -> Table:
    # A variable is continuous unless someone has said otherwise, so only its levels outrank the data.
    inferred = infer_columns(frame)
    pairs = zip(adapted_columns(model, frame, inferred), inferred, strict=True)
    guesses = tuple(matched if matched.levels else own for matched, own in pairs)
    guesses = tuple(
        _as_days(frame, guess) if guess.problem.startswith("holds dates") else guess for guess in guesses
    )
    names, questions = short_names(frame.columns), frame.attrs.get("questions", {})
    contents = {
        label: _contents(cells, names[label], questions.get(label, "")) for label, cells in frame.items()
    }
    return Table(frame, simulated, guesses, contents, notes)


def _as_days(frame: pd.DataFrame, guess: Column) -> Column:
    """Turn a column of many dates into the days since the first, so that it can be put back."""
    cells = frame[guess.source]
    if pd.api.types.is_numeric_dtype(cells) or cells.nunique() <= MAX_NUMERIC_LEVELS:
        return guess
    moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if moments.count() < cells.count():
        return guess
    start = moments.min().normalize()
    days = frame[guess.source] = (moments - start) / pd.Timedelta(days=1)
    reason = f"holds dates, here as days since {start:%Y-%m-%d}"
    return replace(continuous_column(guess.source, days), variable=None, problem=reason, optional=True)


def missing_values(text: str) -> list[str]:
    """The entries of the field "Also missing", parted by semicolons or else commas. Numbers need only blanks.

    >>> missing_values("Don't know, -99 -98")
    ["Don't know", '-99', '-98']
    """
    entries = next(
        csv.reader([text[:10_000]], delimiter=";" if ";" in text else ",", skipinitialspace=True), []
    )
    return [
        value
        for entry in entries
        for value in ([entry.strip()] if any(map(is_text, entry.split())) else entry.split())
    ]


def missing_text(values: Sequence[str]) -> str:
    """The text from which `missing_values` gives these."""
    if not any("," in value or ";" in value for value in values):
        return ", ".join(values)
    return " ".join(f'"{value}";' if ";" in value else f"{value};" for value in values)


def _contents(cells: pd.Series, name: str, question: str) -> Contents:
    checkpoint()
    distinct = cells.nunique()
    numeric = distinct > 0 and pd.api.types.is_numeric_dtype(cells)
    return Contents(
        levels_of(cells) if 2 <= distinct <= MAX_LEVELS else None,
        (float(cells.min()), float(cells.max())) if numeric else None,
        int(cells.isna().sum()),
        name,
        "" if question == cells.name else question,
    )


@dataclass(frozen=True)
class Corrections:
    """By column: its levels (None for continuous), its variable (None to leave it out), and the distinct
    values that it had when its levels were set. ``kinds`` holds "ordinal", "unordered", or "plain" for
    numbers with no support and no wild cells. All of it is JSON, for the browser to keep.
    """

    levels: Mapping[Hashable, Sequence[str] | None] = field(default_factory=dict)
    variables: Mapping[Hashable, str | None] = field(default_factory=dict)
    values: Mapping[Hashable, list[str]] = field(default_factory=dict)
    kinds: Mapping[Hashable, str] = field(default_factory=dict)

    def carried_to(self, table: Table) -> "Corrections":
        """These for a new reading of the file. A column keeps its levels while it has the same values.

        Guessed levels are kept too, since a later guess would follow whatever model is then on screen.
        """
        values = {label: list(contents.levels or ()) for label, contents in table.contents.items()}
        kept = {
            label: levels for label, levels in self.levels.items() if self.values[label] == values.get(label)
        }
        variables = {label: name for label, name in self.variables.items() if label in values}
        kinds = {label: kind for label, kind in self.kinds.items() if label in kept}
        return Corrections(
            {guess.source: guess.levels for guess in table.guesses} | kept, variables, values, kinds
        )

    def typed(self, source: Hashable, levels: tuple[str, ...] | None, kind: str = "") -> "Corrections":
        """Give a column these levels, which are in order unless its ``kind`` says otherwise."""
        kinds = {**self.kinds, source: kind or ("ordinal" if levels else "continuous")}
        return replace(self, levels={**self.levels, source: levels}, kinds=kinds)

    def matched(self, source: Hashable, variable: str | None) -> "Corrections":
        """Give a column this variable, which any other column gives up."""
        others = {label: name for label, name in self.variables.items() if name is None or name != variable}
        return replace(self, variables={**others, source: variable})

    def applied(
        self, guesses: Sequence[Column], drawn: Sequence[str], unordered: Collection[str] = ()
    ) -> tuple[Column, ...]:
        """The columns as they stand, no two with the same variable.

        One that the visitor has not matched takes the ``drawn`` variable of its name, or else is a new one.
        Identifiers and the like become new ones only when the visitor puts them back.
        """
        chosen = set(self.variables.values())
        variables, names = dict(self.variables), short_names(str(guess.source) for guess in guesses)
        matched = match_columns(guesses, [name for name in drawn if name not in chosen])
        chosen |= {column.variable for column in matched}
        for column in matched:
            if column.source not in variables and (column.optional or not column.problem):
                own = names[str(column.source)]
                variables[column.source] = column.variable or (
                    None if own in chosen or column.problem else own
                )
        return tuple(self._corrected(guess, variables.get(guess.source), unordered) for guess in guesses)

    def _corrected(self, guess: Column, variable: str | None, unordered: Collection[str]) -> Column:
        kind = self.kinds.get(guess.source)
        beside = tuple(dict.fromkeys((*guess.off_scale, *off_scale(self.values.get(guess.source, ())))))
        if kind == "plain":
            guess = replace(guess, support=None, wild=(), off_scale=())
        levels = tuple(self.levels.get(guess.source, guess.levels) or ()) or None
        return replace(
            guess,
            variable=variable,
            levels=levels,
            ordered=kind != "unordered" if kind else guess.ordered and variable not in unordered,
            off_scale=beside if levels else guess.off_scale,
        )
