"""From an xlsx workbook to rows of text cells, as its CSV would have them, with merged cells filled in."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cdn_core.errors import DataError, FormatError
from cdn_core.formats.limits import MAX_CELLS, MAX_COLUMNS, check_size
from cdn_core.formats.tabular.cells import Rows
from cdn_core.formats.tabular.values import unambiguous
from cdn_core.progress import checkpoint

_SHEET_ROWS = 1_048_576
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_PERCENT = re.compile(r"[0#?] ?%")


class Merge(NamedTuple):
    """A block of merged cells, by its first and last column and line, counted from 1."""

    left: int
    top: int
    right: int
    bottom: int


def sheet_rows(
    data: bytes, sheet: str | None, limit: int, max_columns: int, notes: list[str]
) -> tuple[Rows, list[Merge]]:
    """The rows of one sheet of an xlsx workbook: by default the longest. Also its merged cells."""
    import openpyxl  # slow to import, and only workbooks need it

    try:
        _check_workbook(data, limit)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        pages = [page for page in book.worksheets if page.title == sheet or sheet is None]
        if not pages:
            raise DataError(f"There is no sheet {sheet!r}; the sheets are {', '.join(book.sheetnames)}.")
        pages = [page for page in pages if page.sheet_state == "visible"] or pages
        check_size("The workbook", len(pages), 100, "sheets")
        budget = iter(range(MAX_CELLS))
        filled = {page.title: rows for page in pages if (rows := Rows.of(_page_rows(page, budget)))}
        title = max(filled, key=lambda title: len(filled[title]), default="")
        merges = _merges(data, book[title]) if title else []
    except (DataError, FormatError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise FormatError(
            f"This is not a readable .xlsx workbook ({error}). Save it again, or as CSV."
        ) from error
    if len(filled) > 1:
        notes.append(f"The workbook has {len(filled)} sheets with data; the longest, {title!r}, was read.")
    rows = filled.get(title, Rows.of([]))
    width = int(rows.widths.max(initial=0))  # a sheet does not store the empty cells that end a row
    check_size("The table", width * len(rows), MAX_CELLS, "cells")
    rows = Rows.of(((line, cells + [""] * (width - len(cells))) for line, cells in rows), max_columns)
    last = int(rows.lines.max(initial=0))
    merges = [
        block._replace(right=min(block.right, width), bottom=min(block.bottom, last)) for block in merges
    ]
    merged = sum(max(m.right - m.left + 1, 0) * max(m.bottom - m.top + 1, 0) for m in merges)
    check_size("The table", merged, MAX_CELLS, "cells")
    fill_merged(rows, merges, across=False)
    return rows, merges


def _check_workbook(data: bytes, limit: int) -> None:
    """Refuse what is too large before openpyxl parses it. It builds a whole row before it hands that over."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        check_size("The workbook, unpacked,", sum(part.file_size for part in parts), limit, "bytes")
        for part in parts:
            for row in archive.read(part).split(b"row>") if "worksheets/" in part.filename else ():
                if len(row) > MAX_COLUMNS:
                    check_size("A row", sum(map(row.count, (b"<c ", b"<c>", b"<c/"))), MAX_COLUMNS, "columns")


def _page_rows(page: Any, budget: Iterator[int]) -> Iterator[tuple[int, list[str]]]:
    """A sheet's rows. Empty cells take no room in the file, so all sheets draw on one budget of cells."""
    page.reset_dimensions()  # the size that a sheet declares is often wrong
    for line, values in enumerate(page.iter_rows(), start=1):
        check_size("The sheet", line, _SHEET_ROWS, "rows")
        if next(islice(budget, max(len(values) - 1, 0), None), None) is None:
            raise FormatError(f"The workbook is too large: the limit is {MAX_CELLS:,} cells.")
        yield line, [_cell_text(value) for value in values]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "")  # how Excel stores a carriage return
    if type(value) in (int, float) and _PERCENT.search(cell.number_format):
        return unambiguous(float(Decimal(repr(value)) * 100)) + "%"
    if isinstance(value, float):
        return unambiguous(value)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _merges(data: bytes, page: Any) -> list[Merge]:
    """A sheet that openpyxl streams does not list its merged cells, so they are found in its XML."""
    from openpyxl.utils.cell import range_boundaries

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        blocks = _MERGED.findall(archive.read(page._worksheet_path))
    return [Merge(*range_boundaries(block.decode())) for block in blocks]


def fill_merged(rows: Rows, merges: Iterable[Merge], across: bool) -> None:
    """Copy each block's value down its first column, or from there ``across``, in these rows.

    Only rows of data are filled across: a title that spans the table must not become its header.
    """
    for left, top, right, bottom in merges:
        checkpoint()
        first, end = np.searchsorted(rows.lines, (top, bottom + 1))
        if first == end or left > (width := rows.widths[first]):
            continue
        places = rows.starts[first:end] + left - 1
        if across:
            rows.cells[places[:, None] + np.arange(min(right, width) - left + 1)] = rows.cells[places, None]
        elif rows.lines[first] == top:
            rows.cells[places] = rows.cells[places[0]]
