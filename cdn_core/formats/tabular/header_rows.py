"""Headers of more than one row, as survey programs export them and as people group columns in a sheet."""

import re
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from cdn_core.formats.tabular.cells import Row, Rows
from cdn_core.formats.tabular.values import is_number, is_text

_MAX_TITLE_ROWS, _SAMPLE = 10, 50
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_QUALTRICS = {("StartDate", "Start Date"), ("ResponseId", "Response ID"), ("V1", "ResponseID")}
_PLAIN_ANSWER = ("Response", "Open-Ended Response")
_FORMS_START = re.compile(
    "Timestamp|Zeitstempel|Horodateur|Marca temporal|Carimbo de data/hora|Tijdstempel"
    "|Informazioni cronologiche|Start time|Respondent ?ID"
)


class Header(NamedTuple):
    """The rows under one header row. ``questions`` holds the full wording of the headings that are codes."""

    rows: Rows
    questions: dict[str, str]
    is_survey: bool


def with_one_header(rows: Rows, notes: list[str]) -> Header | None:
    """The table with its header rows joined; None if it is no survey's export and has no such header."""
    first = rows[0]
    second = rows[1].cells if len(rows) > 1 else []
    has_ids = len(rows) > 2 and any(map(_IMPORT_ID.match, rows[2].cells))
    if has_ids or _QUALTRICS & set(zip(first.cells, second, strict=False)):
        notes.append(f"This is a Qualtrics export: its first {3 if has_ids else 2} rows are the header.")
        pairs = zip_longest(first.cells, second[: len(first.cells)], fillvalue="")
        # The older layout heads its own records V1, V2, ...
        names = _numbered([(re.fullmatch(r"V\d+", code) and text) or code for code, text in pairs], notes)
        questions = {name: " ".join(text.split()) for name, text in zip(names, second, strict=False) if text}
        return Header(rows.only(np.s_[2 + has_ids :]).under(Row(first.line, names)), questions, True)
    is_survey = any(map(_FORMS_START.fullmatch, first.cells[:2]))
    is_monkey = first.cells[0].startswith("Respondent") and second[:1] == [""]
    if (is_survey and is_monkey) or (second[:1] == [""] and set(_PLAIN_ANSWER) & set(second)):
        notes.append("This is a SurveyMonkey export: its first 2 rows are the header.")
        _fill_ticks(rows, notes)
        return Header(_joined(rows, 0, notes), {}, True)
    for index in range(min(len(rows) - 2, _MAX_TITLE_ROWS)):
        if _groups_columns(rows, index):
            notes.append(f"Lines {rows[index].line} and {rows[index + 1].line} were joined into one header.")
            return Header(_joined(rows, index, notes), {}, False)
        if any(map(is_number, rows[index + 1].cells)):
            break
    asks = any("?" in cell or len(cell.split()) > 3 for cell in first.cells)  # a logger has timestamps too
    if is_survey and asks and len(first.cells) >= len(second):
        return Header(rows.only(np.s_[1:]).under(Row(first.line, _numbered(first.cells, notes))), {}, True)
    return None


def _fill_ticks(rows: Rows, notes: list[str]) -> None:
    """A tick box has a column that holds its own label or nothing. Nothing means no, if another is ticked."""
    top, labels, body = rows[0].cells, rows[1].cells, rows.only(np.s_[2:])
    if not len(body) or (body.widths < len(labels)).any():
        return
    boxes: dict[int, list[int]] = {}
    question = 0
    for place, (heading, label) in enumerate(zip(top, labels, strict=False)):
        question = place if heading else question
        if label and set(body.column(place)) - {""} == {label}:
            boxes.setdefault(question, []).append(place)
    if groups := [places for places in boxes.values() if len(places) > 1]:
        notes.append("Tick boxes were read as true or false, and as missing where none at all was ticked.")
    for places in groups:
        cells = np.add.outer(body.starts, places).astype(int)
        ticked = body.cells[cells] != ""
        body.cells[cells] = np.where(ticked, "True", np.where(ticked.any(axis=1), "False", "")[:, None])


def _groups_columns(rows: Rows, index: int) -> bool:
    """Whether a row names groups of columns, and the next the columns in them but is no header by itself."""
    top, below = rows[index], rows[index + 1]
    if below.line != top.line + 1 or len(top.cells) != len(below.cells) or sum(map(bool, top.cells)) < 2:
        return False
    start = next(place for place, cell in enumerate(top.cells) if cell)
    spanned = [i for i in range(start, len(top.cells)) if below.cells[i] and not top.cells[i]]
    if not spanned or any(map(is_number, top.cells + below.cells)):
        return False
    names = list(filter(None, below.cells))
    lacking = any(own in ("", group) for group, own in zip(top.cells, below.cells, strict=True) if group)
    body = rows.only(np.s_[index + 2 : index + 2 + _SAMPLE])
    over_numbers = any(is_text(below.cells[i]) and any(map(is_number, body.column(i))) for i in spanned)
    return over_numbers and (lacking or len(set(names)) < len(names))


def _joined(rows: Rows, index: int, notes: list[str]) -> Rows:
    top, below = rows[index], rows[index + 1].cells
    names, group = [], ""
    for place in range(max(len(top.cells), len(below))):
        own, part = "".join(top.cells[place : place + 1]), "".join(below[place : place + 1])
        group = own or group
        if part in ("", own, *_PLAIN_ANSWER):
            names.append(group if part else own)
        else:
            names.append(f"{group} [{part}]" if group else part)
    return rows.only(np.s_[index + 2 :]).under(Row(top.line, _numbered(names, notes)))


def _numbered(headings: list[str], notes: list[str]) -> list[str]:
    """A form may ask the same thing twice, as on two of its branches."""
    seen: Counter[str] = Counter()
    names = []
    for heading in (" ".join(cell.split()) for cell in headings):
        seen[heading] += 1
        names.append(f"{heading} ({seen[heading]})" if heading and seen[heading] > 1 else heading)
    if repeated := [heading for heading, count in seen.items() if heading and count > 1]:
        notes.append(f"Repeated headings, such as {repeated[0][:60]!r}, were numbered.")
    return names
