"""Read a block of cells, copied from a spreadsheet, as the numbers of a table.

The numbers are at the bottom right of the block. Any rows above them and columns to their left must be
labels. Labels that name the table's levels put the numbers in their places, in whatever order they come.
"""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from cdn_core.errors import CDNError
from cdn_core.graphs.names import in_words
from cdn_core.types import Array
from explorer.shell.form import typed_number
from explorer.shell.typeset import counted

MAX_PASTE = 4_000_000
"""Characters in a block."""
_MAX_HEADER_ROWS = 3
_ROUNDED = 0.0101
"""How far from 1 rounded probabilities, such as three of 0.33, may sum."""
_TRUTH = {"true": "yes", "t": "yes", "y": "yes", "1": "yes", "false": "no", "f": "no", "n": "no", "0": "no"}

_Cells = list[list[str]]


@dataclass
class Pasted:
    """Numbers for some rows and columns of a table, and whatever should be said of how they were read."""

    rows: list[int]
    columns: list[int]
    numbers: Array
    remarks: list[str] = field(default_factory=list)


def read_block(text: str, levels: Mapping[str, Sequence[str]], cell: int, conditional: bool) -> Pasted:
    """The block as the whole table or, without labels, as the row of ``cell``, which is a flat index.

    ``levels`` has the table's variables in order; the last gives the columns. One column is enough for the
    ``conditional`` table of a binary variable.
    """
    *outer, last = levels
    width, height = len(levels[last]), math.prod(len(levels[name]) for name in outer)
    cells = _split(text)
    if not outer and _runs_down(cells, levels[last]):
        cells = [list(row) for row in zip(*cells[-width:], strict=True)]
    if height > 1 and (len(cells), len(cells[0])) == (1, width) and all(map(_is_number, cells[0])):
        return Pasted([cell // width], list(range(width)), _numbers(cells, 0, 0))
    top, refusal = len(cells) - height, None
    for count in (width, 1) if conditional and width == 2 else (width,):
        left = len(cells[0]) - count
        if _has_labels_around(cells, top, left, levels) and any(_is_number(row[left]) for row in cells[top:]):
            try:
                remarks: list[str] = []
                header = [row[left:] for row in cells[:top]]
                columns = _columns(header, last, levels[last])
                if not columns and count < width:
                    columns = [_lone_column(header, last, levels[last], cell % width)]
                    remarks.append(f"They were taken as the chances of {last} = {levels[last][columns[0]]}.")
                elif not columns and header:
                    remarks.append(
                        f"The headings are not the levels of {last}, so the columns were taken as they stand."
                    )
                rows = _rows(cells, top, left, {name: levels[name] for name in outer}, remarks)
                return Pasted(rows, columns or list(range(width)), _numbers(cells, top, left), remarks)
            except CDNError as error:
                refusal = refusal or error
    if refusal and not all(_is_number(cell) for row in cells for cell in row):
        raise refusal
    raise CDNError(_wrong_shape(cells, height, width, last))


def with_block(values: Array, pasted: Pasted, sums: str) -> Array:
    """A copy of ``values`` with the block in it. ``sums`` is what must sum to 1: "row", "table" or ""."""
    table, numbers = np.array(values).reshape(-1, values.shape[-1]), pasted.numbers
    if (numbers < 0).any():
        raise CDNError(f"The block holds {numbers.min():g}, but a table has no negative numbers.")
    if len(pasted.columns) < table.shape[1]:
        if (numbers > 1).any():
            raise CDNError(f"The block holds {numbers.max():g}, but a probability is at most 1, or 100%.")
        table[pasted.rows, 1 - pasted.columns[0]] = (1 - numbers[:, 0]).round(15)
    elif sums == "table" and numbers.size < table.size:
        raise CDNError("All the cells of this table sum to 1, so paste all of its rows at once.")
    elif sums:
        numbers = _normalised(numbers, sums, pasted.remarks)
    table[np.ix_(pasted.rows, pasted.columns)] = numbers
    return table.reshape(values.shape)


def _normalised(numbers: Array, sums: str, remarks: list[str]) -> Array:
    totals = numbers.sum(axis=1 if sums == "row" else None, keepdims=True)
    if np.allclose(totals / 100, 1, rtol=0, atol=_ROUNDED):
        numbers, totals = numbers / 100, totals / 100
        remarks.append("The numbers were read as percentages.")
    if (wrong := np.abs(totals.ravel() - 1) > _ROUNDED).any():
        what = f"Row {wrong.argmax() + 1} of the numbers" if sums == "row" else "The block"
        turned = sums == "row" and np.allclose(numbers.sum(axis=0), 1, rtol=0, atol=_ROUNDED)
        hint = " Its columns sum to 1, so transpose it first." if turned else ""
        raise CDNError(f"{what} sums to {totals.flat[wrong.argmax()]:.5g}, but must sum to 1.{hint}")
    if np.abs(totals - 1).max() > 1e-9:
        remarks.append("Rounded numbers were scaled to sum to 1.")
    return numbers / np.where(np.abs(totals - 1) > 1e-13, totals, 1.0)


def _split(text: str) -> _Cells:
    """Rows of equal length, without empty rows or columns. Spreadsheets set their cells apart by tabs."""
    if len(text) > MAX_PASTE:
        raise CDNError(f"The block is too large: the limit is {MAX_PASTE:,} characters.")
    lines = [line for line in text.removeprefix("\ufeff").splitlines() if line.strip()]
    commas = any("," in line and re.search(r"\d\.\d|[^\W\d],|, |[%/]\d*,", line) for line in lines)
    mark = "\t" if "\t" in text else ";" if ";" in text else "," if commas else ""
    try:
        spaced = (re.sub(r"\s(?=[%/=])|(?<=[/=])\s", "", " ".join(line.split())).split() for line in lines)
        rows = [
            [cell.strip() for cell in row] for row in (csv.reader(lines, delimiter=mark) if mark else spaced)
        ]
    except csv.Error as error:
        raise CDNError(f"The block cannot be read as cells: {error}.") from None
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_PASTE:
        raise CDNError(f"The block is too large: the limit is {MAX_PASTE:,} cells.")
    rows = [row + [""] * (width - len(row)) for row in rows if any(row)]
    if not rows:
        raise CDNError("The block is empty.")
    return [list(row) for row in zip(*filter(any, zip(*rows, strict=True)), strict=True)]


def _is_number(cell: str) -> bool:
    try:
        typed_number(cell)
    except CDNError:
        return False
    return True


def _numbers(cells: _Cells, top: int, left: int) -> Array:
    numbers = np.empty((len(cells) - top, len(cells[0]) - left))
    for row, column in np.ndindex(numbers.shape):
        try:
            numbers[row, column] = typed_number(cells[top + row][left + column])
        except CDNError as error:
            raise CDNError(f"Row {top + row + 1}, column {left + column + 1} of the block: {error}") from None
    return numbers


def _level(label: str, levels: Sequence[str]) -> int | None:
    """The level that a label such as "yes", "Rain = yes", "P(Rain=yes | …)" or "TRUE" names."""
    if label in levels:
        return levels.index(label)
    names = [level.casefold() for level in levels]
    word = label.partition("|")[0].rpartition("=")[2].strip(" )").casefold()
    if word not in names and sorted(truths := [_TRUTH.get(name, name) for name in names]) == ["no", "yes"]:
        names, word = truths, _TRUTH.get(word, word)
    return names.index(word) if names.count(word) == 1 else None


def true_level(levels: Sequence[str]) -> int | None:
    """The place of the level that means yes, if the levels mean yes and no."""
    return _level("true", levels)


def _runs_down(cells: _Cells, levels: Sequence[str]) -> bool:
    """Whether the block lists one variable's levels down the page: a number a row, alone or by its name."""
    rows = cells[-len(levels) :]
    if len(rows) < len(levels) or not all(_is_number(row[-1]) for row in rows):
        return False
    if len(cells[0]) == 1:  # but a binary variable's one number may be headed by its level
        return len(cells) == len(levels) and not (len(levels) == 2 and cells[0][0] in levels)
    named = {_level(row[0], levels) for row in rows} == set(range(len(levels)))
    return named and len(cells[0]) == 2 and len(cells) <= len(levels) + 1


def _has_labels_around(cells: _Cells, top: int, left: int, levels: Mapping[str, Sequence[str]]) -> bool:
    """Whether the first ``top`` rows and ``left`` columns can be labels: a number there must name a level."""
    *outer, last = levels.values()
    if not (0 <= top <= _MAX_HEADER_ROWS and 0 <= left <= max(len(outer), 1)):
        return False

    def are_labels(line: Sequence[str], choices: Sequence[Sequence[str]]) -> bool:
        numbers = {cell for cell in line if _is_number(cell)}
        distinct = {cell for cell in line if cell}
        return not numbers or any(
            None not in (found := {_level(cell, own) for cell in distinct})
            and len(found) >= min(len(own), len(line))
            for own in choices
        )

    above = all(are_labels(row[left:], [last]) for row in cells[:top])
    parents = outer if left == len(outer) else []
    return above and all(are_labels([row[column] for row in cells[top:]], parents) for column in range(left))


def _columns(header: _Cells, name: str, levels: Sequence[str]) -> list[int] | None:
    """The level of each column, if a row of the header names them."""
    for labels in reversed(header):
        # A variable called F or N does not stand for "false" or "no".
        found = [None if label == name not in levels else _level(label, levels) for label in labels]
        if len(known := [k for k in dict.fromkeys(found) if k is not None]) == len(found):
            return known
        if known:
            raise CDNError(f"The columns are headed {_listed(labels)}, but {name} has {_listed(levels)}.")
    return None


def _lone_column(header: _Cells, name: str, levels: Sequence[str], focused: int) -> int:
    """The level of one column that names none. Textbooks head the chances that A is true with P(A)."""
    heading = re.compile(rf"(?i)(pr?\s*\()?\s*{re.escape(name)}\s*([|)].*)?")
    true = true_level(levels)
    return true if true is not None and any(heading.fullmatch(label) for (label,) in header) else focused


def _rows(
    cells: _Cells, top: int, left: int, levels: Mapping[str, Sequence[str]], remarks: list[str]
) -> list[int]:
    """The table's row for each row of numbers."""
    labels, as_they_stand = [row[:left] for row in cells[top:]], list(range(len(cells) - top))
    if not left or not levels:
        return as_they_stand
    for above, row in pairwise(labels):  # a merged cell is copied as its text and then blanks
        row[:] = [cell or same for cell, same in zip(row, above, strict=True)]
    if left == 1 < len(levels):  # such as "no, yes" or "A = no, B = yes"
        labels = [[part.strip() for part in row[0].split(",")] for row in labels]
    names, spelled = list(levels), {name.casefold(): name for name in levels}
    for titles in (*(row[:left] for row in cells[:top]), [label.partition("=")[0] for label in labels[0]]):
        titled = [spelled.get(title.strip().casefold(), "") for title in titles]
        names = titled if sorted(titled) == sorted(levels) else names
    found = [
        {name: _level(label, levels[name]) for name, label in zip(names, row, strict=False)} for row in labels
    ]
    if all(k is None for place in found for k in place.values()):
        remarks.append("The labels are not the table's levels, so the rows were taken as they stand.")
        return as_they_stand
    rows: dict[int, None] = {}
    for row, place in zip(labels, found, strict=True):
        indices = [k for name in levels if (k := place.get(name)) is not None]
        if not len(row) == len(indices) == len(levels):
            raise CDNError(f"The row {_listed(row)} does not name a level of each of {in_words(names)}.")
        if (index := int(np.ravel_multi_index(indices, list(map(len, levels.values()))))) in rows:
            raise CDNError(f"The row {_listed(row)} is in the block twice.")
        rows[index] = None
    return list(rows)


def _wrong_shape(cells: _Cells, height: int, width: int, last: str) -> str:
    def shape(rows: int, columns: int) -> str:
        return f"{counted(rows, 'row')} and {counted(columns, 'column')}"

    numeric = [count for row in cells if (count := sum(map(_is_number, row)))]
    got = (len(numeric), max(numeric, default=0))
    hint = " Transpose it first." if got == (width, height) != (height, width) else ""
    return (
        f"The block has {shape(*got)} of numbers, but the table has {shape(height, width)}, "
        f"a column for each level of {last}.{hint}"
    )


def _listed(labels: Sequence[str]) -> str:
    return in_words([f"“{label[:40]}”" for label in labels])
