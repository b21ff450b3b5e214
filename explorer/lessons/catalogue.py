"""The bundled lessons: every ``assets/lessons/NN-key.toml``, in the order of their numbers."""

from functools import cache

from explorer.lessons.lesson import Lesson
from explorer.lessons.reading import parse_lesson
from explorer.lessons.schema import parse_file
from explorer.paths import ASSETS


@cache
def texts() -> dict[str, str]:
    """Each lesson's file, by key."""
    paths = sorted((ASSETS / "lessons").glob("*.toml"))
    return {path.stem.partition("-")[2]: path.read_text(encoding="utf-8") for path in paths}


@cache
def headings() -> dict[str, tuple[str, str]]:
    """Each lesson's title and summary, which take no model to be built."""
    files = {key: parse_file(text) for key, text in texts().items()}
    return {key: (file.title, file.summary) for key, file in files.items()}


@cache
def bundled(key: str) -> Lesson:
    """The lesson with this key. All visitors share it."""
    return parse_lesson(texts()[key])
