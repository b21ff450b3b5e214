"""Numbers as people write them: decimal points or commas, grouped thousands, a unit sign, or missing."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple, TypeAlias

from cdn_core.interruption import checkpoint

Decimal: TypeAlias = Literal[".", ","]

MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#na", "\\n"})
"""In any column, in any case."""
MISSING_NUMBER = MISSING | {
    *("none", "missing", "nil", ".", "..", "-", "--", "–", "—", "-nan"),
    *("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
}
"""Among numbers only: elsewhere "none" is a level."""

_GROUPING = " \u00a0\u202f\u2009'’"
_UNIT = "[%$€£¥]"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+−–]?)(?P<before>{_UNIT}?)\s?(?P<inner>-?)(?P<digits>[\d.,][\d.,{_GROUPING}]*?)"
    rf"(?P<exponent>[eE][-+−]?\d+)?\s?(?P<after>{_UNIT}?)"
)
_FORMS = {
    mark: re.compile(
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+|[1-9]\d?(?:{re.escape(other)}\d\d)+[{other}]\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+"
    )
    for mark, other in (".,", ",.")
}
_INFINITE = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
_DEBIT = re.compile(r"\(([^-+()]+)\)|([^-+()]+)-")  # negatives as accountants write them
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_USUAL = re.compile(r"-?\d{1,40}(?:[.,]\d{1,40})?")
_LONGEST = 100


class Number(NamedTuple):
    """A cell's value under each decimal mark, or None where that reading is impossible."""

    with_point: float | None
    with_comma: float | None
    unit: str

    @property
    def proves(self) -> Decimal | None:
        """The decimal mark, if only one can be meant."""
        return "," if self.with_point is None else "." if self.with_comma is None else None


def read_number(cell: str) -> Number | None:
    """The readings of a cell, or None if it is no number.

    Examples
    --------
    >>> read_number("1,234")
    Number(with_point=1234.0, with_comma=1.234, unit='')
    """
    checkpoint()
    if _INFINITE.fullmatch(cell):
        return Number(float(cell), float(cell), "")
    if len(cell) > _LONGEST:
        return None
    cell = cell.translate(_FULL_WIDTH)
    if debit := _DEBIT.fullmatch(cell):
        cell = "-" + (debit[1] or debit[2])
    match = _WRITTEN.fullmatch(cell)
    if not match:
        return None
    sign = "-" if match["sign"] not in ("", "+") or match["inner"] else ""
    exponent = (match["exponent"] or "").replace("−", "-")
    with_point, with_comma = (
        float(sign + re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".") + exponent)
        if form.fullmatch(match["digits"]) and not (exponent and re.search(rf"[^\d{mark}]", match["digits"]))
        else None
        for mark, form in _FORMS.items()
    )
    if with_point is None and with_comma is None:
        return None
    return Number(with_point, with_comma, match["before"] + match["after"])


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return bool(_USUAL.fullmatch(cell)) or read_number(cell) is not None


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a missing one."""
    return cell.lower() not in MISSING_NUMBER and not is_number(cell)


def unambiguous(value: float) -> str:
    """A number's exact digits, in a form that cannot be taken for grouped thousands."""
    text = repr(value).removesuffix(".0")
    return text + "0" if re.search(r"\.\d{3}$", text) else text
