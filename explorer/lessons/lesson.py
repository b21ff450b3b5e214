"""What a lesson is: the schema of its TOML file, and the steps that are built from it.

`parse_file` checks a file against the schema and words the first fault for its author. Lesson files and their
links outlive releases: add optional fields, but never rename or reinterpret one.
"""

import hashlib
import json
import re
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field, ValidationError

from cdn_core.errors import FormatError
from cdn_core.formats.document import Document
from cdn_core.formats.limits import check_size, unfenced
from cdn_core.formats.saved.json_text import check_depth
from explorer.lessons.quantities import Models
from explorer.lessons.questions import (
    Adjustment,
    Blanket,
    DistrictQuestion,
    Holds,
    Implied,
    Larger,
    LessonEntry,
    MarksEntry,
    Number,
    Order,
    Prose,
    Question,
    Statements,
)
from explorer.lessons.task import Task
from explorer.state.edits.claim_edits import MAX_PINS

MAX_LESSON = 200_000
"""Characters in a lesson file. The bundled ones have fewer than 10,000."""
MAX_STEPS = 40
MAX_MODELS = 40

_TOML_HINT = (
    "Texts go in straight quotes (three of them for several lines, single quotes for backslashes), "
    "with ordinary spaces and line ends between the keys."
)
Title = Annotated[str, Field(min_length=1, max_length=200)]
AnyQuestion = Annotated[
    Implied | Holds | Number | Larger | Order | DistrictQuestion | Blanket | Adjustment | Task,
    Field(discriminator="kind"),
]


@dataclass(frozen=True)
class LessonStep:
    """One screen of a lesson.

    Attributes
    ----------
    key
        The name under which a student's work on it is kept.
    document, selection
        What the step sets up. It never asks or pins the claim that the question is about.
    facts
        Statements that back the text, and that `explorer.lessons.lesson_file` verifies.
    answered
        The document that the question is about, as it is shown with the answer; for a task, a solution.
    models
        The lesson's models, which facts may name.
    """

    key: str
    title: str
    text: str
    try_this: str
    document: Document
    selection: tuple[str, ...]
    facts: tuple[str, ...]
    question: Question | None
    answered: Document
    models: Models


@dataclass(frozen=True)
class Lesson:
    """``source`` says where to read on."""

    title: str
    summary: str
    source: str
    steps: tuple[LessonStep, ...]


class StepEntry(LessonEntry):
    """One ``[[step]]``. Without a ``model`` it has that of the step before."""

    title: Title
    text: Prose
    try_this: Prose = Field(default="", alias="try")
    model: str = ""
    claim: str = ""
    pinned: list[str] = Field(default_factory=list, max_length=MAX_PINS)
    select: str = ""
    marks: MarksEntry | None = None
    compare: str = ""
    view: dict[str, dict[str, Any]] = Field(default_factory=dict)
    facts: Statements = Field(default_factory=list)
    question: AnyQuestion | None = None


class LessonFile(LessonEntry):
    """The whole file."""

    title: Title
    summary: str = Field(default="", max_length=200)
    unit: str = Field(default="", max_length=200)
    source: Prose = ""
    models: dict[str, Any] = Field(default_factory=dict, max_length=MAX_MODELS)
    step: list[StepEntry] = Field(min_length=1, max_length=MAX_STEPS, fail_fast=True)

    def step_keys(self) -> list[str]:
        """A different key for each step, under which a student's work on it is kept.

        It changes with the step's title, models or question, so that no work is shown for another question.
        """
        keys: list[str] = []
        name = ""
        for step in self.step:
            name, asked = step.model or name, step.question
            others = asked.other_models if isinstance(asked, Task) else []
            models = [self.models.get(each, each) for each in (name, asked.model if asked else "", *others)]
            free = {"explain", "view", "marks", "compare", "facts", "allow"}
            question = asked and asked.model_dump(exclude=free, exclude_defaults=True)
            key = _digest([step.title, models, question, *_message_points(step, str(question))])
            while key in keys:
                key = _digest(key)
            keys.append(key)
        return keys


def _message_points(step: StepEntry, question: str) -> list[Any]:
    """The settings that a question about a message is answered at. No other answer rests on a view."""
    views = (
        (step.view, step.question.view) if step.question and re.search(r"\b(mu|lambda)\(", question) else ()
    )
    return [view.get("messages", {}).get("point_variables") for view in views]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def parse_file(text: str) -> LessonFile:
    """Check the form of a lesson's text. Its models are not built yet."""
    check_size("The lesson", len(text), MAX_LESSON, "characters")
    try:
        contents = tomllib.loads(unfenced(text))
    except RecursionError:
        raise FormatError("The lesson's lists are nested too deeply.") from None
    except ValueError as error:
        raise FormatError(f"The lesson is not valid TOML: {error}. {_TOML_HINT}") from None
    check_depth(contents)
    try:
        return LessonFile.model_validate(contents)
    except ValidationError as error:
        raise FormatError(_explained(error)) from None


def _explained(error: ValidationError) -> str:
    """The first fault, such as "In step 2, question.claim is missing."."""
    # A misspelt key is also a missing one, and the misspelling says more.
    fault = min(error.errors(include_url=False), key=lambda each: each["type"] != "extra_forbidden")
    place, path = "the lesson", list(fault["loc"])
    if path[0] == "step" and len(path) > 1:
        place, path = f"step {int(path[1]) + 1}", path[2:]
    if path[:1] == ["question"]:
        del path[1:2]  # the kind, which the file does not write there
    field = "".join(f", entry {part + 1}" if isinstance(part, int) else f".{part[:60]}" for part in path)[1:]
    if fault["type"] == "missing":
        return f"In {place}, {'[[step]]' if field == 'step' else field} is missing."
    if fault["type"] == "union_tag_not_found":
        return f"In {place}, question.kind is missing."
    if fault["type"] == "union_tag_invalid":
        return f"In {place}, question.kind must be one of {fault['ctx']['expected_tags']}."
    if fault["type"] == "extra_forbidden":
        near = get_close_matches(str(path[-1])[:60], _keys() - {str(path[-1])}, n=1)
        return f"In {place}, {field} is not a known key." + "".join(f" Did you mean {key}?" for key in near)
    reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"In {place}, {field or 'the step'}: {reason}."


def _keys() -> set[str]:
    entries = [LessonEntry]
    for entry in entries:
        entries += entry.__subclasses__()
    return {field.alias or key for entry in entries for key, field in entry.model_fields.items()}
