"""The faults of a draft, by field, and the engine's answer to each question.

A lesson file gets the same checks when it is opened. The schema's are made at once, and the engine's
off the event loop, once for each state of a step.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cdn_core.errors import CDNError
from explorer.lessons.expressions import quantity
from explorer.lessons.lesson import LessonFile, LessonStep, StepEntry
from explorer.lessons.lesson_file import LessonError, check_step, faults_in
from explorer.lessons.questions import Larger, Solution
from explorer.lessons.writing.draft import Draft, DraftStep, Table, models_of, with_fields
from explorer.lessons.writing.set_up import built_step
from explorer.shell.prose import check_terms
from explorer.shell.visit import Visit
from explorer.shell.work import Latest

_WORDS = "title", "text", "try", "question.ask", "question.explain"
"""The fields that the engine does not read."""
_SUBJECT = {
    "implied": "claim",
    "holds": "claim",
    "number": "value",
    "district": "variable",
    "blanket": "variable",
}
"""By kind, the field that is at fault if the engine cannot answer."""


def schema_faults(schema: type[BaseModel], table: Any) -> list[ErrorDetails]:
    """All that a schema finds wrong with a table."""
    try:
        schema.model_validate(table)
    except ValidationError as error:
        return error.errors(include_url=False)
    return []


def _by_field(faults: Iterable[ErrorDetails]) -> dict[str, str]:
    found: dict[str, str] = {}
    for fault in faults:
        path, context = list(fault["loc"]), fault.get("ctx", {})
        if path[0] == "question":
            del path[1:2]  # the kind
        reason = fault["msg"].removeprefix("Value error, ")
        if fault["type"] in ("missing", "string_too_short"):
            reason = "this is needed"
        elif fault["type"] == "string_too_long":
            reason = (
                f"this has {len(fault['input']):,} characters, and the limit is {context['max_length']:,}"
            )
        elif fault["type"] == "too_long":
            reason = f"there are {len(fault['input']):,} lines, and the limit is {context['max_length']:,}"
        elif path[-1] == "tolerance":
            reason = "type a number from 0 up, such as 0.005"
        elif isinstance(path[-1], int):
            reason = f"in “{str(fault['input'])[:40]}”: {reason}"
        found.setdefault(".".join(part for part in path if isinstance(part, str)), _sentence(reason))
    return found


def _sentence(reason: str) -> str:
    """A reason that followed a colon, to stand alone. One that opens with a user's name is left as it is."""
    first = reason.partition(" ")[0]
    ours = first in ("this", "there", "the", "type", "in", "a", "it", "no", "give")
    return (reason[0].upper() + reason[1:] if ours else reason) + "." * (reason[-1:] not in ".?")


def head_faults(draft: Draft) -> dict[str, str]:
    """Those of the lesson's title, summary and source."""
    faults = schema_faults(LessonFile, {**draft.head, "title": draft.title, "step": []})
    terms = _unknown_terms({"source": draft.head.get("source", "")})
    return terms | _by_field(fault for fault in faults if fault["loc"][0] != "step")


@lru_cache(maxsize=256)
def _form_faults(entry: str) -> Mapping[str, str]:
    table = json.loads(entry)
    question = {f"question.{key}": value for key, value in table.get("question", {}).items()}
    words = {
        key: value for key, value in (table | question).items() if key in (*_WORDS[1:], "question.labels")
    }
    return _unknown_terms(words) | _by_field(schema_faults(StepEntry, table))


def _unknown_terms(words: Table) -> dict[str, str]:
    faults = {}
    for key, text in words.items():
        try:
            check_terms(text if isinstance(text, str) else " ".join(text))
        except CDNError as error:
            faults[key] = _sentence(str(error))
    return faults


@dataclass(frozen=True)
class Checked:
    """A step's ``faults`` by field and, if the engine found none, the step as built with its ``solution``."""

    faults: Mapping[str, str] = field(default_factory=dict)
    step: LessonStep | None = None
    solution: Solution | None = None
    waiting: bool = False


def _check(job: str) -> Checked:
    entry, models = json.loads(job)
    try:
        step = built_step(entry, models)
        if isinstance(step.question, Larger):
            for key in "first", "second":
                with faults_in("the step", f"question.{key}"):
                    quantity(getattr(step.question, key), step.answered)
        return Checked({}, step, check_step(step, "the step"))
    except LessonError as error:
        subject = _SUBJECT.get(entry.get("question", {}).get("kind"))
        at = f"question.{subject}" if error.field == "question" and subject else error.field
        return Checked({at: _sentence(error.reason)})
    except CDNError as error:
        return Checked({"question": str(error)})


def _job(step: DraftStep, models: Table) -> str | None:
    """All that the engine reads of a step, unless the schema refuses some of it."""
    if any(key not in _WORDS for key in _form_faults(json.dumps(step.entry))):
        return None
    question = with_fields(step.question, {"ask": "", "explain": None}) if step.question else None
    entry = with_fields(step.entry, {"title": None, "text": None, "try": None, "question": question})
    return json.dumps([entry, {name: models[name] for name in models_of(entry) if name in models}])


class Checker:
    """Call `update` whenever the draft or ``engine.finished`` changes."""

    def __init__(self, visit: Visit) -> None:
        self._draft: Draft | None = None
        self._jobs: dict[int, str | None] = {}
        self._done: dict[str, Checked] = {}
        self._asked: str | None = None
        self.engine: Latest[Checked] = Latest(visit, shown=lambda: self._asked is not None)

    def of(self, step: DraftStep) -> Checked:
        """What is known of a step so far."""
        faults, job = _form_faults(json.dumps(step.entry)), self._jobs.get(step.id)
        if job not in self._done:
            return Checked(faults, waiting=job is not None)
        done = self._done[job]
        return Checked({**done.faults, **faults}, done.step, done.solution)

    def update(self, draft: Draft, first: int | None) -> None:
        """Take a result that has come in, and start on a step that has none: that with the id ``first``."""
        if self._asked and not self.engine.busy:
            self._done[self._asked] = self.engine.result or Checked({"question": self.engine.error})
            self._asked = None
        if draft is not self._draft:
            self._draft, self._jobs = draft, {step.id: _job(step, draft.models) for step in draft.steps}
            self._done = {job: self._done[job] for job in self._jobs.values() if job in self._done}
        jobs = [self._jobs.get(first or 0), *self._jobs.values()]
        job = next((job for job in jobs if job and job not in self._done), None)
        if job != self._asked:
            self._asked = job
            if job:
                self.engine.request(partial(_check, job))
