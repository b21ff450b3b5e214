"""The bundled lessons: every ``assets/lessons/NN-key.toml``, in the order of their numbers."""

from functools import cache
from typing import NamedTuple

from explorer.lessons.lesson import Lesson
from explorer.lessons.reading import parse_lesson
from explorer.lessons.schema import LessonFile, parse_file
from explorer.paths import ASSETS


class Heading(NamedTuple):
    """What the menu needs of a lesson. ``asking`` has the keys of the steps with a question."""

    title: str
    summary: str
    asking: list[str]


@cache
def texts() -> dict[str, str]:
    """Each lesson's file, by key."""
    paths = sorted((ASSETS / "lessons").glob("*.toml"))
    return {path.stem.partition("-")[2]: path.read_text(encoding="utf-8") for path in paths}


@cache
def headings() -> dict[str, Heading]:
    """Each lesson's heading, which takes no model to be built."""

    def heading(file: LessonFile) -> Heading:
        steps = zip(file.step_keys(), file.step, strict=True)
        return Heading(file.title, file.summary, [key for key, step in steps if step.question])

    return {key: heading(parse_file(text)) for key, text in texts().items()}


@cache
def bundled(key: str) -> Lesson:
    """The lesson with this key. All visitors share it."""
    return parse_lesson(texts()[key])
