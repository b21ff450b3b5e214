"""The file that a student hands in: versioned JSON with a name, answers and drawings, and no marks.

A step is known by its key in `LessonFile.step_keys`, which changes with its question. Keys of the JSON that
are not fields here are ignored, so nothing that is added to a file can claim a mark. Files outlive releases:
add optional fields, but never rename or reinterpret one.
"""

import json
import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from cdn_core.errors import FormatError
from cdn_core.formats.limits import check_size, decode, unfenced
from cdn_core.formats.saved import schema
from explorer.lessons.expressions import MAX_EXPRESSION
from explorer.lessons.lesson import MAX_STEPS, Title
from explorer.state.page_limits import MAX_VARIABLES

FORMAT = "cdn-explorer-homework"
VERSION = 1
MAX_HOMEWORK = 1_000_000
"""Bytes in one file. One for a bundled lesson has about 1,000."""
MAX_STUDENT_NAME = 120

# Controls, and the marks that would reverse the text around a name. Persian and Indic names need the joiners.
_UNPRINTED = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_OTHER_FILES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


def printable(text: str) -> str:
    """A text on one line, without invisible controls."""
    return unicodedata.normalize("NFC", _UNPRINTED.sub("", " ".join(text.split()))).strip()


def student_name(text: str) -> str:
    """A name in any script, tidied."""
    if not (name := printable(text)):
        raise FormatError("The name is empty.")
    check_size("The name", len(name), MAX_STUDENT_NAME, "characters")
    return name


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, defer_build=True)


class HandedStep(_Part):
    """The work on one step: the ``answer`` chosen or typed, the names ``ticked``, or a task's ``drawing``.

    A drawing is a document as in a share link. A step with none of the three is unanswered.
    """

    key: str = Field(max_length=64)
    answer: str | None = Field(default=None, max_length=MAX_EXPRESSION)
    ticked: tuple[str, ...] | None = Field(default=None, max_length=MAX_VARIABLES)
    drawing: str | None = None
    solution_shown: bool = False

    @property
    def answered(self) -> bool:
        """Whether there is anything to mark."""
        return (self.answer, self.ticked, self.drawing) != (None, None, None)


def _distinct(steps: tuple[HandedStep, ...]) -> tuple[HandedStep, ...]:
    if len({step.key for step in steps}) < len(steps):
        raise ValueError("a step is answered twice")
    return steps


def _time_or_nothing(text: str) -> str:
    """No mark rests on the time, so one that has been spoilt costs nothing."""
    return text if re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", text) else ""


class Homework(_Part):
    """One student's work on each step of a ``lesson`` that asks something. ``saved`` is a time in UTC."""

    name: Annotated[str, AfterValidator(student_name)]
    lesson: Title
    saved: Annotated[str, AfterValidator(_time_or_nothing)] = ""
    steps: Annotated[tuple[HandedStep, ...], Field(max_length=MAX_STEPS), AfterValidator(_distinct)]

    @property
    def file_name(self) -> str:
        """A name for the file that any system takes. Marking never reads it."""

        def part(text: str) -> str:
            kept = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in text)
            return "-".join(kept[:30].split())

        return "-".join(filter(None, [part(self.name), part(self.lesson), "homework.json"]))


class _Header(_Part):
    format: str = ""
    version: int = 0


def homework_text(homework: Homework) -> str:
    """The text of the file. It is ASCII, so that no program on its way can spoil a name."""
    contents = {"format": FORMAT, "version": VERSION, **homework.model_dump(exclude_defaults=True)}
    text = json.dumps(contents, indent=1) + "\n"
    check_size("The homework", len(text), MAX_HOMEWORK, "bytes")
    return text


def is_homework(content: bytes) -> bool:
    """Whether a file is meant as homework, sound or not."""
    mark = re.compile(rb'"format"\s*+:\s*+"%s"' % FORMAT.encode())
    return bool(mark.search(content[:MAX_HOMEWORK].replace(b"\0", b"")))  # UTF-16 too


def parse_homework(content: bytes) -> Homework:
    """Read a file, or say what it is instead."""
    if not content.strip():
        raise FormatError("It is empty.")
    if not is_homework(content):
        raise FormatError(f"It is {_kind_of(content)}not a homework file.")
    check_size("It", len(content), MAX_HOMEWORK, "bytes")
    text = unfenced(decode(content, "It"))
    try:
        version = _Header.model_validate_json(text).version
        if version > VERSION:
            raise FormatError(
                f"It was saved in format version {version} by a newer CDN Explorer; this one reads up to "
                f"version {VERSION}. Upgrade to mark it."
            )
        if version < 1:
            raise FormatError("It is damaged: it has no format version.")
        return Homework.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            raise FormatError(f"It is damaged or cut short ({fault['msg']}).") from None
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise FormatError(f"It is damaged at {place}: {reason[0].lower()}{reason[1:]}.") from None


def _kind_of(content: bytes) -> str:
    kinds = [kind for start, kind in _OTHER_FILES.items() if content.startswith(start)]
    if f'"{schema.FORMAT}"'.encode() in content:
        kinds.append("a model file")
    if b"[[step]]" in content:
        kinds.append("a lesson")
    return f"{kinds[0]}, " if kinds else ""
