"""The course: the bundled lessons by unit, a student's progress through them, and where to go on."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from explorer.lessons.lesson_file import headings
from explorer.lessons.student_record import Stored, count_done, work_in

NO_UNIT = "More lessons"
LAST_LESSON = "lesson-last"
"""The name in storage of the key of the bundled lesson that was open last."""


class Progress(NamedTuple):
    """How many of a lesson's questions are ``done``, rightly or not, of those ``asked``."""

    done: int
    asked: int
    begun: bool

    @property
    def finished(self) -> bool:
        """Whether it asks something, and all is done."""
        return 0 < self.asked == self.done


def progress_in(stored: Stored, name: str, asking: Sequence[str]) -> Progress:
    """The progress in the lesson whose work is kept under ``name``."""
    return Progress(count_done(stored, name, asking), len(asking), bool(work_in(stored, name)))


@cache
def units() -> dict[str, list[str]]:
    """The keys of each unit's lessons. Units are in the order of their first lessons, and `NO_UNIT` last."""
    found: dict[str, list[str]] = {}
    for key, heading in sorted(headings().items(), key=lambda item: not item[1].unit):
        found.setdefault(heading.unit or NO_UNIT, []).append(key)
    return found


def course_order() -> list[str]:
    """The key of every lesson, unit by unit."""
    return [key for keys in units().values() for key in keys]


def lesson_to_continue(stored: Stored) -> str | None:
    """The first unfinished lesson from the one that was open last, going round. None if all are finished."""
    order, last = course_order(), stored.get(LAST_LESSON)
    start = order.index(last) if last in order else 0
    for key in order[start:] + order[:start]:
        asking = headings()[key].asking
        if asking and not progress_in(stored, key, asking).finished:
            return key
    return None
