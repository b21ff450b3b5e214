"""What the browser's storage keeps of a student's work. It holds no marks: the engine gives those afresh.

================================  ==========================================================
``lesson:NAME:step``              the number of the step that was open last
``lesson:NAME:STEP:answer``       an `Entered`; STEP is from `LessonFile.step_keys`
``lesson:NAME:STEP:model``        the step's document as a link, if the student has changed it
``lesson:NAME:STEP:first``        what counts in homework, once Start afresh has deleted it
``lesson-last``                   the key of the bundled lesson that was open last
``lesson-file:TITLE``             an `OwnLesson`
``practice``                      the address of the question that was open last
``practice:SEED:LEVEL``           "yes" or "no", by the question's number
================================  ==========================================================

A name is written only when the student changes what it holds, so two tabs keep each other's work. What is
read is input: an entry that does not fit its form counts as absent.
"""

import re
from collections.abc import Iterable, Mapping, MutableMapping
from typing import Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cdn_core.graphs.practice import LEVELS
from explorer.lessons.expressions import MAX_EXPRESSION
from explorer.lessons.lesson import MAX_STEPS, Title

Stored: TypeAlias = MutableMapping[str, Any]

WHOLE = "[0-9]{1,18}"
"""A number in an address or in storage. It is kept as text, since a browser would round a long one."""


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    @classmethod
    def read(cls, stored: Stored, name: str) -> Self | None:
        """The entry with this name, if there is a sound one."""
        try:
            return cls.model_validate(stored[name]) if name in stored else None
        except ValidationError:
            return None

    def write(self, stored: Stored, name: str) -> None:
        """Store the entry, or remove the name if it says nothing."""
        if fields := self.model_dump(exclude_defaults=True):
            stored[name] = fields
        else:
            stored.pop(name, None)


class Entered(_Entry):
    """What a student has typed, chosen or ticked for one question.

    It is ``done`` once it is given as the answer or, for a task, while the model meets the goals. A student
    is ``helped`` who has asked for a task's solution.
    """

    text: str = Field(default="", max_length=MAX_EXPRESSION)
    ticked: list[str] = Field(default_factory=list)
    done: bool = False
    helped: bool = False


class OwnLesson(_Entry):
    """A lecturer's lesson, packed as in its link, with the keys of its steps that ask something."""

    title: Title
    link: str
    asking: list[str] = Field(max_length=MAX_STEPS)


def own_name(title: str) -> str:
    """The NAME of a lecturer's lesson. A corrected file with the same title keeps its unchanged steps."""
    return f"file:{title}"


def opened_lessons(stored: Stored) -> list[OwnLesson]:
    """The lecturers' lessons that have been opened in this browser, by title."""
    found = (OwnLesson.read(stored, name) for name in sorted(stored) if name.startswith("lesson-file:"))
    return [lesson for lesson in found if lesson]


def own_lessons(stored: Stored) -> list[OwnLesson]:
    """Those that the student has worked on."""
    return [lesson for lesson in opened_lessons(stored) if work_in(stored, own_name(lesson.title))]


def work_in(stored: Stored, lesson: str) -> list[str]:
    """The names of a lesson's edits and then of its answers, with those of steps that it no longer has."""
    start = f"lesson:{lesson}:"
    rests = [name.removeprefix(start) for name in stored if name.startswith(start)]
    return [
        start + rest for part in ("model", "answer") for rest in rests if re.fullmatch(rf"\w+:{part}", rest)
    ]


def clear_work(stored: Stored, lesson: str) -> None:
    """Delete a lesson's work, but keep what counts in homework: first answers, and solutions shown."""
    for name in work_in(stored, lesson):
        first = f"{name.rpartition(':')[0]}:first"
        entry = Entered.read(stored, name)
        if entry and (entry.helped or (entry.done and not Entered.read(stored, first))):
            entry.write(stored, first)
        del stored[name]


def count_done(stored: Stored, lesson: str, steps: Iterable[str]) -> int:
    """How many of the steps with these keys are done."""
    entries = (Entered.read(stored, f"lesson:{lesson}:{step}:answer") for step in steps)
    return sum(entry.done for entry in entries if entry)


def practice_sets(stored: Stored) -> list[tuple[int, int]]:
    """The seed and level of each set of practice questions that has an answer."""
    found = (re.fullmatch(rf"practice:({WHOLE}):([0-9])", name) for name in stored)
    sets = {(int(each[1]), int(each[2])) for each in found if each and int(each[2]) in LEVELS}
    return sorted(each for each in sets if practice_answers(stored, *each))


def practice_answers(stored: Stored, seed: int, level: int) -> dict[int, str]:
    """The answers to one set, by the question's number."""
    entry = stored.get(f"practice:{seed}:{level}")
    given = entry.items() if isinstance(entry, Mapping) else ()
    return {int(key): answer for key, answer in given if re.fullmatch(WHOLE, key) and answer in ("yes", "no")}


def keep_practice_answers(stored: Stored, seed: int, level: int, answers: Mapping[int, str]) -> None:
    """Replace the answers to one set."""
    name = f"practice:{seed}:{level}"
    if answers:
        stored[name] = {str(number): answer for number, answer in answers.items()}
    else:
        stored.pop(name, None)
