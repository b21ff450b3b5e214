"""A file's rows of text cells, held in flat arrays: a list for each row would take ten times the room."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cdn_core.formats.limits import MAX_CELLS, MAX_COLUMNS, check_size
from cdn_core.interruption import checkpoint
from cdn_core.types import Array

_BATCH = 50_000


class Row(NamedTuple):
    """A row that is not empty; its cells are stripped of padding."""

    line: int
    cells: list[str]


@dataclass(frozen=True, eq=False)
class Rows:
    """Row i is on line ``lines[i]``, and has ``widths[i]`` of the ``cells``, from ``starts[i]`` on."""

    cells: Array
    lines: Array
    starts: Array
    widths: Array

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, list[str]]], max_columns: int = MAX_COLUMNS) -> Rows:
        """Collect the rows that are not empty, and refuse them as soon as they pass a limit."""
        batches, lines, widths = [], array("i"), array("i")
        batch: list[str] = []
        count, due = 0, _BATCH
        for line, cells in numbered:
            if len(cells) > max_columns:
                check_size(f"Line {line}", len(cells), MAX_COLUMNS, "columns")
                # Empty columns and one of row numbers may yet be left out.
                check_size(f"Line {line}", sum(map(bool, map(str.strip, cells))) - 1, max_columns, "columns")
            if any(stripped := list(map(str.strip, cells))):
                batch += stripped
                lines.append(line)
                widths.append(len(cells))
            if (count := count + (len(cells) or 1)) > due:
                checkpoint()
                check_size("The table", count, MAX_CELLS, "cells")
                batches.append(_shared(batch))
                batch, due = [], min(count + _BATCH, MAX_CELLS)
        starts = np.cumsum(widths, dtype=np.int32) - widths
        return cls(np.concatenate([*batches, _shared(batch)]), np.asarray(lines), starts, np.asarray(widths))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: int) -> Row:
        start = self.starts[index]
        return Row(int(self.lines[index]), self.cells[start : start + self.widths[index]].tolist())

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def only(self, chosen: slice | Array) -> Rows:
        """The rows in a slice, a mask or an array of indices."""
        return Rows(self.cells, self.lines[chosen], self.starts[chosen], self.widths[chosen])

    def under(self, row: Row) -> Rows:
        """These rows, after one more."""
        return Rows(
            np.append(self.cells, _shared(row.cells)),
            np.append(row.line, self.lines),
            np.append(len(self.cells), self.starts),
            np.append(len(row.cells), self.widths),
        )

    def column(self, place: int) -> Array:
        """Each row's cell at this place; it is empty where a row is too short."""
        checkpoint()
        cells = self.cells.take(self.starts + place, mode="clip")
        cells[self.widths <= place] = ""
        return cells

    def equal_to(self, cells: list[str]) -> Array:
        """A mask of the rows that have exactly these cells."""
        same = np.flatnonzero(self.widths == len(cells))
        for place, cell in enumerate(cells):
            same = same[self.only(same).column(place) == cell]
        return np.bincount(same, minlength=len(self)) > 0


def _shared(cells: list[str]) -> Array:
    """The cells as an array, in which equal ones are one object."""
    first: dict[str, str] = {}
    return np.fromiter(map(first.setdefault, cells, cells), object, len(cells))
