"""Write a table for a spreadsheet, which would run any cell that begins like a formula."""

import re

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def to_csv(frame: pd.DataFrame) -> str:
    """The table as CSV with exact numbers. Text that could be taken for a formula gets a leading apostrophe.

    Examples
    --------
    >>> to_csv(pd.DataFrame({"=1+1": [-0.5]}))
    "'=1+1\\n-0.5\\n"
    """
    safe = frame.copy()
    for place, (_, cells) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(cells):
            safe.isetitem(place, cells.astype(object).map(_as_text))
    return safe.to_csv(
        index=False, header=[_as_text(str(name)) for name in frame.columns], lineterminator="\n"
    )


def unguarded(cell: str) -> str:
    """A cell without the leading apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # Where the delimiter is a semicolon or a tab, a spreadsheet starts a new cell after one.
    cell = re.sub(r"(?<=[;\t\r\n])(?=[=+\-@])", "'", cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
