"""A match's result in one cell: a score such as 2-1 (aet) or ½-½, sets, a letter, or the winner's name.

What stands in brackets (half time, a shoot-out) is ignored, so a match that went to penalties is a draw.
"""

import re
from collections.abc import Sequence

from cdn_core.formats.ranking.sheets import Sheet, folded

Scores = tuple[float, float]

_FIRST, _DRAWN, _SECOND = (1.0, 0.0), (0.5, 0.5), (0.0, 1.0)
_NUMBER = r"(\d*½|1/2|\d{1,9}(?:[.,]5)?)"
_SCORE = re.compile(rf"(?<![\d/]){_NUMBER} ?(?:[-‐‑‒–—−:x]|to) ?{_NUMBER}(?![\d/])")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_SHOOT_OUT = re.compile(
    r"^\d+ ?[-–:] ?\d+ pens?\b\.?,?(?= ?\d)|[,;]? \d+ ?[-–:] ?\d+ (?:on )?(?:pen\w*|p|i\.? ?e)\.?$"
)
_REMARK = re.compile(r"(?:a?et|ft|\d?ot|so|pens?|p|nv|ie|ap|awd|awarded|ret|final|afterextratime)?")
_CLOCK = re.compile(r"(?:[01]?\d|2[0-3]):[0-5][05]")
_UNPLAYED = re.compile(
    r"|na|nan|null|none|vs?|p|pp|ppd|tb[acd]|ns|bye|void|abd|aa|cc|wo|[01]f[01]f|unplayed|not(?:played|started)"
    r"|(?:match)?(?:postp|canc|aband|susp|sched|upcoming|timed|fixture|pending)\w*"
)
_FIRST_WORDS = {"h", "home", "homewin", "w", "win", "won", "1"}
_SECOND_WORDS = {"a", "away", "awaywin", "l", "loss", "lost", "2"}
_DRAW_WORDS = {"d", "x", "t", "draw", "drawn", "tie", "tied", "remis"}


def is_unplayed(cell: str) -> bool:
    """Whether a score or a status says that there is no result: empty, "-", "v", "P-P", "postponed", ..."""
    return cell != "=" and bool(_UNPLAYED.fullmatch(folded(cell)))


def read_results(sheet: Sheet, column: str, sides: Sequence[str]) -> list[Scores | None]:
    """Each row's scores, or None for a match that was not played. Any other cell makes its row bad."""
    cells = [cell.casefold() for cell in sheet.cells(column)]
    distinct = set(cells)
    scores = {cell: scores_in(cell) for cell in distinct}
    kick_offs = _kick_offs([cell for cell in distinct if scores[cell]])
    words = _words(distinct, sides)
    results: list[Scores | None] = []
    for line, cell, first, second in zip(sheet.lines, cells, *map(sheet.cells, sides), strict=True):
        by_name = {first.casefold(): _FIRST, second.casefold(): _SECOND}
        # A team may be called A or 1; among letters and numbers that is no name.
        result = by_name.get(cell) if cell and (len(cell) > 1 or not distinct <= {*words, ""}) else None
        result = result or scores[cell] or words.get(cell) or words.get(folded(cell))
        if result is None and not is_unplayed(cell):
            sheet.faults.add(line, f'"{column}" is "{cell[:40]}", not a result such as 2-1.')
        results.append(None if cell in kick_offs else result)
    return results


def scores_in(cell: str) -> Scores | None:
    """The two scores in a cell in lower case. Several, as in tennis, count as sets won.

    >>> [scores_in(cell) for cell in ("2–1 (aet)", "½-½", "4-3 pen. 1-1 a.e.t.", "6-4 3-6 7-6(5)", "2-jan")]
    [(2.0, 1.0), (0.5, 0.5), (1.0, 1.0), (2.0, 1.0), None]
    """
    bare = _SHOOT_OUT.sub("", _BRACKETS.sub(" ", cell[:200]).strip())
    found = [(_number(one), _number(other)) for one, other in _SCORE.findall(bare)]
    if not found or not _REMARK.fullmatch(folded(_SCORE.sub("", bare))):
        return None
    if len(found) == 1:
        return found[0]
    return float(sum(one > other for one, other in found)), float(sum(one < other for one, other in found))


def _number(text: str) -> float:
    return float(text.replace("1/2", ".5").replace("½", ".5").replace(",", "."))


def _kick_offs(cells: Sequence[str]) -> set[str]:
    """The cells such as 20:45 that stand for matches to come, where the real scores look otherwise."""
    clocks = set(filter(_CLOCK.fullmatch, cells))
    others = set(cells) - clocks
    high = sum(bool(re.search(r":\d\d", cell)) for cell in others)
    if 2 * high < len(others):
        return clocks
    return {cell for cell in clocks if cell.endswith(":00")}


def _words(cells: set[str], sides: Sequence[str]) -> dict[str, Scores]:
    """What letters, words and single numbers mean in this column."""
    words = dict.fromkeys(_FIRST_WORDS, _FIRST) | dict.fromkeys(_SECOND_WORDS, _SECOND)
    words |= dict.fromkeys([*_DRAW_WORDS, "=", "½", "1/2", "0.5", "0,5"], _DRAWN) | {"1.0": _FIRST}
    if "-1" in cells:
        words |= {"-1": _SECOND, "0": _DRAWN}
    elif "2" not in cells:
        words |= {"0": _SECOND, "0.0": _SECOND}
    # The sides' own headings come last, so that A is team A and not the away team, and W is White.
    for heading, result in zip(sides, (_FIRST, _SECOND), strict=True):
        end = re.sub("team|player|name|id$", "", folded(heading))
        words |= dict.fromkeys(filter(None, [folded(heading), end, f"{end}wins"]), result)
        if end in ("white", "black"):
            words[end[0]] = result
    return words
