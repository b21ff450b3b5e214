"""A column of dates as people write them: year first, day first, month first, or with the month's name.

The order of day and month is settled once for the whole column, by the cells that can be read only one way.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from dateutil import parser

from cdn_core.fitting.record_columns import is_date
from cdn_core.progress import checkpoint

_YEAR_LAST = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d")
_ZONE_NAME = re.compile(r"(?<=\d)( ?[AP]M)? (?![AP]M$)[A-Z]{2,5}(?:[-+][\d:]+)?$")
_AS_WRITTEN = re.compile(r"\d{4}-\d\d-\d\d|\d[-.]\d\d?[-.]\d\d$")  # in that form already, or a version
_MAX_REWRITTEN = 20_000
_START = datetime(2000, 1, 1)


class Dates(NamedTuple):
    """Each cell's moment, or None where it is no date.

    ``day_first`` is the order in which cells such as 03/04/2024 were read. If no cell shows that order, and
    it was not given, then ``other`` holds the moments under the opposite one.
    """

    moments: list[datetime | None]
    day_first: bool
    other: list[datetime | None] | None = None


def read_dates(cells: Sequence[str], day_first: bool | None = None) -> Dates:
    """Read a column of dates, with or without times. Dates with points, as in 3.4.2024, have the day first.

    Examples
    --------
    >>> [str(moment.date()) for moment in read_dates(["03/04/2024", "25/04/24", "1 May 2024"]).moments]
    ['2024-04-03', '2024-04-25', '2024-05-01']
    >>> read_dates(["03/04/2024"]).other
    [datetime.datetime(2024, 3, 4, 0, 0)]
    """
    distinct = dict.fromkeys(cells)
    shown = _shown_order(distinct) if day_first is None else day_first

    def moments(order: bool) -> list[datetime | None]:
        found = {cell: _moment(cell.strip(), order) for cell in distinct}
        return [found[cell] for cell in cells]

    if shown is not None:
        return Dates(moments(shown), shown)
    first, other = moments(True), moments(False)
    return Dates(first, True, None if first == other else other)


def iso_dates(column: str, cells: Sequence[str], notes: list[str]) -> dict[str, str] | None:
    """Each of a column's distinct cells as year-month-day, if all are dates and can be read only one way."""
    if len(cells) > _MAX_REWRITTEN or not all(
        is_date(cell) and not _AS_WRITTEN.match(cell) for cell in cells
    ):
        return None
    dates = read_dates(cells)
    if None in dates.moments:
        return None
    if dates.other:
        notes.append(
            f"Column {column!r} does not show whether day or month comes first; it was kept as written."
        )
        return None
    return {cell: str(m).removesuffix(" 00:00:00") for cell, m in zip(cells, dates.moments, strict=True)}


def _shown_order(cells: Iterable[str]) -> bool | None:
    matches = [match for cell in cells if (match := _YEAR_LAST.match(cell.strip()))]
    votes = sum((int(match[1]) > 12) - (int(match[2]) > 12) for match in matches)
    return votes > 0 if votes else all("." in match[0] for match in matches) or None


def _moment(cell: str, day_first: bool) -> datetime | None:
    checkpoint()
    year_last = _YEAR_LAST.match(cell)
    if not (is_date(cell) or re.fullmatch(r"(?:19|20)\d{6}", cell)):
        return None
    if year_last and int(year_last[2 if day_first else 1]) > 12:
        return None  # the parser would swap day and month for this cell alone
    try:
        moment = parser.parse(
            _ZONE_NAME.sub(r"\1", cell), default=_START, dayfirst=day_first and bool(year_last)
        )
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
